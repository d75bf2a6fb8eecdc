"""English in X-SAMPA: CMUdict, and a guess from its words or from the spelling for those that it lacks."""

import re
from collections.abc import Sequence

from g2p.definition import Variants
from g2p.foreign.english import compound, listed, unaccented
from g2p.foreign.spelling import STYLES, read_as
from g2p.xsampa import from_arpabet

_ARPABET = {"aj": "AY", "ej": "EY", "oj": "OY", "aw": "AW", "ow": "OW", "ör": "ER", "ər": "ER"}
_ARPABET |= dict(zip("aeiouəöüšžčǯχj", "AA EH IH AO UW AH0 ER UW SH ZH CH JH HH Y".split(), strict=True))  # noqa: SIM905
_SOUND = re.compile("|".join([*_ARPABET, "[a-z]"]))
LONGEST_WORD = 40


def _guesses(word: str) -> list[str]:
    by_rules = (read_as(source, [word], style)[word] for source in ("english", "plain") for style in range(STYLES))
    spelled = [" ".join(_ARPABET.get(sound, sound.upper()) for sound in _SOUND.findall(one)) for one in by_rules]
    return list(filter(None, [compound(word), *spelled[:3]]))


def pronounce(words: Sequence[str]) -> list[Variants]:
    found = []
    for word in map(unaccented, words):
        is_plain = re.fullmatch(f"[a-z']{{1,{LONGEST_WORD}}}", word)
        said = listed(word) or (_guesses(word.replace("'", "")) if is_plain else [])
        found.append(list(dict.fromkeys(map(from_arpabet, said))))
    return found


def are_guessed(words: Sequence[str]) -> list[set[str]]:
    return [
        set() if listed(unaccented(word)) else set(said) for word, said in zip(words, pronounce(words), strict=True)
    ]
