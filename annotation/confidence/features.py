"""The acoustic evidence for and against each word, and each gap between words.

Every measure is local: a mean over the sentence would hide one wrong word. The text is compared with what a
subtitler could have made of it, by sound alone: the word left out, a short word in its place, another ending, a word
put in. A gain is the log-likelihood by which such an alternative beats the text.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from annotation.acoustics.ctc_path import ctc_log_likelihood
from annotation.acoustics.inventory import BLANK, BROAD_CLASS, UNITS, VOWELS
from annotation.alignment.result import NEAR, NO_UNITS, USUAL_MISFIT, WORST_FIT, Alignment
from annotation.audio.arrays import Ints
from annotation.confidence.alternatives import (
    ENDING,
    SHORT,
    best_ending,
    best_filling,
    best_shortening,
    best_vowel,
    commonest,
    score_between,
)
from annotation.confidence.windows import SIDES, gap_questions, gap_window, word_window, words_beside

WIDE = 80  # words on each side that show how well the model hears this part of the recording
USUAL_PACE = 3.0  # frames for each unit


class WordFeatures(NamedTuple):
    """What the phone posteriors say about a word. A unit's fit is its highest log-probability."""

    units: float
    deletion_gain: float
    free_gain: float  # of greedy decoding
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
    edit_rate: float  # between its units and those of greedy decoding
    broad_edits: float
    extra_units: float  # that greedy decoding has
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


def _vowels(units: Ints) -> int:
    return sum(unit in VOWELS for unit in units.tolist())


class PhoneFeatures(NamedTuple):
    words: list[WordFeatures]
    gaps: dict[tuple[int, int], GapFeatures]  # by junction and side


class _Extractor:
    """The statistics of a whole recording, beside which each of its words and gaps is measured."""

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.posteriors = alignment.posteriors
        self.aligned = alignment.aligned
        self.units = alignment.units
        written = [slot.choices[0].units for slot in alignment.slots]
        self._short = commonest(units for units in written if 0 < len(units) <= SHORT)
        self._endings = commonest(
            units[-size:] for units in written if len(units) > SHORT for size in range(1, ENDING + 1)
        )
        self._single = (np.arange(1, len(UNITS), dtype=np.int32)[:, None], np.zeros(len(UNITS), np.float32))
        self._wide = alignment.mean_around(alignment.misfits, WIDE, USUAL_MISFIT)
        sizes = np.array([len(units) for units in self.units], np.float32)
        lengths = np.array([word.end - word.start for word in self.aligned], np.float32)
        self._pace = alignment.mean_around(lengths / sizes.clip(1), NEAR, USUAL_PACE)
        every_unit, every_fit = np.concatenate([NO_UNITS, *self.units]), np.concatenate([sizes[:0], *alignment.fits])
        totals, counts = (np.bincount(every_unit, weights, len(UNITS)) for weights in (every_fit.clip(WORST_FIT), None))
        self._usual_fit = (totals + 5 * totals.sum() / max(counts.sum(), 1)) / (counts + 5)
        self._level = np.array(
            [self.posteriors.levels[word.start : word.end].max() for word in self.aligned], np.float32
        )

    def word(self, index: int) -> WordFeatures:
        word, units, fit = self.aligned[index], self.units[index], self.alignment.fits[index]
        if not len(units):
            return WordFeatures(*[0.0] * len(WordFeatures._fields))
        (frames, before, after, inner) = word_window(self.alignment, index)
        probs, heard = np.exp(self.posteriors.log_probs[frames.slice]), self.alignment.greedy_in(inner)
        written = score_between(probs, before, units, after)
        short = best_filling(probs, before, after, *self._short, units) if len(units) <= SHORT + 2 else -1e3
        broad = [[BROAD_CLASS[unit] for unit in row.tolist()] for row in (heard, units)]
        places = np.arange(len(units), dtype=np.int32)
        relative = fit.clip(WORST_FIT) - self._usual_fit[units]
        return WordFeatures(
            units=len(units),
            deletion_gain=score_between(probs, before, NO_UNITS, after) - written,
            free_gain=score_between(probs, before, heard, after) - written,
            short_word_gain=max(short - written, -30),
            other_ending_gain=max(best_ending(probs, before, units, after, *self._endings) - written, -20),
            shortening_gain=max(best_shortening(probs, before, units, after, places[2:]) - written, -20),
            no_prefix_gain=max(
                best_shortening(probs, before, units, after, places[: len(units) > SHORT]) - written, -20
            ),
            other_vowel_gain=max(best_vowel(probs, before, units, after, probs.max(0)) - written, -15),
            doubling_gain=max(
                -20,
                *(
                    score_between(probs, before, np.concatenate((start, units)), after) - written
                    for start in (units, units[:3])
                ),
            ),
            total_fit=float(fit.sum()),
            worst_fit=float(fit.min()),
            best_fit=float(fit.max()),
            beginning_fit=float(fit[:2].sum()),
            ending_fit=float(fit[-ENDING:].sum()),
            misfit=self.alignment.misfits[index],
            relative_fit=float(relative.sum()),
            worst_relative_fit=float(relative.min()),
            share_heard=float((fit > -1.5).mean()),
            edit_rate=Levenshtein.distance(heard.tolist(), units.tolist()) / len(units),
            broad_edits=Levenshtein.distance(*broad),
            extra_units=len(heard) - len(units),
            extra_vowels=_vowels(heard) - _vowels(units),
            frames_per_unit=inner.length / len(units),
            slowness=(word.end - word.start) / len(units) / self._pace[index],
            speech=float(self.posteriors.speech[word.start : word.end].mean()),
            joined_left=len(before) > 0,
            joined_right=len(after) > 0,
            near_misfit=self.alignment.near_misfits[index],
            wide_misfit=self._wide[index],
        )

    def gap(self, index: int, side: int) -> GapFeatures:
        (frames, before, after, inner), (left, right) = gap_window(self.alignment, index, side), SIDES[side]
        probs, heard = np.exp(self.posteriors.log_probs[frames.slice]), self.alignment.greedy_in(inner)
        written = score_between(probs, before, NO_UNITS, after)
        all_heard = self.alignment.greedy_in(frames)
        beside = words_beside(index, side)
        loud = self.posteriors.levels[inner.slice] - self._level[beside].max()
        speech = self.posteriors.speech[inner.slice]
        repeats = [*(self.units[at] for at in beside), after[:2], after[:3]]
        frames_per_unit = frames.length / (len(before) + len(after) + 1)
        return GapFeatures(
            free_gain=score_between(probs, before, heard, after) - written,
            short_word_gain=max(best_filling(probs, before, after, *self._short, NO_UNITS) - written, -15),
            one_unit_gain=max(best_filling(probs, before, after, *self._single, NO_UNITS) - written, -15),
            repetition_gain=max(
                [-15, *(score_between(probs, before, repeat, after) - written for repeat in repeats if len(repeat))]
            ),
            window_free_gain=ctc_log_likelihood(probs, all_heard) - written,
            units_heard=len(heard),
            extra_units=len(all_heard) - len(before) - len(after),
            extra_vowels=_vowels(all_heard) - _vowels(before) - _vowels(after),
            blank_cost=-float(self.posteriors.log_probs[inner.slice, BLANK].sum()),
            frames=inner.length - float(self.posteriors.is_noise[inner.slice].sum()),
            loud_frames=float(((loud > -12) & ~self.posteriors.is_noise[inner.slice]).sum()),
            speech=float(speech.mean()) if inner.length else 1.0,
            frames_per_unit=frames_per_unit,
            slowness=frames_per_unit / self._pace[beside[0]],
            has_left=left,
            has_right=right,
            left_misfit=self.alignment.misfits[index - 1] * left,
            right_misfit=self.alignment.misfits[min(index, len(self.aligned) - 1)] * right,
            left_units=len(before),
            right_units=len(after),
            near_misfit=float(self.alignment.near_misfits[beside].mean()),
            wide_misfit=float(self._wide[beside].mean()),
        )


def extract_features(alignment: Alignment, cuts: Sequence[bool] = ()) -> PhoneFeatures:
    """Measure every aligned word, and, if the possible `cuts` are given, every gap that a segment can have."""
    extractor, gaps = _Extractor(alignment), gap_questions(alignment, cuts) if cuts else []
    words = list(map(extractor.word, range(len(alignment.aligned))))
    return PhoneFeatures(words, {gap: extractor.gap(*gap) for gap in gaps})
