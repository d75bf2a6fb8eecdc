"""Audio to features every 20 ms: Whisper's encoder, or the bare spectrum for the built-in model."""

import hashlib
from itertools import islice
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from annotation.audio.arrays import Floats
from annotation.audio.features import BANDS, log_mel
from annotation.networks.device import Device
from annotation.networks.hub import WHISPER_BASE, find_whisper
from annotation.networks.layers import Layers
from annotation.networks.whisper import WhisperEncoder
from schemas.clock import FRAME
from schemas.errors import ModelError

ENCODER_SHA256 = "063d1ede86ffd383258859e1c8500a0bac1267d74db1080beb1f00a53801f0f1"  # of its tensors, as float16
WIDTH = 512
TAPS = (2, 4, 5)  # the layers whose outputs are the features; the sixth adds a fifth to the time and little else
SHAPE_STEP = 16  # frames; lengths are rounded up to this, because oneDNN compiles a kernel for every new shape


class Encoder(Protocol):
    width: int

    def __call__(self, wave: Floats) -> Tensor:
        """Return the [samples // 320, width] features of at most 30 s of audio."""


class SpectrumFeatures:
    """The built-in model's features: pairs of log mel frames, less their mean."""

    width = 2 * BANDS

    def __init__(self, device: Device) -> None:
        self.device = device

    def __call__(self, wave: Floats) -> Tensor:
        mel = log_mel(wave)[: len(wave) // FRAME * 2]
        return (3 * (mel - mel.mean(0))).reshape(-1, self.width).to(self.device.place, self.device.dtype)


class WhisperFeatures:
    """Features from Whisper-base's encoder, run on the real length of the audio and not on 30 s of padding."""

    width = WIDTH * len(TAPS)

    def __init__(self, file: Path, device: Device) -> None:
        self.layers = WhisperEncoder(file, device)
        if self.layers["conv1.weight"].shape != (WIDTH, 3, BANDS):
            raise _other_weights(file)

    @torch.no_grad()
    def __call__(self, wave: Floats) -> Tensor:
        count = len(wave) // FRAME
        mel = log_mel(wave)[: 2 * count]
        mel = functional.pad(mel, (0, 0, 0, 2 * (-count % SHAPE_STEP)), value=float(mel.min()))
        outputs = list(islice(self.layers.outputs(mel), max(TAPS)))
        return torch.cat([functional.layer_norm(outputs[tap - 1][:count], (WIDTH,)) for tap in TAPS], dim=1)


def _other_weights(file: Path) -> ModelError:
    return ModelError(f"{file}: not the encoder of {WHISPER_BASE}, the only one that the shipped networks fit.")


def require_whisper_base(source: str | None) -> None:
    """Refuse an encoder that has Whisper-base's shape but other weights, however its file was saved."""
    file = find_whisper(source or WHISPER_BASE)
    layers, digest = Layers(file, Device(torch.device("cpu"), torch.float16), "model.encoder."), hashlib.sha256()
    for name in sorted(layers.tensors):
        digest.update(layers[name].numpy().data)
    if digest.hexdigest() != ENCODER_SHA256:
        raise _other_weights(file)
