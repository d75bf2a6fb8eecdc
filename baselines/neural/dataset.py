"""A release's segments as examples: their labels in memory, and their features in a cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from sys import intern

import msgspec
import numpy as np

from baselines.neural.features import Extractor, FeatureCache, network_input
from baselines.neural.labels import is_trainable, labels_of
from baselines.neural.model import AT_ONCE, CtcModel
from baselines.neural.options import TrainOptions
from schemas.progress import Progress
from schemas.release import Release, Utterance

BUCKET = 0.1  # lengths are jittered by this share before sorting, so that batches differ from epoch to epoch


@dataclass(frozen=True)
class Dataset:
    segments: list[Utterance]  # without their words, which would fill the memory
    labels: list[list[str]]
    features: FeatureCache

    def batches(self, members: Sequence[int], size: int, rng: np.random.Generator | None = None) -> list[list[int]]:
        """Deal examples into batches of like lengths, so that little is padding. `rng` shuffles them."""
        lengths = self.features.shapes[members, 0] * (rng.uniform(1 - BUCKET, 1 + BUCKET, len(members)) if rng else 1)
        order = np.asarray(members)[np.argsort(lengths, kind="stable")].tolist()
        batches = [order[at : at + size] for at in range(0, len(order), size)]
        return [batches[at] for at in rng.permutation(len(batches))] if rng else batches

    def recognise(self, recogniser: CtcModel, members: Sequence[int]) -> Iterator[tuple[int, list[str], float]]:
        """Yield each member with what is recognised in it and the cost of its labels, in no set order."""
        for batch in self.batches(members, AT_ONCE):
            examples = [network_input(self.features[at], recogniser.description.options) for at in batch]
            for at, (heard, cost) in zip(
                batch, recogniser.test(examples, [self.labels[at] for at in batch]), strict=True
            ):
                yield at, heard, cost


def load_dataset(
    release: Release, options: TrainOptions, extract: Extractor, cache: Path, progress: Progress
) -> Dataset:
    segments, labels = [], []
    for segment in filter(is_trainable, release):
        labels.append([intern(label) for label in labels_of(segment, options.labels)])
        segments.append(msgspec.structs.replace(segment, words=(), events=(), monophones="", triphones="", written=""))
    key = repr(
        [
            options.model == "encoder" and (options.encoder or True),
            [(s.source_sha256, s.start, s.end) for s in segments],
        ]
    )
    features = FeatureCache(cache, key, len(segments), lambda at: extract(release.audio(segments[at])), progress)
    return Dataset(segments, labels, features)
