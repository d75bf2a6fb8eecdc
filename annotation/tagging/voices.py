"""A voice as a direction: the mean and spread of its spectrum, projected so that speakers differ most."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from annotation.acoustics.kinds import WEIGHTS
from annotation.audio.arrays import Floats

VOICE_WIDTH = 96
QUIET_SHARE = 0.35  # of a stretch's frames; they hold more of the room than of the voice


def statistics(shapes: NDArray[np.float16], levels: Floats) -> Floats:
    loud = shapes[np.argsort(levels, kind="stable")[int(QUIET_SHARE * len(levels)) :]].astype(np.float32)
    return np.concatenate([loud.mean(0), loud.std(0)])


@cache
def _projection() -> dict[str, Floats]:
    return load_file(WEIGHTS / "voices.safetensors")


def embed_voice(shapes: NDArray[np.float16], levels: Floats) -> Floats:
    """Return a unit vector for a stretch of speech of at least one frame."""
    direction = (statistics(shapes, levels) - _projection()["mean"]) @ _projection()["axes"]
    return np.asarray(direction / (np.linalg.norm(direction) + 1e-9), np.float32)
