"""Three-state left-to-right HMMs: forced alignment and Viterbi training. The build and the recogniser share them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from annotation.acoustics.mixtures import UNUSED, Mixtures, component_score, reestimate
from annotation.audio.arrays import Floats, Ints, Mask
from annotation.networks.compiled import compiled
from annotation.networks.device import Mapper
from g2p.phones import SILENCE
from schemas.records import Word

STATES = 3  # of a phone
STEPS_A_SECOND = 100
PAUSE_COST = 4.0  # of taking an optional unit, so that the closure of a stop does not pass for a pause


class UnitChain(NamedTuple):
    """An utterance's features, its phones and pauses in a row, and their alignment to the features."""

    features: Floats  # [steps, width]
    units: Ints  # indices into a list of phones, pauses and noises
    optional: Mask  # no two of these are neighbours
    edges: Ints  # [units + 1] the step at which each starts, and the end; one that was skipped has no length
    states: Ints  # [steps] 3 * the place of its unit + the state within it

    def with_edges(self, edges: Ints) -> "UnitChain":
        """Return the chain with these edges, and each unit's steps shared evenly among its states."""
        steps = np.arange(len(self.features))
        place = np.clip(np.searchsorted(edges, steps, "right") - 1, 0, len(self.units) - 1)
        within = STATES * (steps - edges[place]) // np.maximum(np.diff(edges)[place], 1)
        return self._replace(edges=edges, states=(STATES * place + np.clip(within, 0, STATES - 1)).astype(np.int32))


def chain_of(
    features: Floats, start: float, words: Sequence[Word], index: Callable[[str], int], pauses: Sequence[str] = ()
) -> UnitChain:
    """Make the chain of some timed words, with a pause that may be skipped before each and after the last.

    `features` begin at the second `start`. `pauses` names the unit of each pause, if not all are silence.
    """
    pauses = pauses or [SILENCE] * (len(words) + 1)
    rows = [(pauses[0], True, start)]
    for word, pause in zip(words, pauses[1:], strict=True):
        rows += [*((phone.symbol, False, phone.start) for phone in word.phones), (pause, True, word.end)]
    names, optional, times = zip(*rows, strict=True)
    steps = np.rint((np.array(times) - start) * STEPS_A_SECOND).clip(0, len(features))
    edges = np.maximum.accumulate(np.r_[steps, len(features)]).astype(np.int32)
    return UnitChain(
        features, np.array([index(name) for name in names], np.int32), np.array(optional), edges, edges
    ).with_edges(edges)


def context_free(chain: UnitChain) -> Ints:
    """Return the [3 * units] mixture index of each state of a chain, where every unit has three of its own."""
    return (STATES * chain.units[:, None] + np.arange(STATES)).ravel().astype(np.int32)


@compiled(fastmath=True)
def _viterbi(
    mixtures: Mixtures, features: Floats, tied: Ints, optional: Mask, lows: Ints, highs: Ints
) -> tuple[Ints, float]:
    """Return the state at each step, which lies from `lows` up to `highs`, and the path's score."""
    count, width = len(features), (highs - lows).max()
    back = np.zeros((count, width), np.uint8)
    old, new = np.full(len(tied), UNUSED), np.full(len(tied), UNUSED)
    for t in range(count):
        new[lows[max(t - 2, 0)] : lows[t]] = UNUSED
        for state in range(lows[t], highs[t]):
            place, within = divmod(state, STATES)
            best, jump = old[state], 0
            if t == 0 and within == 0 and (place == 0 or (place == 1 and optional[0])):
                best = 0.0
            reach = STATES + 1 if within == 0 and place > 1 and optional[place - 1] else 1
            for step in (1, reach):
                cost = PAUSE_COST if within == 0 and optional[place] and place < len(optional) - 1 else 0.0
                if state >= step and old[state - step] - cost > best:
                    best, jump = old[state - step] - cost, step
            if best > UNUSED / 2:
                emitted = UNUSED
                for component in range(mixtures.means.shape[1]):
                    if mixtures.constants[tied[state], component] > UNUSED / 2:
                        emitted = max(emitted, component_score(mixtures, tied[state], component, features[t]))
                best += emitted
            new[state], back[t, state - lows[t]] = best, jump
        old, new = new, old
    state = len(tied) - 1
    if optional[-1] and len(optional) > 1 and old[state - STATES] > old[state]:
        state -= STATES
    score, path = old[state], np.zeros(count, np.int32)
    for t in range(count - 1 if score > UNUSED / 2 else -1, -1, -1):
        path[t] = state
        state -= back[t, state - lows[t]]
    return path, score


def realign(
    chain: UnitChain, mixtures: Mixtures, tied: Ints, reach: int, around: Ints | None = None
) -> tuple[UnitChain, float | None]:
    """Force-align a chain, moving no edge further than `reach` steps from those of `around`, or from its own.

    Also returns the log-likelihood. If the units do not fit, that is None and the chain is as it was.
    """
    steps, edges = np.arange(len(chain.features)), chain.edges if around is None else around
    lows = (STATES * np.searchsorted(edges[1:] + reach, steps, "right")).astype(np.int32)
    highs = (STATES * np.searchsorted(edges[:-1] - reach, steps, "right")).astype(np.int32)
    path, score = (
        _viterbi(mixtures, chain.features, tied, chain.optional, lows, highs) if len(steps) else (lows, UNUSED)
    )
    if score <= UNUSED / 2:
        return chain, None
    return chain._replace(
        edges=np.searchsorted(path // STATES, np.arange(len(edges))).astype(np.int32), states=path
    ), score


def speech_only(features: Floats, states: Ints, pauses: int) -> tuple[Floats, Ints]:
    """Drop the steps that belong to the first `pauses` units, which are silence and noises."""
    return features[states >= STATES * pauses], states[states >= STATES * pauses]


def stack_frames(chains: Sequence[UnitChain], tie: Callable[[UnitChain], Ints]) -> tuple[Floats, Ints]:
    """Return the features of all the chains' steps, and the mixture that each step is aligned to."""
    return np.concatenate([c.features for c in chains]), np.concatenate([tie(c)[c.states] for c in chains])


def viterbi_step(
    chains: Sequence[UnitChain], mixtures: Mixtures, tie: Callable[[UnitChain], Ints], reach: int, each: Mapper = map
) -> tuple[list[UnitChain], Mixtures, float]:
    """Realign the chains and re-estimate the mixtures. Also return the mean log-likelihood of a step before that."""
    results = list(each(lambda chain: realign(chain, mixtures, tie(chain), reach), chains))
    fitting = [(chain, score) for chain, score in results if score is not None]
    if not fitting:
        return list(chains), mixtures, 0.0
    features, states = stack_frames([chain for chain, _ in fitting], tie)
    mean_score = sum(score for _, score in fitting) / len(features)
    return [chain for chain, _ in results], reestimate(mixtures, features, states), mean_score
