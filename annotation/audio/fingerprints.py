"""Knowing audio again by its loudness over time, which survives re-encoding and tells nothing of the words."""

import numpy as np

from annotation.audio.arrays import Audio, Floats
from annotation.audio.chunks import loudness
from schemas.release import Fingerprint, samples_digest

STEP = 160  # samples
RANGE = 45  # dB below a clip's peak; what is quieter is the codec's to change
# The correlation of the changes in loudness from which two clips are one, at lengths of one and three seconds.
# Two people who say the same two words can reach 0.9.
SAME = ((100, 300), (0.96, 0.8))
PROBE, LIVELY = 500, 1.0  # a recording is tried so many steps at a time, where its level changes by so many dB


def envelope(audio: Audio) -> bytes:
    return np.clip(np.rint(2 * (loudness(audio, STEP) + 100)), 0, 255).astype(np.uint8).tobytes()


def fingerprint(name: str, clip: Audio) -> Fingerprint:
    return Fingerprint(name, envelope(clip), samples_digest(clip))


def changes(levels: bytes, floor: float | None = None) -> Floats:
    """Return the changes in loudness over 20 ms, so that it matters little where the steps fall."""
    decibels = np.frombuffer(levels, np.uint8).astype(np.float32) / 2
    power = 10 ** (np.maximum(decibels, decibels.max(initial=0) - RANGE if floor is None else floor) / 10)
    smooth = 10 * np.log10(power[:-1] + power[1:])
    return np.asarray(smooth[2:] - smooth[:-2], np.float32)


def best_match(part: Floats, whole: Floats) -> tuple[float, float]:
    """Return the step of `whole` at which `part` fits best, to a fraction, and the correlation there."""
    if not 0 < len(part) <= len(whole):
        return 0.0, 0.0
    size = 1 << len(whole).bit_length()
    products = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(part, size).conj(), size)[
        : len(whole) - len(part) + 1
    ]
    energy = np.cumsum(np.r_[0, whole.astype(np.float64) ** 2])
    scores = products / np.sqrt((energy[len(part) :] - energy[: -len(part)] + 1) * (float(part @ part) + 1))
    at = int(scores.argmax())
    if 0 < at < len(scores) - 1 and (bend := scores[at - 1] - 2 * scores[at] + scores[at + 1]) < 0:
        return at + float(scores[at - 1] - scores[at + 1]) / (2 * float(bend)), float(scores[at])
    return at, float(scores[at])


def lies_in(part: Floats, whole: Floats) -> bool:
    """Return whether a clip's changes in loudness, apart from its edges, are found among those of a longer sound."""
    margin = min(len(part) // 5, 60)
    return best_match(part[margin : len(part) - margin], whole)[1] >= float(np.interp(len(part), *SAME))


def is_same_audio(first: bytes, second: bytes) -> bool:
    """Return whether two clips are one sound, though they may be cut differently or one be part of the other."""
    return lies_in(*sorted((changes(first), changes(second)), key=len))


def changes_throughout(levels: bytes) -> Floats:
    """Return the changes of a whole recording, in which one loud bang must not set the floor."""
    return changes(levels, float(np.percentile(np.frombuffer(levels or b"\0", np.uint8), 99)) / 2 - RANGE)


def is_copy(levels: bytes, original: Floats) -> bool:
    """Return whether a recording has nothing that another, given by its changes, lacks. It may be trimmed."""
    copy, whole = changes_throughout(levels), np.pad(original, PROBE)
    probes = [
        probe for probe in np.array_split(copy, max(len(copy) // PROBE, 1)) if len(probe) and probe.std() > LIVELY
    ]
    return bool(probes) and all(lies_in(probe, whole) for probe in probes)
