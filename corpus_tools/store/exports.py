"""What each TextGrid or EAF file held when it was exported, or last applied."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from annotation.transcripts.tiers import Interval
from corpus_tools.store.connection import Table
from schemas.files import digest_of

TierTable = dict[str, list[Interval]]


class ExportedTiers(NamedTuple):
    recording: str
    track: str  # the id in the file's name
    offset: float  # the second of the recording at which the file starts
    tiers: TierTable  # on the recording's clock
    states: set[str]  # of the segments that it was made from


def _place(path: Path | None) -> str:
    return digest_of(list(bytes(path.resolve()))) if path else ""


class Exports(Table):
    def add(self, original: ExportedTiers, path: Path | None = None, action: int | None = None) -> None:
        """Remember an export; or, with its `path`, a file as it was applied, from which its further edits count."""
        row = (original.recording, _place(path), zlib.compress(msgspec.json.encode(original, order="sorted"), 1))
        self._db.execute("DELETE FROM exported WHERE recording = ? AND path = ? AND body = ? AND action IS NULL", row)
        self._db.execute("INSERT INTO exported (recording, path, body, action) VALUES (?, ?, ?, ?)", (*row, action))

    def of(self, recording: str, path: Path) -> Iterator[tuple[ExportedTiers, bool]]:
        """Yield a recording's exports, the latest first, each with whether it was applied from this path."""
        rows = self._db.execute(
            "SELECT path, body FROM exported WHERE recording = ? ORDER BY number DESC", (recording,)
        )
        for place, packed in rows.fetchall():
            yield msgspec.json.decode(zlib.decompress(packed), type=ExportedTiers), place == _place(path)
