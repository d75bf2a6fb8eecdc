"""What is exported, from a release or a corpus alike: pieces of audio with the segments in them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import soundfile

from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac
from annotation.transcripts.tiers import Tiers
from corpus_tools.editing.ids import slug
from corpus_tools.editing.tiers import moved, state_of, tiers_of
from corpus_tools.query import as_said
from corpus_tools.release.files import utterance_of
from corpus_tools.store.database import Store
from corpus_tools.store.exports import ExportedTiers
from corpus_tools.store.recordings import audio_path, clip_of
from g2p.lexicon.build import Tally, lexicon_entries
from g2p.lexicon.formats import Entry, parse_lexicon
from schemas.clock import RATE
from schemas.release import Release, Utterance


@dataclass(frozen=True)
class Track:
    """One audio file of an export, which is a clip or a whole recording, with the segments in it."""

    id: str
    split: str
    start: float  # on the clock of the source, like the times of its segments
    duration: float
    segments: list[Utterance]
    audio: Callable[[], Audio]

    def time(self, seconds: float) -> float:
        """Convert seconds in the source to seconds from the track's own start."""
        return round(seconds - self.start, 3)

    def write_wav(self, path: Path) -> int:
        """Write the track as a WAV file, and return its number of samples."""
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, audio := self.audio(), RATE, "PCM_16")
        return len(audio)


@dataclass(frozen=True)
class ExportSource:
    language: str
    tracks: Callable[[], Iterator[Track]]
    lexicon: Callable[[], list[Entry]]
    tiers: Callable[[Track], Tiers]  # for an editor, on the track's own clock


def _clip(segment: Utterance, audio: Callable[[], Audio]) -> Track:
    return Track(segment.id, segment.split, segment.start, segment.duration, [segment], audio)


def of_release(folder: Path) -> ExportSource:
    release = Release(folder)

    def tracks() -> Iterator[Track]:
        return (_clip(segment, lambda segment=segment: read_flac(release.audio_path(segment))) for segment in release)  # type: ignore[misc]

    return ExportSource(
        release.info.language,
        tracks,
        lambda: parse_lexicon((folder / "lexicon.tsv").read_text(encoding="utf-8")).entries,
        lambda track: moved(tiers_of(track.segments), -track.start),
    )


def of_corpus(store: Store, whole_recordings: bool, with_review: bool = False) -> ExportSource:
    """Return the accepted segments of a corpus for export. A corpus has no splits, so all is `train`."""
    statuses, names = ("accepted", "review") if with_review else ("accepted",), dict[str, str]()

    def tiers(track: Track) -> Tiers:
        """Return a track's tiers and remember them, so that `corpus apply` can tell what a person has changed."""
        with store.transaction():
            every = list(store.segments.select(recording=names[track.id]))
            found = tiers_of((segment for segment in every if segment.status in statuses), with_review)
            store.exports.add(ExportedTiers(names[track.id], track.id, 0.0, found, set(map(state_of, every))))
        return found

    def tracks() -> Iterator[Track]:
        for name, recording in store.recordings.all().items():
            path = audio_path(store.folder, recording)
            chosen = (segment for segment in store.segments.select(recording=name) if segment.status in statuses)
            utterances = [utterance_of(segment, "train", recording.sha256) for segment in chosen]
            if whole_recordings and utterances:
                names[slug(name)] = name
                yield Track(slug(name), "train", 0.0, recording.seconds, utterances, partial(read_flac, path))
            else:
                yield from (_clip(s, partial(clip_of, store.folder, recording, s.start, s.end)) for s in utterances)

    def lexicon() -> list[Entry]:
        tally = Tally()
        for segment in store.segments.select("accepted"):
            tally.add(as_said(segment.words), heard=True)
        return lexicon_entries(tally, store.language)

    return ExportSource(store.settings.lang, tracks, lexicon, tiers)
