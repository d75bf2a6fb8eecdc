"""A voice as a direction: the mean and spread of its spectrum, projected so that speakers differ most."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from annotation.acoustics.arrays import Floats
from annotation.acoustics.frontend import BANDS, log_mel
from annotation.acoustics.network import WEIGHTS
from schemas.clock import FRAME

VOICE_WIDTH = 96
QUIET_SHARE = 0.35  # of a stretch's frames; they hold more of the room than of the voice


def spectrum_shapes(wave: Floats) -> NDArray[np.float16]:
    """[frames, bands] log mel spectra without their level."""
    count = len(wave) // FRAME
    mel = log_mel(wave)[: 2 * count].reshape(count, 2, BANDS).mean(1)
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
