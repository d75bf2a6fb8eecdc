"""The voice of each speaker and segment in each recording, and giving a speaker another name."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from corpus_tools.store.connection import FORMAT, Table
from corpus_tools.store.facts import REMOVED_SPEAKERS, Facts


class Renaming(Struct, frozen=True):
    old: str
    new: str
    segments: list[str]
    voices: list[int]
    was_free: bool = False  # nobody had the new name, so whatever has it since is the same speaker's


class Voices(Table):
    def all(self, size: int, speakers: Sequence[str] = ()) -> list[tuple[str, bytes]]:
        """Return the speaker and bytes of each voice of this size, the oldest first; of some `speakers`, or of all."""
        among = f"AND speaker IN ({', '.join('?' * len(speakers))})" * bool(speakers)
        query = f"SELECT speaker, mean FROM voices WHERE length(mean) = ? {among} ORDER BY rowid"
        return self._db.execute(query, (size, *speakers)).fetchall()

    def outdated(self, size: int) -> list[str]:
        """Return the recordings that have audio, and voices of another size, which an earlier version has made."""
        query = (
            "SELECT DISTINCT name FROM voices JOIN recordings ON name = recording WHERE length(mean) != ? AND seconds"
        )
        return self._db.column(query, size)

    def renew(self, recording: str, voices: Mapping[str, bytes]) -> None:
        """Replace a recording's voices, in their own rows, which the log refers to."""
        marks = ", ".join("?" * len(voices))
        self._db.execute(f"DELETE FROM voices WHERE recording = ? AND speaker NOT IN ({marks})", (recording, *voices))
        rows = ((voice, recording, speaker) for speaker, voice in voices.items())
        self._db.executemany("UPDATE voices SET mean = ? WHERE recording = ? AND speaker = ?", rows)

    def embeddings(self, recording: str) -> bytes | None:
        """Return the times and embeddings of a recording's segments, unless an earlier version has built it."""
        has_table = self._db.value("PRAGMA user_version") == FORMAT
        return self._db.value("SELECT body FROM embeddings WHERE recording = ?", recording) if has_table else None

    def put_embeddings(self, recording: str, packed: bytes) -> None:
        self._db.execute("REPLACE INTO embeddings VALUES (?, ?)", (recording, packed))

    def version(self) -> int:
        """Return a number that changes whenever another connection writes to the corpus."""
        return int(self._db.value("PRAGMA data_version"))

    def add(self, recording: str, speaker: str, voice: bytes, weight: float) -> None:
        self._db.execute("INSERT INTO voices VALUES (?, ?, ?, ?)", (recording, speaker, voice, weight))

    def clear(self, recording: str) -> list[str]:
        """Delete a recording's voices, and return whose they were. Removed speakers' stay, to know them by."""
        removed = Facts(self._db, self._folder)[REMOVED_SPEAKERS]
        rows = f"FROM voices WHERE recording = ? AND speaker NOT IN ({', '.join('?' * len(removed))})"
        speakers = self._db.column(f"SELECT DISTINCT speaker {rows}", recording, *removed)
        self._db.execute(f"DELETE {rows}", (recording, *removed))
        return speakers

    def names(self) -> list[str]:
        return self._db.column("SELECT speaker FROM voices UNION SELECT speaker FROM segments WHERE speaker NOT NULL")

    def has(self, speaker: str) -> bool:
        """Return whether a speaker has a segment, or a voice, which outlasts the removal of their recordings."""
        query = "SELECT 1 FROM segments WHERE speaker = ?1 UNION ALL SELECT 1 FROM voices WHERE speaker = ?1"
        return bool(self._db.value(query, speaker))

    def rename(self, old: str, new: str) -> Renaming:
        """Give a speaker's segments and voices to another name, and return what is needed to take that back."""
        was_free = not self.has(new)
        segments = self._db.column("SELECT id FROM segments WHERE speaker = ?", old)
        voices = self._db.column("SELECT rowid FROM voices WHERE speaker = ?", old)
        for table in ("segments", "voices"):
            self._db.execute(f"UPDATE {table} SET speaker = ? WHERE speaker = ?", (new, old))
        return Renaming(old, new, segments, voices, was_free)

    def take_back(self, renaming: Renaming) -> None:
        if renaming.was_free:
            self.rename(renaming.new, renaming.old)
        for table, key, keys in (("segments", "id", renaming.segments), ("voices", "rowid", renaming.voices)):
            rows = ((renaming.old, name, renaming.new) for name in keys)
            self._db.executemany(f"UPDATE {table} SET speaker = ? WHERE {key} = ? AND speaker = ?", rows)
