"""Noise events: finding them, keeping them from counting against the words, and marking them in the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.acoustics.inventory import BLANK, EVENT_KINDS
from annotation.acoustics.posteriors import FramePosteriors
from annotation.audio.arrays import Floats, runs
from schemas.clock import Span, frame_seconds, frames
from schemas.marks import BEDS, FILLER, MARKS, MUSIC, PASSING, SPEAKER_NOISE, STEADY
from schemas.records import Event, Segment, Word


class Detector(NamedTuple):
    smoothing: float  # seconds over which the probabilities are averaged
    threshold: float  # that the average must reach; an event lasts while it is above half of this
    shortest: float  # seconds


# Thresholds are those with the best F1 on mixes of seeds 1 to 8.
DETECTORS = {
    STEADY: Detector(2.0, 0.42, 1.0),
    MUSIC: Detector(2.0, 0.39, 1.0),
    PASSING: Detector(0.14, 0.55, 0.06),
    FILLER: Detector(0.14, 0.5, 0.14),
    SPEAKER_NOISE: Detector(0.14, 0.3, 0.08),
}
OVERLAP = Detector(0.6, 0.7, 0.6)
ON_WORDS = 0.6  # a filler or speaker noise with more of its length on words is those words, misheard


def _detected(probabilities: Floats, detector: Detector) -> list[tuple[Span, float]]:
    if not len(probabilities):
        return []
    reach = frames(detector.smoothing / 2)
    smooth = np.convolve(
        np.pad(probabilities, reach, "symmetric"), np.full(2 * reach + 1, 1 / (2 * reach + 1)), "valid"
    )
    found = [(run, float(smooth[run.slice].max())) for run in runs(smooth > detector.threshold / 2, reach)]
    return [(run, peak) for run, peak in found if peak > detector.threshold and run.length >= frames(detector.shortest)]


def _column(encoded: EncodedRecording, mark: str) -> Floats:
    return encoded.events[:, EVENT_KINDS.index(mark.strip("#"))]


def find_events(encoded: EncodedRecording) -> list[Event]:
    found = [
        Event(mark, frame_seconds(run.start), frame_seconds(run.end), round(peak, 3))
        for mark, detector in DETECTORS.items()
        for run, peak in _detected(_column(encoded, mark), detector)
    ]
    return sorted(found, key=lambda event: (event.start, event.tag))


def has_overlap(encoded: EncodedRecording, segment: Segment) -> bool:
    return bool(_detected(_column(encoded, "overlap")[frames(segment.start) : frames(segment.end)], OVERLAP))


def frame_posteriors(encoded: EncodedRecording, log_probs: Floats) -> FramePosteriors:
    """Gather each frame's posteriors. A filler or speaker noise may pass for a pause, or still hold a word."""
    is_noise = _column(encoded, FILLER) + _column(encoded, SPEAKER_NOISE) > 0.6
    log_probs[is_noise, BLANK] = 0
    return FramePosteriors(log_probs, np.where(is_noise, 0, encoded.speech), encoded.levels, is_noise)


def _on_words(event: Event, words: Sequence[Word]) -> float:
    return sum(max(0, min(event.end, word.end) - max(event.start, word.start)) for word in words) / (
        event.end - event.start
    )


def _place(event: Event, words: Sequence[Word]) -> int:
    """Return the number of words that come before its mark."""
    if event.tag in BEDS:
        return 0
    if event.tag == PASSING:
        return sum(word.end <= event.start for word in words)
    return sum(word.start + word.end < event.start + event.end for word in words)


def with_marks(text: str, words: Sequence[Word], events: Sequence[Event]) -> str:
    """Put the marks of events into a text, without doubling one that the transcript has at the same place."""
    tokens, timed = text.split(), 0
    before: list[list[str]] = [[] for _ in range(len(words) + 1)]
    for token in tokens:  # words that were not found have no times, and go with the marks
        if timed < len(words) and token == words[timed].text:
            timed += 1
        else:
            before[timed].append(token)
    for event in sorted(events, key=lambda event: (event.tag not in BEDS, event.start)):
        place = before[_place(event, words)]
        if event.tag not in place and not (event.tag in BEDS and event.tag in tokens):
            place.insert(0 if event.tag in BEDS else len(place), event.tag)
    return " ".join(
        token
        for marks, word in zip(before, [*words, None], strict=True)
        for token in (*marks, *([word.text] if word else []))
    )


def tag_events(segment: Segment, encoded: EncodedRecording) -> Segment:
    """Return the segment with its noise events, their marks in its text, and its tags."""
    span = Span(frames(segment.start), frames(segment.end))
    part, events = encoded.part(span), []
    for mark, detector in DETECTORS.items() if span.length else ():
        if mark in BEDS:
            if (share := float(_column(part, mark).mean())) > detector.threshold:
                events.append(Event(mark, segment.start, segment.end, round(share, 3)))
            continue
        for run, peak in _detected(_column(part, mark), detector):
            event = Event(
                mark, frame_seconds(span.start + run.start), frame_seconds(span.start + run.end), round(peak, 3)
            )
            if mark == PASSING or _on_words(event, segment.words) < ON_WORDS:
                events.append(event)
    text = with_marks(segment.text, segment.words, events) if segment.words else segment.text
    tags = tuple(mark for mark in MARKS if mark in text.split() or any(event.tag == mark for event in events))
    return replace(segment, text=text, tags=tags, events=tuple(sorted(events, key=lambda e: e.start)))
