"""Cutting verified words into pieces: whole sentences, and the sure parts of the doubtful ones."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from annotation.alignment.junctions import LONGEST_GAP
from annotation.audio.arrays import Floats
from annotation.networks.device import Mapper
from annotation.segmentation.cuts import LEAD, TRAIL, ends_sentence, fixed_runs, left_share, must_cut, pause_at
from annotation.segmentation.verification import VerifiedText
from g2p.tokens import Break
from schemas.clock import Span, frames

MAX_SEGMENT = frames(20)  # most training recipes drop anything longer
LONGEST_MARGIN, QUIET_ENOUGH = frames(1.6), 15.0  # more is kept to reach a level this many dB above the lowest
COMMA_PAUSE = frames(0.15)  # in choosing where to shorten a sentence, a comma is worth this much pause
SALVAGED_WORDS, SALVAGED_FRAMES = 2, frames(0.6)  # less is a fragment that nobody wants


class Piece(NamedTuple):
    words: Span  # of the aligned words
    frames: Span
    confidence: float
    kind: Literal["whole", "salvaged", "trusted", "doubted"]


class Cutter:
    """A cutter of verified text into pieces. The words in each span of `fixed` frames become one with those edges."""

    def __init__(self, verified: VerifiedText, fixed: Sequence[Span] = ()) -> None:
        self.verified, self.alignment = verified, verified.alignment
        self.fixed, self.borders = fixed_runs(self.alignment, fixed), sorted(edge for span in fixed for edge in span)

    def _margin(self, outward: Floats, usual: int) -> int:
        """Return how many frames of a pause to keep so that no sound is cut, given their levels from the speech."""
        if len(outward) <= usual:
            return len(outward)
        loudest = np.lib.stride_tricks.sliding_window_view(np.pad(outward, 2, "edge"), 5).max(1)[usual:]
        return usual + int(np.argmax(loudest <= loudest.min() + QUIET_ENOUGH))

    def _start(self, index: int) -> int:
        junction, levels = self.alignment.junctions[index], self.alignment.posteriors.levels
        pause = junction.right_pause
        room = min(pause.length if not pause.start else pause.length - left_share(pause), LONGEST_MARGIN)
        start = pause.end - self._margin(levels[pause.end - room : pause.end][::-1], LEAD)
        return max(start, junction.frames.end - LONGEST_GAP)

    def _end(self, index: int) -> int:
        junction, levels = self.alignment.junctions[index], self.alignment.posteriors.levels
        pause = junction.left_pause
        room = min(pause.length if pause.end == len(levels) else left_share(pause), LONGEST_MARGIN)
        return min(pause.start + self._margin(levels[pause.start :][:room], TRAIL), junction.frames.start + LONGEST_GAP)

    def edges(self, words: Span) -> Span:
        """Return the frames of a run of words, with their share of the pauses on both sides."""
        if words in self.fixed:
            return self.fixed[words]
        start, end = self._start(words.start), self._end(words.end)
        at = bisect_left(self.borders, self.alignment.aligned[words.start].middle + 1)
        return Span(max([start, *self.borders[max(at - 1, 0) : at]]), min([end, *self.borders[at : at + 1]]))

    def _inner_cuts(self, words: Span) -> list[int]:
        return [index for index in range(words.start + 1, words.end) if self.verified.cuts[index]]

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
        """Rate a place to shorten a sentence. The best is a long pause, at a comma, not too near an end."""
        at_clause = self.alignment.slots[self.alignment.aligned[index - 1].slot].after != Break.NONE
        balance = min(index - part.start, part.end - index) / part.length
        return (pause_at(self.alignment, index) + COMMA_PAUSE * at_clause) * (0.5 + min(balance, 0.25))

    def sentences(self) -> list[Span]:
        """Return the runs of aligned words that are sentences, or parts of one that is too long."""
        count, aligned = len(self.alignment.aligned), self.alignment.aligned
        ends = [
            index
            for index in self._inner_cuts(Span(0, count))
            if must_cut(self.alignment, index)
            or ends_sentence(self.alignment, index)
            or bisect_left(self.borders, aligned[index - 1].start) != bisect_left(self.borders, aligned[index].end)
        ]
        return [part for pair in pairwise(sorted({0, *ends, count})) for part in self._shortened(Span(*pair))]

    def _salvage(self, words: Span) -> list[Piece]:
        """Split a doubtful sentence at pauses, to keep most speech in the fewest pieces that reach the threshold."""
        points, aligned = [words.start, *self._inner_cuts(words), words.end], self.alignment.aligned
        best: list[tuple[float, list[tuple[Span, bool]]]] = [(0.0, [])]
        for stop in range(1, len(points)):
            options = []
            for first in range(stop):
                part = Span(points[first], points[stop])
                spoken = aligned[part.end - 1].end - aligned[part.start].start
                keeps = part.length >= SALVAGED_WORDS and spoken >= SALVAGED_FRAMES and self.verified.holds(part)
                options.append((best[first][0] + spoken * keeps - 1, [*best[first][1], (part, keeps)]))
            best.append(max(options, key=lambda option: option[0]))
        return [
            Piece(part, self.edges(part), self.verified.confidence(part), "salvaged" if keeps else "doubted")
            for part, keeps in best[-1][1]
        ]

    def pieces(self, changes_in: Callable[[Span], list[int]], each: Mapper = map) -> list[Piece]:
        """Return each sentence whole, or in parts if only some of it is sure. `changes_in` finds changes of voice."""
        found, sentences = [], self.sentences()
        for sentence, changes in zip(sentences, each(changes_in, sentences), strict=True):
            for pair in pairwise([sentence.start, *changes, sentence.end]):
                words = Span(*pair)
                if self.verified.holds(words):
                    found.append(Piece(words, self.edges(words), self.verified.confidence(words), "whole"))
                else:
                    found += self._salvage(words)
        return found
