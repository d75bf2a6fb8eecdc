"""From the error probabilities of a segment's words to its confidence, and the threshold for accepting it."""

import math
from typing import NamedTuple

ACCEPT_THRESHOLD = 0.9  # the confidence that a segment needs to be accepted, with any model
DRAFT_ODDS = 2.0  # times those of an error in a transcript; chosen on seeds 101 to 105
SUREST = 1e-4


class Calibration(NamedTuple):
    """A logistic regression on the product of a segment's chances, and on the logarithm of its number of words.

    The product alone is too low, and the more so the longer the segment is: neighbouring words look wrong
    together, in noise or at a name.
    """

    reach: float  # log-odds beyond this are squashed, since the classifiers are too sure of themselves there
    scale: float
    length: float
    shift: float

    def __call__(self, product: float, words: int) -> float:
        product = min(max(product, SUREST), 1 - SUREST)
        squashed = self.reach * math.asinh(math.log(product / (1 - product)) / self.reach)
        return 1 / (1 + math.exp(-self.scale * squashed - self.length * math.log(words) - self.shift))


# Each was fitted on the benchmarks' tuning seeds and rewordings, in both languages together.
BY_PHONES = Calibration(1.0, 1.45, 0.22, 1.3)  # the transcript, as the phone head alone judges it
WITH_OPINION = Calibration(4.0, 1.35, 0.15, 0.0)  # the best reading, after a second opinion
OVERRULED = Calibration(20.0, 0.38, -0.19, -0.74)  # a transcript that lost to the recogniser, by each change's error


def of_draft(confidence: float) -> float:
    """Return the confidence of a text that no transcript bears out. The recogniser's own errors hide best there."""
    return confidence / (confidence + DRAFT_ODDS * (1 - confidence))
