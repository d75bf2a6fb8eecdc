"""Tables as people save them, and tables for people to open."""

import csv
import io
import json
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from schemas.errors import CorpusError
from schemas.text import lines_of, read_text

SEPARATORS = "\t,;|"
_QUOTED = r'"(?:[^"]|"")*"'
LINES_IN_A_CELL = 20
TITLE_LINES = 20  # the header is looked for this far down
_LATEX_NAMES = ("textbackslash", "textasciitilde", "textasciicircum", "textless", "textgreater", "textbar")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "%&$#_{}"}
    | {sign: rf"\{name}{{}}" for sign, name in zip("\\~^<>|", _LATEX_NAMES, strict=True)}
    | {"±": r"$\pm$", "[": "{[}", "*": "{*}", "\n": " "}  # after a line's end, [ and * would belong to it
)
_JSON, _NEXT_VALUE = json.JSONDecoder(), re.compile(r"[^\s,\[\]]")


class NoHeaderError(CorpusError):
    """A table has no header with the columns that are needed."""


class Row(NamedTuple):
    place: str  # the file and line, for messages
    cells: dict[str, str]

    def number(self, column: str) -> float | None:
        text = self.cells.get(column, "")
        if text and not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?", text):
            raise CorpusError(f"{self.place}: {column} is {text!r}, which is not a number. Write it like 12.5.")
        return float(text.replace(",", ".")) if text else None


def split_line(line: str, separator: str) -> list[str]:
    """Split a line into cells. Between tabs a quote is text, unless a spreadsheet has quoted the whole cell."""
    if separator != "\t":
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    cells = line.split("\t")
    return [cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell for cell in cells]


def read_table(path: Path, names: Mapping[str, Sequence[str]], required: Sequence[str], lang: str | None) -> list[Row]:
    """Read TSV, CSV or JSON objects. `names` lists other headings that a column goes by; unknown ones are kept."""
    known = {other: name for name, others in names.items() for other in (name, *others)}

    def column(heading: str) -> str:
        plain = re.sub(r"[\s-]+", "_", heading.strip().replace("İ", "I").lower())
        return known.get(plain, plain)

    lines = ["" if line.startswith("```") else line for line in lines_of(read_text(path, lang))]
    opening = next(
        (at for at, line in enumerate(lines[:TITLE_LINES]) if re.match(r'\s*(\[\s*)?\{\s*("|$)', line)), None
    )
    try:
        found = (
            _separated_cells(path, lines, required, column) if opening is None else _json_cells(path, lines, opening)
        )
    except csv.Error as error:
        raise CorpusError(f"{path}: not a table that can be read ({error}). Look for a quote left open.") from error
    rows = []
    for number, cells in found:
        row: dict[str, str] = {}
        for heading, cell in cells:
            name = column(heading)
            cell = cell if name == "audio" else cell.replace("\u00a0", " ")
            row[name] = cell.strip() if name == heading.strip().lower() or name not in row else row[name]
        rows.append(Row(f"{path}, line {number}", row))
    return rows


def read_pairs(path: Path, headings: Container[str], lang: str | None = None) -> list[tuple[int, str, list[str]]]:
    """Read a table that may lack a header, as the number, first cell and other cells of each row.

    A cell among `headings` marks a header and the column that counts as the first. Only one other counts then.
    """
    lines = enumerate(lines_of(read_text(path, lang)), 1)
    used = [(n, line) for n, line in lines if re.search(r"[^\s,;|]", line) and not re.match(r"#[ \w]\w|sep=|```", line)]
    separator = next((sign for sign in "\t;|=," if sum(sign in line for _, line in used) > len(used) / 2), None)
    rows = [
        (number, [cell.strip() for cell in (split_line(line, separator) if separator else line.split(None, 1))])
        for number, line in used
    ]
    for at, (_, header) in enumerate(rows[:TITLE_LINES]):
        if (key := next((place for place, cell in enumerate(header) if cell.lower() in headings), None)) is not None:
            end = 2 if len(list(filter(None, header))) > 2 else None
            rows = [
                (number, [*row[key : key + 1], *row[:key], *row[key + 1 :]][:end]) for number, row in rows[at + 1 :]
            ]
            break
    return [(number, re.sub("^'(?=[-=+@\"])", "", row[0]), row[1:]) for number, row in rows]


Cells = list[tuple[str, str]]


def _json_cells(path: Path, lines: list[str], first: int) -> list[tuple[int, Cells]]:
    """Read JSON from the line `first` on: an object a line, or an array of them."""
    text, found, at, number = "\n".join(lines[first:]), [], 0, first + 1
    while match := _NEXT_VALUE.search(text, at):
        number += text.count("\n", at, match.start())
        try:
            record, at = _JSON.raw_decode(text, match.start())
            found.append((number, [(key, "" if value is None else str(value)) for key, value in record.items()]))
            "".join(map("".join, found[-1][1])).encode()  # JSON can spell half a character
        except (ValueError, AttributeError, RecursionError) as error:
            raise CorpusError(
                f"{path}, line {number}: not a JSON object. Put one whole object on each line."
            ) from error
        number += text.count("\n", match.start(), at)
    return found


def _separated_cells(
    path: Path, lines: list[str], required: Sequence[str], column: Callable[[str], str]
) -> list[tuple[int, Cells]]:
    for at, line in enumerate(lines[:TITLE_LINES]):
        for separator in SEPARATORS:
            header = split_line(line, separator)
            if set(required) <= set(map(column, header)):
                found = []
                for number, cells in _records(lines, at + 1, separator, len(header)):
                    if any(cell.strip() for cell in cells[len(header) :]):
                        raise CorpusError(
                            f"{path}, line {number}: more cells than the header has. "
                            f"Put quotes around a cell that holds {separator!r}."
                        )
                    if any(cell.strip() for cell in cells) and cells != header:
                        found.append((number, list(zip(header, cells, strict=False))))
                return found
    raise NoHeaderError(f"{path}: no header with the columns {' and '.join(required)}. Add one as the first line.")


def _lines_of_record(lines: list[str], width: int) -> int:
    """Count a row's lines: one, unless a spreadsheet has quoted a cell with line ends. A stray quote takes none."""
    for size in range(2, len(lines) + 1) if re.search(r'(?:^|\t)"(?:[^"\t]|"")*$', lines[0]) else ():
        cells = "\n".join(lines[:size]).split("\t")
        if len(cells) == width and all(re.fullmatch(_QUOTED, cell) for cell in cells if "\n" in cell):
            return size
    return 1


def _records(lines: list[str], first: int, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t":
        while first < len(lines):
            size = _lines_of_record(lines[first : first + LINES_IN_A_CELL], width)
            yield first + 1, split_line("\n".join(lines[first : first + size]), separator)
            first += size
        return
    reader = csv.reader(
        (line + "\n" for line in lines[first:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    for cells in reader:
        yield first + reader.line_num, cells


def _inert(value: object) -> str:
    """Return a cell without tabs and line ends, which a spreadsheet does not run as a formula."""
    text = re.sub(r"[\t\r\n]", " ", "" if value is None else str(value))
    return "'" + text if isinstance(value, str) and text.startswith(("=", "+", "-", "@", '"')) else text


def format_table(rows: Iterable[Iterable[object]]) -> str:
    """Write tab-separated lines."""
    return "".join("\t".join(map(_inert, row)) + "\n" for row in rows)


def csv_table(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def latex_table(rows: Sequence[Sequence[str]], left: int = 0) -> str:
    """Write a header and its rows as a tabular, whose first `left` columns are text and the others figures."""
    first, *others = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows)
    opening = rf"\begin{{tabular}}{{{'l' * left}{'r' * (len(rows[0]) - left)}}}"
    return "\n".join([opening, r"\hline", first, r"\hline", *others, r"\hline", r"\end{tabular}"]) + "\n"


def markdown_text(text: object) -> str:
    """Escape a text so that it stays text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>&])", r"\\\1", " ".join(str(text).split()))


def parse_own_table(text: str) -> list[dict[str, str]]:
    """Read a table with a header that `format_table` has written."""
    header, *rows = (
        [re.sub(r"^'(?=[=+\-@\"])", "", cell) for cell in line.split("\t")] for line in lines_of(text) or [""]
    )
    return [dict(zip(header, row, strict=False)) for row in rows]


def markdown_table(rows: Iterable[Iterable[str]], rule: str = "---") -> str:
    """Write a header and its rows, whose cells are Markdown already. The rule `---:` aligns the columns right."""
    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, [rule] * len(header), *body])
