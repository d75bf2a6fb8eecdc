"""The two acoustic models, behind one interface."""

from dataclasses import dataclass

from annotation.acoustics.encoders import Encoder, SpectrumFeatures, WhisperFeatures, require_whisper_base
from annotation.acoustics.kinds import BUILTIN, WEIGHTS, model_kind
from annotation.networks.device import Device
from annotation.networks.frame_network import FrameNetwork, load_network
from annotation.networks.hub import WHISPER_BASE, find_whisper


@dataclass(frozen=True)
class AcousticModel:
    kind: str
    encoder: Encoder
    phones: FrameNetwork
    sounds: FrameNetwork
    device: Device


def load_model(name: str | None, device: Device, any_weights: bool = False, int8: bool = False) -> AcousticModel:
    """Load `builtin`, or the model on Whisper-base, which is found in a folder or by its name on the hub.

    `any_weights` admits another encoder of that shape, for a saved model that was trained on it. With `int8` the
    encoder is faster, and its features are slightly less exact.
    """
    kind = model_kind(name)
    if kind != BUILTIN and not any_weights:
        require_whisper_base(name)
    encoder: Encoder = (
        SpectrumFeatures(device)
        if kind == BUILTIN
        else WhisperFeatures(find_whisper(name or WHISPER_BASE), device, int8)
    )
    phones, sounds = (
        load_network(WEIGHTS / f"{kind}-{job}.safetensors").to(device.place) for job in ("phones", "sounds")
    )
    return AcousticModel(kind, encoder, phones, sounds.to(device.dtype), device)
