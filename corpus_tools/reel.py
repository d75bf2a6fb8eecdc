"""Clips joined into one file for listening away from the screen, with a cue sheet."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import soundfile

from annotation.audio.arrays import Audio, to_audio, to_float
from annotation.audio.media import read_flac, writing_audio
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import clip_of
from schemas.arguments import StrPath, checked
from schemas.clock import RATE, samples
from schemas.errors import CorpusError, UsageError
from schemas.files import atomic_write
from schemas.outputs import is_release, require_new
from schemas.records import Segment
from schemas.release import Release

FORMATS = {".wav": "WAV", ".flac": "FLAC", ".mp3": "MP3", ".ogg": "OGG"}
LEVEL, HEADROOM = -23.0, 1.0  # dB below full scale: the mean, as in broadcasting; and the peak
FADE, PAUSE = samples(0.015), samples(0.6)
Playable = tuple[list[Segment], Callable[[Segment], Audio]]  # the segments that have audio, and how to get it
CUE_FRAMES = 75  # a second


def _levelled(audio: Audio) -> Audio:
    """Bring a clip to the reel's level, fade its edges, and add the pause after it."""
    wave, steps = to_float(audio), np.arange(len(audio))
    if wave.any():
        wave *= min(10 ** (LEVEL / 20) / np.sqrt(np.mean(wave**2)), 10 ** (-HEADROOM / 20) / np.abs(wave).max())
    return np.pad(to_audio(wave * np.minimum(1, np.minimum(steps, steps[::-1]) / FADE)), (0, PAUSE))


def _quoted(text: str) -> str:
    """Quote a text for a cue sheet, which has no escapes."""
    return '"' + " ".join(text.replace('"', "'").split()) + '"'


def _track(number: int, segment: Segment, sample: int) -> str:
    seconds, frame = divmod(sample * CUE_FRAMES // RATE, CUE_FRAMES)
    return (
        f"  TRACK {number:02d} AUDIO\n    TITLE {_quoted(segment.text or '(no text)')}\n"
        f"    PERFORMER {_quoted(segment.speaker or '')}\n    REM ID {segment.id}\n"
        f"    INDEX 01 {seconds // 60:02d}:{seconds % 60:02d}:{frame:02d}\n"
    )


def _from_corpus(folder: Path, segments: list[Segment]) -> Playable:
    with Store(folder) as store:
        recordings = {name: store.recordings.require(name) for name in {segment.recording for segment in segments}}
        kept = [segment for segment in segments if (store.segments.get(segment.id) or segment).cause != "removed"]
    return kept, lambda segment: clip_of(folder, recordings[segment.recording], segment.start, segment.end)


def _from_release(folder: Path, segments: list[Segment]) -> Playable:
    release = Release(folder)
    paths = {segment.id: release.audio_path(segment) for segment in release}
    return [segment for segment in segments if segment.id in paths], lambda segment: read_flac(paths[segment.id])


@checked
def write_reel(corpus: StrPath, segments: Iterable[Segment], path: StrPath) -> list[Segment]:
    """Join segments' audio in one file with a `.cue` sheet, and return those that went in: none that was removed."""
    path, tracks, chosen = Path(path), list[str](), [segment for segment in segments if segment.duration]
    if not (kind := FORMATS.get(path.suffix.lower())):
        raise UsageError(f"{path}: a reel's name ends in {', '.join(FORMATS)}.")
    for output in (path, path.with_suffix(".cue")):
        require_new(output, "a reel", is_folder=False)
    chosen, audio_of = _from_release(Path(corpus), chosen) if is_release(corpus) else _from_corpus(Path(corpus), chosen)
    if not chosen:
        raise CorpusError(f"{corpus}: no segment with audio was chosen, so there is no reel.")
    with (
        atomic_write(path) as draft,
        writing_audio(path),
        soundfile.SoundFile(draft, "w", RATE, 1, format=kind) as file,
    ):
        written = 0
        for segment in chosen:
            file.write(clip := _levelled(audio_of(segment)))
            tracks.append(_track(len(tracks) + 1, segment, written))
            written += len(clip)
    sheet = f"FILE {_quoted(path.name)} {'MP3' if kind == 'MP3' else 'WAVE'}\n{''.join(tracks)}"
    path.with_suffix(".cue").write_text(sheet, encoding="utf-8")
    return chosen
