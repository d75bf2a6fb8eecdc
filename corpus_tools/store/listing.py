"""Filtered lists of segments for the review page, a page at a time."""

from typing import Any, Literal

from msgspec import Struct

from corpus_tools.store.connection import Table
from g2p.definition import Language
from schemas.marks import spoken_words
from schemas.records import Segment

PAGE = 100  # rows
_SPLIT = (
    "coalesce((SELECT split FROM splits WHERE splits.id = segments.id), (SELECT json_extract(CAST(body AS TEXT), "
    "'$.reserved') FROM recordings WHERE name = recording), 'none')"
)
_CONDITIONS = {
    "status": "status = :status",
    "cause": "cause = :cause",
    "recording": "recording = :recording",
    "speaker": "speaker = :speaker",
    "tag": "instr(tags, :tag)",
    "split": f"{_SPLIT} = :split",
    "word": "instr(' ' || words || ' ', ' ' || :word || ' ') AND end > start",
    "search": "(instr(words, :spoken) OR id = :search)",
}


class Filters(Struct, frozen=True, forbid_unknown_fields=True):
    """The conditions that listed segments must meet. An empty one admits all."""

    status: Literal["accepted", "review", "rejected", ""] = ""
    cause: str = ""
    recording: str = ""
    speaker: str = ""
    tag: str = ""
    split: str = ""
    word: str = ""
    search: str = ""
    audit: bool = False
    after: tuple[float | str, float, str] | None = None  # the `key` of the last row that the page has


class ListedSegment(Struct, frozen=True):
    id: str
    recording: str
    start: float
    end: float
    status: str
    cause: str
    words: str
    key: Any = None


def row_of(segment: Segment) -> ListedSegment:
    s = segment
    return ListedSegment(s.id, s.recording, s.start, s.end, s.status, s.cause, " ".join(spoken_words(s.text)))


class Listing(Table):
    def page(self, filters: Filters, language: Language) -> dict[str, object]:
        """Return a page of segments: the queue by priority, with speech that has no text last, and others by time."""
        values = {name: getattr(filters, name) for name in _CONDITIONS}
        conditions = [condition for name, condition in _CONDITIONS.items() if values[name]] or ["1"]
        if filters.search:
            values["spoken"] = " ".join(spoken_words(language.normalize(filters.search))) or filters.search
        source, order = "segments INDEXED BY listing", "recording, start, id"
        if filters.audit:
            source, order = "audit CROSS JOIN segments USING (id)", "place, 0.0, id"
            conditions.append("is_wrong IS NULL")
        elif filters.status == "review":
            order = "cause = 'no-text', -worth, id"
        where = " AND ".join(conditions)
        found: dict[str, object] = {}
        if filters.after:
            where += f" AND ({order}) > (:a, :b, :c)"
            values |= dict(zip("abc", filters.after, strict=True))
        else:
            totals = self._db.execute(
                f"SELECT count(*), total(end - start) FROM {source} WHERE {where}", values
            ).fetchone()
            found = dict(zip(("count", "seconds"), totals, strict=True))
        rows = self._db.execute(
            f"SELECT id, recording, start, end, status, cause, words, {order} FROM {source} WHERE {where} "
            f"ORDER BY 8, 9, 10 LIMIT {PAGE}",
            values,
        ).fetchall()
        return found | {"rows": [ListedSegment(*row[:7], key=row[7:]) for row in rows], "more": len(rows) == PAGE}  # type: ignore[misc]

    def split_of(self, segment_id: str) -> str:
        """Return the split that a segment was released in or is reserved for, or `none`."""
        return str(self._db.value(f"SELECT {_SPLIT} FROM segments WHERE id = ?", segment_id))
