"""The speakers of the open speech, and the conditions in which a broadcast may bring them."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft

from annotation.audio.arrays import Floats
from recipes import synthesis
from recipes.channel import Rng, at_level, band_limited, coloured, reverberant
from recipes.material import open_sounds, open_speech
from schemas.clock import samples

HELD_OUT = ("cs", "el", "fi", "hu", "ro")  # languages whose speakers no network learns, to calibrate scores on
MOST_CLIPS = 25  # of one speaker
EDGE, SHORTEST = samples(0.1), samples(0.8)
RESPONSES, RESPONSE = 1500, samples(0.75)
LEVEL = -26  # dB


class Speaker(NamedTuple):
    language: str
    waves: list[Floats]

    @property
    def is_held_out(self) -> bool:
        return self.language in HELD_OUT


def speakers_of(data: Path) -> list[Speaker]:
    waves = defaultdict[tuple[str, str], list[Floats]](list)
    for clip in open_speech(data, pronounced=False):
        if len(wave := clip.wave[max(clip.speech[0] - EDGE, 0) : clip.speech[1] + EDGE]) >= SHORTEST:
            waves[clip.language, clip.speaker].append(wave)
    return [Speaker(language, found[:MOST_CLIPS]) for (language, _), found in waves.items()]


def _response(rng: Rng) -> Floats:
    """Return the impulse response of a random microphone, room and line."""
    response = np.zeros(RESPONSE, np.float32)
    response[64] = 1
    response = coloured(response, rng, 4) if rng.random() < 0.5 else response
    response = reverberant(response, rng, longest=0.9, wettest=-4) if rng.random() < 0.3 else response
    return band_limited(response, rng) if rng.random() < 0.35 else response


class Conditions:
    """A function that puts speech into a random channel, and perhaps over music or noise."""

    def __init__(self, data: Path, rng: Rng) -> None:
        sounds, self.responses = open_sounds(data), [_response(rng) for _ in range(RESPONSES)]
        groups = sounds["music"], sounds["sta"], [synthesis.music(rng) for _ in range(100)]
        self.beds = [np.concatenate([at_level(sound, LEVEL) for sound in group]) for group in groups]
        self.hiss = at_level(rng.standard_normal(samples(120), np.float32), LEVEL)

    def __call__(self, wave: Floats, rng: Rng) -> Floats:
        size, response = fft.next_fast_len(len(wave) + RESPONSE, True), self.responses[rng.integers(RESPONSES)]
        heard = at_level(fft.irfft(fft.rfft(wave, size) * fft.rfft(response, size), size)[: len(wave)], LEVEL)
        bed, below = (self.beds[rng.integers(3)], (5, 25)) if rng.random() < 0.4 else (self.hiss, (30, 70))
        start = rng.integers(len(bed) - len(wave))
        return np.asarray(heard + bed[start : start + len(wave)] * 10 ** (-rng.uniform(*below) / 20), np.float32)
