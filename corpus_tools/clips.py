"""Cutting audio out of a corpus's recordings."""

from pathlib import Path

from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac
from corpus_tools.store import Recording, audio_path
from schemas.clock import Span, samples


def clip_of(corpus: Path, recording: Recording, start: float, end: float) -> Audio:
    return read_flac(audio_path(corpus, recording), Span(samples(start), samples(end)))
