"""The acoustic evidence for and against each word, and each gap between words.

Every measure is local: a mean over the sentence would hide one wrong word. The text is compared with what a
subtitler could have made of it, by sound alone: the word left out, a short word in its place, a word put in.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from rapidfuzz.distance import Levenshtein

from annotation.acoustics.arrays import Floats, Ints, Mask
from annotation.acoustics.ctc_path import best_path, likelihood
from annotation.acoustics.inventory import BLANK, BROAD_CLASS, UNITS
from annotation.align import Placed
from annotation.junctions import PAUSE, Junction, junctions_of
from annotation.script import Slot
from schemas.clock import Span, frames

CONTEXT = 5  # units of each neighbour that are realigned with a word or gap
SHORT_WORDS, SHORT = 40, 4  # so many of the transcript's commonest words of up to so many units are tried everywhere
EDGE = frames(0.12)  # of a pause, taken with the word beside it
LONGEST_GAP = frames(2.8)  # between two words; a longer one ends a segment whatever the text says
NEAR, WIDE = 6, 80  # words on each side that show how well the model hears this speaker
WORD_MEASURES, GAP_MEASURES = 17, 19
_NO_UNITS = np.zeros(0, np.int32)


class Signal(NamedTuple):
    """What is known of each frame of a recording."""

    scores: Floats  # [frames, units] log-probabilities
    speech: Floats  # probabilities
    levels: Floats  # dB
    hushed: Mask  # a filler or speaker noise sounds here


class Window(NamedTuple):
    """Frames around a word or gap, and the units said in them before and after it."""

    frames: Span
    before: Ints
    after: Ints


@njit(cache=True, nogil=True)
def filled(odds: Floats, before: Ints, middle: Ints, after: Ints) -> float:
    return likelihood(odds, np.concatenate((before, middle, after)))


@njit(cache=True, nogil=True)
def _best_filling(odds: Floats, before: Ints, after: Ints, words: Ints, costs: Floats, own: Ints) -> float:
    """The best of `words`, each a row of units padded with blanks, other than `own`."""
    best, peaks = -1e3, np.zeros(odds.shape[1], np.float32)
    for row in odds:
        peaks = np.maximum(peaks, row)
    for index in range(len(words)):
        word = words[index][words[index] != BLANK]
        if peaks[word].prod() > 1e-4 ** len(word) ** 0.5 and not np.array_equal(word, own):
            best = max(best, filled(odds, before, word, after) - costs[index])
    return best


def _short_words(slots: Sequence[Slot]) -> tuple[Ints, Floats]:
    counts = Counter(slot.choices[0].units for slot in slots if 0 < len(slot.choices[0].units) <= SHORT)
    common = counts.most_common(SHORT_WORDS)
    rows = np.array([units + (BLANK,) * (SHORT - len(units)) for units, _ in common], np.int32).reshape(-1, SHORT)
    return rows, np.array([np.log((common[0][1] + 1) / (count + 1)) for _, count in common], np.float32)


def _running_mean(values: Floats, weights: Floats, reach: int, prior: float) -> Floats:
    """Around each word, without that word. One word's worth of `prior` steadies it."""
    window = np.ones(2 * reach + 1)
    window[reach] = 0
    sums, totals = (np.convolve(row, window)[reach:-reach] for row in (values * weights, weights))
    return np.asarray((sums + 5 * prior) / (totals + 5), np.float32)


class Evidence:
    def __init__(self, signal: Signal, slots: Sequence[Slot], placed: Sequence[Placed]) -> None:
        self.signal, self.slots, self.placed = signal, slots, placed
        self.heard, self.heard_at = best_path(signal.scores)
        self.junctions = junctions_of(placed, self.heard_at, len(signal.scores), len(slots))
        self.units = [np.array(slots[word.slot].choices[word.choice].units, np.int32) for word in placed]
        self._short = _short_words(slots)
        self._single = (np.arange(1, len(UNITS), dtype=np.int32)[:, None], np.zeros(len(UNITS), np.float32))
        sizes = np.array([len(units) for units in self.units], np.float32)
        self._fits = [self._fit(index) for index in range(len(placed))]
        self._misfit = np.array([-fit.clip(-6).mean() if len(fit) else 0 for fit in self._fits], np.float32)
        self._near, self._wide = (
            _running_mean(self._misfit, sizes, reach, 0.8) if placed else sizes for reach in (NEAR, WIDE)
        )
        self._level = np.array([signal.levels[word.start : word.end].max() for word in placed], np.float32)

    def _fit(self, index: int) -> Floats:
        """The log-probability of each unit of a word where it is likeliest."""
        word, units = self.placed[index], self.units[index]
        if not len(units):
            return np.zeros(0, np.float32)
        peaks = np.maximum.reduceat(self.signal.scores[word.start : word.end, units], word.starts - word.start)
        return np.asarray(peaks.diagonal(), np.float32)

    def heard_in(self, span: Span) -> Ints:
        return self.heard[self.heard_at.searchsorted(span.start) : self.heard_at.searchsorted(span.end)]

    def odds(self, window: Window) -> Floats:
        return np.exp(self.signal.scores[window.frames.slice])

    def _left(self, index: int) -> tuple[int, Ints]:
        """Where the last units of a word start, and those units."""
        word, units = self.placed[index], self.units[index]
        return (int(word.starts[-CONTEXT:][0]), units[-CONTEXT:]) if len(units) else (word.end, _NO_UNITS)

    def _right(self, index: int) -> tuple[int, Ints]:
        word, units = self.placed[index], self.units[index]
        end = int(word.starts[CONTEXT]) if len(units) > CONTEXT else word.end
        return (end, units[:CONTEXT]) if len(units) else (word.start, _NO_UNITS)

    def _opening(self, junction: Junction) -> int:
        pause = junction.right_pause
        return max(pause.end - min(EDGE, pause.length // 2), junction.frames.end - LONGEST_GAP)

    def _closing(self, junction: Junction) -> int:
        pause = junction.left_pause
        return min(pause.start + min(EDGE, pause.length // 2), junction.frames.start + LONGEST_GAP)

    def _is_tight(self, index: int) -> bool:
        junction = self.junctions[index]
        return (
            0 < index < len(self.placed) and junction.left_pause.length < PAUSE and junction.frames.length < LONGEST_GAP
        )

    def word_window(self, index: int) -> tuple[Window, Span]:
        """With the neighbours that no pause parts from it; and the frames that are the word's own."""
        word, left, right = self.placed[index], self.junctions[index], self.junctions[index + 1]
        tight = self._is_tight(index), self._is_tight(index + 1)
        start, before = self._left(index - 1) if tight[0] else (self._opening(left), _NO_UNITS)
        end, after = self._right(index + 1) if tight[1] else (self._closing(right), _NO_UNITS)
        own = Span(left.frames.start if tight[0] else start, right.frames.end if tight[1] else end)
        return Window(Span(start, end), before, after), Span(min(own.start, word.start), max(own.end, word.end))

    def gap_window(self, index: int, left: bool, right: bool) -> tuple[Window, Span]:
        """A junction with both its words, or the tail of the left or the head of the right one alone."""
        junction = self.junctions[index]
        start, before = self._left(index - 1) if left else (self._opening(junction), _NO_UNITS)
        end, after = self._right(index) if right else (self._closing(junction), _NO_UNITS)
        own = Span(junction.frames.start if left else start, junction.frames.end if right else end)
        return Window(Span(start, end), before, after), own

    def word_measures(self, index: int) -> list[float]:
        word, units, fit = self.placed[index], self.units[index], self._fits[index]
        if not len(units):
            return [0.0] * WORD_MEASURES
        window, own = self.word_window(index)
        odds, heard, before, after = self.odds(window), self.heard_in(own), window.before, window.after
        written = filled(odds, before, units, after)
        short = _best_filling(odds, before, after, *self._short, units) if len(units) <= SHORT + 2 else -1e3
        broad = [[BROAD_CLASS[unit] for unit in row.tolist()] for row in (heard, units)]
        return [
            len(units),
            filled(odds, before, _NO_UNITS, after) - written,
            filled(odds, before, heard, after) - written,
            max(short - written, -30),
            float(fit.sum()),
            float(fit.min()),
            float(fit.max()),
            self._misfit[index],
            float((fit > -1.5).mean()),
            Levenshtein.distance(heard.tolist(), units.tolist()) / len(units),
            Levenshtein.distance(*broad),
            len(heard) - len(units),
            own.length / len(units),
            float(self.signal.speech[word.start : word.end].mean()),
            (len(before) > 0) + (len(after) > 0),
            self._near[index],
            self._wide[index],
        ]

    def gap_measures(self, index: int, left: bool, right: bool) -> list[float]:
        window, own = self.gap_window(index, left, right)
        odds, heard, before, after = self.odds(window), self.heard_in(own), window.before, window.after
        written = filled(odds, before, _NO_UNITS, after)
        all_heard = self.heard_in(window.frames)
        beside = [index - 1] * left + [index] * right
        loud = self.signal.levels[own.slice] - self._level[beside].max()
        speech = self.signal.speech[own.slice]
        return [
            filled(odds, before, heard, after) - written,
            max(_best_filling(odds, before, after, *self._short, _NO_UNITS) - written, -15),
            max(_best_filling(odds, before, after, *self._single, _NO_UNITS) - written, -15),
            likelihood(odds, all_heard) - written,
            len(heard),
            len(all_heard) - len(before) - len(after),
            -float(self.signal.scores[own.slice, BLANK].sum()),
            own.length - float(self.signal.hushed[own.slice].sum()),
            float(((loud > -12) & ~self.signal.hushed[own.slice]).sum()),
            float(speech.mean()) if own.length else 1.0,
            window.frames.length / (len(before) + len(after) + 1),
            left,
            right,
            self._misfit[index - 1] * left,
            self._misfit[min(index, len(self.placed) - 1)] * right,
            len(before),
            len(after),
            float(self._near[beside].mean()),
            float(self._wide[beside].mean()),
        ]
