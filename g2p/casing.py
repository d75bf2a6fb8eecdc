"""Giving the words that were said the capitals and punctuation of a written text that has nearly the same words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from g2p.definition import Language
from g2p.readings import closest
from g2p.tokens import APOSTROPHE, LETTER, Break, Token
from schemas.marks import MARKS

MOST_DROPPED = 3  # tokens; the full stop after a longer run belongs to speech outside the segment
_PARTS = re.compile(r"""[-–—\s]*(["„“‘'(«¿¡]*)(.*?)([.,;:!?…"”’')»/-]*)""", re.DOTALL).fullmatch
_PLAIN = re.compile(rf"""["„“]?({LETTER}+)[.,;:!?…"”]*""").fullmatch
_STOPS = re.compile(r"[.!?…]")


@dataclass
class _Piece:
    """What is said for one written token, or a word that the written text lacks."""

    text: str
    lead: str = ""
    trail: str = ""
    ends_sentence: bool = False
    token: int | None = None


def is_written_out(text: str) -> bool:
    """Return whether a text was typed as prose, with a capital at its start or with punctuation."""
    return bool(re.search(r"[.,;:!?…](?!\S)", text)) or next(filter(str.isalpha, text), "").isupper()


def _capitalised(word: str, language: Language) -> str:
    return ("İ" if word[:1] == "i" and language.lower("I") == "ı" else word[:1].upper()) + word[1:]


def _names_in(text: str, language: Language) -> dict[str, str]:
    """Return the words of a text that have a capital inside a sentence, by their normalised form."""
    found = re.findall(rf"(?<=[\w,;] ){LETTER}+(?:{APOSTROPHE}{LETTER}+)?", text) if not text.isupper() else []
    return {language.lower(re.sub(APOSTROPHE, "", word)): word for word in found if word[0].isupper()}


def _piece(written: str, token: Token, said: Sequence[str], language: Language) -> _Piece:
    """Write what was said for a token. A word stays as it is written, and so does an acronym that was spelled."""
    parts = _PARTS(written)
    assert parts
    lead, core, trail = parts.groups()
    stem, text = language.lower(re.split(APOSTROPHE, core)[0]), " ".join(said)
    is_spelled = core[: len(stem)].isupper() and len(stem) == len(said) > 1 and all(map(str.__contains__, said, stem))
    is_same = re.sub(APOSTROPHE, "", language.lower(core)) == re.sub(APOSTROPHE, "", text)
    if is_same or (is_spelled and tuple(said) in token.readings):
        text = core
    elif core[:1].isupper() and not core[:2].isupper():
        text = _capitalised(text, language)
    if token.after != Break.SENTENCE and not is_same:  # the dot of an abbreviation or an ordinal
        trail = re.sub(r"^\.(?!\.)", "", trail)
    return _Piece(text, lead, trail, token.after == Break.SENTENCE)


def _pieces(words: Sequence[str], source: str, tokens: Sequence[Token], language: Language) -> Iterator[_Piece]:
    chosen = closest([token.readings for token in tokens], words)
    read = [(at, word) for at, choice in enumerate(chosen) for word in tokens[at].readings[choice]]
    owners: list[int | None] = [None] * len(words)
    for step in Levenshtein.opcodes([word for _, word in read], list(words)):
        for said, written in zip(
            range(step.dest_start, step.dest_end), read[step.src_start : step.src_end], strict=False
        ):
            owners[said] = written[0]
    for at, group in groupby(zip(owners, words, strict=True), lambda pair: pair[0]):
        said_here = [word for _, word in group]
        if at is None:
            yield from map(_Piece, said_here)
        else:
            piece = _piece(source[tokens[at].start : tokens[at].end], tokens[at], said_here, language)
            piece.token = at
            yield piece


def _keep_full_stops(pieces: Sequence[_Piece], source: str, tokens: Sequence[Token]) -> None:
    """Move the end of a sentence back from words that were not said, and on over words that were added at the end."""
    owned = [piece for piece in pieces if piece.token is not None]
    for piece, following in zip(owned, [*(one.token for one in owned[1:]), len(tokens)], strict=False):
        dropped = tokens[(piece.token or 0) + 1 : following]
        for token in dropped if len(dropped) <= MOST_DROPPED and not piece.ends_sentence else ():
            if token.after == Break.SENTENCE and (parts := _PARTS(source[token.start : token.end])):
                piece.trail, piece.ends_sentence = parts[3], True
    if owned and owned[-1] is not pieces[-1] and owned[-1].ends_sentence:
        pieces[-1].trail, owned[-1].trail, owned[-1].ends_sentence = owned[-1].trail, "", False


def with_case(words: Sequence[str], source: str, language: Language, hint: str = "") -> str:
    """Write spoken words with the capitals and punctuation of `source`. Names may also be taken from `hint`.

    Numbers and short forms are written out as they were said. In a source all in capitals, only sentences get one.
    """
    is_shouted = source.isupper() and len(source.split()) > 1
    plain = [match and language.lower(match[1]) for match in map(_PLAIN, source.split())]
    if plain == list(words) and not (is_shouted or hint):
        return " ".join(source.split())
    is_cased, source = source != source.lower(), language.lower(source) if is_shouted else source
    tokens = [token for token in language.tokeniser(source) if token.readings[0][:1] not in [(m,) for m in MARKS]]
    pieces, names = list(_pieces(words, source, tokens, language)), _names_in(f"{hint}\n{source}", language)
    _keep_full_stops(pieces, source, tokens)
    opens, parts = is_shouted or (is_cased and not next(filter(str.isalnum, source), "").islower()), []
    for piece, following in zip(pieces, [*pieces[1:], _Piece("")], strict=False):
        at, text = piece.token, names.get(piece.text, piece.text)
        opened = at is not None and (not at or tokens[at - 1].after == Break.SENTENCE)
        if opens:
            text = _capitalised(text, language)
        elif opened and text.isalpha() and text[1:].islower() and not language.lacks(lower := language.lower(text)):
            text = names.get(lower, lower)
        gap = source[tokens[at].end : tokens[at + 1].start] if at is not None and following.token == at + 1 else " "
        is_joined = not gap and piece.trail in ("-", "/")
        dash = " –" * bool(re.fullmatch(r"\s+[-–—]\s+", gap) and not piece.ends_sentence)
        parts.append(f"{piece.lead}{text}{piece.trail if is_joined else piece.trail.rstrip('-/') + dash + ' '}")
        opens = is_cased and piece.ends_sentence and bool(_STOPS.search(piece.trail))
    return "".join(parts).strip()
