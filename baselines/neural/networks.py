"""The networks. Each takes examples of [steps, width], and gives each one's [steps, labels] logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from annotation.acoustics.kinds import ON_WHISPER, WEIGHTS
from annotation.networks.ctc import concatenate_batch, spec_augment, split_batch
from annotation.networks.frame_network import FrameNetwork, Shape, load_network
from baselines.neural.options import TrainOptions

CONTEXT = 4  # steps on each side that the DNN sees
LENGTH_STEP = 16  # a batch is padded to a multiple of this, because oneDNN compiles a kernel for every new shape
DROPOUT, CHANNELS = 0.1, 32
_SHIPPED = WEIGHTS / f"{ON_WHISPER}-phones.safetensors"


class Dnn(nn.Module):
    def __init__(self, inputs: int, options: TrainOptions, outputs: int) -> None:
        super().__init__()
        sizes = [inputs * (2 * CONTEXT + 1)] + [options.units] * options.layers
        self.layers = nn.ModuleList(nn.Linear(size, options.units) for size in sizes[:-1])
        self.output = nn.Linear(options.units, outputs)

    def forward(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        spliced = [
            functional.pad(rows, (0, 0, CONTEXT, CONTEXT)).unfold(0, 2 * CONTEXT + 1, 1).transpose(1, 2).flatten(1)
            for rows in examples
        ]
        states = concatenate_batch(spliced)
        for layer in self.layers:
            states = functional.relu(functional.layer_norm(layer(states), (self.output.in_features,)))
        return split_batch(self.output(states), [len(rows) for rows in examples])


class Subsampling(nn.Module):
    """Two convolutions over time and frequency, which find a formant's shape wherever a voice has it."""

    def __init__(self, inputs: int, stack: int) -> None:
        super().__init__()
        self.stack, self.outputs = stack, CHANNELS * -(-inputs // stack // 4)
        self.first = nn.Conv2d(1, CHANNELS, (5, 5), (1, 2), 2)
        self.second = nn.Conv2d(CHANNELS, CHANNELS, (stack, 5), (stack, 2), (0, 2))

    def forward(self, states: Tensor) -> Tensor:
        """Turn [steps, examples, stack * bands] into [steps, examples, outputs]."""
        image = states.transpose(0, 1).reshape(states.shape[1], len(states) * self.stack, -1, 1).permute(0, 3, 1, 2)
        image = functional.relu(self.second(functional.relu(self.first(image))))
        return functional.layer_norm(image.permute(2, 0, 3, 1).flatten(2), (self.outputs,))


class Lstm(nn.Module):
    """A residual LSTM with layer normalisation, which takes a deep one off CTC's plateau early.

    The backward direction reads each example turned round in place. It then never sees padding, and needs no packed
    sequences, which have no fast kernel on a processor.

    In training, the middle layer's logits follow the last one's, to be given the same labels (intermediate CTC).
    """

    def __init__(self, inputs: int, options: TrainOptions, outputs: int, convolves: bool) -> None:
        super().__init__()
        self.subsampling = Subsampling(inputs, options.stack) if convolves else None
        inputs = self.subsampling.outputs if self.subsampling else inputs
        directions = 1 + options.bidirectional
        sizes = [inputs] + [directions * options.units] * options.layers
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(size, options.units) for _ in range(directions)) for size in sizes[:-1]
        )
        self.output = nn.Linear(sizes[-1], outputs)

    def forward(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        states = nn.utils.rnn.pad_sequence(list(examples))
        states = functional.pad(states, (0, 0, 0, 0, 0, -len(states) % LENGTH_STEP))
        states, taps = self.subsampling(states) if self.subsampling else states, []
        steps = torch.arange(len(states), device=states.device)[:, None]
        lengths = torch.tensor([len(rows) for rows in examples], device=states.device)
        turn = (
            torch.where(steps < lengths, lengths - 1 - steps, steps) * len(examples)
            + torch.arange(len(examples), device=states.device)
        ).flatten()

        def turned(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, turn).view_as(rows)

        for depth, layer in enumerate(self.layers):
            onward, *backward = layer.children()
            both = torch.cat([onward(states)[0], *(turned(lstm(turned(states))[0]) for lstm in backward)], dim=2)
            both = both * functional.dropout(both.new_ones(both.shape[1:]), DROPOUT, self.training)
            states = functional.layer_norm(both + states if depth else both, both.shape[2:])
            taps += [states] * (self.training and depth + 1 == len(self.layers) // 2)
        logits = (self.output(tap).unbind(1) for tap in (states, *taps))
        return [rows[: len(example)] for tap in logits for rows, example in zip(tap, examples, strict=True)]


class EncoderHead(nn.Module):
    """A network on an encoder's features, which makes so many `steps` of each of its states."""

    def __init__(self, inputs: int, options: TrainOptions, outputs: int, steps: int) -> None:
        super().__init__()
        self.head = FrameNetwork(
            Shape(inputs, options.units, tuple((1, 2)[depth % 2] for depth in range(options.layers)), outputs)
        )
        self.head.project = nn.Linear(inputs, steps * options.units)
        self.varies, self.steps = options.augment, steps

    @torch.no_grad()
    def start_from(self, units: Sequence[int | None]) -> None:
        """Take what fits of the shipped head, with its output for each label's unit, so that little data will do."""
        shipped, state = load_network(_SHIPPED), self.head.state_dict()
        for name, tensor in shipped.state_dict().items():
            if name in state and state[name].shape == tensor.shape and not name.startswith("output"):
                state[name].copy_(tensor)
        output = self.head.output
        for label, unit in enumerate(units) if output.in_features == shipped.output.in_features else ():
            output.weight[label], output.bias[label] = (
                (0, -5) if unit is None else (shipped.output.weight[unit], shipped.output.bias[unit])
            )

    def forward(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        features = concatenate_batch(examples)
        if self.training and self.varies:
            features = spec_augment(
                features, np.random.default_rng(int(torch.randint(1 << 31, ()))), 0.25, 0.06 / self.steps
            )
        states = self.head.project(features).reshape(len(features) * self.steps, -1)
        return split_batch(self.head.score(states), [len(rows) * self.steps for rows in examples])


def new_network(inputs: int, options: TrainOptions, outputs: int, steps: int = 1, convolves: bool = False) -> nn.Module:
    if options.model == "encoder":
        return EncoderHead(inputs, options, outputs, steps)
    return Lstm(inputs, options, outputs, convolves) if options.model == "lstm" else Dnn(inputs, options, outputs)
