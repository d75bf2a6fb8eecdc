"""The one front end: log mel spectra every 10 ms, as Whisper defines them, and MFCCs from those."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from annotation.audio.arrays import Floats
from schemas.clock import RATE

WINDOW, HOP, BANDS, CEPSTRA = 400, 160, 80, 13
RANGE = 8.0  # decades of power kept below the peak
USUAL_PEAK = 1.0  # log10 of the strongest band of speech at a usual level
MOST_GAIN = 3.0  # decades by which quiet audio is raised to that; more would turn a pause into noise


def _corners(bands: int = BANDS) -> Floats:
    """Return the filters' corners in Hz, on Slaney's scale: linear up to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    return np.asarray(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15))), np.float32)


def band_centres() -> Floats:
    """Return the centres of the 40 bands of `filter_bank`, in Hz."""
    return np.asarray(_corners()[1:-1].reshape(-1, 2).mean(1), np.float32)


@cache
def mel_filters(bands: int, points: int) -> Tensor:
    """Return [bins, bands] triangles of equal area, for a Fourier transform of so many points."""
    corners, hertz = _corners(bands), np.fft.rfftfreq(points, 1 / RATE)
    triangles = [np.interp(hertz, corners[i : i + 3], [0, 2 / (corners[i + 2] - corners[i]), 0]) for i in range(bands)]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)


def log_mel(wave: Floats, bands: int = BANDS) -> Tensor:
    """Return a [samples // 160, bands] log mel spectrum, roughly within ±1 however loud the recording is."""
    spectrum = torch.stft(
        torch.from_numpy(wave), WINDOW, HOP, window=torch.hann_window(WINDOW), pad_mode="constant", return_complex=True
    ).T[:-1]
    decades = (
        ((spectrum.real.square() + spectrum.imag.square()) @ mel_filters(bands, WINDOW)).clamp_(min=1e-12).log10_()
    )
    decades += min(USUAL_PEAK - float(decades.max()), MOST_GAIN)
    return (decades.clamp_(min=USUAL_PEAK - RANGE) + 4) / 4


@cache
def _cosines(count: int) -> Tensor:
    bands, orders = torch.arange(BANDS // 2) + 0.5, torch.arange(count)
    return torch.cos(torch.pi * torch.outer(bands, orders) / (BANDS // 2))


def halve_bands(mel: Tensor) -> Tensor:
    return mel.view(-1, BANDS // 2, 2).mean(2)


def filter_bank(wave: Floats) -> Tensor:
    """Return the [samples // 160, 40] log mel spectrum, at the resolution that classic recognisers use."""
    return halve_bands(log_mel(wave))


def cepstra(bank: Tensor, count: int = CEPSTRA) -> Tensor:
    """Return the [frames, count] MFCCs of a filter bank."""
    return bank @ _cosines(count)


def with_derivatives(rows: Tensor) -> Tensor:
    """Append deltas over five frames, and their deltas, to give [frames, 3 * width] features."""
    parts = [rows]
    for _ in range(2):
        padded = torch.cat([parts[-1][:1]] * 2 + [parts[-1]] + [parts[-1][-1:]] * 2)
        parts.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return torch.cat(parts, dim=1)


def standardised(rows: Tensor) -> Tensor:
    return (rows - rows.mean(0)) / (rows.std(0, correction=0) + 1e-3)


def spectrum_shapes(mel: Tensor) -> NDArray[np.float16]:
    """Return [frames, bands] log mel spectra without their level, from spectra at twice that rate."""
    mel = mel[: len(mel) // 2 * 2].reshape(-1, 2, BANDS).mean(1)
    return (mel - mel.mean(1, keepdim=True)).half().numpy()
