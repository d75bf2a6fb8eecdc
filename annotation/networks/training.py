"""The one loop that trains networks."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Generic, TypeVar

from torch import Tensor, nn
from torch.optim import AdamW

from annotation.networks.device import Device

Batch = TypeVar("Batch")
MAX_GRADIENT = 5.0  # the norm to which gradients are clipped
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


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
    """The training loop of one network, by AdamW with clipped gradients."""

    def __init__(self, network: nn.Module, loss: Callable[[Batch], Tensor], schedule: Schedule, device: Device) -> None:
        self.network, self.loss, self.schedule, self.device = network.to(device.place), loss, schedule, device
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.optimiser = AdamW(self.parameters, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)

    def steps(self, batches: Iterable[tuple[float, Batch]]) -> Iterator[float]:
        """Learn from each batch, given with the share of the whole run that is done before it, and yield its loss."""
        self.network.train()
        for done, batch in batches:
            with self.device.autocast():
                loss = self.loss(batch)
            self.optimiser.zero_grad()
            loss.backward()
            gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
            excess = max(1, float(nn.utils.get_total_norm(gradients, foreach=True)) / MAX_GRADIENT)
            for gradient in gradients if excess > 1 else ():
                gradient /= excess
            self.optimiser.param_groups[0]["lr"] = self.schedule.at(done)
            self.optimiser.step()
            yield loss.item()
        self.network.eval()

    def state(self) -> dict[str, Tensor]:
        """Return the tensors of the network and the optimiser, for a checkpoint."""
        moments = (self.optimiser.state[parameter][name] for name in _MOMENTS for parameter in self.parameters)
        tensors = {f"optimiser.{at}": tensor for at, tensor in enumerate(moments)}
        return tensors | {f"network.{name}": tensor for name, tensor in self.network.state_dict().items()}

    def restore(self, saved: Mapping[str, Tensor]) -> None:
        self.network.load_state_dict({name: saved[f"network.{name}"] for name in self.network.state_dict()})
        for at, (name, parameter) in enumerate(product(_MOMENTS, self.parameters)):
            self.optimiser.state[parameter][name] = saved[f"optimiser.{at}"].to(parameter.device)


def with_progress(batches: list[Batch], epoch: int = 0, epochs: int = 1) -> Iterator[tuple[float, Batch]]:
    """Pair each of an epoch's batches with the share of a run of `epochs` that is done before it."""
    return (((epoch + index / len(batches)) / epochs, batch) for index, batch in enumerate(batches))
