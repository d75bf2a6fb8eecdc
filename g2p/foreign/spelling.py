"""Reading a word by the spelling rules of another language, which `rules.tsv` has."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from g2p.data import read_rows
from g2p.rules import Rule, rewrite

STYLES = 2  # ways to read a word in one language
_VOWELS = "aeiouyAEIOUöüəéèı"


@cache
def _tables() -> tuple[dict[str, list[str]], dict[tuple[str, int], list[Rule]]]:
    """Return each language's signs, and its rules in each style, as patterns for a text with a word a line."""
    signs, rules = defaultdict[str, list[str]](list), defaultdict[tuple[str, int], list[Rule]](list)
    for source, kind, written, *said in read_rows(Path(__file__).with_name("rules.tsv")):
        pattern = written.replace("{V}", f"[{_VOWELS}]").replace("{C}", f"[^{_VOWELS}]").replace("[^", "[^\n")
        if kind == "rule":
            for style, way in enumerate(("".join(said).split(",") * STYLES)[:STYLES]):
                rules[source, style].append((pattern, way))
        else:
            signs[source] += [pattern] * (2 if kind == "sure" else 1)
    return signs, rules


def likeness(words: Sequence[str]) -> dict[str, Counter[str]]:
    """Return how much each word looks like one of each language: 1 for each hint, and 2 for each sure sign."""
    return {
        source: Counter(word for sign in signs for word in filter(re.compile(sign).search, words))
        for source, signs in _tables()[0].items()
    }


def read_as(source: str, words: Sequence[str], style: int) -> dict[str, str]:
    """Return each word's sounds, a character for each, in the alphabet that `rules.tsv` describes."""
    rules = _tables()[1]
    lines = rewrite("\n".join(words), [*rules[source, style], *rules["all", style]]).lower()
    return dict(zip(words, re.sub(r"([^aeiou\n])\1+", r"\1", lines).split("\n"), strict=False))
