"""Foreign words in Polish: what gives them away, and the endings that they take."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from g2p.foreign.loans import SHORTEST_STEM, Loans, Split
from g2p.polish.morphology import is_common_word, is_word
from g2p.polish.pronounce import RULES
from g2p.rules import Pronunciation

_FOREIGN_LETTERS = re.compile(
    r"[qvxáàâãåäçčéèêëíìîïñòôõöøšúùûüßž]|ee|oo|cc|ck$|^ck|sh(?!a[ńr])|sch(?![oóuył]|n[ąię])|[tpgk]h(?!o[dw])|^wh|c[lr]|tz|"
    r"[aeo]y|^y|[lkg]y|ou(?![cf])|^ca(?![łlc])|^co(?!d|r[ao]|f|t|k|ś|$)|ie?gh|eau|^[hj]ua|ome$|ss[^aą]|ll|tt|ff|zz|pp|gg|bb|dg(?![oórał])"
).search
_POLISH_LETTERS = re.compile("[ćłńśźż]|[ąę].|[sc]z").search
_POLISH_NAME = re.compile("[ąćęłńóśźż]|[scr]z|dz|[sc]k(?:i|a$)|[ayue]k(?:a|u|owi|iem)?$|[aeiouy]j|^wł|ow[aeis]").search
_ADJECTIVES = [f"ow{ending}" for ending in "y a e o ą ej ego emu ym ych ymi i".split()]  # noqa: SIM905
_AFTER_A_VOWEL = ("m", "go", "mu")
# Each ending, with the letters that it takes off the stem as that is written, and as it is said.
_ENDINGS: dict[str, list[tuple[str, str]]] = {
    **{e: [("", "$"), ("e", "$")] for e in ("a", "u", "em", "iem", "om", "ów", "ami", "ach", "owie", *_ADJECTIVES)},
    **{ending: [("", "$"), ("a", "a$"), ("e", "$")] for ending in ("y", "i", "ie")},
    **{ending: [("a", "a$")] for ending in "ęą"},
    **{ending: [("", "$")] for ending in ("ego", "emu", "e", *_AFTER_A_VOWEL)},
    "": [("", "$")],
    "cie": [("t", "t$"), ("ta", "ta$"), ("te", "t$")],
    "dzie": [("d", "d$"), ("da", "da$"), ("de", "d$")],
    "rze": [("r", "r$"), ("ra", "ra$"), ("re", "r$")],
    "ksie": [("x", "ks$")],
    "ce": [("ka", "ka$"), ("ca", "ka$")],
    **{f"l{ending}": [("el", "[ey]?l$")] for ending in ("a", "u", "em", "owi", "e", "i")},
    **{f"ks{ending}": [("x", "ks$")] for ending in ("a", "u", "em", "owi", "y", "ów")},
}
_LETTERS = dict(
    pair.split("=")
    for pair in "I=y e~=ę o~=ą v=w w=ł x=h S=sz Z=ż s'=ś z'=ź ts=c tS=cz dZ=dż ts'=ć dz'=dź n'=ń N=n".split()  # noqa: SIM905
)
_VOICED_END = {"p": "be?$", "t": "de?$", "k": "g(ue)?$", "f": "[vw]e?$", "s": "ze?$", "S": "ge$", "tS": "ge$"}


def _splits(word: str, among: Container[str] | None = None) -> Iterator[Split]:
    for cut in range(len(word), min(max(SHORTEST_STEM, len(word) - 5), len(word)) - 1, -1):
        for written, said in _ENDINGS.get(word[cut:], ()):
            if among is None or word[:cut] + written in among:
                yield Split(word[:cut] + written, word[cut:], said, "e" * (word[cut:] in _AFTER_A_VOWEL))


def _foreign_spelling(word: str) -> bool:
    return bool(_FOREIGN_LETTERS(word)) and not _POLISH_LETTERS(word)


def _is_native(word: str) -> bool:
    return is_common_word(word) or (bool(_POLISH_NAME(word)) and not _foreign_spelling(word) and is_word(word))


def _apart(sounds: Sequence[str]) -> str:
    """Join spellings, with a boundary where two would be read as one."""
    return re.sub(r"\|(?![zhżźu])(?<!c\|)|\|(?<=c\|)(?![zhi])|\|(?<![aeo]\|)(?=u)", "", "|".join(sounds))


def _written(sounds: Sequence[str]) -> str:
    return re.sub("(?<=[aeou])i(?![aeou])", "j", _apart(sounds))


def _respelled(phones: Pronunciation, stem: str) -> str:
    """Spell a stem's phones. The last gets back the voice, or the n, that it lost at the end of the word."""
    *head, last = (re.sub("~$", " n", phones) if stem.endswith("n") else phones).split()
    if re.search(_VOICED_END.get(last, "^$"), stem):
        last = dict(zip(_VOICED_END, ("b", "d", "g", "v", "z", "Z", "dZ"), strict=True))[last]
    return "|".join(_LETTERS.get(phone, phone) for phone in (*head, last))


LOANS = Loans(
    RULES, Path(__file__).with_name("foreign.tsv"), _splits, _foreign_spelling, _is_native, _written, _respelled
)
