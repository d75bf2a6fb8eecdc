"""Choosing a reading at each difference, and aligning the text that results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from annotation.acoustics.posteriors import Signal
from annotation.alignment.result import Alignment
from annotation.alignment.viterbi import place
from annotation.audio.arrays import Floats
from annotation.confidence.classifiers import log_odds
from annotation.confidence.errors import PRIOR_WORDS
from annotation.opinion.chosen import ChosenWord, Contest
from annotation.opinion.compare import Comparison
from annotation.opinion.differences import Pair
from annotation.opinion.sentences import mark_sentences
from schemas.clock import Span

SURE = 0.02  # the phone head's risk, below which a word counts as surely right
# The scale and the shift of the choosing judge's log-odds, for a transducer and for Whisper. Edits made by rule are
# often ungrammatical, and so easier to tell than a subtitler's. These were fitted on the benchmarks' tuning seeds.
CHOICE_CALIBRATION = {False: (0.6, -0.8), True: (1.0, 0.6)}
USUAL_DISAGREEMENT = 0.15  # of such words, by a large recogniser in the verifier's training


class Reliability(NamedTuple):
    """How far a recogniser is to be believed in one recording."""

    is_whisper: float  # its scores are on another scale than a transducer's
    disagreement: float  # the logarithm of the share of the surely right words that it does not have, over the usual


def reliability_of(alignment: Alignment, risks: Floats, comparisons: Sequence[Comparison], family: str) -> Reliability:
    """Measure a recogniser on the words whose `risks`, by the phone head, are low."""
    sure = {word.slot for word, risk in zip(alignment.placed, risks, strict=True) if risk < SURE}
    missed = [
        not pair.agrees
        for own in comparisons
        for pair in own.pairs
        for word in own.written[pair.written.slice]
        if word.source in sure
    ]
    share = (sum(missed) + USUAL_DISAGREEMENT * PRIOR_WORDS) / (len(missed) + PRIOR_WORDS)
    return Reliability(family == "whisper", float(np.log(share / USUAL_DISAGREEMENT)))


def _contests(found: Comparison, reliability: Reliability, freedom: float) -> dict[Pair, Contest]:
    """Decide each difference. One that could not be scored is open, unless the transcript's own text is the cause."""
    scale, shift = CHOICE_CALIBRATION[bool(reliability.is_whisper)]
    odds = (
        shift
        + scale * log_odds("choice", [own._replace(**reliability._asdict()) for own in found.features.values()])
        + np.log(freedom)
    )
    chances, contests = dict(zip(found.features, expit(odds).tolist(), strict=True)), {}
    for pair in (pair for pair in found.pairs if not pair.agrees):
        written, own, frames = (
            found.written[pair.written.slice],
            found.placed[pair.recognised.slice],
            found.excerpt.frames,
        )
        chance = chances.get(pair, 1.0 if not written else 0.5 if all(word.units for word in written) else 0.0)
        contests[pair] = Contest(
            written,
            found.recognised[pair.recognised.slice],
            chance > 0.5,
            min(chance, 1 - chance),
            Span(int(frames[own[0].start]), int(frames[own[-1].end - 1]) + 1) if own else None,
        )
    return contests


def _chosen(found: Comparison, reliability: Reliability, freedom: float) -> list[ChosenWord]:
    """Return the winning words of an excerpt. The noise marks of a word that lost go to those in its place."""
    contests, words = _contests(found, reliability, freedom), list[ChosenWord]()
    waiting, marks = list[Contest](), tuple[str, ...]()
    for pair in found.pairs:
        contest, written = contests.get(pair), found.written[pair.written.slice]
        readings, doubts = contest.winner if contest else written, found.doubts[pair.recognised.slice]
        waiting += [contest] if contest and not readings else []
        lost = [reading.slot for reading in written if contest and contest.is_changed]
        marks += tuple(mark for slot in lost for mark in slot.marks_before)
        for at, (slot, _, source) in enumerate(readings):
            word = ChosenWord(slot, source, "kept" if contest else "agreed", contest=contest, before=waiting)
            word.doubt, word.recognised = max(doubts, default=0.0), found.recognised[pair.recognised.slice]
            if source is None:
                word.standing, word.doubt, word.recognised = "restored", doubts[at], [readings[at]]
                slot = slot._replace(marks_before=(), marks_after=())
            word.slot = slot._replace(marks_before=marks + slot.marks_before)
            words.append(word)
            waiting, marks = [], ()
        if words and lost:
            after = (mark for slot in (words[-1].slot, *lost) for mark in slot.marks_after)
            words[-1].slot = words[-1].slot._replace(marks_after=tuple(after))
    if words:
        words[-1].after = waiting
    return words


def _aligned(words: list[ChosenWord], found: Comparison, alignment: Alignment) -> list[ChosenWord]:
    """Give the words their places in the recording. One that would reach across a joint of the excerpt gets none."""
    frames, signal = found.excerpt.frames, alignment.signal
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


def best_reading(
    alignment: Alignment, comparisons: Sequence[Comparison], reliability: Reliability, freedom: float
) -> list[ChosenWord]:
    """Return the words of the whole recording in the order of the audio, with the ends of their sentences marked."""
    asked, slots = np.zeros(len(alignment.signal.speech), bool), alignment.slots
    for found in comparisons:
        asked[found.excerpt.frames] = True
    unasked = [
        ChosenWord(slots[word.slot], word.slot, "unasked", word) for word in alignment.placed if not asked[word.middle]
    ]
    words = _in_time(
        [unasked, *(_aligned(_chosen(found, reliability, freedom), found, alignment) for found in comparisons)]
    )
    mark_sentences(words, slots)
    return words


def alignment_for(words: Sequence[ChosenWord], signal: Signal) -> Alignment:
    """Return the phone head's evidence on the best reading, whose slots are its words."""
    placed = [word.placed._replace(slot=at) for at, word in enumerate(words) if word.placed]
    return Alignment(signal, [word.slot for word in words], placed)
