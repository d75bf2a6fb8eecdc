"""A reading of a recording with the risk of each word: first the transcript's, then with a second opinion the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.cut import Cutter, possible_cuts, with_skips
from annotation.evidence import Evidence
from annotation.opinion.compare import Comparison
from annotation.opinion.revise import ChosenWord, best_reading, evidence_for
from annotation.opinion.risks import risks_of
from annotation.spelling import LACKING_RISK, lacking_words, names_in
from annotation.verify import Risks, freedom_of, verify, with_freedom
from g2p.language import Language
from schemas.clock import Span

FOUND_SHARE = 0.15  # with less of both the transcript and the speech matched, the two do not belong together


@dataclass(frozen=True)
class Verified:
    cutter: Cutter  # it holds the evidence and the risks
    words: list[ChosenWord]  # for each of the evidence's slots
    lacking: dict[int, str]  # the placed words that the language does not have
    freedom: float  # of the transcript

    @cached_property
    def placed(self) -> list[ChosenWord]:
        return [self.words[word.slot] for word in self.cutter.evidence.placed]


def _with_lacking(risks: Risks, lacking: dict[int, str]) -> Risks:
    risks.words[list(lacking)] = risks.words[list(lacking)].clip(LACKING_RISK)
    return risks


def verify_transcript(evidence: Evidence, language: Language, fixed: Sequence[Span] = ()) -> Verified:
    """Judge the aligned transcript by the phone head and the dictionary alone."""
    cuts = possible_cuts(evidence, fixed)
    risks = with_skips(verify(evidence, cuts), evidence)
    freedom, lacking = (
        freedom_of(evidence, risks),
        lacking_words(evidence, names_in(evidence.slots, language), language),
    )
    words = [ChosenWord(slot, at, "unasked", owns=[at]) for at, slot in enumerate(evidence.slots)]
    return Verified(
        Cutter(evidence, _with_lacking(with_freedom(risks, freedom), lacking), cuts, fixed), words, lacking, freedom
    )


def verify_best_reading(
    first: Verified, comparisons: Sequence[Comparison], family: str, language: Language, fixed: Sequence[Span] = ()
) -> Verified:
    """Choose between the transcript and the recogniser wherever they were compared, and judge the result."""
    written = first.cutter.evidence
    words = best_reading(written, comparisons, family, first.freedom)
    evidence = evidence_for(words, written.signal)
    cuts, lacking = possible_cuts(evidence, fixed), lacking_words(evidence, names_in(written.slots, language), language)
    risks = risks_of([word for word in words if word.placed], evidence, cuts, family, first.freedom, language)
    return Verified(
        Cutter(evidence, _with_lacking(with_skips(risks, evidence), lacking), cuts, fixed),
        words,
        lacking,
        first.freedom,
    )


def belongs_elsewhere(verified: Verified) -> bool:
    """Return whether so little of a transcript is said, and so little of the speech written, that it is another's."""
    evidence = verified.cutter.evidence
    found = [word for word, risk in zip(evidence.placed, verified.cutter.risks.words, strict=True) if risk < 0.5]
    spoken = int(np.count_nonzero(evidence.signal.speech > 0.5))
    return (
        len(found) < FOUND_SHARE * len(evidence.slots) and sum(w.end - w.start for w in found) <= FOUND_SHARE * spoken
    )
