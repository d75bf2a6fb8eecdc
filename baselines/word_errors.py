"""Scoring words: making two texts comparable, the table of HTK's HResults, and error rates with intervals."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, product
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

_NOT_WORDS = re.compile(  # noise marks, notes, other toolkits' tokens, and the number of a pronunciation
    r"#\w+#|\[[^\[\]]{1,60}\]|<[^<>\s]+>|\+\+\w+\+\+|(?<=\w)\(\d+\)|"
    r"(?<!\S)(?:!enter|!exit|!sil|sent-start|sent-end|\*\*)(?!\S)",
    re.IGNORECASE,
)
_CIRCUMFLEXES = str.maketrans("âîû", "aiu")  # most Turkish writers leave them out
MOST_READINGS = 16  # of one of sclite's alternatives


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


def _only_words(text: str) -> str:
    return " ".join(rejoined(_NOT_WORDS.sub(" ", text).split()))


def comparable(words: Iterable[str], lang: str | None = None) -> list[str]:
    """Normalise words for scoring: lower case, no punctuation outside numbers, no noise marks, and subwords joined."""
    text = unicodedata.normalize("NFC", _only_words(" ".join(words)))
    text = turkish_lower(text).translate(_CIRCUMFLEXES) if lang in ("tr", "az") else text.replace("İ", "i").lower()
    return re.sub(r"(?<!\d)[\W_]|[\W_](?!\d)", _unless_punctuation, text).split()


def _unless_punctuation(sign: re.Match[str]) -> str:
    """Drop a mark of punctuation. One that parts words even where no space was typed becomes a space."""
    return " " * (sign[0] in ",;!?—–…") if unicodedata.category(sign[0]).startswith("P") else sign[0]


def _readings(text: str, language: Language | None) -> list[Choices]:
    """Return the ways to read each token of a text. Without a language, or in plain words, that is as it is written."""
    if not language:
        return [[comparable(text.split())]]
    text, code = _only_words(text), language.two_letters
    found: list[Choices] = []
    for token in language.tokeniser(text):
        literal = comparable(text[token.start : token.end].split(), code)
        readings = [comparable(reading, code) for reading in token.readings]
        found.append(readings + [literal] * (literal not in readings and bool(readings[0])))
    return found


def _tokens(wording: Wording, language: Language | None) -> list[Choices]:
    """Return the tokens of a text. A place with alternatives is one, and the words between are read together."""
    found: list[Choices] = []
    for has_alternatives, stretches in groupby(wording, lambda ways: len(ways) > 1):
        if not has_alternatives:
            found += _readings(" ".join(ways[0] for ways in stretches), language)
            continue
        for ways in stretches:
            readings = (one for way in ways for one in islice(product(*_readings(way, language)), MOST_READINGS))
            found.append([list(chain(*reading)) for reading in readings])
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
    if not any(words for _, (words, _) in found):
        raise CorpusError(f"{reference}: has no words to score. Each line should be `id text`.")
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
