"""Choosing a reading at each difference, and aligning the text that results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from annotation.acoustics.posteriors import FramePosteriors
from annotation.alignment.result import Alignment
from annotation.alignment.viterbi import align_excerpt
from annotation.audio.arrays import Floats
from annotation.confidence.classifiers import log_odds
from annotation.confidence.errors import PRIOR_WORDS
from annotation.opinion.chosen import ChosenWord, Difference
from annotation.opinion.compare import Comparison
from annotation.opinion.differences import Pair
from annotation.opinion.sentences import mark_sentences
from schemas.clock import Span

SURE = 0.02  # the phone head's error probability, below which a word counts as surely right
# The scale and shift of the choosing classifier's log-odds, for a transducer and for Whisper. Edits made by rule are
# often ungrammatical, and so easier to tell than a subtitler's. These were fitted on the benchmarks' tuning seeds.
CHOICE_CALIBRATION = {False: (0.6, -0.8), True: (1.0, 0.6)}
USUAL_DISAGREEMENT = 0.15  # the share of surely right words that a recogniser missed in the verifier's training


class Reliability(NamedTuple):
    """How far a recogniser is to be believed in one recording."""

    is_whisper: float  # its scores are on another scale than a transducer's
    disagreement: float  # the logarithm of the share of the surely right words that it does not have, over the usual


def reliability_of(
    alignment: Alignment, error_probs: Floats, comparisons: Sequence[Comparison], family: str
) -> Reliability:
    """Measure a recogniser on the words whose `error_probs`, by the phone head, are low."""
    sure = {word.slot for word, error_prob in zip(alignment.aligned, error_probs, strict=True) if error_prob < SURE}
    pairs = ((pair, found.written[pair.written.slice]) for found in comparisons for pair in found.pairs)
    missed = [not pair.agrees for pair, words in pairs for word in words if word.source in sure]
    share = (sum(missed) + USUAL_DISAGREEMENT * PRIOR_WORDS) / (len(missed) + PRIOR_WORDS)
    return Reliability(family == "whisper", float(np.log(share / USUAL_DISAGREEMENT)))


def _decide_differences(found: Comparison, reliability: Reliability, edit_ratio: float) -> dict[Pair, Difference]:
    """Decide each difference. One that could not be scored is open, unless the transcript's own text is the cause."""
    scale, shift = CHOICE_CALIBRATION[bool(reliability.is_whisper)]
    rows = [row._replace(**reliability._asdict()) for row in found.features.values()]
    logits = shift + scale * log_odds("choice", rows) + np.log(edit_ratio)
    chances, differences = dict(zip(found.features, expit(logits).tolist(), strict=True)), {}
    for pair in (pair for pair in found.pairs if not pair.agrees):
        written = found.written[pair.written.slice]
        recognised_at = found.aligned[pair.recognised.slice]
        frames = found.excerpt.frames
        chance = chances.get(pair, 1.0 if not written else 0.5 if all(word.units for word in written) else 0.0)
        span = None
        if recognised_at:
            span = Span(int(frames[recognised_at[0].start]), int(frames[recognised_at[-1].end - 1]) + 1)
        recognised = found.recognised[pair.recognised.slice]
        differences[pair] = Difference(written, recognised, chance > 0.5, min(chance, 1 - chance), span)
    return differences


def _chosen(found: Comparison, reliability: Reliability, edit_ratio: float) -> list[ChosenWord]:
    """Return the winning words of an excerpt. The noise marks of a word that lost go to those in its place."""
    differences, words = _decide_differences(found, reliability, edit_ratio), list[ChosenWord]()
    waiting, marks = list[Difference](), tuple[str, ...]()
    for pair in found.pairs:
        difference, written = differences.get(pair), found.written[pair.written.slice]
        readings, doubts = difference.winner if difference else written, found.doubts[pair.recognised.slice]
        waiting += [difference] if difference and not readings else []
        lost = [reading.slot for reading in written if difference and difference.is_changed]
        marks += tuple(mark for slot in lost for mark in slot.marks_before)
        for at, (slot, _, source) in enumerate(readings):
            word = ChosenWord(slot, source, "kept" if difference else "agreed", difference=difference, before=waiting)
            word.doubt, word.recognised = max(doubts, default=0.0), found.recognised[pair.recognised.slice]
            if source is None:
                word.provenance, word.doubt, word.recognised = "restored", doubts[at], [readings[at]]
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
    frames, posteriors = found.excerpt.frames, alignment.posteriors
    for in_excerpt in align_excerpt(
        posteriors.log_probs[frames], posteriors.speech[frames], [word.slot for word in words]
    ):
        aligned = in_excerpt._replace(starts=frames[in_excerpt.starts], end=int(frames[in_excerpt.end - 1]) + 1)
        words[in_excerpt.slot].aligned = (
            aligned if aligned.end - aligned.start == in_excerpt.end - in_excerpt.start else None
        )
    return words


def _in_time(runs: Sequence[Sequence[ChosenWord]]) -> list[ChosenWord]:
    """Merge runs of words by time. A word that has no place stays with the one before it."""
    timed = []
    for run in runs:
        time = next((word.aligned.start for word in run if word.aligned), 0)
        for word in run:
            timed.append((time := word.aligned.start if word.aligned else time, word))
    return [word for _, word in sorted(timed, key=lambda pair: pair[0])]


def best_reading(
    alignment: Alignment, comparisons: Sequence[Comparison], reliability: Reliability, edit_ratio: float
) -> list[ChosenWord]:
    """Return the words of the whole recording in the order of the audio, with the ends of their sentences marked."""
    asked, slots = np.zeros(len(alignment.posteriors.speech), bool), alignment.slots
    for found in comparisons:
        asked[found.excerpt.frames] = True
    unasked = [
        ChosenWord(slots[word.slot], word.slot, "unasked", word) for word in alignment.aligned if not asked[word.middle]
    ]
    words = _in_time(
        [unasked, *(_aligned(_chosen(found, reliability, edit_ratio), found, alignment) for found in comparisons)]
    )
    mark_sentences(words, slots)
    return words


def alignment_for(words: Sequence[ChosenWord], posteriors: FramePosteriors) -> Alignment:
    """Return the phone head's evidence on the best reading, whose slots are its words."""
    aligned = [word.aligned._replace(slot=at) for at, word in enumerate(words) if word.aligned]
    return Alignment(posteriors, [word.slot for word in words], aligned)
