"""A voice as a direction: the mean and spread of its spectrum, projected so that speakers differ most."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from torch import Tensor

from annotation.acoustics.arrays import Floats
from annotation.acoustics.frontend import BANDS
from annotation.acoustics.network import WEIGHTS

VOICE_WIDTH = 96
QUIET_SHARE = 0.35  # of a stretch's frames; they hold more of the room than of the voice


def spectrum_shapes(mel: Tensor) -> NDArray[np.float16]:
    """[frames, bands] from log mel spectra at twice that rate: the same without their level."""
    mel = mel[: len(mel) // 2 * 2].reshape(-1, 2, BANDS).mean(1)
    return (mel - mel.mean(1, keepdim=True)).half().numpy()


def statistics(shapes: NDArray[np.float16], levels: Floats) -> Floats:
    loud = shapes[np.argsort(levels, kind="stable")[int(QUIET_SHARE * len(levels)) :]].astype(np.float32)
    return np.concatenate([loud.mean(0), loud.std(0)])


@cache
def _projection() -> dict[str, Floats]:
    return load_file(WEIGHTS / "voices.safetensors")


def voice(shapes: NDArray[np.float16], levels: Floats) -> Floats:
    """A unit vector for a stretch of speech of at least one frame."""
    direction = (statistics(shapes, levels) - _projection()["mean"]) @ _projection()["axes"]
    return np.asarray(direction / (np.linalg.norm(direction) + 1e-9), np.float32)
