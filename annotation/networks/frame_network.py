"""The convolutional network that turns features into scores for each frame, and its file."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Shape:
    inputs: int
    width: int
    dilations: tuple[int, ...]
    outputs: int


class FrameNetwork(nn.Module):
    """A residual network from [frames, inputs] to [frames, outputs]. It convolves by matrix products, fast in bf16."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.reach = sum(shape.dilations)  # frames on each side that an output depends on
        self.project = nn.Linear(shape.inputs, shape.width)
        self.blocks = nn.ModuleList(nn.Linear(3 * shape.width, shape.width) for _ in shape.dilations)
        self.output = nn.Linear(shape.width, shape.outputs)

    def forward(self, features: Tensor) -> Tensor:
        return self.score(self.project(features))

    def score(self, states: Tensor) -> Tensor:
        """Run the layers that come after `project`."""
        for block, step in zip(self.blocks, self.shape.dilations, strict=True):
            padded = functional.pad(functional.layer_norm(states, (self.shape.width,)), (0, 0, step, step))
            window = torch.cat([padded[: -2 * step], padded[step:-step], padded[2 * step :]], dim=1)
            states = states + functional.gelu(block(window))
        logits: Tensor = self.output(functional.layer_norm(states, (self.shape.width,)))
        return logits


def save_network(network: FrameNetwork, path: Path) -> None:
    tensors = {name: tensor.detach().cpu().half() for name, tensor in network.state_dict().items()}
    save_file(tensors, path, {"shape": msgspec.json.encode(network.shape).decode()})


def load_network(path: Path) -> FrameNetwork:
    with safe_open(path, "pt") as file, torch.device("meta"):
        network = FrameNetwork(msgspec.json.decode(file.metadata()["shape"], type=Shape))
    network.load_state_dict({name: tensor.float() for name, tensor in load_file(path).items()}, assign=True)
    return network.eval()
