from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from g2p.data import read_rows
from g2p.language import get_language

TURKISH = get_language("tr")
CASES = read_rows(Path(__file__).with_name("turkish_cases.tsv"))
SMALL = dict(
    zip(["sıfır", "bir", "iki", "üç", "dört", "beş", "altı", "yedi", "sekiz", "dokuz"], range(10), strict=True)
)
SMALL |= dict(
    zip(
        ["on", "yirmi", "otuz", "kırk", "elli", "altmış", "yetmiş", "seksen", "doksan"], range(10, 100, 10), strict=True
    )
)
LARGE = {"bin": 10**3, "milyon": 10**6, "milyar": 10**9, "trilyon": 10**12}


def value_of(words):
    total = group = 0
    for word in words.split():
        if word in LARGE:
            total, group = total + (group or 1) * LARGE[word], 0
        else:
            group = (group or 1) * 100 if word == "yüz" else group + SMALL[word]
    return total + group


@given(st.integers(0, 10**15 - 1) | st.integers(0, 20_000) | st.integers(0, 9999).map(lambda n: 1000 * n))
def test_a_spelled_number_reads_back_to_its_value(number):
    said = TURKISH.normalize(f"{number:,}".replace(",", "."))
    assert value_of(said) == number
    assert "bir yüz" not in said and not said.startswith("bir bin")


def test_the_table_covers_enough():
    assert len(CASES) >= 150


@pytest.mark.parametrize(("written", "said"), CASES)
def test_written_forms_are_read_aloud(written, said):
    assert TURKISH.normalize(written) == said


@pytest.mark.parametrize(
    ("written", "other"),
    [
        ("2,5", "iki buçuk"),
        ("2,5'e", "iki buçuğa"),
        ("19.30", "yedi buçuk"),
        ("50 TL", "elli te le"),
        ("ABD", "amerika"),
        ("AB'ye", "avrupa birliğine"),
        ("TBMM'de", "türkiye büyük millet meclisinde"),
        ("50 TL'ye", "elli türk lirasına"),
        ("305'te", "üç sıfır beşte"),
        ("MİT'in", "me i tenin"),
    ],
)
def test_other_readings_are_offered_to_the_aligner(written, other):
    assert tuple(other.split()) in TURKISH.tokenise(written)[0].readings[1:]


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("kedi", "c e d i"), ("kadın", "k a d 1 n"), ("gül", "gj y l"), ("okul", "o k u 5"), ("ekmek", "e c m e c"),
        ("kâr", "c a r"), ("dükkân", "d y c c a n"), ("millî", "m i l l i:"), ("dağ", "d a:"),
        ("eğitim", "e j i t i m"),
        ("soğuk", "s o u k"), ("öğretmen", "2: r e t m e n"), ("memur", "m e: m u r"),
        ("memurlardan", "m e: m u r 5 a r d a n"),
        ("hayat", "h a j a t"), ("hayatı", "h a j a: t 1"), ("hayatlar", "h a j a t 5 a r"), ("hesabı", "h e s a: b 1"),
        ("alkol", "a l k o l"), ("tbmm", "t e b e m e m e"), ("washington", "v a S i n c t o n"),
        ("jandarma", "Z a n d a r m a"),
        ("halı", "h a 5 1"),
        ("hali", "h a: l i"),
        ("alan", "a 5 a n"),
        ("kazandı", "k a z a n d 1"),
        ("sinema", "s i n e m a"),
        ("kiraz", "c i r a z"),
        ("valiz", "v a l i z"),
        ("aslan", "a s 5 a n"),
        ("atıldı", "a t 1 5 d 1"),
        ("sahibi", "s a: h i b i"),
        ("kalbi", "k a l b i"),
        ("ilaç", "i l a tS"),
    ],
)  # fmt: skip
def test_pronunciations(word, phones):
    assert TURKISH.pronounce([word])[word][0] == phones


def test_soft_g_has_a_variant_in_which_it_sounds():
    assert TURKISH.pronounce(["dağ"])["dağ"] == ["d a:", "d a G"]


def test_a_loan_does_not_lend_its_long_vowel_to_a_word_that_only_starts_like_it():
    assert TURKISH.pronounce(["zatürre"])["zatürre"] == ["z a t y r r e"]
