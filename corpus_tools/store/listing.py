"""Filtered lists of segments for the review page, a page at a time."""

import re
import unicodedata
from typing import Any, Literal

from msgspec import Struct

from corpus_tools.store.connection import Table
from corpus_tools.store.segments import IS_REPAIRED
from g2p.definition import Language
from g2p.tokens import APOSTROPHE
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
    "recording": "recording GLOB :recording",
    "speaker": "speaker GLOB :speaker",
    "tag": "instr(tags, :tag)",
    "split": f"{_SPLIT} = :split",
    "word": "instr(' ' || words || ' ', ' ' || :word || ' ') AND end > start",
    "search": "(words GLOB :part OR instr(words, :spoken) OR id = :search)",
    "repairs": IS_REPAIRED,
}
_RANK = (  # of a match: the very words, whole words with other diacritics, the start of a word, any part of one
    "CASE WHEN instr(' ' || words || ' ', ' ' || :spoken || ' ') THEN 0 WHEN ' ' || words || ' ' GLOB :whole THEN 1 "
    "WHEN ' ' || words GLOB :start THEN 2 ELSE 3 END"
)
_LIKE = (
    "aąâáä",
    "cćç",
    "eęé",
    "gğ",
    "iıîİ",
    "ıi",
    "lł",
    "nń",
    "oóö",
    "sśş",
    "uüû",
    "zźż",
)  # what a typed letter may be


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
    repairs: bool = False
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


def _loosely(text: str) -> str:
    """Return a pattern, for GLOB or as a regular expression, that finds a text in any case and with diacritics."""
    parts = []
    for sign in unicodedata.normalize("NFC", text).replace("İ", "i").lower():
        like = next((letters for letters in _LIKE if letters[0] == sign), sign)
        parts.append(f"[{like}{like.upper()}]" if sign.isalnum() else f"[{sign}]" if sign in "*?[" else sign)
    return "".join(parts)


class Listing(Table):
    def _name_pattern(self, column: str, typed: str) -> str:
        """Return a pattern for just the speaker or recording of that name, or else for all whose names hold it."""
        if self._db.value(f"SELECT 1 FROM segments WHERE {column} = ?", typed):
            return re.sub(r"[*?\[]", r"[\g<0>]", typed)
        return f"*{_loosely(typed.strip())}*"

    def page(self, filters: Filters, language: Language) -> dict[str, object]:
        """Return a page of segments: matches by how well they match, the queue by priority, and others by time."""
        values = {name: getattr(filters, name) for name in _CONDITIONS}
        conditions = [condition for name, condition in _CONDITIONS.items() if values[name]] or ["1"]
        values |= {name: self._name_pattern(name, values[name]) for name in ("recording", "speaker") if values[name]}
        found: dict[str, object] = {}
        if filters.search:
            typed = " ".join(
                re.findall(r"[^\W_]+", re.sub(APOSTROPHE, "", unicodedata.normalize("NFC", filters.search)))
            )
            spoken, loose = " ".join(spoken_words(language.normalize(filters.search))), _loosely(typed or "\t")
            values |= {"spoken": spoken or "\t", "part": f"*{loose}*", "whole": f"* {loose} *", "start": f"* {loose}*"}
            found["match"] = "|".join([loose, *[_loosely(spoken)] * spoken.replace(" ", "").isalnum()])
        source, order = "segments INDEXED BY listing", "recording, start, id"
        if filters.audit:
            source, order = "audit CROSS JOIN segments USING (id)", "place, 0.0, id"
            conditions.append("is_wrong IS NULL")
        elif filters.search:
            order = f"{_RANK}, 0.0, id"
        elif filters.repairs:  # an id ends in hundredths of a second, so that the first rows are a fair sample
            order = "substr(id, -2), start, id"
        elif filters.status == "review":
            order = "cause = 'no-text', -worth, id"
        where = " AND ".join(conditions)
        if filters.after:
            where += f" AND ({order}) > (:a, :b, :c)"
            values |= dict(zip("abc", filters.after, strict=True))
        else:
            totals = self._db.execute(
                f"SELECT count(*), total(end - start) FROM {source} WHERE {where}", values
            ).fetchone()
            found |= dict(zip(("count", "seconds"), totals, strict=True))
        rows = self._db.execute(
            f"SELECT id, recording, start, end, status, cause, words, {order} FROM {source} WHERE {where} "
            f"ORDER BY 8, 9, 10 LIMIT {PAGE}",
            values,
        ).fetchall()
        return found | {"rows": [ListedSegment(*row[:7], key=row[7:]) for row in rows], "more": len(rows) == PAGE}  # type: ignore[misc]

    def split_of(self, segment_id: str) -> str:
        """Return the split that a segment was released in or is reserved for, or `none`."""
        return str(self._db.value(f"SELECT {_SPLIT} FROM segments WHERE id = ?", segment_id))
