"""Train the two networks that tag events, one for each encoder.

python -m recipes.sounds ../shared/data
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.encoders import Encoder, SpectrumFeatures, WhisperFeatures
from annotation.acoustics.inventory import EVENT_KINDS
from annotation.acoustics.kinds import WEIGHTS
from annotation.networks.ctc import concatenate_batch, spec_augment
from annotation.networks.device import Device, choose_device
from annotation.networks.frame_network import FrameNetwork, Shape
from annotation.networks.hub import WHISPER_BASE, find_whisper
from recipes.epochs import fit
from recipes.material import open_sounds, open_speech
from recipes.sound_scenes import SoundScene, sound_scenes, with_synthetic

MIXINGS, EPOCHS = 4, 12
WEIGHT_OF_KIND = (1.0, 2.0, 2.0, 2.0, 1.0, 1.5)  # short events have few frames


def train(
    features: Sequence[Tensor], scenes: Sequence[SoundScene], mixings: list[range], device: Device, file: Path
) -> None:
    rng, weights = np.random.default_rng(0), torch.tensor(WEIGHT_OF_KIND, device=device.place)
    network = FrameNetwork(Shape(features[0].shape[1], 128, (1, 2, 4, 8, 16, 32), len(EVENT_KINDS)))

    def loss(batch: list[int]) -> Tensor:
        logits = network(spec_augment(concatenate_batch([features[i] for i in batch]), rng, 0.3, 0.0)).float()
        events = concatenate_batch([torch.from_numpy(scenes[i].events) for i in batch]).to(device.place)
        return functional.binary_cross_entropy_with_logits(logits, events, weights)

    fit(network, loss, mixings, [len(rows) for rows in features], EPOCHS, device, file)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    torch.manual_seed(0)
    rng, device = np.random.default_rng(0), choose_device()
    everyone = open_speech(data)
    clips = [clip for index, clip in enumerate(everyone) if clip.language != "pl" or index % 6 == 0]  # one speaker
    sounds = with_synthetic(open_sounds(data), everyone, rng)
    encoders: dict[str, Encoder] = {
        "whisper": WhisperFeatures(find_whisper(WHISPER_BASE), device),
        "builtin": SpectrumFeatures(device),
    }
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
                for rows, computed in zip(features.values(), encoded, strict=True):
                    rows.append(computed)
            mixings.append(range(first, len(scenes)))
            click.echo(f"mixed and encoded {len(mixings)} of {MIXINGS}", err=True)
        files = {name: output / f"{name}-sounds.safetensors" for name in encoders}
        list(pool.map(lambda name: train(features[name], scenes, mixings, device, files[name]), encoders))


if __name__ == "__main__":
    main()
