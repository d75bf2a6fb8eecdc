"""Scoring words as HTK's HResults does, and reading the files that hold them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal

from baselines.lm.subwords import rejoined
from baselines.scoring import COSTS, HTK, Costs, Pair, aligned, error_rate
from g2p.language import two_letters
from g2p.turkish.numerals import lower as turkish_lower
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError
from schemas.text import lines_of, read_text

_NOT_A_WORD = re.compile(r"#\w+#|\[\w+\]|<[\w/]+>|!enter|!exit|!sil|sent-(start|end)|\*\*", re.IGNORECASE)
_TRN = re.compile(r"(.*)\(([^()\s]+)\)\s*")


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


def _mlf(lines: Sequence[str]) -> Iterable[tuple[int, str, list[str]]]:
    start, name, words = 0, None, list[str]()
    for number, line in enumerate(lines, 1):
        cells = line.split()
        if name is None and line.lstrip().startswith('"'):
            start, name, words = number, PureWindowsPath(line.strip().strip('"')).stem, []
        elif name is not None and cells == ["."]:
            yield start, name, words
            name = None
        elif name is not None and cells:
            timed = len(cells) > 2 and cells[0].isdecimal() and cells[1].isdecimal()
            words += [cells[2 * timed]] * (cells[2 * timed] not in ("sil", "sp"))  # HTK's models; elsewhere, words
    if name is not None:
        yield start, name, words


def read_sentences(path: Path, lang: str | None = None) -> dict[str, list[str]]:
    """Read sentences by id from `id text` lines, from trn (`text (id)`) or from an HTK master label file."""
    lines = lines_of(read_text(path, lang))
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if filled and filled[0][1].startswith("#!MLF!#"):
        rows = list(_mlf(lines))
    elif all(matches := [_TRN.fullmatch(line) for _, line in filled]):
        rows = [
            (number, match[2], match[1].split()) for (number, _), match in zip(filled, matches, strict=True) if match
        ]
    else:
        rows = [(number, line.split()[0], line.split()[1:]) for number, line in filled]
    found: dict[str, list[str]] = {}
    for number, name, words in rows:
        if name in found:
            raise CorpusError(f"{path}, line {number}: the id {name} comes twice. Give each sentence its own.")
        found[name] = comparable(words, lang)
    return found


@checked
def paired(reference: Path, hypothesis: Path, lang: str | None = None) -> Mapping[str, Pair]:
    """Pair the sentences of two files by id. One that the hypotheses lack counts as all deleted."""
    said, heard = (read_sentences(path, two_letters(lang)) for path in (reference, hypothesis))
    if not said:
        raise CorpusError(f"{reference}: has no sentences.")
    if strangers := heard.keys() - said.keys():
        raise CorpusError(
            f"{hypothesis}: the id {min(strangers)} is not in {reference}. Each line should be `id text`."
        )
    return {name: (words, heard.get(name, [])) for name, words in said.items()}


@checked
def score(
    reference: StrPath, hypothesis: StrPath, costs: Literal["htk", "sclite"] = "htk", lang: str | None = None
) -> list[WordFigures]:
    """Score a file of recognised sentences, by speaker and last for all. An id starts with its speaker."""
    pairs = paired(Path(reference), Path(hypothesis), lang)
    return by_speaker(list(pairs.values()), [re.split("[-_]", name)[0] for name in pairs], COSTS[costs])
