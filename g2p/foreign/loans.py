"""Noticing that a word is foreign, and offering the ways in which a newsreader would say it."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from g2p.data import read_rows
from g2p.foreign.english import cmudict, compound, listed, unaccented, with_letters
from g2p.foreign.spelling import STYLES, likeness, read_as
from g2p.rules import Pronunciation, RuleSet

OFFERED = 4  # pronunciations; with more, the aligner would find one that fits any speech
SHORTEST_STEM, LONGEST_WORD = 3, 30  # letters
# The ranks of what may be offered, for each style. They were chosen on half of the names from the news.
ENGLISH, OTHER_ENGLISH, COMPOUND, PLAIN = (10, 8, 5.5, 4), (6,), (9, 7.5, 3.5), (6.5, 2.5)
BY_LIKENESS = ((2, 0), (6, 3), (7.2, 4.2), (11, 5))  # for a language's rules, by how much the word looks like it
SHORTER_STEM = 2.6  # less, for each longer stem that the word may have


class Split(NamedTuple):
    """A word as a stem and an ending, which replaces what the pattern `dropped` finds in the stem as it is said."""

    stem: str
    ending: str = ""
    dropped: str = "$"
    link: str = ""  # the vowel that comes before the ending if the stem is said with none at its end

    def said(self, respelled_stem: str) -> str:
        if self.dropped == "$":
            return respelled_stem + self.link * (respelled_stem[-1:] not in "aeiouy") + self.ending
        joined, count = re.subn(self.dropped, self.ending, respelled_stem, count=1)
        return joined if count else respelled_stem + self.ending


class Splitter(Protocol):
    def __call__(self, word: str, among: Container[str] | None = None) -> Iterator[Split]:
        """Yield the ways to take an ending off a word, the longest stem first. `among` limits the stems."""


class _Foreign(NamedTuple):
    """A word that seems foreign."""

    text: str
    splits: list[Split]
    english_stems: list[Split]  # those that CMUdict has
    may_be_native: bool

    def likeliest_split(self) -> Split:
        """Return the split at a known English stem, or else before the longest ending."""
        known = (s for s in self.splits if self.english_stems and unaccented(s.stem) == self.english_stems[0].stem)
        inflected = (s for s in self.splits if s.stem + s.ending == self.text and len(s.ending) > 1 and len(s.stem) > 3)
        return next(known, None) or max(inflected, key=lambda s: len(s.ending), default=Split(self.text))


@dataclass(frozen=True)
class Loans:
    """A language's way with foreign words."""

    rules: RuleSet
    table: Path  # of how it says foreign sounds
    splits: Splitter
    foreign_spelling: Callable[[str], object]  # whether a word has letters in an order that no native one has
    is_native: Callable[[str], bool]  # whether it is an ordinary word or a name of the language
    written: Callable[[Sequence[str]], str]  # joins the spellings of sounds, so that the rules read each as it is
    respelled: Callable[[Pronunciation, str], str]  # a stem's phones, given with the stem, as the rules' spelling

    @cached_property
    def _sounds(self) -> list[dict[str, str]]:
        """Return the spelling of each foreign sound, in each style."""
        table = {sound: ways.split(",") for sound, ways in read_rows(self.table)}
        return [{sound: ways[style % len(ways)] for sound, ways in table.items()} for style in range(len(ENGLISH))]

    def _from_english(self, stem: str, phones: str) -> list[str]:
        """Return the spellings of a stem with these ARPAbet phones, one for each style."""
        sounds, pairs = [], with_letters(stem, re.sub("NG (?=[KG])", "N ", phones))
        for at, (phone, letters) in enumerate(pairs, 1):
            bare = phone.rstrip("012")
            names = (f"{phone}$", f"{bare}$", phone, bare)[2 * (at < len(pairs)) :]
            keys = (*(f"{name} {letters}" for name in names), *names)
            key, vowel = next(filter(self._sounds[0].__contains__, keys), bare), letters.rstrip("w")[-1:]
            sounds.append((key, vowel.replace("y", "i")))
        return [
            self.written([style.get(key, key.lower()).replace("*", vowel or style["ə"]) for key, vowel in sounds])
            for style in self._sounds
        ]

    def _by_dictionary(self, word: _Foreign) -> Iterator[tuple[float, str]]:
        """Yield the ranks and spellings that follow from the English pronunciation of a word's stem."""
        stems = word.english_stems
        for longer, split in enumerate(stems):
            for phones, ranks in zip(listed(split.stem), (ENGLISH, OTHER_ENGLISH), strict=False):
                spellings = map(split.said, self._from_english(split.stem, phones))
                yield from zip((rank - SHORTER_STEM * longer for rank in ranks), spellings, strict=False)
        for split in () if stems and len(stems[0].stem) > len(word.text) / 2 else word.splits:
            if parts := compound(stem := unaccented(split.stem)):
                yield from zip(COMPOUND, map(split.said, self._from_english(stem, parts)), strict=False)
                break

    def _by_rules(self, words: Sequence[_Foreign]) -> Iterator[list[tuple[float, str]]]:
        """Yield for each word the ranks and spellings that follow from other languages' rules for its stem."""
        splits = [word.likeliest_split() for word in words]
        stems = list({split.stem for split in splits})
        signs = {"plain": Counter[str](), **likeness(stems)}
        sounds = {source: [read_as(source, stems, style) for style in range(STYLES)] for source in signs}
        spelled = cache(
            lambda said, style: self.written([self._sounds[style].get(one, self.rules.native(one)) for one in said])
        )
        for word, split in zip(words, splits, strict=True):
            found: list[tuple[float, str]] = []
            for source, styles in sounds.items():
                alike = 0 if source == "english" and word.english_stems else signs[source][split.stem]
                ranks = PLAIN if source == "plain" else BY_LIKENESS[min(alike, len(BY_LIKENESS) - 1)]
                found += [(ranks[at], split.said(spelled(said[split.stem], at))) for at, said in enumerate(styles)]
            yield found

    def _as_foreign(self, word: str) -> _Foreign | None:
        """Return what is known of a word that is to be guessed at, or None for a native one."""
        if not SHORTEST_STEM - 1 <= len(word) <= LONGEST_WORD:
            return None
        stems, looks_foreign = list(self.splits(unaccented(word), cmudict()))[:2], self.foreign_spelling(word)
        if not (stems or looks_foreign) or not re.search("[aeiouy]", word):
            return None
        if (is_native := self.is_native(word)) and not (looks_foreign and stems):
            return None
        may_be_native = is_native or not looks_foreign or self.rules.respellings.has_whole(unaccented(word))
        return _Foreign(word, list(self.splits(word)), stems, may_be_native)

    def pronounce(self, words: Sequence[str]) -> list[list[Pronunciation]]:
        """Return the variants of each word by the rules, and by guessing where it is foreign."""
        found = self.rules.pronounce(words)
        foreign = {at: one for at, word in enumerate(words) if (one := self._as_foreign(word))}
        if not foreign:
            return found
        guesses = [
            sorted([*self._by_dictionary(word), *by_rules], key=lambda guess: -guess[0])
            for word, by_rules in zip(foreign.values(), self._by_rules([*foreign.values()]), strict=True)
        ]
        spellings = [list(dict.fromkeys(spelling for _, spelling in ranked))[: OFFERED + 2] for ranked in guesses]
        said = iter(self.rules.say([[one] for some in spellings for one in some], self.rules.variants[:1]))
        for (at, word), ranked, some in zip(foreign.items(), guesses, spellings, strict=True):
            is_native_first = word.may_be_native or ranked[0][0] < ENGLISH[0]
            ways = {way[0]: way for way in [found[at] * is_native_first, *islice(said, len(some)), found[at]] if way}
            offered = list(ways.values())[:OFFERED]
            found[at] = list(dict.fromkeys([*(way[0] for way in offered), *(v for way in offered for v in way[1:2])]))
        return found

    def are_guessed(self, words: Sequence[str]) -> list[set[Pronunciation]]:
        """Return the variants of each word that no rule or listed exception vouches for."""
        found = []
        for word, every, ruled in zip(words, self.pronounce(words), self.rules.pronounce(words), strict=True):
            is_doubtful = (
                self.foreign_spelling(word)
                and every != ruled
                and not self.rules.respellings.has_whole(unaccented(word))
            )
            found.append(set(every) - set(() if is_doubtful and not self.is_native(word) else ruled))
        return found

    def inflect(
        self, word: str, ruled: list[Pronunciation], lexicon: Mapping[str, list[Pronunciation]]
    ) -> list[Pronunciation]:
        """Add to a word's variants those that follow from a user's irregular entry for its stem."""
        split = next(self.splits(word, lexicon), None)
        if not split or lexicon[split.stem][0] in self.rules.pronounce([split.stem])[0]:
            return ruled
        stems = [self.respelled(phones, split.stem) for phones in lexicon[split.stem]]
        own = self.rules.say([list(map(split.said, stems))], self.rules.variants[:1])[0]
        is_another_word = self.is_native(word) and not self.is_native(split.stem)
        return list(dict.fromkeys([*ruled, *own] if is_another_word else [*own, *ruled[:1]]))
