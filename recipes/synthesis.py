"""Sounds of which there are too few open recordings: music, fillers in the speaker's own voice, and speaker noises."""

import numpy as np
from scipy import linalg, signal

from annotation.audio.arrays import Floats, runs
from recipes.channel import Rng, at_level, coloured, faster, reverberant
from recipes.material import Clip
from schemas.clock import RATE, samples


def _time(seconds: float) -> Floats:
    return np.arange(samples(seconds), dtype=np.float32) / np.float32(RATE)


def _noise(seconds: float, rng: Rng) -> Floats:
    return rng.standard_normal(samples(seconds), np.float32)


def _envelope(seconds: float, attack: float, decay: float) -> Floats:
    time = _time(seconds)
    return np.asarray(np.minimum(1, np.minimum(time / attack, time[::-1] / 0.02)) * np.exp(-time / decay), np.float32)


def _add(track: Floats, sound: Floats, at: float) -> None:
    place = track[samples(at) :][: len(sound)]
    place += sound[: len(place)]


def music(rng: Rng, seconds: float = 10) -> Floats:
    """Synthesise one to four instruments of random timbre on one scale and beat, with or without drums."""
    track, beat = np.zeros(samples(seconds), np.float32), rng.uniform(0.12, 0.35)
    scale = (
        rng.uniform(0, 12)
        + np.array([[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10, 0, 7]])[rng.integers(3)]
    )
    for _ in range(rng.integers(1, 5)):
        ratios = np.arange(1, 13) if rng.random() < 0.75 else np.array([1, 2.76, 4, 5.4, 10])
        weights = rng.uniform(0.2, 1, len(ratios)) * ratios ** -rng.uniform(0.2, 2.5)
        octave, beats, chord = rng.integers(0, 5), rng.choice([1, 1, 2, 2, 4, 8]), rng.choice([1, 1, 3])
        attack, decay, gain = 10 ** rng.uniform(-2.5, -1), 10 ** rng.uniform(-1, 0.7), rng.uniform(0.3, 1)
        time = _time(beats * beat * rng.uniform(0.7, 2))
        time += rng.choice([0, 3e-4]) * np.sin(2 * np.pi * 5.5 * time)
        envelope = gain * _envelope(len(time) / RATE, attack, decay)
        for at in np.arange(0, seconds, beats * beat):
            for step in rng.choice(scale, chord) if rng.random() < 0.85 else ():
                hertz = 50 * 2 ** (octave + step / 12) * ratios
                note = (weights * (hertz < RATE / 2)) @ np.sin(np.outer(2 * np.pi * hertz, time).astype(np.float32))
                _add(track, note * envelope, at)
    if rng.random() < 0.5:
        level, time = float(track.std()), _time(0.25)
        kick = np.sin(2 * np.pi * rng.uniform(45, 90) * time) * _envelope(0.25, 0.002, 0.07)
        snare, hat = (_noise(0.25, rng) * _envelope(0.25, 0.001, decay) for decay in (0.05, rng.uniform(0.01, 0.08)))
        for drum, share in ((3 * kick, 0.3), (snare, 0.25), (np.diff(hat) / 3, 0.8)):
            pattern = rng.random(8) < share
            for index, at in enumerate(np.arange(0, seconds, beat)):
                _add(track, drum * level * pattern[index % 8], at)
    return reverberant(track + 1e-4 * _noise(seconds, rng), rng)


def hum(rng: Rng, seconds: float = 10) -> Floats:
    """Synthesise steady noise of any colour, at times pulsing like an engine."""
    wave = signal.lfilter([1], [1, -rng.uniform(0, 0.98)], _noise(seconds, rng))
    wave *= 1 + rng.choice([0, 0.8]) * np.sin(2 * np.pi * 10 ** rng.uniform(-1, 1.8) * _time(seconds))
    return coloured(wave.astype(np.float32), rng, 8)


def _vowel(clip: Clip, rng: Rng) -> tuple[Floats, float]:
    """Return the vocal tract, as a filter's denominator, and the pitch at a loud voiced moment of a clip."""
    windows = np.lib.stride_tricks.sliding_window_view(clip.wave, 640)[::320]
    loudest = windows[np.argsort(windows.std(1))[-12:]]
    correlations = np.fft.irfft(np.abs(np.fft.rfft(loudest, 2048)) ** 2)
    best = rng.choice(np.argsort(correlations[:, 45:220].max(1) / correlations[:, 0])[-4:])
    flat = np.fft.irfft(np.abs(np.fft.rfft(loudest[best] * np.hanning(640), 2048)) ** 2)[:21]
    tract = np.r_[1, -linalg.solve_toeplitz(np.r_[flat[0] * 1.00001 + 1e-9, flat[1:20]], flat[1:21])]
    return tract, RATE / (45 + int(correlations[best, 45:220].argmax()))


def _voice(tract: Floats, pitch: tuple[float, float], seconds: float, breath: float, jitter: float, rng: Rng) -> Floats:
    count = samples(seconds)
    wander = np.interp(np.arange(count), np.arange(0, count, 160), rng.normal(0, jitter, -(-count // 160)))
    phase = np.cumsum(np.linspace(*pitch, count) * (1 + wander)) / RATE
    pulses = at_level(np.diff(phase % 1, prepend=0), 0)
    return at_level(signal.lfilter([1], tract, (1 - breath) * pulses + breath * _noise(seconds, rng)), 0)


def filler(clip: Clip, rng: Rng) -> Floats:
    """Synthesise a held vowel on a level, slightly falling pitch."""
    (tract, pitch), seconds = _vowel(clip, rng), rng.uniform(0.28, 0.9)
    pitch *= rng.uniform(0.8, 1)
    held = _voice(tract, (pitch, pitch * rng.uniform(0.88, 1)), seconds, rng.uniform(0.05, 0.25), 0.012, rng)
    return held * _envelope(seconds, 0.04, rng.uniform(0.6, 3))


def speaker_noise(clip: Clip, rng: Rng) -> Floats:
    """Synthesise a cough, laugh, pant, sigh, clearing of the throat or smack, through the vocal tract of a clip."""
    tract, pitch = _vowel(clip, rng)
    # Bursts: how many, seconds each, seconds between, attack, decay, pitch factor, breathiness, jitter.
    kinds = [
        ((1, 4), (0.15, 0.35), (0.03, 0.25), 0.004, 0.09, 1.7, 0.75, 0.15),
        ((3, 8), (0.09, 0.16), (0.03, 0.1), 0.02, 0.1, 1.9, 0.5, 0.04),
        ((2, 5), (0.15, 0.35), (0.04, 0.2), 0.08, 0.4, 1.0, 1.0, 0.0),
        ((1, 2), (0.5, 1.4), (0.0, 0.1), 0.15, 0.6, 1.4, 0.85, 0.03),
        ((1, 3), (0.15, 0.5), (0.02, 0.12), 0.01, 0.3, 0.9, 0.45, 0.25),
        ((1, 4), (0.03, 0.07), (0.15, 0.5), 0.001, 0.012, 1.0, 1.0, 0.0),
    ]
    counts, lengths, gaps, attack, decay, factor, breath, jitter = kinds[rng.integers(len(kinds))]
    parts = []
    for _ in range(rng.integers(*counts)):
        seconds, hertz = rng.uniform(*lengths), pitch * factor * rng.uniform(0.85, 1.2)
        burst = _voice(tract, (hertz, 0.7 * hertz), seconds, min(1, breath * rng.uniform(0.8, 1.3)), jitter, rng)
        burst += rng.uniform(0, 2) * breath * at_level(np.diff(burst, prepend=0), 0)
        parts += [burst * _envelope(seconds, attack, decay) * rng.uniform(0.5, 1), 0 * _time(rng.uniform(*gaps))]
    wave = coloured(
        faster(np.concatenate([*parts[:-1], 0 * _time(0.05)]).astype(np.float32), int(rng.integers(16, 26))), rng, 7
    )
    return reverberant(wave, rng) if rng.random() < 0.6 else wave


def breaths(clips: list[Clip]) -> list[Floats]:
    """Find unvoiced sounds of a breath's length, well above the floor, in the pauses before and after speech."""
    found = []
    for clip in clips:
        for pause in (clip.wave[: max(0, clip.speech[0] - samples(0.05))], clip.wave[clip.speech[1] + samples(0.08) :]):
            rows = pause[: len(pause) // 160 * 160].reshape(-1, 160)
            floor = np.percentile(clip.wave[: len(clip.wave) // 160 * 160].reshape(-1, 160).std(1), 5) + 1e-5
            for start, end in runs(rows.std(1) > 8 * floor, 2):
                sound = rows[start:end].ravel()
                if end - start >= 18 and np.mean(np.diff(np.signbit(sound))) > 0.12:
                    found.append(sound * _envelope(len(sound) / RATE, 0.03, 10))
    return found
