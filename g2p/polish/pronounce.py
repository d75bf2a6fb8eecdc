"""Polish spelling to the 37 phones of SpeeCon.

While the rules run, a phone is one character: c ć č and ʒ đ ǯ are the affricates, S Z ś ź the hissing sounds,
ř is `rz` until it has taken its voice from the left, and `|` is a boundary that keeps letters from forming a digraph.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from g2p.data import letter_names, read_rows
from g2p.rules import Pronunciation, Respellings, Rule, RuleSet

VOICED, VOICELESS = "bdgvzZźʒǯđ", "ptkfsSścčć"
VOWEL = "[aeiouyąę]"
_DEVOICE, _VOICE = str.maketrans(VOICED + "ř", VOICELESS + "S"), str.maketrans(VOICELESS, VOICED)


def _devoiced(match: re.Match[str]) -> str:
    return match[0].translate(_DEVOICE)


def _voiced(match: re.Match[str]) -> str:
    return match[0].translate(_VOICE)


def _without_final_w(match: re.Match[str]) -> str:
    """Say `szedł` as `szet`."""
    return match[1].translate(_DEVOICE)


SPELLING: list[Rule] = [
    ("qu", "kw"), ("q", "k"), ("x", "ks"), ("v", "w"), ("ck$", "k"), ("th(?![a-ząę])", "t"),
    (r"^(nie)?(na|za|pra|poza|ponad|samona)u(?!t[oe])", r"\1\2|u"), ("ieu", "ie|u"), ("rzeu", "rze|u"),
    ("eu(?=sz|m$|s$)", "e|u"), ("eó", "e|u"), ("nau(?=k|cz)", "na|u"), ("au", "ał"), ("eu", "eł"), ("ó", "u"),
    (r"y(?<![^\naeou]y)(?=[aeou])|y(?<=[aeou]y)", "j"),
    ("ch", "x"), ("h", "x"), ("sz", "S"), ("cz", "č"), ("rz", "ř"), ("dż", "ǯ"), ("dź", "đ"), ("dz", "ʒ"),
    ("ż", "Z"), ("w", "v"), ("ł", "w"),
]  # fmt: skip

SOFTENING: list[Rule] = [
    ("nii", "ńji"),  # only loans have this ending
    ("^(nie)?(bez|roz|dez|z)(?=i[^aeouąę])(?!im[aonyąęeu]|im$|imi[ea]$)", r"\1\2|"),  # a prefix before i stays hard
    ("ci", "ći"), ("si", "śi"), ("zi", "źi"), ("ʒi", "đi"), ("ni", "ńi"),
    ("i(?<=[ćśźđń]i)(?=[aeouąę])", ""),
    (f"i(?<=[^aeiouyąę|\n]i)(?={VOWEL})", "j"),
]  # fmt: skip

NASALS: list[Rule] = [
    ("ę$", "e"),
    ("ą(?=[lwm])", "o"), ("ę(?=[lwm])", "e"),
    ("ą(?=[pb])", "om"), ("ę(?=[pb])", "em"),
    ("ą(?=[tdcʒčǯkg])", "on"), ("ę(?=[tdcʒčǯkg])", "en"),
    ("ą(?=[ćđśź])", "oń"), ("ę(?=[ćđśź])", "eń"),
    ("n(?=[kg])", "N"),
]  # fmt: skip

VOICING: list[Rule] = [
    (r"\|", ""),
    (f"[vř](?<=[{VOICELESS}x].)[vř]?|v(?<=[ptk]rv)", _devoiced),  # w and rz follow the sound on their left
    (f"[{VOICED}ř]+(?=[{VOICELESS}x]|$)", _devoiced),  # all else follows the right, and the end of the word
    (f"[{VOICELESS}]+(?=[bdgzZźʒǯđ])", _voiced),
    ("ř", "Z"),
]

VARIANTS: list[list[Rule]] = [
    [(f"[{VOICELESS}]+$", _voiced)],  # before a word that starts with a voiced obstruent
    [("ą$", "om")],
    [("oń(?=[śź])", "ą"), ("eń(?=[śź])", "ę")],
    [("tS", "č"), ("dZ", "ǯ")],  # trzy, drzewo
    [("w(?<=[^aeiouyąę\n]w)(?=[^aeiouyąęj\n])", ""), (f"([{VOICED}]*)w(?<=[^aeiouyąę\n]w)$", _without_final_w)],
    [("(?<=[sS])tf(?=[aoeu])", "f"), ("fsk", "sk"), ("ść(?=[cs])", "ś")],  # państwo, warszawski
]

SYMBOLS = {
    "c": "ts", "ć": "ts'", "č": "tS", "ʒ": "dz", "đ": "dz'", "ǯ": "dZ", "ś": "s'", "ź": "z'", "ń": "n'",
    "y": "I", "ą": "o~", "ę": "e~",
}  # fmt: skip

FOREIGN = {
    "ä": "e", "ö": "e", "ü": "i", "ß": "s", "č": "cz", "š": "sz", "ž": "ż", "ř": "rz", "ñ": "ń", "ç": "s", "ş": "sz",
    "ș": "sz", "ț": "c", "ğ": "", "ı": "y", "ø": "e", "æ": "e", "å": "o", "đ": "dź", "ě": "ie", "'": "", "’": "",
    "-": "",
}  # fmt: skip

_HERE = Path(__file__).parent
LETTER_NAMES, ENGLISH_NAMES = letter_names(_HERE / "letters.tsv")
_RESPELLINGS = Respellings(
    ((written, said.split(",")) for written, said in read_rows(_HERE / "respellings.tsv")), lambda *_: True
)
_HAS_VOWEL = re.compile("[aeiouyąęó]").search
_CLITICS = {"w": ["w|", "f"], "z": ["z|", "s"]}


def _irregular(word: str) -> Sequence[str]:
    if _HAS_VOWEL(word) or word + "$" in _RESPELLINGS.stems:
        said = _RESPELLINGS(word)
        return [*said, said[0][:-1] + "ę|"] if word.endswith("ę") else said  # careful speech keeps the nasal
    return _CLITICS.get(word) or ["|".join(LETTER_NAMES.get(letter, "?")[0] for letter in word)]


RULES = RuleSet(
    letters="aąbcćdeęfghijklłmnńoópqrsśtuvwxyzźż",
    foreign=FOREIGN,
    respellings=_RESPELLINGS,
    rules=[*SPELLING, *SOFTENING, *NASALS, (r"^([vz])\|$", r"\1#"), *VOICING, ("#", "")],
    variants=VARIANTS,
    symbols=SYMBOLS,
    irregular=_irregular,
)
_VOICED_PHONES = {SYMBOLS.get(phone, phone) for phone in VOICED}
_VOICELESS_PHONES = {SYMBOLS.get(phone, phone) for phone in VOICELESS + "x"}
_PREPOSITIONS = {"w", "z", "bez", "przez", "nad", "pod", "przed", "od", "spod", "znad", "sprzed", "ponad", "zza"}


def before(word: str, variants: list[Pronunciation], following: str | None) -> list[Pronunciation]:
    """Return the variants that can be said before a word whose first phone is `following`; None is a sentence's end."""
    voiced = [variant for variant in variants if variant.rpartition(" ")[2] in _VOICED_PHONES]
    others = [variant for variant in variants if variant not in voiced]
    if word in _PREPOSITIONS and following:  # it leans on its noun, and is voiced before a vowel too
        return (others if following in _VOICELESS_PHONES else voiced) or variants
    return voiced + others if following in _VOICED_PHONES else others or variants
