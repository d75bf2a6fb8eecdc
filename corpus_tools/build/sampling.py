"""Choosing the seeded sample of a corpus that the acoustic model is adapted on."""

import dataclasses
import hashlib
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from annotation.acoustics.encoding import EncodedRecording
from annotation.adaptation import AdaptationExample
from annotation.alignment.text import prepare_text
from annotation.annotate import Annotator, adaptation_examples
from annotation.transcripts.cues import Cue, Transcript
from corpus_tools.build.jobs import Job
from schemas.adaptation import AdaptationInfo
from schemas.clock import Span, frames

SAMPLE_SECONDS = 20 * 60
LEAST_SHARE = 4 * 60  # seconds from one recording; less would mean decoding very many for the sample
SETTLED_SECONDS = 3600  # a full sample is not drawn again before the corpus is twice this long


class SampledRecording(NamedTuple):
    """A recording that a sample may draw on."""

    job: Job
    confirmed: Sequence[Cue]  # utterances whose text a person stands for


def _draw(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4])


def in_sample_order(names: Iterable[str], has_confirmed: Container[str]) -> list[str]:
    """Shuffle recordings by their names, and put first those in which a person has confirmed something."""
    return sorted(names, key=lambda name: (name not in has_confirmed, _draw(name)))


def window_of(candidate: SampledRecording, frame_count: int, recordings: int) -> Span:
    """Return the frames that one of so many recordings gives to the sample."""
    share = frames(max(SAMPLE_SECONDS / recordings, LEAST_SHARE))
    spare, confirmed = max(frame_count - share, 0), candidate.confirmed
    start = min(frames(confirmed[0].start or 0), spare) if confirmed else _draw(candidate.job.source.name) % (spare + 1)
    return Span(start, start + min(share, frame_count))


def examples_in(
    candidate: SampledRecording, encoded: EncodedRecording, first: int, annotator: Annotator
) -> list[AdaptationExample]:
    """Return the adaptation examples in a window of a recording, which starts at the frame `first`."""
    found, unconfirmed = list[AdaptationExample](), np.array(encoded.is_encoded)
    for cue in candidate.confirmed:
        span = Span(frames(cue.start or 0) - first, frames(cue.end) - first if cue.end else len(unconfirmed))
        if 0 <= span.start < min(span.end, len(unconfirmed)) and span.end <= len(unconfirmed) + 1:
            unconfirmed[span.slice] = False
            found += adaptation_examples(
                encoded.part(span), prepare_text(Transcript([cue]), annotator.language), annotator, True
            )
    if not candidate.job.recording.imported:
        rest = dataclasses.replace(encoded, is_encoded=unconfirmed)
        found += adaptation_examples(rest, prepare_text(Transcript(candidate.job.cues), annotator.language), annotator)
    return found


def is_outgrown(info: AdaptationInfo, seconds: float) -> bool:
    """Return whether a corpus of this length calls for adapting again."""
    return seconds >= 2 * max(info.corpus_seconds, SETTLED_SECONDS * (info.corpus_seconds >= SAMPLE_SECONDS))
