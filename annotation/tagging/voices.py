"""The speaker embedding of a stretch of speech, from three views of it whose mistakes differ.

An x-vector network hears the voice through any channel. The mean and spread of the spectrum hold the microphone and the
room too. The mean of Whisper's early layers, where the acoustic model has them, is the best single view.
"""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

from annotation.acoustics.encoders import voice_projections
from annotation.acoustics.kinds import VOICE_WIDTH, WEIGHTS
from annotation.audio.arrays import Audio, Floats, Mask, to_float
from annotation.audio.chunks import loudness
from annotation.audio.features import log_mel, spectrum_shapes
from annotation.networks.device import choose_device
from annotation.tagging.likeness import joined
from annotation.tagging.voice_network import VoiceNetwork
from schemas.clock import FRAME, frames

Halves = NDArray[np.float16]
QUIET_SHARE = 0.35  # of a stretch's frames; they hold more of the room than of the voice
SOUNDING = 30  # dB below a stretch's peak; what is quieter is a pause
LONGEST, STEP = frames(12), frames(0.5)  # the network hears at most so much, in such steps, for few compiled shapes


def spectrum_statistics(shapes: Halves, levels: Floats) -> Floats:
    loud = shapes[np.argsort(levels, kind="stable")[int(QUIET_SHARE * len(levels)) :]].astype(np.float32)
    return np.concatenate([loud.mean(0), loud.std(0)])


def sounding(levels: Floats) -> Mask:
    return np.asarray(levels > levels.max() - SOUNDING)


@cache
def _network() -> VoiceNetwork:
    network = VoiceNetwork()
    network.load_state_dict(load_file(WEIGHTS / "voice-network.safetensors"), strict=False)  # it has no step counts
    return network.eval().requires_grad_(False)


def embed_voice(shapes: Halves, levels: Floats, encoded: Halves) -> Floats:
    """Return the embedding of at least one frame of speech, given its spectra, levels and encoder's voice features."""
    first, last = np.flatnonzero(sounding(levels))[[0, -1]]
    heard = first + np.arange(min(-(-(last + 1 - first) // STEP) * STEP, LONGEST)) % (last + 1 - first)
    with choose_device("cpu").autocast():
        learned = _network()(torch.from_numpy(shapes[heard]).float()[None], torch.from_numpy(levels[heard])[None])[0]
    spectrum = spectrum_statistics(shapes, levels) - voice_projections()["spectrum.mean"]
    early = encoded[sounding(levels)].mean(0, dtype=np.float32)
    return joined(learned.float().numpy(), spectrum @ voice_projections()["spectrum.axes"], early)


def embed_clip(clip: Audio) -> Floats:
    """Return the embedding of a clip without the encoder's view, which would take ten times as long."""
    clip = np.pad(clip, (0, -len(clip) % FRAME + FRAME))
    levels = loudness(clip)
    return embed_voice(
        spectrum_shapes(log_mel(to_float(clip))), levels, np.zeros((len(levels), VOICE_WIDTH), np.float16)
    )
