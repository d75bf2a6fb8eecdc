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

EDIT_RATE = (
    0.04  # the share of words, and of gaps, that are faulty in the transcripts that the classifiers learned from
)
PRIOR_WORDS = 40  # so many words at that rate are added to a recording's own, so that a short one is judged warily
LEAST_EDIT_RATIO, MOST_EDIT_RATIO = 0.1, 2.0  # speakers stumble even over a script that is verbatim
REPETITION_GAIN, DISFLUENT = -1.5, 0.55  # a repetition fits this well in under one right sentence in a hundred
DRAWN_OUT, FALSE_START = 2, 3  # a word so many times slower than usual, with so many more units, may be begun twice
DOUBTFUL = 0.5  # the error probability from which a word counts as wrong


class ErrorProbabilities(NamedTuple):
    """The probability that each aligned word is wrong, and that each gap holds a word which the text lacks."""

    words: Floats  # [words]
    gaps: Floats  # [words + 1, 3]: if the two words are JOINED, and for the TAIL and the HEAD if a cut parts them


def error_probabilities(features: PhoneFeatures) -> ErrorProbabilities:
    """Return the error probabilities by the phone posteriors alone, for text whose faults are as frequent as EDIT_RATE.

    A word without phones cannot be checked, and gets 0. A gap that was not measured gets 1.
    """
    words = expit(log_odds("word", features.words)) * [word.units > 0 for word in features.words]
    gaps = np.ones((len(features.words) + 1, 3), np.float32)
    if features.gaps:
        gaps[tuple(zip(*features.gaps, strict=True))] = expit(log_odds("gap", list(features.gaps.values())))
    return ErrorProbabilities(np.asarray(words, np.float32), gaps)


def with_disfluencies(error_probs: ErrorProbabilities, features: PhoneFeatures) -> ErrorProbabilities:
    """Doubt each place where a word may come twice or be begun again, however close the transcript is to the speech.

    A recogniser tidies these away as a subtitler does, so its agreement says nothing there.
    """
    words, gaps = error_probs.words.copy(), error_probs.gaps.copy()
    for index, word in ((index, word) for index, word in enumerate(features.words) if word.units > 1):
        if word.doubling_gain > REPETITION_GAIN or (word.slowness > DRAWN_OUT and word.extra_units >= FALSE_START):
            words[index] = max(words[index], DISFLUENT)
        if (gap := features.gaps.get((index, JOINED))) and gap.repetition_gain > REPETITION_GAIN:
            gaps[index, JOINED] = max(gaps[index, JOINED], DISFLUENT)
    return ErrorProbabilities(words, gaps)


def scaled(error_probs: Floats, factor: float) -> Floats:
    """Return probabilities whose odds are multiplied by a factor."""
    return np.asarray(expit(logit(error_probs) + np.log(factor)), np.float32)


def with_edit_ratio(error_probs: ErrorProbabilities, edit_ratio: float) -> ErrorProbabilities:
    return ErrorProbabilities(scaled(error_probs.words, edit_ratio), scaled(error_probs.gaps, edit_ratio))


def estimate_edit_ratio(alignment: Alignment, error_probs: ErrorProbabilities) -> float:
    """Estimate how freely a transcript is written, as its rate of faults over EDIT_RATE, by expectation-maximisation.

    One fault makes its neighbours look wrong too, so only the highest of a run of error probabilities counts.
    """
    joined = [junction.frames.length < LONGEST_GAP and not junction.stray for junction in alignment.junctions[1:-1]]
    chain = np.zeros(max(2 * len(error_probs.words) - 1, 0), np.float32)
    chain[::2], chain[1::2] = error_probs.words, error_probs.gaps[1:-1, JOINED] * joined
    around = np.pad(chain, 1)
    peaks = chain[(chain < DOUBTFUL) | ((chain > around[:-2]) & (chain >= around[2:]))]
    edit_ratio = 1.0
    for _ in range(30):
        faults = float(scaled(peaks, edit_ratio).sum()) / EDIT_RATE + 2 * PRIOR_WORDS
        edit_ratio = float(np.clip(faults / (len(chain) + 2 * PRIOR_WORDS), LEAST_EDIT_RATIO, MOST_EDIT_RATIO))
    return edit_ratio
