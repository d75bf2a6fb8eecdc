"""Letting a decision on one airing of a sound cover the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from annotation.audio.airings import AiringIndex, Runs, every_run
from annotation.audio.fingerprints import STEP, changes, changes_throughout, envelope, lies_in
from annotation.audio.media import read_flac
from corpus_tools.editing.status import repeat_of, withdrawn
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS, REMOVED_SPEAKERS
from corpus_tools.store.recordings import Recording, audio_path
from schemas.clock import Span, samples
from schemas.marks import spoken_words
from schemas.records import Segment, Word

REMOVED = "another airing of it, or its speaker, was removed"
REJECTED, CORRECTED = "a person rejected another airing of it", "a person corrected another airing of it"
RunFinder = Callable[[Sequence[Word], str], Runs]
SAME_LENGTH = 1.0  # seconds; an edited segment that differs by more from its twin was cut, and not corrected


class Airing(NamedTuple):
    """As much of a segment as it takes to know its sound again."""

    id: str
    runs: Runs
    loudness: Callable[[], bytes]


@lru_cache(maxsize=4096)
def _loudness(path: Path, span: Span) -> bytes:
    return envelope(read_flac(path, span))


def airing_of(corpus: Path, recording: Recording, segment: Segment, runs: RunFinder = every_run) -> Airing:
    loudness = partial(_loudness, audio_path(corpus, recording), Span(samples(segment.start), samples(segment.end)))
    return Airing(segment.id, runs(segment.words, segment.written), loudness)


def repeated(airings: Iterable[Airing]) -> Iterator[str]:
    """Yield the ids of the airings whose sound an earlier one has too."""
    index = AiringIndex[str]()
    for airing in airings:
        if next(index.find(airing.runs, airing.loudness), None):
            yield airing.id
        else:
            index.add(*airing)


class Removals:
    """The sound of the recordings and the speakers that were removed."""

    def __init__(self, store: Store) -> None:
        self.folder, self.speakers, sounds = store.folder, store.facts.removed_names(), store.facts[REMOVED_SOUNDS]
        self.wholes = {name: changes_throughout(sound.loudness) for name, sound in sounds.items()}
        self.of_recordings, self.of_speakers = AiringIndex[str](), AiringIndex[str]()
        for name, sound in sounds.items():
            for start, end, runs in sound.segments:
                self.of_recordings.add(
                    name, runs, partial(bytes, sound.loudness[samples(start) // STEP : samples(end) // STEP])
                )
        for speaker in store.facts[REMOVED_SPEAKERS]:
            for name, segments in groupby(store.segments.of_speaker(speaker), lambda segment: segment.recording):
                recording = store.recordings.require(name)
                for segment in segments:
                    self.of_speakers.add(speaker, *airing_of(self.folder, recording, segment)[1:])

    def applied(self, recording: Recording, segment: Segment) -> Segment:
        """Return a segment as it is, or rejected if its speaker or another airing of its sound was removed."""
        if segment.cause == "removed" or not segment.duration or not (self.speakers or self.wholes):
            return segment
        _, runs, loudness = airing_of(self.folder, recording, segment)
        if speaker := self.speakers.get(segment.speaker or "") or next(self.of_speakers.find(runs, loudness), None):
            return withdrawn(replace(segment, speaker=speaker))
        by_sound = (name for name, whole in self.wholes.items() if lies_in(changes(loudness()), whole))
        name = next(self.of_recordings.find(runs, loudness) if segment.words else by_sound, None)
        return withdrawn(segment, repeat_of(name)) if name else segment


class Overrulings:
    """What people have removed, rejected or corrected, by its sound. Releases and exports leave out its repeats."""

    def __init__(self, store: Store) -> None:
        self.folder, self.recordings, self.removals = store.folder, store.recordings.all(), Removals(store)
        self.decided = AiringIndex[Segment]()
        for segment in chain(store.segments.select("rejected"), store.segments.corrected()):
            if segment.checked:
                _, runs, loudness = airing_of(self.folder, self.recordings[segment.recording], segment)
                self.decided.add(replace(segment, words=()), runs, loudness)

    def reason(self, segment: Segment) -> str | None:
        """Say why a segment may not go out. A person's own verdict on it yields only to a removal."""
        recording = self.recordings[segment.recording]
        if self.removals.applied(recording, segment).cause == "removed":  # version 0.1.0 marked fewer repeats
            return REMOVED
        if segment.checked or not self.decided.by_run:
            return None
        for twin in self.decided.find(*airing_of(self.folder, recording, segment)[1:]):
            if twin.status == "rejected":
                return REJECTED
            is_reworded = spoken_words(twin.text) != spoken_words(segment.text)
            if is_reworded and abs(twin.duration - segment.duration) < SAME_LENGTH:
                return CORRECTED
        return None
