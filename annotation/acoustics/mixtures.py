"""Gaussian mixtures with diagonal covariances, one for each state of an HMM."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled

UNUSED = -1e30  # the constant of a component that a state does not have
FRAMES_A_COMPONENT = 60  # fewer cannot support another Gaussian
PRIOR_FRAMES = 5.0  # variances are drawn toward the pooled one by this much, which steadies the rare states


class Mixtures(NamedTuple):
    means: Floats  # [states, components, width]
    precisions: Floats
    constants: Floats  # [states, components] the log of the weight times the normalising factor

    def scores(self, features: Floats) -> Floats:
        """Return [frames, states] log-likelihoods, each by the state's best component."""
        pulled = self.means * self.precisions
        weights = np.concatenate([pulled, -0.5 * self.precisions], axis=2).transpose(1, 0, 2)
        offsets, powers = (self.constants - 0.5 * (pulled * self.means).sum(2)).T, np.hstack([features, features**2])
        best = np.full((len(features), len(self.means)), UNUSED, np.float32)
        for component, offset in zip(weights, offsets, strict=True):
            np.maximum(best, powers @ component.T + offset, out=best)
        return best


@compiled(fastmath=True, inline="always")
def component_score(mixtures: Mixtures, state: int, component: int, frame: Floats) -> float:
    total = np.float32(0)
    for at in range(len(frame)):
        gap = frame[at] - mixtures.means[state, component, at]
        total += gap * gap * mixtures.precisions[state, component, at]
    return float(mixtures.constants[state, component] - 0.5 * total)


@compiled(fastmath=True)
def component_posteriors(mixtures: Mixtures, features: Floats, states: Ints, hard: bool) -> Floats:
    """Return the [frames, components] posteriors within each frame's state, as 0 or 1 if `hard`."""
    shares = np.zeros((len(features), mixtures.means.shape[1]), np.float32)
    for t in range(len(features)):
        row = shares[t]
        for component in range(len(row)):
            row[component] = component_score(mixtures, states[t], component, features[t])
        best = row.max()
        for component in range(len(row)):
            row[component] = row[component] == best if hard else np.exp(max(row[component] - best, -40))
        row /= row.sum()
    return shares


@compiled(fastmath=True)
def moments(features: Floats, states: Ints, shares: Floats, count: int) -> NDArray[np.float64]:
    """Accumulate [states, components, 1 + 2 * width] statistics: the count, the sum and the sum of squares."""
    width = features.shape[1]
    sums = np.zeros((count, shares.shape[1], 1 + 2 * width))
    for t in range(len(features)):
        for component in range(shares.shape[1]):
            share = shares[t, component]
            if share > 1e-3:
                accumulator = sums[states[t], component]
                accumulator[0] += share
                for at in range(width):
                    accumulator[1 + at] += share * features[t, at]
                    accumulator[1 + width + at] += share * features[t, at] ** 2
    return sums


def _from_moments(sums: NDArray[np.float64]) -> Mixtures:
    """Estimate mixtures from statistics. A state that has no frames gets the mean and variance of all."""
    sums = sums.copy()
    whole = sums.sum((0, 1))
    sums[sums[:, :, 0].sum(1) < 1, 0] = 10 * PRIOR_FRAMES * whole / whole[0]
    counts, (totals, squares) = sums[:, :, :1], np.split(sums[:, :, 1:], 2, axis=2)
    means = totals / np.maximum(counts, 1e-9)
    scatter = np.maximum(squares - totals * means, 0)
    pooled = scatter.sum((0, 1)) / counts.sum() + 1e-6
    variances = np.maximum((scatter + PRIOR_FRAMES * pooled) / (counts + PRIOR_FRAMES), 0.05 * pooled)
    weights = (counts / counts.sum(1, keepdims=True))[:, :, 0]
    is_used = (counts[:, :, 0] >= 3) | (weights == weights.max(1, keepdims=True))
    constants = np.where(is_used, np.log(weights + 1e-30) - 0.5 * np.log(2 * np.pi * variances).sum(2), UNUSED)
    return Mixtures(means.astype(np.float32), (1 / variances).astype(np.float32), constants.astype(np.float32))


def single_gaussians(features: Floats, states: Ints, count: int) -> Mixtures:
    return _from_moments(moments(features, states, np.ones((len(features), 1), np.float32), count))


def reestimate(mixtures: Mixtures, features: Floats, states: Ints, hard: bool = False) -> Mixtures:
    """Take one step of EM within each state's frames, or of k-means if `hard`."""
    return _from_moments(
        moments(features, states, component_posteriors(mixtures, features, states, hard), len(mixtures.means))
    )


def carried_over(mixtures: Mixtures, features: Floats, others: Floats, states: Ints) -> Mixtures:
    """Estimate mixtures for `others`, which are other features of the same frames, by single-pass retraining."""
    shares = component_posteriors(mixtures, features, states, False)
    return _from_moments(moments(others, states, shares, len(mixtures.means)))


def split_gaussians(mixtures: Mixtures, features: Floats, states: Ints) -> Mixtures:
    """Split each component that has enough frames in two, and move the halves apart by k-means."""
    counts = moments(features, states, component_posteriors(mixtures, features, states, True), len(mixtures.means))[
        :, :, 0
    ]
    is_split = counts >= 2 * FRAMES_A_COMPONENT
    signs = np.random.default_rng(0).choice(np.array([-0.2, 0.2], np.float32), mixtures.means.shape)
    step = signs / np.sqrt(mixtures.precisions) * is_split[:, :, None]
    grown = Mixtures(
        np.concatenate([mixtures.means + step, mixtures.means - step], axis=1),
        np.concatenate([mixtures.precisions] * 2, axis=1),
        np.concatenate([mixtures.constants, np.where(is_split, mixtures.constants, np.float32(UNUSED))], axis=1),
    )
    for _ in range(2):
        grown = reestimate(grown, features, states, hard=True)
    return grown
