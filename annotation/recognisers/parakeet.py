"""Parakeet, a token-and-duration transducer (TDT): greedy recognition, and the scores of other wordings."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.arrays import Floats, Ints
from annotation.acoustics.device import Device
from annotation.acoustics.layers import Layers
from annotation.recognisers.conformer import Conformer
from annotation.recognisers.hypothesis import Hypothesis, Vocabulary
from schemas.clock import Span, frames

MOST_AT_ONCE = 10  # tokens at one encoder state, as in NeMo
LARGE_LAYERS = r"(linear[12]|\.[qkvo]_proj|pointwise_conv[12])$"
CELLS = 128  # of the lattice, whose logits are computed at once


class _Prediction(NamedTuple):
    """The prediction network after some tokens."""

    output: Tensor
    memory: list[tuple[Tensor, Tensor]]  # the hidden state and the cell of each LSTM layer


@njit(cache=True, nogil=True)
def transducer_score(emit: Floats, blank: Floats, jumps: Floats, durations: Ints) -> float:
    """Return the log-probability of all paths that emit every token and leave the last frame.

    The inputs are log-probabilities at [frames, tokens + 1] cells: of the next token, of a blank, and of each duration.
    """
    count, size = blank.shape
    forward = np.full((count + 1, size), -1e4)
    forward[0, 0] = 0
    for t in range(count):
        for u in range(size):
            for kind in range(len(durations)):
                later, here = min(t + durations[kind], count), forward[t, u] + jumps[t, u, kind]
                if later > t:
                    forward[later, u] = np.logaddexp(forward[later, u], here + blank[t, u])
                if u + 1 < size:
                    forward[later, u + 1] = np.logaddexp(forward[later, u + 1], here + emit[t, u])
    return float(forward[count, size - 1])


class Parakeet:
    family, window = "transducer", frames(20)

    def __init__(self, weights: Path, tokenizer: Path, config: Path, letters: str, device: Device) -> None:
        """It cannot be told the language, so it is kept from tokens with other `letters`, if any are given."""
        settings, self.layers = json.loads(config.read_bytes()), Layers(weights, device, int8=LARGE_LAYERS)
        self.encoder = Conformer(self.layers, 2 * self.window)
        self.blank, self.durations = settings["blank_token_id"], np.array(settings["durations"], np.int32)
        self.depth, self.size = settings["num_decoder_layers"], settings["vocab_size"]
        self.vocabulary = Vocabulary(tokenizer, self.size, "▁")
        self.barred = torch.tensor(
            [
                -torch.inf
                if token != self.blank
                and (
                    piece.startswith("<") or (letters and any(c.isalpha() and c not in letters for c in piece.lower()))
                )
                else 0.0
                for token, piece in enumerate(self.vocabulary.pieces)
            ]
        )

    def predict(self, token: int, before: _Prediction | None) -> _Prediction:
        """Advance the prediction network by a token."""
        states, memory = self.layers["decoder.embedding.weight"][token][None], []
        for at in range(self.depth):
            hidden, cell = before.memory[at] if before else (torch.zeros_like(states),) * 2
            gates = sum(
                functional.linear(
                    given, *(self.layers[f"decoder.lstm.{part}_{side}_l{at}"] for part in ("weight", "bias"))
                ).float()
                for side, given in (("ih", states), ("hh", hidden))
            )
            write, keep, new, show = torch.as_tensor(gates).chunk(4, 1)
            cell = keep.sigmoid() * cell + write.sigmoid() * new.tanh()
            states = (show.sigmoid() * cell.tanh()).to(states.dtype)
            memory.append((states, cell))
        return _Prediction(self.layers.linear("decoder.decoder_projector", states), memory)

    def joint(self, summed: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the tokens and of the durations, given rows of encoder plus prediction outputs."""
        logits = self.layers.linear("joint.head", summed.relu()).float().cpu()
        return logits[:, : self.size], logits[:, self.size :]

    @torch.no_grad()
    def __call__(self, wave: Floats, expected: str = "") -> Hypothesis:
        encoded = self.layers.linear("encoder_projector", self.encoder(wave))
        tokens, certainties, times, predictions = (
            list[int](),
            list[float](),
            list[int](),
            [self.predict(self.blank, None)],
        )
        frame = 0
        while frame < len(encoded):
            logits, jumps = self.joint(encoded[frame] + predictions[-1].output)
            token, jump = int((logits[0] + self.barred).argmax()), int(self.durations[jumps.argmax()])
            if token != self.blank:
                tokens.append(token)
                times.append(frame)
                certainties.append(self.vocabulary.certainty(logits[0], token))
                predictions.append(self.predict(token, predictions[-1]))
            frame += jump or int(token == self.blank or times[-MOST_AT_ONCE:] == [frame] * MOST_AT_ONCE)
        return _Decoded(self, tokens, certainties, encoded, times, predictions)


class _Decoded(Hypothesis):
    def __init__(
        self,
        model: Parakeet,
        tokens: Sequence[int],
        certainties: Sequence[float],
        encoded: Tensor,
        times: Sequence[int],
        predictions: Sequence[_Prediction],
    ) -> None:
        super().__init__(model.vocabulary, tokens, certainties)
        self.model, self.encoded, self.times, self.predictions = model, encoded, times, predictions

    @torch.no_grad()
    def score(self, place: Span, tokens: Sequence[int]) -> float:
        """Sum over the alignments that lie between the hypothesis's tokens before and after the place."""
        model, predictions = self.model, [self.predictions[place.start]]
        for token in tokens:
            predictions.append(model.predict(token, predictions[-1]))
        first = min(self.times[place.start - 1] + 1, self.times[place.start]) if place.start else 0
        last = max(self.times[place.end], self.times[place.end - 1] + 1) if self.times[place.end :] else None
        summed = self.encoded[first:last, None] + torch.cat([prediction.output for prediction in predictions])
        wanted = torch.tensor([[token, model.blank] for token in (*tokens, model.blank)]).repeat(len(summed), 1)
        rows = []
        for cells, own in zip(summed.flatten(0, 1).split(CELLS), wanted.split(CELLS), strict=True):
            logits, jumps = (part[: len(own)] for part in model.joint(functional.pad(cells, (0, 0, 0, -len(own) % 32))))
            rows.append(torch.cat([logits.log_softmax(1).gather(1, own), jumps.log_softmax(1)], 1))
        lattice = torch.cat(rows).unflatten(0, summed.shape[:2]).numpy()
        return transducer_score(lattice[:, :, 0], lattice[:, :, 1], lattice[:, :, 2:], model.durations)
