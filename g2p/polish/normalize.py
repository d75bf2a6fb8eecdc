"""Polish as it is read aloud: numbers and abbreviations take the case and gender that their neighbours ask for."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from g2p.data import read_rows
from g2p.polish import agreement
from g2p.polish.agreement import MONTHS, Context, Guess
from g2p.polish.morphology import analyse, decline, forms_of, is_common_word, is_word, lemmas_of
from g2p.polish.numerals import CASES, Form, adjective, cardinal, counted, figure, one_by_one, ordinal, prefix
from g2p.polish.pronounce import ENGLISH_NAMES, LETTER_NAMES
from g2p.tokens import (
    DASH,
    LETTER,
    MOST_READINGS,
    SPACE,
    WORD_END,
    Form as WrittenForm,
    Reading,
    Tokeniser,
    among_capitals,
    words_after,
    words_before,
)
from g2p.written import (
    ADDRESS,
    LONGEST_NUMBER,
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


def _rows(name: str) -> dict[str, list[str]]:
    return {written: rest for written, *rest in read_rows(Path(__file__).with_name(name))}


ABBREVIATIONS, ACRONYMS, UNITS = map(_rows, ("abbreviations.tsv", "acronyms.tsv", "units.tsv"))
UNITS = in_capitals_too(UNITS)
SIGNS = {sign: said.split(",") for sign, (said,) in _rows("signs.tsv").items()}
TITLES = {short.rstrip(".") for short, (_, kind, *_) in ABBREVIATIONS.items() if kind == "m1"}
SCALES = {"tys": "tysiąc", "mln": "milion", "mld": "miliard", "bln": "bilion"}
RANKED = {"kw": ("kwartał", "m3"), "min": ("minuta", "f"), "poł": ("połowa", "f"), "kl": ("klasa", "f")}
VOWELS = "aąeęioóuy"

WHOLE = rf"(?:[1-9]\d{{0,2}}(?:{SPACE}\d{{3}}(?!\d)){{1,4}}|[1-9]\d{{0,2}}(?:\.\d{{3}}(?!\d)){{1,4}}|\d+)"
NUMBER = rf"{WHOLE}(?:,\d+(?!,\d)|\.\d+(?!\.?\d))?"
AMOUNTS = rf"(?P<first>{NUMBER})(?:{DASH}(?P<second>{NUMBER}))?"
SIGN = r"(?:(?<![^\s(])(?P<sign>(?:^|(?<=[\w,:] ))-|[−+]))?"
UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
CLOCK = r"(?:[01]?\d|2[0-4])[.:][0-5]\d"
COMPOUNDED = (
    "leci[aeu]|letni|lat(?:k|ek(?<=-latek))|(?:osob|(?:kilo)?(?:metr|gram)|minut|dni|procent|stopni|tysięczn)ow"
)
LOWER = "[a-ząćęłńóśźż]"


def _context(match: Match) -> Context:
    return Context(words_before(match), words_after(match))


def _say(number: int, guess: Guess) -> str:
    return (ordinal if guess.is_ordinal else cardinal)(number, guess.form)


def _value(written: str) -> int | None:
    """Return the whole number that digits stand for, or None for a decimal and for what is not a quantity."""
    digits = re.sub(r"\D", "", written)
    plain = re.fullmatch(WHOLE, written) and len(digits) <= LONGEST_NUMBER and (digits[0] != "0" or digits == "0")
    return int(digits) if plain else None


def _decimal(written: str, form: Form) -> list[str]:
    if re.fullmatch(WHOLE, written):
        digits = re.sub(r"\D", "", written)
        return [figure(digits), one_by_one(digits)]
    before, decimals = re.split(r"[,.](?=\d+$)", written)
    whole = _value(before)
    if whole is None or len(decimals) > 6:
        return [f"{figure(re.sub(r'[^0-9]', '', before))} przecinek {one_by_one(decimals)}"]
    head, part = cardinal(whole, form), Form(form.case, "f")
    case, plural = counted(int(decimals), part)
    share = f"{cardinal(int(decimals), part)} {ordinal(10 ** len(decimals), Form(case, 'f', plural))}"
    choices = [f"{cardinal(whole)} przecinek {figure(decimals)}", f"{head} i {share}" if whole else share]
    choices += [f"{head} przecinek {figure(decimals)}", f"{cardinal(whole)} {figure(decimals)}"]
    if decimals == "5":
        choices.insert(0, {0: "pół", 1: "półtorej" if form.gender == "f" else "półtora"}.get(whole, f"{head} i pół"))
    return choices + [f"{cardinal(whole)} kropka {figure(decimals)}"] * ("." in written)


def _amount(written: str, guess: Guess) -> list[str]:
    value = _value(written)
    return _decimal(written, guess.form) if value is None else [_say(value, guess)]


def _span(match: Match, guess: Guess) -> list[str]:
    """Read one amount or a range of two, with its sign, in one form."""
    sign = {None: [""], "+": ["plus"]}.get(match.groupdict().get("sign"), ["minus", ""])
    first = _amount(match["first"], guess)
    return combine(sign, first, *([["", "do"], _amount(match["second"], guess)] if match["second"] else []))


def _interleave(rows: list[list[str]]) -> list[str]:
    """Return the first choice of the first row, then the others by how far down both rankings they are."""
    ranked = [(2 * rank + row, choice) for row, choices in enumerate(rows) for rank, choice in enumerate(choices)]
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]


def _from_to(match: Match) -> list[str]:
    first, second = (_amount(match[name], Guess(False, Form("gen")))[0] for name in ("first", "second"))
    return [f"od {first} do {second}", f"{first} do {second}"]


def _number(match: Match) -> Reading:
    context, value = _context(match), _value(match["second"] or match["first"])
    if value is None:
        gender = next((form.gender for form in sorted(agreement.noun_after(context.after))), "m3")
        cases = agreement.cases_after(context.before)
        guesses = [Guess(False, Form(case, "f" if gender == "f" else "m3")) for case in cases]
    elif match["second"] and context.previous in ("latach", "lat", "lata", "latami", "roczników", "sezonie", "("):
        guesses = [Guess(False, Form()), Guess(True, Form()), Guess(True, Form("gen"))]
    else:
        first = _value(match["first"]) or 0
        guesses = agreement.guesses(first if 1000 < first < 2100 else value, context)
    rows = [_span(match, guess) for guess in dict.fromkeys([*guesses, Guess(False, Form())])]
    if match["second"]:
        rows.insert(2, _from_to(match))
    elif value and value > 99 and not guesses[0].is_ordinal and not agreement.noun_after(context.after):
        rows.insert(3, [one_by_one(str(value))])
    return Reading(_interleave(rows))


def _dotted(match: Match) -> Reading | None:
    """Read a number with a dot. `5.` is an ordinal when the sentence goes on after it."""
    context, numbers = _context(match), [int(digits) for digits in re.findall(r"\d+", match[0])]
    goes_on = (context.next[:1].isalpha() and context.after[0][0].islower()) or context.next in (",", ")", "-", "–")
    is_decade = agreement.is_decade(context) and numbers[-1] % 10 == 0 and numbers[-1] < 100
    opens_name = forms_of(context.next, "adjective") or agreement.governor(context.before)
    is_name = context.previous.isalpha() and opens_name and agreement.noun_after(context.after) and numbers[-1] < 1000
    if not (goes_on or is_decade or is_name):
        return None
    guesses = agreement.guesses(numbers[-1], context, dotted=True)
    return Reading([" ".join(_say(number, guess) for number in numbers) for guess in guesses], is_decade)


def _measure(match: Match) -> Reading:
    """Read an amount with a scale or a unit in short form. The two are one token because they agree."""
    scale, (unit, gender) = SCALES.get((match["scale"] or "").lower()), UNITS.get(match["unit"] or "", ["", "m3"])
    value = _value(match["second"] or match["first"])
    rows = []
    for case in dict.fromkeys([*agreement.cases_after(words_before(match)), "nom", "gen"]):
        form = Form(case, "m3" if scale else gender)
        noun_case, plural = ("gen", False) if value is None else counted(value, form)
        if scale:
            noun = f"{decline(scale, 'm3', noun_case, plural)} {decline(unit, gender, 'gen', True)}"
        else:
            noun = decline("procent" if unit == "=procent" and noun_case == "loc" else unit, gender, noun_case, plural)
        rows.append(combine(_span(match, Guess(False, form)), [noun]))
        if unit == "złoty" and not scale and (price := re.fullmatch(rf"({WHOLE}),(\d\d)", match["first"])):
            rows[-1] = [*_price(_value(price[1]) or 0, int(price[2]), case), *rows[-1]]
    if match["second"]:
        plural_noun = f"{decline(scale or '', 'm3', 'gen', True)} {decline(unit, gender, 'gen', True)}"
        rows.insert(2, combine(_from_to(match), [plural_noun]))
    return Reading(_interleave(rows), match[0].endswith("."))


def _ranked_unit(match: Match) -> Reading:
    """Read an ordinal with a noun in short form: `w III kw.`, `w 49. min`."""
    (noun, gender), written = RANKED[match["noun"].lower()], match["number"].rstrip(".")
    number = int(written) if written.isdecimal() else roman_value(written)
    guesses = agreement.agreeing_ordinals({Form(case, gender) for case in CASES}, words_before(match))
    said = [f"{_say(number, guess)} {decline(noun, gender, guess.form.case, False)}" for guess in guesses]
    return Reading(said, match[0].endswith("."))


def _price(main: int, change: int, case: str) -> list[str]:
    def counted_noun(number: int, noun: str) -> str:
        return f"{cardinal(number, Form(case))} {decline(noun, 'm3', *counted(number, Form(case)))}"

    whole = counted_noun(main, "złoty")
    return [f"{whole} {counted_noun(change, 'grosz')}", f"{whole} {cardinal(change)}"] if change else [whole]


def _compound(match: Match) -> Reading | None:
    """Read compounds such as 50-letni, and the endings that some writers add as a hint: 5-ciu, 10-tego, 80-tych."""
    number, tail = int(match["number"]), match["tail"].lower()
    if len(tail) <= 4 and tail not in ("lat", "krot") and not (len(tail) == 1 and match["tail"].isupper()):
        forms = [
            Form(case, gender, plural) for plural in (False, True) for gender in ("m3", "f", "n") for case in CASES
        ]
        every = [Guess(is_ordinal, form) for is_ordinal in (False, True) for form in forms]
        said = [_say(number, guess) for guess in agreement.guesses(number, _context(match)) + every] + [prefix(number)]
        if fitting := [words for words in said if words.endswith(tail)]:
            return Reading(fitting)
    if len(tail) <= 3 or tail in ("roku", "lata"):
        return None
    tail = re.sub("^(?:cio|mio|sto|ro|to|o)-", "", tail)
    if match["half"]:
        return Reading([("półtora" if number == 1 else prefix(number) + "ipół") + tail])
    alone = ["roczn" + tail[5:]] if number == 1 and tail == "letni" else []
    return Reading([prefix(number) + tail, *alone])


def _first_of_compounds(match: Match) -> Reading:
    """Read the first number of `2- i 6-latek` or `15-16-letni`."""
    return Reading([prefix(int(match["number"])), cardinal(int(match["number"]))])


def _date(match: Match) -> Reading | None:
    written = match["month"]
    day, month = int(match["day"]), int(written) if written.isdecimal() else roman_value(written)
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    days = dict.fromkeys(_say(day, guess) for guess in agreement.day(words_before(match)))
    years = [_say(int(match["year"]), Guess(True, Form(case))) for case in ("gen", "nom")] if match["year"] else [""]
    return Reading(
        combine(days, [MONTHS[month - 1], f"{'zero ' * written.startswith('0')}{ordinal(month, Form('gen'))}"], years)
    )


def _time(match: Match) -> Reading | None:
    context = _context(match)
    near = {word.lower() for word in context.before[:4]}
    by_clock = any(word.startswith("godz") for word in near) or context.next in ("rano", "wieczorem", "w", "nad")
    led = context.previous in ("o", "od", "do", "po", "przed", "około", "między", "a", "na", "z", "jest", "była")
    is_score = any(
        lemmas_of(word) & {"wygrać", "przegrać", "wynik", "pokonać", "prowadzić", "zremisować"} for word in near
    )
    counts = Form("gen", "m3") in agreement.noun_after(context.after) and context.next not in ("rano", "czasu")
    heads_line = not context.before and match[0].endswith(("0", "5"))  # as in a timetable
    if not by_clock and (
        is_score or ("." in match[0] and (not (led or heads_line or match[0].endswith(".00")) or counts))
    ):
        return None
    rows = []
    for guess in agreement.hour(context.before):
        parts = []
        for clock in re.split(DASH, match[0]):
            hour, minutes, *seconds = re.split("[.:]", clock)
            said = _say(int(hour), guess) if int(hour) else "zero"
            short = said if minutes == "00" else f"{said} {cardinal(int(minutes))}"
            exact = f"{said} {figure(minutes)}"
            parts.append([short, exact] if minutes == "00" else [exact, short])
            parts += [[figure(second)] for second in seconds]
        rows.append(combine(*parts))
    return Reading(_interleave(rows))


def _score(match: Match) -> Reading:
    first, second = int(match[1]), int(match[2])
    low, high = cardinal(first), cardinal(second)
    choices = [f"{low} do {cardinal(second, Form('gen'))}", f"{low} {high}"]
    return Reading([*choices[:: 1 if second else -1], f"{low} do {high}"])


def _fraction(match: Match) -> Reading:
    top, bottom = int(match[1]), int(match[2])
    plain = combine([figure(match[1])], ["", "łamane przez", "na", "przez"], [figure(match[2])])
    if not 0 < top < bottom <= 100 or match[2][0] == "0":
        return Reading(plain)
    shares = []
    for case in dict.fromkeys([*agreement.cases_after(words_before(match)), "nom"]):
        noun_case, plural = counted(top, Form(case, "f"))
        shares.append(f"{cardinal(top, Form(case, 'f'))} {ordinal(bottom, Form(noun_case, 'f', plural))}")
    return Reading([*shares, *(["pół"] if (top, bottom) == (1, 2) else []), *plain])


def _telephone(match: Match) -> Reading | None:
    is_called = any(word.lower().startswith(("tel", "numer", "nr", "dzwo", "zadzwo")) for word in words_before(match))
    if re.fullmatch(WHOLE, match[0]) and not is_called:
        return None
    groups, plus = re.findall(r"\d{2,3}(?!\d(?!\d))|\d+", match[0]), "plus " * match[0].startswith("+")
    return Reading([plus + " ".join(map(figure, groups)), plus + one_by_one("".join(groups))])


def _roman(match: Match) -> Reading | None:
    context = _context(match)
    numerals = re.split(f"{DASH}|/", match[0])
    name = "".join(context.before[:1])
    nouns = agreement.noun_after([w for w in context.after if not re.fullmatch(ROMAN, w) and w not in ("i", "-", "–")])
    is_century = re.match(rf"(?:(?: i|,) {ROMAN})* ?[wW]\.", match.string[match.end() : match.end() + 40])
    if is_century:
        nouns = {Form(case) for case in CASES}
    is_name = name.istitle() and not agreement.is_ranked(context.next) and name.lower() not in agreement.GOVERNS
    if match[0] in ACRONYMS or (set(match[0]) & set("CDM") and len(match[0]) < 4) or match[0] == "L":
        return None
    opens_sentence = not name.isalpha() and name not in (",", "(")
    if match[0] == "I" and (among_capitals(match) or (opens_sentence and not agreement.is_ranked(context.next))):
        return None
    values = [roman_value(numeral) for numeral in numerals]
    rest = list(dropwhile(lambda word: word.istitle() and word.lower() not in agreement.GOVERNS, context.before[1:]))
    ahead = agreement.agreeing_ordinals(nouns, context.before)
    names = forms_of(name, "noun") if name.lower() not in agreement.GOVERNS else set()
    men = {form for form in names if form.gender == "m1" and not form.plural}
    named = agreement.agreeing_ordinals(men or names, rest) or [Guess(True, Form())] * is_name
    is_person = is_name and (bool(men) or not ahead or (bool(named) and not context.after[0][0].isupper()))
    century = lemmas_of(context.next or "-") & {"wiek", "stulecie"}
    guesses = (
        named + ahead if not century and (is_person or (agreement.label(context) and not ahead)) else ahead + named
    )
    if is_century:  # in the case that `w.` itself will be given
        guesses.insert(0, Guess(True, Form(_cases("w.", "m3", Context([match[0], *context.before], []))[0])))
    choices = [" ".join(_say(value, guess) for value in values) for guess in [*guesses, Guess(True, Form())]]
    letter = spell(match[0].lower(), LETTER_NAMES) if len(match[0]) == 1 else []
    return Reading([*choices, " ".join(map(cardinal, values)), *letter])


def _roman_compound(match: Match) -> Reading:
    return Reading([prefix(roman_value(match["numeral"])) + match["tail"]])


def _abbreviation(match: Match) -> Reading | None:
    key = match[0].lower().replace(" ", "")
    if key not in ABBREVIATIONS:
        return None
    phrase, kind, *notes = ABBREVIATIONS[key]
    context = _context(match)
    is_year = key == "r." and context.previous.isdecimal() and len(context.previous) == 4
    is_century = key == "w." and re.fullmatch("[IVX]{2,}", context.previous.upper())
    if (
        match[0].isupper()
        and "." not in key
        and kind == "m1"
        and not ((among_capitals(match) and len(key) != 2) or key == "dr")
    ):
        return None  # an acronym, as in PKO BP
    if len(key) == 2 and match[0][0].isupper() and key[1] == "." and not (is_year or is_century):
        return None  # an initial
    beside_number = any(
        word.isdecimal() or re.fullmatch(ROMAN, word) for word in (*context.before[:1], *context.after[:1])
    )
    if ("number" in notes and not beside_number) or ("name" in notes and not _opens_name(context.after)):
        return None
    as_word = [key.rstrip(".")] * ("word" in notes)
    if as_word and not context.after:
        return None
    if key == "im." and not _may_be_patron(context.after[0]):
        return Reading([*as_word, phrase], True)
    if key == "tzw.":
        return Reading([*_agreeing("tak zwany", context), *phrase.split(",")])
    if kind == "fixed":
        return Reading(phrase.split(",") + as_word, "closes" in notes)
    choices = [decline(phrase, kind, case, False) for case in dict.fromkeys([*_cases(key, kind, context), *CASES])]
    if phrase[-1] == "y" or kind == "m1":  # a title may be a woman's: świętej, and doktor undeclined
        is_adjective = phrase[-1] == "y" and "=" not in phrase
        feminine = (
            [adjective(phrase, Form(c, "f")) for c in ("gen", "nom")] if is_adjective else [phrase.replace("=", "")]
        )
        first = context.next.endswith(("y", "i", "a")) and any(
            f.gender == "f" for f in forms_of(context.after[0], "noun")
        )
        first = first and not any(form.gender == "m1" for form in forms_of(context.after[0], "noun"))
        choices = feminine + choices if first else choices[:2] + feminine + choices[2:]
    if key == "godz." and context.previous == "w":
        choices.insert(0, "godzinach")
    return Reading([*list(dict.fromkeys(choices))[: MOST_READINGS - len(as_word)], *as_word], "closes" in notes)


def _opens_name(after: Sequence[str]) -> bool:
    """Return whether a name follows: a title, an initial, or a capital that does not just start a sentence."""
    word = "".join(after[:1])
    if word.lower() in TITLES and (word.islower() or after[1:2] == ["."]):
        return True
    if not word[:1].isupper():
        return False
    return after[1:2] == ["."] or any(a.is_name or a.kind in ("noun", "adjective", "ign") for a in analyse(word))


def _may_be_patron(word: str) -> bool:
    """Return whether a name may be that of a patron, such as a school's, which is in the genitive."""
    if len(word) == 1 or word.lower() in TITLES:
        return True
    return any(a.is_name or a.kind == "ign" or any(form.case == "gen" for form in a.forms) for a in analyse(word))


def _agreeing(phrase: str, context: Context) -> list[str]:
    """Put a phrase that ends in an adjective into the forms of the noun that follows."""
    nouns = agreement.noun_after(context.after)
    guesses = [
        guess for plural in (False, True) for guess in agreement.agreeing_ordinals(nouns, context.before, plural)
    ]
    cases = [*agreement.cases_after(context.before), *CASES]
    return [adjective(phrase, guess.form) for guess in sorted(guesses, key=lambda guess: cases.index(guess.form.case))]


def _percent_adjective(match: Match) -> Reading:
    word = prefix(int(match[1])) + "procentowy"
    return Reading([*_agreeing(word, _context(match)), word])


def _cases(key: str, gender: str, context: Context) -> list[str]:
    """Return the likely cases of a noun that is written short."""
    before = context.before
    if key in ("r.", "w.") and before and not before[0].islower():
        rest = [word for word in before[1:] if not re.fullmatch(rf"\d+|{ROMAN}|\.|{DASH}|i", word)]
        dated = "".join(rest[:1]).lower() in MONTHS or before[1:2] == ["."]
        return ["gen"] if dated else agreement.year_cases(rest)
    if key == "godz.":
        return [{"o": "loc", "po": "loc"}.get(context.previous) or agreement.hour(before)[0].form.case]
    nouns = forms_of(context.after[0], "noun") if gender == "m1" and context.after else set()
    nouns = {form for form in nouns if form.gender == "m1" and not form.plural}
    return [guess.form.case for guess in agreement.agreeing_ordinals(nouns or {Form(case) for case in CASES}, before)]


def _letters(word: str) -> list[str]:
    return spell(word, LETTER_NAMES)


def _acronym(match: Match) -> Reading | None:
    written, ending = match["letters"].replace(".", ""), match.groupdict().get("ending") or ""
    word = written.lower()
    if written in UNITS and not written.isupper():
        return None
    if written in ACRONYMS:
        choices = ACRONYMS[written][0].split(",")
    elif sum(map(str.isupper, written)) < max(1, len(written) - 1) or (written.istitle() and len(written) > 1):
        return None
    elif len(written) == 1:
        stands_alone = word in "aiouwz" and not match["letters"].endswith(".")
        return None if stands_alone else Reading([*_letters(word), *ENGLISH_NAMES.get(word, ())])
    elif "." in match["letters"]:
        choices = _letters(word)
    elif (
        not ending
        and set(word) & set(VOWELS)
        and ((among_capitals(match) and is_word(word)) or (len(word) > 3 and is_common_word(word)))
    ):
        return None
    else:
        choices = acronym_choices(word, _letters(word), VOWELS, ENGLISH_NAMES)
    return Reading([choice + ending for choice in choices])


def _address(match: Match) -> Reading:
    def part(text: str) -> list[str]:
        return [figure(text)] if text.isdecimal() else [text] if set(text) & set(VOWELS) else _letters(text)[:1]

    return Reading(address_choices(match[0].lower(), SIGNS, part))


def _per_unit(match: Match) -> Reading:
    """Read the end of a price or a rate, as in `5 zł/kg`."""
    noun, gender = UNITS[match["unit"]]
    unit = decline(noun, gender, "acc", False)
    return Reading([f"za {unit}", f"na {unit}", unit])


def _sign(match: Match) -> Reading:
    if match[0] in SIGNS:
        return Reading(SIGNS[match[0]])
    unit, gender = UNITS.get(match[0]) or (SCALES[match[0].rstrip(".")], "m3")
    forms = [("gen", True), ("nom", True), ("nom", False), ("gen", False), ("loc", True)]
    if agreement.governor(words_before(match)) in ("za", "na"):
        forms.insert(0, ("acc", False))
    return Reading([decline(unit, gender, *form) for form in forms])


SCALE = rf"(?:{SPACE}?(?P<scale>(?i:tys|mln|mld|bln)){WORD_END}\.?)"
FORMS: list[WrittenForm] = [
    (ADDRESS, _address),
    (r"(?P<day>\d\d?)([./-])(?P<month>\d\d?)\2(?P<year>\d{4}|\d\d)(?!\d)", _date),
    (r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)", _date),
    (r"(?P<day>\d\d?)\.(?P<month>\d\d)\.(?P<year>)(?= [a-z])", _date),
    (rf"(?P<number>\d{{1,3}}){DASH}(?= (?:i|lub) \d+{DASH}{LETTER}|\d+{DASH}{LETTER})", _first_of_compounds),
    (rf"(?P<day>\d\d?)[ .](?P<month>[IVX]{{1,4}})(?:[ .](?P<year>\d{{4}})(?!\d)|(?![\w-]| {LOWER}{{4}}))", _date),
    (r"(?:\+48 ?)?(?:\d{3}[ -]\d{3}[ -]\d{3}|(?:\d\d )?\d{3}[ -]\d\d[ -]\d\d)(?![ -]?\d)", _telephone),
    (rf"(?P<number>\d{{1,3}}\.|[IVX]{{1,4}}){SPACE}(?P<noun>(?i:{'|'.join(RANKED)})){WORD_END}\.?", _ranked_unit),
    (rf"(?P<unit>[$€£]){SPACE}?{AMOUNTS}{SCALE}?", _measure),
    (rf"{SIGN}{AMOUNTS}{SCALE}?{SPACE}?(?!(?:pkt|m\.) ?\d)(?P<unit>{UNIT}){WORD_END}", _measure),
    (rf"{SIGN}{AMOUNTS}{SCALE}(?P<unit>)", _measure),
    (rf"{CLOCK}(?::[0-5]\d)?(?:{DASH}{CLOCK})?(?![.,:]?\d)", _time),
    (r"(\d{1,3}) ?: ?(\d{1,3})(?!\d)", _score),
    (r"(\d{1,9})/(\d{1,9})(?![\d/])", _fraction),
    (rf"(\d{{1,3}}){DASH}(?i:proc)\.", _percent_adjective),
    (TIMES, lambda _: Reading(["na", "razy", "iks"])),
    ((rf"(?P<number>\d{{1,6}})(?P<half>,5)?(?:{DASH}|(?: ?{DASH} | {DASH}?)(?={COMPOUNDED}))?(?P<tail>"
    rf"(?:{LOWER}{{1,3}}-)?{LETTER}+)"), _compound),
    (rf"\d{{1,4}}\.(?:{DASH}\d{{1,4}}\.)?(?![\d.])", _dotted),
    (rf"{SIGN}{AMOUNTS}", _number),
    (rf"(?<=[\w$€£]/)(?P<unit>k?m[²³2]|kg|km|l|ha){WORD_END}", _per_unit),
    (rf"(?P<numeral>{ROMAN}){DASH}(?P<tail>(?:wieczn|leci|letn){LOWER}+)", _roman_compound),
    (rf"{ROMAN}(?:(?:{DASH}|/){ROMAN})?{WORD_END}", _roman),
    (rf"(?:{LETTER}{{1,2}}\. ?){{1,2}}{LETTER}{{1,2}}\.", _abbreviation),
    (rf"{LETTER}+\. ?{LETTER}+\.", _abbreviation),
    (rf"{LETTER}+\.", _abbreviation),
    (rf"{LETTER}+{WORD_END}", _abbreviation),
    ((rf"(?P<letters>(?:[A-ZŁŚŻ]\.){{2,8}}|[A-ZŁŚŻ]\.(?= [A-ZŁŚŻ])|{LETTER}+)(?:-"
    rf"(?P<ending>{LOWER}{{1,4}}){WORD_END})?"), _acronym),
    (rf"[%$€£&+=@§°×½¼¾]|(?:zł|km|kg|cm|mm|mln|mld|k?m[²³]){WORD_END}|[kMG]Wh{WORD_END}|tys\.|proc\.", _sign),
]  # fmt: skip

tokenise = Tokeniser(str.lower, FORMS, special=[*ABBREVIATIONS, *UNITS, *SCALES])
