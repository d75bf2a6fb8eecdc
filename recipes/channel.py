"""What a room, a microphone and a broadcast do to sound, at random."""

import numpy as np
from scipy import signal

from annotation.audio.arrays import Floats
from schemas.clock import RATE

Rng = np.random.Generator


def at_level(wave: Floats, decibels: float) -> Floats:
    """Scale a sound so that its RMS is `decibels` above 1."""
    return np.asarray(wave * (10 ** (decibels / 20) / (np.sqrt(np.mean(wave**2)) + 1e-9)), np.float32)


def faster(wave: Floats, twentieths: int) -> Floats:
    """Play a sound at twentieths / 20 of its speed, which changes the voice too."""
    return wave if twentieths == 20 else np.asarray(signal.resample_poly(wave, 20, twentieths), np.float32)


def looped(wave: Floats, length: int, rng: Rng) -> Floats:
    return wave[(rng.integers(len(wave)) + np.arange(length)) % len(wave)]


def coloured(wave: Floats, rng: Rng, depth: float = 5.0) -> Floats:
    """Pass a sound through a smooth random equaliser, whose gains spread by `depth` dB."""
    corners = [0, 150, 400, 900, 1800, 3200, 5000, RATE / 2]
    taps = signal.firwin2(65, corners, 10 ** (rng.normal(0, depth, len(corners)) / 20), fs=RATE)
    return np.asarray(signal.oaconvolve(wave, taps.astype(np.float32), "same"), np.float32)


def reverberant(wave: Floats, rng: Rng, longest: float = 0.6, wettest: float = 2) -> Floats:
    """Put a sound in a room that rings for up to `longest` seconds, at least `wettest` dB below the direct sound."""
    length = int(rng.uniform(0.1, longest) * RATE)
    response = rng.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response *= 10 ** (-rng.uniform(wettest, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.oaconvolve(wave, response.astype(np.float32))[: len(wave)], np.float32)


def band_limited(wave: Floats, rng: Rng) -> Floats:
    """Pass a sound through a telephone line, or a codec that drops the highest frequencies."""
    band = (rng.uniform(200, 350), rng.uniform(3200, 3800)) if rng.random() < 0.6 else (50, rng.uniform(4000, 7500))
    return np.asarray(signal.sosfilt(signal.butter(8, band, "bandpass", fs=RATE, output="sos"), wave), np.float32)
