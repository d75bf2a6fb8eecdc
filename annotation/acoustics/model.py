"""The two acoustic models, behind one interface."""

from dataclasses import dataclass

from annotation.acoustics.device import Device
from annotation.acoustics.encoders import WHISPER, Encoder, Spectrum, Whisper, find_whisper
from annotation.acoustics.kinds import BUILTIN, model_kind
from annotation.acoustics.network import WEIGHTS, FrameNetwork, load_network


@dataclass(frozen=True)
class AcousticModel:
    kind: str
    encoder: Encoder
    phones: FrameNetwork
    sounds: FrameNetwork
    device: Device


def load_model(name: str | None, device: Device) -> AcousticModel:
    """`builtin`, or Whisper-base from a folder or by its name on the hub."""
    kind = model_kind(name)
    encoder: Encoder = Spectrum(device) if kind == BUILTIN else Whisper(find_whisper(name or WHISPER), device)
    phones, sounds = (
        load_network(WEIGHTS / f"{kind}-{job}.safetensors").to(device.place) for job in ("phones", "sounds")
    )
    return AcousticModel(kind, encoder, phones, sounds.to(device.dtype), device)
