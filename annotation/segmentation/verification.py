"""Verifying a reading of a recording: first the transcript's, then with a second opinion the best one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.acoustics.vad import SPEECH_ONSET
from annotation.alignment.result import Alignment
from annotation.confidence.calibration import ACCEPT_THRESHOLD, BY_PHONES, WITH_OPINION, Calibration
from annotation.confidence.errors import (
    DOUBTFUL,
    ErrorProbabilities,
    error_probabilities,
    estimate_edit_ratio,
    with_disfluencies,
    with_edit_ratio,
)
from annotation.confidence.features import extract_features
from annotation.confidence.windows import HEAD, JOINED, TAIL
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import Comparison
from annotation.opinion.errors import errors_with_opinion
from annotation.opinion.revise import alignment_for, best_reading, reliability_of
from annotation.opinion.sentences import jumps_in, strays_in
from annotation.segmentation.cuts import possible_cuts, with_skips
from annotation.segmentation.spelling import Spelling
from schemas.clock import Span

NON_WORD = 0.85  # of a word that a machine wrote and that the language lacks, at the least
STRAY_WORD = 0.7  # of a word that is nearly all that was found of its sentence, at the least
FOUND_SHARE = 0.15  # with less of both the transcript and the speech matched, the two do not belong together


@dataclass(frozen=True)
class VerifiedText:
    """An aligned text with the error probability of each word and gap, and the places where it can be cut."""

    alignment: Alignment
    error_probs: ErrorProbabilities
    calibration: Calibration
    cuts: Sequence[bool]  # for each junction
    words: list[ChosenWord]  # for each slot of the alignment
    lacking: dict[int, str]  # the aligned words that the language does not have
    edit_ratio: float  # of the transcript

    @cached_property
    def aligned(self) -> list[ChosenWord]:
        return [self.words[word.slot] for word in self.alignment.aligned]

    def faults(self, words: Span) -> Iterator[tuple[float, int, int | None]]:
        """Yield each error probability of a run of words, with its word or junction, and for a junction its side."""
        yield float(self.error_probs.gaps[words.start, HEAD]), words.start, HEAD
        for index in range(*words):
            yield float(self.error_probs.words[index]), index, None
            side = JOINED if index + 1 < words.end else TAIL
            yield float(self.error_probs.gaps[index + 1, side]), index + 1, side

    def chance(self, words: Span) -> float:
        """Return the chance that a run of words has no fault, if its error probabilities were independent."""
        return math.prod(1 - error_prob for error_prob, _, _ in self.faults(words))

    def confidence(self, words: Span) -> float:
        return self.calibration(self.chance(words), words.length)

    def holds(self, words: Span, threshold: float | None = None) -> bool:
        """Return whether a run of words reaches a threshold, by default that of acceptance, and has none `lacking`."""
        return self.confidence(words) >= (threshold or ACCEPT_THRESHOLD) and not any(
            index in self.lacking for index in range(*words)
        )


def _lacking(
    alignment: Alignment, words: Sequence[ChosenWord], error_probs: ErrorProbabilities, spelling: Spelling
) -> dict[int, str]:
    """Return the words that the language lacks, and raise the error probabilities of those that a machine wrote."""
    lacking = spelling.lacking(alignment, words)
    for index in lacking:
        if not spelling.is_careful or words[alignment.aligned[index].slot].source is None:
            error_probs.words[index] = max(error_probs.words[index], NON_WORD)
    return lacking


def verify_transcript(alignment: Alignment, spelling: Spelling, fixed: Sequence[Span] = ()) -> VerifiedText:
    """Verify the aligned transcript by the phone head and the dictionary alone."""
    cuts = possible_cuts(alignment, fixed)
    error_probs = with_skips(error_probabilities(features := extract_features(alignment, cuts)), alignment)
    error_probs = with_disfluencies(
        with_edit_ratio(error_probs, edit_ratio := estimate_edit_ratio(alignment, error_probs)), features
    )
    words = [ChosenWord(slot, at, "unasked", owns=[at]) for at, slot in enumerate(alignment.slots)]
    return VerifiedText(
        alignment, error_probs, BY_PHONES, cuts, words, _lacking(alignment, words, error_probs, spelling), edit_ratio
    )


def verify_best_reading(
    first: VerifiedText, comparisons: Sequence[Comparison], family: str, spelling: Spelling, fixed: Sequence[Span] = ()
) -> VerifiedText:
    """Choose between the transcript and the recogniser wherever they were compared, and judge the result."""
    written = first.alignment
    reliability = reliability_of(written, first.error_probs.words, comparisons, family)
    words = best_reading(written, comparisons, reliability, first.edit_ratio)
    alignment = alignment_for(words, written.posteriors)
    aligned = [word for word in words if word.aligned]
    cuts = possible_cuts(alignment, fixed, set(jumps_in(aligned)))
    features = extract_features(alignment, cuts)
    error_probs = errors_with_opinion(aligned, alignment, features, reliability, first.edit_ratio, spelling.language)
    error_probs = with_disfluencies(with_skips(error_probs, alignment), features)
    for index in strays_in(aligned, written.slots):
        error_probs.words[index] = max(error_probs.words[index], STRAY_WORD)
    lacking = _lacking(alignment, words, error_probs, spelling)
    return VerifiedText(alignment, error_probs, WITH_OPINION, cuts, words, lacking, first.edit_ratio)


def belongs_elsewhere(verified: VerifiedText) -> bool:
    """Return whether so little of a transcript is said, and so little of the speech written, that it is another's."""
    alignment = verified.alignment
    found = [alignment.aligned[index] for index in np.flatnonzero(verified.error_probs.words < DOUBTFUL).tolist()]
    spoken = int(np.count_nonzero(alignment.posteriors.speech > SPEECH_ONSET))
    return (
        len(found) < FOUND_SHARE * len(alignment.slots) and sum(w.end - w.start for w in found) <= FOUND_SHARE * spoken
    )
