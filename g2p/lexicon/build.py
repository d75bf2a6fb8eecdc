"""A lexicon and its phone lists, from text or from what was aligned."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from g2p.definition import Language
from g2p.lexicon.formats import GUESS, PERSON, RULE, WRITERS, Entry
from g2p.phones import triphones
from g2p.tokens import Break
from schemas.marks import MARKS, is_broken
from schemas.tables import format_table

RARE = 10  # occurrences; with fewer, a phone's model is mostly guesswork
SpokenWord = tuple[str, str]  # a word and its phones, which are empty if it has none


@dataclass
class Tally:
    """The counts of words and phones in a text or corpus, taken a sentence at a time."""

    words: Counter[str] = field(default_factory=Counter)
    variants: Counter[SpokenWord] = field(default_factory=Counter)  # as heard; text alone adds none
    monophones: Counter[str] = field(default_factory=Counter)
    across: Counter[str] = field(default_factory=Counter)
    within: Counter[str] = field(default_factory=Counter)  # the triphones that lie wholly inside a word

    def add(self, sentence: Sequence[SpokenWord], heard: bool) -> None:
        whole = [(word, phones) for word, phones in sentence if word not in MARKS and not is_broken(word)]
        self.words.update(word for word, _ in whole)
        if heard:
            self.variants.update(whole)
        phones = " ".join(phones for _, phones in whole).split()
        self.monophones.update(phones)
        contexts, at = triphones(phones), 0
        self.across.update(contexts)
        for _, said in whole:
            length = len(said.split())
            self.within.update(contexts[at + 1 : at + max(length - 1, 0)])
            at += length


def read_aloud(text: str, language: Language) -> Iterator[list[SpokenWord]]:
    """Yield the sentences of running text, or the lines of a word list, in their likeliest pronunciation."""
    sentences: list[list[str]] = [[]]
    for line in text.split("\n"):
        for token in language.tokenise(line):
            sentences[-1] += token.readings[0]
            if token.after == Break.SENTENCE:
                sentences.append([])
        if len(line.split()) <= 1:
            sentences.append([])
    variants = language.pronounce(word for sentence in sentences for word in sentence)
    for sentence in filter(None, sentences):
        said: list[SpokenWord] = []
        for word in reversed(sentence):
            following = said[-1][1].partition(" ")[0] if said else None
            said.append((word, "".join(language.before(word, variants[word], following)[:1])))
        yield said[::-1]


def lexicon_entries(tally: Tally, language: Language, merged: Iterable[Entry] = ()) -> list[Entry]:
    """Return every variant of every word, the likeliest first. Words of `merged` are kept even if they do not occur.

    Probabilities are the shares that were heard, with half an occurrence added to each variant.
    """
    known = {(entry.word, entry.phones): entry for entry in merged}
    heard: dict[str, list[str]] = defaultdict(list)
    for word, phones in filter(lambda said: said[1], sorted(tally.variants)):
        heard[word].append(phones)
    entries = []
    pronounced = language.pronounce(sorted({*tally.words, *(word for word, _ in known)}))
    for (word, ruled), guessed in zip(pronounced.items(), language.guessed(list(pronounced)), strict=True):
        guessed = set() if word in language.lexicon else guessed
        if heard[word]:  # the audio has chosen among the guesses
            ruled = [phones for phones in ruled if phones not in guessed]
        variants = sorted(dict.fromkeys(ruled + heard[word]), key=lambda phones: -tally.variants[word, phones])
        total = sum(tally.variants[word, phones] + 0.5 for phones in variants)
        for phones in variants:
            old = known.get((word, phones))
            share = (
                round((tally.variants[word, phones] + 0.5) / total, 3)
                if heard[word]
                else (old.probability if old else None)
            )
            by_machine = GUESS if phones in guessed else RULE
            source = old.source if old else PERSON if phones in language.lexicon.get(word, ()) else by_machine
            entries.append(Entry(word, phones, tally.words[word], share, source))
    return entries


def _guessed(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries of the words that have a guess among them, the most frequent word first."""
    words = {entry.word for entry in entries if entry.source == GUESS}
    return sorted((entry for entry in entries if entry.word in words), key=lambda entry: -(entry.count or 0))


def guesses_table(entries: Sequence[Entry]) -> str:
    """Return the words that a person should check, as a lexicon that can be corrected and merged in."""
    return format_table([("word", "count", "phones"), *((e.word, e.count, e.phones) for e in _guessed(entries))])


@dataclass(frozen=True)
class Coverage:
    words: int
    distinct_words: int
    unpronounced: list[str]
    phones: int
    missing_phones: list[str]
    rare_phones: dict[str, int]
    triphones: int
    triphones_within_words: int
    guessed: int  # words that have a guessed pronunciation


def coverage(tally: Tally, entries: Sequence[Entry], language: Language) -> Coverage:
    return Coverage(
        tally.words.total(),
        len(tally.words),
        sorted(tally.words.keys() - {entry.word for entry in entries}),
        len(tally.monophones),
        [phone for phone in language.phones if phone not in tally.monophones],
        {phone: count for phone, count in sorted(tally.monophones.items()) if count < RARE},
        len(tally.across),
        len(tally.within),
        len({entry.word for entry in _guessed(entries)}),
    )


def lexicon_files(tally: Tally, entries: Sequence[Entry], formats: Iterable[str] = ()) -> dict[str, str]:
    """Return the text of each file of a lexicon, in our format and those named, and of the phone lists."""

    def ranked(counts: Counter[str]) -> list[tuple[str, int]]:
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))

    return {WRITERS[name][0]: WRITERS[name][1](entries) for name in ("tsv", *formats)} | {
        "monophones.tsv": format_table([("phone", "count"), *ranked(tally.monophones)]),
        "triphones.tsv": format_table(
            [("triphone", "count", "within_words"), *((t, n, tally.within[t]) for t, n in ranked(tally.across))]
        ),
    }
