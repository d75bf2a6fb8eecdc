"""The one loop that trains networks."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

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
    """AdamW, through torch's fused kernel. Its optimiser classes import the compiler, which takes two seconds."""

    def __init__(self, network: nn.Module, loss: Callable[[Batch], Tensor], schedule: Schedule, device: Device) -> None:
        self.network, self.loss, self.schedule, self.device = network.to(device.place), loss, schedule, device
        self.parameters: list[Tensor] = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.means, self.squares = ([torch.zeros_like(parameter) for parameter in self.parameters] for _ in range(2))
        self.counts = [torch.zeros((), device=device.place) for _ in self.parameters]

    def steps(self, batches: Iterable[tuple[float, Batch]]) -> Iterator[float]:
        """Learn from each batch, given with the share of the whole run that is done before it. Yields the losses."""
        self.network.train()
        for done, batch in batches:
            with self.device.autocast():
                loss = self.loss(batch)
            gradients = list(torch.autograd.grad(loss, self.parameters, materialize_grads=True))
            norm = float(nn.utils.get_total_norm(gradients, foreach=True))
            with torch.no_grad():
                adamw(
                    self.parameters, [gradient.contiguous() for gradient in gradients], self.means, self.squares, [],
                    self.counts,
                    fused=True, grad_scale=loss.new_tensor(max(1, norm / MAX_GRADIENT), dtype=torch.float32),
                    amsgrad=False,
                    beta1=0.9, beta2=0.98, lr=self.schedule.at(done), weight_decay=self.schedule.weight_decay,
                    eps=1e-8, maximize=False,
                )  # fmt: skip
            yield loss.item()
        self.network.eval()

    def state(self) -> dict[str, Tensor]:
        """The live tensors of the network and the optimiser."""
        own = {f"optimiser.{at}": tensor for at, tensor in enumerate([*self.means, *self.squares, *self.counts])}
        return own | {f"network.{name}": tensor for name, tensor in self.network.state_dict().items()}

    def restore(self, saved: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(saved[name])


def spread(batches: list[Batch], epoch: int = 0, epochs: int = 1) -> Iterator[tuple[float, Batch]]:
    """One epoch's batches, placed evenly in a run of `epochs`."""
    return (((epoch + index / len(batches)) / epochs, batch) for index, batch in enumerate(batches))
