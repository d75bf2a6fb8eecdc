"""One pass of the encoder over a recording, and what is kept of it: the features themselves are too large."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.acoustics.inventory import EVENT_KINDS
from annotation.acoustics.kinds import VOICE_WIDTH
from annotation.acoustics.model import AcousticModel
from annotation.audio.arrays import Audio, Floats, Mask, to_float
from annotation.audio.chunks import chunks_of, loudness, quietness
from annotation.audio.features import BANDS, CEPSTRA, cepstra, halve_bands, log_mel, spectrum_shapes
from annotation.networks.device import Mapper
from schemas.clock import FRAME, RATE, Span

BLOCK_STEP = 32  # frames; inputs are padded to a multiple of this, so that few kernels are compiled
TREBLE = 4500  # Hz; a telephone line carries nothing above this


@dataclass(frozen=True)
class EncodedRecording:
    """What the encoder leaves of a recording, a row a frame. What it computes is zero where it skipped."""

    speech: Floats  # probabilities
    levels: Floats  # dB below full scale
    quiet: Floats  # a score, not a level: how well a cut would fall here
    is_encoded: Mask
    states: Tensor  # the input of the phone network's blocks
    events: Floats  # probabilities of EVENT_KINDS
    shapes: NDArray[np.float16]  # of the spectrum, for telling voices apart
    voice: NDArray[np.float16]  # likewise, from the encoder; zero if it has no such features
    cepstra: NDArray[np.float16]  # [frames, 2, 13]: two 10 ms steps a frame
    treble: Floats  # the share of the power that is above TREBLE
    clipped: Floats  # the share of samples that are at the peak

    def part(self, span: Span) -> "EncodedRecording":
        return EncodedRecording(*(getattr(self, field.name)[span.slice] for field in fields(self)))


def padded(rows: Tensor) -> Tensor:
    return torch.nn.functional.pad(rows, (0, 0, 0, -len(rows) % BLOCK_STEP))


def encode(
    audio: Audio,
    speech: Floats,
    model: AcousticModel,
    each: Mapper = map,
    everywhere: bool = False,
    within: Span | None = None,
) -> EncodedRecording:
    """Run the encoder over what may be speech, or `everywhere`; with `within`, only over chunks that reach it."""
    count, levels = len(speech), loudness(audio)

    def zeros(*shape: int, dtype: type = np.float32) -> Any:
        return np.zeros((count, *shape), dtype)  # unlike torch's zeros, these take memory only once they are written

    states = torch.from_numpy(zeros(model.phones.shape.width, dtype=np.int16)).view(torch.bfloat16)
    spectra = *(zeros(*shape, dtype=np.float16) for shape in ((BANDS,), (VOICE_WIDTH,), (2, CEPSTRA))), zeros(), zeros()
    quiet, events = quietness(speech, levels), zeros(len(EVENT_KINDS))
    encoded = EncodedRecording(speech, levels, quiet, zeros(dtype=bool), states, events, *spectra)

    def encode_chunk(chunk: Span) -> None:
        part, wave = encoded.part(chunk), to_float(audio[chunk.start * FRAME : chunk.end * FRAME])
        with torch.no_grad(), model.device.autocast():
            features, voice = model.encoder.with_voice(wave)
            features = padded(features)
            part.states[:] = model.phones.project(features)[: chunk.length]
            sounds = model.sounds(features)[: chunk.length].float().cpu()
        part.is_encoded[:] = True
        if voice is not None:
            part.voice[:] = voice.float().numpy()
        part.events[:], part.shapes[:] = sounds.sigmoid().numpy(), spectrum_shapes(mel := log_mel(wave))
        part.cepstra[:] = cepstra(halve_bands(mel)).view(-1, 2, CEPSTRA).numpy()
        # Each chunk's spectrum is raised to one level, so the first cepstrum gets its own level back.
        part.cepstra[:, :, 0] += part.levels.max() - part.cepstra[:, :, 0].max()
        rows = torch.from_numpy(wave).view(-1, FRAME)
        power = torch.view_as_real(torch.fft.rfft(rows * torch.hann_window(FRAME))).square().sum(-1)
        part.treble[:] = (power[:, TREBLE * FRAME // RATE :].sum(1) / (power.sum(1) + 1e-12)).numpy()
        part.clipped[:] = (rows.abs() > 0.98 * rows.abs().max()).float().mean(1).numpy()

    chunks = chunks_of(np.ones_like(speech) if everywhere else speech, encoded.quiet)
    (first, last) = within or (0, count)
    list(each(encode_chunk, [chunk for chunk in chunks if chunk.start < last and first < chunk.end]))
    return encoded
