"""The machinery that Turkish and Polish pronunciation rules share.

Rules rewrite a whole word list at once, as one string with a word a line and one character a phone. That keeps
the loops inside the regular expression engine, and is what makes the rules fast.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

Pronunciation = str  # phones with a space between them
Rule = tuple[str, str | Callable[[re.Match[str]], str]]  # a regular expression and what replaces it


def rewrite(lines: str, rules: Iterable[Rule]) -> str:
    for pattern, replacement in rules:
        if isinstance(replacement, str) and re.escape(pattern) == pattern:
            lines = lines.replace(pattern, replacement)
        else:
            lines = re.sub(pattern, replacement, lines, flags=re.MULTILINE)
    return lines


class Respellings:
    """The exceptions of a language, each as the spelling that the regular rules read correctly.

    An entry is the beginning of a word, or the whole word if it ends in `$`; the longest that fits wins.
    One that starts with `*` applies anywhere in a word, after the others.
    """

    def __init__(self, entries: Iterable[tuple[str, Sequence[str]]], is_ending: Callable[[str, str], object]) -> None:
        """Read the table. `is_ending` says whether a stem, as it is said, may be followed by the rest of a word."""
        self.is_ending = is_ending
        self.anywhere: list[tuple[str, str]] = []
        self.stems: dict[str, Sequence[str]] = {}
        for written, said in entries:
            if written.startswith("*"):
                self.anywhere.append((written[1:].replace("$", "\n"), said[0] + "\n" * written.endswith("$")))
            else:
                self.stems[written] = said
        self._by_opening: dict[str, list[str]] = defaultdict(list)
        for stem in sorted(self.stems, key=len, reverse=True):
            self._by_opening[stem[:3]].append(stem)
        for opening, stems in list(self._by_opening.items()):
            if len(opening) == 3:  # a stem of two letters comes last among those that start with it
                stems += self._by_opening.get(opening[:2], ())

    def _stem_of(self, word: str) -> str | None:
        closed = word + "$"
        for stem in self._by_opening.get(closed[:3]) or self._by_opening.get(closed[:2]) or ():
            if closed.startswith(stem) and self.is_ending(self.stems[stem][0], word[len(stem) :]):
                return stem
        return None

    def has_whole(self, word: str) -> bool:
        """Return whether an entry says how a word's stem is said, and not only how it begins."""
        return len(stem := self._stem_of(word) or "") > 3 and len(word) - len(stem) < 4

    def __call__(self, word: str) -> Sequence[str]:
        stem = self._stem_of(word)
        return [said + word[len(stem) :] for said in self.stems[stem]] if stem else (word,)


@dataclass(frozen=True)
class RuleSet:
    letters: str  # the alphabet; any other letter is read without its accent, or else its word is not pronounced
    foreign: Mapping[str, str]  # spellings for the foreign letters that dropping an accent does not mend
    respellings: Respellings
    rules: Sequence[Rule]
    variants: Sequence[Sequence[Rule]]  # each group, applied to the result of the rules, may give another variant
    symbols: Mapping[str, str]  # SAMPA for the characters that do not stand for themselves
    irregular: Callable[[str], Sequence[str]]  # a word's spellings for the rules, by `respellings` and other exceptions

    def native(self, letter: str) -> str:
        """Return a letter as the alphabet has it, or ? if it has nothing like it."""
        if letter in self.letters:
            return letter
        bare = self.foreign.get(letter, unicodedata.normalize("NFD", letter)[0])
        return bare if set(bare) <= set(self.letters) else "?"

    def pronounce(self, words: Sequence[str]) -> list[list[Pronunciation]]:
        """Return the variants of each lower-case word, the likeliest first."""
        if not words:
            return []
        spelled = re.sub(f"[^{self.letters}\n]", lambda match: self.native(match[0]), "\n".join(words)).split("\n")
        return self.say([self.irregular(word) for word in spelled], self.variants, self.respellings.anywhere)

    def say(
        self,
        spellings: Sequence[Sequence[str]],
        variants: Sequence[Sequence[Rule]],
        anywhere: Sequence[tuple[str, str]] = (),
    ) -> list[list[Pronunciation]]:
        """Return the variants of words that are spelled, each in one or more ways, as they are said."""
        if not spellings:
            return []
        owners = [index for index, choices in enumerate(spellings) for _ in choices]
        lines = "".join([f"{spelling}\n" for choices in spellings for spelling in choices])
        for written, said in anywhere:
            lines = lines.replace(written, said)
        lines = rewrite(lines, self.rules)
        first = lines.split("\n")[:-1]
        found = list(zip(owners, first, strict=True))
        for group in variants:
            other = rewrite(lines, group).split("\n")
            found += [(owner, new) for owner, old, new in zip(owners, first, other, strict=False) if new != old]
        spaced = " ".join("\n".join([phones for _, phones in found])).replace(" \n ", "\n").replace("\n ", "\n")
        for character, symbol in self.symbols.items():
            spaced = spaced.replace(character, symbol)
        result: list[list[Pronunciation]] = [[] for _ in spellings]
        for (owner, _), phones in zip(found, spaced.split("\n"), strict=True):
            if phones and "?" not in phones and phones not in result[owner]:
                result[owner].append(phones)
        return result
