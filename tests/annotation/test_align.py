"""Paths are planted in made-up scores, and must come back."""

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st

from annotation.acoustics.ctc_path import ctc_log_likelihood
from annotation.acoustics.inventory import UNITS, units_of
from annotation.acoustics.posteriors import FramePosteriors
from annotation.alignment.result import Alignment
from annotation.alignment.text import Choice, Slot
from annotation.alignment.viterbi import align, force_align
from annotation.confidence.errors import ErrorProbabilities
from annotation.confidence.windows import HEAD, TAIL
from annotation.segmentation.cuts import with_skips
from annotation.tagging.clustering import cluster
from annotation.tagging.likeness import WIDTH, as_voices
from g2p.tokens import Break

WORDS = 6  # in a sentence


def sentences(count, rng):
    def word():
        return tuple(int(unit) for unit in rng.choice(np.arange(1, len(UNITS)), rng.integers(3, 8), replace=False))

    return [[word() for _ in range(WORDS)] for _ in range(count)]


def slots_of(text):
    return [
        Slot((Choice(word),), Break.SENTENCE * (at == WORDS - 1))
        for sentence in text
        for at, word in enumerate(sentence)
    ]


def planted(said, rng, errors=0.0):
    """Scores with a spike every third frame and a pause after each sentence, and the frame of each word."""
    best, starts = [0] * 10, []
    for sentence in said:
        for word in sentence:
            starts.append(len(best))
            best += [unit for spike in word for unit in (spike, 0, 0)]
        best += [0] * 25
    scores = np.full((len(best), len(UNITS)), -10, np.float32)
    scores[np.arange(len(best)), best] = 0
    for frame in np.flatnonzero((np.array(best) > 0) & (rng.random(len(best)) < errors)):
        scores[frame, [best[frame], rng.integers(1, len(UNITS))]] = -3, 0
    return scores, starts


def found(scores, slots):
    return [(word.slot, word.start) for word in align(scores, np.ones(len(scores), np.float32), slots)]


@pytest.mark.parametrize("seed", range(8))
def test_words_are_found_among_adverts_unsaid_lines_and_recognition_errors(seed):
    rng = np.random.default_rng(seed)
    text, adverts = sentences(30, rng), sentences(12, rng)
    order = [at for at in range(30) if at % 7 != 3]
    scores, starts = planted([text[at] for at in order[:10]] + adverts + [text[at] for at in order[10:]], rng, 0.2)
    del starts[10 * WORDS : 22 * WORDS]
    assert found(scores, slots_of(text)) == list(
        zip([at * WORDS + word for at in order for word in range(WORDS)], starts, strict=True)
    )


@pytest.mark.parametrize(
    "order", [[*range(20, 30), *range(10), *range(10, 20)], [12, 25, *range(30)], [*range(14, 18)]]
)
def test_stories_in_another_order_headlines_said_twice_and_an_excerpt(order):
    rng = np.random.default_rng(1)
    text = sentences(30, rng)
    scores, starts = planted([text[at] for at in order], rng, 0.1)
    assert found(scores, slots_of(text)) == list(
        zip([at * WORDS + word for at in order for word in range(WORDS)], starts, strict=True)
    )


def test_the_text_of_another_programme_is_not_found():
    rng = np.random.default_rng(2)
    assert found(planted(sentences(40, rng), rng)[0], slots_of(sentences(40, rng))) == []


def test_the_choice_that_was_said_wins_over_a_likelier_one():
    scores, _ = planted([[(1, 2, 3), (7, 8, 9), (4, 5, 6)]], np.random.default_rng(0))
    slots = [
        Slot((Choice((1, 2, 3)),)),
        Slot((Choice((10, 11)), Choice((7, 8, 9), 1.0))),
        Slot((Choice((4, 5, 6)),), Break.SENTENCE),
    ]
    assert [word.choice for word in align(scores, np.ones(len(scores), np.float32), slots)] == [0, 1, 0]


@given(st.integers(0, 1000), st.integers(1, 60))
def test_trusted_text_is_placed_whole_and_in_order_if_there_is_room(seed, frames):
    rng = np.random.default_rng(seed)
    slots = slots_of(sentences(1, rng))
    scores = np.log(rng.dirichlet(np.ones(len(UNITS)), frames)).astype(np.float32)
    aligned = force_align(scores, np.ones(frames, np.float32), slots)
    starts = [int(start) for word in aligned for start in word.starts]
    assert starts == sorted(set(starts))
    assert (len(aligned) == WORDS) == (frames >= sum(len(slot.choices[0].units) for slot in slots))


@given(st.integers(0, 1000), st.lists(st.integers(1, 2), max_size=3))
def test_the_likelihood_is_the_sum_over_every_path(seed, units):
    probs = np.random.default_rng(seed).dirichlet(np.ones(3), 5).astype(np.float32)
    paths = [
        path for path in itertools.product(range(3), repeat=5) if [u for u, _ in itertools.groupby(path) if u] == units
    ]
    assert ctc_log_likelihood(probs, np.array(units, np.int32)) == pytest.approx(
        np.log(sum(probs[range(5), path].prod() for path in paths)), abs=1e-4
    )


def test_a_phone_that_the_inventory_lacks_takes_a_near_one():
    assert [[UNITS[unit] for unit in units_of(ipa)] for ipa in ("t͡ʂ", "aː", "aɪ", "ɓ")] == [
        ["tʃ"],
        ["a"],
        ["a", "i"],
        ["b"],
    ]


@given(st.integers(0, 1000))
def test_voices_are_grouped_without_knowing_their_number(seed):
    rng = np.random.default_rng(seed)
    speakers = rng.integers(5, size=40)
    vectors = rng.standard_normal((5, WIDTH))[speakers] + 0.7 * rng.standard_normal((40, WIDTH))
    voices = as_voices(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), rng.uniform(2, 8, 40))
    groups = cluster(voices, np.full(40, 2.0), [0] * 40)
    assert len(set(zip(groups, speakers, strict=True))) == len(set(groups)) == len(set(speakers))


@pytest.mark.parametrize(
    ("missing", "tail", "head"),
    [
        ((5, 6), 1, 0),
        ((5, 12), 1, 0),
        ((6, 13), 0, 1),
        ((6, 12), 0, 0),
        ((2, 12), 1, 0),
        ((2, 3), 1, 1),
        ((1, 5), 0, 0),
    ],
)
def test_words_missing_at_the_edge_of_a_sentence_leave_the_rest_in_doubt(missing, tail, head):
    rng = np.random.default_rng(0)
    text, (first, stop) = sentences(3, rng), missing
    slots, (scores, _) = slots_of(text), planted(text, rng)
    level = np.ones(len(scores), np.float32)
    aligned = [word for word in force_align(scores, level, slots) if not first <= word.slot < stop]
    alignment = Alignment(FramePosteriors(scores, level, level, level < 0), slots, aligned)
    gaps = with_skips(ErrorProbabilities(np.zeros(len(aligned)), np.zeros((len(aligned) + 1, 3))), alignment).gaps
    assert (gaps[first, TAIL], gaps[first, HEAD]) == (tail, head)


@pytest.mark.parametrize(
    ("opening", "before", "after", "error_prob"),
    [
        ((1, 2, 3), 30, Break.NONE, 1),
        ((1, 2, 3), 30, Break.CLAUSE, 0),
        ((1, 2, 3, 14, 15, 16), 30, Break.NONE, 0),
        ((1, 2, 3, 14, 15, 16), 0, Break.NONE, 1),
    ],
)
def test_a_first_word_that_is_short_or_runs_on_from_the_last_sentence_is_not_cut_from_its_own(
    opening, before, after, error_prob
):
    words = [(20, 21, 22, 23, 24), opening, (4, 5, 6, 7, 8), (9, 10, 11, 12, 13)]
    ends = (Break.SENTENCE, after, Break.NONE, Break.SENTENCE)
    slots = [Slot((Choice(word),), end) for word, end in zip(words, ends, strict=True)]
    scores, starts = planted([words], np.random.default_rng(0))
    scores = np.insert(scores, [starts[1]] * before + [starts[2]] * 40, scores[0], 0)
    level = np.ones(len(scores), np.float32)
    alignment = Alignment(FramePosteriors(scores, level, level, level < 0), slots, force_align(scores, level, slots))
    gaps = with_skips(ErrorProbabilities(np.zeros(4), np.zeros((5, 3))), alignment).gaps
    assert (gaps[2, TAIL], gaps[2, HEAD]) == (error_prob, error_prob)
