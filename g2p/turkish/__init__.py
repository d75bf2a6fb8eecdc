"""Turkish: how it is read aloud and pronounced."""

from g2p.definition import Language
from g2p.diacritics import Diacritics
from g2p.phones import TURKISH
from g2p.turkish.loans import LOANS
from g2p.turkish.morphology import is_nearly_harmonic, is_word, rejoin
from g2p.turkish.normalize import tokenise
from g2p.turkish.numerals import lower

# Both tables are matched against phones with a space before and after each.
_LOOSELY = [
    (":", ""), (" G", ""), (" c", " k"), (" gj", " g"), (" 5", " l"), (" N", " n"), (" w", " v"),
    (r"(?<= [ie]) j(?= [aeiou] )", ""),
    (r" ([aeiou12y])(?: \1)+(?= )", r" \1"),
]  # fmt: skip
_IMPOSSIBLE = [
    (r"^ G ", "no word starts with soft g"),
    (r" N(?! (?:[kgc]|gj) )", "N occurs only before k, g, c or gj"),
    (r" ([^aeiou12y ]+) \1 \1 ", "no consonant occurs three times in a row"),
]

LANGUAGE = Language(
    "tr",
    ("tr", "tur"),
    lower,
    tokenise,
    LOANS.pronounce,
    TURKISH,
    loosely=_LOOSELY,
    impossible=_IMPOSSIBLE,
    letters="abcçdefgğhıijklmnoöpqrsştuüvwxyzâîû",
    dictionary=is_word,
    is_dictionary_complete=True,
    guessed=LOANS.are_guessed,
    inflect=LOANS.inflect,
    misread=[dict(zip(*pair, strict=True)) for pair in (("ýþðÝÞÐ", "ışğİŞĞ"), ("șȘ", "şŞ"), ("ǧ", "ğ"))],
    diacritics=Diacritics(dict(zip("cgiosuı", "çğıöşüi", strict=True)), is_word, is_nearly_harmonic),
    rejoin=rejoin,
)
