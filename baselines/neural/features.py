"""Features for the networks: computing them once, streaming them from disk, and varying them for training."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.encoders import WhisperFeatures
from annotation.audio.arrays import Floats
from annotation.audio.features import cepstra, filter_bank, standardised, with_derivatives
from annotation.networks.ctc import spec_augment
from annotation.networks.device import Device, all_cores
from annotation.networks.hub import WHISPER_BASE, find_whisper
from baselines.neural.options import TrainOptions
from schemas.clock import FRAME, samples
from schemas.files import atomic_write
from schemas.progress import Progress

Extractor = Callable[[Floats], Tensor]
ENCODED_AT_ONCE = samples(12)
SHORTEST = 4 * FRAME
AT_ONCE = 64  # clips handed to the threads together


def extractor(options: TrainOptions, device: Device) -> Extractor:
    """Return the function from audio to the features that are cached: the filter bank, or the encoder's."""
    if options.model != "encoder":
        return lambda wave: filter_bank(np.pad(wave, (0, max(0, SHORTEST - len(wave)))))
    whisper = WhisperFeatures(find_whisper(options.encoder or WHISPER_BASE), device)

    def encode(wave: Floats) -> Tensor:
        wave = np.pad(wave, (0, max(0, SHORTEST - len(wave))))
        step = -(-len(wave) // -(-len(wave) // ENCODED_AT_ONCE) // FRAME) * FRAME
        return torch.cat([whisper(wave[at : at + step]).cpu() for at in range(0, len(wave) - FRAME + 1, step)])

    return encode


class FeatureCache(Sequence[Tensor]):
    """The features of some clips, in one file that is read a clip at a time."""

    def __init__(
        self, folder: Path, key: str, count: int, compute: Callable[[int], Tensor], progress: Progress
    ) -> None:
        """Compute the features, unless a file for the same `key`, which says what they are of, is there already."""
        self.path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.features"
        if not self.path.exists():
            progress.stage("Computing features", count)
            shapes: list[torch.Size] = []
            with atomic_write(self.path) as draft, draft.open("wb") as file, all_cores() as each:
                for first in range(0, count, AT_ONCE):
                    for rows in each(compute, range(first, min(first + AT_ONCE, count))):
                        file.write(rows.half().contiguous().numpy().tobytes())
                        shapes.append(rows.shape)
                        progress.advance()
                file.write(np.array(shapes, np.int64).tobytes())
        shapes_at = os.path.getsize(self.path) - 16 * count  # noqa: PTH202
        self.shapes = np.fromfile(self.path, np.int64, offset=shapes_at).reshape(count, 2)
        self.offsets = 2 * np.r_[0, np.cumsum(self.shapes.prod(1))]

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, index: int) -> Tensor:  # type: ignore[override]
        shape = self.shapes[index]
        return torch.from_numpy(
            np.fromfile(self.path, np.float16, shape.prod(), offset=self.offsets[index]).reshape(shape)
        )


def perturb(bank: Tensor, rng: np.random.Generator) -> Tensor:
    """Return a [frames, bands] filter bank at another tempo, and as from a longer or shorter vocal tract."""
    count, bands = max(4, round(len(bank) * rng.uniform(0.88, 1.12))), bank.shape[1]
    warped = functional.interpolate(bank[None, None], (count, round(bands * rng.uniform(0.93, 1.07))), mode="bilinear")[
        0
    ]
    return functional.pad(warped, (0, max(0, bands - warped.shape[2])), "replicate")[0, :, :bands]


def network_input(cached: Tensor, options: TrainOptions, rng: np.random.Generator | None = None) -> Tensor:
    """Turn cached features into a network's [steps, width] input, augmented if there is an `rng`."""
    if options.model == "encoder":
        return cached
    bank = perturb(cached.float(), rng) if rng else cached.float()
    rows = standardised(with_derivatives(cepstra(bank)) if options.features == "mfcc" else bank)
    rows = spec_augment(rows, rng, 0.1, 0.03, band=rows.shape[1] // 12) if rng else rows
    return functional.pad(rows, (0, 0, 0, -len(rows) % options.stack)).reshape(-1, options.stack * rows.shape[1])
