"""Which form a Polish number takes, judged from the words around it.

Every function returns ranked guesses. Text alone often cannot decide, and then the aligner picks what was said.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from g2p.data import read_rows
from g2p.polish.morphology import analyse, forms_of, lemmas_of
from g2p.polish.numerals import CASES, Form, counted

_ROWS = read_rows(Path(__file__).with_name("government.tsv"))
GOVERNS = {word: cases.split() for kind, cases, words in _ROWS if kind == "governs" for word in words.split()}
_LISTS = {name: frozenset(words.split()) for kind, name, words in _ROWS if kind == "list"}
MONTHS = tuple(next(words for _, name, words in _ROWS if name == "months").split())
_MONTH_LEMMAS, _HEDGES, _JOINS = _LISTS["month lemmas"], _LISTS["hedges"], _LISTS["joins"]
YEARS = range(1100, 2000)  # that are likelier than an amount when no noun follows; later ones are also read plainly
_YEAR_WORDS = {"r": None, "rok": "nom", "roku": None, "rokiem": "inst", "rokowi": "dat"}
_APPROXIMATELY = frozenset(("około", "ok", "ponad", "minus", "plus"))  # before an amount, they govern no case
_ACCUSATIVE_FIRST = ("na", "za", "przez", "ponad", "o")


class Context(NamedTuple):
    before: Sequence[str]  # words and punctuation, the nearest first
    after: Sequence[str]

    @property
    def previous(self) -> str:
        return "".join(self.before[:1]).lower()

    @property
    def next(self) -> str:
        return "".join(self.after[:1]).lower()


class Guess(NamedTuple):
    is_ordinal: bool
    form: Form


def _ordinals(cases: Iterable[str], gender: str, plural: bool = False) -> list[Guess]:
    return [Guess(True, Form(case, gender, plural)) for case in cases]


def _is_modifier(word: str) -> bool:
    return word.lower() not in GOVERNS and bool(forms_of(word, "adjective")) and not forms_of(word, "noun")


def _list_start(before: Sequence[str]) -> Sequence[str]:
    """Return the words before the first number of a list such as `w 1919, 1920 i 1921`."""
    at = 0
    while True:
        joins = next((n for n, word in enumerate(before[at:]) if word.lower() not in _JOINS), 0)
        if not "".join(before[at + joins : at + joins + 1]).isdecimal():
            return before[at:]
        at += joins + 1


def _list_end(after: Sequence[str]) -> Sequence[str]:
    """Return the words after the last number of a list or span such as `od 3 do 5 lat`."""
    while len(after) > 2 and after[0].lower() in _JOINS | {"do", "a", "na"} and after[1].isdecimal():
        after = after[2:]
    return after


def governor(before: Sequence[str]) -> str:
    """Return the preposition, or noun that acts as one, that reaches the number past hedges and adjectives."""
    words = [word.lower() for word in _list_start(before)]
    for at, word in enumerate(words[:4]):
        if word in ("około", "ok", "ponad", "blisko") and words[at + 1 : at + 2] and words[at + 1] in GOVERNS:
            continue
        if word in GOVERNS:
            return word
        if not (word in _HEDGES or _is_modifier(word) or (word == "." and words[at + 1 : at + 2] == ["ok"])):
            break
    return ""


def cases_after(before: Sequence[str]) -> list[str]:
    """Return the cases that the preceding words allow, the likeliest first."""
    if (word := governor(before)) and word not in _APPROXIMATELY:
        return GOVERNS[word]
    words = [word.lower() for word in _list_start(before) if word.lower() not in _HEDGES | _APPROXIMATELY]
    near = words[: next((at for at, word in enumerate(words) if not word.isalpha()), len(words))]
    if near[:1] in (["i"], ["oraz"]) and (last := next((at for at, w in enumerate(words[:7]) if w.isdecimal()), 0)):
        return [*cases_after(words[last + 1 :]), "nom"]  # it shares the case of the number that it is joined to
    if near and _is_modifier(near[0]) and lemmas_of(near[0]) & _LISTS["before amounts"]:
        return [*sorted({form.case for form in forms_of(near[0], "adjective") if form.plural}, key=CASES.index), "nom"]
    while near and _is_modifier(near[0]) and not forms_of(near[0], "adjective") & {Form("nom", "m3"), Form("nom", "f")}:
        if all(form.case not in ("nom", "acc") for form in forms_of(near[0], "adjective")) and near[1:]:
            near = near[1:]
        else:
            break
    near = near[near[:1] == ["się"] and len(near) > 1 and bool(lemmas_of(near[1]) & _LISTS["genitive heads"]) :]
    if not near:
        return ["nom", "gen"]
    kinds, lemmas = {analysis.kind for analysis in analyse(near[0])}, lemmas_of(near[0])
    is_negated = "nie" in near[1 : 3 if near[0].endswith("ć") else 2] and ("verb" in kinds or "ąc" in near[0])
    if lemmas & _LISTS["genitive heads"] or (is_negated and not lemmas & _LISTS["no object"]):
        return ["gen", "nom"]
    if lemmas & _LISTS["instrumental heads"]:
        return ["inst", "nom", "gen"]
    if kinds == {"noun"} and not _stands_apart(near):
        return ["gen", "nom"]
    return ["nom", "gen"]


def _stands_apart(near: Sequence[str]) -> bool:
    """Return whether the noun before a number is part of another phrase, so that the number does not depend on it."""
    if lemmas_of(near[0]) & _LISTS["adverbial nouns"] or all(analysis.is_name for analysis in analyse(near[0])):
        return True
    if near[0].endswith(("nie", "nia", "niu", "niem", "cie", "cia", "ciu", "ciem")):  # a verbal noun takes its object
        return False
    rest = [word for word in near[1:] if not _is_modifier(word)]
    if rest[:1] in (["w"], ["we"], ["na"]) and len(rest) < len(near) - 1:  # w tym mieście
        return True
    in_phrase = bool(rest) and (rest[0] in GOVERNS or bool(forms_of(rest[0], "noun")))
    return in_phrase or not any(form.case in ("nom", "acc", "inst") for form in forms_of(near[0], "noun"))


def noun_after(after: Sequence[str]) -> set[Form]:
    """Return the forms that the noun phrase after a number can have."""
    agreed: set[Form] | None = None
    for word in _list_end(after)[:4]:
        if not word.isalpha() or word.lower() in GOVERNS.keys() - _LISTS["nouns too"] | _JOINS | _HEDGES:
            break
        nouns, adjectives = forms_of(word, "noun"), forms_of(word, "adjective")
        if agreed is not None:
            nouns, adjectives = ({f for f in forms if _plain(f) in agreed} for forms in (nouns, adjectives))
        if nouns and not adjectives:
            return nouns
        if not adjectives:
            break
        agreed = adjectives
        last_nouns = nouns
    return (last_nouns or agreed) if agreed else set()


def _plain(form: Form) -> Form:
    return form._replace(gender="n") if form.gender == "col" else form


def _by_gender(forms: Iterable[Form]) -> list[Form]:
    forms = list(forms)
    is_title = sum(form.gender == "f" and not form.plural for form in forms) > 4  # a woman's is not declined
    order = ("m3", "m2", "m1", "f", "col", "n") if is_title else ("m3", "m2", "f", "col", "n", "m1")
    return sorted(forms, key=lambda form: (order.index(form.gender), form))


def _is_person(word: str) -> bool:
    """Return whether a noun that may also be a thing or an animal is likelier to be men: członków, Polaków."""
    return word.istitle() or word.endswith(("ych", "ich")) or bool(lemmas_of(word or "-") & _LISTS["men"])


def quantities(number: int, context: Context) -> list[Guess]:
    """Return cardinals that agree with the noun that follows, if there is one and any does."""
    nouns, cases = noun_after(context.after), cases_after(context.before)
    if context.next in ("procent", "proc", "złotych", "złote"):  # procent is not declined
        nouns = {Form(case, "m3", number != 1) for case in ("nom", "acc", "gen", "loc")}
        nouns = nouns if context.next[0] == "p" else {Form(f.case, "m3", True) for f in forms_of(context.next, "noun")}
    found = {form.gender for form in nouns}
    persons = "m1" in found and (not found & {"m2", "m3", "f"} or _is_person("".join(_list_end(context.after)[:1])))
    genders = dict.fromkeys((["m1"] if persons else []) + [form.gender for form in _by_gender(nouns)])
    genders = {gender: None for gender in genders if gender != "col" or context.next in _LISTS["collective"]} or {
        "n": None
    }
    nouns |= {_plain(form) for form in nouns}
    return [
        Guess(False, Form(case, gender))
        for case in dict.fromkeys([*cases, *CASES])
        for gender in genders
        if Form(counted(number, Form(case, gender))[0], gender, number != 1) in nouns
    ]


def agreeing_ordinals(nouns: set[Form], before: Sequence[str], plural: bool = False) -> list[Guess]:
    """Return ordinals in the forms of a noun, ranked by what precedes the phrase."""
    word = governor(before)
    cases = cases_after(before)
    if word in _ACCUSATIVE_FIRST or word in ("z", "w", "we"):
        cases = sorted(cases, key=lambda case: case == "acc")  # `na 3. miejscu` is likelier than `na 3. miejsce`
    elif not word and "".join(before[:1]).islower() and forms_of(before[0], "noun"):
        cases = ["gen", *cases]
    order = [*cases, *CASES]
    fitting = [form for form in _by_gender(nouns) if form.plural == plural]
    return [Guess(True, _plain(form)) for form in sorted(fitting, key=lambda form: order.index(form.case))]


def day(before: Sequence[str]) -> list[Guess]:
    word = governor(before)
    case = {"przed": "inst", "między": "inst", "pomiędzy": "inst", "po": "loc", "na": "acc"}.get(word, "gen")
    if "".join(before[:1]).lower() in ("jest", "był", "minął", "mija", "nadszedł"):
        case = "nom"
    if [word.lower() for word in before[:1]] == ["a"] and {"między", "pomiędzy"} & set(before):
        case = "inst"
    return _ordinals([case, "gen", "nom", *["loc"] * (list(before[:1]) == ["dniu"])], "m3")


def hour(before: Sequence[str]) -> list[Guess]:
    words = [word.lower() for word in before if word != "."]
    if words[:1] == ["godz"] or words[:1] == ["g"]:
        words = words[1:]
    elif words and "godzina" in lemmas_of(words[0]):
        forms = sorted(forms_of(words[0], "noun"), key=lambda form: (form.plural, form.case))
        return _ordinals([*(form.case for form in forms), "gen", "nom"], "f")
    word = "między" if words[:1] == ["a"] else governor(words)
    return _ordinals([{"": "nom", "na": "acc", "przed": "inst", "między": "inst"}.get(word, "gen"), "gen", "nom"], "f")


def year(context: Context) -> list[Guess]:
    """Return ordinals if the number is a year by its neighbours."""
    before = _list_start(context.before)
    previous = "".join(before[:1]).lower()
    following = "".join(_list_end(context.after)[:1]).lower()
    if previous == "." and before[1:2] == ["r"]:
        previous, before = "r", before[1:]
    if previous in MONTHS or (previous.isalpha() and lemmas_of(previous) & _MONTH_LEMMAS):
        return _ordinals(["gen", "nom"], "m3")
    word = previous if previous in _YEAR_WORDS else following if following in _YEAR_WORDS else None
    if word is None:
        return []
    before = before[1:] if word == previous else before
    cases = [case] if (case := _YEAR_WORDS[word]) else year_cases(before, word == "r")
    return _ordinals([*cases, "gen", "loc"], "m3")


def year_cases(before: Sequence[str], may_be_any: bool = True) -> list[str]:
    word = governor(before)
    if not word and {form.case for form in forms_of("".join(before[:1]), "adjective")} >= {"loc", "inst"}:
        return ["loc"]
    case = {"w": "loc", "we": "loc", "o": "loc", "po": "loc", "przy": "loc"}.get(word, "gen")
    if may_be_any:
        between = "".join(before[:1]) == "a" and {"między", "pomiędzy"} & set(before)
        case = "inst" if between else {"na": "acc", "za": "acc", "przez": "acc"}.get(word, case)
        case = "inst" if word in ("przed", "między", "pomiędzy") else case
    return [case]


def label(context: Context) -> list[Guess]:
    """Return ordinals for a number that names one of a series: punktu 20, poprawkę 11."""
    before = _list_start(context.before)
    previous = "".join(before[:1]).lower()
    if not previous.isalpha() or not lemmas_of(previous) & _LISTS["numbered"]:
        return []
    nouns = forms_of(previous, "noun")
    singular = {form for form in nouns if not form.plural} or {form._replace(plural=False) for form in nouns}
    return agreeing_ordinals(singular, before[1:])


def is_ranked(word: str) -> bool:
    """Return whether it is a noun that a number ranks far more often than it counts: miejsce, liga."""
    return bool(lemmas_of(word) & _LISTS["ranked"])


def is_decade(context: Context) -> bool:
    previous = "".join(_list_start([word for word in context.before if word != "."])[:1]).lower()
    return previous in ("lata", "lat", "latach", "latami", "latom")


def decade(context: Context) -> list[Guess]:
    previous = _list_start([word for word in context.before if word != "."])[0].lower()
    return _ordinals(sorted({form.case for form in forms_of(previous, "noun") if form.plural}), "m3", True)


def is_voting(context: Context) -> bool:
    """Return whether the sentence reports a vote, whose counts are of deputies: głosowało trzystu, przeciw dwóch."""
    words = [word.lower() for word in context.before if word.isalpha()]
    spoken = _LISTS["voting"] & set(words[:2]) and not any(word.startswith("głos") and len(word) < 7 for word in words)
    return bool(spoken) and (words[0] != "za" or context.previous != "za" or context.next in (",", "."))


def guesses(number: int, context: Context, dotted: bool = False) -> list[Guess]:
    """Return all the ways to read a whole number here. `dotted` says that it has the dot of an ordinal."""
    following = "".join(_list_end(context.after)[:1]).lower()
    if following in MONTHS and 1 <= number <= 31:
        return day(context.before)
    amounts = [] if dotted else quantities(number, context)
    if is_decade(context) and number % 10 == 0 and 10 < number < 100 and (dotted or not amounts):
        return decade(context)
    if (found := year(context)) and (number > 999 or not amounts or following in _YEAR_WORDS):
        return found + amounts
    before = _list_start(context.before)
    near = [word.lower() for word in before[:6] if word.isalpha()]
    if number <= 24 and set(_list_end(context.after)[:2]) & {"rano", "ranem", "wieczór", "wieczorem", "południu"}:
        return hour(context.before) + amounts
    by_clock = [word for word in near if word not in ("od", "do", "a", "około")][:1]
    if number <= 24 and not amounts and by_clock and (by_clock[0] == "godz" or "godzina" in lemmas_of(by_clock[0])):
        return hour(context.before)
    plain = [Guess(False, Form(case)) for case in cases_after(context.before)]
    word = governor(context.before)
    if not word or word in ("za", "o", "na", "po", "pod", "nad"):
        plain.sort(key=lambda guess: guess.form.case not in ("nom", "acc"))
    if 1000 < number < 2100 and word in _LISTS["before years"] and not _counts_plainly(amounts, context):
        return _ordinals([*year_cases(context.before), "gen"], "m3") + amounts + plain
    if number in YEARS and not amounts and word not in GOVERNS.keys() - _APPROXIMATELY:
        years = _ordinals(["nom", "gen", "loc"], "m3")
        if lemmas_of(context.previous or "-") & _LISTS["genitive heads"]:
            return years[1:2] + plain + years
        return years[:1] + plain + years if context.previous == "rocznik" else plain[:1] + years + plain
    if not dotted and is_voting(context) and not amounts:
        return [Guess(False, Form("nom", "m1")), *plain]
    nouns = noun_after(context.after) if 0 < number < 1000 or dotted else set()
    ranks = agreeing_ordinals(nouns, context.before) or agreeing_ordinals(nouns, context.before, True) * dotted
    named = label(context) if number < 1000 else []
    if dotted and word == "po" and not ranks and number <= 10:
        return _ordinals(["acc"], "n") + hour(context.before) + plain  # po drugie
    if dotted:
        return (
            ranks
            + named
            + _ordinals([*cases_after(context.before), "nom"], "m3")
            + plain
            + [Guess(True, Form("nom", gender)) for gender in "fn"]
        )
    if number <= 24 and word == "o" and not amounts and context.next not in ("mniej", "więcej"):
        return hour(context.before) + plain
    if context.previous in _LISTS["naming"] or ("".join(context.before[:1])[:1].isupper() and not word and not amounts):
        return [*named, Guess(False, Form()), *amounts, *ranks, *_ordinals(["nom", "gen"], "m3"), *plain]
    if named and (not amounts or number == 1):
        return named + amounts + plain + ranks
    if not (is_ranked(following) or word or amounts) and (following == "to" or not context.previous.isalpha()):
        ranks, plain = plain[:1], ranks + plain
    if number == 1 and is_ranked(following):
        return ranks + amounts
    others = [Guess(False, Form("gen")), Guess(False, Form("nom", "f")), *_ordinals(["nom", "gen", "loc"], "m3")]
    return amounts + ranks + plain + named + others


def _counts_plainly(amounts: list[Guess], context: Context) -> bool:
    """Return whether `w 1500 szkołach` is meant and not the year: a plural in the preposition's case follows."""
    allowed = GOVERNS[governor(context.before)]
    return (
        context.after[0].islower() and not _is_modifier(context.next) and amounts[0].form.case == allowed[0]
        if amounts
        else False
    )
