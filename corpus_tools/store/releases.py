"""The releases that a corpus remembers, and the split that each released segment is in for good."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec import Struct

from corpus_tools.store.connection import Table
from schemas.release import Split
from schemas.selection import Selection


@dataclass(frozen=True)
class SplitScheme:
    by: str = "speaker"  # speaker, recording, random, file, or a metadata field
    sizes: Mapping[Split, float] = field(default_factory=dict)  # below 1 a share of the duration, else a count
    given: Mapping[str, Split] = field(default_factory=dict)  # by `id:`, `recording:` or `speaker:` and the name
    allow_shared_text: bool = False

    @property
    def is_grouped(self) -> bool:
        return self.by not in ("random", "file")


class SegmentDigest(NamedTuple):
    """As much of a released segment as a comparison of two releases needs."""

    split: Split
    seconds: float
    text: str
    phones: str  # a hash
    speaker: str
    audio: str  # a hash of its source and edges
    rest: str  # a hash of everything else


class Snapshot(Struct):
    segments: dict[str, SegmentDigest]
    lexicon: dict[str, list[str]]


class ReleaseEntry(Struct, frozen=True):
    version: str
    date: str
    is_lexicon: bool  # a lexicon alone has versions of its own
    digest: str  # of all that its files say, apart from the version, date and history
    changelog: list[str]
    scheme: SplitScheme
    selection: Selection
    scores: list[list[str | float]]
    held_out: dict[str, int]
    place: str  # where it was written; `corpus eval` leaves its scores beside it
    test_sha256: str = ""  # of its test.jsonl, without which a score is not one on this release
    source_seconds: float | None = None  # of all the recordings that the corpus had then


def _pack(snapshot: Snapshot) -> bytes:
    return zlib.compress(msgspec.json.encode(snapshot), 1)


class Releases(Table):
    def _numbered(self, is_lexicon: bool) -> dict[int, ReleaseEntry]:
        rows = self._db.execute("SELECT number, body FROM releases ORDER BY number")
        found = ((number, msgspec.json.decode(body, type=ReleaseEntry)) for number, body in rows)
        return {number: entry for number, entry in found if entry.is_lexicon == is_lexicon}

    def entries(self, is_lexicon: bool) -> list[ReleaseEntry]:
        """Return the releases of the corpus, or those of its lexicon alone, the oldest first."""
        return list(self._numbered(is_lexicon).values())

    def last_snapshot(self, is_lexicon: bool) -> Snapshot:
        last = max(self._numbered(is_lexicon), default=0)
        packed = self._db.value("SELECT snapshot FROM releases WHERE number = ?", last)
        return msgspec.json.decode(zlib.decompress(packed), type=Snapshot) if packed else Snapshot({}, {})

    def add(self, entry: ReleaseEntry, snapshot: Snapshot, resplit: bool) -> None:
        self._db.execute("INSERT INTO releases VALUES (NULL, ?, ?)", (msgspec.json.encode(entry), _pack(snapshot)))
        if resplit:
            self._db.execute("DELETE FROM splits")
        self.set_splits({name: mark.split for name, mark in snapshot.segments.items()})

    def amend_last(self, entry: ReleaseEntry) -> None:
        number = max(self._numbered(entry.is_lexicon))
        self._db.execute("UPDATE releases SET body = ? WHERE number = ?", (msgspec.json.encode(entry), number))

    def splits(self) -> dict[str, Split]:
        """Return the split of every segment that was ever released, by its id."""
        return dict(self._db.execute("SELECT id, split FROM splits"))

    def split_of(self, segment_id: str) -> Split | None:
        split: Split | None = self._db.value("SELECT split FROM splits WHERE id = ?", segment_id)
        return split

    def released_in(self, recording: str) -> set[str]:
        return set(self._db.column("SELECT id FROM segments JOIN splits USING (id) WHERE recording = ?", recording))

    def set_splits(self, splits: Mapping[str, Split]) -> None:
        self._db.executemany("REPLACE INTO splits VALUES (?, ?)", splits.items())

    def forget_texts(self, id_prefix: str, words: Collection[str]) -> None:
        """Blank out some segments' text and some words in what is remembered of each release. Their number stays."""
        for number, packed in self._db.execute("SELECT number, snapshot FROM releases").fetchall():
            snapshot = msgspec.json.decode(zlib.decompress(packed), type=Snapshot)
            for name in (name for name in snapshot.segments if name.startswith(id_prefix)):
                snapshot.segments[name] = snapshot.segments[name]._replace(text="")
            for at, word in enumerate(snapshot.lexicon.keys() & words):
                del snapshot.lexicon[word]
                snapshot.lexicon[f"{id_prefix}{at}"] = ["forgotten"]
            self._db.execute("UPDATE releases SET snapshot = ? WHERE number = ?", (_pack(snapshot), number))
