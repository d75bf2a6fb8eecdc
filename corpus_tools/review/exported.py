"""What a TextGrid or EAF file held when it was exported. Only its difference from that is a person's edit."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from annotation.transcripts.tiers import Interval, Tiers, in_sequence
from corpus_tools.build.kept import slug
from corpus_tools.decisions import changes_of
from corpus_tools.store import Store
from schemas.errors import CorpusError
from schemas.files import digest_of
from schemas.marks import spoken_words
from schemas.records import Segment
from schemas.release import Utterance

TIERS = ("speaker", "sentence", "word", "phone", "event")
STATUS = "status"  # a further tier, when doubts are exported too


Sheet = dict[str, list[Interval]]


class Original(NamedTuple):
    recording: str
    track: str  # the id in the file's name
    offset: float  # the second of the recording at which the file starts
    tiers: Sheet  # on the recording's clock
    states: set[str]  # of the segments that it was made from


def state_of(segment: Segment) -> str:
    """It changes when a person does anything to the segment, or a build moves its edges or words."""
    return digest_of(segment.start, segment.end, spoken_words(segment.text), segment.checked, segment.edited)[:12]


def tiers_of(segments: Iterable[Segment | Utterance], with_status: bool = False) -> dict[str, list[Interval]]:
    """On the recording's clock."""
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
    return {name: in_sequence([own for own in intervals if own.label]) for name, intervals in found.items()}


def moved(tiers: Tiers, by: float) -> dict[str, list[Interval]]:
    return {
        name: [Interval(round(start + by, 3), round(end + by, 3), label) for start, end, label in intervals]
        for name, intervals in tiers.items()
    }


def _place(path: Path | None) -> str:
    return digest_of(list(bytes(path.resolve()))) if path else ""


def remember(store: Store, original: Original, path: Path | None = None, action: int | None = None) -> None:
    """An export; or, with its `path`, a file as it was applied, from which its further edits count."""
    row = (original.recording, _place(path), zlib.compress(msgspec.json.encode(original, order="sorted"), 1))
    store.db.execute("DELETE FROM exported WHERE recording = ? AND path = ? AND body = ? AND action IS NULL", row)
    store.db.execute("INSERT INTO exported (recording, path, body, action) VALUES (?, ?, ?, ?)", (*row, action))


def _candidates(store: Store, path: Path, recording: str, track: str) -> Iterator[Original]:
    """The latest first. A release's clip is compared with each accepted state that its segment has had."""
    rows = store.db.execute("SELECT path, body FROM exported WHERE recording = ? ORDER BY number DESC", (recording,))
    for place, packed in rows.fetchall():
        if (original := msgspec.json.decode(zlib.decompress(packed), type=Original)).track == track:
            yield original
            if place == _place(path):
                return
    earlier = (old for before, _ in changes_of(store, "recording", recording) for old in before)
    for state in (store.segment(track), *earlier):
        if state and (state.id, state.status) == (track, "accepted"):
            yield Original(recording, track, state.start, tiers_of([state]), {state_of(state)})


def original_of(store: Store, path: Path, edited: Tiers, by_hash: dict[str, str]) -> Original:
    """Of several exports, the one that the file differs from least. `by_hash` has recordings by their slugs' ends."""

    def differences(original: Original) -> int:
        own = moved(edited, original.offset)
        return sum(len(set(own.get(name, ())) ^ set(original.tiers.get(name, ()))) for name in (*TIERS, STATUS))

    for digest, clip in re.findall(r"([0-9a-f]{8})(?![0-9a-z])(-\d{7,}(?:-\d+)?)?", path.stem.lower()):
        found = _candidates(store, path, by_hash[digest], slug(by_hash[digest]) + clip) if digest in by_hash else ()
        if best := min(found, key=differences, default=None):
            return best
    raise CorpusError(
        f"{path}: not a file exported from {store.folder}. It must keep the name that the export gave it."
    )
