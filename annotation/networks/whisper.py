"""The encoder of any Whisper model, which runs on audio of any length up to 30 s."""

from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from torch import Tensor
from torch.nn import functional

from annotation.networks.device import Device
from annotation.networks.layers import Layers, attend
from schemas.errors import ModelError

HEAD_WIDTH = 64  # in every size of Whisper
LARGE_LAYERS = r"(_proj|fc[12])$"


class WhisperLayers(Layers):
    """What the layers of Whisper's encoder and decoder have in common."""

    def projected(self, name: str, states: Tensor, parts: str) -> list[Tensor]:
        """Return an attention layer's queries, keys and values by head, as `parts` names them with q, k and v."""
        return [self.by_head(f"{name}.{part}_proj", states, states.shape[1] // HEAD_WIDTH) for part in parts]

    def feed_forward(self, name: str, states: Tensor) -> Tensor:
        hidden = functional.gelu(self.linear(f"{name}.fc1", self.norm(f"{name}.final_layer_norm", states)))
        return states + self.linear(f"{name}.fc2", hidden)

    @property
    def names(self) -> list[str]:
        """The names of the transformer layers, in order."""
        return list(takewhile(lambda name: f"{name}.fc1.bias" in self.tensors, (f"layers.{n}" for n in count())))


class WhisperEncoder(WhisperLayers):
    def __init__(self, file: Path, device: Device, int8: bool = False) -> None:
        super().__init__(file, device, "model.encoder.", LARGE_LAYERS if int8 else None)
        if "conv1.weight" not in self.tensors:
            raise ModelError(f"{file}: these are not the weights of a Whisper model.")
        self.bands = self["conv1.weight"].shape[1]
        for name in ("conv1.weight", "conv2.weight"):
            self.tensors[name] = self[name].transpose(1, 2).contiguous()
        if int8:
            self.add_linear("conv2", self.tensors.pop("conv2.weight"))

    def _convolve(self, name: str, states: Tensor, stride: int) -> Tensor:
        windows = functional.pad(states, (0, 0, 1, 1)).unfold(0, 3, stride).transpose(1, 2).flatten(1)
        return functional.gelu(self.linear(name, windows))

    def outputs(self, mel: Tensor) -> Iterator[Tensor]:
        """Yield the [frames, width] output of each layer in turn, given a [2 * frames, bands] log mel spectrum."""
        states = self._convolve("conv2", self._convolve("conv1", mel.to(self.device.place, self.device.dtype), 1), 2)
        states = states + self["embed_positions.weight"][: len(states)]
        for name in self.names:
            normed = self.norm(f"{name}.self_attn_layer_norm", states)
            attended = attend(*self.projected(f"{name}.self_attn", normed, "qkv"))
            yield (states := self.feed_forward(name, states + self.linear(f"{name}.self_attn.out_proj", attended)))
