"""ARPA files, plain or gzipped."""

import gzip
import re
import unicodedata
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled
from baselines.lm.estimate import word_loop
from baselines.lm.model import END, NEVER, SPECIAL, START, UNKNOWN, Grams, LanguageModel, follow
from g2p.language import get_language
from schemas.errors import CorpusError
from schemas.text import read_text, to_text, without_octal_escapes

AT_ONCE = 200_000  # lines
PREAMBLE = 1 << 16  # bytes of remarks that may stand before the data
_OTHER_NAMES = {b"!enter": START, b"sent-start": START, b"sent_start": START, b"!exit": END, b"sent-end": END}
_OTHER_NAMES |= {b"sent_end": END, b"!!unk": UNKNOWN, b"[unk]": UNKNOWN} | {word.encode(): word for word in SPECIAL}
Table = tuple[Ints, Floats]  # the words of one order's n-grams, and their log10 probabilities and back-off weights


def _lines(model: LanguageModel) -> Iterator[str]:
    grams, words = model.grams, np.array(model.words, object)
    yield "\\data\\\n" + "".join(f"ngram {order}={count}\n" for order, count in enumerate(model.counts, 1))
    first = 1
    for order, count in enumerate(model.counts, 1):
        yield f"\n\\{order}-grams:\n"
        for start in range(first, first + count, AT_ONCE):
            rows = block = np.arange(start, min(start + AT_ONCE, first + count))
            columns: list[list[str]] = []
            for _ in range(order):
                columns.insert(0, words[grams.keys[rows] % grams.size].tolist())
                rows = grams.keys[rows] // grams.size
            backoffs = (
                [f"\t{value:.6f}" for value in grams.backoffs[block].tolist()]
                if order < len(model.counts)
                else [""] * len(block)
            )
            cells = zip(grams.scores[block].tolist(), map(" ".join, zip(*columns, strict=True)), backoffs, strict=True)
            yield "".join([f"{score:.6f}\t{text}{backoff}\n" for score, text, backoff in cells])
        first += count
    yield "\n\\end\\\n"


def write_arpa(model: LanguageModel, path: Path, gzipped: bool = False) -> None:
    """Write a model as an ARPA file. If it is gzipped, it has no name or date inside."""
    with path.open("wb") as file:
        for text in _lines(model):
            file.write(gzip.compress(text.encode(), 1, mtime=0) if gzipped else text.encode())


@compiled()
def _rows_of(grams: Grams, words: Ints) -> Ints:
    """Return the row of the longest n-gram that each row of words ends in."""
    rows = np.zeros(len(words), np.int32)
    for at in range(len(words)):
        for word in words[at]:
            rows[at] = follow(grams, rows[at], word)[1]
    return rows


def _has_beginnings(grams: Grams, words: Ints) -> bool:
    rows = _rows_of(grams, words[:, :-1]).astype(np.int64)
    for _ in range(words.shape[1] - 2):
        rows = np.maximum(grams.keys[rows], 0) // grams.size
    return bool(rows.all())


def _with_beginnings(tables: list[Table]) -> list[Table]:
    """Add, without a probability, the beginnings of n-grams that pruning has taken out."""
    for order in range(len(tables) - 1, 1, -1):
        (words, values), beginnings = tables[order - 1], np.unique(tables[order][0][:, :-1], axis=0)
        blanks = np.tile(np.array([np.nan, 0], np.float32), (len(beginnings), 1))
        tables[order - 1] = np.concatenate([words, beginnings]), np.concatenate([values, blanks])
    return tables


def _extended(grams: Grams, words: Ints, values: Floats) -> Grams:
    """Return the model with the n-grams of the next order added. One without a probability backs off."""
    contexts = _rows_of(grams, words[:, :-1])
    keys, order = np.unique(contexts.astype(np.int64) * grams.size + words[:, -1], return_index=True)
    for at in order[np.isnan(values[order, 0])]:
        values[at, 0] = follow(grams, contexts[at], words[at, -1])[0]
    return Grams(
        np.concatenate([grams.keys, keys]),
        np.concatenate([grams.scores, values[order, 0]]),
        np.concatenate([grams.backoffs, values[order, 1]]),
        np.concatenate([grams.suffixes, _rows_of(grams, words[order, 1:])]),
        grams.size,
        len(grams.keys) + len(keys),
    )


def _model_of(words: list[str], tables: list[Table]) -> LanguageModel:
    values = np.tile(np.array([NEVER, 0], np.float32), (len(words) + 1, 1))
    values[1 + tables[0][0][:, 0]] = tables[0][1]
    scores, backoffs, suffixes = values[:, 0].copy(), values[:, 1].copy(), np.zeros(len(values), np.int32)
    grams, counts = Grams(np.arange(-1, len(words)), scores, backoffs, suffixes, len(words), len(values)), [len(words)]
    for table in tables[1:]:
        if not _has_beginnings(grams, table[0]):
            return _model_of(words, _with_beginnings(tables))
        grams = _extended(grams, *table)
        counts.append(len(grams.keys) - 1 - sum(counts))
    return LanguageModel(words, grams._replace(contexts=len(grams.keys) - counts[-1]), counts)


def _lower(text: str, lang: str | None) -> str:
    return get_language(lang).lower(text) if lang else text.lower()


def _vocabulary(spellings: Sequence[bytes], path: Path, lang: str | None) -> list[str]:
    """Decode a model's words, and put each in lower case unless the model has that word too."""
    text = unicodedata.normalize("NFC", to_text(without_octal_escapes(b"\n".join(spellings)), path, lang))
    words = text.split("\n")
    lowered, taken = _lower(text, lang).split("\n"), set(words)
    for at, word in enumerate(lowered):
        if word not in taken:
            words[at] = word
            taken.add(word)
    return words


def _parse(file: Iterable[bytes], path: Path, lang: str | None) -> LanguageModel:
    """Read the lines as bytes, so that only ASCII's spaces part the words, as in KenLM and SRILM."""
    index, spellings, order, ended = dict[bytes, int](), [word.encode() for word in SPECIAL], 0, False
    sections: list[tuple[array[int], array[float]]] = []
    for number, line in enumerate(file, 1):
        if not (cells := line.split()) or ended:
            continue
        if cells[0].startswith(b"\\"):
            ended = cells[0].lower().startswith(b"\\end")
            if heading := re.match(rb"\\(\d+)-grams:", cells[0]):
                if int(heading[1]) != (order := order + 1):
                    raise CorpusError(
                        f"{path}, line {number}: the {order}-grams should come next. Write the file again."
                    )
                sections.append((array("i"), array("f")))
        elif order:
            try:
                if order == 1 and cells[1] not in index:
                    special = _OTHER_NAMES.get(cells[1].lower())
                    index[cells[1]] = SPECIAL.index(special) if special else len(spellings)
                    spellings += [cells[1]] * (not special)
                sections[-1][1].extend((float(cells[0]), float(cells[order + 1]) if cells[order + 1 :] else 0.0))
                sections[-1][0].extend([index[cells[at]] for at in range(1, order + 1)])
            except (ValueError, LookupError) as error:
                raise CorpusError(
                    f"{path}, line {number}: not a {order}-gram of the listed words. Write the file again."
                ) from error
    if not sections:
        raise CorpusError(f"{path}: not an ARPA file. If it is a list of words, unpack it.")
    if not ended:
        raise CorpusError(f"{path}: cut off before \\end\\. Copy it again.")
    tables = [
        (np.array(indices, np.int32).reshape(-1, size), np.fmax(np.array(values, np.float32), NEVER).reshape(-1, 2))
        for size, (indices, values) in enumerate(sections, 1)
        if indices or size == 1
    ]
    return _model_of(_vocabulary(spellings, path, lang), tables)


def read_model(path: Path, lang: str | None = None) -> LanguageModel:
    """Read an ARPA file, or a plain list of words, all of which are then equally likely."""
    try:
        with path.open("rb") as plain:
            opening = plain.read(PREAMBLE)
            plain.seek(0)
            if opening.startswith(b"\x1f\x8b"):
                return _parse(gzip.GzipFile(fileobj=plain), path, lang)
            if opening.startswith(b"mmap lm"):
                raise CorpusError(
                    f"{path}: KenLM's binary format cannot be read. Give the ARPA file that it was made of."
                )
            if b"\\data\\" in opening:
                return _parse(plain, path, lang)
    except (OSError, EOFError, zlib.error) as error:
        raise CorpusError(f"{path}: cannot be read ({error}). Copy it again.") from error
    text = read_text(path, lang)
    if "\\data\\" in text:
        return _parse(text.encode().splitlines(), path, lang)
    return word_loop(_lower(text, lang).split())
