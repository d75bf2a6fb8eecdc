"""Pronunciations, numbers and the lexicon checker, on the parts of the public tables that no rule was tuned on."""

import random
import re
import sys
import zlib

from benchmarks.harness import DATA, Json, corpus, run, saved, script, table
from g2p.data import read_rows
from g2p.language import get_language
from g2p.other import epitran_code, epitran_ipa
from g2p.xsampa import from_ipa

SPEED_WORDS = 60_000
_EPITRAN = (
    "import sys, epitran; e = epitran.Epitran(sys.argv[1]); [print(e.transliterate(w)) for w in "
    "open(sys.argv[2]).read().split()]"
)


def _set_aside(lang: str) -> list[list[str]]:
    return [row for row in read_rows(DATA / f"pronunciations/{lang}.tsv") if zlib.crc32(row[0].encode()) % 4 == 0]


def _tsv(rows: list[list[str]]) -> str:
    return "".join("\t".join(row) + "\n" for row in rows)


def pronunciation_score(lang: str, by_epitran: bool = False) -> Json:
    gold = _set_aside(lang)
    words = list(dict.fromkeys(row[0] for row in gold))
    if by_epitran:
        code, phones = epitran_code(lang) or "", get_language(lang).phones
        said = _tsv([[word, from_ipa(epitran_ipa(code, word), phones)] for word in words])
    else:
        said = corpus("g2p", "--lang", lang, saved("\n".join(words)), allowed=(0, 1)).output
    return script("score_lexicon", "--lang", lang, saved(_tsv(gold)), saved(said)).lines[-1]


def names_covered(lang: str) -> float:
    """Score the half of the foreign names that no rule was tuned on."""
    gold = [row for row in read_rows(DATA / f"names/{lang}.tsv") if zlib.crc32(row[0].encode()) % 2]
    said = corpus("g2p", "--lang", lang, saved("\n".join(row[0] for row in gold)), allowed=(0, 1)).output
    return float(script("score_names", "--lang", lang, saved(_tsv(gold)), saved(said)).lines[-1]["covered"])


def _numbers_on_offer() -> float:
    """Return the percentage of sentences in which each true reading of a number is among those that are offered."""
    gold = [line.split("\t") for line in (DATA / "numbers/pl.tsv").read_text(encoding="utf-8").splitlines()[2::3]]
    chosen = []
    for sentence, readings in gold:
        wanted, words = readings.split("|"), list[str]()
        for token in get_language("pl").tokenise(sentence):
            fits = [(_leading(wanted, " ".join(reading)), reading) for reading in token.readings]
            count, reading = max(fits, key=lambda pair: pair[0])
            wanted, words = wanted[count:], [*words, *reading]
        chosen.append([" ".join(words)])
    return float(script("score_numbers", saved(_tsv(gold)), saved(_tsv(chosen))).lines[-1]["right"])


def _leading(wanted: list[str], said: str) -> int:
    """Count how many of the wanted readings, from the first on, some words hold in order."""
    patterns = (".*".join(rf"\b{one}\b" for one in wanted[:count]) for count in range(1, len(wanted) + 1))
    return sum(bool(re.search(pattern, said)) for pattern in patterns)


def number_score() -> float:
    gold = [line.split("\t") for line in (DATA / "numbers/pl.tsv").read_text(encoding="utf-8").splitlines()[2::3]]
    said = corpus("normalize", "--lang", "pl", saved(_tsv([row[:1] for row in gold]))).output
    return float(script("score_numbers", saved(_tsv(gold)), saved(said)).lines[-1]["right"])


def _checker() -> list[object]:
    rng, rows, phones, spoiled = random.Random(1), _set_aside("pl"), list(get_language("pl").phones), set()
    for line in rng.sample(range(len(rows)), len(rows) // 100):
        original = rows[line][1].split()
        at = rng.randrange(len(original))
        other = rng.choice([phone for phone in phones if phone != original[at]])
        original[at : at + 1] = rng.choice([[other], [], [other, original[at]]])
        rows[line][1] = " ".join(original)
        spoiled.add(line + 1)
    flagged = {
        finding["line"]
        for finding in corpus("lexicon", "check", saved(_tsv(rows)), "--lang", "pl", "--json", allowed=(0, 1)).lines
    }
    return [
        len(rows),
        100 * len(flagged & spoiled) / len(spoiled),
        100 * len(flagged - spoiled) / (len(rows) - len(spoiled)),
    ]


def _speed(lang: str) -> list[object]:
    """Time the pronunciation of a word list. The Turkish table is short, so its words are given endings."""
    stems = dict.fromkeys(row[0] for row in read_rows(DATA / f"pronunciations/{lang}.tsv"))
    endings = ("", "ler", "de", "den", "in", "i", "e", "siz", "lik", "ci", "lerde") if lang == "tr" else ("",)
    words = saved("\n".join(list(dict.fromkeys(stem + ending for ending in endings for stem in stems))[:SPEED_WORDS]))
    ours, one = (
        min(corpus("g2p", "--lang", lang, file, allowed=(0, 1)).seconds for _ in range(3))
        for file in (words, saved("kot"))
    )
    theirs = min(run(sys.executable, "-c", _EPITRAN, epitran_code(lang), words).seconds for _ in range(2))
    return [lang, SPEED_WORDS / ours, SPEED_WORDS / theirs, theirs / ours, one]


def main() -> None:
    scores = {(lang, peer): pronunciation_score(lang, peer) for lang in ("pl", "tr") for peer in (False, True)}
    rows = [
        [f"{lang}, {kind}", scores[lang, False]["words"], *(scores[lang, peer][kind] for peer in (False, True))]
        for lang, kind in (("pl", "strict"), ("tr", "strict"), ("tr", "loose"))
    ]
    table("Words pronounced wrong, %", ["", "words", "ours", "epitran"], rows)
    table("Foreign names covered, %", ["pl", "tr"], [[names_covered("pl"), names_covered("tr")]])
    table("Polish sentences with every number right, %", ["first", "some"], [[number_score(), _numbers_on_offer()]])
    table(
        "Lexicon check, one entry in a hundred spoiled",
        ["entries", "spoiled that are flagged, %", "others that are flagged, %"],
        [_checker()],
    )
    table(
        "Pronouncing 60,000 words, whole process",
        ["", "words a second", "epitran", "ratio", "one word, s"],
        [_speed(lang) for lang in ("pl", "tr")],
    )
