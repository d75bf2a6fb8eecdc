"""Where two lexicons agree and differ."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from rapidfuzz.distance import Levenshtein

from g2p.definition import Variants
from g2p.lexicon.phone_sets import NO_PHONE


@dataclass(frozen=True)
class Disagreement:
    word: str
    first: Variants
    second: Variants


@dataclass(frozen=True)
class Comparison:
    only_first: list[str]
    only_second: list[str]
    agreeing: int  # words that have a pronunciation in common
    differing: list[Disagreement]
    changes: list[tuple[str, str, int]]  # phones of the first, what the second has for them, and how often


def compare(first: Mapping[str, Variants], second: Mapping[str, Variants]) -> Comparison:
    shared, changes = sorted(first.keys() & second.keys()), Counter[tuple[str, str]]()
    differing = [Disagreement(w, first[w], second[w]) for w in shared if not set(first[w]) & set(second[w])]
    for word in differing:
        pairs = product(map(str.split, word.first), map(str.split, word.second))
        one, other = min(pairs, key=lambda pair: Levenshtein.distance(*pair))
        for step in (step for step in Levenshtein.opcodes(one, other) if step.tag != "equal"):
            parts = one[step.src_start : step.src_end], other[step.dest_start : step.dest_end]
            changes[" ".join(parts[0]) or NO_PHONE, " ".join(parts[1]) or NO_PHONE] += 1
    alone = sorted(first.keys() - second.keys()), sorted(second.keys() - first.keys())
    return Comparison(*alone, len(shared) - len(differing), differing, [(*c, n) for c, n in changes.most_common()])
