"""Fit the projections that tell voices apart: linear discriminant analysis on the speakers of the open speech.

python -m recipes.voices ../shared/data
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from safetensors.numpy import save_file
from scipy import linalg

from annotation.acoustics.encoders import VOICE_TAPS, WhisperFeatures
from annotation.acoustics.kinds import VOICE_WIDTH, WEIGHTS
from annotation.audio.arrays import Floats, Ints, to_audio
from annotation.audio.chunks import loudness
from annotation.audio.features import log_mel, spectrum_shapes
from annotation.networks.device import choose_device
from annotation.networks.hub import WHISPER_BASE, find_whisper
from annotation.networks.memory import keep_freed_memory
from annotation.tagging.likeness import SPECTRUM_WIDTH
from annotation.tagging.voices import sounding, spectrum_statistics
from recipes.voice_material import Conditions, speakers_of
from schemas.clock import FRAME, frames

MIXINGS, PIECE = 4, frames(0.4)
CONTENT = 0.4  # the weight of the variation between pieces of one clip, which is that of the words
SHRINKAGE = {"encoder": 0.2, "spectrum": 0.02}  # added to the variance within a speaker, so no axis is trusted blindly


class Heard(NamedTuple):
    """One mixing of one clip."""

    encoder: Floats
    spectrum: Floats
    deviations: Floats  # [pieces, width] of the encoder's view


def _hear(encoder: WhisperFeatures, waves: Sequence[Floats]) -> Iterator[Heard]:
    """Encode clips in one chunk, as a build encodes a sentence with its neighbour."""
    wave = np.concatenate([wave[: len(wave) // FRAME * FRAME] for wave in waves])
    ends = np.cumsum([len(wave) // FRAME for wave in waves])[:-1]
    views = (
        encoder.taps(wave, VOICE_TAPS)[0].float().cpu().numpy(),
        spectrum_shapes(log_mel(wave)),
        loudness(to_audio(wave)),
    )
    for early, shapes, levels in zip(*(np.split(view, ends) for view in views), strict=True):
        early = early[sounding(levels)]
        pieces = early[: len(early) // PIECE * PIECE].reshape(-1, PIECE, early.shape[1]).mean(1)
        yield Heard(early.mean(0), spectrum_statistics(shapes, levels), pieces - early.mean(0))


def _means(rows: Floats, groups: Ints) -> Floats:
    return np.array([rows[groups == group].mean(0) for group in range(groups.max() + 1)])


def _scatter(deviations: Floats, freedom: int) -> Floats:
    return np.asarray(deviations.T @ deviations / freedom)


def _axes(name: str, heard: Sequence[Heard], speakers: Ints, languages: Ints, width: int) -> dict[str, Floats]:
    """Return the axes on which speakers differ most, beside what channels, sentences and languages change."""
    rows = np.array([getattr(one, name) for one in heard])
    mean, spread = rows.mean(0), rows.std(0)
    mixings = ((rows - mean) / spread).reshape(MIXINGS, -1, len(mean))
    clips = mixings.mean(0)
    voices = _means(clips, speakers)
    tongues = _means(voices, languages)
    within = _scatter((mixings - clips).reshape(len(rows), -1), len(rows)) + np.cov(tongues.T)
    within += _scatter(clips - voices[speakers], len(clips) - len(voices)) + SHRINKAGE[name] * np.eye(len(mean))
    if name == "encoder":
        pieces = np.concatenate([one.deviations for one in heard]) / spread
        within += CONTENT * _scatter(pieces, len(pieces))
    axes = linalg.eigh(np.cov((voices - tongues[languages]).T), within)[1][:, ::-1][:, :width]
    return {f"{name}.mean": mean, f"{name}.axes": np.ascontiguousarray(axes / spread[:, None], np.float32)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    keep_freed_memory()
    rng, device = np.random.default_rng(0), choose_device()
    speakers = [speaker for speaker in speakers_of(data) if not speaker.is_held_out]
    waves, conditions = [wave for speaker in speakers for wave in speaker.waves], Conditions(data, rng)
    encoder, heard = WhisperFeatures(find_whisper(WHISPER_BASE), device), list[Heard]()
    for _ in range(MIXINGS):
        found: dict[int, Heard] = {}
        for pair in np.array_split(rng.permutation(len(waves)), len(waves) // 2):
            with device.autocast():
                found.update(zip(pair, _hear(encoder, [conditions(waves[at], rng) for at in pair]), strict=True))
        heard += [found[at] for at in range(len(waves))]
    owners = np.repeat(np.arange(len(speakers), dtype=np.int32), [len(speaker.waves) for speaker in speakers])
    languages = np.unique([speaker.language for speaker in speakers], return_inverse=True)[1].astype(np.int32)
    views = (("encoder", VOICE_WIDTH), ("spectrum", SPECTRUM_WIDTH))
    tensors = {
        key: value for name, width in views for key, value in _axes(name, heard, owners, languages, width).items()
    }
    save_file(tensors, output / "voices.safetensors")


if __name__ == "__main__":
    main()
