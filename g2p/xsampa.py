"""Between IPA, X-SAMPA, ARPAbet and a language's own SAMPA."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from g2p.data import read_rows

_ARPABET = dict(
    pair.split("=")
    for pair in """AA=A AE={ AH=V AH0=@ AO=O AW=aU AY=aI B=b CH=tS D=d DH=D EH=E ER=3` EY=eI F=f G=g HH=h IH=I IY=i
    JH=dZ K=k L=l M=m N=n NG=N OW=oU OY=OI P=p R=r\\ S=s SH=S T=t TH=T UH=U UW=u V=v W=w Y=j Z=z ZH=Z""".split()  # noqa: SIM905
)
_UNMARKED = re.compile("[ˈˌ./\\[\\]‿]")  # stress, syllable breaks and enclosing brackets
_TIES = re.compile("[\u0361\u035c]")
_IPA_PHONE = re.compile(".(?:[\u0361\u035c].|[\u0300-\u036fʰʲʷˠˤːˑ˞])*")
# How other lexicons write the sounds of our two phone sets.
_SAME_SOUND = {
    "ɛ": "e", "ɔ": "o", "ɑ": "a", "æ": "e", "ɪ": "i", "ʊ": "u", "ʏ": "y", "œ": "ø", "ɯ": "ɨ", "ɘ": "ɨ", "ʂ": "ʃ",
    "ʐ": "ʒ",
    "ɾ": "r", "g": "ɡ", "ɰ": "ɣ", "ʋ": "v", "β": "v", "ɸ": "f", "ʈ": "t", "ɖ": "d",
}  # fmt: skip
_ELSE = {"h": "x", "x": "h", "ɣ": "x", "ɫ": "w", "ɲ": "n"}  # in the language that lacks it
_PALATAL = {"c": "kʲ", "ɟ": "ɡʲ", "ç": "xʲ", "ʎ": "lʲ"}
# Marks of a shade that neither set tells apart. Any other makes another sound, or is a letter's accent.
_SHADES = re.compile("[\u031a-\u0320\u0325\u032a\u032c\u032f\u033a\u033b\u030aʰˠˑ]")
_VOWELS = frozenset("aeiouyøɨ")
GLOTTAL_STOP = "ʔ"  # parts two vowels, and is a phone of neither set


def _pairs() -> list[tuple[str, str]]:
    """Return each IPA symbol with its X-SAMPA."""
    cells = (cell.split() for _, *row in read_rows(Path(__file__).with_suffix(".tsv")) for cell in row)
    return [(unicodedata.normalize("NFD", ipa.lstrip("◌")), sampa) for ipa, sampa in cells]


@cache
def _converter(to_xsampa: bool) -> tuple[re.Pattern[str], dict[str, str]]:
    table = {ipa if to_xsampa else sampa: sampa if to_xsampa else ipa for ipa, sampa in reversed(_pairs())}
    return re.compile("|".join(map(re.escape, sorted(filter(None, table), key=len, reverse=True)))), table


def _convert(phone: str, to_xsampa: bool) -> str:
    pattern, table = _converter(to_xsampa)
    return pattern.sub(lambda match: table[match[0]], phone)


def to_ipa(phone: str) -> str:
    return _convert(phone, False)


def is_arpabet(phone: str) -> bool:
    return phone.rstrip("012") in _ARPABET


def from_arpabet(phones: str) -> str:
    return " ".join(_ARPABET.get(phone) or _ARPABET.get(phone.rstrip("012"), phone) for phone in phones.split())


def _plain(ipa: str) -> str:
    return "".join(_SAME_SOUND.get(sound, sound) for sound in _TIES.sub("", ipa))


def ipa_phones(transcription: str) -> list[str]:
    """Split IPA, with or without spaces, into its phones, without stress."""
    text = unicodedata.normalize("NFD", _UNMARKED.sub("", transcription)).replace("c\u0327", "ç").strip()
    return text.split() if " " in text else _IPA_PHONE.findall(text)


def is_written_alike(first: str, second: str) -> bool:
    """Return whether two IPA symbols differ at most in ties, in the shape of g, and in how accents are encoded."""
    return len({_TIES.sub("", unicodedata.normalize("NFD", ipa)).replace("g", "ɡ") for ipa in (first, second)}) == 1


def from_ipa(transcription: str, phone_set: Mapping[str, str]) -> str:
    """Convert IPA, with or without spaces, to the SAMPA of `phone_set`, or to X-SAMPA if that is empty.

    A sound that the set has no symbol for stays as it is.
    """
    phones = ipa_phones(transcription)
    if not phone_set:
        return " ".join(_convert(_TIES.sub("", unicodedata.normalize("NFD", phone)), True) for phone in phones)
    by_ipa = {_plain(unicodedata.normalize("NFD", ipa)): symbol for symbol, ipa in phone_set.items()}
    sounds = [_SHADES.sub("", _plain(phone)) for phone in phones]
    symbols: list[str] = []
    for phone, sound, following in zip(phones, sounds, [*sounds[1:], ""], strict=False):
        if sound == "w̃" and symbols[-1:] and f"{symbols[-1]}~" in phone_set:
            symbols[-1] += "~"
        elif sound != GLOTTAL_STOP:
            symbols += _symbols(sound, following, by_ipa) or [unicodedata.normalize("NFC", phone)]
    return " ".join(symbols)


def _symbols(sound: str, following: str, by_ipa: Mapping[str, str]) -> list[str]:
    """Return the symbols of a set for one sound, or none if the set has nothing like it."""
    if symbol := by_ipa.get(sound) or by_ipa.get(_ELSE.get(sound, "")):
        return [symbol]
    if (short := sound.replace("ː", "")) != sound:
        return _symbols(short, following, by_ipa) * (1 if short[:1] in _VOWELS else 2)
    if sound in _PALATAL:
        return _symbols(_PALATAL[sound], following, by_ipa)
    if sound.endswith("ʲ"):
        if "c" in by_ipa:  # the set has palatal stops of its own
            return _symbols({"kʲ": "c", "ɡʲ": "ɟ"}.get(sound, sound[:-1]), following, by_ipa)
        hard = _symbols(sound[:-1], following, by_ipa)
        return hard + ["j"] * bool(hard and following[:1] in _VOWELS - {"i"})  # pʲ a is p j a
    if sound == "j̃":
        return _symbols("ɲ", following, by_ipa)
    oral = _symbols(sound[:-1], following, by_ipa) if sound.endswith("\u0303") else []
    return oral and (["n"] if sound[0] == "w" else [*oral, "n"])
