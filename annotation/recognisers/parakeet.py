"""Parakeet, a token-and-duration transducer (TDT): greedy recognition, and the scores of other wordings."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Postfix, Prefix
from torch import Tensor
from torch.nn import functional

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled
from annotation.networks.device import Device
from annotation.networks.layers import Layers
from annotation.recognisers.conformer import Conformer
from annotation.recognisers.hypothesis import Hypothesis, Vocabulary
from schemas.clock import Span, frames

MOST_AT_ONCE = 10  # tokens at one encoder state, as in NeMo
LARGE_LAYERS = r"(linear[12]|\.[qkvo]_proj|pointwise_conv[12]|joint\.head)$"
SLACK = 4  # encoder states by which a token may move when the words beside it change
LOST = -1e4  # the log-probability of a cell that is not computed
CELLS = 64  # of the lattice, whose logits are computed at once


class _Prediction(NamedTuple):
    """The prediction network after some tokens."""

    output: Tensor
    memory: list[tuple[Tensor, Tensor]]  # the hidden state and the cell of each LSTM layer
    following: dict[int, "_Prediction"]  # after each next token that has been asked for


@compiled()
def transducer_score(emit: Floats, blank: Floats, jumps: Floats, durations: Ints) -> float:
    """Return the log-probability of all paths that emit every token and leave the last frame.

    The inputs are log-probabilities at [frames, tokens + 1] cells: of the next token, of a blank, and of each duration.
    """
    count, size = blank.shape
    forward = np.full((count + 1, size), LOST)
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
        """Load the model. It cannot be told the language, so it is kept from tokens with other `letters`."""
        settings, self.layers = json.loads(config.read_bytes()), Layers(weights, device, int8=LARGE_LAYERS)
        self.encoder = Conformer(self.layers, 2 * self.window)
        self.blank, self.durations = settings["blank_token_id"], np.array(settings["durations"], np.int32)
        self.depth, self.size = settings["num_decoder_layers"], settings["vocab_size"]
        for at in range(self.depth):  # each LSTM layer's two products become one
            matrices, biases = (
                [self.layers.tensors.pop(f"decoder.lstm.{part}_{side}_l{at}") for side in ("ih", "hh")]
                for part in ("weight", "bias")
            )
            self.layers.add_linear(f"gates.{at}", torch.cat(matrices, 1))
            self.layers.tensors[f"gates.{at}.bias"] = biases[0].float().add(biases[1]).to(device.dtype)
        self.vocabulary = Vocabulary(tokenizer, self.size, "▁")
        self.barred = torch.zeros(self.size)
        for token, piece in enumerate(self.vocabulary.pieces):
            if piece.startswith("<") or (letters and any(c.isalpha() and c not in letters for c in piece.lower())):
                self.barred[token] = -torch.inf
        self.barred[self.blank] = 0

    def predict(self, token: int, before: _Prediction | None) -> _Prediction:
        """Advance the prediction network by a token."""
        if before and token in before.following:
            return before.following[token]
        states, memory = self.layers["decoder.embedding.weight"][token][None].float(), []
        for at in range(self.depth):
            hidden, cell = before.memory[at] if before else (torch.zeros_like(states),) * 2
            gates = self.layers.linear(f"gates.{at}", torch.cat([states, hidden], 1))
            write, keep, new, show = gates.float().chunk(4, 1)
            cell = keep.sigmoid() * cell + write.sigmoid() * new.tanh()
            states = show.sigmoid() * cell.tanh()
            memory.append((states, cell))
        after = _Prediction(self.layers.linear("decoder.decoder_projector", states), memory, {})
        return before.following.setdefault(token, after) if before else after

    def joint(self, summed: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the tokens and of the durations, given rows of encoder plus prediction outputs."""
        logits = self.layers.linear("joint.head", summed.float().relu_()).float().cpu()
        return logits[:, : self.size], logits[:, self.size :]

    @torch.no_grad()
    def __call__(self, wave: Floats, expected: str = "") -> Hypothesis:
        *_, states = self.encoder.outputs(wave)
        encoded = self.layers.linear("encoder_projector", states)
        tokens = list[int]()
        certainties = list[float]()
        times = list[int]()
        predictions = [self.predict(self.blank, None)]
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
        encoded, outputs = self.encoded[first:last], torch.cat([prediction.output for prediction in predictions])
        earliest, latest = self._band(place, tokens)
        clock = first + np.arange(len(encoded))[:, None]
        cells = torch.from_numpy(np.argwhere((earliest <= clock) & (clock <= latest)))
        wanted = torch.tensor([[token, model.blank] for token in (*tokens, model.blank)])
        lattice = torch.full((len(encoded), len(outputs), 2 + len(model.durations)), LOST)
        for frame, emitted in (part.T for part in cells.split(CELLS)):
            summed = functional.pad(encoded[frame] + outputs[emitted], (0, 0, 0, -len(frame) % (CELLS // 4)))
            logits, jumps = (part[: len(frame)].log_softmax(1) for part in model.joint(summed))
            lattice[frame, emitted] = torch.cat([logits.gather(1, wanted[emitted]), jumps], 1)
        scores = lattice.numpy()
        return transducer_score(scores[:, :, 0], scores[:, :, 1], scores[:, :, 2:], model.durations)

    def _band(self, place: Span, tokens: Sequence[int]) -> tuple[Floats, Floats]:
        """Return the first and last frame at which each count of `tokens` may have been emitted.

        Those at both ends that the hypothesis has too stay near their own frames, and the others lie between them.
        """
        original, times = self.tokens[place.slice], np.array(self.times[place.slice], np.float32)
        head = Prefix.similarity(original, tokens)
        tail = Postfix.similarity(original[head:], tokens[head:])
        before = np.r_[-np.inf, times[:head]]
        after = np.r_[times[len(original) - tail :], np.inf]
        between = len(tokens) - head - tail
        earliest = np.r_[before, [before[-1]] * between, after[:-1]]
        latest = np.r_[before[1:], [after[0]] * between, after]
        return earliest - SLACK, latest + SLACK
