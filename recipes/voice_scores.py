"""Calibrate the comparison of voices as a log-likelihood ratio, on open speakers that no other weight has learned.

python -m recipes.voice_scores ../shared/data
"""

from pathlib import Path

import click
import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from annotation.acoustics.encoding import encode
from annotation.acoustics.kinds import WEIGHTS
from annotation.acoustics.model import AcousticModel, load_model
from annotation.audio.arrays import Floats, to_audio
from annotation.networks.device import choose_device
from annotation.tagging.likeness import as_voices, terms
from annotation.tagging.voices import embed_voice
from recipes.channel import Rng
from recipes.voice_material import Conditions, speakers_of
from schemas.clock import FRAME, RATE

MIXINGS, TRIALS = 3, 8000


def _voice(wave: Floats, model: AcousticModel) -> Floats:
    encoded = encode(to_audio(wave), np.ones(len(wave) // FRAME, np.float32), model)
    embedding = embed_voice(encoded.shapes, encoded.levels, encoded.voice)
    return np.asarray(as_voices(embedding, np.array([len(wave) / RATE], np.float32))[0])


def _trial(first: Floats, second: Floats | None, rng: Rng) -> list[Floats]:
    """Return two groups of clips, of two speakers or of one, given [clips, mixings, width] voices."""
    order = rng.permutation(len(first))
    count = min(int(2 ** rng.uniform(0, 4.5)), len(first) - 1)
    rest = (
        first[order[count:]] if second is None else second[rng.permutation(len(second))[: max(len(second) - count, 1)]]
    )
    sides = first[order[:count]], rest[: int(2 ** rng.uniform(0, 4.5))]
    return [side[:, rng.integers(MIXINGS)].sum(0, keepdims=True) for side in sides]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    rng, model = np.random.default_rng(0), load_model(None, choose_device())
    speakers, conditions = [speaker for speaker in speakers_of(data) if speaker.is_held_out], Conditions(data, rng)
    heard = []
    for speaker in speakers:
        mixings = [
            [conditions(wave, np.random.default_rng(seed)) for wave in speaker.waves]
            for seed in rng.integers(1 << 30, size=MIXINGS)
        ]
        heard.append(np.array([[_voice(wave, model) for wave in mixing] for mixing in mixings]).swapaxes(0, 1))
    trials, is_same = [], np.arange(TRIALS) % 2 == 1
    for same, at in zip(
        is_same, rng.choice([at for at, clips in enumerate(heard) if len(clips) > 1], TRIALS), strict=True
    ):
        others = [other for other, one in enumerate(speakers) if one.language == speakers[at].language and other != at]
        trials.append(_trial(heard[at], None if same else heard[rng.choice(others)], rng))
    tensors = {}
    for name in ("encoder", "plain"):
        rows = np.array([terms(first, second, name == "encoder") for first, second in trials]).reshape(TRIALS, -1)
        fitted = LogisticRegression(C=1e3, max_iter=1000).fit(rows, is_same)
        tensors[name] = np.r_[fitted.coef_[0], fitted.intercept_].astype(np.float32)
        click.echo(f"{name}: {1 - fitted.score(rows, is_same):.1%} of the trials are wrong", err=True)
    save_file(tensors, output / "voice-scores.safetensors")


if __name__ == "__main__":
    main()
