"""Scoring words: making two texts comparable, the table of HTK's HResults, and error rates with intervals."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from baselines.lm.subwords import rejoined
from baselines.scoring import COSTS, HTK, Costs, Pair, aligned, error_rate, interval
from baselines.sentence_files import Sentence, Wording, by_recording, by_time, is_scored, read_sentences
from g2p.definition import Language
from g2p.language import get_language, two_letters
from g2p.readings import Choices, closest
from g2p.turkish.numerals import lower as turkish_lower
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError

_NOT_A_WORD = re.compile(r"#\w+#|\[\w+\]|<[\w/]+>|!enter|!exit|!sil|sent-(start|end)|\*\*", re.IGNORECASE)


@dataclass(frozen=True)
class WordFigures:
    speaker: str
    sentences: int
    words: int
    hits: int
    substitutions: int
    deletions: int
    insertions: int
    word_correct: float
    word_accuracy: float
    sentence_correct: float
    wer: float
    cer: float


def comparable(words: Iterable[str], lang: str | None = None) -> list[str]:
    """Normalise words for scoring: lower case, no punctuation, no noise marks, and subwords joined."""
    text = unicodedata.normalize("NFC", " ".join(word for word in rejoined(words) if not _NOT_A_WORD.fullmatch(word)))
    text = turkish_lower(text) if lang in ("tr", "az") else text.replace("İ", "i").lower()
    return "".join(sign for sign in text if not unicodedata.category(sign).startswith("P")).split()


def _readings(text: str, language: Language | None) -> list[Choices]:
    """Return the ways to read each token of a text. Without a language, or in plain words, that is as it is written."""
    if not language:
        return [[comparable(text.split())]]
    text, code = " ".join(w for w in rejoined(text.split()) if not _NOT_A_WORD.fullmatch(w)), language.two_letters
    found: list[Choices] = []
    for token in language.tokeniser(text):
        literal = comparable(text[token.start : token.end].split(), code)
        readings = [comparable(reading, code) for reading in token.readings]
        found.append(readings + [literal] * (literal not in readings and bool(readings[0])))
    return found


def _tokens(wording: Wording, language: Language | None) -> list[Choices]:
    found: list[Choices] = []
    for ways in wording:
        read = [_readings(way, language) for way in ways]
        found += [[[word for token in way for word in token[0]] for way in read]] if ways[1:] else read[0]
    return found


def closest_words(wording: Wording, other: Sequence[str], language: Language | None) -> list[str]:
    """Normalise a text for scoring. What may be read in several ways, such as 1000, is read as `other` has it."""
    tokens = _tokens(wording, language)
    return [word for choices, at in zip(tokens, closest(tokens, other), strict=True) for word in choices[at]]


@dataclass(frozen=True)
class WordRates:
    """Error rates by plain edit distance, in percent, each with its 95% bootstrap interval."""

    by: str  # the field, or `all`
    group: str
    segments: int
    words: int
    wer: float
    wer_low: float
    wer_high: float
    cer: float  # spaces count as characters
    cer_low: float
    cer_high: float
    oov_rate: float  # of the words that were said


def word_rates(by: str, group: str, pairs: Sequence[Pair], vocabulary: Container[str]) -> WordRates:
    said, letters = [word for words, _ in pairs for word in words], [(" ".join(a), " ".join(b)) for a, b in pairs]
    wer, cer = ((round(error_rate(side), 2), *interval(side)) for side in (pairs, letters))
    oov_rate = round(100 * sum(word not in vocabulary for word in said) / max(len(said), 1), 2)
    return WordRates(by, group, len(pairs), len(said), *wer, *cer, oov_rate)


def word_figures(speaker: str, pairs: Sequence[Pair], costs: Costs = HTK) -> WordFigures:
    steps = [step for pair in pairs for step in aligned(*pair, costs)]
    kinds = Counter(
        "insertion" if said is None else "deletion" if heard is None else said == heard for said, heard in steps
    )
    words = len(steps) - kinds["insertion"]
    correct, accuracy = (
        round(100 * count / max(words, 1), 2) for count in (kinds[True], kinds[True] - kinds["insertion"])
    )
    whole = round(100 * sum(list(said) == list(heard) for said, heard in pairs) / len(pairs), 2)
    letters = round(error_rate((" ".join(said), " ".join(heard)) for said, heard in pairs), 2)
    counts = (kinds[True], kinds[False], kinds["deletion"], kinds["insertion"])
    return WordFigures(speaker, len(pairs), words, *counts, correct, accuracy, whole, round(100 - accuracy, 2), letters)


def by_speaker(pairs: Sequence[Pair], speakers: Sequence[str], costs: Costs = HTK) -> list[WordFigures]:
    """Return a row for each speaker if there are several, and last one for all."""
    groups: dict[str, list[Pair]] = defaultdict(list)
    for speaker, pair in zip(speakers, pairs, strict=True):
        groups[speaker].append(pair)
    is_telling = 1 < len(groups) < len(pairs)
    rows = [word_figures(speaker, found, costs) for speaker, found in sorted(groups.items()) if is_telling]
    return [*rows, word_figures("all", pairs, costs)]


def _scored(reference: Path, hypothesis: Path, lang: str | None) -> list[tuple[Sentence, Pair]]:
    said, heard = read_sentences(reference, two_letters(lang)), read_sentences(hypothesis, two_letters(lang), True)
    if not said:
        raise CorpusError(f"{reference}: has no sentences.")
    if said[0].is_segment and heard and heard[0].source:
        heard = by_time(heard, said)
    else:
        said, heard = by_recording(said), by_recording(heard)
    wordings, language = {sentence.id: sentence.wording for sentence in heard}, get_language(lang) if lang else None
    if strangers := wordings.keys() - {sentence.id for sentence in said}:
        raise CorpusError(
            f"{hypothesis}: the id {min(strangers)} is not in {reference}. Each line should be `id text`."
        )
    found: list[tuple[Sentence, Pair]] = []
    for sentence in filter(is_scored, said):
        wording = wordings.get(sentence.id, [])
        likeliest = [word for choices in _tokens(wording, language) for word in choices[0]]
        words = closest_words(sentence.wording, likeliest, language)
        found.append((sentence, (words, closest_words(wording, words, language))))
    if not found:
        raise CorpusError(f"{reference}: has no sentences that are to be scored.")
    return found


@checked
def paired(reference: Path, hypothesis: Path, lang: str | None = None) -> Mapping[str, Pair]:
    """Pair the sentences of two files by id, or by time. One that the hypotheses lack counts as all deleted."""
    return {sentence.id: pair for sentence, pair in _scored(reference, hypothesis, lang)}


@checked
def score(
    reference: StrPath, hypothesis: StrPath, costs: Literal["htk", "sclite"] = "htk", lang: str | None = None
) -> list[WordFigures]:
    """Score a file of recognised sentences, by speaker and last for all. With `lang`, both sides are normalised."""
    found = _scored(Path(reference), Path(hypothesis), lang)
    return by_speaker([pair for _, pair in found], [sentence.speaker for sentence, _ in found], COSTS[costs])
