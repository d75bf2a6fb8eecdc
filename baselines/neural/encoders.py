"""The frozen encoders that `--model encoder` learns on: Whisper-base's, or that of a large recogniser."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.encoders import WhisperFeatures, require_whisper_base
from annotation.audio.arrays import Floats
from annotation.audio.features import log_mel
from annotation.networks.device import Device
from annotation.networks.hub import PARAKEET, WHISPER_BASE, find_whisper, missing_megabytes
from annotation.networks.layers import Layers
from annotation.networks.whisper import WhisperEncoder
from annotation.recognisers.catalogue import default_recogniser, find_recogniser, is_whisper_base_size
from annotation.recognisers.conformer import SUBSAMPLING, Conformer
from annotation.recognisers.parakeet import LARGE_LAYERS
from g2p.definition import Language
from schemas.clock import FRAME, frames
from schemas.progress import Progress

LONGEST = frames(12)  # of audio that is encoded at once
ENOUGH_SECONDS = 20 * 60  # of training speech for a new head; with less, the shipped one on Whisper-base does better
DEPTHS = (5 / 6, 1)  # the layers whose outputs are the features, as shares of a large encoder
CONFORMER_STEPS = 3  # for each of its states, since 80 ms is longer than a quick phone


class FrozenEncoder(NamedTuple):
    encode: Callable[[Floats], Tensor]  # at most LONGEST frames of audio, to [states, width]
    frames: int = 1  # of 20 ms in a state
    steps: int = 1  # that the network makes of a state


def is_base(source: str | None) -> bool:
    """Return whether a source is Whisper-base, on which the head starts from the shipped one."""
    if source in (None, WHISPER_BASE):
        return True
    return bool(source and Path(source).is_dir() and is_whisper_base_size(Path(source)))


def chosen_encoder(source: str | None, language: Language, seconds: float) -> str | None:
    """Return the encoder for so many seconds of training speech. None is Whisper-base."""
    if source:
        return str(Path(source).resolve()) if Path(source).is_dir() else source
    return PARAKEET if default_recogniser(language) == PARAKEET and seconds >= ENOUGH_SECONDS else None


def fetch(source: str | None, language: Language, progress: Progress) -> None:
    """Download an encoder if need be, and refuse one that cannot serve, before any work is done."""
    if size := missing_megabytes(source or WHISPER_BASE):
        progress.say(f"Downloading {source or WHISPER_BASE} ({size:,} MB), once.")
    require_whisper_base(source) if is_base(source) else find_recogniser(source or "", language)


def _tapped(outputs: Callable[[Floats], Iterator[Tensor]], layers: int) -> Callable[[Floats], Tensor]:
    @torch.no_grad()
    def encode(wave: Floats) -> Tensor:
        states = list(islice(outputs(wave), layers))
        taps = (states[round(depth * layers) - 1].float() for depth in DEPTHS)
        return torch.cat([functional.layer_norm(tap, tap.shape[1:]) for tap in taps], 1)

    return encode


def load_encoder(source: str | None, language: Language, device: Device) -> FrozenEncoder:
    if not source or is_base(source):
        return FrozenEncoder(WhisperFeatures(find_whisper(source or WHISPER_BASE), device))
    files = find_recogniser(source, language)
    if files.kind == "whisper":
        whisper = WhisperEncoder(files.weights, device, int8=True)

        def outputs(wave: Floats) -> Iterator[Tensor]:
            return whisper.outputs(log_mel(wave[: len(wave) // FRAME * FRAME], whisper.bands))

        return FrozenEncoder(_tapped(outputs, len(whisper.names)))
    conformer = Conformer(Layers(files.weights, device, int8=LARGE_LAYERS), 2 * LONGEST + SUBSAMPLING)
    return FrozenEncoder(_tapped(conformer.outputs, len(conformer.names)), SUBSAMPLING // 2, CONFORMER_STEPS)
