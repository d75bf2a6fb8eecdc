"""Names for the arrays that pass between stages, and runs in a mask."""

import numpy as np
from numpy.typing import NDArray

from schemas.clock import Span

Audio = NDArray[np.int16]  # [samples], 16 kHz mono
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Mask = NDArray[np.bool_]

FULL_SCALE = 32768


def to_float(audio: Audio) -> Floats:
    return audio.astype(np.float32) / np.float32(FULL_SCALE)


def to_audio(wave: Floats) -> Audio:
    audio: Audio = np.clip(np.rint(wave * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    return audio


def runs(mask: Mask, bridge: int = 0) -> list[Span]:
    """Return the stretches where `mask` holds, joined over gaps of at most `bridge`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    if not len(edges):
        return []
    starts, ends = edges[::2], edges[1::2]
    apart = starts[1:] - ends[:-1] > bridge
    return list(map(Span, starts[np.r_[True, apart]].tolist(), ends[np.r_[apart, True]].tolist()))
