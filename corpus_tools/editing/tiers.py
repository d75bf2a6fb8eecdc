"""Segments as the tiers of a TextGrid or EAF file, and finding the export that an edited file comes from."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from annotation.transcripts.tiers import Interval, Tiers, in_sequence
from corpus_tools.editing.ids import slug
from corpus_tools.store.database import Store
from corpus_tools.store.exports import ExportedTiers
from schemas.errors import CorpusError
from schemas.files import digest_of
from schemas.marks import spoken_words
from schemas.records import Segment
from schemas.release import Utterance

TIERS = ("speaker", "sentence", "word", "phone", "event")
STATUS = "status"  # a further tier, when doubts are exported too


def state_of(segment: Segment) -> str:
    """Return a hash that changes when a person does anything to a segment, or a build moves its edges or words."""
    return digest_of(segment.start, segment.end, spoken_words(segment.text), segment.checked, segment.edited)[:12]


def tiers_of(segments: Iterable[Segment | Utterance], with_status: bool = False) -> dict[str, list[Interval]]:
    """Lay segments out as the tiers of a TextGrid or EAF file, on the recording's clock."""
    found: dict[str, list[Interval]] = {name: [] for name in (*TIERS, *[STATUS] * with_status)}
    for segment in segments:
        whole = {"speaker": segment.speaker or "", "sentence": segment.text}
        if with_status and isinstance(segment, Segment):
            whole[STATUS] = segment.status + f": {segment.reason}" * (segment.status != "accepted")
        for name, label in whole.items():
            found[name].append(Interval(segment.start, segment.end, label))
        found["word"] += [Interval(word.start, word.end, word.text) for word in segment.words]
        found["phone"] += [Interval(p.start, p.end, p.symbol) for word in segment.words for p in word.phones]
        times = sorted({time for event in segment.events for time in (event.start, event.end)})
        for start, end in pairwise(times):
            found["event"].append(
                Interval(start, end, " ".join(e.tag for e in segment.events if e.start <= start < e.end))
            )
    return {
        name: in_sequence([interval for interval in intervals if interval.label]) for name, intervals in found.items()
    }


def moved(tiers: Tiers, by: float) -> dict[str, list[Interval]]:
    return {
        name: [Interval(round(start + by, 3), round(end + by, 3), label) for start, end, label in intervals]
        for name, intervals in tiers.items()
    }


def _candidates(store: Store, path: Path, recording: str, track: str) -> Iterator[ExportedTiers]:
    """Yield the exports that a file may come from, the latest first. For a clip, those are its accepted states."""
    for original, is_applied in store.exports.of(recording, path):
        if original.track == track:
            yield original
            if is_applied:
                return
    earlier = (old for before, _ in store.log.changes(recording) for old in before)
    for state in (store.segments.get(track), *earlier):
        if state and (state.id, state.status) == (track, "accepted"):
            yield ExportedTiers(recording, track, state.start, tiers_of([state]), {state_of(state)})


def original_of(store: Store, path: Path, edited: Tiers, by_hash: dict[str, str]) -> ExportedTiers:
    """Return the export that a file differs from least. `by_hash` has the recordings by the ends of their slugs."""

    def differences(original: ExportedTiers) -> int:
        shifted = moved(edited, original.offset)
        return sum(len(set(shifted.get(name, ())) ^ set(original.tiers.get(name, ()))) for name in (*TIERS, STATUS))

    for digest, clip in re.findall(r"([0-9a-f]{8})(?![0-9a-z])(-\d{7,}(?:-\d+)?)?", path.stem.lower()):
        found = _candidates(store, path, by_hash[digest], slug(by_hash[digest]) + clip) if digest in by_hash else ()
        if best := min(found, key=differences, default=None):
            return best
    raise CorpusError(
        f"{path}: not a file exported from {store.folder}. It must keep the name that the export gave it."
    )
