"""The corpus on disk: one SQLite file, and a FLAC for each recording."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from corpus_tools.worth import worth_of
from schemas.errors import CorpusError, UsageError
from schemas.marks import spoken_words
from schemas.records import AudioChoice, Segment

FORMAT = 2
DATABASE = "corpus.db"
# What lists and accounts need of a segment is in its columns, and in an index, so that they read no bodies.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS recordings (
    name TEXT PRIMARY KEY, seconds REAL NOT NULL, problem TEXT, body BLOB NOT NULL, transcript BLOB
);
CREATE TABLE IF NOT EXISTS segments (
    id TEXT PRIMARY KEY, recording TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL, status TEXT NOT NULL,
    cause TEXT NOT NULL, speaker TEXT, transcript_words INTEGER NOT NULL, worth REAL NOT NULL, tags TEXT NOT NULL,
    words TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS in_order ON segments (recording, start, end, status);
CREATE INDEX IF NOT EXISTS by_speaker ON segments (speaker);
CREATE INDEX IF NOT EXISTS account ON segments (status, cause, speaker, start, end, transcript_words);
CREATE INDEX IF NOT EXISTS listing ON segments (status, worth, id, recording, start, end, cause, speaker, tags, words);
CREATE TABLE IF NOT EXISTS profiles (kind TEXT PRIMARY KEY, body BLOB NOT NULL, weights BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS voices (
    recording TEXT NOT NULL, speaker TEXT NOT NULL, mean BLOB NOT NULL, weight REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS voices_of ON voices (recording);
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY, what TEXT NOT NULL, who TEXT NOT NULL, at TEXT NOT NULL, effects BLOB NOT NULL,
    undone_by TEXT, undone_at TEXT
);
CREATE TABLE IF NOT EXISTS decisions (
    number INTEGER PRIMARY KEY, recording TEXT NOT NULL, sha256 TEXT NOT NULL, before BLOB NOT NULL,
    after BLOB NOT NULL, action INTEGER
);
CREATE INDEX IF NOT EXISTS decisions_on ON decisions (recording);
CREATE INDEX IF NOT EXISTS decisions_of ON decisions (action);
CREATE TABLE IF NOT EXISTS audit (place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, is_wrong INTEGER, action INTEGER);
CREATE TABLE IF NOT EXISTS exported (
    number INTEGER PRIMARY KEY, recording TEXT NOT NULL, path TEXT NOT NULL, action INTEGER, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS exports_of ON exported (recording);
CREATE TABLE IF NOT EXISTS releases (number INTEGER PRIMARY KEY, body BLOB NOT NULL, snapshot BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS splits (id TEXT PRIMARY KEY, split TEXT NOT NULL) WITHOUT ROWID
"""
# Format 1 has fewer columns. Its segments are put aside, and written again.
_FROM_FORMAT_1 = """
DROP INDEX in_order; DROP INDEX by_speaker; DROP INDEX account;
ALTER TABLE segments RENAME TO older;
ALTER TABLE decisions ADD COLUMN action INTEGER;
"""
_decode_segment = msgspec.json.Decoder(Segment).decode


class Settings(Struct, frozen=True):
    """What a corpus is built with. A later build keeps what it is not told to change."""

    lang: str
    acoustic_model: str | None = None
    vad: str = "silero"
    recogniser: str | None = None  # a name, a folder or `none`; if it is not given, the language's default
    draft: str | None = None  # any text, if speech without a transcript is to get the recogniser's
    accept_drafts: bool = False
    lexicon: dict[str, list[str]] = {}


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
    choice: AudioChoice = AudioChoice()
    stamp: str = ""  # of the transcript's size and time and the settings; it saves reading the transcript again

    @property
    def audio(self) -> str:
        """The name of its FLAC file."""
        return "-".join(map(str, [self.sha256[:32], *astuple(self.choice) * (self.choice != AudioChoice())])) + ".flac"


def _segment(speaker: str | None, body: bytes) -> Segment:
    """The speaker has a column of its own, so that renaming one rewrites no bodies."""
    segment = _decode_segment(body)
    return segment if segment.speaker == speaker else msgspec.structs.replace(segment, speaker=speaker)


def _row(s: Segment) -> tuple[object, ...]:
    listed = (worth_of(s), " ".join(s.tags), " ".join(spoken_words(s.text)))
    return (
        s.id,
        s.recording,
        s.start,
        s.end,
        s.status,
        s.cause,
        s.speaker,
        s.transcript_words,
        *listed,
        msgspec.json.encode(s),
    )


def audio_path(corpus: Path, recording: Recording) -> Path:
    return corpus / "audio" / recording.audio


class Store:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        if not (folder / DATABASE).is_file():
            if not create:
                raise CorpusError(f"{folder}: not a corpus. Give the folder that `corpus build -o` made.")
            if folder.is_file() or (folder / "release.json").exists():
                raise CorpusError(f"{folder}: is a file or a release. Name a folder for the corpus.")
            folder.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self.db = sqlite3.connect(folder / DATABASE, timeout=60, isolation_level=None)
            (version,) = self.db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise CorpusError(f"{folder}: made by a newer broadcast-corpus (format {version}). Upgrade to open it.")
            if version < FORMAT:
                self._upgrade()
            self.db.execute("PRAGMA synchronous = NORMAL")

    def _upgrade(self) -> None:
        self.db.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            (version,) = self.db.execute("PRAGMA user_version").fetchone()  # another process may have come first
            for statement in (_FROM_FORMAT_1 * (version == 1) + _SCHEMA).split(";"):
                self.db.execute(statement)
            if version == 1:
                self.replace_segments(
                    (), (_segment(*row) for row in self.db.execute("SELECT speaker, body FROM older"))
                )
                self.db.execute("DROP TABLE older")
            self.db.execute(f"PRAGMA user_version = {FORMAT}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.db.close()
        if isinstance(error, sqlite3.Error):
            with self._explained():
                raise error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            remedy = "Check the disk's free space and permissions, then run the same command again"
            raise CorpusError(f"{self.folder / DATABASE}: {error}. {remedy}.") from error

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing; or for reading, one unchanging view. Inside another transaction it is part of that."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self.db:
            yield

    @contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """Builds and releases of one corpus take turns. The lock ends with its process, however that ends."""
        import filelock

        lock = filelock.FileLock(self.folder / "corpus.lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            say(f"Waiting for another build or release of {self.folder} to finish")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def fact(self, name: str, kind: Any) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row and msgspec.json.decode(row[0], type=kind)

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, msgspec.json.encode(value)))

    @property
    def settings(self) -> Settings:
        settings: Settings | None = self.fact("settings", Settings)
        if not settings:
            raise CorpusError(f"{self.folder}: nothing has been built here yet. Run `corpus build` with --lang.")
        return settings

    def recordings(self) -> dict[str, Recording]:
        rows = self.db.execute("SELECT name, body FROM recordings ORDER BY name")
        return {name: msgspec.json.decode(body, type=Recording) for name, body in rows}

    def recording(self, name: str) -> Recording | None:
        row = self.db.execute("SELECT body FROM recordings WHERE name = ?", (name,)).fetchone()
        return msgspec.json.decode(row[0], type=Recording) if row else None

    def require_recording(self, name: str) -> Recording:
        recording = self.recording(name)
        if not recording or recording.removed:
            raise UsageError(f"{self.folder}: no recording {name}. `corpus status --recordings` lists them.")
        return recording

    def drop_unused_audio(self, recording: Recording) -> None:
        if not any(other.audio == recording.audio and not other.removed for other in self.recordings().values()):
            audio_path(self.folder, recording).unlink(missing_ok=True)

    def update_recording(self, name: str, **fields: Any) -> None:
        """The other fields stay as they are now, whoever has changed them."""
        with self.transaction():
            self.put_recording(
                msgspec.structs.replace(self.recording(name) or Recording(name=name, source=""), **fields)
            )

    def transcript(self, name: str) -> bytes | None:
        row = self.db.execute("SELECT transcript FROM recordings WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def put_recording(self, recording: Recording, transcript: bytes | None = None) -> None:
        """Without `transcript`, the one that is stored stays."""
        self.db.execute(
            "INSERT INTO recordings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
            "SET seconds = ?2, problem = ?3, body = ?4, transcript = coalesce(?5, transcript)",
            (recording.name, recording.seconds, recording.problem, msgspec.json.encode(recording), transcript),
        )

    def put_segments(self, recording: str, segments: Sequence[Segment]) -> None:
        """In place of all those that the recording had."""
        self.db.execute("DELETE FROM segments WHERE recording = ?", (recording,))
        self.replace_segments((), segments)

    def replace_segments(self, old: Iterable[Segment], new: Iterable[Segment]) -> None:
        self.db.executemany("DELETE FROM segments WHERE id = ?", ((segment.id,) for segment in old))
        self.db.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_row, new))

    def overlapping(self, recording: str, start: float, end: float) -> list[Segment]:
        """Those that have some of this time, in order."""
        rows = self.db.execute(
            "SELECT speaker, body FROM segments INDEXED BY in_order "
            "WHERE recording = ? AND start < ? AND end > ? AND end > start ORDER BY start, end",
            (recording, end - 0.0005, start + 0.0005),
        )
        return [_segment(*row) for row in rows]

    def segment(self, name: str) -> Segment | None:
        row = self.db.execute("SELECT speaker, body FROM segments WHERE id = ?", (name,)).fetchone()
        return _segment(*row) if row else None

    def segments(self, status: str = "all", recording: str | None = None) -> Iterator[Segment]:
        """In the order of recordings and of time."""
        own = "recording = :recording AND" if recording is not None else ""
        rows = self.db.execute(
            f"SELECT speaker, body FROM segments INDEXED BY in_order WHERE {own} :status IN ('all', status) "
            "ORDER BY recording, start, end",
            {"status": status, "recording": recording},
        )
        return (_segment(*row) for row in rows)
