"""Phone sets, each SAMPA symbol with its IPA, and triphones."""

import re
from collections.abc import Sequence
from functools import cache
from string import ascii_uppercase

SILENCE = "sil"
_SIGNS = {"'": "_j", "~": "_n", ":": "_l"} | {sign: f"{sign.lower()}_u" for sign in ascii_uppercase}


def _phone_set(pairs: str) -> dict[str, str]:
    return {pair.partition("=")[0]: pair.rpartition("=")[2] for pair in pairs.split()}


POLISH = _phone_set(
    "i I=ɨ e=ɛ a o=ɔ u e~=ɛ̃ o~=ɔ̃ p b t d k g=ɡ f v s z S=ʂ Z=ʐ s'=ɕ z'=ʑ x ts=t͡s dz=d͡z tS=t͡ʂ dZ=d͡ʐ ts'=t͡ɕ dz'=d͡ʑ "
    "m n n'=ɲ N=ŋ l r w j"
)
_TURKISH_VOWELS = _phone_set("i e y 2=ø u o 1=ɯ a")
TURKISH = (
    _TURKISH_VOWELS
    | {f"{symbol}:": f"{ipa}ː" for symbol, ipa in _TURKISH_VOWELS.items()}
    | _phone_set("p b t d c gj=ɟ k g=ɡ f v s z S=ʃ Z=ʒ h G=ɣ tS=t͡ʃ dZ=d͡ʒ m n N=ŋ l 5=ɫ r=ɾ j w")
)


def triphones(phones: Sequence[str]) -> list[str]:
    """Return `left-centre+right` for each phone, with silence beyond the edges."""
    padded = [SILENCE, *phones, SILENCE]
    return [f"{left}-{centre}+{right}" for left, centre, right in zip(padded, phones, padded[2:], strict=False)]


@cache
def htk_name(phone: str) -> str:
    """Return a name that starts with a letter, holds none of `'-+`, and differs from all others in more than case."""
    safe = re.sub("[^a-z0-9]", lambda sign: _SIGNS.get(sign[0], f"_x{ord(sign[0]):x}"), phone)
    return safe if safe[0].isalpha() else f"v_{safe}"
