"""The one loop that trains networks."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from annotation.acoustics.device import Device

Batch = TypeVar("Batch")
MAX_GRADIENT = 5.0


@dataclass(frozen=True)
class Schedule:
    """The learning rate rises over the first `warm_up` of the run, and falls along a cosine."""

    rate: float
    warm_up: float = 0.05
    weight_decay: float = 0.01

    def at(self, done: float) -> float:
        rising = min(1.0, 0.02 + done / self.warm_up) if self.warm_up else 1.0
        return self.rate * rising * (0.01 + 0.99 * (1 + math.cos(math.pi * min(done, 1.0))) / 2)


class Trainer(Generic[Batch]):
    def __init__(self, network: nn.Module, loss: Callable[[Batch], Tensor], schedule: Schedule, device: Device) -> None:
        self.network, self.loss, self.schedule, self.device = network.to(device.place), loss, schedule, device
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(
            self.parameters, schedule.rate, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
        )

    def steps(self, batches: Iterable[tuple[float, Batch]]) -> Iterator[float]:
        """Learn from each batch, given with the share of the whole run that is done before it. Yields the losses."""
        self.network.train()
        for done, batch in batches:
            self.optimiser.param_groups[0]["lr"] = self.schedule.at(done)
            with self.device.autocast():
                loss = self.loss(batch)
            self.optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT, foreach=True)
            self.optimiser.step()
            yield loss.item()
        self.network.eval()


def spread(batches: list[Batch], epoch: int = 0, epochs: int = 1) -> Iterator[tuple[float, Batch]]:
    """One epoch's batches, placed evenly in a run of `epochs`."""
    return (((epoch + index / len(batches)) / epochs, batch) for index, batch in enumerate(batches))
