"""Lexicon files: ours, the SpeeCon table, Kaldi, HTK, MFA and CMUdict."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from g2p.definition import Language, Variants
from g2p.lexicon.phone_sets import PhoneSet, phone_set, set_of
from g2p.phones import SILENCE, htk_name
from schemas.errors import CorpusError, UsageError
from schemas.marks import MARKS
from schemas.tables import TITLE_LINES, format_table, split_line
from schemas.text import lines_of, read_text

RULE, GUESS, PERSON = "rule", "guess", "person"
COLUMNS = ("word", "count", "phones", "probability", "source")
_HEADINGS = {
    "word": "word words orthography grapheme kelime sözcük madde yazılış yazılışı słowo wyraz hasło pisownia",
    "count": "count frequency freq sıklık frekans częstość frekwencja liczba",
    "phones": "phones phonemes pronunciation transcription sampa ipa variants "
    "telaffuz okunuş okunuşu söyleyiş sesletim fonemler wymowa transkrypcja fonemy",
}
_COLUMN_OF = {heading.replace("ı", "i"): name for name, headings in _HEADINGS.items() for heading in headings.split()}
_BETWEEN_VARIANTS = re.compile(r"[,;] | [|/] ")
_DECIMAL = re.compile(r"\d*[.,]\d+(e-?\d+)?|\d(\.\d*)?e-\d+")
_NOT_A_WORD = re.compile(r"<.*>|\[.*\]|!sil|sil|sp|!enter|!exit|sent-(start|end)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    word: str
    phones: str
    count: int | None = None
    probability: float | None = None
    source: str = PERSON
    line: int = 0

    @property
    def is_word(self) -> bool:
        """False for the silence and noise entries that toolkits keep in their lexicons."""
        return self.word not in MARKS and not (_NOT_A_WORD.fullmatch(self.word) and len(self.phones.split()) <= 1)


@dataclass(frozen=True)
class Layout:
    """What a user states of a lexicon. The rest is told from its content."""

    columns: Sequence[str] = ()  # word, phones, count and probability in the file's order; any other is passed over
    separator: str | None = None
    phone_set: str | Path | None = None  # a name such as ipa or clarin, or a table of its symbols


@dataclass(frozen=True)
class LexiconFile:
    """A lexicon as it is written: nothing is corrected, and the phones are in the file's own set."""

    lines: list[str]
    entries: list[Entry]
    stated_set: str | Path | None = None

    def phone_set(self, language: Language) -> PhoneSet:
        if self.stated_set:
            return phone_set(self.stated_set, language)
        return set_of([entry.phones for entry in self.entries if entry.phones and entry.is_word], language)


def _separator(lines: Sequence[str]) -> str | None:
    """Return what parts the columns of a lexicon, or None where only spaces part a word from its phones."""

    def parts_columns(sign: str, line: str) -> bool:
        first, *others = (len(cell.split()) for cell in line.split(sign))
        return bool(others) and (sign == "\t" or first < 3 or others[0] < 2)  # or it parts two variants

    return next((sign for sign in "\t;,|" if sum(parts_columns(sign, line) for line in lines) > len(lines) / 2), None)


def _variants(cells: Sequence[str]) -> list[str]:
    """Split off a line's variants, without a remark after # or a dictionary's slashes. With none, one is empty."""
    parts = [part for cell in cells for part in _BETWEEN_VARIANTS.split(re.sub(r" +# .*", "", cell))]
    return [re.sub(r"^/(.+)/$", r"\1", part) for part in parts if part.strip()] or [""]


def _entry(number: int, cells: list[str], has_weight: bool) -> Iterator[Entry]:
    """Read a line of a table without a header: a word, any numbers, then one or more variants."""
    word, *rest = cells
    if has_weight and " " in word.strip():  # Kaldi: a space before the probability, a tab after it
        word, _, weight = word.rpartition(" ")
        rest = [weight, *rest]
    count = probability = None
    if len(rest) > 1 and rest[0].strip().isdecimal() and len(rest[0]) < 16 and not has_weight:
        count, rest = int(rest[0].strip()), rest[1:]
    tokens = re.sub(r"^\s*\[[^\]]*\]\s+(?=\S)", "", "\t".join(rest))  # HTK's output symbol
    while (first := re.match(r"\s*(\S+)(?:\s|$)", tokens)) and (
        _DECIMAL.fullmatch(first[1]) or (has_weight and probability is None and first[1] in ("0", "1"))
    ):
        probability = float(first[1].replace(",", ".")) if probability is None else probability
        tokens = tokens[first.end() :]
    for phones in _variants(tokens.split("\t")):
        yield Entry(
            re.sub(r"(?<=.)\(\d+\)$", "", word), re.sub(" s(p|il)$", "", phones), count, probability, line=number
        )


def _named_entry(number: int, cells: list[str], header: list[str]) -> Iterator[Entry]:
    row = dict(zip(reversed(header[: len(cells)]), reversed(cells[: len(header)]), strict=True))
    count, weight = row.get("count", "").strip(), row.get("probability", "").strip()
    more = [cell for name, cell in zip(header + ["phones"] * len(cells), cells, strict=False) if name == "phones"]
    for phones in _variants(more):
        yield Entry(
            row.get("word", ""),
            phones.removeprefix("'"),
            int(count) if count.isdecimal() and len(count) < 16 else None,
            float(weight.replace(",", ".")) if _DECIMAL.fullmatch(weight) or weight in ("0", "1") else None,
            source if (source := row.get("source", "").strip().lower()) in (RULE, GUESS) else PERSON,
            number,
        )


def parse_lexicon(text: str, layout: Layout | None = None) -> LexiconFile:
    lines, layout = lines_of(text), layout or Layout()
    stated = [_COLUMN_OF.get(name := column.strip().lower(), name) for column in layout.columns]
    if stated and not {"word", "phones"} <= set(stated):
        raise UsageError("--columns: name the columns in their order, with word and phones among them.")
    used = [
        (n, line)
        for n, line in enumerate(lines, 1)
        if re.search(r"[^\s;,|]", line) and not line.startswith((";;;", "# ", "sep=", "```"))
    ]
    separator = layout.separator or _separator([line for _, line in used])
    first = next((number for number, line in used if separator and separator in line.strip(separator)), 1)
    if 2 < first <= TITLE_LINES and not lines[first - 2].strip("\t;,| "):  # a title, with an empty line below it
        used = [(number, line) for number, line in used if number >= first]
    gaps = len(stated) - 1 if stated[-1:] == ["phones"] else 1  # so many spaces part columns, and the others phones
    rows = [
        (number, split_line(line, separator) if separator and separator in line else line.split(None, gaps))
        for number, line in used
    ]
    entries: list[Entry] = []
    for at, (_, cells) in enumerate(rows[:TITLE_LINES]):
        header = [
            _COLUMN_OF.get(name := cell.strip().replace("İ", "I").lower().replace("ı", "i"), name) for cell in cells
        ]
        if {"word", "phones"} <= set(header):
            entries = [
                entry for row in rows[at + 1 :] if row[1] != cells for entry in _named_entry(*row, stated or header)
            ]
            break
    else:
        seconds = [" ".join(cells).split()[1:3] for _, cells in rows]
        weights = [second[0] for second in seconds if len(second) == 2]
        has_weight = bool(weights) and all(_DECIMAL.fullmatch(weight) or weight == "1" for weight in weights)
        has_weight &= any(map(_DECIMAL.fullmatch, weights)) or (not separator and len(weights) > 20)
        is_counted = all(len(cells) == 3 and cells[2].strip().isdecimal() and " " in cells[1] for _, cells in rows)
        stated = stated or ["word", "phones", "count"] * is_counted  # or else the count would be a variant
        entries = [
            entry for row in rows for entry in (_named_entry(*row, stated) if stated else _entry(*row, has_weight))
        ]
    return LexiconFile(lines, entries, layout.phone_set)


def normal_word(word: str, language: Language) -> str:
    return re.sub("['’]", "" if language.phones else "'", language.lower(unicodedata.normalize("NFC", word.strip())))


def read_lexicon(path: Path, language: Language, layout: Layout | None = None) -> list[Entry]:
    """Read a user's lexicon in any format, with its words normalised and its phones in the language's SAMPA."""
    return in_sampa(parse_lexicon(read_text(path, language.two_letters), layout), path, language)


def in_sampa(file: LexiconFile, path: Path, language: Language) -> list[Entry]:
    """Return the words of a lexicon, normalised and in the language's SAMPA, and refuse a phone that it lacks."""
    entries, symbols = [], file.phone_set(language)
    for entry in file.entries:
        if not entry.is_word or (phones := symbols.to_sampa(entry.phones, language)) in ("", SILENCE, "spn"):
            continue
        if unknown := [phone for phone in phones.split() if language.phones and phone not in language.phones]:
            raise CorpusError(
                f"{path}, line {entry.line}: {unknown[0]} is not a phone of the language. "
                f"`corpus lexicon check {path} --lang {language.code}` lists all such faults, and "
                "`corpus lexicon convert` reads other phone sets and orders of columns."
            )
        entries.append(replace(entry, word=normal_word(entry.word, language), phones=phones))
    if not entries:
        raise CorpusError(f"{path}: no pronunciations found. Each line should hold a word, a tab, and its phones.")
    return entries


def variants_by_word(entries: Sequence[Entry]) -> dict[str, Variants]:
    """Group the pronunciations of entries by word, the likeliest first."""
    found: dict[str, dict[str, None]] = {}
    for entry in sorted(entries, key=lambda entry: -(entry.probability or 0)):
        found.setdefault(entry.word, {})[entry.phones] = None
    return {word: list(variants) for word, variants in found.items()}


def _groups(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    return (list(group) for _, group in groupby(entries, key=lambda entry: entry.word))


def _relative(entries: Sequence[Entry]) -> Iterator[tuple[Entry, float]]:
    """Scale probabilities as Kaldi and MFA want them, with the likeliest variant at 1 and none at 0."""
    for group in _groups(entries):
        best = max(entry.probability or 0 for entry in group)
        yield from ((entry, max((entry.probability or 0) / best, 0.01) if best else 1.0) for entry in group)


def _not_numbers(entry: Entry) -> str:
    """Return an entry's phones with other names for those, such as `1`, that HTK and MFA would read as numbers."""
    return " ".join(htk_name(phone) if phone[0].isdigit() else phone for phone in entry.phones.split())


def _ours(entries: Sequence[Entry]) -> str:
    return format_table([COLUMNS, *((e.word, e.count, e.phones, e.probability, e.source) for e in entries)])


def _speecon(entries: Sequence[Entry]) -> str:
    return "".join(
        "\t".join([group[0].word, str(group[0].count or 0), *(entry.phones for entry in group)]) + "\n"
        for group in _groups(entries)
    )


def _cmudict(entries: Sequence[Entry]) -> str:
    return "".join(
        f"{entry.word}{f'({rank})' if rank else ''}  {entry.phones}\n"
        for group in _groups(entries)
        for rank, entry in enumerate(group)
    )


# Each format's file name and writer. Entries come sorted by word.
WRITERS: dict[str, tuple[str, Callable[[Sequence[Entry]], str]]] = {
    "tsv": ("lexicon.tsv", _ours),
    "speecon": ("lexicon.tbl", _speecon),
    "kaldi": ("lexiconp.txt", lambda entries: "".join(f"{e.word} {p:.3f} {e.phones}\n" for e, p in _relative(entries))),
    "htk": ("lexicon.dic", lambda entries: "".join(f"{e.word} [{e.word}] {_not_numbers(e)}\n" for e in entries)),
    "mfa": (
        "lexicon.dict",
        lambda entries: "".join(f"{e.word}\t{p:.3f}\t{_not_numbers(e)}\n" for e, p in _relative(entries)),
    ),
    "cmudict": ("lexicon.cmudict", _cmudict),
}
