"""Stretches of television-like sound in which every frame's events and every clip's speaker are known."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from annotation.acoustics.inventory import EVENT_KINDS
from annotation.audio.arrays import Floats, runs, to_audio
from annotation.audio.chunks import loudness
from recipes import synthesis
from recipes.channel import Rng, at_level, band_limited, coloured, faster, looped, reverberant
from recipes.material import Clip
from recipes.scenes import Sounds, pick
from schemas.clock import FRAME, Span, samples

SPEEDS = (18, 20, 22)  # twentieths; each makes another voice of a speaker


class SoundScene(NamedTuple):
    wave: Floats
    events: Floats  # [frames, kinds]
    voices: list[tuple[str, Span]]  # who speaks in which frames


def with_synthetic(sounds: Sounds, clips: list[Clip], rng: Rng) -> Sounds:
    return sounds | {
        "synthetic music": [synthesis.music(rng) for _ in range(250)],
        "synthetic sta": [synthesis.hum(rng) for _ in range(60)],
        "breath": synthesis.breaths(clips),
    }


def _sounding(wave: Floats, within: float) -> Floats:
    """Return 1 for each frame at which a sound is within that many dB of its peak, and else 0."""
    levels = loudness(to_audio(np.pad(wave, (0, -len(wave) % FRAME)) / (np.abs(wave).max() + 1e-9)))
    return (np.convolve(levels > levels.max() - within, np.ones(5))[2:-2] > 0).astype(np.float32)


def _around_peak(sound: Floats, seconds: float) -> Floats:
    return sound[max(0, int(np.abs(sound).argmax()) - samples(seconds / 4)) :][: samples(seconds)]


def _interjection(clip: Clip, sounds: Sounds, rng: Rng) -> tuple[str, Floats]:
    """Make a sound between words. Words from the fillers' own recordings keep their channel from giving them away."""
    draw = rng.random()
    if draw < 0.3:
        sound = pick(sounds["fil"], rng) if draw < 0.21 else synthesis.filler(clip, rng)
        return "fil", at_level(sound, -rng.uniform(-2, 9))
    if draw < 0.5:
        return "", at_level(pick(sounds["speech"], rng), -rng.uniform(-2, 6))
    if draw < 0.76:
        return "spk", at_level(synthesis.speaker_noise(clip, rng), -rng.uniform(-3, 12))
    if draw < 0.92:
        sneeze = faster(pick(sounds["spk"], rng), int(rng.integers(14, 24)))
        parts = [run for run in runs(_sounding(sneeze, 30) > 0, 8) if run.length > 8] or [Span(0, len(sneeze) // FRAME)]
        start, end = parts[rng.integers(len(parts))]
        sound = sneeze[start * FRAME : end * FRAME][: samples(1.5)][:: rng.choice([1, 1, -1])]
        return "spk", at_level(coloured(sound, rng, 8), -rng.uniform(-3, 12))
    breath, is_loud = pick(sounds["breath"], rng), draw < 0.97
    return "spk" * is_loud, at_level(breath, -rng.uniform(0, 12) if is_loud else -rng.uniform(24, 36))


def _speech(clips: list[Clip], sounds: Sounds, rng: Rng) -> SoundScene:
    parts: list[tuple[str, str, Floats]] = []  # an event or a voice, and its sound

    def pause(longest: float) -> None:
        parts.append(("", "", np.zeros(samples(rng.uniform(0, longest)), np.float32)))

    for clip in clips:
        speed, (start, end) = int(rng.choice(SPEEDS)), clip.speech
        wave = at_level(faster(clip.wave[max(0, start - samples(0.25)) : end + samples(0.25)], speed), rng.normal(0, 2))
        voice = f"{clip.language} {clip.speaker} {speed}"
        pause(0.5)
        if rng.random() < 0.5:
            levels = np.convolve(loudness(to_audio(wave / np.float32(20))), np.ones(3), mode="same")
            at = FRAME * int(rng.choice(np.argsort(levels)[: len(levels) // 3 + 1]))
            kind, sound = _interjection(clip, sounds, rng)
            parts.append(("", voice, wave[:at]))
            pause(0.2)
            parts.append((kind, "", sound))
            pause(0.2)
            wave = wave[at:]
        parts.append(("", voice, wave))
    if not clips:  # a stretch without words, as `corpus tag` may be given
        return SoundScene(
            np.zeros(samples(4), np.float32), np.zeros((samples(4) // FRAME, len(EVENT_KINDS)), np.float32), []
        )
    pause(0.5)
    waves = [np.pad(wave, (0, -len(wave) % FRAME)) for _, _, wave in parts]
    ends = np.cumsum([len(wave) // FRAME for wave in waves])
    events, voices = np.zeros((ends[-1], len(EVENT_KINDS)), np.float32), []
    for (kind, voice, _), wave, end in zip(parts, waves, ends.tolist(), strict=True):
        span = Span(end - len(wave) // FRAME, end)
        if kind:
            events[span.slice, EVENT_KINDS.index(kind)] = _sounding(wave, 25)
        elif voice and span.length > 40:
            voices.append((voice, Span(span.start + 10, span.end - 10)))
    return SoundScene(np.concatenate(waves), events, voices)


def _alone(clip: Clip, sounds: Sounds, rng: Rng) -> SoundScene:
    kind, sound = _interjection(clip, sounds, rng)
    wave = np.pad(sound, (FRAME * rng.integers(25), FRAME * rng.integers(5, 25) + -len(sound) % FRAME))
    events = np.zeros((len(wave) // FRAME, len(EVENT_KINDS)), np.float32)
    if kind:
        events[:, EVENT_KINDS.index(kind)] = _sounding(wave, 25)
    return SoundScene(wave, events, [])


def _mix(scene: SoundScene, others: list[Clip], sounds: Sounds, rng: Rng) -> SoundScene:
    wave, events, voices = scene
    count = len(events)
    if rng.random() < 0.2:
        wave = reverberant(wave, rng)
    if (draw := rng.random()) < 0.46:
        kind = "music" if draw < 0.25 else "sta"
        share = 0.45 if kind == "music" else 0.12
        source = sounds[f"synthetic {kind}"] if rng.random() < share else sounds[kind]
        bed = coloured(looped(pick(source, rng, by_length=rng.random() < 0.7), len(wave), rng), rng, 4)
        border = int(rng.integers(count))
        span = [Span(0, count), Span(0, border), Span(border, count)][rng.choice(3, p=[0.8, 0.1, 0.1])]
        bed = at_level(bed, -rng.uniform(6, 24) if voices else -rng.uniform(0, 15))
        wave[span.start * FRAME : span.end * FRAME] += bed[span.start * FRAME : span.end * FRAME]
        events[span.slice, EVENT_KINDS.index(kind)] = 1
    if (draw := rng.random()) < 0.16 and voices:
        other = others[rng.integers(len(others))]
        talk, at = other.wave[slice(*other.speech)], int(rng.integers(count // 2))
        level = (
            -rng.uniform(-2, 6) if draw < 0.1 else -rng.uniform(11, 24)
        )  # a rival, or an original under a translation
        place = wave[at * FRAME :][: len(talk) // FRAME * FRAME]
        if draw < 0.1:
            events[at:][: len(place) // FRAME, EVENT_KINDS.index("overlap")] = _sounding(place + 1e-6, 22)
            voices = []
        place += at_level(talk, level)[: len(place)]
    if rng.random() < 0.35:
        noise = _around_peak(pick(sounds["int"], rng, by_length=rng.random() < 0.6), rng.uniform(0.4, 1.3))
        at = int(rng.integers(max(1, count - 15)))
        noise = at_level(coloured(np.pad(noise, (0, 65)), rng, 3), -rng.uniform(-2, 12))[: len(wave) - at * FRAME]
        wave[at * FRAME :][: len(noise)] += noise
        marks = _sounding(noise, 15)
        events[at:][: len(marks), EVENT_KINDS.index("int")] = marks
    wave += rng.standard_normal(len(wave), np.float32) * 10 ** (-rng.uniform(32, 60) / 20)
    if rng.random() < 0.4:
        wave = coloured(wave, rng, 3)
    if rng.random() < 0.08:
        wave = band_limited(wave, rng)
    return SoundScene(wave * np.float32(0.05), events, voices)


def sound_scenes(clips: list[Clip], sounds: Sounds, rng: Rng) -> Iterator[SoundScene]:
    """Mix every clip once with sounds, and add some scenes without speech."""
    order = [clips[index] for index in rng.permutation(len(clips))]
    while order:
        group = [order.pop()]
        if order and len(group[0].wave) < samples(3.5):
            group.append(order.pop())
        yield _mix(_speech(group, sounds, rng), clips, sounds, rng)
        if (draw := rng.random()) < 0.24:
            yield _mix(_speech([], sounds, rng) if draw < 0.06 else _alone(group[0], sounds, rng), clips, sounds, rng)
