"""ARPA files, plain or gzipped."""

import gzip
import io
import re
import zlib
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotation.audio.arrays import Ints
from annotation.networks.compiled import compiled
from baselines.lm.estimate import word_loop
from baselines.lm.model import NEVER, SPECIAL, Grams, LanguageModel, follow
from schemas.errors import CorpusError
from schemas.text import read_text

AT_ONCE = 200_000  # lines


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


def _extended(grams: Grams, words: Ints, values: np.ndarray, path: Path) -> Grams:
    """Return the model with the n-grams of the next order added."""
    contexts = _rows_of(grams, words[:, :-1])
    check = contexts.astype(np.int64)
    for _ in range(words.shape[1] - 1):
        if not check.all():
            raise CorpusError(
                f"{path}: it has {words.shape[1]}-grams whose beginnings it does not list. Write it again."
            )
        check = grams.keys[check] // grams.size
    keys, order = np.unique(contexts.astype(np.int64) * grams.size + words[:, -1], return_index=True)
    return Grams(
        np.concatenate([grams.keys, keys]),
        np.concatenate([grams.scores, values[order, 0]]),
        np.concatenate([grams.backoffs, values[order, 1]]),
        np.concatenate([grams.suffixes, _rows_of(grams, words[order, 1:])]),
        grams.size,
        len(grams.keys) + len(keys),
    )


def _parse(file: io.TextIOBase, path: Path) -> LanguageModel:
    index, order, ended = {word: at for at, word in enumerate(SPECIAL)}, 0, False
    sections: list[tuple[array[int], array[float]]] = []
    for number, line in enumerate(file, 1):
        if line.startswith("\\"):
            ended = line.startswith("\\end")
            if heading := re.match(r"\\(\d+)-grams:", line):
                order += 1
                if heading[1] != str(order):
                    raise CorpusError(
                        f"{path}, line {number}: the {order}-grams should come next. Write the file again."
                    )
                sections.append((array("i"), array("f")))
        elif order and not ended and (cells := line.split()):
            try:
                sections[order - 1][1].extend((float(cells[0]), float(cells[order + 1]) if cells[order + 1 :] else 0.0))
                sections[-1][0].extend(
                    [index[cells[at]] for at in range(1, order + 1)]
                    if order > 1
                    else [index.setdefault(cells[1], len(index))]
                )
            except (ValueError, LookupError) as error:
                raise CorpusError(
                    f"{path}, line {number}: not a {order}-gram of the listed words. Write the file again."
                ) from error
    if not (ended and sections):
        raise CorpusError(f"{path}: cut off before \\end\\. Copy it again.")
    tables = [
        (np.array(indices, np.int32).reshape(-1, order), np.array(values, np.float32).reshape(-1, 2))
        for order, (indices, values) in enumerate(sections, 1)
    ]
    values = np.tile(np.array([NEVER, 0], np.float32), (len(index) + 1, 1))
    values[1 + tables[0][0][:, 0]] = tables[0][1]
    scores, backoffs, suffixes = values[:, 0].copy(), values[:, 1].copy(), np.zeros(len(values), np.int32)
    grams = Grams(np.arange(-1, len(index)), scores, backoffs, suffixes, len(index), len(values))
    counts = [len(index)]
    for words, values in tables[1:]:
        grams = _extended(grams, words, values, path)
        counts.append(len(grams.keys) - 1 - sum(counts))
    return LanguageModel(list(index), grams._replace(contexts=len(grams.keys) - counts[-1]), counts)


def read_model(path: Path, lang: str | None = None) -> LanguageModel:
    """Read an ARPA file, or a plain list of words, all of which are then equally likely."""
    try:
        with path.open("rb") as plain:
            is_packed = plain.peek(2).startswith(b"\x1f\x8b")
            if not is_packed and b"\\data\\" not in plain.peek(4096):
                return word_loop(read_text(path, lang).split())
            return _parse(
                io.TextIOWrapper(gzip.GzipFile(fileobj=plain) if is_packed else plain, encoding="utf-8-sig"), path
            )
    except UnicodeDecodeError as error:
        raise CorpusError(f"{path}: not UTF-8. Convert it, with iconv for example.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise CorpusError(f"{path}: cannot be read ({error}). Copy it again.") from error
