"""Train the two phone networks that ship with the package. Needs the espeak-ng command.

    python -m recipes.acoustic ../shared/data

The head on Whisper's encoder learns by CTC. The built-in network learns from that head's scores as well, frame by
frame, which takes it further on three hours of speech than CTC alone can.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.encoders import SpectrumFeatures, WhisperFeatures
from annotation.acoustics.inventory import UNITS
from annotation.acoustics.kinds import WEIGHTS
from annotation.audio.features import BANDS
from annotation.networks.ctc import Example, concatenate_batch, ctc_loss, spec_augment, split_batch
from annotation.networks.device import choose_device
from annotation.networks.frame_network import FrameNetwork, Shape
from annotation.networks.hub import WHISPER_BASE, find_whisper
from recipes.epochs import fit
from recipes.material import open_sounds, open_speech, set_aside
from recipes.scenes import scenes

MIXINGS = 6  # of the whole material; their features take 12 GB
HEAD_EPOCHS, BUILTIN_EPOCHS = 12, 24


def hide_bands(spectrum: Tensor, rng: np.random.Generator) -> Tensor:
    bands = spectrum.clone().view(len(spectrum), 2, BANDS)
    for start in rng.integers(BANDS, size=2):
        bands[:, :, start : start + rng.integers(10)] = 0
    return bands.flatten(1)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    torch.manual_seed(0)
    rng, device = np.random.default_rng(0), choose_device()
    clips, sounds = set_aside(open_speech(data))[0], open_sounds(data)
    whisper, spectrum = WhisperFeatures(find_whisper(WHISPER_BASE), device), SpectrumFeatures(device)
    examples: list[Example] = []
    spectra: list[Tensor] = []
    mixings: list[range] = []
    with ThreadPoolExecutor(torch.get_num_threads(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for _ in range(MIXINGS):
            first = len(examples)
            mixed = scenes(clips, sounds, rng)
            for example, bands in pool.map(lambda s: (Example(whisper(s.wave), s.labels), spectrum(s.wave)), mixed):
                examples.append(example)
                spectra.append(bands)
            mixings.append(range(first, len(examples)))
            click.echo(f"mixed and encoded {len(mixings)} of {MIXINGS}", err=True)
    lengths = [len(bands) for bands in spectra]
    labels = [example.labels for example in examples]

    def ctc(logits: Tensor, batch: Sequence[int]) -> Tensor:
        return ctc_loss(split_batch(logits, [lengths[i] for i in batch]), [labels[i] for i in batch]) / len(logits)

    def head_loss(batch: list[int]) -> Tensor:
        return ctc(head(spec_augment(concatenate_batch([examples[i].features for i in batch]), rng, 0.2, 0.06)), batch)

    head = FrameNetwork(Shape(whisper.width, 320, (1, 2, 1), len(UNITS)))
    fit(head, head_loss, mixings, lengths, HEAD_EPOCHS, device, output / "whisper-phones.safetensors")

    with torch.no_grad(), device.autocast():
        taught = [
            head(concatenate_batch([example.features]))[: len(example.features)].softmax(-1) for example in examples
        ]
    examples.clear()

    def builtin_loss(batch: list[int]) -> Tensor:
        logits = builtin(spec_augment(concatenate_batch([hide_bands(spectra[i], rng) for i in batch]), rng, 0.0, 0.03))
        imitation = functional.cross_entropy(logits.float(), concatenate_batch([taught[i] for i in batch]).float())
        return imitation + 0.3 * ctc(logits, batch)

    builtin = FrameNetwork(Shape(spectrum.width, 224, (1, 1, 2, 1, 3, 1, 5, 2, 8, 1), len(UNITS)))
    fit(builtin, builtin_loss, mixings, lengths, BUILTIN_EPOCHS, device, output / "builtin-phones.safetensors")


if __name__ == "__main__":
    main()
