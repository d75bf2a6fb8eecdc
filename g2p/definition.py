"""The record that defines a language: how its text is read aloud and pronounced, with the user's lexicon on top."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g2p.diacritics import Diacritics
from g2p.rules import Pronunciation, Rule
from g2p.tokens import Token, Tokeniser
from schemas.marks import MARKS, is_broken

Variants = list[Pronunciation]


def _any_variant(word: str, variants: Variants, following: str | None) -> Variants:
    return variants


def _no_guesses(words: Sequence[str]) -> list[set[Pronunciation]]:
    return [set() for _ in words]


@dataclass(frozen=True)
class Language:
    code: str
    tags: tuple[str, ...]  # its ISO 639 codes, as file names and audio tracks have them
    lower: Callable[[str], str]
    tokeniser: Tokeniser
    rules: Callable[[Sequence[str]], list[Variants]]
    phones: Mapping[str, str] = field(default_factory=dict)  # SAMPA to IPA; empty where any X-SAMPA will do
    before: Callable[[str, Variants, str | None], Variants] = _any_variant  # a word's variants before a given phone
    loosely: Sequence[Rule] = ()  # for `lexicon check`: rewrites that make two acceptable pronunciations equal
    impossible: Sequence[tuple[str, str]] = ()  # patterns of phones that no word has, and why
    lexicon: Mapping[str, Variants] = field(default_factory=dict)
    letters: str = ""  # its alphabet in lower case, with the letters of usual loans; empty where it is not known
    dictionary: Callable[[str], bool] | None = None  # whether a normalised word exists
    is_dictionary_complete: bool = False  # it has so nearly every form that a word which it lacks is in doubt
    guessed: Callable[[Sequence[str]], list[set[Pronunciation]]] = _no_guesses  # the variants that nothing vouches for
    inflect: Callable[[str, Variants, Mapping[str, Variants]], Variants] | None = None  # by the lexicon's stems
    misread: Sequence[Mapping[str, str]] = ()  # for each wrong code page, its letters by what that shows for them
    diacritics: Diacritics | None = None
    rejoin: Callable[[str], str] = str  # puts back together the words of a text that typists part
    phone_sets: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict
    )  # what other lexicons' symbols are in ours

    @property
    def two_letters(self) -> str:
        """Its code as recognisers and dictionaries know it."""
        return min(self.tags, key=len)

    def lacks(self, word: str) -> bool:
        """Return whether neither the dictionary nor the user's lexicon has a word. Without a dictionary, none lacks."""
        return bool(self.dictionary and word not in self.lexicon and not is_broken(word) and not self.dictionary(word))

    def tokenise(self, text: str) -> list[Token]:
        """Return the tokens of written text, each with the ways in which it may be read aloud."""
        tokens = self.tokeniser(text)
        return self.diacritics.restore(text, tokens) if self.diacritics else tokens

    def normalize(self, text: str) -> str:
        """Return the likeliest reading of written text: lower case, numbers in words, no punctuation."""
        return " ".join(word for token in self.tokenise(text) for word in token.readings[0])

    def pronounce(self, words: Iterable[str]) -> dict[str, Variants]:
        """Return the variants of normalised words, the likeliest first. Marks and unpronounceable words have none."""
        distinct = list(dict.fromkeys(words))
        ruled = [word for word in distinct if word not in self.lexicon and word not in MARKS and not is_broken(word)]
        found = dict(zip(ruled, self.rules(ruled), strict=True))
        if self.lexicon and self.inflect:
            found = {word: self.inflect(word, variants, self.lexicon) for word, variants in found.items()}
        return {word: found.get(word) or self.lexicon.get(word) or [] for word in distinct}

    def ipa(self, phone: str) -> str:
        if phone in self.phones:
            return self.phones[phone]
        from g2p.xsampa import to_ipa

        return to_ipa(phone)

    def with_lexicon(self, lexicon: Mapping[str, Variants]) -> "Language":
        return replace(self, lexicon=lexicon)

    def with_abbreviations(self, table: Mapping[str, Sequence[str]]) -> "Language":
        return replace(self, tokeniser=self.tokeniser.with_abbreviations(table)) if table else self
