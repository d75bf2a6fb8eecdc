"""A reading of a recording with the risk of each word: first the transcript's, then with a second opinion the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotation.confidence import BY_PHONES, WITH_OPINION
from annotation.cut import Cutter, possible_cuts, with_skips
from annotation.evidence import Evidence
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import Comparison
from annotation.opinion.revise import best_reading, evidence_for, reliability_of
from annotation.opinion.risks import risks_of
from annotation.opinion.sentences import jumps_in, strays_in
from annotation.spelling import Spelling
from annotation.verify import Risks, freedom_of, verify, with_freedom, with_stumbles
from g2p.language import Language
from schemas.clock import Span

LACKING_RISK = 0.85  # of a word that a machine wrote and that the language lacks, at the least
STRAY_RISK = 0.7  # of a word that is nearly all that was found of its sentence, at the least
FOUND_SHARE = 0.15  # with less of both the transcript and the speech matched, the two do not belong together


@dataclass(frozen=True)
class Verified:
    cutter: Cutter  # it holds the evidence and the risks
    words: list[ChosenWord]  # for each of the evidence's slots
    lacking: dict[int, str]  # the placed words that the language does not have
    freedom: float  # of the transcript
    spelling: Spelling

    @cached_property
    def placed(self) -> list[ChosenWord]:
        return [self.words[word.slot] for word in self.cutter.evidence.placed]


def _lacking(evidence: Evidence, words: Sequence[ChosenWord], risks: Risks, spelling: Spelling) -> dict[int, str]:
    """Return the words that the language lacks, and raise the risks of those that a machine has written."""
    lacking = spelling.lacking(evidence, words)
    for index in lacking:
        if not spelling.is_careful or words[evidence.placed[index].slot].source is None:
            risks.words[index] = max(risks.words[index], LACKING_RISK)
    return lacking


def verify_transcript(evidence: Evidence, spelling: Spelling, fixed: Sequence[Span] = ()) -> Verified:
    """Judge the aligned transcript by the phone head and the dictionary alone."""
    cuts = possible_cuts(evidence, fixed)
    risks = with_skips(verify(evidence, cuts), evidence)
    risks = with_stumbles(with_freedom(risks, freedom := freedom_of(evidence, risks)), evidence)
    words = [ChosenWord(slot, at, "unasked", owns=[at]) for at, slot in enumerate(evidence.slots)]
    lacking = _lacking(evidence, words, risks, spelling)
    return Verified(Cutter(evidence, risks, BY_PHONES, cuts, fixed, lacking), words, lacking, freedom, spelling)


def verify_best_reading(
    first: Verified, comparisons: Sequence[Comparison], family: str, language: Language, fixed: Sequence[Span] = ()
) -> Verified:
    """Choose between the transcript and the recogniser wherever they were compared, and judge the result."""
    written = first.cutter.evidence
    reliability = reliability_of(written, first.cutter.risks.words, comparisons, family)
    words = best_reading(written, comparisons, reliability, first.freedom)
    evidence = evidence_for(words, written.signal)
    placed = [word for word in words if word.placed]
    cuts = possible_cuts(evidence, fixed, set(jumps_in(placed)))
    risks = with_skips(risks_of(placed, evidence, cuts, reliability, first.freedom, language), evidence)
    risks = with_stumbles(risks, evidence)
    for index in strays_in(placed, written.slots):
        risks.words[index] = max(risks.words[index], STRAY_RISK)
    lacking = _lacking(evidence, words, risks, first.spelling)
    return replace(
        first, cutter=Cutter(evidence, risks, WITH_OPINION, cuts, fixed, lacking), words=words, lacking=lacking
    )


def belongs_elsewhere(verified: Verified) -> bool:
    """Return whether so little of a transcript is said, and so little of the speech written, that it is another's."""
    evidence = verified.cutter.evidence
    found = [word for word, risk in zip(evidence.placed, verified.cutter.risks.words, strict=True) if risk < 0.5]
    spoken = int(np.count_nonzero(evidence.signal.speech > 0.5))
    return (
        len(found) < FOUND_SHARE * len(evidence.slots) and sum(w.end - w.start for w in found) <= FOUND_SHARE * spoken
    )
