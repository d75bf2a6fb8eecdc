"""What a Polish word can be, and its other forms, from the Morfeusz dictionary."""

import threading
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from g2p.polish.numerals import Form, adjective
from schemas.errors import UsageError

_LOCK = threading.Lock()  # one Morfeusz object serves one caller at a time
_OLD = ("daw.", "przest.", "arch.", "gwar.", "rzad.")


class Analysis(NamedTuple):
    lemma: str
    kind: str  # noun, adjective, verb, participle (which may also be a noun), or Morfeusz's own name of the class
    forms: frozenset[Form]
    is_name: bool


@cache
def _morfeusz() -> Any:
    try:
        import morfeusz2
    except ImportError as error:
        raise UsageError(
            "Polish needs the Morfeusz dictionary, which is not installed. Run `pip install morfeusz2`. If pip has "
            "none for this machine, as for Linux on Arm, build it from http://morfeusz.sgjp.pl."
        ) from error
    return morfeusz2.Morfeusz()


_KINDS = (
    dict.fromkeys(("subst", "ger"), "noun")
    | dict.fromkeys(("adj", "pact", "ppas"), "adjective")
    | dict.fromkeys(("fin", "praet", "imps", "inf", "impt", "bedzie", "pcon", "pred"), "verb")
)


def _forms(tag: str) -> frozenset[Form]:
    kind, *fields = tag.split(":")
    if _KINDS.get(kind) not in ("noun", "adjective"):
        return frozenset()
    numbers, cases, genders = (field.split(".") for field in fields[:3])
    genders = ["col"] if fields[3:4] in (["col"], ["pt"]) and numbers == ["pl"] and genders == ["n"] else genders
    return frozenset(
        Form(case, gender, number == "pl") for number, case, gender in product(numbers, cases, genders) if case != "voc"
    )


@lru_cache(maxsize=100_000)
def analyse(word: str) -> tuple[Analysis, ...]:
    """Return the readings of a word, without names and old forms when it has others."""
    with _LOCK:
        rows = [row for start, _, row in _morfeusz().analyse(word) if start == 0 and not row[2].startswith("brev")]
    rows = [row for row in rows if not any(old in label for label in row[4] for old in _OLD)] or rows
    found = [
        Analysis(
            lemma.partition(":")[0],
            _KINDS.get(tag.partition(":")[0], tag.partition(":")[0]),
            _forms(tag),
            bool(names) and "nazwa_pospolita" not in names,
        )
        for _, lemma, tag, names, _ in rows
    ]
    return tuple([analysis for analysis in found if not analysis.is_name] or found)


@lru_cache(maxsize=100_000)
def is_word(word: str) -> bool:
    """Return whether the dictionary has a word, as a common word or as a name."""
    with _LOCK:
        return all(row[2] != "ign" for _, _, row in _morfeusz().analyse(word))


def is_common_word(word: str) -> bool:
    return any(analysis.kind != "ign" and not analysis.is_name for analysis in analyse(word))


def forms_of(word: str, kind: str) -> set[Form]:
    return {form for analysis in analyse(word) if analysis.kind == kind for form in analysis.forms}


def lemmas_of(word: str) -> set[str]:
    return {analysis.lemma for analysis in analyse(word)}


@cache
def _paradigm(lemma: str) -> dict[Form, str]:
    with _LOCK:
        rows = _morfeusz().generate(lemma)
    nouns = sorted((row for row in rows if row[2].startswith("subst")), key=lambda row: bool(row[4]))
    return {form: row[0] for row in reversed(nouns) for form in _forms(row[2])}


def decline(phrase: str, gender: str, case: str, plural: bool) -> str:
    """Put each word of `phrase` in that case and number. One that starts with = stays as it is."""
    form = Form(case, gender, plural)
    return " ".join(
        word[1:] if word[0] == "=" else adjective(word, form) if word[-1] in "yi" else _paradigm(word).get(form, word)
        for word in phrase.split()
    )
