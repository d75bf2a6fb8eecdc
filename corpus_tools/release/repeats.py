"""Finding audio that was aired twice: the same words at the same pace, and then the same course of loudness."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from annotation.audio.media import read_flac
from corpus_tools.release.fingerprints import envelope, is_same_audio
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import audio_path
from schemas.clock import Span, samples
from schemas.records import Segment

RUN = 4  # words; segments that share their first or last so many are candidates
PACE = 0.09  # seconds by which such a run may differ in length
RECENT, NEIGHBOURS = 200, 8  # of the last so many with a run, those nearest in its length are compared


class Airing(NamedTuple):
    id: str
    recording: str
    span: Span
    runs: tuple[tuple[int, float], ...]  # a hash of the words, and their length


def airing_of(segment: Segment) -> Airing:
    words = segment.words
    ends = [words[:RUN], words[-RUN:]] if len(words) > RUN else [words]
    runs = tuple((hash(tuple(word.text for word in run)), run[-1].start - run[0].start) for run in ends if run)
    return Airing(segment.id, segment.recording, Span(samples(segment.start), samples(segment.end)), runs)


def repeats(store: Store, airings: Iterable[Airing]) -> dict[str, Airing]:
    """Map the id of each segment whose audio an earlier one has too, to that earlier one."""
    recordings, seen, found = store.recordings.all(), defaultdict[int, list[tuple[float, Airing]]](list), {}

    @cache
    def sound(airing: Airing) -> bytes:
        return envelope(read_flac(audio_path(store.folder, recordings[airing.recording]), airing.span))

    for airing in airings:
        alike = dict.fromkeys(
            other
            for run, duration in airing.runs  # apart, or a stock opening would crowd out the ending
            for gap, other in sorted((abs(length - duration), other) for length, other in seen[run][-RECENT:])[
                :NEIGHBOURS
            ]
            if gap < PACE
        )
        if first := next((other for other in alike if is_same_audio(sound(airing), sound(other))), None):
            found[airing.id] = first
        else:
            for run, length in airing.runs:
                seen[run].append((length, airing))
    return found
