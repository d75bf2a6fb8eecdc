"""Connectionist temporal classification: examples, their batches, and the loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

ROW_STEP = 128  # a batch's frames are rounded up to this, because oneDNN compiles a kernel for every new shape


@dataclass(frozen=True)
class Example:
    features: Tensor  # [frames, width]
    labels: Sequence[int]


def random_batches(lengths: Sequence[int], frames: int, rng: np.random.Generator) -> list[list[int]]:
    """Return the indices of examples, shuffled into batches of about `frames` each."""
    order = rng.permutation(len(lengths))
    batch_of = (np.cumsum(np.asarray(lengths)[order]) - 1) // frames
    return [batch.tolist() for batch in np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)]


def concatenate_batch(features: Sequence[Tensor]) -> Tensor:
    """Join examples into one sequence, so that a convolutional network wastes nothing on padding."""
    spare = -sum(map(len, features)) % ROW_STEP
    return torch.cat([*features, features[0].new_zeros(spare, features[0].shape[1])])


def spec_augment(features: Tensor, rng: np.random.Generator, channels: float, frames: float, band: int = 1) -> Tensor:
    """Apply SpecAugment in place: blank out a share of the channels, `band` at a time, and a share of the frames.

    The channels are drawn anew for every ROW_STEP frames.
    """
    draws = rng.random((-(-len(features) // ROW_STEP), -(-features.shape[1] // band)))
    keep = torch.from_numpy((draws.repeat(band, 1)[:, : features.shape[1]] >= channels) / (1 - channels))
    for block, row in zip(features.split(ROW_STEP), keep.to(features.device, features.dtype), strict=True):
        block.mul_(row)
    gaps = np.convolve(rng.random(len(features)) < frames / 3, np.ones(3))[1:-1] > 0
    features[torch.from_numpy(np.flatnonzero(gaps))] = 0
    return features


def ctc_loss(logits: Sequence[Tensor], labels: Sequence[Sequence[int]]) -> Tensor:
    """Sum the CTC loss over examples' [frames, units] logits. One with more labels than frames costs nothing."""
    return functional.ctc_loss(
        nn.utils.rnn.pad_sequence(list(logits)).float().log_softmax(-1),
        torch.tensor([label for row in labels for label in row], dtype=torch.long, device=logits[0].device),
        [len(rows) for rows in logits],  # type: ignore[arg-type]
        [len(row) for row in labels],  # type: ignore[arg-type]
        reduction="sum",
        zero_infinity=True,
    )


def split_batch(outputs: Tensor, lengths: Sequence[int]) -> Sequence[Tensor]:
    """Split a network's output for `concatenate_batch` into its examples again."""
    return torch.split(outputs, [*lengths, len(outputs) - sum(lengths)])[:-1]
