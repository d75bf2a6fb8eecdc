"""How likely it is that two stretches of speech are by one person. This loads no torch.

A voice is a row of sums over segments: of their embeddings times their weights, of the weights, and of the weights'
squares. The voice of two groups together is therefore the sum of their rows.
"""

import math
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from annotation.acoustics.kinds import VOICE_WIDTH, WEIGHTS
from annotation.audio.arrays import Floats

NETWORK_WIDTH, SPECTRUM_WIDTH = 128, 96
SHARES = (0.3, 0.15, 0.55)  # of the network's, the spectrum's and the encoder's view in a cosine
PLAIN = NETWORK_WIDTH + SPECTRUM_WIDTH  # the part of an embedding that needs no encoder
WIDTH = PLAIN + VOICE_WIDTH
LONGEST = 8.0  # seconds; a longer segment tells no more about a voice
USUAL_SELF, PRIOR_SEGMENTS = 0.5, 2.0  # the cosine between one speaker's segments, and how many segments it counts for
USUAL_SPEAKERS = 10  # among more, a chance likeness is likelier, and it takes more evidence to be one of them


def joined(*views: Floats) -> Floats:
    """Return the embedding that three views make. A view that is zero stays so."""
    scaled = [view * share**0.5 / (np.linalg.norm(view) + 1e-9) for view, share in zip(views, SHARES, strict=True)]
    return np.concatenate(scaled, dtype=np.float32)


def as_voices(embeddings: Floats, seconds: Floats) -> Floats:
    """Return a voice for each of some segments."""
    weights = np.clip(seconds, 0.1, LONGEST)[:, None]
    return np.hstack([embeddings.reshape(-1, WIDTH) * weights, weights, weights**2], dtype=np.float32)


def weight_of(voices: Floats) -> Floats:
    return voices[..., WIDTH]


def _self_similarity(voices: Floats, width: int, length: float) -> Floats:
    """Estimate the mean cosine between the segments of each voice."""
    sums, weights, squares = voices[..., :width], weight_of(voices), voices[..., WIDTH + 1]
    across, pairs = np.einsum("...i,...i", sums, sums) / length - squares, weights**2 - squares
    prior = PRIOR_SEGMENTS * squares
    return np.asarray((across + prior * USUAL_SELF) / (pairs + prior))


def terms(voices: Floats, others: Floats, with_encoder: bool) -> list[Floats]:
    """Return what the comparison of each voice with each other rests on, as [voices, others] arrays.

    The mean cosine is set against how alike each side's own segments are, which takes out what a language, a studio or
    a channel adds to every cosine. The less speech there is, the less it says.
    """
    width, length = (WIDTH, 1.0) if with_encoder else (PLAIN, 1 - SHARES[-1])
    weights = weight_of(voices)[:, None]
    cosines = voices[:, :width] @ others[:, :width].T / (length * weights * weight_of(others))
    selves = _self_similarity(voices, width, length)[:, None] + _self_similarity(others, width, length)
    scarcity = np.sqrt(1 / weights + 1 / weight_of(others))
    return [cosines, selves, scarcity, cosines * scarcity]


@cache
def _calibrations() -> dict[str, Floats]:
    return load_file(WEIGHTS / "voice-scores.safetensors")


def log_odds(voices: Floats, others: Floats) -> Floats:
    """Return the log-likelihood ratios that one voice, or each of several, is the same person as each of `others`."""

    def calibrated(with_encoder: bool) -> Floats:
        *slopes, bias = _calibrations()["encoder" if with_encoder else "plain"]
        return np.asarray(sum(map(np.multiply, slopes, terms(rows, others, with_encoder))) + bias)

    rows = np.atleast_2d(voices)
    both = (rows[:, PLAIN, None] != 0) & (others[:, PLAIN] != 0)
    found = calibrated(True) if both.all() else np.where(both, calibrated(True), calibrated(False))
    return found.reshape(*voices.shape[:-1], len(others))


def crowding(speakers: int) -> float:
    """Return the further log-odds that it takes to be one of so many speakers."""
    return math.log(max(speakers / USUAL_SPEAKERS, 1))
