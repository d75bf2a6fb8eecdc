"""The error probabilities of the best reading, by the phone head and by what the recogniser made of each word."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from annotation.alignment.result import Alignment
from annotation.confidence.classifiers import log_odds
from annotation.confidence.errors import ErrorProbabilities, error_probabilities, with_edit_ratio
from annotation.confidence.features import PhoneFeatures
from annotation.confidence.windows import HEAD, JOINED, TAIL, words_beside
from annotation.opinion.chosen import ChosenWord, Difference
from annotation.opinion.revise import Reliability
from g2p.definition import Language

SHIFT = -0.7  # of the classifiers' log-odds, by the benchmarks' tuning seeds: their training speech is harder
CLIP = 1e-5  # the phone head's error probabilities are kept this far from 0 and from 1


class OpinionWordFeatures(NamedTuple):
    """The evidence that a word of the best reading is wrong, and not because the other reading is right."""

    phone_log_odds: float
    doubt: float  # the recogniser's, as in ChoiceFeatures
    lacking: float  # whether the language lacks it
    units: float
    doubling_gain: float  # recognisers leave out repetitions and false starts as subtitlers do
    slowness: float
    is_unheard: float  # the recogniser has nothing in its place
    contested_neighbours: float
    is_kept: float
    is_restored: float
    is_whisper: float
    disagreement: float


class OpinionGapFeatures(NamedTuple):
    """The evidence that a word is missing from both readings."""

    phone_log_odds: float
    doubt: float  # the higher of those of the words beside it
    repetition_gain: float
    loud_frames: float
    units_heard: float
    kept_neighbours: float
    restored_neighbours: float
    is_edge: float
    is_whisper: float
    disagreement: float


class OpinionFeatures(NamedTuple):
    """What the second opinion's judges are asked about the aligned words and their junctions."""

    words: dict[int, OpinionWordFeatures]
    gaps: dict[tuple[int, int], OpinionGapFeatures]


def opinion_features(
    words: Sequence[ChosenWord],
    alignment: Alignment,
    features: PhoneFeatures,
    error_probs: ErrorProbabilities,
    reliability: Reliability,
    language: Language,
) -> OpinionFeatures:
    """Return the features of all that the recogniser was asked about. `words` are the aligned ones."""
    found = OpinionFeatures({}, {})
    word_logits, gap_logits = (logit(side.clip(CLIP, 1 - CLIP)) / 4 for side in error_probs)
    for index, word in enumerate(words):
        if word.provenance != "unasked" and len(alignment.units[index]):
            found.words[index] = OpinionWordFeatures(
                phone_log_odds=word_logits[index],
                doubt=word.doubt / 3,
                lacking=any(language.lacks(said.word) for said in alignment.said(index)),
                units=len(alignment.units[index]),
                doubling_gain=features.words[index].doubling_gain / 4,
                slowness=features.words[index].slowness,
                is_kept=word.provenance == "kept",
                is_restored=word.provenance == "restored",
                **reliability._asdict(),
                is_unheard=bool(word.difference and not word.difference.recognised),
                contested_neighbours=sum(
                    bool(other.difference) for other in words[max(index - 1, 0) : index + 2] if other is not word
                ),
            )
    for (index, side), phones in features.gaps.items():
        beside = [words[at] for at in words_beside(index, side)]
        if all(word.provenance != "unasked" for word in beside):
            found.gaps[index, side] = OpinionGapFeatures(
                phone_log_odds=gap_logits[index, side],
                doubt=max(word.doubt for word in beside) / 3,
                repetition_gain=phones.repetition_gain / 4,
                loud_frames=phones.loud_frames,
                units_heard=phones.units_heard,
                kept_neighbours=sum(word.provenance == "kept" for word in beside),
                restored_neighbours=sum(word.provenance == "restored" for word in beside),
                is_edge=side != JOINED,
                **reliability._asdict(),
            )
    return found


def disputed_gaps(words: Sequence[ChosenWord], alignment: Alignment) -> Iterator[tuple[int, int, Difference]]:
    """Yield each junction and side at which the reading that lost has words, and the winner has none."""
    for index, junction in enumerate(alignment.junctions):
        left, right = words[index - 1] if index else None, words[index] if index < len(words) else None
        differences = {
            id(difference_here): difference_here
            for difference_here in (*(left.after if left else ()), *(right.before if right else ()))
        }
        for difference in differences.values():
            yield index, JOINED, difference
            for side, word in ((TAIL, left), (HEAD, right)):
                if difference.frames:
                    middle = sum(difference.frames)
                    is_inside = (
                        middle < sum(junction.left_pause) if side == TAIL else middle > sum(junction.right_pause)
                    )
                else:
                    is_inside = bool(word and {reading.source for reading in difference.written} & set(word.owns))
                if is_inside:
                    yield index, side, difference


def errors_with_opinion(
    words: Sequence[ChosenWord],
    alignment: Alignment,
    features: PhoneFeatures,
    reliability: Reliability,
    edit_ratio: float,
    language: Language,
) -> ErrorProbabilities:
    """Return the best reading's error probabilities. The edit ratio has no bearing on the recogniser's words."""
    phones = error_probabilities(features)
    asked = opinion_features(words, alignment, features, phones, reliability, language)
    error_probs = with_edit_ratio(phones, edit_ratio)
    shift = np.log(edit_ratio)
    for (index, row), logits in zip(
        asked.words.items(), log_odds("opinion-word", list(asked.words.values())), strict=True
    ):
        error_probs.words[index] = expit(logits + SHIFT + shift * (not row.is_restored))
    for (place, gap), logits in zip(
        asked.gaps.items(), log_odds("opinion-gap", list(asked.gaps.values())), strict=True
    ):
        error_probs.gaps[place] = expit(logits + SHIFT + shift * (not gap.restored_neighbours))
    for index, word in enumerate(words):
        if word.difference:
            error_probs.words[index] = 1 - (1 - error_probs.words[index]) * (1 - word.difference.error_prob) ** (
                1 / len(word.difference.winner)
            )
    for index, side, difference in disputed_gaps(words, alignment):
        error_probs.gaps[index, side] = 1 - (1 - error_probs.gaps[index, side]) * (1 - difference.error_prob)
    return error_probs
