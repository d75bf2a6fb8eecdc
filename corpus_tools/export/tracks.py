"""What is exported, from a release or a corpus alike: pieces of audio with the segments in them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import soundfile
from msgspec.structs import replace

from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac, writing_audio
from annotation.transcripts.labels import folded
from annotation.transcripts.tiers import Tiers
from corpus_tools.editing.airings import REMOVED, Overrulings
from corpus_tools.editing.ids import slug
from corpus_tools.editing.reshape import cased_text
from corpus_tools.editing.tiers import moved, state_of, tiers_of
from corpus_tools.query import as_said, metadata_lookup
from corpus_tools.release.files import utterance_of
from corpus_tools.release.privacy import public_fields
from corpus_tools.store.database import Store
from corpus_tools.store.exports import ExportedTiers
from corpus_tools.store.recordings import audio_path, clip_of
from g2p.language import get_language
from g2p.lexicon.build import Tally, lexicon_entries
from g2p.lexicon.formats import Entry, parse_lexicon
from schemas.clock import RATE, samples
from schemas.records import Segment
from schemas.release import Release, Utterance
from schemas.selection import Selection

_GENDER_FIELDS = ("gender", "sex", "płeć", "cinsiyet")
_GENDERS = {
    "m": ("m", "male", "man", "mężczyzna", "e", "erkek"),
    "f": ("f", "female", "woman", "k", "kobieta", "kadin"),
}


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
        audio = self.audio()
        with writing_audio(path):
            soundfile.write(path, audio, RATE, "PCM_16")
        return len(audio)


@dataclass(frozen=True)
class ExportSource:
    language: str
    tracks: Callable[[], Iterator[Track]]
    lexicon: Callable[[], list[Entry]]
    tiers: Callable[[Track], Tiers]  # for an editor, on the track's own clock
    fields: Callable[[Utterance], dict[str, str]]  # of a segment's speaker and recording; all have the same names


def gender_in(fields: Mapping[str, str]) -> str:
    """Return `m` or `f` if a field such as `gender` says so, and else nothing."""
    stated = next((folded(fields[name]) for name in _GENDER_FIELDS if fields.get(name)), "")
    return next((code for code, words in _GENDERS.items() if stated.partition("_")[0] in words), "")


def _in_all(
    lookup: Callable[[Any], dict[str, str]], segments: Callable[[], Iterable[Any]]
) -> Callable[[Any], dict[str, str]]:
    """Return a lookup of metadata that gives every segment all the fields, as tables need, with no path among them."""

    @cache
    def blank() -> dict[str, str]:
        names = {name for segment in segments() for name in public_fields(lookup(segment))}
        return dict.fromkeys(sorted(names - {"recording", "speaker"}), "")

    return lambda segment: {name: found.get(name, "") for found in [public_fields(lookup(segment))] for name in blank()}


def _clip(segment: Utterance, audio: Callable[[], Audio]) -> Track:
    return Track(segment.id, segment.split, segment.start, segment.duration, [segment], audio)


def of_release(folder: Path) -> ExportSource:
    release = Release(folder)
    language = get_language(release.info.language)

    def audio(segment: Utterance) -> Audio:
        return read_flac(release.audio_path(segment))

    def tracks() -> Iterator[Track]:
        for segment in release:
            whole = replace(segment, cased_text=segment.cased_text or cased_text(segment, language))
            yield _clip(whole, partial(audio, segment))

    return ExportSource(
        release.info.language,
        tracks,
        lambda: parse_lexicon((folder / "lexicon.tsv").read_text(encoding="utf-8")).entries,
        lambda track: moved(tiers_of(track.segments), -track.start),
        _in_all(release.metadata, release.segments),
    )


def _silenced(path: Path, removed: Sequence[Segment]) -> Audio:
    """Read a whole recording, with silence in place of what was removed."""
    audio = read_flac(path)
    for segment in removed:
        audio[samples(segment.start) : samples(segment.end)] = 0
    return audio


def of_corpus(store: Store, whole_recordings: bool, with_review: bool = False) -> ExportSource:
    """Return the accepted segments of a corpus for export. A corpus has no splits, so all is `train`."""
    statuses, names = ("accepted", "review") if with_review else ("accepted",), dict[str, str]()
    overrulings, language = Overrulings(store), store.language

    def goes_out(segment: Segment) -> bool:
        return segment.status in statuses and not overrulings.reason(segment)

    def tiers(track: Track) -> Tiers:
        """Return a track's tiers and remember them, so that `corpus apply` can tell what a person has changed."""
        with store.transaction(write=not store.is_read_only):
            every = list(store.segments.select(recording=names[track.id]))
            found = tiers_of([segment for segment in every if goes_out(segment)], with_review)
            if not store.is_read_only:
                store.exports.add(ExportedTiers(names[track.id], track.id, 0.0, found, set(map(state_of, every))))
        return found

    def tracks() -> Iterator[Track]:
        for name, recording in store.recordings.all().items():
            every = list(store.segments.select(recording=name))
            utterances = [utterance_of(s, "train", recording.sha256, language) for s in filter(goes_out, every)]
            if whole_recordings and utterances:
                names[slug(name)] = name
                removed = [s for s in every if s.cause == "removed" or (s.words and overrulings.reason(s) == REMOVED)]
                audio = partial(_silenced, audio_path(store.folder, recording), removed)
                yield Track(slug(name), "train", 0.0, recording.seconds, utterances, audio)
            else:
                yield from (_clip(s, partial(clip_of, store.folder, recording, s.start, s.end)) for s in utterances)

    def lexicon() -> list[Entry]:
        tally = Tally()
        for segment in filter(goes_out, store.segments.select("accepted")):
            tally.add(as_said(segment.words), heard=True)
        return lexicon_entries(tally, store.language)

    fields = _in_all(metadata_lookup(store, Selection()), partial(store.segments.select, "accepted"))
    return ExportSource(store.settings.lang, tracks, lexicon, tiers, fields)
