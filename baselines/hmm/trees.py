"""Growing the decision trees that tie the states of phones in context."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotation.acoustics.hmm import STATES, UnitChain
from annotation.acoustics.mixtures import moments
from annotation.audio.arrays import Ints, Mask
from baselines.decoding.tying import BITS, LEAF, Tying, columns_of
from g2p.data import read_rows

FEWEST_STEPS = 70  # in a leaf
LEAST_GAIN = 180.0  # in log-likelihood, for a split
SILENCE_UNIT = 0


def contexts_of(chain: UnitChain, width: int) -> NDArray[np.int64]:
    """Return each unit's packed context, across words. A pause is part of it only where it was taken."""
    present = np.flatnonzero(~chain.optional | (np.diff(chain.edges) > 0))
    units = np.pad(chain.units[present], width, constant_values=SILENCE_UNIT).astype(np.int64)
    places = np.arange(len(chain.units))
    before, after = np.searchsorted(present, places), np.searchsorted(present, places, "right")
    contexts = chain.units.astype(np.int64) << BITS * width
    for distance in range(1, width + 1):
        contexts |= units[width + before - distance] << BITS * (width + distance) | units[
            width + after + distance - 1
        ] << BITS * (width - distance)
    return contexts


def tied_states(tying: Tying, chain: UnitChain) -> Ints:
    return columns_of(tying, contexts_of(chain, tying.width))


def questions_of(units: Sequence[str], pauses: int, lang: str) -> Mask:
    """Return the [questions, units] phonetic classes. The first `pauses` units are silence and noises."""
    path = Path(__file__).with_name("questions") / f"{lang}.tsv"
    classes = [phones.split() for _, phones in read_rows(path)] if lang.isalpha() and path.exists() else []
    sets = (units[:pauses], *classes, *([unit] for unit in units[pauses:]))
    return np.array([[unit in members for unit in units] for members in sets])


def _likelihood(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the log-likelihood under one Gaussian, apart from a constant, for rows of statistics."""
    counts, (totals, squares) = np.maximum(sums[..., :1], 1), np.split(sums[..., 1:], 2, axis=-1)
    return np.asarray(-0.5 * sums[..., 0] * np.log(np.maximum(squares / counts - (totals / counts) ** 2, 1e-2)).sum(-1))


def grow_trees(chains: Sequence[UnitChain], questions: Mask, pauses: int, width: int) -> Tying:
    """Grow a decision tree for each state of each phone. Silence and noises have no context."""
    keys = np.concatenate([contexts_of(c, width)[c.states // STATES] * STATES + c.states % STATES for c in chains])
    distinct, inverse = np.unique(keys, return_inverse=True)
    features = np.concatenate([chain.features for chain in chains])
    sums = moments(features, inverse.astype(np.int32), np.ones((len(keys), 1), np.float32), len(distinct))[:, 0]
    neighbours = np.stack([distinct // STATES >> BITS * place & (1 << BITS) - 1 for place in range(2 * width + 1)])
    places = [place for place in range(2 * width + 1) if place != width]
    nodes: list[list[int]] = []
    leaves = 0

    def grow(rows: NDArray[np.intp], may_split: bool) -> int:
        nonlocal leaves
        nodes.append(node := [LEAF, leaves, 0, 0])
        index = len(nodes) - 1
        if may_split and len(rows) > 1:
            answers = np.concatenate([questions[:, neighbours[place, rows]] for place in places])
            whole, yes = sums[rows].sum(0), answers @ sums[rows]
            gains = _likelihood(yes) + _likelihood(whole - yes) - _likelihood(whole)
            best = int(np.where(np.minimum(yes[:, 0], whole[0] - yes[:, 0]) >= FEWEST_STEPS, gains, 0).argmax())
            if gains[best] >= LEAST_GAIN and min(yes[best, 0], whole[0] - yes[best, 0]) >= FEWEST_STEPS:
                place, question = divmod(best, len(questions))
                node[:] = places[place], question, grow(rows[answers[best]], True), grow(rows[~answers[best]], True)
                return index
        leaves += 1
        return index

    roots = np.zeros((questions.shape[1], STATES), np.int32)
    for unit, state in np.ndindex(roots.shape):
        rows = np.flatnonzero((neighbours[width] == unit) & (distinct % STATES == state))
        roots[unit, state] = grow(rows, bool(width) and unit >= pauses)
    return Tying(width, roots, np.array(nodes, np.int32), questions, np.arange(STATES) == STATES - 1)


def leaf_count(tying: Tying) -> int:
    return int((tying.nodes[:, 0] == LEAF).sum())
