"""Error rates of label sequences, with their intervals and their commonest confusions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from g2p.readings import Row, next_row

Pair = tuple[Sequence[str], Sequence[str]]  # a reference and a hypothesis
RESAMPLES = 2000
NOTHING = "-"
BLOCK = 256  # rows of an alignment table that are in memory at once


class Costs(NamedTuple):
    substitution: int
    gap: int  # an insertion or a deletion
    inserts_first: bool  # which of the two a tie goes to


HTK, SCLITE, PLAIN = Costs(10, 7, False), Costs(4, 3, True), Costs(1, 1, False)
COSTS = {"htk": HTK, "sclite": SCLITE}


def aligned(reference: Sequence[str], hypothesis: Sequence[str], costs: Costs) -> list[tuple[str | None, str | None]]:
    """Return the cheapest pairing; None is the other side of a deletion or an insertion.

    Only the first row of each block of the table is kept, and a block is filled again when the path reaches it.
    """
    if list(reference) == list(hypothesis):
        return [(word, word) for word in reference]
    numbers = {word: at for at, word in enumerate(hypothesis)}
    heard = np.array([numbers[word] for word in hypothesis], np.int32)

    def block(row: Row, first: int) -> list[Row]:
        rows = [row]
        for said in reference[first : first + BLOCK]:
            differs = heard[: len(row) - 1] != numbers.get(said, -1)
            rows.append(next_row(rows[-1], differs, costs.substitution, costs.gap))
        return rows

    tops = [costs.gap * np.arange(len(hypothesis) + 1, dtype=np.int32)]
    for first in range(0, len(reference) - BLOCK, BLOCK):
        tops.append(block(tops[-1], first)[-1])
    steps: list[tuple[str | None, str | None]] = []
    row, column = len(reference), len(hypothesis)
    while row:
        first = BLOCK * (len(tops) - 1)
        table = block(tops.pop()[: column + 1], first)
        while row > first:
            here, above = table[row - first], table[row - first - 1]
            is_other = column and reference[row - 1] != hypothesis[column - 1]
            up = left = column > 0 and here[column] == above[column - 1] + costs.substitution * is_other
            if not up:
                may_insert = column > 0 and here[column] == here[column - 1] + costs.gap
                up = here[column] == above[column] + costs.gap and not (may_insert and costs.inserts_first)
                left = not up
            steps.append((reference[row - 1] if up else None, hypothesis[column - 1] if left else None))
            row, column = row - bool(up), column - bool(left)
    return [*((None, word) for word in hypothesis[:column]), *steps[::-1]]


class PairedBootstrap(NamedTuple):
    difference: float  # points of error rate, the first less the second
    low: float
    high: float
    p_value: float  # two-sided, that there is none


def counts(pairs: Iterable[Pair]) -> NDArray[np.int64]:
    """Return the errors and the length of the reference for each pair, as [pairs, 2]."""
    rows = [(Levenshtein.distance(reference, hypothesis), len(reference)) for reference, hypothesis in pairs]
    return np.array(rows, np.int64).reshape(-1, 2)


def error_rate(pairs: Iterable[Pair]) -> float:
    errors, length = counts(pairs).sum(0)
    return 100 * float(errors) / max(float(length), 1)


def _resampled(rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the error rates of test sets drawn from these sentences with replacement."""
    rng = np.random.default_rng(0)
    sums = np.array([rows[rng.integers(len(rows), size=len(rows))].sum(0) for _ in range(RESAMPLES)])
    return np.asarray(100 * sums[:, 0] / np.maximum(sums[:, 1], 1))


def interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """Return the 95% bootstrap interval of the error rate."""
    low, high = np.percentile(_resampled(counts(pairs)), [2.5, 97.5])
    return round(float(low), 2), round(float(high), 2)


def compare(first: Sequence[Pair], second: Sequence[Pair]) -> PairedBootstrap:
    """Compare two systems on the same sentences by a paired bootstrap."""
    rows = counts(first)
    rows[:, 0] -= counts(second)[:, 0]
    differences = _resampled(rows)
    low, high = np.percentile(differences, [2.5, 97.5])
    p_value = min(1.0, 2 * (min((differences <= 0).sum(), (differences >= 0).sum()) + 1) / (RESAMPLES + 1))
    difference = round(error_rate(first) - error_rate(second), 2)
    return PairedBootstrap(difference, round(float(low), 2), round(float(high), 2), round(float(p_value), 4))


def confusions(pairs: Iterable[Pair], most: int = 10) -> list[tuple[str, str, int]]:
    """Return what was said, what was recognised, and how often. A deletion or insertion has `-` on one side."""
    found = Counter(
        (said or NOTHING, heard or NOTHING) for pair in pairs for said, heard in aligned(*pair, PLAIN) if said != heard
    )
    return [(*pair, count) for pair, count in found.most_common(most)]
