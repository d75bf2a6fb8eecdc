"""Training a shipped network over several mixings of the same material."""

from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from torch import Tensor

from annotation.networks.ctc import random_batches
from annotation.networks.device import Device
from annotation.networks.frame_network import FrameNetwork, save_network
from annotation.networks.training import Schedule, Trainer, with_progress

BATCH_FRAMES = 2500


def fit(
    network: FrameNetwork,
    loss: Callable[[list[int]], Tensor],
    mixings: list[range],
    lengths: list[int],
    epochs: int,
    device: Device,
    file: Path,
) -> None:
    """Train and save after each epoch, which goes through one mixing, given as the indices of its examples."""
    rng = np.random.default_rng(0)
    trainer = Trainer(network, loss, Schedule(2e-3, weight_decay=0.1), device)
    for epoch in range(epochs):
        mixing = mixings[epoch % len(mixings)]
        batches = [
            [mixing[i] for i in batch] for batch in random_batches([lengths[i] for i in mixing], BATCH_FRAMES, rng)
        ]
        cost = np.mean(list(trainer.steps(with_progress(batches, epoch, epochs))))
        click.echo(f"{file.stem}: epoch {epoch + 1} of {epochs}, cost {cost:.4f}", err=True)
        save_network(network, file)
