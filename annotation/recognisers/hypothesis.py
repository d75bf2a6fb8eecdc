"""What every recogniser returns: its best text for some audio, and the means to score other wordings of it."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor

from annotation.audio.arrays import Floats
from schemas.clock import Span

LOOKAHEAD = 2  # words after a change that are scored with it, since they depend on it
PUNCTUATION = 0  # the class of tokens that are made only of common punctuation marks


class Vocabulary:
    """A recogniser's tokens. Those that differ only in case are of one class, as are all the punctuation marks."""

    def __init__(self, file: Path, size: int, word_mark: str) -> None:
        self.tokenizer = Tokenizer.from_file(str(file))
        self.pieces = [self.tokenizer.id_to_token(token) or "" for token in range(size)]
        self.starts_word = [piece.startswith(word_mark) for piece in self.pieces]
        self.spellings = self.tokenizer.decode_batch([[token] for token in range(size)])
        keys = {(False, ""): PUNCTUATION}
        self.classes = np.array(
            [
                PUNCTUATION
                if text.strip() and not text.strip(' .,;:!?-"…')
                else keys.setdefault((starts, text.lower() or "|"), len(keys))
                for starts, text in zip(self.starts_word, self.spellings, strict=True)
            ],
            np.int32,
        )
        self._punctuation = np.flatnonzero(self.classes == PUNCTUATION)
        self.lead = "" if word_mark == "▁" else " "  # SentencePiece adds the first word's space itself

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(self.lead + text, add_special_tokens=False).ids if text else []
        return tokens

    def certainty(self, logits: Tensor, token: int) -> float:
        """Return the log-probability of a token's letters, whatever their case and whether a comma comes first."""
        if self.classes[token] == PUNCTUATION:
            return 0.0
        scores = logits.numpy().copy()
        scores[self._punctuation] = -np.inf
        scores -= scores.max()
        return float(np.logaddexp.reduce(scores[self.classes == self.classes[token]]) - np.log(np.exp(scores).sum()))


class Hypothesis(ABC):
    """The greedy decoding of one window of audio. `certainties` has the log-probability of each token."""

    def __init__(self, vocabulary: Vocabulary, tokens: Sequence[int], certainties: Sequence[float]) -> None:
        self.vocabulary, self.tokens, self.certainties = vocabulary, list(tokens), certainties
        self._edges = [at for at, token in enumerate(tokens) if not at or vocabulary.starts_word[token]] + [len(tokens)]
        words = [vocabulary.tokenizer.decode(self.tokens[a:b]).strip() for a, b in pairwise(self._edges)]
        self._scores: dict[Span, dict[tuple[int, ...], float]] = {}
        self.text = " ".join(words)
        self._starts = [0, *accumulate(len(word) + 1 for word in words)]

    @abstractmethod
    def scores(self, place: Span, wordings: Sequence[Sequence[int]]) -> list[float]:
        """Return the log-probability of each list of tokens in the place of a span of the hypothesis's own."""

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
        wordings = list(map(tuple, [self.tokens[place.slice], *map(self.vocabulary.encode, texts)]))
        known = self._scores.setdefault(place, {})
        new = [tokens for tokens in dict.fromkeys(wordings) if tokens not in known]
        known.update(zip(new, self.scores(place, new), strict=True))
        scores = [known[tokens] for tokens in wordings]
        return scores[0] - max(scores[1:])


class Recogniser(ABC):
    family: str  # `whisper` or `transducer`, whose scores are on different scales
    window: int  # the most frames of audio that it takes at once
    batch = 1  # so many windows are recognised faster together than one by one

    @abstractmethod
    def recognise(self, waves: Sequence[Floats], expected: Sequence[str]) -> Iterator[Hypothesis]:
        """Recognise windows of audio. The text that is `expected` in each can change the speed but not the result."""

    def __call__(self, wave: Floats, expected: str = "") -> Hypothesis:
        return next(self.recognise([wave], [expected]))
