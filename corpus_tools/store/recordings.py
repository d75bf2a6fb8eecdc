"""The recordings of a corpus: their records, their transcripts and their stored audio."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from annotation.transcripts.cues import Cue
from corpus_tools.store.connection import Table
from schemas.clock import Span, samples
from schemas.errors import UsageError
from schemas.records import AudioChoice

if TYPE_CHECKING:
    from annotation.audio.arrays import Audio

STORED_AUDIO = re.compile(r"[0-9a-f]{32}(-\d+-\w*)?\.flac")  # the names of a corpus's own audio


class ManifestRow(NamedTuple):
    """The further columns of one utterance in a manifest."""

    start: float | None
    end: float | None
    fields: dict[str, str]


def shared_fields(rows: Sequence[ManifestRow]) -> dict[str, str]:
    """Return the fields that are the same in all of some rows."""
    first = rows[0].fields if rows else {}
    return {name: value for name, value in first.items() if value and all(r.fields.get(name) == value for r in rows)}


class Recording(Struct, frozen=True, kw_only=True):
    name: str
    source: str  # the absolute path that it was last read from
    size: int = 0
    modified: int = 0  # nanoseconds; with the size, it saves hashing the source again
    sha256: str = ""  # of the source; empty if it could not be decoded
    seconds: float = 0.0
    key: str = ""  # of the transcript and settings that its segments come from
    recognisers: tuple[str, ...] = ()  # the names of those whose second opinion its segments rest on
    imported: bool = False
    problem: str | None = None  # why nothing of it is accepted
    transcript_words: int = 0
    reserved: str | None = None  # the split that it is kept for
    removed: bool = False
    metadata: dict[str, str] = {}
    rows: list[ManifestRow] = []  # of an import; `metadata` wins over their fields
    choice: AudioChoice = AudioChoice()
    stamp: str = ""  # of the transcript's size and time and the settings; it saves reading the transcript again

    @property
    def audio(self) -> str:
        """The name of its FLAC file."""
        track, channel, service = astuple(self.choice)
        chosen = f"-{track}-{channel}" + f"_{zlib.crc32(service.encode()):x}" * bool(service)
        return f"{self.sha256[:32]}{chosen * (self.choice != AudioChoice())}.flac"


def audio_path(corpus: Path, recording: Recording) -> Path:
    return corpus / "audio" / recording.audio


def clip_of(corpus: Path, recording: Recording, start: float, end: float) -> "Audio":
    from annotation.audio.media import read_flac

    return read_flac(audio_path(corpus, recording), Span(samples(start), samples(end)))


class RecordingRow(NamedTuple):
    recording: str
    seconds: float
    accepted_seconds: float
    review_seconds: float
    problem: str | None


class Recordings(Table):
    def all(self) -> dict[str, Recording]:
        """Return every recording by its name, also those that were removed or could not be used."""
        rows = self._db.execute("SELECT name, body FROM recordings ORDER BY name")
        return {name: msgspec.json.decode(body, type=Recording) for name, body in rows}

    def get(self, name: str) -> Recording | None:
        body = self._db.value("SELECT body FROM recordings WHERE name = ?", name)
        return msgspec.json.decode(body, type=Recording) if body else None

    def require(self, name: str) -> Recording:
        if not (recording := self.get(name)) or recording.removed:
            raise UsageError(f"{self._folder}: no recording {name}. `corpus status --recordings` lists them.")
        return recording

    def cues(self, name: str) -> list[Cue]:
        stored = self._db.value("SELECT transcript FROM recordings WHERE name = ?", name)
        return msgspec.json.decode(stored or b"[]", type=list[Cue])

    def put(self, recording: Recording, cues: Sequence[Cue] | None = None) -> None:
        """Add or replace a recording. Without `cues`, its stored transcript stays."""
        body, transcript = msgspec.json.encode(recording), None if cues is None else msgspec.json.encode(cues)
        self._db.execute(
            "INSERT INTO recordings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (name) DO UPDATE "
            "SET seconds = ?2, problem = ?3, body = ?4, transcript = coalesce(?5, transcript)",
            (recording.name, recording.seconds, recording.problem, body, transcript),
        )

    def update(self, name: str, **fields: Any) -> None:
        """Set some fields of a recording. The others stay as they are now, whoever has changed them."""
        with self._db.transaction():
            self.put(replace(self.get(name) or Recording(name=name, source=""), **fields))

    def erase(self, recording: Recording) -> None:
        """Delete a recording's text, metadata and segments, and all that was done to them. Its hash stays."""
        self.put(
            replace(recording, problem=None, seconds=0.0, key="", stamp="", transcript_words=0, metadata={}, rows=[]),
            [],
        )
        for table in ("segments", "decisions", "exported", "embeddings"):
            self._db.execute(f"DELETE FROM {table} WHERE recording = ?", (recording.name,))

    def drop_unused_audio(self, among: Sequence[Recording] | None = None) -> None:
        """Delete stored audio that no recording has. Only a finished build may do that without naming `among` which."""
        used = {recording.audio for recording in self.all().values() if not recording.removed}
        stored = (path for path in (self._folder / "audio").glob("*.flac") if STORED_AUDIO.fullmatch(path.name))
        for path in list(stored) if among is None else [audio_path(self._folder, one) for one in among]:
            if path.name not in used:
                path.unlink(missing_ok=True)

    def problems(self) -> list[str]:
        return self._db.column("SELECT problem FROM recordings WHERE problem NOT NULL ORDER BY name")

    def totals(self) -> tuple[int, float, int]:
        """Return the number of recordings that have audio, their seconds, and the words of their transcripts."""
        count, seconds, words = self._db.execute(
            "SELECT count(*), total(seconds), total(json_extract(CAST(body AS TEXT), '$.transcript_words')) "
            "FROM recordings WHERE seconds > 0"
        ).fetchone()
        return count, seconds, int(words)

    def rows(self) -> list[RecordingRow]:
        rows = self._db.execute(
            "SELECT name, seconds, round(total((end - start) * (status = 'accepted')), 3), "
            "round(total((end - start) * (status = 'review')), 3), problem "
            "FROM recordings LEFT JOIN segments ON recording = name WHERE seconds > 0 OR problem NOT NULL GROUP BY name"
        )
        return [RecordingRow(*row) for row in rows]
