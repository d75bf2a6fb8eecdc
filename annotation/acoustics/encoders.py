"""Audio to features every 20 ms: Whisper's encoder, or the bare spectrum for the built-in model."""

import hashlib
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Protocol

import torch
from safetensors.numpy import load_file
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.kinds import WEIGHTS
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
VOICE_TAPS = (1, 2)  # the layers that tell most of the speaker
SHAPE_STEP = 16  # frames; lengths are rounded up to this, because oneDNN compiles a kernel for every new shape


class Encoder(Protocol):
    width: int

    def __call__(self, wave: Floats) -> Tensor:
        """Return the [samples // 320, width] features of at most 30 s of audio."""

    def with_voice(self, wave: Floats) -> tuple[Tensor, Tensor | None]:
        """Return those features, and [samples // 320, VOICE_WIDTH] ones for telling voices apart if it has any."""


class SpectrumFeatures:
    """The built-in model's features: pairs of log mel frames, less their mean."""

    width = 2 * BANDS

    def __init__(self, device: Device) -> None:
        self.device = device

    def __call__(self, wave: Floats) -> Tensor:
        mel = log_mel(wave)[: len(wave) // FRAME * 2]
        return (3 * (mel - mel.mean(0))).reshape(-1, self.width).to(self.device.place, self.device.dtype)

    def with_voice(self, wave: Floats) -> tuple[Tensor, None]:
        return self(wave), None


class WhisperFeatures:
    """Features from Whisper-base's encoder, run on the real length of the audio and not on 30 s of padding."""

    width = WIDTH * len(TAPS)

    def __init__(self, file: Path, device: Device, int8: bool = False) -> None:
        self.layers = WhisperEncoder(file, device, int8)
        if self.layers["conv1.weight"].shape != (WIDTH, 3, BANDS):
            raise _other_weights(file)

    @torch.no_grad()
    def taps(self, wave: Floats, *groups: Sequence[int]) -> list[Tensor]:
        """Return for each group of layers their normalised outputs, side by side."""
        count = len(wave) // FRAME
        mel = log_mel(wave)[: 2 * count]
        mel = functional.pad(mel, (0, 0, 0, 2 * (-count % SHAPE_STEP)), value=float(mel.min()))
        outputs = list(islice(self.layers.outputs(mel), max(map(max, groups))))
        return [
            torch.cat([functional.layer_norm(outputs[n - 1][:count], (WIDTH,)) for n in taps], 1) for taps in groups
        ]

    def __call__(self, wave: Floats) -> Tensor:
        return self.taps(wave, TAPS)[0]

    def with_voice(self, wave: Floats) -> tuple[Tensor, Tensor]:
        features, early = self.taps(wave, TAPS, VOICE_TAPS)
        mean, axes = (voice_projections()[f"encoder.{name}"] for name in ("mean", "axes"))
        return features, (early @ torch.from_numpy(axes).to(early)).float().cpu() - torch.from_numpy(mean @ axes)


@cache
def voice_projections() -> dict[str, Floats]:
    """Load the mean and the discriminant axes of the encoder's early layers, and those of a voice's spectrum."""
    return load_file(WEIGHTS / "voices.safetensors")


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
