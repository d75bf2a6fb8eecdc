"""What every recogniser returns: its best text for some audio, and the means to score other wordings of it."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Protocol

import torch
from tokenizers import Tokenizer
from torch import Tensor

from annotation.audio.arrays import Floats
from schemas.clock import Span

LOOKAHEAD = 2  # words after a change that are scored with it, since they depend on it
PUNCTUATION = 0  # the class of tokens that have no letter or digit


class Vocabulary:
    """A recogniser's tokens. Those that differ only in case are of one class, as are all the punctuation marks."""

    def __init__(self, file: Path, size: int, word_mark: str) -> None:
        self.tokenizer = Tokenizer.from_file(str(file))
        self.pieces = [self.tokenizer.id_to_token(token) or "" for token in range(size)]
        self.starts_word = [piece.startswith(word_mark) for piece in self.pieces]
        self.spellings = self.tokenizer.decode_batch([[token] for token in range(size)])
        keys = {(False, ""): PUNCTUATION}
        self.classes = torch.tensor(
            [
                PUNCTUATION
                if text.strip() and not text.strip(' .,;:!?-"…')
                else keys.setdefault((starts, text.lower() or "|"), len(keys))
                for starts, text in zip(self.starts_word, self.spellings, strict=True)
            ]
        )
        self.lead = "" if word_mark == "▁" else " "  # SentencePiece adds the first word's space itself

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(self.lead + text, add_special_tokens=False).ids if text else []
        return tokens

    def certainty(self, logits: Tensor, token: int) -> float:
        """Return the log-probability of a token's letters, whatever their case and whether a comma comes first."""
        if self.classes[token] == PUNCTUATION:
            return 0.0
        return float(
            logits[self.classes == self.classes[token]].logsumexp(0) - logits[self.classes != PUNCTUATION].logsumexp(0)
        )


class Hypothesis(ABC):
    """The greedy decoding of one window of audio. `certainties` has the log-probability of each token."""

    def __init__(self, vocabulary: Vocabulary, tokens: Sequence[int], certainties: Sequence[float]) -> None:
        self.vocabulary, self.tokens, self.certainties = vocabulary, list(tokens), certainties
        self._edges = [at for at, token in enumerate(tokens) if not at or vocabulary.starts_word[token]] + [len(tokens)]
        words = [vocabulary.tokenizer.decode(self.tokens[a:b]).strip() for a, b in pairwise(self._edges)]
        self._scores: dict[tuple[Span, tuple[int, ...]], float] = {}
        self.text = " ".join(words)
        self._starts = [0, *accumulate(len(word) + 1 for word in words)]

    @abstractmethod
    def score(self, place: Span, tokens: Sequence[int]) -> float:
        """Return the log-probability of `tokens` in the place of a span of the hypothesis's own."""

    def _words(self, characters: Span) -> Span:
        """Return the words that some characters of the text touch."""
        first = bisect_right(self._starts, characters.start) - 1 if characters.length else None
        last = bisect_left(self._starts, characters.end)
        return Span(last if first is None else first, last)

    def certainty(self, characters: Span) -> float:
        """Return the summed log-probability of the words at some characters of the text."""
        first, last = self._words(characters)
        return sum(self.certainties[self._edges[first] : self._edges[last]])

    def margin(self, characters: Span, replacements: Sequence[str]) -> float:
        """Return the log-probability by which the text beats the best replacement of some of its characters."""
        first, last = self._words(characters)
        first, last = max(first - 1, 0), min(last + LOOKAHEAD, len(self._edges) - 1)
        before = self.text[self._starts[first] : characters.start]
        after = self.text[characters.end : max(self._starts[last] - 1, characters.end)]
        place = Span(self._edges[first], self._edges[last])
        texts = dict.fromkeys(" ".join(f"{before}{other}{after}".split()) for other in replacements)
        scores = []
        for tokens in map(tuple, [self.tokens[place.slice], *map(self.vocabulary.encode, texts)]):
            if (place, tokens) not in self._scores:
                self._scores[place, tokens] = self.score(place, tokens)
            scores.append(self._scores[place, tokens])
        return scores[0] - max(scores[1:])


class Recogniser(Protocol):
    family: str  # `whisper` or `transducer`, whose scores are on different scales
    window: int  # the most frames of audio that it takes at once

    def __call__(self, wave: Floats, expected: str = "") -> Hypothesis:
        """Recognise audio. `expected` is text that it probably holds, which can change the speed but not the result."""
