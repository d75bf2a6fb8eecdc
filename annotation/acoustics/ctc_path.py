"""Reading CTC scores: the best path, and the likelihood of a given string of units."""

from typing import NamedTuple

import numpy as np

from annotation.acoustics.inventory import BLANK
from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled


class BestPath(NamedTuple):
    units: Ints
    frames: Ints  # at which each unit starts


def best_path(log_probs: Floats) -> BestPath:
    """Decode [frames, units] log-probabilities greedily, into units and the frame at which each starts."""
    best = log_probs.argmax(1).astype(np.int32)
    starts = np.flatnonzero((best != BLANK) & (np.diff(best, prepend=BLANK) != 0)).astype(np.int32)
    return BestPath(best[starts], starts)


@compiled()
def ctc_log_likelihood(posteriors: Floats, units: Ints) -> float:
    """Return the log of the summed probability of all ways to emit `units`, from [frames, units] probabilities."""
    blanks, spikes = np.zeros(len(units) + 1), np.zeros(len(units) + 1)  # after that many units
    blanks[0], scale = 1.0, 0.0
    for t in range(len(posteriors)):
        total = 1e-300
        for at in range(len(units), -1, -1):
            blanks[at] = (blanks[at] + spikes[at]) * posteriors[t, BLANK]
            if at:
                direct = spikes[at - 1] if at < 2 or units[at - 2] != units[at - 1] else 0.0
                spikes[at] = (spikes[at] + blanks[at - 1] + direct) * posteriors[t, units[at - 1]]
            total += blanks[at] + spikes[at]
        if total < 1e-30:
            blanks /= total
            spikes /= total
            scale += np.log(total)
    return float(scale + np.log(blanks[-1] + spikes[-1] + 1e-100))
