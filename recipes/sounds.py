"""Train the two networks that tag events and tell voices apart, one for each encoder.

python -m recipes.sounds ../shared/data
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from annotation.acoustics.ctc import apart, end_to_end, masked
from annotation.acoustics.device import Device, choose_device
from annotation.acoustics.encoders import WHISPER, Encoder, Spectrum, Whisper, find_whisper
from annotation.acoustics.network import WEIGHTS, FrameNetwork, Shape
from annotation.acoustics.sounds import KINDS, VOICE_WIDTH
from recipes.epochs import fit
from recipes.material import open_sounds, open_speech
from recipes.sound_scenes import SoundScene, sound_scenes, with_synthetic

MIXINGS, EPOCHS = 4, 12
WEIGHT_OF_KIND = (1.0, 3.0, 3.0, 3.0, 1.0, 2.0)  # short events have few frames
MARGIN, SCALE, VOICE_WEIGHT = 0.2, 25.0, 0.04  # of the additive-margin softmax over voices


def train(
    features: Sequence[Tensor], scenes: Sequence[SoundScene], mixings: list[range], device: Device, file: Path
) -> None:
    rng = np.random.default_rng(0)
    names = {name: at for at, name in enumerate(sorted({name for scene in scenes for name, _ in scene.voices}))}
    network = FrameNetwork(Shape(features[0].shape[1], 192, (1, 2, 4, 8, 16), len(KINDS) + VOICE_WIDTH))
    centres = nn.Linear(VOICE_WIDTH, len(names), bias=False)
    weights = torch.tensor(WEIGHT_OF_KIND, device=device.place)

    def loss(batch: list[int]) -> Tensor:
        outputs = network(masked(end_to_end([features[i] for i in batch]), rng, 0.15, 0.0)).float()
        events = end_to_end([torch.from_numpy(scenes[i].events) for i in batch]).to(device.place)
        cost = functional.binary_cross_entropy_with_logits(outputs[:, : len(KINDS)], events, weights)
        rows = zip(batch, apart(outputs[:, len(KINDS) :], [len(features[i]) for i in batch]), strict=True)
        voices = [(names[name], own[span.slice].mean(0)) for i, own in rows for name, span in scenes[i].voices]
        if not voices:
            return cost
        wanted = torch.tensor([name for name, _ in voices], device=device.place)
        likeness = (
            functional.normalize(torch.stack([voice for _, voice in voices])) @ functional.normalize(centres.weight).T
        )
        logits = SCALE * (likeness.float() - MARGIN * functional.one_hot(wanted, len(names)))
        return cost + VOICE_WEIGHT * functional.cross_entropy(logits, wanted)

    fit(network, loss, mixings, [len(rows) for rows in features], EPOCHS, device, file, centres)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    torch.manual_seed(0)
    rng, device = np.random.default_rng(0), choose_device()
    everyone = open_speech(data)
    clips = [clip for index, clip in enumerate(everyone) if clip.language != "pl" or index % 6 == 0]  # one speaker
    sounds = with_synthetic(open_sounds(data), everyone, rng)
    encoders: dict[str, Encoder] = {"whisper": Whisper(find_whisper(WHISPER), device), "builtin": Spectrum(device)}
    features: dict[str, list[Tensor]] = {name: [] for name in encoders}
    scenes: list[SoundScene] = []
    mixings: list[range] = []

    def encode(scene: SoundScene) -> tuple[SoundScene, list[Tensor]]:
        return scene._replace(wave=scene.wave[:0].copy()), [encoder(scene.wave) for encoder in encoders.values()]

    with ThreadPoolExecutor(torch.get_num_threads(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for _ in range(MIXINGS):
            first = len(scenes)
            for scene, encoded in pool.map(encode, sound_scenes(clips, sounds, rng)):
                scenes.append(scene)
                for rows, own in zip(features.values(), encoded, strict=True):
                    rows.append(own)
            mixings.append(range(first, len(scenes)))
            click.echo(f"mixed and encoded {len(mixings)} of {MIXINGS}", err=True)
        files = {name: output / f"{name}-sounds.safetensors" for name in encoders}
        list(pool.map(lambda name: train(features[name], scenes, mixings, device, files[name]), encoders))


if __name__ == "__main__":
    main()
