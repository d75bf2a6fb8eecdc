"""Features for the networks: computing them once, streaming them from disk, and varying them for training."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from annotation.audio.arrays import Floats
from annotation.audio.features import HOP, cepstra, filter_bank, standardised, with_derivatives
from annotation.networks.ctc import spec_augment
from annotation.networks.device import Device, all_cores
from baselines.neural.encoders import LONGEST, load_encoder
from baselines.neural.options import TrainOptions
from g2p.language import get_language
from schemas.clock import FRAME, RATE
from schemas.files import atomic_write
from schemas.progress import Progress

SHORTEST = 4 * FRAME
AT_ONCE = 64  # clips handed to the threads together


class Extractor:
    """The function from audio to the features that are cached: the filter bank, or an encoder's."""

    def __init__(self, options: TrainOptions, lang: str, device: Device) -> None:
        self.encoder = load_encoder(options.encoder, get_language(lang), device) if options.model == "encoder" else None
        self.steps = self.encoder.steps if self.encoder else 1  # of the network, for each row of its input
        samples = self.encoder.frames * FRAME / self.steps if self.encoder else options.stack * HOP
        self.step = samples / RATE  # seconds

    def __call__(self, wave: Floats) -> Tensor:
        wave = np.pad(wave, (0, max(0, SHORTEST - len(wave))))
        if not self.encoder:
            return filter_bank(wave)
        state, parts = self.encoder.frames * FRAME, -(-len(wave) // (LONGEST * FRAME))
        size = -(-len(wave) // parts // state) * state
        return torch.cat(
            [self.encoder.encode(wave[at : at + size]).cpu() for at in range(0, len(wave) - state + 1, size)]
        )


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
