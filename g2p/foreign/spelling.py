"""Reading a word by the spelling rules of another language, which `rules.tsv` has."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from g2p.data import read_rows

STYLES = 2  # ways to read a word in one language


@cache
def _tables() -> tuple[dict[str, list[re.Pattern[str]]], dict[str, list[tuple[re.Pattern[str], list[str]]]]]:
    signs, rules = defaultdict[str, list[re.Pattern[str]]](list), defaultdict(list)
    for source, kind, pattern, *said in read_rows(Path(__file__).with_name("rules.tsv")):
        compiled = re.compile(pattern.replace("{V}", "[aeiouyAEIOUöüəéèı]").replace("{C}", "[^aeiouyAEIOUöüəéèı]"))
        if kind == "rule":
            rules[source].append((compiled, ("".join(said).split(",") * STYLES)[:STYLES]))
        else:
            signs[source] += [compiled] * (2 if kind == "sure" else 1)
    return signs, rules


def likeness(word: str) -> dict[str, int]:
    """Return how much a word looks like one of each language: 1 for each hint, and 2 for each sure sign."""
    return {source: sum(bool(sign.search(word)) for sign in signs) for source, signs in _tables()[0].items()}


def read_as(source: str, word: str, style: int = 0) -> str:
    """Return a word's sounds, a character for each, in the alphabet that `rules.tsv` describes."""
    rules = _tables()[1]
    for pattern, said in (*rules[source], *rules["all"]):
        word = pattern.sub(said[style], word)
    return re.sub(r"([^aeiou])\1+", r"\1", word.lower())
