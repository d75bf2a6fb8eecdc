"""The voice embedding of each speaker in each recording, and giving a speaker another name."""

from msgspec import Struct

from corpus_tools.store.connection import Table


class Renaming(Struct, frozen=True):
    old: str
    new: str
    segments: list[str]
    voices: list[int]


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
        """Delete the voices of a recording, and return whether it had any."""
        return bool(self._db.execute("DELETE FROM voices WHERE recording = ?", (recording,)).rowcount)

    def rename(self, old: str, new: str) -> Renaming:
        """Give a speaker's segments and voices to another name, and return what is needed to take that back."""
        segments = self._db.column("UPDATE segments SET speaker = ? WHERE speaker = ? RETURNING id", new, old)
        voices = self._db.column("UPDATE voices SET speaker = ? WHERE speaker = ? RETURNING rowid", new, old)
        return Renaming(old, new, segments, voices)

    def take_back(self, renaming: Renaming) -> None:
        for table, key, keys in (("segments", "id", renaming.segments), ("voices", "rowid", renaming.voices)):
            rows = ((renaming.old, name, renaming.new) for name in keys)
            self._db.executemany(f"UPDATE {table} SET speaker = ? WHERE {key} = ? AND speaker = ?", rows)
