"""The pronunciation prefix tree, with the language model's look-ahead on it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from annotation.acoustics.arrays import Floats, Ints

NO_WORD = -1  # ends a pause or noise, which the language model does not see


class Tree(NamedTuple):
    """Node 0 is the root. The children of node n are the nodes from children[n] up to children[n + 1]."""

    units: Ints
    children: Ints
    ahead: Floats  # the best log10 unigram score of a word at or below the node
    endings: Ints  # likewise ranges of `words`
    words: Ints


def prefix_tree(entries: Iterable[tuple[int, Sequence[int], float]]) -> Tree:
    """From each word with one of its pronunciations and its unigram score."""
    ahead: dict[tuple[int, ...], float] = {(): 0.0}
    ending: dict[tuple[int, ...], list[int]] = {}
    for word, units, score in entries:
        ending.setdefault(tuple(units), []).append(word)
        for length in range(1, len(units) + 1):
            prefix = tuple(units[:length])
            ahead[prefix] = max(ahead.get(prefix, score), score)
    nodes = sorted(ahead, key=lambda prefix: (len(prefix), prefix))
    index = {prefix: at for at, prefix in enumerate(nodes)}
    parents = [index[prefix[:-1]] for prefix in nodes[1:]]
    words = [list(dict.fromkeys(ending.get(prefix, ()))) for prefix in nodes]
    return Tree(
        np.array([prefix[-1] if prefix else 0 for prefix in nodes], np.int32),
        (1 + np.searchsorted(parents, np.arange(len(nodes) + 1))).astype(np.int32),
        np.array([ahead[prefix] for prefix in nodes], np.float32),
        np.cumsum([0, *map(len, words)]).astype(np.int32),
        np.array([word for own in words for word in own], np.int32),
    )
