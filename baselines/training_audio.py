"""The audio that a model has learned from, so that it is never tested on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from schemas.release import FINGERPRINTS, Fingerprint, Release, Utterance, read_lines

SHARED = 0.3  # seconds; less is the margin between two neighbours


class TrainingClip(NamedTuple):
    split: str
    source_sha256: str
    start: float
    end: float
    sha256: str  # of its samples, which stays when a release is imported and released again


def _sample_hashes(release: Release) -> dict[str, str]:
    return {found.id: found.sha256 for found in read_lines(release.folder / FINGERPRINTS, Fingerprint)}


def training_audio_lines(release: Release, segments: Sequence[Utterance]) -> Iterator[bytes]:
    hashes = _sample_hashes(release)
    return (
        msgspec.json.encode(TrainingClip(s.split, s.source_sha256, s.start, s.end, hashes[s.id])) + b"\n"
        for s in segments
    )


def seen_in_training(record: Path, release: Release, segments: Sequence[Utterance]) -> list[str]:
    """Return the ids of segments whose audio a model was trained on. Its dev audio may be scored as dev again."""
    by_source: dict[str, list[TrainingClip]] = defaultdict(list)
    by_samples: dict[str, list[TrainingClip]] = defaultdict(list)
    for heard in read_lines(record, TrainingClip):
        by_source[heard.source_sha256].append(heard)
        by_samples[heard.sha256].append(heard)
    hashes = _sample_hashes(release)

    def twins(s: Utterance) -> list[TrainingClip]:
        least = min(SHARED, s.duration / 2)
        near = [clip for clip in by_source[s.source_sha256] if min(clip.end, s.end) - max(clip.start, s.start) > least]
        return near + by_samples[hashes[s.id]]

    return [s.id for s in segments if any(not heard.split == s.split == "dev" for heard in twins(s))]
