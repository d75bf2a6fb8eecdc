"""The order of the review queue: the seconds of speech that a segment gains, for a second of a person's time."""

from schemas.marks import spoken_words
from schemas.records import Segment

GLANCE, CORRECTION = 2.0, 8.0  # seconds to take in an item, and to mend a word by typing
TRANSCRIBING, PROOFREADING = 6.0, 3.0  # times the length of the speech, to type it and to mend a recogniser's text
SUGGESTED_RIGHT, OVERLAP_KEPT = 0.8, 0.5  # guesses: suggestions that a key settles, and overlaps that are accepted


def review_priority(segment: Segment) -> float:
    if not segment.words:
        effort = PROOFREADING if segment.suggestion else TRANSCRIBING
        return segment.duration / (effort * segment.duration + GLANCE + CORRECTION)
    wrong = 1 - max(
        segment.confidence,
        SUGGESTED_RIGHT * (spoken_words(segment.suggestion or segment.text) != spoken_words(segment.text)),
    )
    others = max(0, sum(word.heard is not None for word in segment.words) - 1)
    gain = segment.duration * (OVERLAP_KEPT if segment.cause == "overlap" else 1)
    return gain / (segment.duration + GLANCE + CORRECTION * (wrong + others))
