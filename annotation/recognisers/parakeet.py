"""Parakeet, a token-and-duration transducer (TDT): greedy recognition, and the scores of other wordings."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
from annotation.recognisers.hypothesis import Hypothesis, Recogniser, Vocabulary
from schemas.clock import Span, frames

MOST_AT_ONCE = 10  # tokens at one encoder state, as in NeMo
LARGE_LAYERS = r"(linear[12]|\.[qkvo]_proj|pointwise_conv[12]|joint\.head|decoder_projector)$"
SLACK = 4  # encoder states by which a token may move when the words beside it change
LOST = -1e4  # the log-probability of a cell that is not computed
CELLS = 64  # of the lattice, whose logits are computed at once


class _Prediction(NamedTuple):
    """The prediction network after some tokens."""

    output: Tensor
    memory: Tensor  # [layers, 2, width]: the hidden state and the cell of each LSTM layer
    following: dict[int, "_Prediction"]  # after each next token that has been asked for


@dataclass
class _Path:
    """The greedy decoding of one window, as far as it has come."""

    encoded: Tensor
    predictions: list[_Prediction]  # before each token, and after the last
    frame: int = 0
    tokens: list[int] = field(default_factory=list)
    times: list[int] = field(default_factory=list)  # the encoder state of each token
    certainties: list[float] = field(default_factory=list)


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


class Parakeet(Recogniser):
    family, window, batch = "transducer", frames(20), 8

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

    def _start(self) -> _Prediction:
        """Return the prediction network before any token."""
        silent = self.layers["decoder.embedding.weight"][0].float() * 0
        return self.predict([(_Prediction(silent, silent.expand(self.depth, 2, -1), {}), self.blank)])[0]

    def predict(self, steps: Sequence[tuple[_Prediction, int]]) -> list[_Prediction]:
        """Advance several states of the prediction network by a token each, which costs little more than one."""
        if new := list(
            {(id(before), token): (before, token) for before, token in steps if token not in before.following}.values()
        ):
            states = self.layers["decoder.embedding.weight"][[token for _, token in new]].float()
            memory = torch.stack([before.memory for before, _ in new])
            for at in range(self.depth):
                gates = self.layers.linear(f"gates.{at}", torch.cat([states, memory[:, at, 0]], 1)).float()
                (write, keep, _, show), fresh = gates.sigmoid().chunk(4, 1), gates.chunk(4, 1)[2].tanh()
                memory[:, at, 0] = states = show * memory[:, at, 1].mul_(keep).addcmul_(write, fresh).tanh()
            outputs = self.layers.linear("decoder.decoder_projector", states)
            for (before, token), output, kept in zip(new, outputs, memory, strict=True):
                before.following[token] = _Prediction(output, kept, {})
        return [before.following[token] for before, token in steps]

    def joint(self, summed: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the tokens and of the durations, given rows of encoder plus prediction outputs."""
        logits = self.layers.linear("joint.head", summed.float().relu_()).float().cpu()
        return logits[:, : self.size], logits[:, self.size :]

    def _encode(self, wave: Floats) -> Tensor:
        *_, states = self.encoder.outputs(wave)
        return self.layers.linear("encoder_projector", states)

    @torch.no_grad()
    def recognise(self, waves: Sequence[Floats], expected: Sequence[str]) -> Iterator[Hypothesis]:
        """Decode the windows in step, since a step's time goes into reading the weights."""
        paths = [_Path(self._encode(wave), [self._start()]) for wave in waves]
        while running := [path for path in paths if path.frame < len(path.encoded)]:
            summed = torch.stack([path.encoded[path.frame] + path.predictions[-1].output for path in running])
            logits, jumps = self.joint(summed)
            best = zip(
                (logits + self.barred).argmax(1).tolist(), self.durations[jumps.argmax(1).numpy()].tolist(), strict=True
            )
            emitting = []
            for path, row, (token, jump) in zip(running, logits, best, strict=True):
                if token != self.blank:
                    path.tokens.append(token)
                    path.times.append(path.frame)
                    path.certainties.append(self.vocabulary.certainty(row, token))
                    emitting.append(path)
                path.frame += jump or int(
                    token == self.blank or path.times[-MOST_AT_ONCE:] == [path.frame] * MOST_AT_ONCE
                )
            steps = [(path.predictions[-1], path.tokens[-1]) for path in emitting]
            for path, prediction in zip(emitting, self.predict(steps), strict=True):
                path.predictions.append(prediction)
        return (_Decoded(self, path) for path in paths)


class _Decoded(Hypothesis):
    def __init__(self, model: Parakeet, path: _Path) -> None:
        super().__init__(model.vocabulary, path.tokens, path.certainties)
        self.model, self.encoded, self.times, self.predictions = model, path.encoded, path.times, path.predictions

    @torch.no_grad()
    def scores(self, place: Span, wordings: Sequence[Sequence[int]]) -> list[float]:
        chains = [[self.predictions[place.start]] for _ in wordings]
        for at in range(max(map(len, wordings), default=0)):
            longer = [(chain, tokens[at]) for chain, tokens in zip(chains, wordings, strict=True) if at < len(tokens)]
            for (chain, _), after in zip(
                longer, self.model.predict([(c[-1], token) for c, token in longer]), strict=True
            ):
                chain.append(after)
        return [self._score(place, *pair) for pair in zip(wordings, chains, strict=True)]

    def _score(self, place: Span, tokens: Sequence[int], predictions: Sequence[_Prediction]) -> float:
        """Sum over the alignments that lie between the hypothesis's tokens before and after the place."""
        model = self.model
        first = min(self.times[place.start - 1] + 1, self.times[place.start]) if place.start else 0
        last = max(self.times[place.end], self.times[place.end - 1] + 1) if self.times[place.end :] else None
        encoded, outputs = self.encoded[first:last], torch.stack([prediction.output for prediction in predictions])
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
