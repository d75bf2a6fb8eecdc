"""Choosing the audio that a recogniser hears, and packing it into windows of the length that suits it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from annotation.audio.arrays import Audio, Floats, Ints, to_float
from annotation.audio.chunks import split_span
from schemas.clock import FRAME, Span, frames

MARGIN = frames(0.25)  # taken beyond a segment's edges, so that a word which its text lacks is heard too
FULL = 0.7  # a window that is filled this far ends where audio is skipped, or else at the quietest join
SHARERS = 8  # a batch takes at most one in so many of the windows that are left


class Excerpt:
    """Spans of a recording's frames, put end to end."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans

    @cached_property
    def frames(self) -> Ints:
        """The frame of the recording at each of its own."""
        return np.concatenate([np.arange(*span, dtype=np.int32) for span in self.spans])

    def holds(self, frame: int) -> bool:
        return any(span.start <= frame < span.end for span in self.spans)

    def wave(self, audio: Audio) -> Floats:
        return to_float(np.concatenate([audio[span.start * FRAME : span.end * FRAME] for span in self.spans]))


def excerpts_of(segments: Sequence[tuple[Span, bool]], quiet: Floats, longest: int) -> list[Excerpt]:
    """Pack the wanted ones of a recording's segments into excerpts of at most `longest` frames.

    `segments` are in order, each with whether it is wanted. `quiet` says how well a cut falls at each frame.
    """
    borders = [0, *((left.end + right.start) // 2 for (left, _), (right, _) in pairwise(segments)), len(quiet)]
    spans = [
        part
        for (span, wanted), (lowest, highest) in zip(segments, pairwise(borders), strict=False)
        for part in split_span(
            Span(max(span.start - MARGIN, lowest), min(span.end + MARGIN, highest)), quiet, longest, longest // 3
        )
        if wanted and part.length > 0
    ]
    ends = np.cumsum([0, *(span.length for span in spans)])
    excerpts, first = [], 0
    while first < len(spans):
        last = int(ends.searchsorted(ends[first] + longest, "right")) - 1
        if last < len(spans):
            earliest = min(int(ends.searchsorted(ends[first] + FULL * longest)), last)
            last = max(
                range(earliest, last + 1),
                key=lambda at: (min(spans[at].start - spans[at - 1].end, 1), quiet[spans[at].start]),
            )
        excerpts.append(Excerpt(spans[first:last]))
        first = last
    return excerpts


def batches_of(excerpts: Sequence[Excerpt], most: int) -> Iterator[Sequence[Excerpt]]:
    """Yield batches that grow smaller toward the end, so that up to SHARERS cores finish at about the same time."""
    while excerpts:
        size = min(most, -(-len(excerpts) // SHARERS))
        yield excerpts[:size]
        excerpts = excerpts[size:]
