"""The acoustic models behind one interface, and what they keep of a recording."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from annotation.acoustics.arrays import Audio, Floats, Ints, runs, to_float
from annotation.acoustics.chunks import chunks_of, loudness, quietness
from annotation.acoustics.device import Device
from annotation.acoustics.encoders import WHISPER, Encoder, Spectrum, Whisper, find_whisper
from annotation.acoustics.inventory import BLANK, UNITS
from annotation.acoustics.network import WEIGHTS, FrameNetwork, load_network
from schemas.clock import FRAME, Span

BUILTIN = "builtin"
FLOOR = -16.0  # no log-probability is lower, so that one frame cannot outweigh a word
BLOCK, BLOCK_STEP = 1024, 64  # frames scored at once, and the step to which shorter blocks are padded
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # `map`, or that of a pool of threads


@dataclass(frozen=True)
class AcousticModel:
    kind: str  # whisper or builtin: which of the shipped weights fit it
    encoder: Encoder
    phones: FrameNetwork
    device: Device


def load_model(name: str | None, device: Device) -> AcousticModel:
    """`builtin`, or Whisper-base from a folder or by its name on the hub."""
    kind = BUILTIN if name == BUILTIN else "whisper"
    encoder: Encoder = Spectrum(device) if name == BUILTIN else Whisper(find_whisper(name or WHISPER), device)
    return AcousticModel(kind, encoder, load_network(WEIGHTS / f"{kind}-phones.safetensors").to(device.place), device)


@dataclass(frozen=True)
class Hearing:
    """A recording after the encoder, by the frame. The encoder's own features are too large to keep."""

    speech: Floats  # probabilities
    levels: Floats  # dB
    quiet: Floats  # how well a cut would fall here
    chunks: list[Span]  # what was encoded
    states: Tensor  # [frames, width] input of the phone network's blocks


def hear(audio: Audio, speech: Floats, model: AcousticModel, each: Mapper = map) -> Hearing:
    levels = loudness(audio)
    quiet = quietness(speech, levels)
    chunks = chunks_of(speech, quiet)
    states = torch.zeros(len(speech), model.phones.shape.width, dtype=torch.float16)

    def encode(chunk: Span) -> None:
        with torch.no_grad(), model.device.autocast():
            features = model.encoder(to_float(audio[chunk.start * FRAME : chunk.end * FRAME]))
            states[chunk.slice] = model.phones.project(padded(features))[: chunk.length]

    list(each(encode, chunks))
    return Hearing(speech, levels, quiet, chunks, states)


def padded(rows: Tensor) -> Tensor:
    return torch.nn.functional.pad(rows, (0, 0, 0, -len(rows) % BLOCK_STEP))


def unit_bias(units: Collection[int]) -> Tensor:
    """Added to logits, it leaves only the blank and the units that a language has."""
    bias = torch.full((len(UNITS),), -1e4)
    bias[[BLANK, *units]] = 0
    return bias


def phone_scores(
    hearing: Hearing, heads: Sequence[FrameNetwork], head_of: Ints, units: Collection[int], device: Device, each: Mapper = map
) -> Floats:
    """[frames, units] log-probabilities, each frame by the head that `head_of` names. What is not encoded is blank."""
    scores = np.full((len(hearing.speech), len(UNITS)), FLOOR, np.float32)
    scores[:, BLANK] = 0
    encoded = np.zeros(len(scores), bool)
    for chunk in hearing.chunks:
        encoded[chunk.slice] = True
    bias = unit_bias(units).to(device.place)

    def score(job: tuple[FrameNetwork, Span]) -> None:
        head, block = job
        start = max(0, block.start - head.reach)
        states = padded(hearing.states[start : block.end + head.reach].to(device.place, device.dtype))
        with torch.no_grad(), device.autocast():
            logits = head.score(states)[block.start - start :][: block.length]
        scores[block.slice] = (logits.float() + bias).log_softmax(-1).clamp(min=FLOOR).cpu().numpy()

    jobs = [
        (head, Span(start, min(start + BLOCK, run.end)))
        for index, head in enumerate(heads)
        for run in runs(encoded & (head_of == index))
        for start in range(run.start, run.end, BLOCK)
    ]
    list(each(score, jobs))
    return scores
