"""A reading of a recording with the risk of each word: first the transcript's, then with a second opinion the best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.acoustics.vad import STARTS
from annotation.alignment.result import Alignment
from annotation.confidence.calibration import BAR, BY_PHONES, WITH_OPINION, Calibration
from annotation.confidence.errors import DOUBTFUL, Risks, freedom_of, verify, with_freedom, with_stumbles
from annotation.confidence.features import extract_features
from annotation.confidence.windows import HEAD, JOINED, TAIL
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import Comparison
from annotation.opinion.errors import risks_of
from annotation.opinion.revise import alignment_for, best_reading, reliability_of
from annotation.opinion.sentences import jumps_in, strays_in
from annotation.segmentation.cuts import possible_cuts, with_skips
from annotation.segmentation.spelling import Spelling
from schemas.clock import Span

LACKING_RISK = 0.85  # of a word that a machine wrote and that the language lacks, at the least
STRAY_RISK = 0.7  # of a word that is nearly all that was found of its sentence, at the least
FOUND_SHARE = 0.15  # with less of both the transcript and the speech matched, the two do not belong together


@dataclass(frozen=True)
class Verified:
    """An aligned text with the error probability of each word and gap, and the places where it can be cut."""

    alignment: Alignment
    risks: Risks
    calibration: Calibration
    cuts: Sequence[bool]  # for each junction
    words: list[ChosenWord]  # for each slot of the alignment
    lacking: dict[int, str]  # the aligned words that the language does not have
    freedom: float  # of the transcript

    @cached_property
    def placed(self) -> list[ChosenWord]:
        return [self.words[word.slot] for word in self.alignment.placed]

    def faults(self, words: Span) -> Iterator[tuple[float, int, int | None]]:
        """Each risk of a run of words, with its word or junction, and for a junction its side."""
        yield float(self.risks.gaps[words.start, HEAD]), words.start, HEAD
        for index in range(*words):
            yield float(self.risks.words[index]), index, None
            side = JOINED if index + 1 < words.end else TAIL
            yield float(self.risks.gaps[index + 1, side]), index + 1, side

    def chance(self, words: Span) -> float:
        """Return the chance that a run of words has no fault, if its risks were independent."""
        return math.prod(1 - risk for risk, _, _ in self.faults(words))

    def confidence(self, words: Span) -> float:
        return self.calibration(self.chance(words), words.length)

    def holds(self, words: Span, bar: float | None = None) -> bool:
        """Return whether a run of words has no barred one and reaches a bar, which is usually that of acceptance."""
        return self.confidence(words) >= (bar or BAR) and not any(index in self.lacking for index in range(*words))


def _lacking(alignment: Alignment, words: Sequence[ChosenWord], risks: Risks, spelling: Spelling) -> dict[int, str]:
    """Return the words that the language lacks, and raise the risks of those that a machine has written."""
    lacking = spelling.lacking(alignment, words)
    for index in lacking:
        if not spelling.is_careful or words[alignment.placed[index].slot].source is None:
            risks.words[index] = max(risks.words[index], LACKING_RISK)
    return lacking


def verify_transcript(alignment: Alignment, spelling: Spelling, fixed: Sequence[Span] = ()) -> Verified:
    """Judge the aligned transcript by the phone head and the dictionary alone."""
    cuts = possible_cuts(alignment, fixed)
    risks = with_skips(verify(features := extract_features(alignment, cuts)), alignment)
    risks = with_stumbles(with_freedom(risks, freedom := freedom_of(alignment, risks)), features)
    words = [ChosenWord(slot, at, "unasked", owns=[at]) for at, slot in enumerate(alignment.slots)]
    return Verified(alignment, risks, BY_PHONES, cuts, words, _lacking(alignment, words, risks, spelling), freedom)


def verify_best_reading(
    first: Verified, comparisons: Sequence[Comparison], family: str, spelling: Spelling, fixed: Sequence[Span] = ()
) -> Verified:
    """Choose between the transcript and the recogniser wherever they were compared, and judge the result."""
    written = first.alignment
    reliability = reliability_of(written, first.risks.words, comparisons, family)
    words = best_reading(written, comparisons, reliability, first.freedom)
    alignment = alignment_for(words, written.signal)
    placed = [word for word in words if word.placed]
    cuts = possible_cuts(alignment, fixed, set(jumps_in(placed)))
    features = extract_features(alignment, cuts)
    risks = risks_of(placed, alignment, features, reliability, first.freedom, spelling.language)
    risks = with_stumbles(with_skips(risks, alignment), features)
    for index in strays_in(placed, written.slots):
        risks.words[index] = max(risks.words[index], STRAY_RISK)
    return Verified(
        alignment, risks, WITH_OPINION, cuts, words, _lacking(alignment, words, risks, spelling), first.freedom
    )


def belongs_elsewhere(verified: Verified) -> bool:
    """Return whether so little of a transcript is said, and so little of the speech written, that it is another's."""
    alignment = verified.alignment
    found = [word for word, risk in zip(alignment.placed, verified.risks.words, strict=True) if risk < DOUBTFUL]
    spoken = int(np.count_nonzero(alignment.signal.speech > STARTS))
    return (
        len(found) < FOUND_SHARE * len(alignment.slots) and sum(w.end - w.start for w in found) <= FOUND_SHARE * spoken
    )
