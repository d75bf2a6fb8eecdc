"""The segments of a corpus, and their totals."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from corpus_tools.store.connection import Table
from corpus_tools.store.priority import review_priority
from schemas.marks import spoken_words
from schemas.records import AnyStatus, Cause, Segment, Status

_decode = msgspec.json.Decoder(Segment).decode
IS_REPAIRED = """instr(CAST(body AS TEXT), '"origin":"repaired"')"""
TOLERANCE = 0.0005  # seconds; times are rounded to twice this


class SpeakerRow(NamedTuple):
    speaker: str
    segments: int
    seconds: float
    recordings: int
    released_as: str | None = None  # the id that releases show in place of a name


def _row(s: Segment) -> tuple[object, ...]:
    listed = (review_priority(s), " ".join(s.tags), " ".join(spoken_words(s.text)), msgspec.json.encode(s))
    return s.id, s.recording, s.start, s.end, s.status, s.cause, s.speaker, s.transcript_words, *listed


class Segments(Table):
    def _read(self, rest_of_query: str, *parameters: object) -> Iterator[Segment]:
        """Yield segments. The speaker is read from its own column, so that renaming one rewrites no bodies."""
        for speaker, body in self._db.execute(f"SELECT speaker, body FROM segments {rest_of_query}", parameters):
            yield segment if (segment := _decode(body)).speaker == speaker else replace(segment, speaker=speaker)

    def get(self, name: str) -> Segment | None:
        return next(self._read("WHERE id = ?", name), None)

    def select(self, status: AnyStatus = "all", recording: str | None = None) -> Iterator[Segment]:
        """Yield the segments of a status, in one recording or in all, in the order of recordings and of time."""
        where = f"{'?2 IS NULL' if recording is None else 'recording = ?2'} AND ?1 IN ('all', status)"
        return self._read(f"INDEXED BY in_order WHERE {where} ORDER BY recording, start, end", status, recording)

    def overlapping(self, recording: str, start: float, end: float) -> list[Segment]:
        """Return the segments that have some of this time, in order."""
        where = "INDEXED BY in_order WHERE recording = ? AND start < ? AND end > ? AND end > start ORDER BY start, end"
        return list(self._read(where, recording, end - TOLERANCE, start + TOLERANCE))

    def containing(self, word: str, most: int = -1) -> list[Segment]:
        where = "INDEXED BY listing WHERE instr(' ' || words || ' ', ?) AND end > start LIMIT ?"
        return list(self._read(where, f" {word} ", most))

    def corrected(self) -> Iterator[Segment]:
        """Yield the accepted segments that a person has both edited and checked."""
        found = self._read("""WHERE status = 'accepted' AND instr(CAST(body AS TEXT), '"edited":{')""")
        return (segment for segment in found if segment.checked and segment.edited)

    def repaired(self, checked: bool = False) -> Iterator[Segment]:
        """Yield the segments whose text a recogniser has mended, or only those of them that a person has `checked`."""
        logged = "recording IN (SELECT recording FROM decisions) AND " * checked
        found = self._read(f"INDEXED BY in_order WHERE {logged}{IS_REPAIRED} ORDER BY recording, start")
        return (segment for segment in found if segment.cause != "removed" and (segment.checked or not checked))

    def words_only_in(self, recordings: Collection[str]) -> set[str]:
        """Return the words that some recordings have and no other has."""
        found = {True: set[str](), False: set[str]()}
        for recording, words in self._db.execute("SELECT recording, words FROM segments INDEXED BY listing"):
            found[recording in recordings].update(words.split())
        return found[True] - found[False]

    def of_speaker(self, speaker: str) -> list[Segment]:
        return list(self._read("WHERE speaker = ? ORDER BY recording, start", speaker))

    def has(self, column: str, value: str) -> bool:
        """Return whether any segment has this `id`, `recording` or `speaker`."""
        assert column in ("id", "recording", "speaker")
        return bool(self._db.value(f"SELECT 1 FROM segments WHERE {column} = ?", value))

    def is_empty(self) -> bool:
        return not self._db.value("SELECT 1 FROM segments")

    def ids(self, recording: str) -> list[str]:
        return self._db.column("SELECT id FROM segments WHERE recording = ?", recording)

    def put(self, recording: str, segments: Iterable[Segment]) -> None:
        """Store segments in place of all those that a recording had."""
        self._db.execute("DELETE FROM segments WHERE recording = ?", (recording,))
        self.replace((), segments)

    def replace(self, old: Iterable[Segment], new: Iterable[Segment]) -> None:
        self._db.executemany("DELETE FROM segments WHERE id = ?", ((segment.id,) for segment in old))
        self._db.executemany("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_row, new))

    def totals(self) -> list[tuple[Status, Cause, int, float, int]]:
        """Return the number of segments, their seconds and their transcript words, for each status and cause.

        A second that two segments share counts for the earlier.
        """
        twice = defaultdict[tuple[Status, Cause], float](float)
        for _, status, cause, seconds in self.overlaps():
            twice[status, cause] += seconds
        query = "SELECT status, cause, count(*), total(end - start), sum(transcript_words) FROM segments GROUP BY 1, 2"
        return [
            (status, cause, count, seconds - twice[status, cause], words)
            for status, cause, count, seconds, words in self._db.execute(query)
        ]

    def overlaps(self) -> list[tuple[str, Status, Cause, float]]:
        """Return the seconds that imported utterances share with earlier ones, by recording, status and cause."""
        return self._db.execute(
            "SELECT recording, status, cause, total(max(min(end, reached) - start, 0)) FROM ("
            "SELECT recording, status, cause, start, end, max(end) OVER (PARTITION BY recording ORDER BY start, end "
            "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reached FROM segments WHERE recording IN ("
            "SELECT name FROM recordings WHERE json_extract(CAST(body AS TEXT), '$.imported'))"
            ") WHERE reached > start GROUP BY 1, 2, 3"
        ).fetchall()

    def speakers(self, most: int = -1) -> list[str]:
        return self._db.column("SELECT DISTINCT speaker FROM segments WHERE speaker NOT NULL ORDER BY 1 LIMIT ?", most)

    def accepted_speakers(self) -> int:
        return int(self._db.value("SELECT count(DISTINCT speaker) FROM segments WHERE status = 'accepted'"))

    def speaker_rows(self) -> list[SpeakerRow]:
        rows = self._db.execute(
            "SELECT speaker, count(*), round(sum(end - start), 1), count(DISTINCT recording) FROM segments "
            "WHERE status = 'accepted' AND speaker NOT NULL GROUP BY speaker ORDER BY 3 DESC, 1"
        )
        return [SpeakerRow(*row) for row in rows]
