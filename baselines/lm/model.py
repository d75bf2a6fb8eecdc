"""A back-off n-gram model as sorted arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
SPECIAL = (UNKNOWN, START, END)  # the first words of every vocabulary
NEVER = -99.0  # ARPA's log of zero
Keys = NDArray[np.int64]


class Grams(NamedTuple):
    """All the n-grams, by order and then by key. Row 0 is the empty context, and row 1 + w the unigram of word w."""

    keys: Keys  # the row of its context times the size of the vocabulary, plus its last word
    scores: Floats  # log10
    backoffs: Floats
    suffixes: Ints  # the row of the longest n-gram that it ends in
    size: int  # of the vocabulary
    contexts: int  # rows from this one on are of the highest order


@compiled()
def follow(grams: Grams, state: int, word: int) -> tuple[float, int]:
    """Return the log10 probability of a word after the n-gram in row `state`, and the state after it."""
    score = 0.0
    while True:
        key = state * grams.size + word
        row = int(np.searchsorted(grams.keys, key)) if state else 1 + word
        if row < len(grams.keys) and grams.keys[row] == key:
            return score + grams.scores[row], row if row < grams.contexts else grams.suffixes[row]
        score += grams.backoffs[state]
        state = grams.suffixes[state]


@compiled()
def _scores(grams: Grams, words: Ints) -> Floats:
    scores, state = np.zeros(len(words), np.float32), 0
    for at, word in enumerate(words):
        scores[at], state = follow(grams, 0 if word == 1 else state, word)
    return scores


class Perplexity(NamedTuple):
    sentences: int
    words: int
    oov: int
    oov_rate: float  # percent
    perplexity: float  # of the words that the model has, and the ends of sentences
    perplexity_with_oov: float  # with the others scored as <unk>; infinite if the model has none


@dataclass(frozen=True)
class LanguageModel:
    words: Sequence[str]
    grams: Grams
    counts: Sequence[int]  # of the n-grams of each order

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.words)}

    def scores(self, sentences: Iterable[Sequence[str]]) -> tuple[Ints, Floats]:
        """Return the words, between the marks of each sentence, and the log10 probability of each."""
        words = np.array(
            [self.index.get(word, 0) for sentence in sentences for word in (START, *sentence, END)], np.int32
        )
        return words, np.where(words == 1, 0, _scores(self.grams, words))

    def perplexity(self, sentences: Sequence[Sequence[str]]) -> Perplexity:
        words, scores = self.scores(sentences)
        count, oov = int((words > 2).sum() + (words == 0).sum()), int((words == 0).sum())
        known, every = (float(10 ** -scores[chosen].mean(dtype=np.float64)) for chosen in (words > 1, words != 1))
        every = math.inf if oov and self.grams.scores[1] <= NEVER else every
        return Perplexity(
            len(sentences), count, oov, round(100 * oov / max(count, 1), 2), round(known, 3), round(every, 3)
        )
