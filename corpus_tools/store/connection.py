"""The connection to corpus.db, and its schema."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The older lacks the table of embeddings. Its first change makes it the newer, which version 0.1.0 leaves alone.
OLDEST_FORMAT, FORMAT = 2, 3
# What lists and totals need of a segment is in its columns, and in an index, so that they read no bodies.
SCHEMA = """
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
CREATE TABLE IF NOT EXISTS embeddings (recording TEXT PRIMARY KEY, body BLOB NOT NULL);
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


class Connection(sqlite3.Connection):
    @contextmanager
    def transaction(self, write: bool = True, durable: bool = False) -> Iterator[None]:
        """Make a block's writes all or nothing, or give its reads one unchanging view. Nested blocks join the outer.

        A `durable` one is on the disk when the block ends, even if the power fails.
        """
        if self.in_transaction:
            yield
            return
        self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        with self:
            if write and self.value("PRAGMA user_version") < FORMAT:
                for statement in (*SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT}"):
                    self.execute(statement)
            yield

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        """Return the first cell of a query's result, or None if it has no row."""
        return (self.execute(query, parameters).fetchone() or [None])[0]


@dataclass
class Table:
    _db: Connection
    _folder: Path  # of the corpus
