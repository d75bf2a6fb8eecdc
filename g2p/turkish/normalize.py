"""Turkish as it is read aloud. A suffix after an apostrophe joins the last spoken word."""

import re
from collections.abc import Iterable
from pathlib import Path

from g2p.data import read_rows
from g2p.tokens import (
    APOSTROPHE,
    DASH,
    LETTER,
    SPACE,
    WORD_END,
    Form,
    Reading,
    Tokeniser,
    among_capitals,
    words_after,
    words_before,
)
from g2p.turkish.morphology import is_word
from g2p.turkish.numerals import VOWELS, attach, cardinal, figure, locative, lower, one_by_one, ordinal, refit
from g2p.turkish.pronounce import ENGLISH_NAMES, LETTER_NAMES
from g2p.written import (
    ADDRESS,
    ROMAN,
    TIMES,
    acronym_choices,
    address_choices,
    combine,
    in_capitals_too,
    roman_value,
    spell,
)

Match = re.Match[str]


def _table(name: str) -> dict[str, list[str]]:
    return {written: said.split(",") for written, said, *_ in read_rows(Path(__file__).with_name(name))}


ABBREVIATIONS, ACRONYMS, UNITS, SIGNS = map(_table, ("abbreviations.tsv", "acronyms.tsv", "units.tsv", "signs.tsv"))
UNITS = in_capitals_too(UNITS)
CLOSING = {row[0] for row in read_rows(Path(__file__).with_name("abbreviations.tsv")) if row[2:] == ["closes"]}
MONTHS = ("ocak", "şubat", "mart", "nisan", "mayıs", "haziran", "temmuz", "ağustos", "eylül", "ekim", "kasım", "aralık")
COUNTED = ("bin", "milyon", "milyar", "lira", "dolar", "avro", "metre", "puan", "oranında", "yıl", "saat", "ay", "kat")
_NOT_NATIVE = re.compile("^I(?![hklmprstz][^ei]*$)[a-z]").search  # a word with ı that starts so
_UNSAYABLE = re.compile(f"[^{VOWELS}]{{3}}$").search  # the dictionary has some acronyms as words
SMALL_CHANGE = {"lira": "kuruş", "dolar": "sent", "avro": "sent", "sterlin": "peni"}

WHOLE = rf"(?:[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+|(?:{SPACE}(?![1-9]\d\d\. [a-zçğıöşü])\d{{3}}){{1,4}})(?!\d)|\d+)"
NUMBER = rf"{WHOLE}(?:,\d+(?!,\d)|\.\d{{1,2}}(?!\.?\d))?"
SCALE = rf"(?P<scale>{SPACE}(?:bin|milyon|milyar|trilyon){WORD_END})?"
SUFFIX = rf"(?:{APOSTROPHE}(?P<suffix>{LETTER}+))?"
UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
CLOCK = r"(?:[01]?\d|2[0-4])[.:][0-5]\d"


def _said(choices: Iterable[str], match: Match, may_end_sentence: bool = False) -> Reading:
    return Reading([attach(choice, lower(match["suffix"] or "")) for choice in choices], may_end_sentence)


def _refitted(choices: Iterable[str], match: Match, written_for: str) -> Reading:
    """Fit a suffix to a short form, which some writers spell after its letters and others after its words."""
    suffix = lower(match["suffix"] or "")
    return Reading([refit(choice, suffix, written_for) for choice in choices])


def _after_letters(words: str, suffix: str) -> str:
    """Add to the words of a short form a suffix that may have been spelled for its letters."""
    return refit(words, suffix, "e" if suffix.startswith(("y", "n", "s")) else "")


def _amount(written: str) -> list[str]:
    if re.fullmatch(WHOLE, written):
        groups = written.split()  # they may also be numbers of their own, unless one starts with a zero
        may_be_apart = len(groups) > 1 and not any(group.startswith("0") for group in groups)
        return [figure(re.sub(r"\D", "", written)), *([" ".join(map(figure, groups))] if may_be_apart else [])]
    mark = "," if "," in written else "."
    digits, _, decimals = written.rpartition(mark)
    whole, names = figure(re.sub(r"\D", "", digits)), ["virgül"] if mark == "," else ["nokta", "virgül"]
    half = ["yarım" if digits == "0" else f"{whole} buçuk"] if decimals == "5" else []
    tenths = f"{whole} onda {figure(decimals)}" if len(decimals) == 1 else f"{whole} {names[0]} {one_by_one(decimals)}"
    return [f"{whole} {names[0]} {figure(decimals)}", *half, f"{whole} {names[-1]} {figure(decimals)}", tenths]


def _amounts(written: str) -> list[str]:
    """Return one amount, or a range or score of two."""
    first, *others = (_amount(part.strip("% ")) for part in re.split(DASH, written))
    return combine(first, ["", "ila"], *others) if others else first


def _with_half(choices: list[str], match: Match) -> Reading:
    """Add the reading with `buçuk`, after which the suffix of 2,5'e changes and softens the k."""
    suffix = lower(match["suffix"] or "")
    last = choices[0].rpartition(" ")[2]
    said = [attach(c, suffix) if c.endswith(last) else refit(c, suffix, last) for c in choices]
    return Reading([re.sub(f"buçuk(?=[{VOWELS}])", "buçuğ", choice) for choice in said])


def _number(match: Match) -> Reading:
    choices = _amounts(match["amount"])
    if len(match["amount"]) > 2 and match["amount"].isdecimal():
        digits = match["amount"]
        halves = f"{figure(digits[: len(digits) // 2])} {figure(digits[len(digits) // 2 :])}"
        others = [halves, one_by_one(digits)] if len(digits) <= 4 else [one_by_one(digits)]
        last = choices[0].rpartition(" ")[2]  # a suffix shows which word comes last, and nobody spells a round number
        choices += [o for o in others if not digits.endswith("00") and (not match["suffix"] or o.endswith(last))]
    if re.search(r"[.,]5$", match["amount"]) and (
        not match["suffix"] and lower("".join(words_after(match)[:1])).startswith(COUNTED)
    ):
        choices.sort(key=lambda choice: not choice.endswith(("buçuk", "yarım")))
    if match["sign"]:
        choices = combine(["artı"] if match["sign"] == "+" else ["eksi", ""], choices)
    return _with_half(choices, match)


def _percentage(match: Match) -> Reading:
    return _with_half(combine(["binde" if "‰" in match[0] else "yüzde"], _amounts(match["amount"])), match)


def _measure(match: Match) -> Reading:
    amount, names, scale = match["amount"], UNITS[match["unit"]], match["scale"] or ""
    sign = ["eksi"] if match.groupdict().get("sign") else [""]
    choices = []
    for name in names:
        lead, _, tail = name.rpartition("…")  # km/sa is `saatte … kilometre`
        choices.append(combine([lead], sign, _amounts(amount), [f"{scale} {tail}"]))
    ranked = [row[rank] for rank in range(4) for row in choices if rank < len(row)]
    ranked.sort(key=lambda choice: " buçuk " not in choice)
    if names[0] in SMALL_CHANGE and not scale and (price := re.fullmatch(rf"({WHOLE}),(\d\d)", amount)):
        main, change = f"{_amount(price[1])[0]} {names[0]}", int(price[2])
        ranked.insert(0, f"{main} {cardinal(change)} {SMALL_CHANGE[names[0]]}" if change else main)
    suffix = lower(match["suffix"] or "")
    by_letters = len(suffix) > 1 and suffix[0] in "yns" and suffix[1] in VOWELS
    return _refitted(ranked, match, "e" if by_letters else "")


def _date(match: Match) -> Reading | None:
    day, month, year = int(match["day"]), int(match["month"]), figure(match["year"])
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    numbers = f"{figure(match['day'])} {figure(match['month'])} {year}"
    return _said([f"{cardinal(day)} {MONTHS[month - 1]} {year}", numbers], match)


def _clock(written: str) -> list[str]:
    hour, *rest = re.split("[.:]", written)
    minutes = " ".join(figure(part) for part in rest)
    exact, plain = f"{figure(hour)} {minutes}", cardinal(int(hour))
    evening = cardinal(int(hour) % 12 or 12)
    if not int("".join(rest)):
        return [plain if int(hour) else exact, exact, evening]
    return [f"{plain} {minutes}" if int(hour) else exact, exact, *([f"{evening} buçuk"] if rest == ["30"] else [])]


def _time(match: Match) -> Reading:
    choices = combine(*map(_clock, re.split(DASH, match["clock"])))
    suffix = lower(match["suffix"] or "")
    written_for = "ı" if suffix[:1] in ("y", "n", "s") else ""
    ranked = [refit(choice, suffix, written_for) for choice in choices + _amounts(match["clock"].replace(":", "-"))[:1]]
    return Reading([re.sub(f"buçuk(?=[{VOWELS}])", "buçuğ", choice) for choice in ranked])


def _time_or_amount(match: Match) -> Reading | None:
    following = lower("".join(words_after(match)[:1]))
    counted = following in COUNTED
    return None if counted and "." in match["clock"] and not match["suffix"] else _time(match)


def _telephone(match: Match) -> Reading:
    groups = re.findall(r"\d+", match["digits"])
    if len(groups) == 1:
        digits = groups[0]
        groups = [digits[:-10], digits[-10:-7], digits[-7:-4], digits[-4:-2], digits[-2:]]
    plus = "artı " * match[0].startswith("+")
    return _said([plus + " ".join(map(figure, filter(None, groups))), plus + one_by_one("".join(groups))], match)


def _fraction(match: Match) -> Reading:
    top, bottom = figure(match["top"]), figure(match["bottom"])
    part = f"{locative(bottom)} {top}"
    others = [f"{top} bölü {bottom}", f"{top} {bottom}", f"{top} taksim {bottom}"]
    if (match["top"], match["bottom"]) == ("7", "24"):
        return _said(others[1:2], match)
    named = {("1", "2"): ["yarım"], ("1", "4"): ["çeyrek"]}.get((match["top"], match["bottom"]), [])
    is_share = len(match["bottom"]) <= 3 and len(match["top"]) <= 2 and int(match["top"]) < int(match["bottom"])
    suffix = lower(match["suffix"] or "")
    choices = [part, *others[:1], *named] if is_share else others
    if suffix and is_share:  # 2/3'ü is written for `üç`, 2/3'si for `iki`
        possessive = re.fullmatch("s?([ıiuü].*)", suffix)
        suffix = "s" + possessive[1] if possessive else suffix
        return Reading([refit(choice, suffix, "ı" if suffix[0] in "yns" else "") for choice in choices])
    return _said(choices, match)


def _ordinal(match: Match) -> Reading | None:
    """Read `3.` as an ordinal unless it ends the sentence, which it seldom does, since the verb comes last."""
    numbers = [int(digits) for digits in re.findall(r"\d+", match["digits"])]
    said = " ".join(map(ordinal, numbers))
    following = match.string[match.end() : match.end() + 3].lstrip(" \n")[:1]
    if match["suffix"] or following.islower() or following in (",", "-", "–"):
        return _said([said], match)
    if not following.isalnum() or numbers[-1] > 999 or len(numbers) > 1:
        return None
    return Reading([said, cardinal(numbers[0])])


def _roman(match: Match) -> Reading | None:
    numeral, value = match["numeral"], roman_value(match["numeral"])
    following = "".join(words_after(match)[:1])
    if not set(numeral) <= set("IVX") or (len(numeral) == 1 and not match["dot"] and not _after_name(match)):
        return None
    letters = spell(lower(numeral), LETTER_NAMES)[:1] if len(numeral) == 1 else []
    if match["dot"] and (following or match["suffix"]):
        return _said([ordinal(value), cardinal(value), *letters], match)
    choices = [*letters, cardinal(value)] if numeral == "X" else [cardinal(value), ordinal(value), *letters]
    return _said(choices, match, bool(match["dot"]))


def _after_name(match: Match) -> bool:
    return "".join(words_before(match)[:1]).istitle()


def _abbreviation(match: Match) -> Reading | None:
    key = lower(match["short"])
    if key not in ABBREVIATIONS:
        return None
    is_word = key.rstrip(".") in ABBREVIATIONS[key]  # `av.` and `sok.` are also words that can end a sentence
    if is_word and match["short"].islower():
        return None
    suffix = lower(match["suffix"] or "")
    choices = [refit(choice, suffix) for choice in ABBREVIATIONS[key]]
    return Reading(choices, key in CLOSING and not suffix)


def _letters(word: str) -> list[str]:
    return spell(word, LETTER_NAMES)


def _with_either_i(written: str) -> list[str]:
    """Return a word in lower case. The capital I of a foreign word becomes a dotted one."""
    native, stem = lower(written), re.split(APOSTROPHE, written)[0]
    if "I" not in stem or re.search("[İıŞşĞğ]", stem):
        return [native]
    foreign = lower(stem.replace("I", "İ")) + native[len(stem) :]
    if not _NOT_NATIVE(stem) and is_word(lower(stem)):
        return [native] if not stem.isupper() or is_word(lower(stem), 0) else [native, foreign]
    return [foreign] if is_word(lower(stem.replace("I", "İ"))) or not stem.isupper() else [foreign, native]


def _acronym(match: Match) -> Reading | None:
    written = match["letters"].replace(".", "")
    word = lower(written)
    if not written.isupper() or (len(written) == 1 and word in VOWELS):
        return None
    if written in ACRONYMS:
        return Reading([_after_letters(words, lower(match["suffix"] or "")) for words in ACRONYMS[written]])
    if "." in match["letters"]:
        return _said(_letters(word), match)
    words = _with_either_i(written)
    if (
        set(word) & set(VOWELS)
        and (among_capitals(match) or len(word) > 3)
        and is_word(words[0])
        and not _UNSAYABLE(word)
    ):
        return None
    suffix = lower(match["suffix"] or "")
    choices = [choice for one in words for choice in acronym_choices(one, _letters(one), VOWELS, ENGLISH_NAMES)]
    return Reading([c + suffix if c in words else refit(c, suffix, "e") for c in choices])


def _address(match: Match) -> Reading:
    def part(text: str) -> list[str]:
        return [figure(text)] if text.isdecimal() else [text] if set(text) & set(VOWELS) else _letters(text)[:1]

    return _said(address_choices(match["address"].lower(), SIGNS, part), match)


def _sign(match: Match) -> Reading:
    return _said(UNITS.get(match["sign"]) or SIGNS[match["sign"]], match)


AMOUNTS = rf"(?P<amount>{NUMBER}(?:{DASH}%?{NUMBER})?)"
MINUS = r"(?<![^\s(])(?P<sign>[-−])"
FORMS: list[Form] = [
    (rf"(?P<address>{ADDRESS}){SUFFIX}", _address),
    (rf"(?P<day>\d\d?)([./-])(?P<month>\d\d?)\2(?P<year>\d{{4}}|\d\d)(?!\d){SUFFIX}", _date),
    (rf"(?P<year>\d{{4}})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d){SUFFIX}", _date),
    ((rf"(?P<digits>(?:\+90 ?|0 ?)\(?\d{{3}}\)?[ -]?\d{{3}}[ -]?\d\d[ -]?\d\d|444 \d \d{{3}})"
    rf"(?!\d){SUFFIX}"), _telephone),
    (rf"[%‰]{SPACE}?{AMOUNTS}{SUFFIX}", _percentage),
    (rf"{AMOUNTS}{SPACE}?%(?!{SPACE}?\d){SUFFIX}", _percentage),
    (rf"(?P<unit>[$€£₺]){SPACE}?{AMOUNTS}{SCALE}{SUFFIX}", _measure),
    (rf"(?:{MINUS})?{AMOUNTS}{SCALE}{SPACE}?(?P<unit>{UNIT}){WORD_END}(?:\.(?= [a-zçğıöşü]))?{SUFFIX}", _measure),
    (rf"(?P<clock>{CLOCK}(?::[0-5]\d)?(?:{DASH}{CLOCK})?)(?![.,]?\d){SUFFIX}", _time_or_amount),
    (TIMES, lambda _: Reading(["çarpı", "kere"])),
    (r"(?i:no)(?=:? ?\d)", lambda _: Reading(["numara", "no"])),
    (rf'({LETTER}+)["”»](?!dedi|diy[eo])([a-zçğıöşü]+)', lambda match: Reading([lower(match[1]) + match[2]])),
    (rf"(?P<top>\d+)/(?P<bottom>\d+)(?![\d/]){SUFFIX}", _fraction),
    (rf"(?P<digits>\d{{1,6}}(?:{DASH}\d{{1,6}})?)\.(?![\d.]){SUFFIX}", _ordinal),
    (rf"(?:(?<![^\s(])(?P<sign>(?<=[\w,:] )[-−]|\(?[−+]))?{AMOUNTS}"
     rf"(?:{APOSTROPHE}?(?P<suffix>(?<={APOSTROPHE}){LETTER}+|(?!x\d)[a-zçğıöşü]+))?", _number),
    (rf"(?P<numeral>{ROMAN})(?:(?P<dot>\.)|{WORD_END}){SUFFIX}", _roman),
    (rf"(?P<short>{LETTER}{{1,5}}\.{LETTER}{{1,2}}\.?){WORD_END}{SUFFIX}", _abbreviation),
    (rf"(?P<short>{LETTER}+\.){SUFFIX}", _abbreviation),
    (rf"(?P<short>{LETTER}+){WORD_END}{SUFFIX}", _abbreviation),
    (rf"(?P<letters>(?:[A-ZÇĞİÖŞÜ]\.){{2,8}}|[B-DF-HJ-NP-TV-ZÇŞ]\.(?= [A-ZÇİÖŞÜ])|{LETTER}+){SUFFIX}", _acronym),
    (r"(?P<letters>[A-ZÇĞİÖŞÜ]{2,6})(?P<suffix>[a-zçğıöşü]{1,7})(?![^\W_])", _acronym),  # its apostrophe is lost
    (rf"(?P<sign>[%$€£₺&+=@°×½¼¾]|(?:km|kg|cm|mm){WORD_END}){SUFFIX}", _sign),
]  # fmt: skip

tokenise = Tokeniser(
    lower, FORMS, special=[*ABBREVIATIONS, *UNITS, "no"], spellings=_with_either_i, attach=_after_letters
)
