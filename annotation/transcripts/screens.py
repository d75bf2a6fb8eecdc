"""From what a screen shows, one state after another, to cues. Live subtitles grow word by word and scroll."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from annotation.transcripts.cues import Cue

Row = tuple[tuple[int, str], ...]  # runs of text, each with its colour
BLINK = 0.3  # seconds; a screen that is blank for less, and then shows more of the same, was only drawn anew
SCROLL = 2.0  # seconds; likewise, if its rows have moved up
TYPING = 1.5  # seconds within which a live subtitler finishes or corrects a word
LAST_SHOWN = 4.0  # seconds, for a subtitle that is never taken away
DAY = 2**33 / 90_000  # seconds after which a transport stream's clock starts again


class Screen(NamedTuple):
    time: float
    rows: tuple[Row, ...]


@dataclass
class _Line:
    row: Row
    start: float
    end: float
    changed: float


def _text(row: Row) -> str:
    return " ".join(text for _, text in row)


def _grows_into(line: _Line, row: Row, time: float) -> bool:
    """Return whether a row is an earlier one with more words, or with its last word just finished or corrected."""
    old, new = _text(line.row).split(), _text(row).split()
    if new[: len(old)] == old:
        return True
    if time - line.changed > TYPING or not old[-1][-1].isalnum() or new[: len(old) - 1] != old[:-1]:
        return False
    return len(old) > 2 or "".join(new[len(old) - 1 :]).startswith(old[-1])


def _carried_over(shown: list[_Line], rows: tuple[Row, ...], time: float) -> list[_Line]:
    """Return the lines at the foot of one screen that are at the head of the next, the last perhaps grown."""
    for first in range(max(len(shown) - len(rows), 0), len(shown)):
        *whole, last = shown[first:]
        if tuple(line.row for line in whole) == rows[: len(whole)] and _grows_into(last, rows[len(whole)], time):
            return shown[first:]
    return []


def _lines(screens: Iterable[Screen]) -> list[_Line]:
    """Return each row once, in its last and longest form, with the times at which it came and went."""
    lines, shown, cleared = list[_Line](), list[_Line](), None
    for time, rows in screens:
        for line in shown if cleared is None else ():
            line.end = time
        if not rows:
            cleared = time if cleared is None else cleared
            continue
        kept = _carried_over(shown, rows, time)
        if cleared is not None:
            longest = SCROLL if len(kept) < min(len(shown), len(rows)) else BLINK
            kept = [] if abs(time - cleared) > longest or rows == tuple(line.row for line in shown) else kept
        elif len(rows) < len(shown) and all(line.row == row for line, row in zip(shown, rows, strict=False)):
            kept = shown[: len(rows)]  # a lower row was taken away
        lines += (new := [_Line(row, time, time, time) for row in rows[len(kept) :]])
        shown, cleared = kept + new, None
        for line, row in zip(shown, rows, strict=True):
            line.row, line.end, line.changed = row, time + LAST_SHOWN, line.changed if line.row == row else time
    return lines


def cues_on(screens: Iterable[Screen], origin: float) -> Iterator[Cue]:
    """Yield a cue for the rows that came together, and a new turn where the colour changes. `origin` is time 0."""

    def since_origin(time: float) -> float:
        return round(max((time - origin + 60) % DAY - 60, 0), 3)

    colour = None
    for start, together in groupby(_lines(screens), lambda line: line.start):
        lines = list(together)
        runs = [
            (shade, text + "\n" * (at == len(line.row)))
            for line in lines
            for at, (shade, text) in enumerate(line.row, 1)
        ]
        for shade, turn in groupby(runs, lambda run: run[0]):
            text = escape("".join(text for _, text in turn).strip(), quote=False)
            yield Cue(
                text,
                since_origin(start),
                since_origin(max(line.end for line in lines)),
                new_turn=colour not in (None, shade),
            )
            colour = shade
