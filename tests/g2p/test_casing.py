"""Capitals and punctuation go from a written text to the words that were said. The examples are model-written."""

import itertools

import pytest
from hypothesis import given, strategies as st
from rapidfuzz.distance import Levenshtein

from g2p.casing import with_case
from g2p.language import get_language
from g2p.readings import closest


@pytest.mark.parametrize(
    ("lang", "written", "said", "cased"),
    [
        ("pl", "Dobry wieczór, Anno!", "dobry wieczór anno", "Dobry wieczór, Anno!"),
        ("pl", "Dobry wieczór.", "dobry wieczór państwu", "Dobry wieczór państwu."),
        ("pl", "Pada deszcz.", "dziś pada deszcz", "Dziś pada deszcz."),
        ("pl", "Dziś pada już deszcz, prawda?", "pada deszcz", "Pada deszcz?"),
        (
            "pl",
            "Prof. Lis ma 5 kotów, tj. dużo.",
            "profesor lis ma pięć kotów to jest dużo",
            "Profesor Lis ma pięć kotów, to jest dużo.",
        ),
        ("pl", "- 20 osób z PKO – tak.", "dwadzieścia osób z pe ka o tak", "Dwadzieścia osób z PKO – tak."),
        ("pl", "Flaga „biało-czerwona” wisi.", "flaga biało czerwona wisi", "Flaga „biało-czerwona” wisi."),
        ("pl", "Byłem w Krakowie. Padało.", "byłam w krakowie padało", "Byłam w Krakowie. Padało."),
        ("pl", "i poszedł dalej,", "i pobiegł dalej", "i pobiegł dalej,"),
        (
            "tr",
            "İstanbul'da 1990'da doğdu.",
            "istanbulda bin dokuz yüz doksanda doğdu",
            "İstanbul'da bin dokuz yüz doksanda doğdu.",
        ),
        ("tr", "İYİ AKŞAMLAR. IŞIK YOK.", "iyi akşamlar ışık yok", "İyi akşamlar. Işık yok."),
        ("tr", "Kişi geldi.", "iki kişi geldi", "İki kişi geldi."),
        (
            "pl",
            "Stary Most ma 2 lata, a stary most sto.",
            "stary most ma dwa lata a stary most sto",
            "Stary Most ma dwa lata, a stary most sto.",
        ),
        ("pl", "Widzę Marka często.", "widzę go często", "Widzę go często."),
        ("pl", "Wiem dobrze, że: „to jest złe”.", "wiem że jest złe", "Wiem, że: „jest złe”."),
        ("pl", "Ma 5 kotów , tak #fil#.", "ma pięć kotów tak", "Ma pięć kotów, tak."),
        ("pl", "DUDA BYŁ W USA. POTEM WRÓCIŁ.", "duda był w u es a potem wrócił", "Duda był w USA. Potem wrócił."),
        ("tr", "IŞIK EVE GİTTİ. İYİ OLDU.", "ışık eve gitti iyi oldu", "Işık eve gitti. İyi oldu."),
        ("pl", "", "bez tekstu", "bez tekstu"),
    ],
)
def test_the_words_that_were_said_get_the_capitals_and_punctuation(lang, written, said, cased):
    language = get_language(lang)
    assert with_case(said.split(), written, language) == cased == with_case(said.split(), cased, language)


def test_a_name_that_the_subtitle_lacks_takes_its_capital_from_the_hint():
    found = with_case(["wrócił", "do", "gdańska"], "Wrócił.", get_language("pl"), "wrócił do Gdańska")
    assert found == "Wrócił do Gdańska."


WORDS = st.lists(st.sampled_from(["ala", "ma", "kota", "psa"]), max_size=6)


@given(WORDS, st.lists(st.sampled_from(["Ala", "ma,", "kota.", "„Psa”", "5", "–", "np.", "#fil#", "a-b"]), max_size=7))
def test_the_cased_text_has_exactly_the_words_that_were_said(said, written):
    language = get_language("pl")
    assert language.normalize(with_case(said, " ".join(written), language)).split() == said


@given(st.lists(st.lists(WORDS.map(lambda words: words[:2]), min_size=1, max_size=3), max_size=4), WORDS)
def test_the_closest_readings_are_as_close_as_any(tokens, words):
    def distance(chosen):
        return Levenshtein.distance([word for at, one in enumerate(chosen) for word in tokens[at][one]], words)

    every = itertools.product(*(range(len(choices)) for choices in tokens))
    assert distance(closest(tokens, words)) == min(map(distance, every))
