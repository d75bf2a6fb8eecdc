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
DROPOUT = 0.1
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


class Lstm(nn.Module):
    """A residual LSTM with layer normalisation, which takes a deep one off CTC's plateau early.

    The backward direction reads each example turned round in place. It then never sees padding, and needs no packed
    sequences, which have no fast kernel on a processor.
    """

    def __init__(self, inputs: int, options: TrainOptions, outputs: int) -> None:
        super().__init__()
        directions = 1 + options.bidirectional
        sizes = [inputs] + [directions * options.units] * options.layers
        self.layers = nn.ModuleList(
            nn.ModuleList(nn.LSTM(size, options.units) for _ in range(directions)) for size in sizes[:-1]
        )
        self.output = nn.Linear(sizes[-1], outputs)

    def forward(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        states = nn.utils.rnn.pad_sequence(list(examples))
        states = functional.pad(states, (0, 0, 0, 0, 0, -len(states) % LENGTH_STEP))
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
        return [rows[: len(example)] for rows, example in zip(self.output(states).unbind(1), examples, strict=True)]


class EncoderHead(nn.Module):
    """A network on the encoder's features. It starts from the shipped phone head, where its size allows."""

    def __init__(self, inputs: int, options: TrainOptions, outputs: int) -> None:
        super().__init__()
        self.head = FrameNetwork(
            Shape(inputs, options.units, tuple((1, 2)[depth % 2] for depth in range(options.layers)), outputs)
        )
        self.varies, state = options.augment, self.head.state_dict()
        shipped = load_network(_SHIPPED).state_dict()
        fitting = {
            name: tensor for name, tensor in shipped.items() if name in state and state[name].shape == tensor.shape
        }
        self.head.load_state_dict(
            {name: tensor for name, tensor in fitting.items() if not name.startswith("output")}, strict=False
        )

    @torch.no_grad()
    def start_from(self, units: Sequence[int | None]) -> None:
        """Give each label the shipped head's output for its unit, where it has one, so that little data will do."""
        shipped, output = load_network(_SHIPPED).output, self.head.output
        for label, unit in enumerate(units) if output.in_features == shipped.in_features else ():
            output.weight[label], output.bias[label] = (
                (0, -5) if unit is None else (shipped.weight[unit], shipped.bias[unit])
            )

    def forward(self, examples: Sequence[Tensor]) -> Sequence[Tensor]:
        features = concatenate_batch(examples)
        if self.training and self.varies:
            features = spec_augment(features, np.random.default_rng(int(torch.randint(1 << 31, ()))), 0.25, 0.06)
        return split_batch(self.head(features), [len(rows) for rows in examples])


def new_network(inputs: int, options: TrainOptions, outputs: int) -> nn.Module:
    return {"dnn": Dnn, "lstm": Lstm, "encoder": EncoderHead}[options.model](inputs, options, outputs)
