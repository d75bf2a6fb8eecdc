"""What the review page lists and shows."""

from typing import Any, Literal

from msgspec import Struct

from corpus_tools.decisions import version_of
from corpus_tools.query import language_of
from corpus_tools.review.audit import audit_of
from corpus_tools.store import Store
from schemas.marks import MARKS, spoken_words
from schemas.records import CAUSES, Segment

PAGE = 100  # rows
AROUND = 30.0  # seconds on each side of a segment in which its neighbours are shown
MOST_CHOICES = 2000  # recordings or speakers that a filter offers; any other can be typed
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
    """An empty one admits all."""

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


class Row(Struct, frozen=True):
    id: str
    recording: str
    start: float
    end: float
    status: str
    cause: str
    words: str
    key: Any = None


def row_of(segment: Segment) -> Row:
    s = segment
    return Row(s.id, s.recording, s.start, s.end, s.status, s.cause, " ".join(spoken_words(s.text)))


def listed(store: Store, filters: Filters) -> dict[str, object]:
    """The queue is in the order of worth, with speech that has no text last; other lists are in that of time."""
    values = {name: getattr(filters, name) for name in _CONDITIONS}
    conditions = [condition for name, condition in _CONDITIONS.items() if values[name]] or ["1"]
    if filters.search:
        values["spoken"] = " ".join(spoken_words(language_of(store).normalize(filters.search))) or filters.search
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
        totals = store.db.execute(f"SELECT count(*), total(end - start) FROM {source} WHERE {where}", values).fetchone()
        found = dict(zip(("count", "seconds"), totals, strict=True))
    rows = store.db.execute(
        f"SELECT id, recording, start, end, status, cause, words, {order} FROM {source} WHERE {where} "
        f"ORDER BY 8, 9, 10 LIMIT {PAGE}",
        values,
    ).fetchall()
    return found | {"rows": [Row(*row[:7], key=row[7:]) for row in rows], "more": len(rows) == PAGE}  # type: ignore[misc]


def item_of(store: Store, segment: Segment) -> dict[str, object]:
    """A segment with what lies around it."""
    near = store.overlapping(segment.recording, segment.start - AROUND, segment.end + AROUND)
    others = [other for other in near if other.id != segment.id]
    (split,) = store.db.execute(f"SELECT {_SPLIT} FROM segments WHERE id = ?", (segment.id,)).fetchone()
    return {
        "segment": segment,
        "version": version_of(segment),
        "split": split,
        "seconds": store.require_recording(segment.recording).seconds,
        "before": [other for other in others if other.start < segment.start][-2:],
        "after": [other for other in others if other.start >= segment.start][:2],
    }


def overview(store: Store) -> dict[str, object]:
    def column(query: str) -> list[str]:
        return [name for (name,) in store.db.execute(f"{query} LIMIT {MOST_CHOICES}")]

    return {
        "name": store.folder.resolve().name,
        "language": store.settings.lang,
        "causes": CAUSES,
        "marks": MARKS,
        "recordings": column("SELECT name FROM recordings WHERE seconds > 0 ORDER BY name"),
        "speakers": column("SELECT DISTINCT speaker FROM segments WHERE speaker NOT NULL ORDER BY speaker"),
        "audit": audit_of(store),
    }
