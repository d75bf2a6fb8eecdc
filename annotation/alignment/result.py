"""The record that alignment hands to all later stages."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.acoustics.ctc_path import BestPath, best_path
from annotation.acoustics.posteriors import FramePosteriors
from annotation.alignment.junctions import Junction, junctions_of
from annotation.alignment.text import Slot, WordPronunciation
from annotation.alignment.viterbi import AlignedWord
from annotation.audio.arrays import Floats, Ints
from schemas.clock import Span

NO_UNITS = np.zeros(0, np.int32)
WORST_FIT = -6.0  # a unit whose log-probability is lower than this is simply not heard
USUAL_MISFIT = 0.8  # of right text, with the shipped phone head
NEAR = 6  # words on each side that show how well the model hears this speaker


@dataclass(frozen=True)
class Alignment:
    """A text's slots, those of them that were found in the audio, and the posteriors that they were aligned to."""

    posteriors: FramePosteriors
    slots: Sequence[Slot]
    aligned: Sequence[AlignedWord]

    @cached_property
    def found(self) -> set[int]:
        """The indices of the slots that were aligned."""
        return {word.slot for word in self.aligned}

    @cached_property
    def greedy(self) -> BestPath:
        return best_path(self.posteriors.log_probs)

    @cached_property
    def junctions(self) -> list[Junction]:
        return junctions_of(self.aligned, self.greedy.frames, len(self.posteriors.log_probs), len(self.slots))

    @cached_property
    def units(self) -> list[Ints]:
        return [np.array(self.slots[word.slot].choices[word.choice].units, np.int32) for word in self.aligned]

    @cached_property
    def fits(self) -> list[Floats]:
        """The log-probability of each unit of each word, at the frame where it is highest."""
        return [
            np.maximum.reduceat(
                self.posteriors.log_probs[word.start : word.end, units], word.starts - word.start
            ).diagonal()
            if len(units)
            else np.zeros(0, np.float32)
            for word, units in zip(self.aligned, self.units, strict=True)
        ]

    @cached_property
    def misfits(self) -> Floats:
        """The mean negated fit of each word."""
        return np.array([-fit.clip(WORST_FIT).mean() if len(fit) else 0 for fit in self.fits], np.float32)

    @cached_property
    def near_misfits(self) -> Floats:
        return self.mean_around(self.misfits, NEAR, USUAL_MISFIT)

    def mean_around(self, values: Floats, reach: int, prior: float) -> Floats:
        """Average a value by unit over the words on both sides of each word. One word's worth of `prior` is added."""
        sizes, window = np.array(list(map(len, self.units)), np.float32), np.r_[[1.0] * reach, 0, [1.0] * reach]
        if not self.aligned:
            return sizes
        sums, totals = (np.convolve(row, window)[reach:-reach] for row in (values * sizes, sizes))
        return np.asarray((sums + 5 * prior) / (totals + 5), np.float32)

    def misfit_near(self, frame: int) -> float:
        """Return how badly the model hears the words around a frame, as the mean negated fit of their units."""
        index = bisect_left(self.aligned, frame, key=lambda word: word.end)
        return float(self.near_misfits[min(index, len(self.aligned) - 1)]) if self.aligned else USUAL_MISFIT

    def words_in(self, span: Span) -> Span:
        """Return the aligned words whose middles lie in some frames."""
        return Span(*(bisect_left(self.aligned, edge, key=lambda word: word.middle) for edge in span))

    def said(self, index: int) -> tuple[WordPronunciation, ...]:
        """Return the words of a aligned slot, as the aligner chose to read and pronounce them."""
        word = self.aligned[index]
        return self.slots[word.slot].choices[word.choice].words

    def greedy_in(self, span: Span) -> Ints:
        """Return the units that greedy decoding finds in some frames."""
        return self.greedy.units[slice(*self.greedy.frames.searchsorted(span))]
