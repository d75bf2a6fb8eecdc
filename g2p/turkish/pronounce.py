"""Turkish spelling to SAMPA.

While the rules run, a phone is one character: K, G and L are palatal, ł is the dark l, and long vowels are
followed by `:`.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from g2p.data import letter_names, read_rows, read_words
from g2p.rules import Respellings, Rule, RuleSet

FRONT, BACK = "eiöü", "aıou"
VOWEL = f"[{FRONT}{BACK}]"
CONSONANT = f"[^{FRONT}{BACK}:\n]"

# A circumflex palatalises the k, g or l before it; elsewhere, and in an open syllable, it is length.
CIRCUMFLEX: list[Rule] = [
    ("k(?=[âû])", "K"), ("g(?=[âû])", "G"), ("l(?=[âû])", "L"),
    (f"â(?<=[KGL]â)(?!{CONSONANT}?[{FRONT}{BACK}âîû])(?={CONSONANT})", "a"), ("â", "a:"), ("î", "i:"), ("û", "u:"),
    ("bl$", "bıl"), ("::", ":"), ("q", "k"), ("x", "ks"), ("w", "v"),
]  # fmt: skip

PALATALS: list[Rule] = [
    (f"k(?=K|k?[{FRONT}])", "K"),
    (f"g(?=[{FRONT}])", "G"),
    (f"k(?:(?<=[{FRONT}]k)|(?<=[{FRONT}][lnrsyL]k))(?!k?{VOWEL})", "K"),
    (f"g(?:(?<=[{FRONT}]g)|(?<=[{FRONT}][lnr]g))(?!{VOWEL})", "G"),
    (f"l(?=l?[{FRONT}])|l(?:(?<=[{FRONT}]l)|(?<=[{FRONT}]:l))(?!l?[{BACK}])|l(?<=\nl)|^l", "L"),
    ("l", "ł"),
]

SOFT_G: list[Rule] = [
    ("aa", "a:"),
    ("ğ(?<=Lüğ)(?=ü)", "y"),  # -lük softened, as in günlüğü
    (f"ğ(?<=[ei]ğ)(?=[{FRONT}])", "y"),
    (f"ğ(?<={VOWEL}ğ)(?!{VOWEL})", ":"),
    ("ağa", "a:"),
    ("uğu(?<=^.uğu)|oğo|üğü(?<=^.üğü)", lambda match: f"{match[0][0]}:"),
    ("ğ", ""),
    (":+", ":"),
]


def _inserted_vowel(match: re.Match[str]) -> str:
    first, second, vowel = match[1], match[2], match[3]
    return first + ("i" if vowel in FRONT or second == "L" else "u" if vowel == "u" else "ı") + second + vowel


VARIANTS: list[list[Rule]] = [
    [(f"^([bdfgkpt]|s)([rLłptkKm])({VOWEL})", _inserted_vowel)],  # tren, spor
    [
        (
            "[ae]y?[ae]c(?:a[ı:]|eyi)(?=[mz]$)|(?<=[^\n])[ae]c(?:a[ı:]|eyi)(?=[mz]$)",
            lambda m: "ıca:" if "a" in m[0] else "ice:",
        )
    ],
    [("yor$", "yo")],
    [("n(?=b)", "m"), ("z(?=s)", "s"), ("nł", "nn")],
]

SYMBOLS = {
    "j": "Z", "y": "j", "ü": "y", "ö": "2", "ı": "1", "ş": "S", "ç": "tS", "c": "dZ", "K": "c", "G": "gj", "ğ": "G",
    "L": "l", "ł": "5", " :": ":",
}  # fmt: skip

FOREIGN = {"ä": "e", "ß": "s", "č": "ç", "ć": "ç", "š": "ş", "ș": "ş", "ž": "j", "đ": "c", "ø": "ö", "æ": "e", "ł": "l"}

_HERE = Path(__file__).parent
LETTER_NAMES, ENGLISH_NAMES = letter_names(_HERE / "letters.tsv")
_SUFFIXES = re.compile(
    "(?:l[ae]r|l[ıiuü][kğ]?|s[ıiuü]z|[cç][ıiuüae]|[dt][ae]n?|[dt][ıiuü][rkmn]?|[yns]?[ıiuüaeî]|[mn]|z|y?l[ae][nşt]?|ki|y?ken"
    "|y?s[ae]l?|y?m[ıiuü]ş|y[dt][ıiuü]|m[ae][kz]?|[ıiuü]?yor|(?<=[aeıiuü])r|k[aâ]r|h?ane|name|et|ed|c[ae][kğ]){0,6}"
).fullmatch
_VERBAL = re.compile("[rz]|yor|c[ae][kğ]|m[ae][kz]|m[ıiuü]ş").match
_SOFTENED = {"p": "b", "ç": "c", "t": "d", "k": "ğ"}


def _is_ending(stem: str, rest: str) -> bool:
    """Return whether a loan may take an ending: no verb's suffix, and front vowels after a palatal (hali)."""
    if not rest:
        return True
    if (stem[-1] in "LK" and rest[0] in BACK) or (stem[-1] in FRONT + BACK + ":" and _VERBAL(rest)):
        return False
    return bool(_SUFFIXES(rest))


def _loans() -> Iterator[tuple[str, list[str]]]:
    for marked in read_words(_HERE / "loans.txt"):
        said = marked.removesuffix("$")
        written = marked.replace(":", "").replace(";", "").lower()
        yield written, [said]
        if said[-1] in _SOFTENED and said == marked:
            yield written[:-1] + _SOFTENED[said[-1]], [said[:-1] + _SOFTENED[said[-1]]]


_RESPELLINGS = Respellings(
    [*_loans(), *((written, said.split(",")) for written, said in read_rows(_HERE / "respellings.tsv"))], _is_ending
)
_HAS_VOWEL = re.compile(f"[{FRONT}{BACK}âîû]").search
_PLAIN = str.maketrans("âîû", "aiu")


def _irregular(word: str) -> Sequence[str]:
    if not _HAS_VOWEL(word):
        return ["".join(LETTER_NAMES.get(letter, "?")[0] for letter in word).replace(" ", "")]
    said = _RESPELLINGS(word)
    if "â" in word and said[0] == word and (plain := _RESPELLINGS(word.replace("â", "a")))[0] != word.translate(_PLAIN):
        said = plain
    if "ğ" in word:  # dropped by the rules; `Ğ` survives them as the sound of careful and eastern speech
        return [*said, said[0].replace("ğ", "Ğ")]
    return said


RULES = RuleSet(
    letters="abcçdefgğhıijklmnoöpqrsştuüvwxyzâîû",
    foreign=FOREIGN | dict.fromkeys("'’-", ""),
    respellings=_RESPELLINGS,
    rules=[(f";(?={CONSONANT}[{FRONT}{BACK}î])", ":"), (";", ""), *CIRCUMFLEX, *PALATALS, *SOFT_G, ("Ğ", "ğ")],
    variants=VARIANTS,
    symbols=SYMBOLS,
    irregular=_irregular,
)
