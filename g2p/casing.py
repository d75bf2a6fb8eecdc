"""Giving the words that were said the capitals and punctuation of a written text that has nearly the same words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from g2p.definition import Language
from g2p.tokens import APOSTROPHE, LETTER, Break, Token
from schemas.marks import MARKS

MOST_DROPPED = 3  # tokens; the full stop after a longer run belongs to speech outside the segment
_PARTS = re.compile(r"""[-–—\s]*(["„“‘'(«¿¡]*)(.*?)([.,;:!?…"”’')»/-]*)""", re.DOTALL).fullmatch
_PLAIN = re.compile(rf"""["„“]?({LETTER}+)[.,;:!?…"”]*""").fullmatch
_MARK, _SPACED = re.compile("|".join(MARKS)), re.compile(r" (?=[.,;:!?…]+(?: |$))")
_CLOSING = "\"”’')»"
_STOPS = re.compile(r"[.!?…]")


@dataclass
class _Piece:
    """What is said for one written token, or a word that the written text lacks."""

    text: str
    lead: str = ""
    trail: str = ""
    ends_sentence: bool = False
    token: int | None = None
    is_verbatim: bool = False  # it is the token's own word, in its own case


def is_written_out(text: str) -> bool:
    """Return whether a text was typed as prose, with a capital at its start or with punctuation."""
    return bool(re.search(r"[.,;:!?…](?!\S)", text)) or next(filter(str.isalpha, text), "").isupper()


def _is_shouted(text: str) -> bool:
    return text.isupper() and " " in text


def _capitalised(word: str, language: Language) -> str:
    return ("İ" if word[:1] == "i" and language.lower("I") == "ı" else word[:1].upper()) + word[1:]


def _names_in(text: str, language: Language) -> dict[str, str]:
    """Return the words of a text that have a capital inside a sentence, by their normalised form."""
    found = re.findall(rf"(?<=[\w,;] ){LETTER}+(?:{APOSTROPHE}{LETTER}+)?", text) if not text.isupper() else []
    return {language.lower(re.sub(APOSTROPHE, "", word)): word for word in found if word[0].isupper()}


def _parts(source: str, token: Token) -> tuple[str, str, str]:
    """Return a token's opening punctuation, the token itself, and its closing punctuation."""
    parts = _PARTS(source[token.start : token.end])
    assert parts
    return parts[1], parts[2], parts[3]


def _piece(source: str, token: Token, said: Sequence[str], language: Language) -> _Piece:
    """Write what was said for a token. A word stays as it is written, and so does an acronym that was spelled."""
    lead, core, trail = _parts(source, token)
    stem, text = language.lower(re.split(f"{APOSTROPHE}|-", core)[0]), " ".join(said)
    is_spelled = core[: len(stem)].isupper() and len(stem) == len(said) > 1 and all(map(str.__contains__, said, stem))
    is_same = re.sub(APOSTROPHE, "", language.lower(core)) == re.sub(APOSTROPHE, "", text)
    if is_same or (is_spelled and tuple(said) in token.readings):
        text = language.lower(core) if is_same and _is_shouted(source) else core
    elif core.istitle() and (language.lower(core[0]) == text[0] or len(core) == 1):  # another ending, or a short form
        text = _capitalised(text, language)
    if token.after != Break.SENTENCE and not is_same:  # the dot of an abbreviation or an ordinal
        trail = re.sub(r"^\.(?!\.)", "", trail)
    return _Piece(text, lead, trail, token.after == Break.SENTENCE, is_verbatim=text == core)


def _pieces(words: Sequence[str], source: str, tokens: Sequence[Token], language: Language) -> Iterator[_Piece]:
    from rapidfuzz.distance import Levenshtein

    from g2p.readings import closest  # it loads numpy, which commands that only list a corpus do without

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
            piece = _piece(source, tokens[at], said_here, language)
            piece.token = at
            yield piece


def _keep_punctuation(pieces: Sequence[_Piece], source: str, tokens: Sequence[Token]) -> None:
    """Hand the punctuation of words that were not said to their neighbours, and move the last full stop to the end."""
    owned = {piece.token: piece for piece in pieces if piece.token is not None}
    for left, right in pairwise([-1, *owned, len(tokens)]):
        before, after = owned.get(left), owned.get(right)
        for token in tokens[left + 1 : right] if right - left <= MOST_DROPPED + 1 else ():
            lead, _, trail = _parts(source, token)
            ends = token.after == Break.SENTENCE
            trail = trail if ends else trail.replace(".", "").strip("-/")
            if lead and set(trail) & set(_CLOSING):  # all that it enclosed is gone
                lead, trail = "", trail.translate(dict.fromkeys(map(ord, _CLOSING)))
            if before and trail and not before.ends_sentence and (ends or not before.trail):
                before.trail, before.ends_sentence = trail, ends
            if after:
                after.lead = after.lead or lead
    if owned and (last := owned[max(owned)]) is not pieces[-1] and last.ends_sentence:
        pieces[-1].trail, last.trail, last.ends_sentence = last.trail, "", False


def _set_capitals(
    pieces: Sequence[_Piece], source: str, tokens: Sequence[Token], hint: str, language: Language
) -> None:
    """Give a capital to each sentence and to added names, and take it from a word that no longer opens a sentence."""
    is_cased, names = source != source.lower(), _names_in(f"{hint}\n{source}", language)
    opens_now = is_cased and not next(filter(str.isalnum, source), "").islower()
    for piece in pieces:
        at, lower = piece.token, language.lower(piece.text)
        opened_in_source = at is not None and (not at or tokens[at - 1].after == Break.SENTENCE)
        if not piece.is_verbatim and piece.text not in source.split():
            piece.text = names.get(piece.text, piece.text)
        if opens_now:
            piece.text = _capitalised(piece.text, language)
        elif opened_in_source and piece.text.isalpha() and piece.text[1:] == lower[1:] and not language.lacks(lower):
            piece.text = names.get(lower, lower)
        opens_now = is_cased and piece.ends_sentence and bool(_STOPS.search(piece.trail))


def _joined(pieces: Sequence[_Piece], source: str, tokens: Sequence[Token]) -> str:
    """Join pieces with spaces, but for the hyphens and dashes that the source has between neighbours."""
    parts = []
    for piece, following in pairwise([*pieces, _Piece("")]):
        at = piece.token
        gap = source[tokens[at].end : tokens[at + 1].start] if at is not None and following.token == at + 1 else " "
        is_hyphenated = not gap and piece.trail in ("-", "/")
        dash = " –" * bool(re.fullmatch(r"\s+[-–—]\s+", gap) and not piece.ends_sentence)
        parts += [piece.lead, piece.text, piece.trail if is_hyphenated else f"{piece.trail.rstrip('-/')}{dash} "]
    return "".join(parts).strip()


def with_case(words: Sequence[str], source: str, language: Language, hint: str = "") -> str:
    """Write spoken words with the capitals and punctuation of `source`. Names that it lacks may be in `hint`.

    Numbers and short forms are written out as they were said. In a source all in capitals, only sentences get one.
    """
    source = _SPACED.sub("", " ".join(_MARK.sub("", source).split()))
    plain = [match and language.lower(match[1]) for match in map(_PLAIN, source.split())]
    if plain == list(words) and not _is_shouted(source):
        return source
    tokens = [token for token in language.tokeniser(source) if token.readings[0][:1] not in [(m,) for m in MARKS]]
    pieces = list(_pieces(words, source, tokens, language))
    _keep_punctuation(pieces, source, tokens)
    _set_capitals(pieces, source, tokens, hint, language)
    return _joined(pieces, source, tokens)
