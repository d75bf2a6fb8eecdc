"""A user's own table of abbreviations."""

import re
from pathlib import Path

from g2p.definition import Language
from schemas.errors import CorpusError
from schemas.tables import read_pairs

LONGEST = 40  # characters of a short form
_HEADINGS = ("written", "abbreviation", "short", "skrót", "kısaltma", "kisaltma")


def read_abbreviations(path: Path, language: Language) -> dict[str, list[str]]:
    """Read lines that have a short form and then the ways to read it, the likeliest first."""
    table: dict[str, list[str]] = {}
    for number, short, cells in read_pairs(path, _HEADINGS, language.two_letters):
        ways = (one for at, cell in enumerate(cells) if not (at and cell.isdecimal()) for one in cell.split(","))
        readings = [language.normalize(language.lower(one)) for one in ways]
        if not (any(readings) and re.match(r"[\w%‰$€£₺§&@°]", short) and len(short) <= LONGEST):
            raise CorpusError(f"{path}, line {number}: give a short form, a tab, and how it is read.")
        table[short] = list(dict.fromkeys(filter(None, [*table.get(short, ()), *readings])))
    if not table:
        raise CorpusError(f"{path}: no abbreviations. Each line should hold a short form, a tab, and how it is read.")
    return table
