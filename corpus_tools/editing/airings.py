"""Letting a decision on one airing of a sound cover the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from annotation.audio.airings import AiringIndex, Runs, runs_of
from annotation.audio.fingerprints import STEP, envelope
from annotation.audio.media import read_flac
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS, RemovedSound
from corpus_tools.store.recordings import Recording, audio_path
from schemas.clock import Span, samples
from schemas.marks import spoken_words
from schemas.records import Segment

REMOVED = "another airing of it, or its speaker, was removed"
REJECTED, CORRECTED = "a person rejected another airing of it", "a person corrected another airing of it"
SAME_LENGTH = 1.0  # seconds; an edited segment that differs by more from its twin was cut, and not corrected


class Airing(NamedTuple):
    """As much of a segment as it takes to know its sound again."""

    id: str
    runs: Runs
    loudness: Callable[[], bytes]


@lru_cache(maxsize=4096)
def _loudness(path: Path, span: Span) -> bytes:
    return envelope(read_flac(path, span))


def airing_of(corpus: Path, recording: Recording, segment: Segment) -> Airing:
    loudness = partial(_loudness, audio_path(corpus, recording), Span(samples(segment.start), samples(segment.end)))
    return Airing(segment.id, runs_of(segment.words, segment.written), loudness)


def repeated(airings: Iterable[Airing]) -> Iterator[str]:
    """Yield the ids of the airings whose sound an earlier one has too."""
    index = AiringIndex[str]()
    for airing in airings:
        if next(index.find(airing.runs, airing.loudness), None):
            yield airing.id
        else:
            index.add(*airing)


def removed_index(sounds: Mapping[str, RemovedSound]) -> AiringIndex[str]:
    """Index the segments that removed recordings had, by the name of the recording."""
    index = AiringIndex[str]()
    for name, sound in sounds.items():
        for start, end, runs in sound.segments:
            index.add(name, runs, partial(bytes, sound.loudness[samples(start) // STEP : samples(end) // STEP]))
    return index


class Overrulings:
    """What people have removed, rejected or corrected, by its sound. Releases and exports leave out its repeats."""

    def __init__(self, store: Store) -> None:
        self.folder, self.recordings, self.names = store.folder, store.recordings.all(), store.facts.removed_names()
        self.removed, self.decided = removed_index(store.facts[REMOVED_SOUNDS]), AiringIndex[Segment]()
        for segment in chain(store.segments.select("rejected"), store.segments.corrected()):
            _, runs, loudness = airing_of(self.folder, self.recordings[segment.recording], segment)
            if segment.cause == "removed":
                self.removed.add(segment.recording, runs, loudness)
            elif segment.checked:
                self.decided.add(replace(segment, words=()), runs, loudness)

    def is_removed(self, segment: Segment) -> bool:
        """Return whether a segment, its speaker or another airing of its sound was removed."""
        _, runs, loudness = airing_of(self.folder, self.recordings[segment.recording], segment)
        return segment.cause == "removed" or segment.speaker in self.names or any(self.removed.find(runs, loudness))

    def reason(self, segment: Segment) -> str | None:
        """Say why a segment may not go out. A person's own verdict on it yields only to a removal."""
        if self.is_removed(segment):
            return REMOVED
        _, runs, loudness = airing_of(self.folder, self.recordings[segment.recording], segment)
        for twin in () if segment.checked else self.decided.find(runs, loudness):
            if twin.status == "rejected":
                return REJECTED
            is_reworded = spoken_words(twin.text) != spoken_words(segment.text)
            if is_reworded and abs(twin.duration - segment.duration) < SAME_LENGTH:
                return CORRECTED
        return None
