"""Written text to tokens, each with its possible readings and its place in the text.

A language lists its written forms (dates, money, abbreviations) as patterns with a function that reads a match.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from schemas import marks

MOST_READINGS = 8
LETTER = r"[^\W\d_]"
WORD_END = r"(?![^\W_])"
APOSTROPHE = "['’‘`´ʼ]"
DASH = "[-‐‑–—−]"
SPACE = "[ \u00a0\u202f\u2009]"


class Break(IntEnum):
    """What the punctuation after a token says."""

    NONE = 0
    CLAUSE = 1
    SENTENCE = 2


class Token(NamedTuple):
    start: int  # characters of the written text, with the punctuation that is attached
    end: int
    readings: tuple[tuple[str, ...], ...]  # the words of each, the likeliest reading first
    after: Break = Break.NONE


class Reading(NamedTuple):
    """What a form makes of a match. Spaces separate the words of each choice."""

    choices: Iterable[str]
    may_end_sentence: bool = False  # the match ends in a dot that can be a full stop as well


Form = tuple[str, Callable[[re.Match[str]], Reading | None]]  # None passes the place on to the next form

_WORD = rf"{LETTER}(?:{LETTER}|[\u0300-\u036f\u0900-\u0dff]|{APOSTROPHE}(?={LETTER})|[\u00ad\u200c\u200d])*"
_INVISIBLE, _APOSTROPHE = re.compile("[\u00ad\u200c\u200d]"), re.compile(APOSTROPHE)
_MARK = re.compile(
    r"#(sta|int|fil|spk|music)#|\[(sta|int|fil|spk)\]|(<disfluency>)"
    rf"|(?<!\S)(\*\*(?![\w*])|\*{_WORD}(?![\w*])(?![^*\n]*\w\*(?!\w))|~{_WORD}|{_WORD}~)",
    re.IGNORECASE,
)
_FILLER = re.compile(r"e{3,}m*|ı{2,}m*|y{2,}m*|m*h+m+|m{3,}|a{3,}|e+h*m{2,}|ee|yhm")
_START = re.compile(r"[^\W_]|[#\[<*~%‰$€£₺§+&=@°×−¼½¾-]")
_PLAIN = re.compile(rf"{LETTER}+(?=[,;:!?]?(?:\s|$))")
_ELIDED = re.compile(rf"[ODLdl]{APOSTROPHE}[A-ZÀ-Ü][a-zà-ü]")  # O'Neill, L'Oréal
_MATCH_WORD = re.compile(_WORD).match
_STOP = re.compile(r"[.!?…؟।]")
_CLAUSE = re.compile(r"[,;:()\[\]–—\n]|\s-|-\s")
_ATTACHED = re.compile(r"\S*(?=\s|$)")
_WORDS = re.compile(r"[^\W_]+|[^\w\s]")
_REACH = 90  # characters of context
_compiled = cache(re.compile)  # on first use, so that pronouncing a word starts quickly


def words_before(match: re.Match[str]) -> list[str]:
    """Return the words and punctuation marks before a match, the nearest first."""
    return _WORDS.findall(match.string, max(0, match.start() - _REACH), match.start())[::-1]


def words_after(match: re.Match[str]) -> list[str]:
    return _WORDS.findall(match.string, match.end(), match.end() + _REACH)


def among_capitals(match: re.Match[str]) -> bool:
    """Return whether the text here is all capitals, as teletext is, so that they are no sign of an acronym."""
    for side in (words_before(match), words_after(match)):
        near = [word for word in side if word.isalpha() and len(word) > 1][:4]
        capitals = list(takewhile(str.isupper, near))
        if capitals and len(capitals) >= len(near[:2]) and len("".join(capitals)) + len(match[0]) > 7:
            return True
    return False


class Tokeniser:
    def __init__(
        self,
        lower: Callable[[str], str],
        forms: Sequence[Form],
        special: Iterable[str] = (),
        apostrophe: str = "",
        spellings: Callable[[str], list[str]] | None = None,
        attach: Callable[[str, str], str] = str.__add__,
    ) -> None:
        """Combine the written forms. `special` has the words that a form reads even when they stand alone, as `km`.

        `apostrophe` is what one inside a word becomes: where it is part of the spelling, it stays. `spellings` puts a
        word in lower case where there may be two ways to do so. `attach` adds an ending to a short form's words.
        """
        self.lower, self.forms, self.special, self.attach = lower, forms, frozenset(special), attach
        self.apostrophe, self.spellings = apostrophe, spellings or (lambda written: [lower(written)])

    def with_abbreviations(self, table: Mapping[str, Sequence[str]]) -> "Tokeniser":
        """Return a tokeniser that reads a user's short forms first. One in lower case stands for any case."""

        def read(match: re.Match[str]) -> Reading | None:
            said, ending = table.get(match[1]) or table.get(self.lower(match[1])), self.lower(match[2] or "")
            return Reading([self.attach(words, ending) for words in said], match[0].endswith(".")) if said else None

        shorts = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
        form = rf"((?i:{shorts}))(?:(?<=\W)|{WORD_END})(?:{APOSTROPHE}({LETTER}+))?", read
        special = {*self.special, *(self.lower(short.split()[0]) for short in table)}
        return Tokeniser(self.lower, [form, *self.forms], special, self.apostrophe, self.spellings, self.attach)

    def _word(self, written: str) -> Reading:
        words = (_APOSTROPHE.sub(self.apostrophe, _INVISIBLE.sub("", word)) for word in self.spellings(written))
        return Reading([marks.FILLER if _FILLER.fullmatch(word) else word for word in words])

    def _read(self, text: str, at: int) -> tuple[int, Reading | None]:
        """Return where the token that starts at `at` ends, and how it is read."""
        plain = _PLAIN.match(text, at)
        if plain and plain[0][1:].islower() and self.lower(plain[0]) not in self.special:
            return plain.end(), self._word(plain[0])
        if mark := _MARK.match(text, at):
            name = "fil" if mark[3] else mark[1] or mark[2]
            return mark.end(), Reading([f"#{name.lower()}#"]) if name else self._word(mark[4])
        for pattern, read in () if _ELIDED.match(text, at) else self.forms:
            if (match := _compiled(pattern).match(text, at)) and (reading := read(match)):
                return match.end(), reading
        if word := _MATCH_WORD(text, at):
            return word.end(), self._word(word[0])
        if text[at].isalnum():  # digits in a language whose numbers we cannot read stay, and cannot be pronounced
            end = next((i for i in range(at, len(text)) if not text[i].isalnum()), len(text))
            return end, Reading([text[at:end]])
        return at + 1, None

    def __call__(self, text: str) -> list[Token]:
        found: list[tuple[int, int, Reading]] = []
        at = 0
        while opens := _START.search(text, at):
            at, reading = self._read(text, opens.start())
            if reading:
                found.append((opens.start(), at, reading))
        tokens: list[Token] = []
        opening = found[0][0] - len(re.split(r"\s", text[: found[0][0]])[-1]) if found else 0
        for index, (start, end, reading) in enumerate(found):
            following = found[index + 1][0] if index + 1 < len(found) else len(text)
            between = text[end:following]
            choices = dict.fromkeys(tuple(choice.split()) for choice in reading.choices)
            attached = _ATTACHED.match(between)
            closing = end + (attached.end() if attached else 0)
            after = _break(between, text[following : following + 1], reading, end - start)
            tokens.append(Token(opening, closing, tuple(choices)[:MOST_READINGS], after))
            opening = max(closing, following - len(between.split(" ")[-1].split("\n")[-1]))
        return tokens


def _break(between: str, next_letter: str, reading: Reading, length: int) -> Break:
    """Return the break after a token. A dot before a small letter is an abbreviation's, unless the word is long."""
    stop = reading.may_end_sentence or _STOP.search(between)
    if "\n\n" in between or (stop and not next_letter.islower()) or (between.strip() == "." and length > 5):
        return Break.SENTENCE
    return Break.CLAUSE if _STOP.search(between) or _CLAUSE.search(between) else Break.NONE
