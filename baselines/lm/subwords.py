"""Subword units for Turkish, whose suffixes make more words than any vocabulary holds.

A unit is one or more whole syllables, so it can be pronounced. One that goes on with a word starts with `+`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache

JOIN = "+"
_SYLLABLE = re.compile(r"[^aeıioöuüâîû]*[aeıioöuüâîû](?:[^aeıioöuüâîû](?![aeıioöuüâîû]))*|.+")


def has_subwords(vocabulary: Iterable[str]) -> bool:
    return any(word.startswith(JOIN) and len(word) > 1 for word in vocabulary)


def _parts(word: str, units: Collection[str]) -> list[str]:
    """Split a word by taking the longest unit again and again, or a syllable where none fits."""
    syllables, parts = _SYLLABLE.findall(word), list[str]()
    while syllables:
        options = [JOIN * bool(parts) + "".join(syllables[:size]) for size in range(len(syllables), 0, -1)]
        parts.append(next((option for option in options if option in units), options[-1]))
        del syllables[: len(options) - options.index(parts[-1])]
    return parts


def choose_units(counts: Counter[str], size: int) -> set[str]:
    """Return the commonest words, and the commonest endings that those leave of the others."""
    stems = {word for word, _ in counts.most_common(size * 2 // 3)}
    endings = Counter[str]()
    for word, count in counts.items():
        if rest := word[len(_parts(word, stems)[0]) :]:
            endings[JOIN + rest] += count
    return stems | {ending for ending, _ in endings.most_common(size - len(stems))}


def in_units(sentences: Iterable[Sequence[str]], units: Collection[str]) -> list[list[str]]:
    split = cache(lambda word: _parts(word, units))
    return [[part for word in sentence for part in split(word)] for sentence in sentences]


def rejoined(units: Iterable[str]) -> list[str]:
    """Join each ending to what comes before it. A plus sign before anything but a letter stays."""
    return re.sub(rf"(?:^| ){re.escape(JOIN)}(?=[^\W\d_])", "", " ".join(units)).split()
