"""Choosing a reading at each difference, and aligning the text that results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.special import expit

from annotation.align import Placed, place
from annotation.evidence import Evidence, Signal
from annotation.judges import log_odds
from annotation.opinion.compare import MOST_SKIPPED, Comparison, Reading
from annotation.opinion.differences import Pair
from annotation.script import Slot, sentence_numbers
from g2p.tokens import Break
from schemas.clock import Span

# How a word came into the best reading: the recogniser was not asked, agreed, was overruled, or gave the word.
Standing = Literal["unasked", "agreed", "kept", "restored"]
FEWEST_WRITTEN, LEAST_WRITTEN = 3, 0.3  # with neither so many of the transcript's words nor this share, it is a draft


@dataclass(frozen=True)
class Contest:
    """A difference between the two readings, as it was decided."""

    written: list[Reading]
    recognised: list[Reading]
    is_changed: bool  # the recogniser's reading won
    risk: float  # that the loser is right
    frames: Span | None  # of the recogniser's words in the recording, if it has any

    @property
    def winner(self) -> list[Reading]:
        return self.recognised if self.is_changed else self.written


@dataclass
class ChosenWord:
    """A slot of the best reading."""

    slot: Slot
    source: int | None  # its index in the transcript, if it is from there
    standing: Standing
    placed: Placed | None = None
    doubt: float = 0.0  # the recogniser's, of what it has here
    excerpt_doubt: float = 0.0
    contest: Contest | None = None  # that it won
    before: list[Contest] = field(default_factory=list)  # those just before it whose winner is nothing at all
    after: list[Contest] = field(default_factory=list)  # the same after the last word of an excerpt
    owns: list[int] = field(default_factory=list)  # the transcript's slots that it answers for


def _contests(found: Comparison, family: str, freedom: float) -> dict[Pair, Contest]:
    """The transcript stands wherever one of the readings cannot be pronounced."""
    odds = log_odds(f"{family}-choice", list(found.features.values())) + np.log(freedom)
    chances, contests = dict(zip(found.features, expit(odds).tolist(), strict=True)), {}
    for pair in (pair for pair in found.pairs if not pair.agrees):
        chance, own, frames = chances.get(pair, 0.0), found.placed[pair.recognised.slice], found.excerpt.frames
        contests[pair] = Contest(
            found.written[pair.written.slice],
            found.recognised[pair.recognised.slice],
            chance > 0.5,
            min(chance, 1 - chance),
            Span(int(frames[own[0].start]), int(frames[own[-1].end - 1]) + 1) if own else None,
        )
    return contests


def _chosen(found: Comparison, family: str, freedom: float) -> list[ChosenWord]:
    contests, words, waiting = _contests(found, family, freedom), list[ChosenWord](), list[Contest]()
    for pair in found.pairs:
        contest, doubts = contests.get(pair), found.doubts[pair.recognised.slice]
        readings = contest.winner if contest else found.written[pair.written.slice]
        waiting += [contest] if contest and not readings else []
        for at, (slot, _, source) in enumerate(readings):
            word = ChosenWord(
                slot,
                source,
                "kept" if contest else "agreed",
                None,
                max(doubts, default=0.0),
                found.excerpt_doubt,
                contest,
                waiting,
            )
            if source is None:
                word.standing, word.doubt = "restored", doubts[at]
                word.slot = slot._replace(marks_before=(), marks_after=())
            words.append(word)
            waiting = []
    if words:
        words[-1].after = waiting
    return words


def _aligned(words: list[ChosenWord], found: Comparison, evidence: Evidence) -> list[ChosenWord]:
    """Give the words their places in the recording. One that would reach across a joint of the excerpt gets none."""
    frames, signal = found.excerpt.frames, evidence.signal
    for own in place(signal.scores[frames], signal.speech[frames], [word.slot for word in words]):
        placed = own._replace(starts=frames[own.starts], end=int(frames[own.end - 1]) + 1)
        words[own.slot].placed = placed if placed.end - placed.start == own.end - own.start else None
    return words


def _in_time(runs: Sequence[Sequence[ChosenWord]]) -> list[ChosenWord]:
    """Merge runs of words by time. A word that has no place stays with the one before it."""
    timed = []
    for run in runs:
        time = next((word.placed.start for word in run if word.placed), 0)
        for word in run:
            timed.append((time := word.placed.start if word.placed else time, word))
    return [word for _, word in sorted(timed, key=lambda pair: pair[0])]


def _pause_before(words: Sequence[ChosenWord], at: int) -> int:
    left, right = words[at - 1].placed, words[at].placed
    return right.start - left.end if left and right else 0


def _sentence_ends(words: Sequence[ChosenWord], slots: Sequence[Slot]) -> Iterator[int]:
    """Yield the words before which a sentence ends.

    Among the words that were restored between two of the transcript's sentences, that is at the recogniser's full
    stops and at the longest pause.
    """
    written = [(at, word.source) for at, word in enumerate(words) if word.source is not None]
    for (first, left), (last, right) in pairwise([(-1, -2 * MOST_SKIPPED), *written, (len(words), -1)]):
        if 0 < right - left <= MOST_SKIPPED + 1 and all(slot.after != Break.SENTENCE for slot in slots[left:right]):
            continue
        yield from (at + 1 for at in range(first + 1, last) if words[at].slot.after == Break.SENTENCE)
        if first >= 0 and last < len(words):
            yield max(range(first + 1, last + 1), key=lambda at: _pause_before(words, at))


def _share_out(sentence: Sequence[ChosenWord], slots: Sequence[Slot], sentence_of: Sequence[int]) -> None:
    """Say which of the transcript's slots each word of a sentence answers for, and give all its words a speaker."""
    written = [word for word in sentence if word.source is not None]
    if len(written) < min(FEWEST_WRITTEN, LEAST_WRITTEN * len(sentence)):
        return
    numbers, speaker = {sentence_of[word.source or 0] for word in written}, written[0].slot.speaker
    for word in sentence:
        speaker = speaker if word.source is None else word.slot.speaker
        contests = [*word.before, *filter(None, [word.contest]), *word.after]
        replaced = (reading.source or 0 for contest in contests if contest.is_changed for reading in contest.written)
        word.slot = word.slot._replace(speaker=speaker)
        word.owns += [at for at in replaced if sentence_of[at] in numbers] + [word.source or 0] * (
            word.source is not None
        )


def best_reading(
    evidence: Evidence, comparisons: Sequence[Comparison], family: str, freedom: float
) -> list[ChosenWord]:
    """Return the words of the whole recording in the order of the audio, with the ends of their sentences marked."""
    asked, slots = np.zeros(len(evidence.signal.speech), bool), evidence.slots
    for found in comparisons:
        asked[found.excerpt.frames] = True
    unasked = [
        ChosenWord(slots[word.slot], word.slot, "unasked", word) for word in evidence.placed if not asked[word.middle]
    ]
    words = _in_time([unasked, *(_aligned(_chosen(found, family, freedom), found, evidence) for found in comparisons)])
    ends = sorted({0, *_sentence_ends(words, slots), len(words)})
    sentence_of = sentence_numbers(slots)
    for first, last in pairwise(ends):
        for word in words[first:last]:
            word.slot = word.slot._replace(after=min(word.slot.after, Break.CLAUSE))
        words[last - 1].slot = words[last - 1].slot._replace(after=Break.SENTENCE)
        if last < len(words):  # words that were dropped at a sentence's end lie before the next one's first
            words[last - 1].after = [*words[last - 1].after, *words[last].before]
        _share_out(words[first:last], slots, sentence_of)
    return words


def changes_in(words: Sequence[ChosenWord]) -> list[Contest]:
    """Return the differences in a run of words that the recogniser won, in order."""
    owned = {at for word in words for at in word.owns}
    found = (
        contest
        for word in words
        for contest in (*word.before, word.contest, *word.after)
        if contest and contest.is_changed
    )
    return list({id(own): own for own in found if own.recognised or own.written[0].source in owned}.values())


def evidence_for(words: Sequence[ChosenWord], signal: Signal) -> Evidence:
    """Return the phone head's evidence on the best reading, whose slots are its words."""
    placed = [word.placed._replace(slot=at) for at, word in enumerate(words) if word.placed]
    return Evidence(signal, [word.slot for word in words], placed)
