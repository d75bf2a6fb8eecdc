"""Train the x-vector network on the speakers of the open speech, each in many rooms, channels and noises.

python -m recipes.voice_network ../shared/data
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from annotation.acoustics.kinds import WEIGHTS
from annotation.audio.arrays import Floats, to_audio
from annotation.audio.chunks import loudness
from annotation.audio.features import log_mel, spectrum_shapes
from annotation.networks.device import choose_device
from annotation.networks.memory import keep_freed_memory
from annotation.networks.training import Schedule, Trainer
from annotation.tagging.likeness import NETWORK_WIDTH
from annotation.tagging.voice_network import VoiceNetwork
from recipes.channel import Rng, at_level, faster
from recipes.voice_material import Conditions, speakers_of
from schemas.clock import FRAME

SPEEDS = (16, 18, 20, 22, 24)  # twentieths; each makes another voice of a speaker
STEPS, PAIRS, CROP = 8000, 40, 80 * FRAME
SCALE, MARGIN = 30.0, 0.15  # of the additive-margin softmax
Batch = tuple[Tensor, Tensor, Tensor, float]  # spectra, levels, speakers, and the margin


def _crop(wave: Floats, rng: Rng) -> Floats:
    if len(wave) > CROP:
        return wave[(start := rng.integers(len(wave) - CROP)) : start + CROP].astype(np.float32)
    return np.resize(np.roll(wave, rng.integers(len(wave))), CROP).astype(np.float32)


def _batches(voices: list[list[Floats]], conditions: Conditions, rng: Rng) -> Iterator[tuple[float, Batch]]:
    """Yield batches that have two crops of each of their speakers."""
    shares = np.sqrt([len(clips) for clips in voices])
    for step in range(STEPS):
        speakers = rng.choice(len(voices), PAIRS, replace=False, p=shares / shares.sum()).repeat(2)
        waves = [conditions(_crop(voices[at][rng.integers(len(voices[at]))], rng), rng) for at in speakers]
        shapes = torch.from_numpy(np.array([spectrum_shapes(log_mel(wave)) for wave in waves])).float()
        levels = torch.from_numpy(np.array([loudness(to_audio(wave)) for wave in waves]))
        yield step / STEPS, (shapes, levels, torch.from_numpy(speakers), MARGIN * min(1, 2 * step / STEPS))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    keep_freed_memory()
    rng, _ = np.random.default_rng(0), torch.manual_seed(0)
    voices = [
        [faster(at_level(wave, 0), speed).astype(np.float16) for wave in speaker.waves]
        for speaker in speakers_of(data)
        if not speaker.is_held_out
        for speed in SPEEDS
    ]
    network, centres = VoiceNetwork(), nn.Linear(NETWORK_WIDTH, len(voices), bias=False)

    def loss(batch: Batch) -> Tensor:
        """Add a softmax over all speakers to a contrastive loss on the pairs, which learns much sooner."""
        shapes, levels, speakers, margin = batch
        embeddings = functional.normalize(network(shapes, levels))
        cosines = functional.linear(embeddings, functional.normalize(centres.weight)).float()
        cosines[torch.arange(len(speakers)), speakers] -= margin
        pairs, own = SCALE / 2 * (embeddings[::2] @ embeddings[1::2].T).float(), torch.arange(PAIRS)
        contrast = functional.cross_entropy(pairs, own) + functional.cross_entropy(pairs.T, own)
        return functional.cross_entropy(SCALE * cosines, speakers) + contrast

    trainer = Trainer(nn.ModuleList([network, centres]), loss, Schedule(4e-3, weight_decay=0.1), choose_device())
    for step, cost in enumerate(trainer.steps(_batches(voices, Conditions(data, rng), rng)), 1):  # type: ignore[arg-type]
        if not step % 500:
            click.echo(f"step {step} of {STEPS}, cost {cost:.2f}", err=True)
            tensors = {name: tensor.cpu().half().contiguous() for name, tensor in network.state_dict().items()}
            save_file(
                {n: t for n, t in tensors.items() if "num_batches" not in n}, output / "voice-network.safetensors"
            )


if __name__ == "__main__":
    main()
