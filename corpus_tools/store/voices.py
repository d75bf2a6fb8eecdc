"""The voice embedding of each speaker in each recording, and giving a speaker another name."""

from msgspec import Struct

from corpus_tools.store.connection import Table
from corpus_tools.store.facts import REMOVED_SPEAKERS, Facts


class Renaming(Struct, frozen=True):
    old: str
    new: str
    segments: list[str]
    voices: list[int]
    was_free: bool = False  # nobody had the new name, so whatever has it since is the same speaker's


class Voices(Table):
    def all(self) -> list[tuple[str, bytes, float]]:
        """Return each speaker, mean embedding and weight, in the order in which they were added."""
        return self._db.execute("SELECT speaker, mean, weight FROM voices ORDER BY rowid").fetchall()

    def version(self) -> int:
        """Return a number that changes whenever another connection writes to the corpus."""
        return int(self._db.value("PRAGMA data_version"))

    def add(self, recording: str, speaker: str, mean: bytes, weight: float) -> None:
        self._db.execute("INSERT INTO voices VALUES (?, ?, ?, ?)", (recording, speaker, mean, weight))

    def clear(self, recording: str) -> bool:
        """Delete a recording's voices, and return whether it had any. Removed speakers' stay, to know them by."""
        removed = Facts(self._db, self._folder)[REMOVED_SPEAKERS]
        query = f"DELETE FROM voices WHERE recording = ? AND speaker NOT IN ({', '.join('?' * len(removed))})"
        return bool(self._db.execute(query, (recording, *removed)).rowcount)

    def has(self, speaker: str) -> bool:
        """Return whether a speaker has a segment, or a voice, which outlasts the removal of their recordings."""
        query = "SELECT 1 FROM segments WHERE speaker = ?1 UNION ALL SELECT 1 FROM voices WHERE speaker = ?1"
        return bool(self._db.value(query, speaker))

    def rename(self, old: str, new: str) -> Renaming:
        """Give a speaker's segments and voices to another name, and return what is needed to take that back."""
        was_free = not self.has(new)
        segments = self._db.column("UPDATE segments SET speaker = ? WHERE speaker = ? RETURNING id", new, old)
        voices = self._db.column("UPDATE voices SET speaker = ? WHERE speaker = ? RETURNING rowid", new, old)
        return Renaming(old, new, segments, voices, was_free)

    def take_back(self, renaming: Renaming) -> None:
        if renaming.was_free:
            self.rename(renaming.new, renaming.old)
        for table, key, keys in (("segments", "id", renaming.segments), ("voices", "rowid", renaming.voices)):
            rows = ((renaming.old, name, renaming.new) for name in keys)
            self._db.executemany(f"UPDATE {table} SET speaker = ? WHERE {key} = ? AND speaker = ?", rows)
