"""Reading other tools' files of sentences: `id text` lines, tables, trn, HTK's master label files, STM and CTM."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from schemas.errors import CorpusError
from schemas.tables import TITLE_LINES, read_table
from schemas.text import lines_of, read_bytes, to_text, without_octal_escapes

Wording = list[list[str]]  # a sentence in stretches, each with the ways in which it may be written
Line = tuple[int, str]  # with its number
MOST_WORDS = 100_000  # in one sentence; ten hours of speech have fewer
UNSCORED = "ignore_time_segment_in_scoring"
_TIME = r"\d+(?:\.\d*)?|\.\d+"
_TRN = re.compile(r"(.*)\(([^()\s]+)(?: +-?[\d.]+)?\)\s*")  # Sphinx puts a score after the id
_STM = re.compile(rf"\s*(\S+)\s+(\S+)\s+(\S+)\s+({_TIME})\s+({_TIME})(?:\s+<\S*>)?(?:\s+(.*))?")
_CTM = re.compile(rf"\s*(\S+)\s+(\S+)\s+({_TIME})\s+({_TIME})\s+(\S+)(?:\s+(?:[-\d.e]+|NA)(?:\s.*)?)?\s*")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}|(?<!\S)\(([^()\s]+)\)(?!\S)")
_IDS = ("id", "utt_id", "utterance", "audio_filepath", "file_name", "file", "audio", "path")
_RECOGNISED = re.compile(r"\w*(?:pred|hyp|recogni[sz]|decoded|asr|output)\w*")
_REFERENCES, _TEXTS = ("words_said", "reference"), ("text", "sentence", "transcript", "transcription")
_NO_TEXT = ("id", "speaker", "duration", "start", "end", "offset", "lang", "language", "confidence", "score")
_HEADING = r'\b(?:{})"? *(?:[\t,;|:]|$)'
_TEXT_HEADINGS = "|".join([_RECOGNISED.pattern, *_REFERENCES, *_TEXTS])
_HEADER = re.compile(f"(?=.*{_HEADING.format('|'.join(_IDS))}).*{_HEADING.format(_TEXT_HEADINGS)}", re.IGNORECASE)


class Sentence(NamedTuple):
    """A sentence, or in a CTM file a word. `source` is the recording and channel, in the formats that have times."""

    id: str
    speaker: str
    wording: Wording
    source: tuple[str, str] | None = None
    start: float = 0.0
    end: float = 0.0

    @property
    def is_segment(self) -> bool:
        """Whether it is a line of an STM file."""
        return self.source is not None and self.id != self.source[0]


def _named(name: str, wording: Wording) -> Sentence:
    return Sentence(name, re.split("[-_]", name)[0], wording)


def _with_alternatives(text: str) -> Wording:
    """Read sclite's `{ one / other / @ }`, in which @ is nothing, and its `(word)`, which may be left out."""
    parts, wording = _ALTERNATIVES.split(text), Wording()
    for plain, braced, optional in zip(parts[::3], [*parts[1::3], None], [*parts[2::3], None], strict=True):
        wording += [[plain], braced.replace("@", "").split("/") if braced else [optional, ""] if optional else [""]]
    return wording


def _master_labels(lines: Sequence[Line], path: Path) -> Iterator[tuple[int, Sentence]]:
    """Yield the sentences of an MLF, each in the first of its alternatives. Of phones and words, it takes words."""
    starts = [at for at, (_, line) in enumerate(lines) if re.match(r'\s*"[^"]*[./*][^"]*"\s*$', line) or at == 1]
    starts += [at + 1 for at, (_, line) in enumerate(lines[:-1]) if line.strip() == "."]
    for first, last in pairwise([*sorted(set(starts)), len(lines)]):
        (number, name), rows = lines[first], [line.split() for _, line in lines[first + 1 : last]]
        if last < len(lines) and rows[-1:] != [["."]]:
            raise CorpusError(f"{path}, line {lines[last][0]}: the sentence before lacks its last line, a full stop.")
        rows = list(takewhile(lambda cells: cells not in (["."], ["///"]), rows))
        rows = [cells[2 * (len(cells) > 2 and cells[0].isdecimal() and cells[1].isdecimal()) :] for cells in rows]
        levels = [[cells[0], *(cell for cell in cells[1:] if not re.fullmatch(r"[-+\d.e]*\d", cell))] for cells in rows]
        depth = max(map(len, levels), default=0)
        labels = [cells[-1] for cells in levels if len(cells) == depth]
        pauses = ("sil", "sp") if "".join(labels).isupper() else ("sil", "sp", "SIL", "SP")  # among capitals, words
        words = (word for word in labels if word not in pauses)
        if not name.startswith("#!MLF!#"):
            yield number, _named(PureWindowsPath(name.strip().strip('"')).stem, [[" ".join(words)]])


def _text_column(columns: Collection[str], path: Path, is_recognised: bool) -> str:
    """Return a table's column of references or of hypotheses. One that may hold the other is never taken."""
    if not is_recognised:
        fitting = [name for name in (*_REFERENCES, *_TEXTS) if name in columns][:1]
    elif named := [name for name in ("words_recognised", "hypothesis", "pred_text") if name in columns]:
        fitting = named[:1]
    else:
        others = [name for name in columns if name not in (*_NO_TEXT, *_REFERENCES)]
        fitting = list(filter(_RECOGNISED.fullmatch, columns)) or others
    if len(fitting) != 1:
        wanted = "hypothesis" if is_recognised else "text"
        raise CorpusError(f"{path}: it is unclear which of {', '.join(columns)} to score. Name one column {wanted}.")
    return fitting[0]


def _table_rows(path: Path, lang: str | None, is_recognised: bool) -> Iterator[tuple[int, Sentence]]:
    rows = read_table(path, {"id": _IDS}, ["id"], lang)
    column = _text_column({name: 0 for row in rows for name in row.cells if name}, path, is_recognised) if rows else ""
    for row in rows:
        name = row.cells.get("id", "")
        name = PureWindowsPath(name).stem if re.search(r"\.(wav|flac|mp3|ogg)$", name, re.IGNORECASE) else name
        yield int(row.place.rpartition(" ")[2]), _named(name, [[row.cells.get(column, "")]])


def _timed(lines: Sequence[Line], pattern: re.Pattern[str], path: Path, suffix: str) -> list[re.Match[str]]:
    """Return the match for each line of an STM or CTM file, or none. Whole numbers alone might be spoken digits."""
    matches = [pattern.fullmatch(line) for _, line in lines]
    if path.suffix.lower() == suffix and not all(matches):
        raise CorpusError(f"{path}, line {lines[matches.index(None)][0]}: not a line of {suffix[1:].upper()}.")
    found = list(filter(None, matches)) if all(matches) else []
    return found if path.suffix.lower() == suffix or any("." in match[4] for match in found) else []


def _numbered(path: Path, lang: str | None, is_recognised: bool) -> Iterator[tuple[int, Sentence]]:
    data = read_bytes(path)
    data = without_octal_escapes(data) if data.lstrip().startswith(b"#!MLF!#") else data
    every = enumerate(lines_of(unicodedata.normalize("NFC", to_text(data, path, lang))), 1)
    lines = [(number, line) for number, line in every if line.strip() and not line.startswith((";;", "```"))]
    numbers = [number for number, _ in lines]
    if lines and lines[0][1].startswith("#!MLF!#"):
        yield from _master_labels(lines, path)
    elif any(_HEADER.match(line) for _, line in lines[:TITLE_LINES]):
        yield from _table_rows(path, lang, is_recognised)
    elif path.suffix.lower() != ".stm" and (words := _timed(lines, _CTM, path, ".ctm")):
        for number, (name, channel, start, length, word) in zip(numbers, (m.groups() for m in words), strict=True):
            times = float(start), float(start) + float(length)
            yield number, _named(name, [[word]])._replace(source=(name, channel), start=times[0], end=times[1])
    elif segments := _timed(lines, _STM, path, ".stm"):
        for number, m in zip(numbers, segments, strict=True):
            name, wording = f"{m[1]}-{m[2]}-{m[3]}-{m[4]}", _with_alternatives(m[6] or "")
            yield number, Sentence(name, m[3], wording, (m[1], m[2]), float(m[4]), float(m[5]))
    elif all(matches := [_TRN.fullmatch(line) for _, line in lines]):
        yield from ((n, _named(m[2], _with_alternatives(m[1]))) for n, m in zip(numbers, matches, strict=True) if m)
    else:
        yield from ((number, _named(line.split()[0], [line.split(None, 1)[1:] or [""]])) for number, line in lines)


def read_sentences(path: Path, lang: str | None = None, is_recognised: bool = False) -> list[Sentence]:
    """Read a file of references or, if `is_recognised`, of hypotheses. Its format is told from its content."""
    found, seen = [], set[str]()
    for number, sentence in _numbered(path, lang, is_recognised):
        if sentence.id in seen and not sentence.source:
            raise CorpusError(f"{path}, line {number}: the id {sentence.id} comes twice. Give each sentence its own.")
        if sum(len(ways[0].split()) for ways in sentence.wording) > MOST_WORDS:
            raise CorpusError(f"{path}, line {number}: a sentence has more than {MOST_WORDS:,} words. Split it.")
        seen.add(sentence.id)
        found.append(sentence)
    return found


def is_scored(sentence: Sentence) -> bool:
    return not any(ways[0].strip().lower() == UNSCORED for ways in sentence.wording[:1])


def by_recording(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Join what a file with times has of each recording into one sentence, which has the recording's name."""
    joined: dict[str, Sentence] = {}
    for part in filter(is_scored, sorted(sentences, key=lambda sentence: sentence.start)):
        name = part.source[0] if part.source else part.id
        joined.setdefault(name, Sentence(name, part.speaker, [])).wording.extend(part.wording)
    return list(joined.values())


def by_time(words: Sequence[Sentence], segments: Sequence[Sentence]) -> list[Sentence]:
    """Give each word of a CTM file to the first STM segment that ends after its middle, as sclite does."""
    in_source = defaultdict[tuple[str, ...], list[Sentence]](list)
    for segment in sorted(segments, key=lambda segment: segment.start):
        in_source[tuple(map(str.lower, segment.source or ()))].append(segment)
    ends = {source: list(accumulate((one.end for one in some), max)) for source, some in in_source.items()}
    channels = defaultdict[str, list[tuple[str, ...]]](list)
    for source in in_source:
        channels[source[0]].append(source)
    found: dict[str, Sentence] = {}
    for word in sorted(words, key=lambda word: word.start):
        source, name = tuple(map(str.lower, word.source or ())), word.id
        source = channels[source[0]][0] if len(channels[source[0]]) == 1 else source  # 1 and A are both the first
        if source in ends:
            at = min(bisect_right(ends[source], (word.start + word.end) / 2), len(ends[source]) - 1)
            name = in_source[source][at].id
        found.setdefault(name, Sentence(name, word.speaker, [])).wording.extend(word.wording)
    return list(found.values())
