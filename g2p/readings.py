"""Choosing, among the ways to read each token of a text, those that come closest to some other words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Choices = Sequence[Sequence[str]]  # the words of each way to read a token
Row = NDArray[np.int32]
BLOCK = 300  # tokens whose rows are in memory at once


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

    def back_over(first: int, row: Row) -> dict[int, Row]:
        """Return the distances between each tail of `words` and the tokens from each place of a block on."""
        found = {(end := min(first + BLOCK, len(tokens))): row}
        for at in reversed(range(first, end)):
            found[at] = np.minimum.reduce([after(found[at + 1], reading, -1) for reading in tokens[at]])
        return found

    row, firsts = np.arange(len(words) + 1, dtype=np.int32), range(0, len(tokens), BLOCK)
    behind, chosen = {firsts[-1]: row}, []  # the last row of each block, from which its others are computed again
    for first in reversed(firsts[1:]):
        behind[first - BLOCK] = back_over(first, behind[first])[first]
    for first in firsts:
        rest = back_over(first, behind[first])
        for at in range(first, first + len(rest) - 1):
            rows = [after(row, reading, 1) for reading in tokens[at]]
            chosen.append(int(np.argmin([(one + rest[at + 1][::-1]).min() for one in rows])))
            row = rows[chosen[-1]]
    return chosen
