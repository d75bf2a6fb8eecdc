"""One pass of the encoder over a recording, and what is kept of it: the features themselves are too large."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.acoustics.inventory import KINDS
from annotation.acoustics.model import AcousticModel
from annotation.audio.arrays import Audio, Floats, Mask, to_float
from annotation.audio.chunks import chunks_of, loudness, quietness
from annotation.audio.features import BANDS, CEPSTRA, cepstra, coarser, log_mel, spectrum_shapes
from annotation.networks.device import Mapper
from schemas.clock import FRAME, RATE, Span

BLOCK_STEP = 32  # frames; inputs are padded to a multiple of this, so that few kernels are compiled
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
