"""Whether a text is in the language that it is said to be in."""

import re
from collections.abc import Iterable
from itertools import islice

from g2p.definition import Language
from g2p.language import get_language

SAMPLE, FEWEST = 300, 8  # words that are looked up, and the fewest that say anything
FOREIGN_SHARE = 0.75  # of them lacking; a text that has lost its diacritics still has half of its words
_WORD = re.compile(r"[^\W\d_]{4,}")  # shorter strings are words of most languages


def sample_of(texts: Iterable[str]) -> list[str]:
    return [match[0] for match in islice((match for text in texts for match in _WORD.finditer(text)), SAMPLE)]


def is_foreign(words: list[str], language: Language) -> bool:
    """Return whether a language clearly lacks most of a sample. A user's lexicon has no say in it."""
    has = language.dictionary
    lacking = sum(not has(language.lower(word)) for word in words) if has else 0
    return len(words) >= FEWEST and lacking > FOREIGN_SHARE * len(words)


def likely_language(words: list[str]) -> str | None:
    """Return the code of a language that has most of the words, among ours and English."""
    return next((code for code in ("pl", "tr", "en") if not is_foreign(words, get_language(code))), None)
