"""From evidence to the probability that a word is wrong, or that a gap holds a word which the text lacks."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from annotation.alignment.junctions import LONGEST_GAP
from annotation.alignment.result import Alignment
from annotation.audio.arrays import Floats
from annotation.confidence.classifiers import log_odds
from annotation.confidence.features import PhoneFeatures
from annotation.confidence.windows import JOINED

EDIT_RATE = 0.04  # the share of words, and of gaps, that are faulty in the transcripts that the judges learned from
PRIOR_WORDS = 40  # so many words at that rate are added to a recording's own, so that a short one is judged warily
LEAST_FREEDOM, MOST_FREEDOM = 0.1, 2.0  # speakers stumble even over a script that is verbatim
STUMBLE_GAIN, STUMBLE_RISK = -1.5, 0.55  # a repetition fits this well in under one right sentence in a hundred
DRAWN_OUT, FALSE_START = 2, 3  # a word so many times slower than usual, with so many more units, may be begun twice
DOUBTFUL = 0.5  # the error probability from which a word counts as wrong


class Risks(NamedTuple):
    words: Floats  # [words]
    gaps: Floats  # [words + 1, 3]: if the two words are JOINED, and for the TAIL and the HEAD if a cut parts them


def verify(features: PhoneFeatures) -> Risks:
    """Return the error probabilities by the phone posteriors alone, for text whose faults are as frequent as EDIT_RATE.

    A word without phones cannot be checked, and gets 0. A gap that was not measured gets 1.
    """
    words = expit(log_odds("word", features.words)) * [word.units > 0 for word in features.words]
    gaps = np.ones((len(features.words) + 1, 3), np.float32)
    if features.gaps:
        gaps[tuple(zip(*features.gaps, strict=True))] = expit(log_odds("gap", list(features.gaps.values())))
    return Risks(np.asarray(words, np.float32), gaps)


def with_stumbles(risks: Risks, features: PhoneFeatures) -> Risks:
    """Doubt each place where a word may come twice or be begun again, however close the transcript is to the speech.

    A recogniser tidies these away as a subtitler does, so its agreement says nothing there.
    """
    words, gaps = risks.words.copy(), risks.gaps.copy()
    for index, word in ((index, word) for index, word in enumerate(features.words) if word.units > 1):
        if word.doubling_gain > STUMBLE_GAIN or (word.slowness > DRAWN_OUT and word.extra_units >= FALSE_START):
            words[index] = max(words[index], STUMBLE_RISK)
        if (gap := features.gaps.get((index, JOINED))) and gap.repetition_gain > STUMBLE_GAIN:
            gaps[index, JOINED] = max(gaps[index, JOINED], STUMBLE_RISK)
    return Risks(words, gaps)


def scaled(risks: Floats, factor: float) -> Floats:
    """Return probabilities whose odds are multiplied by a factor."""
    return np.asarray(expit(logit(risks) + np.log(factor)), np.float32)


def with_freedom(risks: Risks, freedom: float) -> Risks:
    return Risks(scaled(risks.words, freedom), scaled(risks.gaps, freedom))


def freedom_of(alignment: Alignment, risks: Risks) -> float:
    """Estimate how freely a transcript is written, as its rate of faults over EDIT_RATE, by expectation-maximisation.

    One fault makes its neighbours look wrong too, so only the highest of a run of risks counts.
    """
    joined = [junction.frames.length < LONGEST_GAP and not junction.stray for junction in alignment.junctions[1:-1]]
    chain = np.zeros(max(2 * len(risks.words) - 1, 0), np.float32)
    chain[::2], chain[1::2] = risks.words, risks.gaps[1:-1, JOINED] * joined
    around = np.pad(chain, 1)
    peaks = chain[(chain < DOUBTFUL) | ((chain > around[:-2]) & (chain >= around[2:]))]
    freedom = 1.0
    for _ in range(30):
        faults = float(scaled(peaks, freedom).sum()) / EDIT_RATE + 2 * PRIOR_WORDS
        freedom = float(np.clip(faults / (len(chain) + 2 * PRIOR_WORDS), LEAST_FREEDOM, MOST_FREEDOM))
    return freedom
