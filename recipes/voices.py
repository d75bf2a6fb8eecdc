"""Fit the projection that tells voices apart: linear discriminant analysis on the speakers of the open speech.

python -m recipes.voices ../shared/data
"""

from pathlib import Path

import click
import numpy as np
from safetensors.numpy import save_file
from scipy import linalg

from annotation.acoustics.kinds import WEIGHTS
from annotation.audio.arrays import to_audio
from annotation.audio.chunks import loudness
from annotation.audio.features import log_mel, spectrum_shapes
from annotation.tagging.voices import VOICE_WIDTH, statistics
from recipes.material import open_sounds, open_speech
from recipes.sound_scenes import sound_scenes, with_synthetic

MIXINGS = 3
SHRINKAGE = 0.03  # added to the variance within a speaker, so that no direction is trusted without limit


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    rng, everyone = np.random.default_rng(0), open_speech(data)
    clips = [clip for index, clip in enumerate(everyone) if clip.language != "pl" or index % 40 == 0]  # one speaker
    sounds, rows, names = with_synthetic(open_sounds(data), everyone, rng), [], []
    for scene in (scene for _ in range(MIXINGS) for scene in sound_scenes(clips, sounds, rng)):
        shapes, levels = spectrum_shapes(log_mel(scene.wave)), loudness(to_audio(scene.wave))
        rows += [statistics(shapes[span.slice], levels[span.slice]) for _, span in scene.voices]
        names += [name for name, _ in scene.voices]
    mean, spread = np.mean(rows, 0), np.std(rows, 0)
    scaled, speaker = (np.array(rows, np.float64) - mean) / spread, np.unique(names, return_inverse=True)[1]
    centres = np.array([scaled[speaker == one].mean(0) for one in range(speaker.max() + 1)])
    within = (scaled - centres[speaker]).T @ (scaled - centres[speaker]) / (len(scaled) - len(centres))
    axes = linalg.eigh(np.cov(scaled.T), within + SHRINKAGE * np.eye(len(within)))[1][:, ::-1][:, :VOICE_WIDTH]
    save_file(
        {"mean": mean, "axes": np.ascontiguousarray(axes / spread[:, None], np.float32)}, output / "voices.safetensors"
    )


if __name__ == "__main__":
    main()
