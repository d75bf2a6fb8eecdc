"""One pass of the encoder over a recording, and what is kept of it: the features themselves are too large."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.acoustics.arrays import Audio, Floats, Ints, Mask, runs, to_float
from annotation.acoustics.chunks import chunks_of, loudness, quietness
from annotation.acoustics.device import Device, Mapper
from annotation.acoustics.frontend import BANDS, CEPSTRA, cepstra, coarser, log_mel
from annotation.acoustics.inventory import BLANK, UNITS
from annotation.acoustics.model import AcousticModel
from annotation.acoustics.network import FrameNetwork
from annotation.acoustics.sounds import KINDS
from annotation.acoustics.voices import spectrum_shapes
from schemas.clock import FRAME, RATE, Span

FLOOR = -16.0  # no log-probability is lower, so that one frame cannot outweigh a word
BLOCK, BLOCK_STEP = 1024, 32  # frames scored at once, and the step to which shorter blocks are padded
TREBLE = 4500  # Hz; a telephone line carries nothing above this


@dataclass(frozen=True)
class Hearing:
    """Every field has a row for each frame. From `states` on they are zero where nothing was encoded."""

    speech: Floats  # probabilities
    levels: Floats  # dB
    quiet: Floats  # how well a cut would fall here
    encoded: Mask
    states: Tensor  # the input of the phone network's blocks
    events: Floats  # probabilities of KINDS
    shapes: NDArray[np.float16]  # of the spectrum, for telling voices apart
    cepstra: NDArray[np.float16]  # [frames, 2, 13]: two 10 ms steps a frame
    treble: Floats  # the share of the power that is above TREBLE
    clipped: Floats  # the share of samples that are at the peak

    def part(self, span: Span) -> "Hearing":
        return Hearing(*(getattr(self, field.name)[span.slice] for field in fields(self)))


def padded(rows: Tensor) -> Tensor:
    return torch.nn.functional.pad(rows, (0, 0, 0, -len(rows) % BLOCK_STEP))


def hear(
    audio: Audio,
    speech: Floats,
    model: AcousticModel,
    each: Mapper = map,
    everywhere: bool = False,
    within: Span | None = None,
) -> Hearing:
    """Only what may be speech is encoded, unless `everywhere`; and only the chunks that reach `within` those frames."""
    count, levels = len(speech), loudness(audio)
    hearing = Hearing(
        speech,
        levels,
        quietness(speech, levels),
        np.zeros(count, bool),
        torch.from_numpy(np.zeros((count, model.phones.shape.width), np.int16)).view(
            torch.bfloat16
        ),  # paged in as used
        np.zeros((count, len(KINDS)), np.float32),
        np.zeros((count, BANDS), np.float16),
        np.zeros((count, 2, CEPSTRA), np.float16),
        np.zeros(count, np.float32),
        np.zeros(count, np.float32),
    )

    def encode(chunk: Span) -> None:
        own, wave = hearing.part(chunk), to_float(audio[chunk.start * FRAME : chunk.end * FRAME])
        with torch.no_grad(), model.device.autocast():
            features = padded(model.encoder(wave))
            own.states[:] = model.phones.project(features)[: chunk.length]
            sounds = model.sounds(features)[: chunk.length].float().cpu()
        own.encoded[:] = True
        own.events[:], own.shapes[:] = sounds.sigmoid().numpy(), spectrum_shapes(mel := log_mel(wave))
        own.cepstra[:] = cepstra(coarser(mel)).view(-1, 2, CEPSTRA).numpy()
        # Each chunk's spectrum is raised to one level, so the first cepstrum gets its own level back.
        own.cepstra[:, :, 0] += own.levels.max() - own.cepstra[:, :, 0].max()
        rows = torch.from_numpy(wave).view(-1, FRAME)
        power = torch.view_as_real(torch.fft.rfft(rows * torch.hann_window(FRAME))).square().sum(-1)
        own.treble[:] = (power[:, TREBLE * FRAME // RATE :].sum(1) / (power.sum(1) + 1e-12)).numpy()
        own.clipped[:] = (rows.abs() > 0.98 * rows.abs().max()).float().mean(1).numpy()

    chunks, (first, last) = (
        chunks_of(np.ones_like(speech) if everywhere else speech, hearing.quiet),
        within or (0, count),
    )
    list(each(encode, [chunk for chunk in chunks if chunk.start < last and first < chunk.end]))
    return hearing


def unit_bias(units: Collection[int]) -> Tensor:
    """Added to logits, it leaves only the blank and the units that a language has."""
    bias = torch.full((len(UNITS),), -1e4)
    bias[[BLANK, *units]] = 0
    return bias


def phone_scores(
    hearing: Hearing,
    heads: Sequence[FrameNetwork],
    head_of: Ints,
    units: Collection[int],
    device: Device,
    each: Mapper = map,
) -> Floats:
    """[frames, units] log-probabilities, each frame by the head that `head_of` names. What is not encoded is blank."""
    scores = np.full((len(hearing.speech), len(UNITS)), FLOOR, np.float32)
    scores[:, BLANK] = 0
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
        for run in runs(hearing.encoded & (head_of == index))
        for start in range(run.start, run.end, BLOCK)
    ]
    list(each(score, jobs))
    return scores
