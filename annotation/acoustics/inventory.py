"""The one multilingual set of units that the acoustic models score.

It is coarse on purpose. Length, stress and fine shades of vowels are labelled differently in every language, and
telling one word from another seldom hangs on them.
"""

import unicodedata
from functools import cache

BLANK = 0
UNITS = (
    "_", "a", "æ", "e", "ə", "i", "ɨ", "o", "ø", "u", "y", "ẽ", "õ", "p", "b", "t", "d", "k", "ɡ", "f", "v", "θ", "ð",
    "s", "z", "ʃ", "ʒ", "ɕ", "ʑ", "x", "ɣ", "h", "ts", "dz", "tʃ", "dʒ", "tɕ", "dʑ", "m", "n", "ɲ", "ŋ", "l", "ʎ", "r",
    "ʁ", "w", "j",
)  # fmt: skip

EVENT_KINDS = ("sta", "int", "fil", "spk", "music", "overlap")  # the outputs of the network that tags each frame

_MERGED = {
    "a": "ɑ ɐ ʌ ä", "æ": "ɶ", "e": "ɛ", "ə": "ɜ ɘ ɚ ɝ ǝ", "i": "ɪ ᵻ ɩ", "ɨ": "ɯ ɤ", "o": "ɔ ɒ", "ø": "œ ɵ ɞ",
    "u": "ʊ ᵿ", "y": "ʏ ʉ", "ẽ": "ɛ̃ œ̃", "õ": "ɔ̃ ɑ̃", "p": "ʘ", "b": "β ɓ", "t": "ʈ ǀ ǁ ǃ", "d": "ɖ ɗ",
    "ɡ": "g ɟ ɢ ɠ ʄ ʛ", "f": "ɸ", "v": "ʋ ⱱ", "ʃ": "ʂ ɬ r̝̊", "ʒ": "ʐ r̝", "ɕ": "ɧ", "ʑ": "ɮ", "x": "χ ç", "ɣ": "ɰ",
    "h": "ɦ ħ", "tʃ": "tʂ ʈʂ ʧ", "dʒ": "dʐ ɖʐ ʤ", "ts": "ʦ", "tɕ": "ʨ", "dʑ": "ʥ", "m": "ɱ", "n": "ɳ", "ŋ": "ɴ",
    "l": "ɫ ɭ", "ʎ": "ʟ", "r": "ɾ ɹ ɽ ɻ ɺ ʙ", "ʁ": "ʀ", "j": "ʝ ɥ", "w": "ʍ", "k": "q c ǂ",
}  # fmt: skip
_INDEX = {unicodedata.normalize("NFD", unit): index for index, unit in enumerate(UNITS)} | {
    unicodedata.normalize("NFD", sound): UNITS.index(unit)
    for unit, sounds in _MERGED.items()
    for sound in sounds.split()
}
_ALIKE = ["p b", "t d θ ð", "k ɡ", "f v", "s z ts dz", "ʃ ʒ ɕ ʑ", "tʃ dʒ tɕ dʑ", "x ɣ h ʁ", "n ɲ ŋ", "l ʎ"]
_ALIKE += ["e æ ẽ", "ə ɨ ø", "o õ"]
# For each unit, the first of those that a weak model confuses it with.
BROAD_CLASS = [UNITS.index(next((a.split()[0] for a in _ALIKE if unit in a.split()), unit)) for unit in UNITS]
VOWELS = range(1, UNITS.index("p"))


@cache
def units_of(ipa: str) -> tuple[int, ...]:
    """Return the units of one IPA phone: usually one, two for a diphthong, and none for ʔ, ʕ or what is no IPA."""
    rest, found = unicodedata.normalize("NFD", ipa).replace("\u0361", "").replace("\u035c", ""), []
    while rest:
        size = next((size for size in (3, 2, 1) if rest[:size] in _INDEX), 0)
        if size:
            found.append(_INDEX[rest[:size]])
        rest = rest[size or 1 :]
    return tuple(found)
