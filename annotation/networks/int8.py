"""Linear layers in 8-bit integers, which x86 processors multiply twice as fast as bf16 and in half the memory."""

import platform
from functools import cache

import numpy as np
import scipy.linalg
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.audio.arrays import Floats
from annotation.networks.compiled import compiled
from annotation.networks.device import Device, has_instructions

ZERO = 128  # the unsigned byte that stands for 0
BLOCK = 128  # inputs that are mixed by one Hadamard rotation


def has_int8(device: Device) -> bool:
    return device.place.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")


@cache
def _largest_weight() -> int:
    """Return the largest quantised weight. Without VNNI, products are summed in 16 bits and need one bit spare."""
    return 127 if has_instructions("avx512_vnni", "avx_vnni") else 63


@compiled(fastmath=True)
def _quantise(bits: NDArray[np.uint16], largest: int) -> tuple[NDArray[np.uint8], Floats]:
    """Return rows of bf16 numbers, given by their bits, as bytes around ZERO, and the scale of each row."""
    rows, scales = np.empty(bits.shape, np.uint8), np.empty(len(bits), np.float32)
    wide = np.empty(bits.shape[1] + 1, np.uint32)  # a row as float32, and last its largest magnitude
    values = wide.view(np.float32)
    for row in range(len(bits)):
        peak = np.uint32(1 << 28)  # a tiny number, so that a row of zeros has a scale
        for at in range(bits.shape[1]):
            wide[at] = np.uint32(bits[row, at]) << 16
            peak = max(peak, np.uint32(wide[at] & 0x7FFFFFFF))
        wide[-1] = peak
        scales[row] = values[-1] / np.float32(largest)
        factor = np.float32(1) / scales[row]
        for at in range(bits.shape[1]):
            rows[row, at] = np.int32(values[at] * factor + np.float32(ZERO + 0.5))
    return rows, scales


def _quantised(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    found, scales = _quantise(rows.bfloat16().contiguous().view(torch.uint16).numpy(), largest)
    return torch.from_numpy(found), torch.from_numpy(scales)


@cache
def _hadamard(dtype: torch.dtype) -> Tensor:
    return torch.from_numpy(scipy.linalg.hadamard(BLOCK)).to(dtype)


class Int8Linear:
    """A linear layer in int8, with a scale for each row of the weights and for each row of the input.

    The wide inner states of a feed-forward layer have a few huge values, which would leave no bits for the others. They
    are first spread out by a rotation, which is undone in the weights.
    """

    def __init__(self, weight: Tensor, dtype: torch.dtype) -> None:
        self.rotation = _hadamard(dtype) if weight.shape[1] > weight.shape[0] else None
        rows, self.scales = _quantised(self._rotated(weight.flatten(1).to(dtype)), _largest_weight())
        self.scales /= 1 if self.rotation is None else BLOCK
        self.packed = torch.ops.onednn.qlinear_prepack(rows.bitwise_xor_(ZERO).view(torch.int8), None)
        self.zeros = torch.zeros(len(rows), dtype=torch.long)

    def _rotated(self, rows: Tensor) -> Tensor:
        return rows if self.rotation is None else (rows.reshape(-1, BLOCK) @ self.rotation).view(rows.shape)

    def __call__(self, states: Tensor, bias: Tensor | None) -> Tensor:
        rows, scales = _quantised(self._rotated(states), 127)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, states.dtype, "none", [], ""
        )
        scales = scales.to(states.dtype)[:, None]
        return products.mul_(scales) if bias is None else torch.addcmul(bias, products, scales, out=products)
