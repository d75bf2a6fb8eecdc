"""Foreign words in Turkish: what gives them away, and the suffixes that they take."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from g2p.foreign.loans import SHORTEST_STEM, Loans, Split
from g2p.rules import Pronunciation
from g2p.turkish.morphology import NOUN_SUFFIXES, is_word
from g2p.turkish.pronounce import RULES, SYMBOLS

_FOREIGN_SPELLING = re.compile(
    r"[qwxáàãåäčćéèêëíìïñòôõøšúùßž]|e[aeiou]|o[eou]|i[aeo]|ue|ai$|ley$|ch|ck|cc|c[lrt]|^[sptkg]h|[spt]h(?![aeıioöuü])|"
    r"gh|sch|tz|c$|[^aeıioöuüâîû]y(?![aeıioöuüâîû])"
).search
_SUFFIXES = re.compile(NOUN_SUFFIXES).fullmatch
_LETTERS = {phone: letter for letter, phone in SYMBOLS.items()} | {"G": "Ğ", "N": "n"}


def _splits(word: str, among: Container[str] | None = None) -> Iterator[Split]:
    for cut in range(len(word), min(SHORTEST_STEM, len(word)) - 1, -1):
        if (among is None or word[:cut] in among) and _SUFFIXES(word, cut):
            yield Split(word[:cut], word[cut:])


def _written(sounds: Sequence[str]) -> str:
    return re.sub("(?<=i)(?=[aeıou])", "y", "".join(sounds))


def _respelled(phones: Pronunciation, stem: str) -> str:
    return "".join(_LETTERS.get(bare := phone.rstrip(":"), bare) + ":" * (":" in phone) for phone in phones.split())


LOANS = Loans(RULES, Path(__file__).with_name("foreign.tsv"), _splits, _FOREIGN_SPELLING, is_word, _written, _respelled)
