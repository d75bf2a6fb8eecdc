"""The risks of the best reading, from the phone head's verdict on it and from what the recogniser made of each word."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from annotation.alignment.result import Alignment
from annotation.confidence.classifiers import log_odds
from annotation.confidence.errors import Risks, verify, with_freedom
from annotation.confidence.features import PhoneFeatures
from annotation.confidence.windows import HEAD, JOINED, TAIL, words_beside
from annotation.opinion.chosen import ChosenWord, Contest
from annotation.opinion.revise import Reliability
from g2p.definition import Language

SHIFT = -0.7  # of the judges' log-odds, by the benchmarks' tuning seeds: their training speech is harder
SUREST = 1e-5  # the phone head's risks are kept this far from 0 and from 1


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


class Questions(NamedTuple):
    """What the second opinion's judges are asked about the placed words and their junctions."""

    words: dict[int, OpinionWordFeatures]
    gaps: dict[tuple[int, int], OpinionGapFeatures]


def questions(
    words: Sequence[ChosenWord],
    alignment: Alignment,
    features: PhoneFeatures,
    risks: Risks,
    reliability: Reliability,
    language: Language,
) -> Questions:
    """Return the features of all that the recogniser was asked about. `words` are the placed ones."""
    found = Questions({}, {})
    word_odds, gap_odds = (logit(own.clip(SUREST, 1 - SUREST)) / 4 for own in risks)
    for index, word in enumerate(words):
        if word.standing != "unasked" and len(alignment.units[index]):
            found.words[index] = OpinionWordFeatures(
                phone_log_odds=word_odds[index],
                doubt=word.doubt / 3,
                lacking=any(language.lacks(said.word) for said in alignment.said(index)),
                units=len(alignment.units[index]),
                doubling_gain=features.words[index].doubling_gain / 4,
                slowness=features.words[index].slowness,
                is_kept=word.standing == "kept",
                is_restored=word.standing == "restored",
                **reliability._asdict(),
                is_unheard=bool(word.contest and not word.contest.recognised),
                contested_neighbours=sum(
                    bool(other.contest) for other in words[max(index - 1, 0) : index + 2] if other is not word
                ),
            )
    for (index, side), phones in features.gaps.items():
        beside = [words[at] for at in words_beside(index, side)]
        if all(word.standing != "unasked" for word in beside):
            found.gaps[index, side] = OpinionGapFeatures(
                phone_log_odds=gap_odds[index, side],
                doubt=max(word.doubt for word in beside) / 3,
                repetition_gain=phones.repetition_gain / 4,
                loud_frames=phones.loud_frames,
                units_heard=phones.units_heard,
                kept_neighbours=sum(word.standing == "kept" for word in beside),
                restored_neighbours=sum(word.standing == "restored" for word in beside),
                is_edge=side != JOINED,
                **reliability._asdict(),
            )
    return found


def contested_gaps(words: Sequence[ChosenWord], alignment: Alignment) -> Iterator[tuple[int, int, Contest]]:
    """Yield each junction and side at which the reading that lost has words, and the winner has none."""
    for index, junction in enumerate(alignment.junctions):
        left, right = words[index - 1] if index else None, words[index] if index < len(words) else None
        contests = {id(own): own for own in (*(left.after if left else ()), *(right.before if right else ()))}
        for contest in contests.values():
            yield index, JOINED, contest
            for side, word in ((TAIL, left), (HEAD, right)):
                if contest.frames:
                    middle = sum(contest.frames)
                    is_inside = (
                        middle < sum(junction.left_pause) if side == TAIL else middle > sum(junction.right_pause)
                    )
                else:
                    is_inside = bool(word and {reading.source for reading in contest.written} & set(word.owns))
                if is_inside:
                    yield index, side, contest


def risks_of(
    words: Sequence[ChosenWord],
    alignment: Alignment,
    features: PhoneFeatures,
    reliability: Reliability,
    freedom: float,
    language: Language,
) -> Risks:
    """Return the risks of the placed words. The transcript's freedom has no bearing on the recogniser's own words."""
    phones = verify(features)
    asked, risks, shift = (
        questions(words, alignment, features, phones, reliability, language),
        with_freedom(phones, freedom),
        np.log(freedom),
    )
    for (index, own), odds in zip(
        asked.words.items(), log_odds("opinion-word", list(asked.words.values())), strict=True
    ):
        risks.words[index] = expit(odds + SHIFT + shift * (not own.is_restored))
    for (place, gap), odds in zip(asked.gaps.items(), log_odds("opinion-gap", list(asked.gaps.values())), strict=True):
        risks.gaps[place] = expit(odds + SHIFT + shift * (not gap.restored_neighbours))
    for index, word in enumerate(words):
        if word.contest:
            risks.words[index] = 1 - (1 - risks.words[index]) * (1 - word.contest.risk) ** (
                1 / len(word.contest.winner)
            )
    for index, side, contest in contested_gaps(words, alignment):
        risks.gaps[index, side] = 1 - (1 - risks.gaps[index, side]) * (1 - contest.risk)
    return risks
