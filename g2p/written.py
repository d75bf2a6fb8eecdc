"""Written forms that Turkish and Polish have in common: Roman numerals, acronyms and web addresses."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, product

from g2p.tokens import MOST_READINGS, WORD_END

ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])"
ADDRESS = (
    r"(?:https?://)?(?:[\w.+-]{1,64}@)?(?:[\w-]{1,63}\.){1,6}(?i:com|org|net|gov|edu|info|pl|tr|eu|tv|io)"
    + WORD_END
    + r"(?:/[\w/.-]*\w)?"
)
TIMES = r"(?<=\d)[xX](?=\d)|(?<=\d )x(?= \d)"
_ROMAN_VALUES = dict(zip("IVXLCDM", (1, 5, 10, 50, 100, 500, 1000), strict=True))
LONGEST_NUMBER = 15  # digits; more are read one by one


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def in_capitals_too(units: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Add forms in capitals, as in teletext. One capital is more often a label (5G), and HA and SA are other words."""
    capitals = {unit.upper(): said for unit, said in units.items() if len(unit) > 1 and unit not in ("ha", "sa")}
    return capitals | dict(units)


def combine(*parts: Iterable[str]) -> list[str]:
    """Combine the ranked choices of each part into ranked choices for all the parts in a row."""
    ranked = islice(product(*(enumerate(part) for part in parts)), 512)
    best = sorted(ranked, key=lambda choice: sum(rank for rank, _ in choice))[:MOST_READINGS]
    return [" ".join(words for _, words in choice) for choice in best]


def spell(word: str, names: Mapping[str, Sequence[str]]) -> list[str]:
    """Spell a word letter by letter, with the first name of every letter and then with the last."""
    return list(dict.fromkeys(" ".join(names.get(letter, [letter])[pick] for letter in word) for pick in (0, -1)))


def acronym_choices(word: str, spelled: list[str], vowels: str, english: Mapping[str, Sequence[str]]) -> list[str]:
    """Read an acronym: `nato` as a word, `tbmm` letter by letter, and what lies between them either way.

    Last come the `english` names of its letters, and a reading such as `pefron`, in which only the first is named.
    """
    shape = "".join("v" if letter in vowels else "c" for letter in word)
    others = spell(word, english) if set(word) <= english.keys() else []
    if "v" not in shape:
        return spelled + others
    if len(word) > 5:
        return [word]
    others += [spelled[0].split()[0] + word[1:]] * bool(re.fullmatch("cc+vc+", shape) and len(word) > 3)
    sayable = shape in ("cvc", "vcv") or (len(word) > 3 and not re.search("ccc|^cc.$|vvv", shape))
    return [word, *spelled, *others] if sayable else [*spelled, word, *others]


def address_choices(address: str, said: Mapping[str, Sequence[str]], other: Callable[[str], list[str]]) -> list[str]:
    """Read a web address. `said` names its signs and usual parts, and `other` reads the letters or digits left."""
    parts = re.findall(r"[^\W\d_]+|\d+|.", re.sub("^https?://", "", address))
    return combine(*(said.get(part) or other(part) for part in parts))
