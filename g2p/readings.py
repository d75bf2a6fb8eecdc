"""Choosing, among the ways to read each token of a text, those that come closest to some other words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Choices = Sequence[Sequence[str]]  # the words of each way to read a token
Row = NDArray[np.int32]


def next_row(row: Row, differs: NDArray[np.bool_], substitution: int = 1, gap: int = 1) -> Row:
    """Return the next row of an edit distance table, given which of the other side's words differ from this row's."""
    ramp, costs = np.arange(0, gap * len(row), gap, dtype=np.int32), row + gap
    np.minimum(costs[1:], row[:-1] + np.int32(substitution) * differs, out=costs[1:])
    return np.asarray(np.minimum.accumulate(costs - ramp) + ramp)


def closest(tokens: Sequence[Choices], words: Sequence[str]) -> list[int]:
    """Return the choice for each token that gives fewest edits from `words`. Of equals, the earlier is taken."""
    if all(len(choices) == 1 for choices in tokens):
        return [0] * len(tokens)
    numbers = {word: at for at, word in enumerate(words)}
    other = np.array([numbers[word] for word in words], np.int32)

    def after(row: Row, reading: Sequence[str], step: int) -> Row:
        for word in reading[::step]:
            row = next_row(row, other[::step] != numbers.get(word, -1))
        return row

    row = start = np.arange(len(words) + 1, dtype=np.int32)
    rest = {}  # for each token that has a choice, the distances between all that follows it and each tail of `words`
    for at in reversed(range(len(tokens))):
        if len(tokens[at]) > 1:
            rest[at] = row[::-1]
        row = np.minimum.reduce([after(row, reading, -1) for reading in tokens[at]])
    row, chosen = start, []
    for at, choices in enumerate(tokens):
        rows = [after(row, reading, 1) for reading in choices]
        chosen.append(int(np.argmin([(one + rest[at]).min() for one in rows])) if at in rest else 0)
        row = rows[chosen[-1]]
    return chosen
