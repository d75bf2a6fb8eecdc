"""Cutting aligned words into pieces: sentences where they hold, and the sound parts of those that do not."""

import math
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from annotation.acoustics.arrays import Floats
from annotation.acoustics.inventory import VOWELS
from annotation.alternatives import SHORT
from annotation.confidence import BAR, Calibration
from annotation.evidence import LONGEST_GAP, Evidence
from annotation.verify import HEAD, JOINED, TAIL, Risks
from g2p.tokens import Break
from schemas.clock import Span, frames

MAX_SEGMENT = frames(20)  # most training recipes drop anything longer
LEAD, TRAIL = frames(0.3), frames(0.4)  # of pause kept; a phone's spike lies near its start, so the end needs more
LONGEST_MARGIN, QUIET_ENOUGH = frames(1.6), 15.0  # more is kept to reach a level this many dB above the lowest
SENTENCE_PAUSE = frames(0.12)  # phone to phone, for a cut where the text has a full stop
INNER_PAUSE = frames(0.26)  # the same inside a sentence, where only the pause shows that the cut is clean
SILENT_PAUSE, SILENT_DROP = frames(0.16), 18.0  # a shorter pause will do where the level falls by so many dB
PASSAGE = 3  # this many skipped words, or stray phones, are a passage of their own and not a slip
SALVAGED_WORDS, SALVAGED_FRAMES = 2, frames(0.6)  # less is a fragment that nobody wants


class Piece(NamedTuple):
    words: Span  # of the placed words
    frames: Span
    confidence: float
    standing: Literal["whole", "salvaged", "trusted", "doubted"]


def _ends_sentence(evidence: Evidence, index: int) -> bool:
    """Whether the text ends a sentence anywhere in the junction, or does not go on from where it was."""
    left, right = evidence.placed[index - 1].slot, evidence.placed[index].slot
    between = evidence.slots[left:right] if 0 < right - left <= PASSAGE else []
    return not between or any(slot.after == Break.SENTENCE for slot in between)


def _pause(evidence: Evidence, index: int) -> int:
    junction = evidence.junctions[index]
    return min(junction.left_pause.length, junction.right_pause.length)


def _is_silent(evidence: Evidence, index: int) -> bool:
    """Return whether the level falls far below that of both words, in the middle of the pause between them."""
    levels, pause = evidence.signal.levels, evidence.junctions[index].left_pause
    cut = pause.start + _left_share(pause)
    words = min(levels[word.start : word.end].max() for word in evidence.placed[index - 1 : index + 1])
    return bool(levels[max(cut - 1, 0) : cut + 1].max() < words - SILENT_DROP)


def _least_pause(evidence: Evidence, index: int) -> int:
    """Return the pause that a cut needs. A word with no vowel leans on the next, and is easily found in other noise."""
    if _ends_sentence(evidence, index):
        return SENTENCE_PAUSE
    before = evidence.units[index - 1].tolist()
    if before and not any(unit in VOWELS for unit in before):
        return LONGEST_GAP
    return SILENT_PAUSE if _is_silent(evidence, index) else INNER_PAUSE


def _words_in(evidence: Evidence, fixed: Sequence[Span]) -> dict[Span, Span]:
    """The run of words in each span of frames that has any."""
    return {words: span for span in fixed if (words := evidence.words_in(span)).length}


def possible_cuts(evidence: Evidence, fixed: Sequence[Span] = (), forced: Container[int] = ()) -> list[bool]:
    """Return whether each junction can be cut. `fixed` frames are cut at their edges, and nowhere inside."""
    cuts = [
        index in (0, len(evidence.placed))
        or _pause(evidence, index) >= _least_pause(evidence, index)
        or _must_cut(evidence, index)
        or index in forced
        for index in range(len(evidence.junctions))
    ]
    for words in _words_in(evidence, fixed):
        cuts[words.start : words.end + 1] = [True, *[False] * (words.length - 1), True]
    return cuts


def _must_cut(evidence: Evidence, index: int) -> bool:
    junction, left, right = evidence.junctions[index], *(evidence.placed[at].slot for at in (index - 1, index))
    other_speaker = evidence.slots[left].speaker != evidence.slots[right].speaker
    return other_speaker or junction.frames.length >= LONGEST_GAP or not 0 <= junction.skipped < PASSAGE


def _is_torn(evidence: Evidence, index: int) -> bool:
    """Return whether a cut here would part a first or last word from its sentence, with no punctuation there.

    If that word is short, or runs on into the neighbouring sentence, it may have been matched to some other sound.
    """
    if not 0 < index < len(evidence.placed):
        return False
    left, right, slots = evidence.placed[index - 1].slot, evidence.placed[index].slot, evidence.slots

    def is_loose(word: int, outer: int) -> bool:
        runs_on = 0 < outer < len(evidence.placed) and _pause(evidence, outer) < SENTENCE_PAUSE
        return runs_on or len(evidence.units[word]) <= SHORT

    opens, closes = not left or slots[left - 1].after == Break.SENTENCE, slots[right].after == Break.SENTENCE
    is_alone = (opens and is_loose(index - 1, index - 1)) or (closes and is_loose(index, index + 1))
    return is_alone and right == left + 1 and slots[left].after == Break.NONE


def with_skips(risks: Risks, evidence: Evidence) -> Risks:
    """Words of a sentence that were not found leave those beside them in doubt: they may have been mumbled.

    A whole passage missing where the text has no full stop does not, since such text shows no sentences.
    """
    gaps = risks.gaps.copy()
    for index, junction in enumerate(evidence.junctions):
        if _is_torn(evidence, index):
            gaps[index, [TAIL, HEAD]] = 1
        if junction.skipped <= 0:
            continue
        left = evidence.placed[index - 1].slot if index else -1
        last = left + junction.skipped
        ends = [at for at in range(left, last + 1) if at < 0 or evidence.slots[at].after == Break.SENTENCE]
        if junction.skipped < PASSAGE:
            gaps[index, JOINED] = 1
        elif not ends:
            continue
        if left not in ends:
            gaps[index, TAIL] = 1
        if last not in ends:
            gaps[index, HEAD] = 1
    return Risks(risks.words, gaps)


def _left_share(pause: Span) -> int:
    return pause.length * TRAIL // (LEAD + TRAIL) if pause.length < 2 * TRAIL else pause.length // 2


class Cutter:
    """Cuts placed words where `cuts` allow it and at the `fixed` frames. No piece with a `barred` word is accepted."""

    def __init__(
        self,
        evidence: Evidence,
        risks: Risks,
        calibration: Calibration,
        cuts: Sequence[bool],
        fixed: Sequence[Span],
        barred: Container[int],
    ) -> None:
        self.evidence, self.risks, self.calibration, self.cuts, self.barred = evidence, risks, calibration, cuts, barred
        self.fixed, self.borders = _words_in(evidence, fixed), sorted(edge for span in fixed for edge in span)

    def _margin(self, outward: Floats, usual: int) -> int:
        """The frames of a pause to keep, given their levels from the speech outward: no cut goes through a sound."""
        if len(outward) <= usual:
            return len(outward)
        loudest = np.lib.stride_tricks.sliding_window_view(np.pad(outward, 2, "edge"), 5).max(1)[usual:]
        return usual + int(np.argmax(loudest <= loudest.min() + QUIET_ENOUGH))

    def _start(self, index: int) -> int:
        junction, levels = self.evidence.junctions[index], self.evidence.signal.levels
        pause = junction.right_pause
        room = min(pause.length if not pause.start else pause.length - _left_share(pause), LONGEST_MARGIN)
        start = pause.end - self._margin(levels[pause.end - room : pause.end][::-1], LEAD)
        return max(start, junction.frames.end - LONGEST_GAP)

    def _end(self, index: int) -> int:
        junction, levels = self.evidence.junctions[index], self.evidence.signal.levels
        pause = junction.left_pause
        room = min(pause.length if pause.end == len(levels) else _left_share(pause), LONGEST_MARGIN)
        return min(pause.start + self._margin(levels[pause.start :][:room], TRAIL), junction.frames.start + LONGEST_GAP)

    def edges(self, words: Span) -> Span:
        """The frames of a run of words, with their share of the pauses on both sides."""
        if words in self.fixed:
            return self.fixed[words]
        start, end = self._start(words.start), self._end(words.end)
        at = bisect_left(self.borders, self.evidence.placed[words.start].middle + 1)
        return Span(max([start, *self.borders[max(at - 1, 0) : at]]), min([end, *self.borders[at : at + 1]]))

    def faults(self, words: Span) -> Iterator[tuple[float, int, int | None]]:
        """Each risk of a run of words, with its word or junction, and for a junction its side."""
        yield float(self.risks.gaps[words.start, HEAD]), words.start, HEAD
        for index in range(*words):
            yield float(self.risks.words[index]), index, None
            side = JOINED if index + 1 < words.end else TAIL
            yield float(self.risks.gaps[index + 1, side]), index + 1, side

    def chance(self, words: Span) -> float:
        """Return the chance that a run of words has no fault, if its risks were independent."""
        return math.prod(1 - risk for risk, _, _ in self.faults(words))

    def confidence(self, words: Span) -> float:
        return self.calibration(self.chance(words), words.length)

    def holds(self, words: Span, bar: float | None = None) -> bool:
        """Return whether a run of words has no barred one and reaches a bar, which is usually that of acceptance."""
        return self.confidence(words) >= (bar or BAR) and not any(index in self.barred for index in range(*words))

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
            cut = max(places, key=lambda index: self._merit(index, part))
            waiting += [Span(cut, part.end), Span(part.start, cut)]
        return done

    def _merit(self, index: int, part: Span) -> float:
        """A long pause, at a comma, not too near an end."""
        at_clause = self.evidence.slots[self.evidence.placed[index - 1].slot].after != Break.NONE
        balance = min(index - part.start, part.end - index) / part.length
        return (_pause(self.evidence, index) + frames(0.15) * at_clause) * (0.5 + min(balance, 0.25))

    def sentences(self) -> list[Span]:
        """Return the runs of placed words that are sentences, or parts of one that is too long."""
        count, placed = len(self.evidence.placed), self.evidence.placed
        ends = [
            index
            for index in self._inner_cuts(Span(0, count))
            if _must_cut(self.evidence, index)
            or _ends_sentence(self.evidence, index)
            or bisect_left(self.borders, placed[index - 1].start) != bisect_left(self.borders, placed[index].end)
        ]
        return [part for pair in pairwise(sorted({0, *ends, count})) for part in self._shortened(Span(*pair))]

    def _salvage(self, words: Span) -> list[Piece]:
        """The split at pauses that keeps most speech in pieces that reach the bar; of equals, the fewest."""
        points, placed = [words.start, *self._inner_cuts(words), words.end], self.evidence.placed
        best: list[tuple[float, list[tuple[Span, bool]]]] = [(0.0, [])]
        for stop in range(1, len(points)):
            options = []
            for first in range(stop):
                part = Span(points[first], points[stop])
                spoken = placed[part.end - 1].end - placed[part.start].start
                keeps = part.length >= SALVAGED_WORDS and spoken >= SALVAGED_FRAMES and self.holds(part)
                options.append((best[first][0] + spoken * keeps - 1, [*best[first][1], (part, keeps)]))
            best.append(max(options, key=lambda option: option[0]))
        return [
            Piece(part, self.edges(part), self.confidence(part), "salvaged" if keeps else "doubted")
            for part, keeps in best[-1][1]
        ]

    def pieces(self, changes_in: Callable[[Span], list[int]]) -> list[Piece]:
        """Each sentence whole, or in parts if only some of it holds. `changes_in` finds changes of voice."""
        found = []
        for sentence in self.sentences():
            for pair in pairwise([sentence.start, *changes_in(sentence), sentence.end]):
                words = Span(*pair)
                if self.holds(words):
                    found.append(Piece(words, self.edges(words), self.confidence(words), "whole"))
                else:
                    found += self._salvage(words)
        return found
