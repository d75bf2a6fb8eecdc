"""Whether a string is a Turkish word. No list holds every chain of suffixes, so the outer ones are taken off."""

import re
from functools import lru_cache

from g2p.dictionary import is_listed

VOWELS = "aeıioöuü"
# A is a or e, I is ı, i, u or ü, and D is d or t. A letter in brackets joins the suffix to a stem of the other kind.
_SUFFIXES = """
    lAr (I)m (I)n (s)I (I)mIz (I)nIz (y)I (y)A DA DAn (n)In (y)lA ndA ndAn nA nI ki
    (y)Im sIn (y)Iz sInIz DIr (y)DI (y)DIm (y)DIn (y)DIk (y)mIş (y)sA (y)sAm (y)sAn (y)sAk (y)ken lI sIz lIk
""".split()  # noqa: SIM905
NOUN_SUFFIXES = (  # as a name takes them after its apostrophe
    "(?:l[ıiuü]|[cç][ıiuü])?(?:l[ae]r)?(?:s[ıiuü]n?|[ıiuü]n(?=[aeıiuüd]))?"
    "(?:[yn]?[ıiuüae]|[dt][ae](?:n|ki)?|n?[ıiuü]n(?:ki)?|y?l[ae])?(?:y?[dt][ıiuü]r?|ys[ae])?"
)
_HARMONY = {"A": dict(zip(VOWELS, "aeaeaeae", strict=True)), "I": dict(zip(VOWELS, "ıiıiuüuü", strict=True))}
_PLAIN = str.maketrans("âîû", "aiu")
_SIDES = str.maketrans("eiöüaıou", "FFFFBBBB", "bcçdfgğhjklmnprsştvyz")
_SPACED_APOSTROPHE = re.compile(rf"(?<=\w)(?: ['’‘`´] ?|['’‘`´] )({NOUN_SUFFIXES})(?!\w)")
_LOST_APOSTROPHE = re.compile(r"(?<=\w) (n[ıiuü]n|ın|nd[ae](?:n|ki)?|y[ıiuü])(?![\w'’])")
SHORTEST_STEM, MOST_SUFFIXES = 3, 3


def _attached(stem: str, suffix: str) -> str:
    """Return a stem with a suffix, whose vowels and first consonant agree with it."""
    if suffix[0] == "(":
        suffix = suffix[1] * ((stem[-1] in VOWELS) != (suffix[1] == "I")) + suffix[3:]
    for letter in suffix:
        vowel = next((sound for sound in reversed(stem) if sound in VOWELS), "e")
        stem += (
            _HARMONY[letter][vowel] if letter in _HARMONY else "dt"[stem[-1] in "çfhkpsşt"] if letter == "D" else letter
        )
    return stem


def is_nearly_harmonic(word: str) -> bool:
    """Return whether a word's vowels change between front and back at most twice, and its soft g follows a vowel."""
    return len(re.findall("F+|B+", word.translate(_SIDES))) <= 3 and not re.search("(?<![aeıioöuü])ğ", word)


def rejoin(text: str) -> str:
    """Join a suffix to its name, where a space stands beside the apostrophe or in its place: `Google ’ın`."""

    def joined(match: re.Match[str]) -> str:
        line = text[max(text.rfind("\n", 0, match.start()), 0, match.start() - 200) : match.start()]
        is_quoted = re.search(r"(?:^|\s)['‘`]\S", line) or re.match(
            r"[^\n'’]{0,200}['’](?!\w)", text[match.end() : match.end() + 202]
        )
        return match[0] if is_quoted or not match[1] else f"’{match[1]}"

    return _LOST_APOSTROPHE.sub(r"’\1", _SPACED_APOSTROPHE.sub(joined, text))


@lru_cache(maxsize=100_000)
def is_word(word: str, suffixes: int = MOST_SUFFIXES) -> bool:
    """Return whether a word is listed, or is a listed one with up to so many more suffixes."""
    if is_listed("tr", word) or is_listed("tr", word := word.translate(_PLAIN)):
        return True
    stems = (word[:cut] for cut in range(max(SHORTEST_STEM, len(word) - 5), len(word)) if suffixes)
    return any(
        any(_attached(stem, suffix) == word for suffix in _SUFFIXES) and is_word(stem, suffixes - 1) for stem in stems
    )
