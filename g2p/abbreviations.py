"""A user's own table of abbreviations."""

import re
from pathlib import Path

from g2p.definition import Language
from schemas.errors import CorpusError
from schemas.tables import SEPARATORS, TITLE_LINES, split_line
from schemas.text import lines_of, read_text

LONGEST = 40  # characters of a short form
_HEADINGS = ("written", "abbreviation", "short", "skrót", "kısaltma")


def read_abbreviations(path: Path, language: Language) -> dict[str, list[str]]:
    """Read lines that have a short form and then the ways to read it, the likeliest first."""
    lines = enumerate(lines_of(read_text(path, language.two_letters)), 1)
    used = [
        (number, line) for number, line in lines if re.search(r"\w", line) and not line.startswith(("#", "sep=", "```"))
    ]
    separator = max(SEPARATORS, key=lambda sign: sum(sign in line for _, line in used) + (sign != ",") / 2)
    rows = [(number, [cell.strip() for cell in split_line(line, separator)]) for number, line in used]
    first = next((at + 1 for at, row in enumerate(rows[:TITLE_LINES]) if language.lower(row[1][0]) in _HEADINGS), 0)
    table: dict[str, list[str]] = {}
    for number, (short, *cells) in rows[first:]:
        readings = [language.normalize(language.lower(one)) for cell in cells for one in cell.split(",")]
        if not (any(readings) and short[:1].isalnum() and len(short) <= LONGEST):
            raise CorpusError(f"{path}, line {number}: give a short form, a tab, and how it is read.")
        table[short] = list(dict.fromkeys(filter(None, [*table.get(short, ()), *readings])))
    if not table:
        raise CorpusError(f"{path}: no abbreviations. Each line should hold a short form, a tab, and how it is read.")
    return table
