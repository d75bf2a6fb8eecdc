"""The pronunciation prefix tree, with the language model's look-ahead on it.

The pronunciations are ranked in alphabetical order, so those at or below a node are a range of ranks, and their
probability after a context is the difference of two running sums.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled
from baselines.lm.model import Grams

NO_WORD = -1  # ends a pause or noise, which the language model does not see


class Tree(NamedTuple):
    """A prefix tree with its root at 0. The children of node n are those from children[n] up to children[n + 1]."""

    units: Ints
    children: Ints
    endings: Ints  # likewise ranges of `words`
    words: Ints
    below: Ints  # [nodes, 2] the range of ranks; empty for a pause
    alone: Floats  # the log10 probability of that range with no context; of a pause, in any context
    followers: Ints  # ranges of `ranks`, for each context of the language model
    ranks: Ints  # of the words that the model has seen after that context, ascending
    sums: np.ndarray  # of the probabilities of all the earlier entries of `ranks`


@compiled(inline="always")
def _first_from(ranks: Ints, low: int, high: int, rank: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ranks[middle] < rank else (low, middle)
    return low


@compiled(inline="always")
def look_ahead(tree: Tree, grams: Grams, state: int, node: int) -> float:
    """Return about the log10 probability that the word after `state` is at or below the node."""
    best, backoff = -np.inf, 0.0
    while state and tree.below[node, 0] < tree.below[node, 1]:
        first = _first_from(tree.ranks, tree.followers[state], tree.followers[state + 1], tree.below[node, 0])
        last = _first_from(tree.ranks, first, tree.followers[state + 1], tree.below[node, 1])
        if tree.sums[last] > tree.sums[first]:
            best = max(best, backoff + np.log10(tree.sums[last] - tree.sums[first]))
        backoff, state = backoff + grams.backoffs[state], grams.suffixes[state]
    return float(min(0.0, max(best, backoff + tree.alone[node])))


def _followers(grams: Grams, ranked_words: Ints) -> tuple[Ints, Ints, np.ndarray]:
    contexts, words = np.divmod(grams.keys[1:], grams.size)
    counts = np.bincount(ranked_words, minlength=grams.size)
    rows = np.repeat(np.arange(len(words)), counts[words])  # each n-gram, once for each pronunciation
    variants = np.arange(len(rows)) - np.searchsorted(rows, rows)
    ranks = np.argsort(ranked_words, kind="stable")[(np.cumsum(counts) - counts)[words[rows]] + variants]
    order = np.argsort(contexts[rows] * len(ranked_words) + ranks)
    shares = 10 ** grams.scores[1:][rows].astype(np.float64) / counts[words[rows]]
    followers = np.searchsorted(contexts[rows], np.arange(grams.contexts + 1)).astype(np.int32)
    return followers, ranks[order].astype(np.int32), np.concatenate([[0.0], np.cumsum(shares[order])])


def prefix_tree(entries: Iterable[tuple[int, Sequence[int]]], pauses: Mapping[int, float], grams: Grams) -> Tree:
    """Build the tree from words with their pronunciations, and from each pause's unit with its log10 probability."""
    ranked = sorted({(tuple(units), word) for word, units in entries})
    below: dict[tuple[int, ...], list[int]] = {(): [0, 0]} | {(unit,): [0, 0] for unit in pauses}
    ending: dict[tuple[int, ...], list[int]] = {(unit,): [NO_WORD] for unit in pauses}
    for rank, (units, word) in enumerate(ranked):
        ending.setdefault(units, []).append(word)
        for length in range(1, len(units) + 1):
            below.setdefault(units[:length], [rank, rank])[1] = rank + 1
    nodes = sorted(below, key=lambda prefix: (len(prefix), prefix))
    index = {prefix: at for at, prefix in enumerate(nodes)}
    parents = [index[prefix[:-1]] for prefix in nodes[1:]]
    words = [ending.get(prefix, []) for prefix in nodes]
    ranges = np.array([below[prefix] for prefix in nodes], np.int32)
    followers, ranks, sums = _followers(grams, np.array([word for _, word in ranked], np.int32))
    alone = np.log10(np.maximum(sums[ranges[:, 1]] - sums[ranges[:, 0]], 1e-15)).astype(np.float32)
    for prefix, score in (((), 0.0), *(((unit,), score) for unit, score in pauses.items())):
        alone[index[prefix]] = score
    last_units = np.array([prefix[-1] if prefix else 0 for prefix in nodes], np.int32)
    children = (1 + np.searchsorted(parents, np.arange(len(nodes) + 1))).astype(np.int32)
    endings = np.cumsum([0, *map(len, words)]).astype(np.int32)
    ended = np.array([word for here in words for word in here], np.int32)
    return Tree(last_units, children, endings, ended, ranges, alone, followers, ranks, sums)
