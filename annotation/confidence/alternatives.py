"""Scoring what else may have been said in the place of a word: a common word, another ending, a part of it.

Each function takes [frames, units] probabilities, and the units that are said before and after the place.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from annotation.acoustics.ctc_path import ctc_log_likelihood
from annotation.acoustics.inventory import BLANK, VOWELS
from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled

SHORT_WORDS, SHORT = 40, 4  # so many of the transcript's commonest words of up to so many units are tried everywhere
ENDING = 3  # the most units that another ending replaces, and that it has
FIRST_VOWEL, LAST_VOWEL = VOWELS[0], VOWELS[-1]


@compiled()
def score_between(posteriors: Floats, before: Ints, middle: Ints, after: Ints) -> float:
    return ctc_log_likelihood(posteriors, np.concatenate((before, middle, after)))


@compiled()
def best_filling(posteriors: Floats, before: Ints, after: Ints, words: Ints, costs: Floats, excluded: Ints) -> float:
    """Return the best score of any of `words`, each a row of units padded with blanks, other than `excluded`."""
    best, peaks = -1e3, np.zeros(posteriors.shape[1], np.float32)
    for row in posteriors:
        peaks = np.maximum(peaks, row)
    for index in range(len(words)):
        word = words[index][words[index] != BLANK]
        if peaks[word].prod() > 1e-4 ** len(word) ** 0.5 and not np.array_equal(word, excluded):
            best = max(best, score_between(posteriors, before, word, after) - costs[index])
    return best


@compiled()
def best_ending(posteriors: Floats, before: Ints, units: Ints, after: Ints, endings: Ints, costs: Floats) -> float:
    """Return the best score of a word whose last few units give way to one of `endings`."""
    best = -1e3
    for stem in range(max(len(units) - ENDING, 2), len(units) + 1):
        best = max(
            best, best_filling(posteriors, np.concatenate((before, units[:stem])), after, endings, costs, units[stem:])
        )
    return best


@compiled()
def best_shortening(posteriors: Floats, before: Ints, units: Ints, after: Ints, firsts: Ints) -> float:
    """Return the best score of a word without a run of two or three units that starts at one of `firsts`."""
    best = -1e3
    for first in firsts:
        for last in range(first + 2, min(first + ENDING, len(units)) + 1):
            best = max(best, score_between(posteriors, before, np.concatenate((units[:first], units[last:])), after))
    return best


@compiled()
def best_vowel(posteriors: Floats, before: Ints, units: Ints, after: Ints, peaks: Floats) -> float:
    """Return the best score of a word with one vowel changed or left out. `peaks` has each unit's best probability."""
    best, rivals = -1e3, [vowel for vowel in range(FIRST_VOWEL, LAST_VOWEL + 1) if peaks[vowel] > 0.05]
    for at in range(len(units)):
        if FIRST_VOWEL <= units[at] <= LAST_VOWEL:
            best = max(best, score_between(posteriors, before, np.concatenate((units[:at], units[at + 1 :])), after))
            other = units.copy()
            for vowel in rivals:
                other[at] = vowel
                best = max(best, score_between(posteriors, before, other, after) if vowel != units[at] else best)
    return best


def commonest(strings: Iterable[tuple[int, ...]]) -> tuple[Ints, Floats]:
    """Return the commonest of some short strings of units, padded with blanks, and a cost for the rarity of each."""
    common = Counter(strings).most_common(SHORT_WORDS)
    rows = np.array([units + (BLANK,) * (SHORT - len(units)) for units, _ in common], np.int32).reshape(-1, SHORT)
    return rows, np.array([np.log((common[0][1] + 1) / (count + 1)) for _, count in common], np.float32)
