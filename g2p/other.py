"""Languages without rules of ours: CMUdict or epitran pronounces them where it can, and a user's lexicon otherwise."""

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from g2p import english
from g2p.data import read_words
from g2p.definition import Language, Variants
from g2p.dictionary import dictionary_of
from g2p.numbers import number_forms
from g2p.tokens import Tokeniser
from g2p.turkish.numerals import lower as turkic_lower
from g2p.xsampa import from_ipa
from schemas.errors import UsageError

_THREE_LETTERS = dict(pair.split("=") for pair in read_words(Path(__file__).with_name("codes.txt")))


def epitran_code(name: str) -> str | None:
    """Return epitran's code for a language, if it is installed: `ro`, `ron` and `ron-Latn` all give `ron-Latn`."""
    if not (spec := find_spec("epitran")) or not spec.origin:
        return None
    codes = sorted((file.stem for file in (Path(spec.origin).parent / "data" / "map").glob("*.csv")), key=len)
    short = name.lower().replace("_", "-").partition("-")[0]
    wanted = (name.lower(), _THREE_LETTERS.get(short, short).lower())
    return next((code for want in wanted for code in codes if f"{code.lower()}-".startswith(f"{want}-")), None)


@cache
def _epitran(code: str) -> Any:
    import epitran

    return epitran.Epitran(code)


def epitran_ipa(code: str, word: str) -> str:
    """Return a word's phones by epitran, or nothing if a letter or digit is left over, which it drops in silence."""
    model = _epitran(code)
    sounds = unicodedata.normalize("NFD", model.transliterate(word))
    phones = model.ft.ipa_segs(sounds)
    lost = Counter(sounds) - Counter("".join(phones))
    return "" if any(unicodedata.category(sign) in ("Ll", "Lo", "Lu", "Nd") for sign in lost) else " ".join(phones)


def other_language(name: str) -> Language:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*", name):
        raise UsageError(f"--lang {name}: not a language code. Give one such as tr, pl or ro.")
    code, short = epitran_code(name), name.lower().replace("_", "-").partition("-")[0]

    two = next((two for two, three in _THREE_LETTERS.items() if three[:3] == short), short)

    def rules(words: Sequence[str]) -> list[Variants]:
        found = [epitran_ipa(code, word) if code else "" for word in words]
        return [[from_ipa(ipa, {})] if ipa else [] for ipa in found]

    lower = turkic_lower if short in ("az", "aze") else str.lower
    tags, tokenise = (two, _THREE_LETTERS.get(two, short)[:3]), Tokeniser(lower, *number_forms(two), apostrophe="'")
    language = Language(name, tags, lower, tokenise, rules, dictionary=dictionary_of(two))
    return (
        dataclasses.replace(language, rules=english.pronounce, guessed=english.are_guessed) if two == "en" else language
    )


def require_pronunciations(language: Language) -> None:
    """Refuse a language that has no rules, for a caller who has no lexicon either."""
    if language.phones or language.two_letters == "en" or epitran_code(language.code):
        return
    remedy = "Give a --lexicon in IPA or X-SAMPA"
    if find_spec("epitran"):
        raise UsageError(f"--lang {language.code}: neither we nor epitran can pronounce it. {remedy}.")
    raise UsageError(f"--lang {language.code}: we have no rules for it. {remedy}, or run `pip install epitran`.")
