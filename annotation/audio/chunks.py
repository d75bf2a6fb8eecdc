"""Choosing the stretches of a recording that go through the encoder."""

import numpy as np

from annotation.audio.arrays import FULL_SCALE, Audio, Floats, runs
from schemas.clock import FRAME, Span, frames

FAINT = 0.2  # a lower bar than the detector's own: a word that is not encoded cannot be found
MARGIN = frames(0.36)  # kept around speech; a pause of up to twice this is encoded whole, with any filler in it
LONGEST, SHORTEST = frames(9), frames(3)  # attention costs the square of the length, and gains little past a sentence


def loudness(audio: Audio, step: int = FRAME) -> Floats:
    """Return the level of each frame, in dB below full scale."""
    rows = audio[: len(audio) // step * step].reshape(-1, step)
    power = np.einsum("ij,ij->i", rows, rows, dtype=np.float32, casting="unsafe") / (step * float(FULL_SCALE) ** 2)
    return np.asarray(10 * np.log10(power + 1e-10), np.float32)


def quietness(speech: Floats, levels: Floats) -> Floats:
    """Return how well a cut would fall at each frame, which is highest in the middle of a pause."""
    window = np.hanning(13) / np.hanning(13).sum()
    smooth = np.convolve(np.pad(20 * speech + levels, 6, "edge"), window, "valid") if len(speech) else speech
    return np.asarray(-smooth, np.float32)


def split_span(span: Span, quiet: Floats, longest: int, shortest: int) -> list[Span]:
    """Return pieces of `shortest` to `longest` frames, cut where it is quietest."""
    pieces, start = [], span.start
    while span.end - start > longest:
        last = min(start + longest, span.end - shortest)
        cut = start + shortest + int(quiet[start + shortest : last].argmax())
        pieces.append(Span(start, cut))
        start = cut
    return [*pieces, Span(start, span.end)]


def chunks_of(speech: Floats, quiet: Floats) -> list[Span]:
    """Return the frames to encode, given the [frames] probabilities of speech."""
    found = runs(speech >= FAINT, 2 * MARGIN + frames(0.5))
    padded = [Span(max(0, span.start - MARGIN), min(len(speech), span.end + MARGIN)) for span in found]
    return [piece for span in padded for piece in split_span(span, quiet, LONGEST, SHORTEST)]
