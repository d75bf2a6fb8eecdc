"""What the models of the studies take in: a clip's spectrum, stretched to a fixed length."""

import torch
from torch import Tensor
from torch.nn import functional

from annotation.audio.features import HOP, cepstra, filter_bank
from baselines.words.clips import MARGIN, TrimmedClip
from schemas.clock import FRAME, RATE

STEPS = 96
COEFFICIENTS, MOMENTS = 15, 10  # make the 150 inputs of the study of Romanian digits
BAND, PRE_EMPHASIS = (100, 4000), 0.97  # Hz
DEPTH = 1.3  # of the spectrum kept below its peak, in units of 40 dB; below that lie the room and the codec


def spectrum_of(sound: TrimmedClip, filtered: bool = False) -> Tensor:
    """Return a clip's [STEPS, bands] spectrum, `filtered` first if need be as in the study of twenty sentences.

    The valleys between a high voice's harmonics are filled, since a few speakers cannot teach a model to ignore them.
    """
    wave = sound.wave
    if filtered:
        from scipy import signal

        passed = signal.sosfilt(signal.butter(4, BAND, "bandpass", fs=RATE, output="sos"), wave)
        wave = signal.lfilter([1, -PRE_EMPHASIS], 1, passed).astype(wave.dtype)
    edge = (MARGIN - 1) * FRAME // HOP
    bank = filter_bank(wave)[edge:-edge]
    envelope = functional.avg_pool1d(functional.max_pool1d(bank, 3, 1, 1), 3, 1, 1, count_include_pad=False)
    return resampled((envelope - envelope.max()).clamp(min=-DEPTH)[None], STEPS)[0]


def resampled(spectra: Tensor, steps: int) -> Tensor:
    """Stretch spectra in time to [clips, steps, bands]."""
    return functional.interpolate(spectra[:, None], (steps, spectra.shape[2]), mode="bilinear", antialias=True)[:, 0]


def normalised(spectra: Tensor) -> Tensor:
    centred = spectra - spectra.mean(1, keepdim=True)
    return centred / (centred.std((1, 2), keepdim=True) + 1e-3)


def mfccs(spectra: Tensor, steps: int) -> Tensor:
    """Return [clips, steps, COEFFICIENTS] MFCCs, each of about unit variance."""
    return cepstra(resampled(normalised(spectra), steps), COEFFICIENTS) * (torch.arange(COEFFICIENTS) + 2).sqrt() / 20


def as_vectors(spectra: Tensor) -> Tensor:
    """Return the MFCCs of each clip as one vector, [clips, 150] in all."""
    return mfccs(spectra, MOMENTS).flatten(1)


def perturb(spectra: Tensor) -> Tensor:
    """Vary spectra as if cut elsewhere, said at an uneven pace by another voice, through a filter, in noise."""
    count, steps, bands = spectra.shape

    def smooth(points: int, length: int) -> Tensor:
        return functional.interpolate(2 * torch.rand(count, 1, points) - 1, length, mode="linear", align_corners=True)

    times = torch.linspace(-1, 1, steps) + 0.22 * smooth(4, steps)
    heights = torch.linspace(-1, 1, bands) + 0.09 * smooth(3, bands)
    grid = torch.stack(torch.broadcast_tensors(heights, times.transpose(1, 2)), dim=3)
    warped = functional.grid_sample(spectra[:, None], grid, padding_mode="border", align_corners=True)[:, 0]
    floor = -DEPTH + 0.45 * torch.rand(count, 1, 1).square() + 0.1 * smooth(3, bands) + 0.03 * torch.randn_like(warped)
    return torch.maximum(warped + 0.2 * smooth(5, bands) + 0.12 * smooth(4, steps).transpose(1, 2), floor)
