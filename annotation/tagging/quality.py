"""The sound quality of a segment."""

import numpy as np

from annotation.acoustics.encoding import EncodedRecording
from schemas.clock import Span, frames
from schemas.records import Quality, Segment

TELEPHONE_TREBLE = 10 ** (-42 / 10)  # below this share of power in the treble, there is none but the codec's noise
USUAL_AT_PEAK = 0.0002  # the share of samples that any sound has within 2% of its peak


def quality_of(segment: Segment, encoded: EncodedRecording) -> Quality | None:
    """Measure a segment's sound. The noise is its quietest sixth, which takes in the pauses at its edges."""
    part = encoded.part(Span(frames(segment.start), frames(segment.end)))
    if not part.is_encoded.any():
        return None
    power = 10 ** (part.levels.astype(np.float64) / 10)
    noise = np.sort(power)[: len(power) // 6 + 1].mean()
    speech = power[part.speech >= min(0.5, float(part.speech.max()))].mean()
    snr = 10 * np.log10(max(speech - noise, noise / 10) / noise)
    treble = np.maximum(power - 2 * noise, 0) @ part.treble / power.sum()
    clipping = float(part.clipped.mean())
    percent = round(100 * clipping, 2) if clipping > USUAL_AT_PEAK else 0.0
    return Quality(round(float(snr), 1), percent, "telephone" if treble < TELEPHONE_TREBLE else "studio")
