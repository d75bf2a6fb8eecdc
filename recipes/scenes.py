"""Stretches of television-like sound, mixed from open speech and noises, with the phones said in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotation.audio.arrays import Floats
from recipes.channel import Rng, at_level, band_limited, coloured, faster, looped, reverberant
from recipes.material import Clip
from schemas.clock import samples

Sounds = dict[str, list[Floats]]


@dataclass(frozen=True)
class Scene:
    wave: Floats
    clips: list[Clip]

    @property
    def labels(self) -> list[int]:
        return [unit for clip in self.clips for word in clip.words for unit in word]


def pick(sounds: list[Floats], rng: Rng, by_length: bool = False) -> Floats:
    weights = np.array([len(sound) if by_length else 1 for sound in sounds], float)
    return faster(sounds[rng.choice(len(sounds), p=weights / weights.sum())], int(rng.integers(16, 25)))


def _between(sounds: Sounds, rng: Rng) -> Floats:
    """Return a pause, which now and then holds something that is not a word."""
    pause = np.zeros(samples(rng.uniform(0, 0.4)), np.float32)
    if rng.random() < 0.1:
        sound = pick(sounds[str(rng.choice(["fil", "fil", "spk", "music"]))], rng)[: samples(1.5)]
        return np.concatenate([pause, at_level(sound, -rng.uniform(0, 10)), pause])
    return pause


def _mix(clips: list[Clip], others: list[Clip], sounds: Sounds, rng: Rng) -> Scene:
    parts, speed = [_between(sounds, rng)], int(rng.integers(17, 25))
    for clip in clips:
        start, end = clip.speech
        kept = clip.wave[max(0, start - samples(rng.uniform(0.05, 0.3))) : end + samples(rng.uniform(0.05, 0.3))]
        parts += [at_level(faster(kept, speed), rng.normal(0, 2)), _between(sounds, rng)]
    wave = np.concatenate(parts)
    if rng.random() < 0.2:
        wave = reverberant(wave, rng)
    if (draw := rng.random()) < 0.45:
        bed = pick(sounds["music" if draw < 0.25 else "sta"], rng, by_length=True)
        wave += at_level(coloured(looped(bed, len(wave), rng), rng), -rng.uniform(4, 22))
    elif draw < 0.52:  # the original under a spoken translation
        wave += at_level(looped(others[rng.integers(len(others))].wave, len(wave), rng), -rng.uniform(10, 22))
    if rng.random() < 0.2:
        noise = pick(sounds["int"], rng)
        noise = noise[max(0, int(np.abs(noise).argmax()) - samples(0.2)) :][: samples(rng.uniform(0.3, 1.2))]
        place = wave[rng.integers(len(wave)) :][: len(noise)]
        place += at_level(noise, -rng.uniform(-2, 12))[: len(place)]
    wave += rng.standard_normal(len(wave), np.float32) * 10 ** (-rng.uniform(30, 60) / 20)
    if rng.random() < 0.5:
        wave = coloured(wave, rng)
    if rng.random() < 0.15:
        wave = band_limited(wave, rng)
    return Scene(at_level(wave, -26), clips)


def scenes(clips: list[Clip], sounds: Sounds, rng: Rng) -> Iterator[Scene]:
    """Mix every clip once, alone or with others of its language, in chunks as long as those that a build encodes."""
    for language in sorted({clip.language for clip in clips}):
        candidates = [clip for clip in clips if clip.language == language]
        group, length, wanted = [], 0, 0.0
        for index in rng.permutation(len(candidates)):
            wanted = wanted or rng.uniform(1, 5)
            group.append(candidates[index])
            length += len(candidates[index].wave)
            if length > samples(wanted):
                yield _mix(group, clips, sounds, rng)
                group, length, wanted = [], 0, 0.0
