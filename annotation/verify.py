"""From evidence to the probability that a word is wrong, or that a gap holds a word which the text lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from annotation.acoustics.arrays import Floats
from annotation.evidence import LONGEST_GAP, Evidence
from annotation.judges import log_odds

JOINED, TAIL, HEAD = range(3)
SIDES = ((True, True), (True, False), (False, True))  # which of a junction's two words each of those looks at
EDIT_RATE = 0.04  # the share of words, and of gaps, that are faulty in the transcripts that the judges learned from
PRIOR_WORDS = 40  # so many words at that rate are added to a recording's own, so that a short one is judged warily
LEAST_FREEDOM, MOST_FREEDOM = 0.1, 2.0  # speakers stumble even over a script that is verbatim
STUMBLE_GAIN, STUMBLE_RISK = -1.5, 0.55  # a repetition fits this well in under one right sentence in a hundred


class Risks(NamedTuple):
    words: Floats  # [words]
    gaps: Floats  # [words + 1, 3]: if the two words are JOINED, and for the TAIL and the HEAD if a cut parts them


def gap_questions(evidence: Evidence, cuts: Sequence[bool]) -> list[tuple[int, int]]:
    """The junctions and sides that a segment can have, given where cuts are possible."""
    last = len(evidence.placed)
    return [
        (index, side)
        for index, junction in enumerate(evidence.junctions)
        for side, applies in (
            (JOINED, 0 < index < last and junction.frames.length < LONGEST_GAP),
            (TAIL, index > 0 and cuts[index]),
            (HEAD, index < last and cuts[index]),
        )
        if applies
    ]


def word_risks(evidence: Evidence) -> Floats:
    """A word without phones cannot be judged, and has none."""
    risks = expit(log_odds("word", [evidence.word_features(index) for index in range(len(evidence.placed))]))
    return np.asarray(risks * [len(units) > 0 for units in evidence.units], np.float32)


def verify(evidence: Evidence, cuts: Sequence[bool]) -> Risks:
    """Return the risks that the phone posteriors show, in a transcript whose faults are as frequent as EDIT_RATE."""
    questions = gap_questions(evidence, cuts)
    gaps = np.ones((len(evidence.junctions), 3), np.float32)
    if questions:
        rows = [evidence.gap_features(index, *SIDES[side]) for index, side in questions]
        gaps[tuple(zip(*questions, strict=True))] = expit(log_odds("gap", rows))
    return Risks(word_risks(evidence), gaps)


def with_stumbles(risks: Risks, evidence: Evidence) -> Risks:
    """Doubt each place where a word may come twice or be begun again, however close the transcript is to the speech.

    A recogniser tidies these away as a subtitler does, so its agreement says nothing there.
    """
    words, gaps = risks.words.copy(), risks.gaps.copy()
    for index in (index for index, units in enumerate(evidence.units) if len(units) > 1):
        word = evidence.word_features(index)
        if word.doubling_gain > STUMBLE_GAIN or (word.slowness > 2 and word.extra_units >= 3):
            words[index] = max(words[index], STUMBLE_RISK)
        if (
            index
            and gaps[index, JOINED] < STUMBLE_RISK
            and evidence.gap_features(index, True, True).repetition_gain > STUMBLE_GAIN
        ):
            gaps[index, JOINED] = STUMBLE_RISK
    return Risks(words, gaps)


def scaled(risks: Floats, factor: float) -> Floats:
    """Return probabilities whose odds are multiplied by a factor."""
    return np.asarray(expit(logit(risks) + np.log(factor)), np.float32)


def with_freedom(risks: Risks, freedom: float) -> Risks:
    return Risks(scaled(risks.words, freedom), scaled(risks.gaps, freedom))


def freedom_of(evidence: Evidence, risks: Risks) -> float:
    """Estimate how freely a transcript is written, as its rate of faults over EDIT_RATE, by expectation-maximisation.

    One fault makes its neighbours look wrong too, so only the highest of a run of risks counts.
    """
    joined = [junction.frames.length < LONGEST_GAP and not junction.stray for junction in evidence.junctions[1:-1]]
    chain = np.zeros(max(2 * len(risks.words) - 1, 0), np.float32)
    chain[::2], chain[1::2] = risks.words, risks.gaps[1:-1, JOINED] * joined
    around = np.pad(chain, 1)
    peaks = chain[(chain < 0.5) | ((chain > around[:-2]) & (chain >= around[2:]))]
    freedom = 1.0
    for _ in range(30):
        faults = float(scaled(peaks, freedom).sum()) / EDIT_RATE + 2 * PRIOR_WORDS
        freedom = float(np.clip(faults / (len(chain) + 2 * PRIOR_WORDS), LEAST_FREEDOM, MOST_FREEDOM))
    return freedom
