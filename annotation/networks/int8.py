"""Linear layers in 8-bit integers, which x86 processors multiply twice as fast as bf16 and in half the memory."""

import platform
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.audio.arrays import Floats
from annotation.networks.compiled import compiled
from annotation.networks.device import Device, has_instructions

ZERO = 128  # the unsigned byte that stands for 0
MIXED = 64  # the size of the Hadamard transform, which is done as three radix-4 passes


def has_int8(device: Device) -> bool:
    return device.place.type == "cpu" and platform.machine().lower() in ("x86_64", "amd64")


@cache
def _largest_weight() -> int:
    """Return the largest quantised weight. Without VNNI, products are summed in 16 bits and need one bit spare."""
    return 127 if has_instructions("avx512_vnni", "avx_vnni") else 63


@compiled(fastmath=True)
def _rotate(values: Floats) -> None:
    """Apply a Hadamard transform in place to each set of MIXED values that lie equally far apart."""
    for stride in (len(values) // 4, len(values) // 16, len(values) // MIXED):
        for start in range(0, len(values), 4 * stride):
            a, b, c, d = (
                values[start:],
                values[start + stride :],
                values[start + 2 * stride :],
                values[start + 3 * stride :],
            )
            for at in range(stride):
                sums, gaps = (a[at] + b[at], c[at] + d[at]), (a[at] - b[at], c[at] - d[at])
                a[at], b[at], c[at], d[at] = sums[0] + sums[1], gaps[0] + gaps[1], sums[0] - sums[1], gaps[0] - gaps[1]


@compiled(fastmath=True)
def _quantise(bits: NDArray[np.unsignedinteger], largest: int, rotate: bool) -> tuple[NDArray[np.uint8], Floats]:
    """Return rows of bf16 or float32 numbers, given by their bits, as bytes around ZERO, and the scale of each row."""
    rows, scales = np.empty(bits.shape, np.uint8), np.empty(len(bits), np.float32)
    wide = np.empty(bits.shape[1] + 1, np.uint32)  # a row as float32, and last its largest magnitude
    values = wide.view(np.float32)
    for row in range(len(bits)):
        for at in range(bits.shape[1]):
            wide[at] = np.uint32(bits[row, at]) << (32 - 8 * bits.itemsize)
        if rotate:
            _rotate(values[:-1])
        peak = np.uint32(1 << 28)  # a tiny number, so that a row of zeros has a scale
        for at in range(bits.shape[1]):
            peak = max(peak, np.uint32(wide[at] & 0x7FFFFFFF))
        wide[-1] = peak
        scales[row] = values[-1] / np.float32(largest)
        factor = np.float32(1) / scales[row]
        for at in range(bits.shape[1]):
            rows[row, at] = np.int32(values[at] * factor + np.float32(ZERO + 0.5))
    return rows, scales


def _quantised(rows: Tensor, largest: int, rotate: bool) -> tuple[Tensor, Tensor]:
    bits = rows.view(torch.uint16) if rows.dtype == torch.bfloat16 else rows.float().view(torch.uint32)
    found, scales = _quantise(np.ascontiguousarray(bits.numpy()), largest, rotate)
    return torch.from_numpy(found), torch.from_numpy(scales)


class Int8Linear:
    """A linear layer in int8, with a scale for each row of the weights and for each row of the input.

    A layer with more inputs than outputs sees a few huge values, which would leave no bits for the others. Its
    inputs are first spread out by a rotation, which is undone in the weights.
    """

    def __init__(self, weight: Tensor) -> None:
        outputs, inputs = weight.flatten(1).shape
        self.rotates = inputs > outputs and inputs % MIXED == 0
        rows, self.scales = _quantised(weight.flatten(1), _largest_weight(), self.rotates)
        self.scales /= MIXED if self.rotates else 1
        self.packed = torch.ops.onednn.qlinear_prepack(rows.bitwise_xor_(ZERO).view(torch.int8), None)
        self.zeros = torch.zeros(len(rows), dtype=torch.long)

    def __call__(self, states: Tensor, bias: Tensor | None) -> Tensor:
        rows, scales = _quantised(states, 127, self.rotates)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, states.dtype, "none", [], ""
        )
        scales = scales.to(states.dtype)[:, None]
        return products.mul_(scales) if bias is None else torch.addcmul(bias, products, scales, out=products)
