"""Reading text that was typed without its diacritics, such as `zolw` or `calisti`."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import islice, product

from g2p.tokens import MOST_READINGS, Token

FEWEST, LEAST_SHARE = 2, 0.08  # of a text's words must be no words, and become some with diacritics
SAMPLE, MOST_TRIED = 200, 1024  # words that show whether a text has lost them, and spellings of one word


class Diacritics:
    """A language's letters with diacritics, by the plain letter that is typed for them."""

    def __init__(
        self, letters: Mapping[str, str], is_word: Callable[[str], bool], may_be_word: Callable[[str], object]
    ) -> None:
        """`may_be_word` is a quick test, which spares the dictionary most spellings."""
        self.letters, self.is_word, self.may_be_word = letters, is_word, may_be_word
        self.marked = frozenset("".join(letters.values())) - letters.keys()
        self.spellings = lru_cache(maxsize=50_000)(self._spellings)

    def _spellings(self, word: str) -> list[str]:
        """Return the words that are typed so, those with the fewest diacritics first."""
        every = map("".join, islice(product(*(letter + self.letters.get(letter, "") for letter in word)), MOST_TRIED))
        found = (one for one in every if (one == word or self.may_be_word(one)) and self.is_word(one))
        return sorted(found, key=lambda one: sum(map(str.__ne__, one, word)))

    def restore(self, text: str, tokens: list[Token]) -> list[Token]:
        """Give each word of a text that has lost its diacritics the readings that it may have had."""
        if not self.marked.isdisjoint(text.lower()):
            return tokens
        plain = [
            at for at, token in enumerate(tokens) if _is_one_word(token) and text[token.start : token.end].isascii()
        ]
        words = [tokens[at].readings[0][0] for at in plain]
        restored = sum(not self.is_word(word) and bool(self.spellings(word)) for word in words[:SAMPLE])
        if restored < max(FEWEST, LEAST_SHARE * len(words[:SAMPLE])):
            return tokens
        for at, word in zip(plain, words, strict=True):
            readings = dict.fromkeys([*self.spellings(word)[: MOST_READINGS - 1], word])
            tokens[at] = tokens[at]._replace(readings=tuple((one,) for one in readings))
        return tokens


def _is_one_word(token: Token) -> bool:
    return len(token.readings[0]) == 1 and len(token.readings) <= 2 and token.readings[0][0].isalpha()
