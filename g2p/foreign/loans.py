"""Noticing that a word is foreign, and offering the ways in which a newsreader would say it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from g2p.data import read_rows
from g2p.foreign.english import cmudict, compound, listed, unaccented, with_letters
from g2p.foreign.spelling import likeness, read_as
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

    def said(self, respelled_stem: str) -> str:
        joined, count = re.subn(self.dropped, self.ending, respelled_stem, count=1)
        return joined if count else respelled_stem + self.ending


@dataclass(frozen=True)
class Loans:
    """A language's way with foreign words."""

    rules: RuleSet
    table: Path  # of how it says foreign sounds
    splits: Callable[[str], Iterator[Split]]  # the ways to take an ending off a word, the longest stem first
    foreign_spelling: Callable[[str], object]  # whether a word has letters in an order that no native one has
    is_native: Callable[[str], bool]  # whether it is an ordinary word or a name of the language
    written: Callable[[Sequence[str]], str]  # joins the spellings of sounds, so that the rules read each as it is
    respelled: Callable[[Pronunciation, str], str]  # a stem's phones, given with the stem, as the rules' spelling

    @cached_property
    def _sounds(self) -> dict[str, list[str]]:
        return {sound: ways.split(",") for sound, ways in read_rows(self.table)}

    def _spelled(self, keys: Sequence[str], style: int) -> str:
        ways = next((self._sounds[key] for key in keys if key in self._sounds), [keys[-1].lower()])
        return ways[style % len(ways)]

    def _from_english(self, stem: str, phones: str, style: int) -> str:
        sounds, pairs = [], with_letters(stem, re.sub("NG (?=[KG])", "N ", phones))
        for at, (phone, letters) in enumerate(pairs, 1):
            bare = phone.rstrip("012")
            ends = [f"{phone}$", f"{bare}$"] * (at == len(pairs))
            keys = [*(f"{name} {letters}" for name in (*ends, phone, bare)), *ends, phone, bare]
            vowel = letters.rstrip("w")[-1:].replace("y", "i") or self._spelled(["ə"], 0)
            sounds.append(self._spelled(keys, style).replace("*", vowel))
        return self.written(sounds)

    def _by_rules(self, source: str, stem: str, style: int) -> str:
        return self.written([self._spelled([sound], style) for sound in read_as(source, stem, style)])

    def _english_stems(self, word: str) -> list[Split]:
        english = cmudict()
        return [split for split in self.splits(unaccented(word)) if split.stem in english][:2]

    def _guesses(self, word: str, stems: Sequence[Split]) -> Iterator[tuple[float, str]]:
        """Yield spellings for the native rules, each with its rank."""
        splits = list(self.splits(word))
        for longer, split in enumerate(stems):
            for phones, ranks in zip(listed(split.stem), (ENGLISH, OTHER_ENGLISH), strict=False):
                for style, rank in enumerate(ranks):
                    yield rank - SHORTER_STEM * longer, split.said(self._from_english(split.stem, phones, style))
        for split in () if stems and len(stems[0].stem) > len(word) / 2 else splits:
            if parts := compound(stem := unaccented(split.stem)):
                yield from ((rank, split.said(self._from_english(stem, parts, at))) for at, rank in enumerate(COMPOUND))
                break
        inflected = (s for s in splits if s.stem + s.ending == word and len(s.ending) > 1 and len(s.stem) > 3)
        known = next((s for s in splits if stems and unaccented(s.stem) == stems[0].stem), None)
        split = known or max(inflected, key=lambda s: len(s.ending), default=Split(word))
        for source, signs in (("plain", 0), *likeness(split.stem).items()):
            is_doubled = source == "english" and stems
            ranks = PLAIN if source == "plain" else BY_LIKENESS[0 if is_doubled else min(signs, len(BY_LIKENESS) - 1)]
            yield from ((rank, split.said(self._by_rules(source, split.stem, at))) for at, rank in enumerate(ranks))

    def _ranked(self, word: str) -> tuple[list[str], bool] | None:
        """Return the guessed spellings of a foreign word, and whether the native rules still come first."""
        if not SHORTEST_STEM - 1 <= len(word) <= LONGEST_WORD:
            return None
        stems, looks_foreign = self._english_stems(word), self.foreign_spelling(word)
        if not (stems or looks_foreign) or not re.search("[aeiouy]", word):
            return None
        if (is_native := self.is_native(word)) and not (looks_foreign and stems):
            return None
        ranked = sorted(self._guesses(word, stems), key=lambda guess: -guess[0])
        spellings = list(dict.fromkeys(spelling for _, spelling in ranked))[: OFFERED + 2]
        is_sure = looks_foreign and ranked[0][0] >= ENGLISH[0]
        return spellings, is_native or not is_sure or self.rules.respellings.has_whole(unaccented(word))

    def pronounce(self, words: Sequence[str]) -> list[list[Pronunciation]]:
        """Return the variants of each word by the rules, and by guessing where it is foreign."""
        found = self.rules.pronounce(words)
        foreign = {at: guesses for at, word in enumerate(words) if (guesses := self._ranked(word))}
        spellings = [[spelling] for ranked, _ in foreign.values() for spelling in ranked]
        said = iter(self.rules.say(spellings, self.rules.variants[:1]))
        for at, (ranked, is_native_first) in foreign.items():
            guessed = [next(said) for _ in ranked]
            ways = {way[0]: way for way in [found[at] * is_native_first, *guessed, found[at]] if way}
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
        split = next((split for split in self.splits(word) if split.stem in lexicon), None)
        if not split or lexicon[split.stem][0] in self.rules.pronounce([split.stem])[0]:
            return ruled
        stems = [self.respelled(phones, split.stem) for phones in lexicon[split.stem]]
        own = self.rules.say([list(map(split.said, stems))], self.rules.variants[:1])[0]
        is_another_word = self.is_native(word) and not self.is_native(split.stem)
        return list(dict.fromkeys([*ruled, *own] if is_another_word else [*own, *ruled[:1]]))
