"""Turkish numbers in words, and the suffixes that they take."""

import re

from g2p.written import LONGEST_NUMBER

ONES = ("sıfır", "bir", "iki", "üç", "dört", "beş", "altı", "yedi", "sekiz", "dokuz")
TENS = ("", "on", "yirmi", "otuz", "kırk", "elli", "altmış", "yetmiş", "seksen", "doksan")
SCALES = ((10**12, "trilyon"), (10**9, "milyar"), (10**6, "milyon"), (1000, "bin"), (100, "yüz"))
VOWELS, FRONT, ROUNDED, VOICELESS = "aeıioöuüâîû", "eiöüî", "oöuüû", "çfhkpsşt"
_POSSESSED = re.compile(r"(?:\w\ws|ğ|l[ae]r|et)[ıi]$").search  # the ends of compounds: lirası, birliği, yolları


def lower(text: str) -> str:
    return text.replace("İ", "i").replace("I", "ı").lower().replace("i\u0307", "i")


def cardinal(number: int) -> str:
    for size, name in SCALES:
        if number >= size:
            count, rest = divmod(number, size)
            head = name if count == 1 and size <= 1000 else f"{cardinal(count)} {name}"
            return f"{head} {cardinal(rest)}" if rest else head
    tens, ones = divmod(number, 10)
    return f"{TENS[tens]} {ONES[ones]}".strip() if ones or not tens else TENS[tens]


def one_by_one(digits: str) -> str:
    return " ".join(ONES[int(digit)] for digit in digits)


def figure(digits: str) -> str:
    """Read a run of digits as a number, after its leading zeros."""
    if len(digits) > LONGEST_NUMBER:
        return one_by_one(digits)
    value = digits.lstrip("0")
    return f"{'sıfır ' * (len(digits) - len(value))}{cardinal(int(value)) if value else ''}".strip()


def harmonise(stem: str, suffix: str) -> str:
    """Add a suffix in which A and I follow vowel harmony, and D follows the voice of the sound before."""
    for letter in suffix:
        vowel = next((sound for sound in reversed(stem) if sound in VOWELS), "e")
        if letter == "A":
            letter = "e" if vowel in FRONT else "a"
        elif letter == "I":
            letter = "ıuiü"[2 * (vowel in FRONT) + (vowel in ROUNDED)]
        elif letter == "D":
            letter = "t" if stem[-1] in VOICELESS else "d"
        stem += letter
    return stem


def attach(words: str, suffix: str) -> str:
    """Add a suffix that is already spelled for these words. Only `dört` changes: dördü."""
    return words[:-1] + "d" + suffix if words.endswith("dört") and suffix[:1] in tuple(VOWELS) else words + suffix


def ordinal(number: int) -> str:
    words = cardinal(number)
    return attach(words, harmonise(words, "ncI" if words[-1] in VOWELS else "IncI")[len(words) :])


def locative(words: str) -> str:
    return harmonise(words, "DA")


def refit(words: str, suffix: str, written_for: str = "") -> str:
    """Add a suffix that may have been spelled for another reading: TL'ye is `te leye`, and also `liraya`."""
    if not suffix or suffix.startswith("ki"):
        return words + suffix
    if written_for[-1:] in tuple(VOWELS) and len(suffix) > 1 and suffix[0] in "yns" and suffix[1] in VOWELS:
        suffix = suffix[words[-1] not in VOWELS :]
    elif words[-1] in VOWELS and suffix[0] in VOWELS:
        suffix = ("n" if suffix[1:2] == "n" else "y") + suffix
    if _POSSESSED(words) and (case := re.fullmatch("y([aeıiuü])|([dt][ae].*)", suffix)):
        words, suffix = words + "n", case[1] or case[2]
    body, relative, rest = suffix.partition("ki")
    pattern = body.translate(str.maketrans("aeıiuü", "AAIIII"))
    pattern = "D" + pattern[1:] if pattern[0] in "dt" else pattern
    return attach(words, harmonise(words, pattern)[len(words) :] + relative + rest)
