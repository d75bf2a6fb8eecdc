"""Error rates of label sequences, with their intervals and their commonest confusions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

Pair = tuple[Sequence[str], Sequence[str]]  # a reference and a hypothesis
RESAMPLES = 2000
NOTHING = "-"


class Comparison(NamedTuple):
    difference: float  # points of error rate, the first less the second
    low: float
    high: float
    p_value: float  # two-sided, that there is none


def counts(pairs: Iterable[Pair]) -> NDArray[np.int64]:
    """[pairs, 2]: the errors, and the length of the reference."""
    rows = [(Levenshtein.distance(reference, hypothesis), len(reference)) for reference, hypothesis in pairs]
    return np.array(rows, np.int64).reshape(-1, 2)


def error_rate(pairs: Iterable[Pair]) -> float:
    errors, length = counts(pairs).sum(0)
    return 100 * float(errors) / max(float(length), 1)


def _resampled(rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """The error rates of test sets drawn from these sentences with replacement."""
    rng = np.random.default_rng(0)
    sums = np.array([rows[rng.integers(len(rows), size=len(rows))].sum(0) for _ in range(RESAMPLES)])
    return np.asarray(100 * sums[:, 0] / np.maximum(sums[:, 1], 1))


def interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """The 95% bootstrap interval of the error rate."""
    low, high = np.percentile(_resampled(counts(pairs)), [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)


def compare(first: Sequence[Pair], second: Sequence[Pair]) -> Comparison:
    """A paired bootstrap of two systems on the same sentences."""
    rows = counts(first)
    rows[:, 0] -= counts(second)[:, 0]
    differences = _resampled(rows)
    low, high = np.percentile(differences, [2.5, 97.5])
    p_value = min(1.0, 2 * (min((differences <= 0).sum(), (differences >= 0).sum()) + 1) / (RESAMPLES + 1))
    return Comparison(
        round(error_rate(first) - error_rate(second), 2),
        round(float(low), 2),
        round(float(high), 2),
        round(float(p_value), 4),
    )


def confusions(pairs: Iterable[Pair], most: int = 10) -> list[tuple[str, str, int]]:
    """What was said, what was recognised, and how often. A deletion or insertion has `-` on one side."""
    found = Counter(
        (
            NOTHING if op.tag == "insert" else reference[op.src_pos],
            NOTHING if op.tag == "delete" else hypothesis[op.dest_pos],
        )
        for reference, hypothesis in pairs
        for op in Levenshtein.editops(reference, hypothesis)
    )
    return [(*pair, count) for pair, count in found.most_common(most)]
