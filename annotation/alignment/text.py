"""A transcript made ready for the aligner: what may be said at each place, as words, phones and units."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, islice, product
from typing import NamedTuple

from annotation.acoustics.inventory import units_of
from annotation.transcripts.cues import Transcript
from g2p.definition import Language, Variants
from g2p.tokens import APOSTROPHE, Break, Token
from schemas.marks import MARKS

# Costs are negative natural logarithms, like the acoustic scores that they are added to.
READING_COST, VARIANT_COST = 1.0, 1.0  # of any but the likeliest
MOST_CHOICES = 24
_SUFFIXED = re.compile(rf"\w{APOSTROPHE}\w")  # only a name is parted from its ending by an apostrophe


class WordPronunciation(NamedTuple):
    word: str
    phones: tuple[str, ...]  # none if it is broken off or cannot be pronounced
    sizes: tuple[int, ...]  # how many units each phone has


class Choice(NamedTuple):
    """One way to say a slot. Without units, it stands for any speech."""

    units: tuple[int, ...]
    cost: float = 0.0
    words: tuple[WordPronunciation, ...] = ()


class Slot(NamedTuple):
    """A word, or a written form such as `5 km` that is read as one."""

    choices: tuple[Choice, ...]
    after: Break = Break.NONE
    start: int = 0  # characters of the transcript's text
    end: int = 0
    written_words: int = 0
    speaker: str | None = None
    marks_before: tuple[str, ...] = ()
    marks_after: tuple[str, ...] = ()
    is_capital: bool = False  # it is written with a capital letter
    is_name: bool = False  # and not only because a sentence starts there, or the text is all capitals
    form: str = ""  # as it is written, with its punctuation


@dataclass(frozen=True)
class AlignmentText:
    """A transcript's running text, and its slots in order."""

    text: str
    slots: list[Slot]
    is_shouted: bool = False  # it is written in capitals, as teletext may be

    def written(self, slots: Sequence[int]) -> str:
        """Return some slots as the transcript has them, with what stands between those that follow each other."""
        runs = (
            [self.slots[at] for _, at in run] for _, run in groupby(enumerate(slots), lambda pair: pair[1] - pair[0])
        )
        return " ".join(word for run in runs for word in self.text[run[0].start : run[-1].end].split())

    def units(self) -> set[int]:
        return {unit for slot in self.slots for choice in slot.choices for unit in choice.units}


def sentence_numbers(slots: Sequence[Slot]) -> list[int]:
    """Return the number of the sentence that each slot is in."""
    return list(accumulate((slot.after == Break.SENTENCE for slot in slots), initial=0))[:-1]


def _spoken_tokens(tokens: Sequence[Token]) -> Iterator[tuple[Token, tuple[str, ...], tuple[str, ...]]]:
    """Yield each token that is said, with the marks that open its sentence and those that follow it."""
    opening: tuple[str, ...] = ()
    held: tuple[Token, tuple[str, ...], tuple[str, ...]] | None = None
    for token in tokens:
        words = token.readings[0]
        if not words or words[0] not in MARKS:
            if held:
                yield held
            held, opening = (token, opening, ()), ()
        elif held and held[0].after != Break.SENTENCE:
            held = (held[0]._replace(end=token.end, after=max(held[0].after, token.after)), held[1], held[2] + words)
        elif token.after != Break.SENTENCE:  # a note that stands alone belongs to no sentence
            opening += words
    if held:
        yield held


def prepare_text(transcript: Transcript, language: Language) -> AlignmentText:
    """Normalise and pronounce a transcript, giving the aligner every way to say each of its slots."""
    spoken = list(_spoken_tokens(language.tokenise(transcript.text)))
    variants = language.pronounce(word for token, _, _ in spoken for reading in token.readings for word in reading)

    @lru_cache(maxsize=50_000)
    def say(words: tuple[str, ...], phones: tuple[str, ...], cost: float) -> Choice:
        parts = [[units_of(language.ipa(phone)) for phone in said.split()] for said in phones]
        units = tuple(unit for word in parts for phone in word for unit in phone) if all(phones) else ()
        rows = zip(words, phones, parts, strict=True)
        return Choice(
            units, cost, tuple(WordPronunciation(w, tuple(p.split()), tuple(map(len, u))) for w, p, u in rows)
        )

    def choices(token: Token, following: str | None) -> tuple[Choice, ...]:
        found: dict[tuple[int, ...], Choice] = {}
        for rank, reading in enumerate(filter(None, token.readings)):
            fitting: list[Variants] = []
            phone = following
            for word in reversed(reading):
                fitting.insert(0, language.before(word, variants[word], phone) or [""])
                phone = fitting[0][0].partition(" ")[0] or None
            for place, phones in enumerate(islice(product(*fitting), MOST_CHOICES // len(token.readings))):
                choice = say(reading, phones, READING_COST * (rank > 0) + VARIANT_COST * (place > 0))
                found.setdefault(choice.units, choice)
        return tuple(choice for choice in found.values() if choice.units) or tuple(found.values())

    word_ends = [match.end() for match in re.finditer(r"(?<!\S)\S*?[^\W_]", transcript.text)]
    slots: list[Slot] = []
    is_shouted = 2 * sum(map(str.isupper, transcript.text)) > sum(map(str.isalpha, transcript.text))
    following, counted = None, len(word_ends)
    for index, (token, before, after) in reversed(list(enumerate(spoken))):
        last = not slots or token.after == Break.SENTENCE
        variants_here = choices(token, None if last else following)
        earlier = bisect_right(word_ends, spoken[index - 1][0].end) if index else 0
        speaker = transcript.speaker_at(token.start)
        boundary = Break.SENTENCE if last else token.after
        written = transcript.text[token.start : token.end]
        is_capital = written != written.lower()
        opens = not index or spoken[index - 1][0].after == Break.SENTENCE
        is_name = is_capital and (bool(_SUFFIXED.search(written)) or not (opens or is_shouted))
        place = token.start, token.end, counted - earlier
        slots.append(Slot(variants_here, boundary, *place, speaker, before, after, is_capital, is_name, written))
        following, counted = "".join(variants_here[0].words[0].phones[:1]) or None, earlier
    return AlignmentText(transcript.text, slots[::-1], is_shouted)
