"""Labelled clips, and the speech in them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from annotation.acoustics.vad import SPEECH_OFFSET, silero
from annotation.audio.arrays import Audio, Floats, to_float
from annotation.audio.chunks import loudness
from annotation.audio.media import decode
from annotation.networks.device import all_cores
from baselines.words.options import Clip
from schemas.clock import FRAME, Span, frames, samples
from schemas.errors import CorpusError
from schemas.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

LONGEST = 25  # seconds of speech in a clip; the encoder takes 30
MARGIN = frames(0.2)  # of context on each side of the speech
REACH, RANGE = 4, 35.0  # speech is what lies within so many frames of the detector's, and so many dB of its peak
SILENT_BELOW = -75.0  # dB


class TrimmedClip(NamedTuple):
    """The speech of a clip, with MARGIN frames before and after it."""

    audio: Audio
    place: Span  # the frames of the speech in what it was taken from

    @property
    def wave(self) -> Floats:
        return to_float(self.audio)


class Example(NamedTuple):
    clip: Clip
    sound: TrimmedClip


def speech_in(audio: Audio) -> Floats:
    """Return each frame's probability of speech. A clip may be cut close to its word, so silence is added."""
    return silero(np.pad(audio, MARGIN * FRAME))[MARGIN:-MARGIN]


def trim_to_speech(audio: Audio, speech: Floats) -> TrimmedClip:
    """Cut a clip down to its speech. Where the detector has found nothing, loudness alone decides."""
    levels = loudness(audio)
    near = np.convolve(speech >= min(SPEECH_OFFSET, float(speech.max())), np.ones(2 * REACH + 1))[REACH:-REACH] > 0
    loud = np.flatnonzero(near & (levels > levels[near].max() - RANGE))
    start, end = int(loud[0]), int(loud[-1]) + 1
    return TrimmedClip(
        np.pad(audio, MARGIN * FRAME)[start * FRAME : (end + 2 * MARGIN) * FRAME].copy(), Span(start, end)
    )


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], progress: Progress) -> Iterator[Result]:
    with all_cores() as each:
        for result in each(work, items):
            progress.advance()
            yield result


def _example(clip: Clip, whole: Audio) -> Example | str:
    audio = whole[samples(clip.start or 0) : samples(clip.end) if clip.end else None]
    if loudness(audio).max(initial=SILENT_BELOW) <= SILENT_BELOW:
        return f"{clip.audio}: the clip is silent. Record it again or remove it."
    sound = trim_to_speech(audio, speech_in(audio))
    if sound.place.length > frames(LONGEST):
        return f"{clip.audio}: longer than the limit of {LONGEST} s for a clip. Cut it to the word or sentence."
    return Example(clip, sound)


def load_examples(clips: Sequence[Clip], progress: Progress) -> tuple[list[Example], list[str]]:
    """Read and trim the clips, and return with them a line for each that cannot be used."""
    by_file: dict[Path, list[Clip]] = {}
    for clip in clips:
        by_file.setdefault(clip.audio, []).append(clip)

    def load(path: Path) -> list[Example | str]:
        try:
            whole = decode(path)
        except CorpusError as error:
            return [str(error)]
        return [_example(clip, whole) for clip in by_file[path]]

    progress.stage("Reading the clips", len(by_file))
    found = [item for items in on_all_cores(load, list(by_file), progress) for item in items]
    problems = [item for item in found if isinstance(item, str)]
    for problem in problems:
        progress.say(problem)
    return [item for item in found if isinstance(item, Example)], problems
