"""Numbers in the languages that have no rules of ours, as num2words says them."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from g2p.tokens import LETTER, SPACE, WORD_END, Form, Reading, words_before
from g2p.written import LONGEST_NUMBER, ROMAN, combine, roman_value

YEARS = range(1100, 2100)
_ORDINAL_SIGNS = r"st|nd|rd|th|ème|ère|er|e|\.?[ºª°]"
_ENGLISH_UNITS = {"$": "dollars,dollar", "£": "pounds,pound", "€": "euros,euro", "%": "percent,per cent"}
_ENGLISH_SHORT = {
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor,drive",
    "st": "saint,street",
    "vs": "versus",
    "&": "and",
}


def _english_forms(amounts: Callable[[str], list[str]], ordinal: Callable[[int], list[str]], number: str) -> list[Form]:
    def with_unit(match: re.Match[str]) -> Reading:
        units = _ENGLISH_UNITS[match["unit"]].split(",")
        scale = match.groupdict().get("scale") or ""
        scale = {"k": "thousand", "m": "million", "bn": "billion", "tn": "trillion"}.get(scale, scale)
        return Reading(combine(amounts(match["amount"]), [scale], units[::-1] if match[0][1:] == "1" else units))

    def decade(match: re.Match[str]) -> Reading:
        return Reading([re.sub("y$", "ie", said) + "s" for said in amounts(match[1])])

    def short(match: re.Match[str]) -> Reading | None:
        return Reading(said.split(",")) if (said := _ENGLISH_SHORT.get(match[1].lower())) else None

    def acronym(match: re.Match[str]) -> Reading:
        letters = match[0].replace(".", "").lower()
        return Reading([" ".join(letters)] if "." in match[0] else [letters, " ".join(letters)], "." in match[0])

    def price(match: re.Match[str]) -> Reading:
        whole, cents, unit = amounts(match[2])[-1:], amounts(str(int(match[3]))), _ENGLISH_UNITS[match[1]].split(",")
        change, unit = ["", "pence" if match[1] == "£" else "cents"], [unit[match[2] == "1"]]
        said = combine(whole, cents) + combine(whole, unit, ["and", ""], cents, change[::-1])
        return Reading(said if int(match[3]) else combine(whole, unit))

    def time(match: re.Match[str]) -> Reading:
        minutes = (
            ["", "o'clock"] if match[2] == "00" else combine(["oh" * (match[2] < "10")], amounts(str(int(match[2]))))
        )
        return Reading(combine(amounts(str(int(match[1]))), minutes))

    def roman(match: re.Match[str]) -> Reading | None:
        is_numbering = "".join(words_before(match)[:1]).istitle()
        value = roman_value(match[0])
        return Reading([*amounts(str(value)), *combine(["the"], ordinal(value))]) if is_numbering else None

    return [
        (r"([$£€])(\d{1,3})\.(\d\d)(?!\d| (?:thousand|[mb]illion|trillion))", price),
        (r"([012]?\d):([0-5]\d)(?!\d)", time),
        (r"(?<![^\s(])[-−](?=\d)", lambda _: Reading(["minus", "negative"])),
        (rf"(?=[IVX]{{2}}){ROMAN}{WORD_END}", roman),
        (
            rf"(?P<unit>[$£€])(?P<amount>{number})(?P<scale> (?:thousand|[mb]illion|trillion)|(?:[km]|[bt]n)\b)?",
            with_unit,
        ),
        (rf"(?P<amount>{number}){SPACE}?(?P<unit>%)", with_unit),
        (rf"(\d{{1,3}}0)['’]?s{WORD_END}", decade),
        (rf"({LETTER}{{2,3}}{WORD_END}|&)\.?", short),
        (rf"(?:[A-Z]\.){{2,6}}|[A-Z]{{2,5}}{WORD_END}(?!['’])", acronym),
    ]


def number_forms(lang: str) -> tuple[list[Form], list[str]]:
    """Return the forms that read a language's numbers, if num2words has it, and the words that are short forms."""
    from num2words import CONVERTER_CLASSES, num2words

    if lang not in CONVERTER_CLASSES:
        return [], []
    thousands, point = (",", ".") if lang == "en" else (".", ",")
    number = rf"(?:[1-9]\d{{0,2}}(?:(?:[{thousands}]|{SPACE})\d{{3}}(?!\d))+|\d+)(?:[{point}]\d+)?"

    def said(value: float | Decimal, kind: str) -> list[str]:
        with suppress(ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError):
            words = " ".join(
                re.findall(rf"{LETTER}[\w'\u0300-\u036f\u0900-\u0dff]*", num2words(value, lang=lang, to=kind).lower())
            )
            return [words.replace(" and ", " "), words] if words else []
        return []

    def decimal(digits: str) -> list[str]:
        """Read a decimal, unless num2words would drop its fraction, as it does in some languages."""
        whole, fraction = digits.split(".")
        if lang == "en":
            return combine(amounts(whole)[-1:], ["point"], *(said(int(digit), "cardinal")[:1] for digit in fraction))
        found = said(Decimal(digits), "cardinal") + said(float(digits), "cardinal")
        return [words for words in found if not int(fraction) or words not in said(int(whole), "cardinal")]

    def amounts(written: str) -> list[str]:
        digits = re.sub(rf"[^\d{point}]", "", written).replace(point, ".")
        one_by_one = combine(*(said(int(digit), "cardinal")[:1] for digit in digits.replace(".", "")))
        if len(digits) > LONGEST_NUMBER or re.match(r"0\d", digits):
            return one_by_one
        if "." in digits:
            return decimal(digits)
        is_year = written.isdecimal() and (value := int(digits)) in YEARS
        return [*(said(value, "year") if is_year else ()), *said(int(digits), "cardinal")]

    def cardinal(match: re.Match[str]) -> Reading | None:
        is_day = match[0].isdecimal() and len(match[0]) <= 2  # dates and ranks are often written without a sign
        return (
            Reading(found)
            if (found := amounts(match[0]) + (said(int(match[0]), "ordinal") if is_day else []))
            else None
        )

    def ordinal(match: re.Match[str]) -> Reading | None:
        return Reading(found) if (found := said(int(match[1]), "ordinal")) else None

    forms: list[Form] = [(rf"(\d{{1,6}})(?:(?:{_ORDINAL_SIGNS}){WORD_END}|\.(?= [a-z]))", ordinal), (number, cardinal)]
    if lang == "en":
        return _english_forms(amounts, lambda value: said(value, "ordinal"), number) + forms, list(_ENGLISH_SHORT)
    return [*forms, (r"[%‰$€£]", lambda sign: Reading([sign[0]]))], []  # it stays, so that a person is asked
