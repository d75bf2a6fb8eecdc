"""Whether a string is a Turkish word. No list holds every chain of suffixes, so the outer ones are taken off."""

import re
from functools import cache, lru_cache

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
_SPACED_APOSTROPHE = re.compile(rf"(?: (?<=\w )['’‘`´] ?|['’‘`´](?<=\w.) )({NOUN_SUFFIXES})(?!\w)")
_LOST_APOSTROPHE = re.compile(r" (?<=\w )(n[ıiuü]n|ın|nd[ae](?:n|ki)?|y[ıiuü])(?![\w'’])")
AFTER_A_QUOTATION = ("de", "da", "dedi", "diye")  # words that look like suffixes
SHORTEST_STEM, LONGEST_SUFFIX, MOST_SUFFIXES = 3, 5, 3


def _surface(vowel: str, last: str, suffix: str) -> str:
    """Return a suffix as it is written after a stem with this last vowel and last letter."""
    if suffix[0] == "(":
        suffix = suffix[1] * ((last in VOWELS) != (suffix[1] == "I")) + suffix[3:]
    written = ""
    for letter in suffix:
        last = _HARMONY[letter][vowel] if letter in _HARMONY else "dt"[last in "çfhkpsşt"] if letter == "D" else letter
        written, vowel = written + last, last if last in VOWELS else vowel
    return written


@cache
def _suffixes_after(vowel: str, last: str) -> frozenset[str]:
    return frozenset(_surface(vowel, last, suffix) for suffix in _SUFFIXES)


def _takes(stem: str, suffix: str) -> bool:
    return suffix in _suffixes_after(next((one for one in reversed(stem) if one in VOWELS), "e"), stem[-1])


def is_nearly_harmonic(word: str) -> bool:
    """Return whether a word's vowels change between front and back at most twice, and its soft g follows a vowel."""
    return len(re.findall("F+|B+", word.translate(_SIDES))) <= 3 and not re.search("(?<![aeıioöuü])ğ", word)


def _closes(text: str, at: int) -> bool:
    """Return whether an apostrophe ends a quotation, since no suffix follows it."""
    spaced = _SPACED_APOSTROPHE.match(text, at)
    return not (text[at + 1 : at + 2].isalnum() or (spaced and spaced[1] not in ("", *AFTER_A_QUOTATION)))


def rejoin(text: str) -> str:
    """Join a suffix to its name, where a space stands beside the apostrophe or in its place: `Google ’ın`."""

    def joined(match: re.Match[str]) -> str:
        line = text[max(text.rfind("\n", 0, match.start()), 0, match.start() - 200) : match.start()]
        closing = re.search("['’]", text[match.end() : match.end() + 200].partition("\n")[0])
        is_quoted = re.search(r"(?:^|\s)['‘`]\S", line) or (closing and _closes(text, match.end() + closing.start()))
        return match[0] if is_quoted or not match[1] else f"’{match[1]}"

    return _LOST_APOSTROPHE.sub(r"’\1", _SPACED_APOSTROPHE.sub(joined, text))


@lru_cache(maxsize=100_000)
def is_word(word: str, suffixes: int = MOST_SUFFIXES) -> bool:
    """Return whether a word is listed, or is a listed one with up to so many more suffixes."""
    if is_listed("tr", word) or is_listed("tr", word := word.translate(_PLAIN)):
        return True
    cuts = range(max(SHORTEST_STEM, len(word) - LONGEST_SUFFIX), len(word)) if suffixes else ()
    return any(_takes(word[:cut], word[cut:]) and is_word(word[:cut], suffixes - 1) for cut in cuts)
