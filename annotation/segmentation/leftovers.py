"""Segments for what is left over: text that nobody says, and speech that has no text."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.vad import speech_spans
from annotation.alignment.text import AlignmentText, sentence_numbers
from annotation.audio.arrays import Floats, Ints, runs
from annotation.audio.chunks import split_span
from annotation.segmentation.cuts import LEAD
from annotation.segmentation.cutter import MAX_SEGMENT
from schemas.clock import Span, frame_seconds, frames
from schemas.records import Segment

UNTRANSCRIBED_PAUSE, FEWEST_PHONES = frames(0.5), 4  # speech without text is cut at such pauses; fewer phones are noise


def no_text_segment(span: Span, suggestion: str | None = None) -> Segment:
    start, end = map(frame_seconds, span)
    reason = "speech that the transcript lacks"
    return Segment(start=start, end=end, status="review", cause="no-text", reason=reason, suggestion=suggestion)


def with_unsaid(
    segments: Sequence[Segment], written: Sequence[Sequence[int]], reference: AlignmentText
) -> list[Segment]:
    """Add the text that nobody says, a sentence at a time, and count each written word for one segment.

    `written` has the transcript's slots that each segment answers for.
    """
    owners = np.full(len(reference.slots), -1)
    for at in sorted(range(len(segments)), key=lambda at: segments[at].status == "accepted"):
        owners[list(written[at])] = at
    sizes = np.array([slot.written_words for slot in reference.slots])
    counts = np.bincount(owners + 1, sizes, len(segments) + 1)[1:]
    found = [replace(segment, transcript_words=int(count)) for segment, count in zip(segments, counts, strict=True)]
    sentence_of = sentence_numbers(reference.slots)
    time = 0.0
    for (owner, _), members in groupby(range(len(owners)), lambda at: (owners[at], sentence_of[at])):
        slots = list(members)
        if owner >= 0:
            time = segments[owner].end
            continue
        found.append(
            Segment(
                start=time,
                end=time,
                text=" ".join(word.word for at in slots for word in reference.slots[at].choices[0].words),
                written=reference.written(slots),
                status="rejected",
                cause="not-said",
                reason="this text was not found in the audio",
                transcript_words=int(sizes[slots].sum()),
            )
        )
    return found


def untranscribed_spans(speech: Floats, quiet: Floats, greedy_frames: Ints, taken: Sequence[Span]) -> list[Span]:
    """Return the speech outside the frames `taken`, cut at pauses so that it can be transcribed."""
    free, spoken = np.ones(len(speech), bool), np.zeros(len(speech), bool)
    for span in taken:
        free[span.slice] = False
    for span in speech_spans(speech):
        spoken[span.slice] = True
    spoken[greedy_frames[speech[greedy_frames] > 0.1]] = True
    found = []
    for room in runs(free):
        margin = min(LEAD, UNTRANSCRIBED_PAUSE // 2)
        for run in runs(spoken[room.slice], UNTRANSCRIBED_PAUSE):
            span = Span(room.start + max(0, run.start - margin), min(room.end, room.start + run.end + margin))
            if np.ptp(greedy_frames.searchsorted(span)) >= FEWEST_PHONES:
                found += split_span(span, quiet, MAX_SEGMENT, frames(3))
    return found
