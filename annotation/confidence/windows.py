"""The frames around a word or a gap, in which other readings of it are scored."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.alignment.junctions import LONGEST_GAP, PAUSE, Junction
from annotation.alignment.result import NO_UNITS, Alignment
from annotation.audio.arrays import Ints
from schemas.clock import Span, frames

CONTEXT = 5  # units of each neighbour that are realigned with a word or gap
EDGE = frames(0.12)  # of a pause, taken with the word beside it
JOINED, TAIL, HEAD = range(3)
SIDES = ((True, True), (True, False), (False, True))  # which of a junction's two words each of those looks at


class Window(NamedTuple):
    """A word or gap with its context: the frames of both together, and the units said before and after it."""

    frames: Span
    before: Ints
    after: Ints
    inner: Span  # the frames of the word or gap itself


def _left(alignment: Alignment, index: int) -> tuple[int, Ints]:
    """Return the frame at which the last few units of a word start, and those units."""
    word, units = alignment.aligned[index], alignment.units[index]
    return (int(word.starts[-CONTEXT:][0]), units[-CONTEXT:]) if len(units) else (word.end, NO_UNITS)


def _right(alignment: Alignment, index: int) -> tuple[int, Ints]:
    word, units = alignment.aligned[index], alignment.units[index]
    end = int(word.starts[CONTEXT]) if len(units) > CONTEXT else word.end
    return (end, units[:CONTEXT]) if len(units) else (word.start, NO_UNITS)


def _opening(junction: Junction) -> int:
    pause = junction.right_pause
    return max(pause.end - min(EDGE, pause.length // 2), junction.frames.end - LONGEST_GAP)


def _closing(junction: Junction) -> int:
    pause = junction.left_pause
    return min(pause.start + min(EDGE, pause.length // 2), junction.frames.start + LONGEST_GAP)


def word_window(alignment: Alignment, index: int) -> Window:
    """Return the window of a word. Its context is the neighbours that no pause parts from it."""
    word, (left, right) = alignment.aligned[index], alignment.junctions[index : index + 2]
    joins_left, joins_right = (
        0 < at < len(alignment.aligned) and junction.left_pause.length < PAUSE and junction.frames.length < LONGEST_GAP
        for at, junction in ((index, left), (index + 1, right))
    )
    start, before = _left(alignment, index - 1) if joins_left else (_opening(left), NO_UNITS)
    end, after = _right(alignment, index + 1) if joins_right else (_closing(right), NO_UNITS)
    inner = Span(left.frames.start if joins_left else start, right.frames.end if joins_right else end)
    return Window(Span(start, end), before, after, Span(min(inner.start, word.start), max(inner.end, word.end)))


def gap_window(alignment: Alignment, index: int, side: int) -> Window:
    """Return the window of a junction, with both its words as context or with only one of them."""
    junction, (left, right) = alignment.junctions[index], SIDES[side]
    start, before = _left(alignment, index - 1) if left else (_opening(junction), NO_UNITS)
    end, after = _right(alignment, index) if right else (_closing(junction), NO_UNITS)
    inner = Span(junction.frames.start if left else start, junction.frames.end if right else end)
    return Window(Span(start, end), before, after, inner)


def words_beside(index: int, side: int) -> list[int]:
    """Return the words that one side of a junction looks at."""
    return [index - 1] * SIDES[side][0] + [index] * SIDES[side][1]


def gap_questions(alignment: Alignment, cuts: Sequence[bool]) -> list[tuple[int, int]]:
    """Return the junctions and sides that a segment can have, given where cuts are possible."""
    last = len(alignment.aligned)
    return [
        (index, side)
        for index, junction in enumerate(alignment.junctions)
        for side, applies in (
            (JOINED, 0 < index < last and junction.frames.length < LONGEST_GAP),
            (TAIL, index > 0 and cuts[index]),
            (HEAD, index < last and cuts[index]),
        )
        if applies
    ]
