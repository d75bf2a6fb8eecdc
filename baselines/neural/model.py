"""A trained network as a folder of safetensors and JSON, and running it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from msgspec import Struct
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from annotation.networks.ctc import ctc_loss
from annotation.networks.device import Device
from annotation.networks.hub import public_name
from baselines.folder import FORMAT, WEIGHTS_FILE, read_json
from baselines.neural.labels import UNKNOWN
from baselines.neural.networks import new_network
from baselines.neural.options import TrainOptions
from schemas.errors import CorpusError

AT_ONCE = 16  # examples in a batch when nothing is learned


class Epoch(Struct, frozen=True):
    epoch: int
    train_cost: float  # CTC cost of a sentence, on average
    dev_cost: float
    dev_ler: float
    seconds: float  # since training began


class NetworkInfo(Struct, frozen=True, kw_only=True):
    """The settings, labels and learning curve of a network, as its model.json has them."""

    format: int = FORMAT
    options: TrainOptions
    language: str
    release: str  # the name and version of what it learned from
    release_sha256: str  # of that release's train.jsonl
    inputs: int
    labels: list[str]
    steps: int = 1  # of output for each row of input
    convolves: bool = False  # an LSTM has convolutions before its first layer
    epochs: list[Epoch] = []

    def network(self) -> nn.Module:
        """Return an untrained network of this shape."""
        return new_network(self.inputs, self.options, len(self.labels), self.steps, self.convolves)

    @property
    def best(self) -> Epoch:
        return min(self.epochs, key=lambda epoch: (epoch.dev_ler, epoch.dev_cost))

    @property
    def title(self) -> str:
        on = f" on {public_name(self.options.encoder)}" if self.options.encoder else ""
        return f"{self.options.model} {self.options.layers} × {self.options.units}{on}, {self.options.labels}"

    @property
    def summary(self) -> str:
        return f"{self.title}; dev LER {self.best.dev_ler:.2f}% at epoch {self.best.epoch}"


@dataclass
class CtcModel:
    description: NetworkInfo
    network: nn.Module
    device: Device

    def __post_init__(self) -> None:
        self._index = {label: at for at, label in enumerate(self.description.labels)}

    def indices(self, labels: Iterable[str]) -> list[int]:
        return [self._index.get(label, self._index[UNKNOWN]) for label in labels]

    def logits(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        with self.device.autocast():
            outputs: Sequence[Tensor] = self.network(
                [rows.to(self.device.place, self.device.dtype) for rows in examples]
            )
        return outputs

    def read(self, logits: Tensor) -> list[str]:
        """Return the labels of the best path."""
        return [self.description.labels[at] for at in logits.argmax(1).unique_consecutive().tolist() if at]

    @torch.no_grad()
    def test(
        self, examples: Sequence[Tensor], references: Sequence[Sequence[str]]
    ) -> Iterator[tuple[list[str], float]]:
        """Yield what is recognised in each example, and the cost of its reference."""
        for logits, reference in zip(self.logits(examples), references, strict=True):
            yield self.read(logits), float(ctc_loss([logits], [self.indices(reference)]))


def load_ctc_model(folder: Path, device: Device) -> CtcModel:
    description = read_json(folder, NetworkInfo)
    network = description.network()
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise CorpusError(f"{folder / WEIGHTS_FILE}: missing or damaged. Copy the model again.") from error
    return CtcModel(description, network.to(device.place).eval(), device)
