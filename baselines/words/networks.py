"""The networks of the three studies. Each takes [clips, steps, bands] spectra."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from annotation.audio.arrays import Floats, Ints
from annotation.audio.features import BANDS
from annotation.networks.device import Device
from annotation.networks.training import Schedule, Trainer, with_progress
from baselines.words import spectra
from baselines.words.options import WordOptions

BATCH, AT_ONCE = 32, 256
STEPS, DENSE, DROPOUT = 32, 128, 0.25
_HEIGHT = BANDS // 2


def _convolution(inputs: int, filters: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, filters, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(), nn.Dropout2d(DROPOUT))


def _dense(inputs: int, units: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, units), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(units, outputs))


class _Recurrent(nn.Module):
    """A recurrent layer that takes [clips, steps, width], and gives the mean of its states over time."""

    def __init__(self, kind: type[nn.LSTM | nn.GRU], inputs: int, units: int, both_ways: bool = False) -> None:
        super().__init__()
        self.layer = kind(inputs, units, batch_first=True, bidirectional=both_ways)

    def forward(self, rows: Tensor) -> Tensor:
        states: Tensor = self.layer(rows)[0]
        return states.mean(1)


class _ByStep(nn.Module):
    """A reshaping from [clips, filters, steps, bands] to [clips, steps, width]."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.transpose(1, 2).flatten(2)


def _layers(options: WordOptions, outputs: int) -> nn.Module:
    units = options.units
    match options.model:
        case "mlp":
            inputs = spectra.COEFFICIENTS * spectra.MOMENTS
            return nn.Sequential(nn.Linear(inputs, units), nn.Tanh(), nn.Linear(units, outputs))
        case "cnn":
            maps = (_convolution(1, 32), _convolution(32, 64), nn.Flatten())
            return nn.Sequential(*maps, _dense(64 * (STEPS // 4) * (_HEIGHT // 4), units, outputs))
        case "crnn":
            recurrent = _Recurrent(nn.LSTM, 32 * (_HEIGHT // 2), units)
            return nn.Sequential(_convolution(1, 32), _ByStep(), recurrent, _dense(units, DENSE, outputs))
        case "sentence-lstm":
            recurrent = _Recurrent(nn.LSTM, 2 * spectra.COEFFICIENTS, units, True)
            return nn.Sequential(nn.Dropout(DROPOUT), recurrent, nn.Linear(2 * units, outputs))
    kind = nn.GRU if options.model == "gru" else nn.LSTM
    return nn.Sequential(_Recurrent(kind, 2 * spectra.COEFFICIENTS, units), _dense(units, DENSE, outputs))


def _presence(labels: Sequence[str]) -> Tensor:
    """Return [labels, words], 1 where a sentence has a word. Those of the same words get an output of their own."""
    sets = [frozenset(label.split()) for label in labels]
    sets = [words | {f" {at}"} if sets.count(words) > 1 else words for at, words in enumerate(sets)]
    return torch.tensor([[word in words for word in sorted(set().union(*sets))] for words in sets]).float()


class Network(nn.Module):
    def __init__(self, options: WordOptions, labels: Sequence[str]) -> None:
        super().__init__()
        self.options, self.has_sigmoids = options, options.model in ("mlp", "sentence-lstm")
        self.wanted = _presence(labels) if options.model == "sentence-lstm" else torch.eye(len(labels))
        self.layers = _layers(options, self.wanted.shape[1])

    def forward(self, rows: Tensor) -> Tensor:
        if self.options.model == "mlp":
            rows = spectra.as_vectors(rows)
        elif self.options.model in ("cnn", "crnn"):
            rows = spectra.resampled(spectra.normalised(rows), STEPS)[:, None].to(memory_format=torch.channels_last)
        else:
            rows = spectra.mfccs(rows, 2 * STEPS).reshape(len(rows), STEPS, -1)
        logits: Tensor = self.layers(rows.to(next(self.parameters()).device))
        return logits.cpu()

    def cost(self, rows: Tensor, targets: Tensor) -> Tensor:
        if self.has_sigmoids:
            return functional.binary_cross_entropy_with_logits(self(rows), self.wanted[targets], reduction="sum") / len(
                rows
            )
        return functional.cross_entropy(self(rows), targets, label_smoothing=0.05)

    @torch.no_grad()
    def probabilities(self, rows: Sequence[Tensor]) -> Floats:
        """Return each label's probability, which for a sentence is that its words are present and no others."""
        logits = torch.cat([self(torch.stack(list(rows[at : at + AT_ONCE]))) for at in range(0, len(rows), AT_ONCE)])
        return (logits @ self.wanted.T).softmax(1).numpy()

    def epochs(self, rows: Sequence[Tensor], targets: Ints, device: Device) -> Iterator[float]:
        """Learn, and yield the mean cost of each epoch."""
        options, wanted = self.options, torch.from_numpy(targets).long()

        def loss(batch: Tensor) -> Tensor:
            inputs = torch.stack([rows[at] for at in batch])
            return self.cost(spectra.perturb(inputs) if options.augment else inputs, wanted[batch])

        trainer = Trainer(
            self, loss, Schedule(options.learning_rate, weight_decay=0.1), Device(device.place, torch.float32)
        )
        for epoch in range(options.epochs):
            batches = list(torch.randperm(len(rows)).tensor_split(-(-len(rows) // BATCH)))
            yield float(np.mean(list(trainer.steps(with_progress(batches, epoch, options.epochs)))))
