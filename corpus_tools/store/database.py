"""Opening a corpus, which is one SQLite file and a FLAC file for each recording."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from corpus_tools.store.adaptations import Adaptations
from corpus_tools.store.audit import AuditSample
from corpus_tools.store.connection import FORMAT, OLDEST_FORMAT, SCHEMA, Connection
from corpus_tools.store.exports import Exports
from corpus_tools.store.facts import PRONUNCIATIONS, SETTINGS, Facts, Settings
from corpus_tools.store.listing import Listing
from corpus_tools.store.log import Log
from corpus_tools.store.recordings import Recordings
from corpus_tools.store.releases import Releases
from corpus_tools.store.segments import Segments
from corpus_tools.store.voices import Voices
from g2p.definition import Language
from schemas.arguments import StrPath
from schemas.errors import CorpusError
from schemas.outputs import require_place

DATABASE = "corpus.db"
_READ_ONLY = "this corpus is read-only. It can be listed and exported; to change or release it, copy it first"
OLDEST_SQLITE = (3, 25)  # the first with window functions
PATIENCE = 60  # seconds to wait for another process's transaction


class Store:
    """An open corpus, with an attribute for each table. Use it in a `with` block."""

    def __init__(self, folder: StrPath, create: bool = False) -> None:
        self.folder = folder = Path(folder)
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            wanted = ".".join(map(str, OLDEST_SQLITE))
            raise CorpusError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and a corpus needs {wanted} or later. "
                "Use a Python from conda or uv, which brings its own."
            )
        if not (folder / DATABASE).is_file():
            if not create:
                raise CorpusError(f"{folder}: not a corpus. Give the folder that `corpus build -o` made.")
            require_place(folder / DATABASE)
            folder.mkdir(parents=True, exist_ok=True)
        self.is_read_only = not all(os.access(path, os.W_OK) for path in (folder, folder / DATABASE) if path.exists())
        # Without a write-ahead log nobody is writing, and SQLite must be told so, or it would try to make one.
        mode = "" if not self.is_read_only else "?mode=ro" if (folder / f"{DATABASE}-wal").exists() else "?immutable=1"
        with self._explained():
            # SQLite takes no host in an address, so a Windows share becomes part of the path.
            address = re.sub(r"^file://(?!/)", "file:////", (folder / DATABASE).resolve().as_uri()) + mode
            self._db = db = sqlite3.connect(address, PATIENCE, isolation_level=None, factory=Connection, uri=True)
            if (version := db.value("PRAGMA user_version")) > FORMAT:
                raise CorpusError(f"{folder}: made by a newer broadcast-corpus (format {version}). Upgrade to open it.")
            if 0 < version < OLDEST_FORMAT:
                raise CorpusError(
                    f"{folder}: has the unreleased store format {version}. Build it again in a new folder."
                )
            if not version:
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(f"BEGIN IMMEDIATE; {SCHEMA}; PRAGMA user_version = {FORMAT}; COMMIT")
            db.execute("PRAGMA synchronous = NORMAL")
        self.transaction, self.facts, self.log = db.transaction, Facts(db, folder), Log(db, folder)
        self.recordings, self.segments = Recordings(db, folder), Segments(db, folder)
        self.voices, self.adaptations = Voices(db, folder), Adaptations(db, folder)
        self.listing, self.audit = Listing(db, folder), AuditSample(db, folder)
        self.exports, self.releases = Exports(db, folder), Releases(db, folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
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
            if self.is_read_only and "readonly" in str(error):
                raise CorpusError(f"{self.folder}: {_READ_ONLY}.") from error
            remedy = "Check the disk's free space and permissions, then run the same command again"
            raise CorpusError(f"{self.folder / DATABASE}: {error}. {remedy}.") from error

    @contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """Wait for other builds and releases of the corpus. The lock ends with its process, however that ends."""
        import filelock

        if self.is_read_only:
            raise CorpusError(f"{self.folder}: {_READ_ONLY}.")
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

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Run a block whose changes are all taken back at its end."""
        with self.transaction(write=not self.is_read_only):
            yield
            self._db.rollback()

    def purge(self) -> None:
        """Rewrite the database and empty its log, so that nothing deleted can still be read from the files."""
        self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @property
    def settings(self) -> Settings:
        if not (settings := self.facts.find(SETTINGS)):
            raise CorpusError(f"{self.folder}: nothing has been built here yet. Run `corpus build` with --lang.")
        return settings

    @property
    def language(self) -> Language:
        """The corpus's language, with its lexicon and the pronunciations that were typed in review."""
        return self.settings.language(self.facts[PRONUNCIATIONS])
