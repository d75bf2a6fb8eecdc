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
from schemas.records import Segment
from schemas.release import Utterance

TIERS = ("speaker", "sentence", "word", "phone", "event")
STATUS = "status"  # a further tier, when doubts are exported too


class Original(NamedTuple):
    recording: str
    offset: float  # the second of the recording at which the file starts
    tiers: dict[str, list[Interval]]  # on the recording's clock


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


def remember(store: Store, recording: str, tiers: Tiers) -> None:
    packed = zlib.compress(msgspec.json.encode(tiers), 1)
    store.db.execute("INSERT OR IGNORE INTO exported VALUES (?, ?)", (recording, packed))


def _candidates(store: Store, path: Path, by_slug: dict[str, str]) -> Iterator[Original]:
    """A clip's file has a segment's id in its name, and is compared with each state that the segment has had."""
    for match in re.finditer(r"[0-9a-f]{8}(?![0-9a-z])(-\d{7,}(?:-\d+)?)?", path.stem.lower()):
        if not (recording := by_slug.get(match[0][:8])):
            continue
        if match[1]:
            name = slug(recording) + match[1]
            earlier = (old for before, _ in changes_of(store, "recording", recording) for old in before)
            for state in filter(None, [store.segment(name), *(old for old in earlier if old.id == name)]):
                yield Original(recording, state.start, tiers_of([state]))
            continue
        for (packed,) in store.db.execute(
            "SELECT tiers FROM exported WHERE recording = ? ORDER BY rowid DESC", (recording,)
        ):
            yield Original(recording, 0.0, msgspec.json.decode(zlib.decompress(packed), type=dict[str, list[Interval]]))


def original_of(store: Store, path: Path, edited: Tiers, by_slug: dict[str, str]) -> Original:
    """Of several exports, the one that the file differs from least. `by_slug` has recordings by their names' hashes."""

    def differences(original: Original) -> int:
        own = moved(edited, original.offset)
        return sum(len(set(own.get(name, ())) ^ set(original.tiers.get(name, ()))) for name in (*TIERS, STATUS))

    if not (best := min(_candidates(store, path, by_slug), key=differences, default=None)):
        raise CorpusError(
            f"{path}: not a file exported from {store.folder}. It must keep the name that the export gave it."
        )
    return best
