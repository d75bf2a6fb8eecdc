"""Whether a text that someone vouches for is of this audio at all."""

import numpy as np

from annotation.acoustics.ctc_path import ctc_log_likelihood
from annotation.alignment.result import NO_UNITS, Alignment
from annotation.confidence.errors import error_probabilities
from annotation.confidence.features import extract_features

# The log-likelihood, for each phone, by which a text may fall short of greedy decoding. A short text is allowed more.
# With either acoustic model, about one true text in a hundred falls short by more, and one unrelated in twenty by less.
MOST_SHORTFALL, SPARE_PHONES = 2.0, 4
HEARD = 0.1  # the error probability below which a word counts as heard
LEAST_FITTING = 0.5  # a text whose heard words explain this share of the phones has a slip, and is not unrelated


def shortfall(alignment: Alignment) -> float:
    """Return by how much, for each phone, the aligned words fit the audio worse than greedy decoding does."""
    probs, units = np.exp(alignment.posteriors.log_probs), np.concatenate([NO_UNITS, *alignment.units])
    loss = ctc_log_likelihood(probs, alignment.greedy.units) - ctc_log_likelihood(probs, units)
    return loss / (max(len(units), len(alignment.greedy.units)) + SPARE_PHONES)


def mismatch_reason(alignment: Alignment) -> str | None:
    """Return the reason why a whole text clearly does not fit its audio, if there is one."""
    sizes = np.array([len(units) for units in alignment.units])
    if alignment.posteriors.speech.max() < 0.5 and (
        not len(alignment.greedy.units) or error_probabilities(extract_features(alignment)).words.min() > HEARD
    ):
        return "no speech was heard"
    if not sizes.all() or shortfall(alignment) <= MOST_SHORTFALL:  # a word without phones may stand for any speech
        return None
    fitting = sizes[error_probabilities(extract_features(alignment)).words < HEARD].sum() / max(
        sizes.sum(), len(alignment.greedy.units)
    )
    return "the audio says something else" if fitting < LEAST_FITTING else None
