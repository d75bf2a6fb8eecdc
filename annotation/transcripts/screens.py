"""From what a screen shows, one state after another, to cues. Live subtitles grow word by word and scroll."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from annotation.transcripts.cues import Cue

Row = tuple[tuple[int, str], ...]  # runs of text, each with its colour
BLINK = 0.3  # seconds; a screen that is blank for less, and then shows more of the same, was only drawn anew
LAST_SHOWN = 4.0  # seconds, for a subtitle that is never taken away
DAY = 2**33 / 90_000  # seconds after which a transport stream's clock starts again


class Screen(NamedTuple):
    time: float
    rows: tuple[Row, ...]
    is_afresh: bool = True  # it was cleared first, so that none of its rows corrects an earlier one


@dataclass
class _Line:
    row: Row
    start: float
    end: float


def _text(row: Row) -> str:
    return " ".join(text for _, text in row)


def _grows_into(old: Row, new: Row, may_be_corrected: bool) -> bool:
    stem = _text(old).rpartition(" ")[0] if may_be_corrected and _text(old).count(" ") > 1 else _text(old)
    return _text(new).startswith(stem)


def _lines(screens: Iterable[Screen]) -> list[_Line]:
    """Return each row once, in its last and longest form, with the times at which it came and went."""
    lines, shown, cleared = list[_Line](), list[_Line](), None
    for time, rows, is_afresh in screens:
        for line in shown if cleared is None else ():
            line.end = time
        if not rows:
            cleared = time if cleared is None else cleared
            continue
        if cleared is not None and (abs(time - cleared) > BLINK or rows == tuple(line.row for line in shown)):
            shown = []
        earlier, shown, cleared = shown, [], None
        for row in rows:
            same = [line for line in earlier if line.row == row]
            found = next(iter(same or (old for old in earlier[-1:] if _grows_into(old.row, row, not is_afresh))), None)
            if found:
                earlier = [other for other in earlier if other is not found]
            else:
                lines.append(found := _Line(row, time, time))
            found.row, found.end = row, time + LAST_SHOWN
            shown.append(found)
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
