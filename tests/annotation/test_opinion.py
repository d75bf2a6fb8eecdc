"""The parts of the second opinion that need no recogniser."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from annotation.alignment.text import prepare_text
from annotation.confidence.classifiers import VERIFIER, load_classifiers, log_odds
from annotation.confidence.features import WordFeatures
from annotation.opinion.compare import ChoiceFeatures, Comparison, Reading
from annotation.opinion.differences import Spelled, paired
from annotation.opinion.excerpts import Excerpt, excerpts_of
from annotation.opinion.recognise import parted_at_skip
from annotation.segmentation.spelling import Spelling
from annotation.transcripts.cues import Cue, Transcript
from g2p.identify import is_foreign, likely_language, sample_of
from g2p.language import get_language
from schemas.clock import Span
from schemas.errors import ModelError


def reading(text):
    """Words are parted by spaces, and a word's other spellings by bars."""
    return [Spelled(word.rstrip(".").split("|"), word.endswith(".")) for word in text.split()]


@pytest.mark.parametrize(
    ("written", "recognised", "expected"),
    [
        ("nie ma go", "niema go", []),
        ("bin dokuz yüz yılında", "ondokuz|bindokuzyüz yılında", []),
        ("do domu", "aż do domu", [("", "aż")]),
        ("domu", "w domu", [("", "w")]),
        ("wielkie drzewo rośnie", "ogromne dżewo rośnie", [("wielkie", "ogromne"), ("drzewo", "dżewo")]),
        ("kabul edildi", "kabulledildi", [("kabul edildi", "kabulledildi")]),
        ("ma auto. jest nowe", "ma samochód. ono jest nowe", [("auto.", "samochód."), ("", "ono")]),
        ("tak. nie", "tak. a to reklama. ale nie", [("", "a to reklama."), ("", "ale")]),
    ],
)
def test_differences_are_as_small_as_can_be_decided_and_stay_within_a_sentence(written, recognised, expected):
    pairs = [pair for pair in paired(reading(written), reading(recognised)) if not pair.agrees]
    found = [(" ".join(written.split()[a.slice]), " ".join(recognised.split()[b.slice])) for a, b, _ in pairs]
    assert found == expected


WORDS = st.lists(st.sampled_from(["a", "ab", "abc.", "b", "bc", "c.", "cab", "abcab"]), max_size=12).map(" ".join)


@given(WORDS, WORDS)
def test_pairs_cover_both_readings_in_order_and_agree_only_in_the_same_letters(one, other):
    sides = reading(one), reading(other)
    pairs = paired(*sides)
    for side, words in enumerate(sides):
        assert [at for pair in pairs for at in range(*pair[side])] == list(range(len(words)))
    for pair in pairs:
        left, right = (
            "".join(word.spellings[0] for word in words[span.slice]) for words, span in zip(sides, pair, strict=False)
        )
        assert left == right or not pair.agrees


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 900), st.booleans()), max_size=12))
def test_excerpts_hold_each_wanted_frame_once_and_no_other_segment(parts):
    segments, clock = [], 0
    for pause, length, wanted in parts:
        segments.append((Span(clock + pause, clock := clock + pause + length), wanted))
    excerpts = excerpts_of(segments, np.random.default_rng(clock).random(clock + 5, np.float32), 400)
    frames = [int(frame) for excerpt in excerpts for frame in excerpt.frames]
    assert all(len(excerpt.frames) <= 400 for excerpt in excerpts) and all(a < b for a, b in pairwise(frames))
    for span, wanted in segments:
        assert len(set(range(*span)).intersection(frames)) == span.length * wanted


def test_the_verifier_keeps_the_names_of_its_features_and_refuses_others():
    assert load_classifiers(VERIFIER)["word"].features == WordFeatures._fields
    with pytest.raises(ModelError, match="other features"):
        log_odds("word", [ChoiceFeatures(*[0.0] * len(ChoiceFeatures._fields))])


@pytest.mark.parametrize(
    ("lang", "words", "others"),
    [
        ("pl", "zachowywał chciałbyś warszawie kowalskiej", "zachowywył dżewo spowolił"),
        ("tr", "evlerimizdekiler köyümüze gelmiyorsan hâlâ ankarada okuluymuşuz", "evlarimiz kabulledildi gelmiyorsen"),
    ],
)
def test_the_dictionary_has_inflected_words_and_lacks_near_misses(lang, words, others):
    language = get_language(lang)
    assert [word for word in f"{words} {others}".split() if language.lacks(word)] == others.split()
    assert not language.with_lexicon({others.split()[0]: ["a"]}).lacks(others.split()[0])


def test_a_capital_is_a_sign_of_a_name_only_in_a_well_spelled_transcript():
    def names(text):
        return Spelling(prepare_text(Transcript([Cue(text)]), get_language("pl")), get_language("pl")).names

    assert {"zrwenkowski", "tadicza"} <= names("Zrwenkowski spotkał dziś Tadicza.")
    assert names("Zrwenkowski spotkył dziś Tadicza.") == set()
    assert names("ZRWENKOWSKI SPOTKAŁ DZIŚ TADICZA.") == set()


def test_another_language_is_told_from_a_text_that_has_only_lost_its_diacritics():
    polish = "Wczoraj wieczorem prezydent podpisał ustawę, która zmienia zasady płacenia podatków przez rolników."
    turkish = (
        "Cumhurbaskani dun aksam ciftcilerin vergi odeme kurallarini degistiren yeni yasayi imzaladi ve halka konustu."
    )
    assert is_foreign(sample_of([polish]), get_language("tr")) and likely_language(sample_of([polish])) == "pl"
    assert not is_foreign(sample_of([turkish]), get_language("tr"))
    assert not is_foreign(sample_of(["Dzień dobry."]), get_language("tr"))


@pytest.mark.parametrize(
    ("recognised", "heard", "parts"),
    [(0, range(15), [1, 2]), (4, range(15), []), (0, range(8), [])],
    ids=["skipped", "reworded", "not said"],
)
def test_an_excerpt_is_asked_again_in_two_only_where_heard_words_were_skipped(recognised, heard, parts):
    """Three sentences of five words, of which the recogniser has so many for the second, and all of the others."""
    excerpt, written = Excerpt([Span(0, 50), Span(50, 100), Span(100, 150)]), [Reading(None, 0, at) for at in range(15)]
    pairs = [
        SimpleNamespace(written=Span(5 * at, 5 * at + 5), recognised=Span(0, count), agrees=at != 1)
        for at, count in enumerate([5, recognised, 5])
    ]
    found = parted_at_skip(Comparison(excerpt, written, [], [], [], pairs, {}), {at: 10 * at + 5 for at in heard})
    assert [len(part.spans) for part in found] == parts
