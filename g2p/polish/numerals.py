"""Polish numbers in words, in every case and gender.

Cases are nom, gen, dat, acc, inst and loc. Genders are those of Morfeusz: m1 (men), m2 (animals), m3 (things), f and
n, with `col` for the nouns that take collective numerals (dwoje dzieci).
"""

from typing import NamedTuple

from g2p.written import LONGEST_NUMBER

CASES = ("nom", "gen", "dat", "acc", "inst", "loc")


class Form(NamedTuple):
    case: str = "nom"
    gender: str = "m3"
    plural: bool = False  # of an ordinal: lata osiemdziesiąte


def _series(values: range, words: str) -> dict[int, str]:
    return dict(zip(values, words.split(), strict=True))


_PLAIN = (
    _series(range(10), "zero jeden dwa trzy cztery pięć sześć siedem osiem dziewięć")
    | _series(range(10, 15), "dziesięć jedenaście dwanaście trzynaście czternaście")
    | _series(range(15, 20), "piętnaście szesnaście siedemnaście osiemnaście dziewiętnaście")
    | _series(range(20, 60, 10), "dwadzieścia trzydzieści czterdzieści pięćdziesiąt")
    | _series(range(60, 100, 10), "sześćdziesiąt siedemdziesiąt osiemdziesiąt dziewięćdziesiąt")
    | _series(range(100, 1000, 100), "sto dwieście trzysta czterysta pięćset sześćset siedemset osiemset dziewięćset")
)
_OBLIQUE = (
    _series(range(1, 11), "jeden dwóch trzech czterech pięciu sześciu siedmiu ośmiu dziewięciu dziesięciu")
    | {value: _PLAIN[value].replace("ście", "stu") for value in range(11, 20)}
    | _series(range(20, 50, 10), "dwudziestu trzydziestu czterdziestu")
    | {value: _PLAIN[value].replace("dziesiąt", "dziesięciu") for value in range(50, 100, 10)}
    | _series(
        range(100, 1000, 100), "stu dwustu trzystu czterystu pięciuset sześciuset siedmiuset ośmiuset dziewięciuset"
    )
    | {12: "dwunastu"}
)
_ORDINAL = (
    _series(range(11), "zerowy pierwszy drugi trzeci czwarty piąty szósty siódmy ósmy dziewiąty dziesiąty")
    | {value: _OBLIQUE[value][:-1] + "y" for value in (*range(11, 20), 20, 30, 40)}
    | {value: _PLAIN[value] + "y" for value in range(50, 100, 10)}
    | _series(range(100, 500, 100), "setny dwusetny trzechsetny czterechsetny")
    | {value: _PLAIN[value] + "ny" for value in range(500, 1000, 100)}
)
_COLLECTIVE = _series(range(2, 11), "dwoj troj czwor pięcior sześcior siedmior ośmior dziewięcior dziesięcior") | {
    value: _OBLIQUE[value].replace("stu", "ściu")[:-1] + "or" for value in (*range(11, 20), *range(20, 100, 10))
}
_SCALES = ((10**12, "bilion"), (10**9, "miliard"), (10**6, "milion"), (1000, "tysiąc"))
_SINGULAR_ENDINGS = dict(zip(CASES, ("", "a", "owi", "", "em", "ie"), strict=True))
_PLURAL_ENDINGS = dict(zip(CASES, ("y", "ów", "om", "y", "ami", "ach"), strict=True))
_ADJECTIVE_ENDINGS = {
    "m": ("y", "ego", "emu", "y", "ym", "ym"),
    "f": ("a", "ej", "ej", "ą", "ą", "ej"),
    "n": ("e", "ego", "emu", "e", "ym", "ym"),
    "plural": ("e", "ych", "ym", "e", "ymi", "ych"),
}


def adjective(lemma: str, form: Form) -> str:
    """Decline an adjective in -y or -i. The nominative plural of men is beyond it."""
    animate = form.gender == "m1" or (form.gender == "m2" and not form.plural)
    case = "gen" if form.case == "acc" and animate else form.case
    ending = _ADJECTIVE_ENDINGS["plural" if form.plural else form.gender[0].replace("c", "n")][CASES.index(case)]
    if lemma.endswith("y"):
        return lemma[:-1] + ending
    hard = lemma[-2] in "kg" and ending[0] in "aą"
    return lemma[:-1] + ending if hard else lemma + ending.removeprefix("y")


def counted(number: int, form: Form) -> tuple[str, bool]:
    """Return the case of a noun after `number`, and whether it is in the plural."""
    if number == 1:
        return form.case, False
    if number % 1000 == 0 or (form.gender == "col" and form.case == "inst"):
        return "gen", True
    few = number % 10 in (2, 3, 4) and number % 100 not in (12, 13, 14) and form.gender not in ("m1", "col")
    return form.case if few or form.case not in ("nom", "acc") else "gen", True


def _scale(name: str, case: str, plural: bool) -> str:
    word = name + (_PLURAL_ENDINGS if plural else _SINGULAR_ENDINGS)[case]
    odd = {"tysiący": "tysiące", "tysiąców": "tysięcy", "tysiącie": "tysiącu", "miliardie": "miliardzie"}
    return odd.get(word, word)


def _parts(number: int) -> list[int]:
    """Split a number below a thousand into the hundreds, tens and ones that each have a word."""
    rest = number % 100
    return [part for part in (number - rest, *((rest,) if rest < 20 else (rest - rest % 10, rest % 10))) if part]


def _word(part: int, form: Form) -> str:
    case, gender = form.case, form.gender
    if gender == "col" and part in _COLLECTIVE:
        stem = _COLLECTIVE[part]
        direct = "e" if part < 4 else "o"
        return stem + {"gen": "ga", "dat": "gu", "inst": "giem", "loc": "gu"}.get(case, direct)
    if case in ("nom", "acc") and gender != "m1":
        return "dwie" if part == 2 and gender == "f" else _PLAIN[part]
    if case == "inst" and 1 < part <= 100:
        return {2: "dwiema" if gender == "f" else "dwoma", 3: "trzema", 4: "czterema"}.get(
            part, _OBLIQUE[part][:-1] + "oma"
        )
    return {2: "dwóm", 3: "trzem", 4: "czterem"}.get(part, _OBLIQUE[part]) if case == "dat" else _OBLIQUE[part]


def cardinal(number: int, form: Form = Form()) -> str:  # noqa: B008
    if number == 0:
        return "zer" + {"gen": "a", "dat": "u", "inst": "em", "loc": "ze"}.get(form.case, "o")
    if number == 1:
        return {"jedny": "jeden", "jedne": "jedno"}.get(word := adjective("jedny", form), word)
    words = []
    for size, name in _SCALES:
        count, number = divmod(number, size)
        if count == 1:
            words.append(_scale(name, form.case, False))
        elif count:
            words += [cardinal(count, Form(form.case)), _scale(name, *counted(count, Form(form.case)))]
    parts = _parts(number)
    others = form._replace(gender="n") if form.gender == "col" else form
    return " ".join(words + [_word(part, form if part == parts[-1] else others) for part in parts])


def prefix(number: int) -> str:
    """Return the form that starts a compound: `dwudziestopięcio` in dwudziestopięcioletni."""
    if number >= 1000 or not number:
        thousands, rest = divmod(number, 1000)
        head = "zero" if not number else "tysiąc" if thousands == 1 else prefix(thousands) + "tysięczno"
        return head + (prefix(rest) if rest else "")
    special = {1: "jedno", 2: "dwu", 3: "trzy", 4: "cztero"}
    return "".join(
        special.get(part) or (_OBLIQUE[part] if part >= 100 else _OBLIQUE[part][:-1] + "o") for part in _parts(number)
    )


def ordinal(number: int, form: Form = Form()) -> str:  # noqa: B008
    """Say an ordinal, declining the tens and ones or else the last word: tysiąc dziewięćset osiemdziesiątego."""
    if number and number % 1000 == 0:
        size, name = next((size, name) for size, name in _SCALES if number % size == 0)
        count = number // size % 1000
        stem = (prefix(count) if count > 1 else "") + ("tysięczny" if size == 1000 else name + "owy")
        head, lemmas = number - count * size, [stem]
    else:
        last = _parts(number % 100) or [number % 1000]
        head, lemmas = number - sum(last), [_ORDINAL[part] for part in last]
    return " ".join([*([cardinal(head)] if head else []), *(adjective(lemma, form) for lemma in lemmas)])


def one_by_one(digits: str) -> str:
    return " ".join(_PLAIN[int(digit)] for digit in digits)


def figure(digits: str) -> str:
    """Read a run of digits as a plain number, after its leading zeros."""
    if len(digits) > LONGEST_NUMBER:
        return one_by_one(digits)
    value = digits.lstrip("0")
    return f"{'zero ' * (len(digits) - len(value))}{cardinal(int(value)) if value else ''}".strip()
