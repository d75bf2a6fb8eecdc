"""The audio that a model has learned from, so that it is never tested on it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from annotation.audio.airings import SHARED, AiringIndex, Runs, runs_of
from schemas.release import Release, Utterance, read_lines


class TrainingClip(NamedTuple):
    split: str
    source_sha256: str
    start: float
    end: float
    sha256: str  # of its samples, which stays when a release is imported and released again
    runs: Runs = ()  # these two find it in another encoding; a model of version 0.1 lacks them
    loudness: bytes = b""


def _clips(release: Release, segments: Iterable[Utterance]) -> dict[str, TrainingClip]:
    """Describe some segments. They are read again, since their words may have been dropped to save memory."""
    wanted = {segment.id for segment in segments}
    prints = {found.id: found for found in release.fingerprints() if found.id in wanted}
    return {
        s.id: TrainingClip(
            s.split, s.source_sha256, s.start, s.end, found.sha256, runs_of(s.words, s.written), found.loudness
        )
        for s in release
        if (found := prints.get(s.id))
    }


def training_audio_lines(release: Release, segments: Sequence[Utterance]) -> Iterator[bytes]:
    return (msgspec.json.encode(clip) + b"\n" for clip in _clips(release, segments).values())


def seen_in_training(record: Path, release: Release, segments: Sequence[Utterance]) -> list[str]:
    """Return the ids of segments whose audio a model was trained on. Its dev audio may be scored as dev again."""
    by_source: dict[str, list[TrainingClip]] = defaultdict(list)
    by_samples: dict[str, list[TrainingClip]] = defaultdict(list)
    by_sound = AiringIndex[TrainingClip]()
    for old in read_lines(record, TrainingClip):
        by_source[old.source_sha256].append(old)
        by_samples[old.sha256].append(old)
        by_sound.add(old, old.runs, partial(bytes, old.loudness))

    def twins(clip: TrainingClip) -> Iterator[TrainingClip]:
        least = min(SHARED, (clip.end - clip.start) / 2)
        yield from (
            old for old in by_source[clip.source_sha256] if min(old.end, clip.end) - max(old.start, clip.start) > least
        )
        yield from by_samples[clip.sha256]
        yield from by_sound.find(clip.runs, lambda: clip.loudness)

    clips = _clips(release, segments)
    return [name for name, clip in clips.items() if any(not old.split == clip.split == "dev" for old in twins(clip))]
