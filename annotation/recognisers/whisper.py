"""Whisper's decoder: greedy recognition, and the scores of other wordings."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from annotation.audio.arrays import Floats
from annotation.audio.features import log_mel
from annotation.networks.device import Device
from annotation.networks.layers import attend
from annotation.networks.whisper import LARGE_LAYERS, WhisperEncoder, WhisperLayers
from annotation.recognisers.hypothesis import Hypothesis, Recogniser, Vocabulary
from schemas.clock import RATE, Span, frames, samples

INPUT_SECONDS = 30  # Whisper learned from no other length
TOKENS_A_SECOND = 12  # twice what fast Polish needs; past it Whisper is repeating itself
GUESSED = 8  # tokens of the expected text that are tried in one pass of the decoder
LOOP = 12  # tokens; text whose last so many have already come twice is a loop
Memory = list[tuple[Tensor, Tensor]]  # the keys and values of each layer


class _Decoder(WhisperLayers):
    def memory_of(self, encoded: Tensor) -> Memory:
        found = (self.projected(f"{name}.encoder_attn", encoded, "kv") for name in self.names)
        return [(keys.contiguous(), values.contiguous()) for keys, values in found]

    def __call__(self, tokens: Sequence[int], start: int, past: Memory, audio: Memory) -> tuple[Tensor, Memory]:
        """Return the logits after each of some tokens that follow the first `start` in `past`, and the new memory."""
        states = self["embed_tokens.weight"][list(tokens)] + self["embed_positions.weight"][start:][: len(tokens)]
        future = states.new_full((len(tokens), start + len(tokens)), -torch.inf).triu(start + 1)
        memory = []
        for at, name in enumerate(self.names):
            normed = self.norm(f"{name}.self_attn_layer_norm", states)
            query, keys, values = self.projected(f"{name}.self_attn", normed, "qkv")
            if start:
                keys, values = (
                    torch.cat([old[:, :start], new], 1) for old, new in zip(past[at], (keys, values), strict=True)
                )
            memory.append((keys, values))
            attended = attend(query.float(), keys.float(), values.float(), future.expand(len(query), -1, -1))
            states = states + self.linear(f"{name}.self_attn.out_proj", attended.to(states.dtype))
            (query,) = self.projected(f"{name}.encoder_attn", self.norm(f"{name}.encoder_attn_layer_norm", states), "q")
            states = states + self.linear(f"{name}.encoder_attn.out_proj", attend(query, *audio[at]))
            states = self.feed_forward(name, states)
        return self.linear("output", self.norm("layer_norm", states)).float().cpu(), memory


def _guess(tokens: Sequence[int], expected: Sequence[int]) -> list[int]:
    """Return what follows, in the expected text, the longest run of tokens with which the decoded text ends."""
    for size in (3, 2, 1):
        for at in range(size, len(expected)):
            if expected[at - size : at] == tokens[-size:]:
                return list(expected[at : at + GUESSED])
    return []


def _is_looping(tokens: Sequence[int]) -> bool:
    return sum(tokens[at : at + LOOP] == tokens[-LOOP:] for at in range(len(tokens) - LOOP + 1)) > 2


class Whisper(Recogniser):
    family, window = "whisper", frames(28)

    def __init__(self, weights: Path, tokenizer: Path, generation: Path, lang: str, device: Device) -> None:
        self.encoder = WhisperEncoder(weights, device, int8=True)
        self.decoder = _Decoder(weights, device, "model.decoder.", LARGE_LAYERS)
        self.decoder.add_linear("output", self.decoder["embed_tokens.weight"])
        self.vocabulary = Vocabulary(tokenizer, len(self.decoder["embed_tokens.weight"]), "Ġ")
        settings = json.loads(generation.read_bytes())
        task = [settings["lang_to_id"][f"<|{lang}|>"], settings["task_to_id"]["transcribe"]]
        self.prompt = [settings["decoder_start_token_id"], *task, settings["no_timestamps_token_id"]]
        self.end = self.vocabulary.pieces.index("<|endoftext|>")
        self.barred = torch.zeros(len(self.vocabulary.pieces))
        self.barred[self.end + 1 :] = self.barred[settings.get("suppress_tokens") or []] = -torch.inf

    def recognise(self, waves: Sequence[Floats], expected: Sequence[str]) -> Iterator[Hypothesis]:
        return map(self._decode, waves, expected)

    @torch.no_grad()
    def _decode(self, wave: Floats, expected: str) -> Hypothesis:
        """Decode greedily. Each pass also checks a guess at the next tokens, which costs it little more."""
        mel = log_mel(np.pad(wave, (0, samples(INPUT_SECONDS) - len(wave))), self.encoder.bands)
        for states in self.encoder.outputs(mel):
            encoded = states
        audio, past = self.decoder.memory_of(self.encoder.norm("layer_norm", encoded)), Memory()
        tokens, done, certainties = list(self.prompt), 0, list[float]()
        likely = [tokens[-1], *self.vocabulary.encode(expected)]
        most = len(tokens) + 10 + TOKENS_A_SECOND * len(wave) // RATE

        def goes_on() -> bool:
            return tokens[-1] != self.end and len(tokens) < most and not _is_looping(tokens)

        while goes_on():
            guess = _guess(tokens, likely)
            logits, past = self.decoder([*tokens[done:], *guess], done, past, audio)
            for row, guessed in zip(logits[-len(guess) - 1 :] + self.barred, [*guess, None], strict=True):
                done = len(tokens)
                tokens.append(int(row.argmax()))
                certainties.append(self.vocabulary.certainty(row, tokens[-1]))
                if tokens[-1] != guessed or not goes_on():
                    break
        return _Decoded(self, tokens[len(self.prompt) : -1], certainties[:-1], past, audio)


class _Decoded(Hypothesis):
    def __init__(
        self, model: Whisper, tokens: Sequence[int], certainties: Sequence[float], past: Memory, audio: Memory
    ) -> None:
        super().__init__(model.vocabulary, tokens, certainties)
        self.model, self.past, self.audio = model, past, audio

    def scores(self, place: Span, wordings: Sequence[Sequence[int]]) -> list[float]:
        return [self._score(place, tokens) for tokens in wordings]

    @torch.no_grad()
    def _score(self, place: Span, tokens: Sequence[int]) -> float:
        model, start = self.model, len(self.model.prompt) + place.start - 1
        room = len(model.decoder["embed_positions.weight"]) - start
        wanted = [*tokens, *[model.end] * (place.end == len(self.tokens))][:room]
        given = [[*model.prompt, *self.tokens][start], *wanted[:-1]]
        logits, _ = model.decoder(given, start, self.past, self.audio)
        return float(logits.log_softmax(1)[range(len(wanted)), wanted].sum())
