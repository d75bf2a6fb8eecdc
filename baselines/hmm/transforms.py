"""From a filter bank to the recogniser's features: VTLN, MFCCs, mean subtraction, LDA, and fMLLR."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import linalg

from annotation.acoustics.mixtures import Mixtures, component_posteriors, reestimate, single_gaussians, split_gaussians
from annotation.audio.arrays import Floats, Ints
from annotation.audio.features import band_centres, cepstra, with_derivatives

WARPS = tuple(np.round(np.arange(0.82, 1.181, 0.03), 2).tolist())
WARP_STEPS = 6000  # of a speaker are enough to find the length of the vocal tract
SPLICE, WIDTH = 2, 40  # LDA looks at every other step within twice this on each side, and keeps so many dimensions
FMLLR_STEPS = 500  # with fewer a speaker is not adapted


def mfcc(banks: Sequence[Floats], warp: float) -> list[Floats]:
    """Return one speaker's normalised MFCCs with deltas, on a frequency axis stretched by `warp`."""
    centres = band_centres()
    stretch = np.array([np.interp(centres * warp, centres, row) for row in np.eye(len(centres))], np.float32)
    rows = [with_derivatives(cepstra(torch.from_numpy(bank @ stretch))).numpy() for bank in banks]
    joined = np.concatenate(rows)
    mean, spread = joined.mean(0), joined.std(0) + 1e-4  # equal variances let likelihoods under two warps be compared
    return [(utterance - mean) / spread for utterance in rows]


def speech_model(features: Floats) -> Mixtures:
    """Return one mixture for all sounds, by which a warp is chosen without knowing the words."""
    features = np.ascontiguousarray(features[:: 1 + len(features) // 60_000])
    states = np.zeros(len(features), np.int32)
    mixtures = single_gaussians(features, states, 1)
    for _ in range(6):
        mixtures = reestimate(split_gaussians(mixtures, features, states), features, states)
    return mixtures


def best_warp(banks: Sequence[Floats], speech: Mixtures) -> float:
    sample = [np.concatenate(banks)[:WARP_STEPS]]
    return float(max(WARPS, key=lambda warp: speech.scores(mfcc(sample, warp)[0]).mean()))


def spliced(features: Floats) -> Floats:
    padded = np.pad(features, ((2 * SPLICE, 2 * SPLICE), (0, 0)), "edge")
    return np.hstack([padded[2 * at :][: len(features)] for at in range(2 * SPLICE + 1)])


def lda(utterances: Sequence[Floats], states: Sequence[Ints], count: int) -> Floats:
    """Return the [spliced width, 40] directions in which the states differ most, for their own spread."""
    width = utterances[0].shape[1] * (2 * SPLICE + 1)
    scatter = np.zeros((width, width))
    sums = torch.zeros(count, width)
    counts = np.bincount(np.concatenate(states), minlength=count)
    for features, labels in zip(utterances, states, strict=True):
        rows = spliced(features)
        scatter += rows.T @ rows
        sums.index_add_(0, torch.from_numpy(labels), torch.from_numpy(rows))
    between = sums.numpy().T @ (sums.numpy() / np.maximum(counts, 1)[:, None]) / counts.sum()
    within = scatter / counts.sum() - between + 1e-3 * np.eye(width)
    return np.ascontiguousarray(linalg.eigh(between, within)[1][:, ::-1][:, :WIDTH], np.float32)


def fmllr(mixtures: Mixtures, features: Floats, adapted: Floats, states: Ints) -> Floats:
    """Return the [width + 1, width] affine map of `features` under which a speaker is likeliest (Gales, 1998).

    `adapted` are the features as they are mapped now, which decide each step's components.
    """
    width = features.shape[1]
    transform = np.eye(width, width + 1)
    if len(features) >= FMLLR_STEPS:
        best = component_posteriors(mixtures, adapted, states, True).argmax(1)
        rows = np.hstack([features, np.ones((len(features), 1), np.float32)])
        precisions = mixtures.precisions[states, best]
        targets = ((precisions * mixtures.means[states, best]).T @ rows).astype(np.float64)
        inverses = [
            np.linalg.inv(((rows * column[:, None]).T @ rows).astype(np.float64) + 1e-3 * np.eye(width + 1))
            for column in precisions.T
        ]
        for at in list(range(width)) * 10:
            cofactors = np.r_[np.linalg.inv(transform[:, :width])[:, at], 0]
            a, b = cofactors @ inverses[at] @ cofactors, cofactors @ inverses[at] @ targets[at]
            transform[at] = (
                (np.sqrt(b * b + 4 * a * len(features)) - b) / (2 * a) * cofactors + targets[at]
            ) @ inverses[at]
    return transform.T.astype(np.float32)


def mapped(features: Floats, transform: Floats) -> Floats:
    return np.asarray(features @ transform[:-1] + transform[-1], np.float32)
