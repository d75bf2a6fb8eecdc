"""Audio to features every 20 ms: Whisper's encoder, or the bare spectrum for the built-in model."""

from pathlib import Path
from typing import Protocol

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.arrays import Floats
from annotation.acoustics.device import Device
from annotation.acoustics.frontend import BANDS, log_mel
from schemas.clock import FRAME
from schemas.errors import ModelError

WHISPER = "openai/whisper-base"
WIDTH, HEADS = 512, 8
TAPS = (
    2,
    4,
    5,
)  # the layers whose outputs are the features; the sixth and last adds a fifth to the time and little else
SHAPE_STEP = 16  # frames; lengths are rounded up to this, because oneDNN compiles a kernel for every new shape


class Encoder(Protocol):
    width: int

    def __call__(self, wave: Floats) -> Tensor:
        """[samples // 320, width] features of at most 30 s of audio."""


class Spectrum:
    """Pairs of log mel frames, less their mean."""

    width = 2 * BANDS

    def __init__(self, device: Device) -> None:
        self.device = device

    def __call__(self, wave: Floats) -> Tensor:
        mel = log_mel(wave)[: len(wave) // FRAME * 2]
        return (3 * (mel - mel.mean(0))).reshape(-1, self.width).to(self.device.place, self.device.dtype)


class Whisper:
    """Whisper-base's encoder, run on the real length of the audio and not on 30 s of padding."""

    width = WIDTH * len(TAPS)

    def __init__(self, file: Path, device: Device) -> None:
        self.device = device
        try:
            with safe_open(file, "pt") as tensors:
                names = [name for name in tensors.keys() if name.startswith("model.encoder.")]  # noqa: SIM118
                self.weights = {
                    name.removeprefix("model.encoder."): tensors.get_tensor(name).to(device.place, device.dtype)
                    for name in names
                }
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{file}: cannot be read as weights. Copy it again from {WHISPER}.") from error
        if self.weights.get("conv1.weight", torch.empty(0)).shape != (WIDTH, BANDS, 3):
            raise ModelError(f"{file}: not the encoder of {WHISPER}, the only one that the shipped head fits.")
        for name in ("conv1.weight", "conv2.weight"):
            self.weights[name] = self.weights[name].transpose(1, 2).flatten(1).contiguous()

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def _norm(self, name: str, states: Tensor) -> Tensor:
        return functional.layer_norm(states, (WIDTH,), self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _convolve(self, name: str, states: Tensor, stride: int) -> Tensor:
        windows = functional.pad(states, (0, 0, 1, 1)).unfold(0, 3, stride).transpose(1, 2).flatten(1)
        return functional.gelu(self._linear(name, windows))

    def _layer(self, name: str, states: Tensor) -> Tensor:
        normed = self._norm(f"{name}.self_attn_layer_norm", states)
        query, key, value = (
            self._linear(f"{name}.self_attn.{part}_proj", normed).unflatten(1, (HEADS, -1)).transpose(0, 1)
            for part in "qkv"
        )
        attention = torch.bmm(query * (WIDTH // HEADS) ** -0.5, key.transpose(1, 2)).softmax(-1)
        states = states + self._linear(
            f"{name}.self_attn.out_proj", torch.bmm(attention, value).transpose(0, 1).flatten(1)
        )
        hidden = functional.gelu(self._linear(f"{name}.fc1", self._norm(f"{name}.final_layer_norm", states)))
        return states + self._linear(f"{name}.fc2", hidden)

    @torch.no_grad()
    def __call__(self, wave: Floats) -> Tensor:
        count = len(wave) // FRAME
        mel = log_mel(wave)[: 2 * count]
        mel = functional.pad(mel, (0, 0, 0, 2 * (-count % SHAPE_STEP)), value=float(mel.min()))
        states = self._convolve("conv2", self._convolve("conv1", mel.to(self.device.place, self.device.dtype), 1), 2)
        states = states + self.weights["embed_positions.weight"][: len(states)]
        tapped = []
        for layer in range(max(TAPS)):
            states = self._layer(f"layers.{layer}", states)
            if layer + 1 in TAPS:
                tapped.append(functional.layer_norm(states[:count], (WIDTH,)))
        return torch.cat(tapped, dim=1)


def find_whisper(source: str) -> Path:
    """The weights in a folder, or those of a model on the hub, which are downloaded once."""
    if Path(source).is_dir():
        return Path(source) / "model.safetensors"
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(source, "model.safetensors")
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(source, "model.safetensors"))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise ModelError(
            f"The encoder {source} cannot be downloaded ({type(error).__name__}). Either put model.safetensors of "
            f"{WHISPER} in a folder and pass --acoustic-model FOLDER, or pass --acoustic-model builtin, "
            "which needs no download but sends more to review."
        ) from error
