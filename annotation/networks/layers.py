"""The layers of a pretrained network, run straight from its safetensors file."""

import re
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from annotation.networks.device import Device
from annotation.networks.int8 import Int8Linear, has_int8
from schemas.errors import ModelError


class Layers:
    """The tensors whose names start with `prefix`, on a device and in its number format.

    Linear layers whose names match the pattern `int8` are quantised, on the processors where that is faster.
    """

    def __init__(self, file: Path, device: Device, prefix: str = "", int8: str | None = None) -> None:
        self.device, self.tensors, self.quantised = device, dict[str, Tensor](), dict[str, Int8Linear]()
        try:
            with safe_open(file, "pt", backend="pread") as stored:  # a mapped file would count twice in memory
                for name in (key.removeprefix(prefix) for key in stored.offset_keys() if key.startswith(prefix)):
                    tensor, (layer, _, part) = stored.get_tensor(prefix + name), name.rpartition(".")
                    if int8 and part == "weight" and re.search(int8, layer):
                        self.add_linear(layer, tensor)
                    else:
                        self.tensors[name] = tensor.to(device.place, device.dtype)
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{file}: cannot be read as weights. Download or copy it again.") from error

    def add_linear(self, name: str, weight: Tensor) -> None:
        """Keep a linear layer's weights, in int8 where that is faster."""
        if has_int8(self.device):
            self.quantised[name] = Int8Linear(weight)
        else:
            self.tensors[f"{name}.weight"] = weight.to(self.device.place, self.device.dtype)

    def __getitem__(self, name: str) -> Tensor:
        return self.tensors[name]

    def linear(self, name: str, states: Tensor) -> Tensor:
        """Apply a linear layer. A convolution counts as one, over its windows."""
        bias = self.tensors.get(f"{name}.bias")
        if name in self.quantised:
            return self.quantised[name](states, bias)
        return functional.linear(states.to(self.device.dtype), self[f"{name}.weight"].flatten(1), bias)

    def norm(self, name: str, states: Tensor) -> Tensor:
        return functional.layer_norm(states, states.shape[-1:], self[f"{name}.weight"], self[f"{name}.bias"])

    def by_head(self, name: str, states: Tensor, heads: int) -> Tensor:
        """Project [frames, width] states to [heads, frames, width // heads]."""
        return self.linear(name, states).view(len(states), heads, -1).transpose(0, 1)


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return the [frames, width] result of attention over [heads, frames, width // heads] inputs."""
    heads = 2**19 // (query.shape[1] * keys.shape[1])  # so many heads' scores fit into the processor's cache
    # torch's fused attention is faster only on a GPU, or for float32 scores that overflow the cache.
    if query.is_cuda or (not heads and query.dtype == torch.float32):
        bias = None if bias is None else bias.to(query.dtype)
        mixed = [functional.scaled_dot_product_attention(query[None], keys[None], values[None], bias)[0]]
    else:
        query, mixed = query * query.shape[-1] ** -0.5, []
        for first in range(0, len(query), heads or 1):
            group = slice(first, first + (heads or 1))
            scores = torch.bmm(query[group], keys[group].transpose(1, 2))
            mixed.append(torch.bmm((scores if bias is None else scores.add_(bias[group])).softmax(-1), values[group]))
    return torch.cat(mixed).transpose(0, 1).flatten(1)
