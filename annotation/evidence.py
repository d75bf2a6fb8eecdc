"""The acoustic evidence for and against each word, and each gap between words.

Every measure is local: a mean over the sentence would hide one wrong word. The text is compared with what a
subtitler could have made of it, by sound alone: the word left out, a short word in its place, another ending, a word
put in. A gain is the log-likelihood by which such an alternative beats the text.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from annotation.acoustics.arrays import Floats, Ints, Mask
from annotation.acoustics.ctc_path import best_path, likelihood
from annotation.acoustics.inventory import BLANK, BROAD_CLASS, UNITS, VOWELS
from annotation.align import Placed
from annotation.alternatives import (
    ENDING,
    SHORT,
    best_ending,
    best_filling,
    best_shortening,
    best_vowel,
    commonest,
    filled,
)
from annotation.junctions import PAUSE, Junction, junctions_of
from annotation.script import Said, Slot
from schemas.clock import Span, frames

CONTEXT = 5  # units of each neighbour that are realigned with a word or gap
EDGE = frames(0.12)  # of a pause, taken with the word beside it
LONGEST_GAP = frames(2.8)  # between two words; a longer one ends a segment whatever the text says
NEAR, WIDE = 6, 80  # words on each side that show how well the model hears this speaker
USUAL_MISFIT = 0.8
WORST_FIT = -6.0  # a unit that fits worse than this is simply not heard
_NO_UNITS = np.zeros(0, np.int32)


class Signal(NamedTuple):
    """What is known of each frame of a recording."""

    scores: Floats  # [frames, units] log-probabilities
    speech: Floats  # probabilities
    levels: Floats  # dB
    hushed: Mask  # a filler or speaker noise sounds here


class WordFeatures(NamedTuple):
    """What the phone posteriors say about a word. A unit's fit is its highest log-probability."""

    units: float
    deletion_gain: float
    free_gain: float  # of free recognition
    short_word_gain: float
    other_ending_gain: float
    shortening_gain: float  # of leaving out a few units after the first two
    no_prefix_gain: float  # of leaving out the first few
    other_vowel_gain: float
    doubling_gain: float  # of the word, or its beginning, said twice
    total_fit: float
    worst_fit: float
    best_fit: float
    beginning_fit: float
    ending_fit: float
    misfit: float  # the mean of the negated fits
    relative_fit: float  # beside the usual fit of the same units in this recording
    worst_relative_fit: float
    share_heard: float
    edit_rate: float  # between its units and those of free recognition
    broad_edits: float
    extra_units: float  # that free recognition has
    extra_vowels: float
    frames_per_unit: float
    slowness: float  # beside the words near it
    speech: float
    joined_left: float
    joined_right: float
    near_misfit: float
    wide_misfit: float


class GapFeatures(NamedTuple):
    """What the phone posteriors say about the place between two words, or about one side of a cut there."""

    free_gain: float
    short_word_gain: float
    one_unit_gain: float
    repetition_gain: float  # of a neighbour said twice, or begun and broken off
    window_free_gain: float
    units_heard: float
    extra_units: float
    extra_vowels: float
    blank_cost: float
    frames: float
    loud_frames: float
    speech: float
    frames_per_unit: float
    slowness: float
    has_left: float
    has_right: float
    left_misfit: float
    right_misfit: float
    left_units: float
    right_units: float
    near_misfit: float
    wide_misfit: float


class Window(NamedTuple):
    """Frames around a word or gap, and the units said in them before and after it."""

    frames: Span
    before: Ints
    after: Ints


def _vowels(units: Ints) -> int:
    return sum(unit in VOWELS for unit in units.tolist())


def _running_mean(values: Floats, weights: Floats, reach: int, prior: float) -> Floats:
    """Around each word, without that word. One word's worth of `prior` steadies it."""
    window = np.ones(2 * reach + 1)
    window[reach] = 0
    sums, totals = (np.convolve(row, window)[reach:-reach] for row in (values * weights, weights))
    return np.asarray((sums + 5 * prior) / (totals + 5), np.float32)


class Evidence:
    def __init__(self, signal: Signal, slots: Sequence[Slot], placed: Sequence[Placed]) -> None:
        self.signal, self.slots, self.placed = signal, slots, placed
        self.found = {word.slot for word in placed}
        self.heard, self.heard_at = best_path(signal.scores)
        self.junctions = junctions_of(placed, self.heard_at, len(signal.scores), len(slots))
        self.units = [np.array(slots[word.slot].choices[word.choice].units, np.int32) for word in placed]
        written = [slot.choices[0].units for slot in slots]
        self._short = commonest(units for units in written if 0 < len(units) <= SHORT)
        self._endings = commonest(
            units[-size:] for units in written if len(units) > SHORT for size in range(1, ENDING + 1)
        )
        self._single = (np.arange(1, len(UNITS), dtype=np.int32)[:, None], np.zeros(len(UNITS), np.float32))
        sizes = np.array([len(units) for units in self.units], np.float32)
        self._fits = [self._fit(index) for index in range(len(placed))]
        self._misfit = np.array([-fit.clip(WORST_FIT).mean() if len(fit) else 0 for fit in self._fits], np.float32)
        self._near, self._wide = (
            _running_mean(self._misfit, sizes, reach, USUAL_MISFIT) if placed else sizes for reach in (NEAR, WIDE)
        )
        lengths = np.array([word.end - word.start for word in placed], np.float32)
        self._pace = _running_mean(lengths / sizes.clip(1), sizes, NEAR, 3.0) if placed else sizes
        every_unit, every_fit = np.concatenate([_NO_UNITS, *self.units]), np.concatenate([sizes[:0], *self._fits])
        totals, counts = (np.bincount(every_unit, weights, len(UNITS)) for weights in (every_fit.clip(WORST_FIT), None))
        self._usual_fit = (totals + 5 * totals.sum() / max(counts.sum(), 1)) / (counts + 5)
        self.word_features, self.gap_features = cache(self._word_features), cache(self._gap_features)
        self._level = np.array([signal.levels[word.start : word.end].max() for word in placed], np.float32)

    def _fit(self, index: int) -> Floats:
        """The log-probability of each unit of a word where it is likeliest."""
        word, units = self.placed[index], self.units[index]
        if not len(units):
            return np.zeros(0, np.float32)
        peaks = np.maximum.reduceat(self.signal.scores[word.start : word.end, units], word.starts - word.start)
        return np.asarray(peaks.diagonal(), np.float32)

    def words_in(self, span: Span) -> Span:
        """Return the placed words whose middles lie in some frames."""
        return Span(*(bisect_left(self.placed, edge, key=lambda word: word.middle) for edge in span))

    def said(self, index: int) -> tuple[Said, ...]:
        """Return the words of a placed slot, as the aligner chose to read and pronounce them."""
        word = self.placed[index]
        return self.slots[word.slot].choices[word.choice].words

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

    def misfit_near(self, frame: int) -> float:
        """Return how badly the model hears the words around a frame, as the mean negated fit of their units."""
        index = bisect_left(self.placed, frame, key=lambda word: word.end)
        return float(self._near[min(index, len(self.placed) - 1)]) if self.placed else USUAL_MISFIT

    def _word_features(self, index: int) -> WordFeatures:
        word, units, fit = self.placed[index], self.units[index], self._fits[index]
        if not len(units):
            return WordFeatures(*[0.0] * len(WordFeatures._fields))
        window, own = self.word_window(index)
        odds, heard, before, after = self.odds(window), self.heard_in(own), window.before, window.after
        written = filled(odds, before, units, after)
        short = best_filling(odds, before, after, *self._short, units) if len(units) <= SHORT + 2 else -1e3
        broad = [[BROAD_CLASS[unit] for unit in row.tolist()] for row in (heard, units)]
        places = np.arange(len(units), dtype=np.int32)
        relative = fit.clip(WORST_FIT) - self._usual_fit[units]
        return WordFeatures(
            units=len(units),
            deletion_gain=filled(odds, before, _NO_UNITS, after) - written,
            free_gain=filled(odds, before, heard, after) - written,
            short_word_gain=max(short - written, -30),
            other_ending_gain=max(best_ending(odds, before, units, after, *self._endings) - written, -20),
            shortening_gain=max(best_shortening(odds, before, units, after, places[2:]) - written, -20),
            no_prefix_gain=max(
                best_shortening(odds, before, units, after, places[: len(units) > SHORT]) - written, -20
            ),
            other_vowel_gain=max(best_vowel(odds, before, units, after, odds.max(0)) - written, -15),
            doubling_gain=max(
                -20,
                *(
                    filled(odds, before, np.concatenate((start, units)), after) - written
                    for start in (units, units[:3])
                ),
            ),
            total_fit=float(fit.sum()),
            worst_fit=float(fit.min()),
            best_fit=float(fit.max()),
            beginning_fit=float(fit[:2].sum()),
            ending_fit=float(fit[-ENDING:].sum()),
            misfit=self._misfit[index],
            relative_fit=float(relative.sum()),
            worst_relative_fit=float(relative.min()),
            share_heard=float((fit > -1.5).mean()),
            edit_rate=Levenshtein.distance(heard.tolist(), units.tolist()) / len(units),
            broad_edits=Levenshtein.distance(*broad),
            extra_units=len(heard) - len(units),
            extra_vowels=_vowels(heard) - _vowels(units),
            frames_per_unit=own.length / len(units),
            slowness=(word.end - word.start) / len(units) / self._pace[index],
            speech=float(self.signal.speech[word.start : word.end].mean()),
            joined_left=len(before) > 0,
            joined_right=len(after) > 0,
            near_misfit=self._near[index],
            wide_misfit=self._wide[index],
        )

    def _gap_features(self, index: int, left: bool, right: bool) -> GapFeatures:
        window, own = self.gap_window(index, left, right)
        odds, heard, before, after = self.odds(window), self.heard_in(own), window.before, window.after
        written = filled(odds, before, _NO_UNITS, after)
        all_heard = self.heard_in(window.frames)
        beside = [index - 1] * left + [index] * right
        loud = self.signal.levels[own.slice] - self._level[beside].max()
        speech = self.signal.speech[own.slice]
        repeats = [*(self.units[at] for at in beside), after[:2], after[:3]]
        frames_per_unit = window.frames.length / (len(before) + len(after) + 1)
        return GapFeatures(
            free_gain=filled(odds, before, heard, after) - written,
            short_word_gain=max(best_filling(odds, before, after, *self._short, _NO_UNITS) - written, -15),
            one_unit_gain=max(best_filling(odds, before, after, *self._single, _NO_UNITS) - written, -15),
            repetition_gain=max([-15, *(filled(odds, before, own, after) - written for own in repeats if len(own))]),
            window_free_gain=likelihood(odds, all_heard) - written,
            units_heard=len(heard),
            extra_units=len(all_heard) - len(before) - len(after),
            extra_vowels=_vowels(all_heard) - _vowels(before) - _vowels(after),
            blank_cost=-float(self.signal.scores[own.slice, BLANK].sum()),
            frames=own.length - float(self.signal.hushed[own.slice].sum()),
            loud_frames=float(((loud > -12) & ~self.signal.hushed[own.slice]).sum()),
            speech=float(speech.mean()) if own.length else 1.0,
            frames_per_unit=frames_per_unit,
            slowness=frames_per_unit / self._pace[beside[0]],
            has_left=left,
            has_right=right,
            left_misfit=self._misfit[index - 1] * left,
            right_misfit=self._misfit[min(index, len(self.placed) - 1)] * right,
            left_units=len(before),
            right_units=len(after),
            near_misfit=float(self._near[beside].mean()),
            wide_misfit=float(self._wide[beside].mean()),
        )
