"""Whether a text that someone vouches for is of this audio at all."""

import numpy as np

from annotation.acoustics.ctc_path import likelihood
from annotation.evidence import Evidence
from annotation.verify import word_risks

# The log-likelihood, for each phone, by which a text may fall short of free recognition. A short text is allowed more.
# With either acoustic model, about one true text in a hundred falls short by more, and one unrelated in twenty by less.
MOST_SHORTFALL, SPARE_PHONES = 2.0, 4
SOUND = 0.1  # the risk below which a word counts as heard
LEAST_FITTING = 0.5  # a text whose heard words explain this share of the phones has a slip, and is not unrelated


def shortfall(evidence: Evidence) -> float:
    """Return by how much, for each phone, the placed words fit the audio worse than free recognition does."""
    odds, units = np.exp(evidence.signal.scores), np.concatenate([evidence.heard[:0], *evidence.units])
    loss = likelihood(odds, evidence.heard) - likelihood(odds, units)
    return loss / (max(len(units), len(evidence.heard)) + SPARE_PHONES)


def misfit_of(evidence: Evidence) -> str | None:
    """Return the reason why a whole text clearly does not fit its audio, if there is one."""
    sizes = np.array([len(units) for units in evidence.units])
    if evidence.signal.speech.max() < 0.5 and (not len(evidence.heard) or word_risks(evidence).min() > SOUND):
        return "no speech was heard"
    if not sizes.all() or shortfall(evidence) <= MOST_SHORTFALL:  # a word without phones may stand for any speech
        return None
    fitting = sizes[word_risks(evidence) < SOUND].sum() / max(sizes.sum(), len(evidence.heard))
    return "the audio says something else" if fitting < LEAST_FITTING else None
