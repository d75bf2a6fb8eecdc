"""Estimating n-grams: modified Kneser-Ney, or Good-Turing discounts with Katz's back-off."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.audio.arrays import Ints, Mask
from baselines.lm.model import END, NEVER, SPECIAL, START, Grams, Keys, LanguageModel
from schemas.errors import CorpusError

Reals = NDArray[np.float64]
TRUSTED = 5  # Katz leaves counts above this as they are
SMALL_TEXT_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)  # for a text too small to estimate them, as in KenLM


class _Order(NamedTuple):
    """The n-grams of one length. Contexts and suffixes are indices into the order below."""

    contexts: Keys
    words: Keys
    suffixes: Keys
    counts: Keys
    opens: Mask  # it starts a sentence


def _numbered(
    sentences: Iterable[Sequence[str]], size: int | None, vocabulary: Sequence[str] | None
) -> tuple[list[str], Ints]:
    index, text = {word: at for at, word in enumerate(SPECIAL)}, array("i")
    for sentence in sentences:
        text.extend([index.setdefault(word, len(index)) for word in (START, *sentence, END)])
    if len(index) == len(SPECIAL):
        raise CorpusError("The text has no words to learn from.")
    counts = Counter(dict(zip(index, np.bincount(text).tolist(), strict=True)))
    allowed = (set(index) if vocabulary is None else set(vocabulary)) - set(SPECIAL)
    words = [*SPECIAL, *sorted(sorted(allowed, key=lambda word: (-counts[word], word))[:size])]
    places = {word: at for at, word in enumerate(words)}
    return words, np.array([places.get(word, 0) for word in index], np.int32)[np.frombuffer(text, np.int32)]


def _count(text: Ints, size: int, longest: int) -> list[_Order]:
    words, none = np.arange(size), np.zeros(size, np.int64)
    orders = [_Order(none, words, none, np.bincount(text, minlength=size), words == 1)]
    rows = text.astype(np.int64)  # of the n-gram that starts at each place; -1 where it would pass a sentence's end
    for length in range(2, longest + 1):
        last = text[length - 1 :]
        places = np.flatnonzero((rows[: len(last)] >= 0) & (last != 1))
        keys, first, inverse, counts = np.unique(rows[places] * size + last[places], True, True, True)
        if not len(keys):
            break
        orders.append(_Order(keys // size, keys % size, rows[places[first] + 1], counts, text[places[first]] == 1))
        rows = np.full(len(text), -1, np.int64)
        rows[places] = inverse
    return orders


def _kneser_ney(order: _Order, above: _Order | None, lower: Reals, contexts: int) -> tuple[Reals, Reals]:
    """Smooth by Kneser-Ney. Below the highest order, an n-gram counts once for each word that precedes it."""
    counts = (
        order.counts
        if above is None
        else np.where(order.opens, order.counts, np.bincount(above.suffixes, minlength=len(order.counts)))
    )
    counts = np.where(order.words == 1, 0, counts)
    n, discounts = np.bincount(np.minimum(counts, 5), minlength=6), np.array(SMALL_TEXT_DISCOUNTS)
    if n[1:5].all():
        estimated = np.array([0, *(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))])
        discounts = estimated if (estimated[1:] > 0).all() else discounts
    taken, totals = discounts[np.minimum(counts, 3)], np.bincount(order.contexts, counts, contexts)
    weights = np.where(totals > 0, np.bincount(order.contexts, taken, contexts) / np.maximum(totals, 1), 1)
    return (counts - taken) / totals[order.contexts] + weights[order.contexts] * lower, weights


def _katz(order: _Order, above: _Order | None, lower: Reals, contexts: int) -> tuple[Reals, Reals]:
    counts = np.where(order.words == 1, 0, order.counts)
    n, r = np.bincount(np.minimum(counts, TRUSTED + 2), minlength=TRUSTED + 3), np.arange(1, TRUSTED + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        common = (TRUSTED + 1) * n[TRUSTED + 1] / n[1]
        factors = ((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common)
    kept = counts * np.r_[1, np.where((factors > 0) & (factors < 1), factors, 1), 1][np.minimum(counts, TRUSTED + 1)]
    totals, sums = (np.bincount(order.contexts, side, contexts) for side in (counts, kept))
    unseen = 1 - np.bincount(order.contexts, lower * (counts > 0), contexts)
    has_room = unseen > 1e-9
    totals = np.where(
        has_room, totals + (totals - sums < 1e-9), sums
    )  # where nothing was discounted, one count is added
    weights = np.where(has_room, (1 - sums / totals) / np.maximum(unseen, 1e-9), 1)
    return np.where(counts > 0, kept / totals[order.contexts], weights[order.contexts] * lower), weights


_METHODS: dict[str, Callable[[_Order, _Order | None, Reals, int], tuple[Reals, Reals]]] = {
    "kneser-ney": _kneser_ney,
    "katz": _katz,
}


def estimate(
    sentences: Iterable[Sequence[str]],
    order: int = 3,
    smoothing: str = "kneser-ney",
    size: int | None = None,
    vocabulary: Sequence[str] | None = None,
) -> LanguageModel:
    """Estimate an n-gram model. Its vocabulary is the `size` commonest of the given words, or of the text's."""
    words, text = _numbered(sentences, size, vocabulary)
    orders = _count(text, len(words), order)
    starts = np.cumsum(
        [0, 1, *(len(level.words) for level in orders)]
    )  # the first row of each order, from the empty one
    probabilities, backoffs = [np.array([1 / (len(words) - 1)])], []
    for level, above in zip(orders, [*orders[1:], None], strict=True):
        lower = np.where(level.words == 1, 0, probabilities[-1][level.suffixes])
        found, weights = _METHODS[smoothing](level, above, lower, len(probabilities[-1]))
        probabilities.append(found)
        backoffs.append(weights)
    backoffs.append(np.ones(len(orders[-1].words)))
    scores, log_backoffs = (
        np.log10(np.concatenate(part).clip(10**NEVER)).astype(np.float32) for part in (probabilities, backoffs)
    )
    keys = np.concatenate(
        [[-1], *((starts[at] + level.contexts) * len(words) + level.words for at, level in enumerate(orders))]
    )
    suffixes = np.concatenate([[0], *(starts[at] + level.suffixes for at, level in enumerate(orders))]).astype(np.int32)
    grams = Grams(keys, scores, log_backoffs, suffixes, len(words), int(starts[-2]))
    return LanguageModel(words, grams, [len(level.words) for level in orders])


def word_loop(words: Sequence[str]) -> LanguageModel:
    """Return a model in which any of these words may follow any other, all equally likely."""
    return estimate([list(dict.fromkeys(words))], order=1)
