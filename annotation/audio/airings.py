"""Finding audio that was aired twice: the same words at the same pace, and then the same course of loudness."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from annotation.audio.fingerprints import is_same_audio
from schemas.records import Word

RUN = 4  # words; segments that share their first or last so many are candidates
INNER = 3
PACE = 0.09  # seconds by which such a run may differ in length
RECENT, NEIGHBOURS = 200, 8  # of the last so many with a run, those nearest in its length are compared
SHARED = 0.3  # seconds from which two stretches of one recording overlap; less is the margin between neighbours

Runs = tuple[tuple[int, float], ...]  # for each run of words, a hash of it and its length in seconds
Key = TypeVar("Key")


def runs_of(words: Sequence[Word], written: str) -> Runs:
    """Return the runs by which a segment is looked up: its first words, its last, and all as they are written."""
    ends = [words[:RUN], words[-RUN:]] if len(words) > RUN else [words]
    named = [*((" ".join(word.text for word in run), run) for run in ends), *[(written, words)] * bool(written)]
    return tuple((zlib.crc32(text.encode()), round(run[-1].start - run[0].start, 3)) for text, run in named if run)


def every_run(words: Sequence[Word], written: str) -> Runs:
    """Return those runs and every three words in a row, by which a sound is found also inside a longer segment."""
    inner = (run for at in range(len(words) - INNER + 1) for run in runs_of(words[at : at + INNER], ""))
    return (*runs_of(words, written), *inner)


class AiringIndex(Generic[Key]):
    """Segments by their runs of words. The loudness of each is given as a function, and is seldom needed."""

    def __init__(self) -> None:
        self.by_run = defaultdict[int, list[tuple[float, Key, Callable[[], bytes]]]](list)

    def add(self, key: Key, runs: Runs, loudness: Callable[[], bytes]) -> None:
        for run, length in runs:
            self.by_run[run].append((length, key, loudness))

    def find(self, runs: Runs, loudness: Callable[[], bytes]) -> Iterator[Key]:
        """Yield the keys of the segments that have this sound."""
        alike: dict[Callable[[], bytes], Key] = {}
        for run, length in runs:  # each has its own neighbours, or a stock opening would crowd out the ending
            nearest = sorted(self.by_run.get(run, [])[-RECENT:], key=lambda other: abs(other[0] - length))[:NEIGHBOURS]
            alike |= {sound: key for other, key, sound in nearest if abs(other - length) < PACE}
        return (key for sound, key in alike.items() if is_same_audio(loudness(), sound()))
