"""Cutting aligned words into pieces: sentences where they hold, and the sound parts of those that do not."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotation.evidence import LONGEST_GAP, Evidence
from annotation.verify import HEAD, JOINED, TAIL, Risks
from g2p.tokens import Break
from schemas.clock import Span, frames

MAX_SEGMENT = frames(20)  # most training recipes drop anything longer
LEAD, TRAIL = frames(0.3), frames(0.4)  # of pause kept; a phone's spike lies near its start, so the end needs more
SENTENCE_PAUSE = frames(0.12)  # phone to phone, for a cut where the text has a full stop
INNER_PAUSE = frames(0.26)  # the same inside a sentence, where only the pause shows that the cut is clean
LONG_PAUSE = frames(1.6)  # ends a segment whatever the text says
PASSAGE = 3  # this many skipped words, or stray phones, are a passage of their own and not a slip
SALVAGED_WORDS, SALVAGED_FRAMES = 2, frames(0.6)  # less is a fragment that nobody wants


class Piece(NamedTuple):
    words: Span  # of the placed words
    frames: Span
    confidence: float
    salvaged: bool = False


def _ends_sentence(evidence: Evidence, index: int) -> bool:
    """Whether the text ends a sentence anywhere in the junction, or does not go on from where it was."""
    left, right = evidence.placed[index - 1].slot, evidence.placed[index].slot
    between = evidence.slots[left:right] if 0 < right - left <= PASSAGE else []
    return not between or any(slot.after == Break.SENTENCE for slot in between)


def _pause(evidence: Evidence, index: int) -> int:
    junction = evidence.junctions[index]
    return min(junction.left_pause.length, junction.right_pause.length)


def possible_cuts(evidence: Evidence) -> list[bool]:
    """For each junction."""
    return [
        index in (0, len(evidence.placed))
        or _pause(evidence, index) >= (SENTENCE_PAUSE if _ends_sentence(evidence, index) else INNER_PAUSE)
        or _must_cut(evidence, index)
        for index in range(len(evidence.junctions))
    ]


def _must_cut(evidence: Evidence, index: int) -> bool:
    junction, left, right = evidence.junctions[index], *(evidence.placed[at].slot for at in (index - 1, index))
    other_speaker = evidence.slots[left].speaker != evidence.slots[right].speaker
    return other_speaker or junction.frames.length >= LONGEST_GAP or not 0 <= junction.skipped < PASSAGE


def with_skips(risks: Risks, evidence: Evidence) -> Risks:
    """A word or two of a sentence that were not found leave the rest of it in doubt: they may have been mumbled."""
    gaps = risks.gaps.copy()
    for index, junction in enumerate(evidence.junctions):
        if 0 < junction.skipped < PASSAGE:
            left = evidence.placed[index - 1].slot if index else -1
            gaps[index, JOINED] = 1
            if left >= 0 and evidence.slots[left].after != Break.SENTENCE:
                gaps[index, TAIL] = 1
            if evidence.slots[left + junction.skipped].after != Break.SENTENCE:
                gaps[index, HEAD] = 1
    return Risks(risks.words, gaps)


class Cutter:
    def __init__(self, evidence: Evidence, risks: Risks, cuts: Sequence[bool]) -> None:
        self.evidence, self.risks, self.cuts = evidence, risks, cuts

    def edges(self, words: Span) -> Span:
        """The frames of a run of words, with their share of the pauses on both sides."""
        opening, closing = self.evidence.junctions[words.start], self.evidence.junctions[words.end]
        before, after = opening.right_pause, closing.left_pause
        start = before.start if not before.start else before.end - before.length * 3 // 7
        end = after.end if after.end == len(self.evidence.signal.scores) else after.end - after.length * 3 // 7
        return Span(
            max(start, before.end - LEAD, opening.frames.end - LONGEST_GAP),
            min(end, after.start + TRAIL, closing.frames.start + LONGEST_GAP),
        )

    def faults(self, words: Span) -> Iterator[tuple[float, int, int | None]]:
        """Each risk of a run of words, with its word or junction, and for a junction its side."""
        yield float(self.risks.gaps[words.start, HEAD]), words.start, HEAD
        for index in range(*words):
            yield float(self.risks.words[index]), index, None
            side = JOINED if index + 1 < words.end else TAIL
            yield float(self.risks.gaps[index + 1, side]), index + 1, side

    def piece(self, words: Span, salvaged: bool = False) -> Piece:
        return Piece(words, self.edges(words), float(np.prod([1 - risk for risk, _, _ in self.faults(words)])), salvaged)

    def _inner_cuts(self, words: Span) -> list[int]:
        return [index for index in range(words.start + 1, words.end) if self.cuts[index]]

    def _shortened(self, words: Span) -> list[Span]:
        """Cut at the best pauses until every part is short enough."""
        done, waiting = [], [words]
        while waiting:
            part = waiting.pop()
            if self.edges(part).length <= MAX_SEGMENT or not (places := self._inner_cuts(part)):
                done.append(part)
                continue
            cut = max(places, key=lambda index: self._merit(index, part))  # noqa: B023
            waiting += [Span(cut, part.end), Span(part.start, cut)]
        return done

    def _merit(self, index: int, part: Span) -> float:
        """A long pause, at a comma, not too near an end."""
        at_clause = self.evidence.slots[self.evidence.placed[index - 1].slot].after != Break.NONE
        balance = min(index - part.start, part.end - index) / part.length
        return (_pause(self.evidence, index) + frames(0.15) * at_clause) * (0.5 + min(balance, 0.25))

    def sentences(self, changes: Sequence[int] = ()) -> list[Span]:
        """`changes` are junctions at which the voice changes."""
        count = len(self.evidence.placed)
        ends = [
            index
            for index in self._inner_cuts(Span(0, count))
            if _must_cut(self.evidence, index)
            or _ends_sentence(self.evidence, index)
            or self.evidence.junctions[index].frames.length >= LONG_PAUSE
        ]
        spans = [Span(*pair) for pair in pairwise(sorted({0, *ends, *changes, count}))]
        return [part for span in spans for part in self._shortened(span)]

    def salvage(self, words: Span, enough: float) -> list[Piece]:
        """The split at pauses that keeps most speech in pieces with `enough` confidence; of equals, the fewest."""
        points = [words.start, *self._inner_cuts(words), words.end]
        best: list[tuple[float, list[Piece]]] = [(0.0, [])]
        for stop in range(1, len(points)):
            options = []
            for first in range(stop):
                piece = self.piece(Span(points[first], points[stop]), True)
                spoken = self.evidence.placed[piece.words.end - 1].end - self.evidence.placed[piece.words.start].start
                keeps = piece.confidence >= enough and piece.words.length >= SALVAGED_WORDS and spoken >= SALVAGED_FRAMES
                kept = best[first][0] + (spoken if keeps else 0) - 1
                options.append((kept, [*best[first][1], piece._replace(salvaged=keeps)]))
            best.append(max(options, key=lambda option: option[0]))
        return best[-1][1]
