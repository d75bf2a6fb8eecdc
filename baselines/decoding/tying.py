"""From a unit in its context to the scores that its states use: decision trees, as arrays."""

from typing import NamedTuple

import numpy as np

from annotation.audio.arrays import Ints, Mask
from annotation.networks.compiled import compiled

BITS = 8  # of a unit in a packed context, whose latest unit is lowest
LEAF = -1


class Tying(NamedTuple):
    width: int  # units of context on each side
    roots: Ints  # [units, states]
    nodes: Ints  # [nodes, 4]: the place asked about (or LEAF), the question (or the score's column), yes, no
    questions: Mask  # [questions, units]
    may_leave: Mask  # [states] a unit can end after it


def untied(columns: Ints, may_leave: list[bool]) -> Tying:
    """Return a tying without context, in which the [units, states] `columns` give each state's score."""
    nodes = np.stack([np.full(columns.size, LEAF), *[columns.ravel()] * 3], axis=1).astype(np.int32)
    roots = np.arange(columns.size, dtype=np.int32).reshape(columns.shape)
    return Tying(0, roots, nodes, np.zeros((1, len(columns)), bool), np.array(may_leave))


@compiled(inline="always")
def column_of(tying: Tying, context: int, state: int) -> int:
    node = tying.roots[context >> BITS * tying.width & (1 << BITS) - 1, state]
    while tying.nodes[node, 0] != LEAF:
        unit = context >> BITS * tying.nodes[node, 0] & (1 << BITS) - 1
        node = tying.nodes[node, 2 if tying.questions[tying.nodes[node, 1], unit] else 3]
    return int(tying.nodes[node, 1])


@compiled()
def columns_of(tying: Tying, contexts: np.ndarray) -> Ints:
    """Return the score column of each state of each context, in one row."""
    return np.array([column_of(tying, c, state) for c in contexts for state in range(tying.roots.shape[1])], np.int32)
