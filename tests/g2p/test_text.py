import itertools
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st

from g2p.language import get_language
from g2p.phones import triphones
from g2p.tokens import Break
from tests import needs

PIECES = [
    *"0123456789.,:/-'%$ \n()*~",
    " ",
    " ",
    "12",
    "1990",
    "XIV",
    "I",
    "km",
    "zł",
    "TL",
    "r.",
    "w",
    "ve",
    "lat",
    "da",
    "ABD",
    "#fil#",
    "Dr.",
    "maja",
]


@pytest.mark.parametrize("lang", ["tr", "pl"])
@given(text=st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_read_in_order_with_no_digit_left_and_only_phones_of_the_set(lang, text):
    language = get_language(lang)
    tokens = language.tokenise(text)
    edges = [edge for token in tokens for edge in (token.start, token.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    words = [word for token in tokens for reading in token.readings for word in reading]
    assert not set("".join(words)) & set("0123456789") or not text.isascii()
    assert {phone for variants in language.pronounce(words).values() for v in variants for phone in v.split()} <= set(
        language.phones
    )


@pytest.mark.parametrize(
    ("lang", "text", "sentences"),
    [
        (
            "pl",
            "Mieszka przy ul. Długiej od 2005 r. Ma m.in. psa. Tak!",
            ["Mieszka przy ul. Długiej od 2005 r.", "Ma m.in. psa.", "Tak!"],
        ),
        ("pl", "W 2005 r. zajął 3. miejsce. Brawo.", ["W 2005 r. zajął 3. miejsce.", "Brawo."]),
        (
            "tr",
            "Dr. Kaya 3. sırada. Fiyat 1.250,75 TL. Bitti.",
            ["Dr. Kaya 3. sırada.", "Fiyat 1.250,75 TL.", "Bitti."],
        ),
    ],
)
def test_sentences_end_at_full_stops_and_not_at_abbreviations_or_ordinals(lang, text, sentences):
    ends = [0] + [token.end for token in get_language(lang).tokenise(text) if token.after == Break.SENTENCE]
    assert [text[start:end].strip() for start, end in itertools.pairwise(ends)] == sentences


def test_marks_and_broken_words_are_kept_and_get_no_pronunciation():
    polish = get_language("pl")
    said = polish.normalize("[fil] yyy No <disfluency> *tak, ** dob~ ~rze #SPK#")
    assert said == "#fil# #fil# no #fil# *tak ** dob~ ~rze #spk#"
    assert [word for word, variants in polish.pronounce(said.split()).items() if variants] == ["no"]


def test_triphones_cross_words_and_have_silence_at_the_edges():
    assert triphones(["t", "a", "k"]) == ["sil-t+a", "t-a+k", "a-k+sil"]


def test_another_language_goes_through_epitran_which_may_drop_nothing():
    needs.module("epitran")
    assert get_language("ro").pronounce(["cer", "12", "да"]) == {"cer": ["tS e r"], "12": [], "да": []}


def test_another_language_keeps_the_apostrophes_of_its_spelling():
    assert get_language("en").normalize("Don’t say 'no'.") == "don't say no"


def test_normalize_gives_a_line_for_each_line(cli):
    assert cli("normalize", "--lang", "tr", input="%5'i\n\nIŞIK\n").stdout == "yüzde beşi\n\nışık\n"


def test_g2p_takes_words_as_they_are_written_and_a_lexicon_wins(cli, tmp_path):
    (tmp_path / "own.txt").write_text("Kot\tk ɔ t ɛ\n", encoding="utf-8")
    assert cli("g2p", "--lang", "pl", "--lexicon", tmp_path / "own.txt", input="Kot\n100\n").stdout.startswith(
        "Kot\tk o t e\n100\ts t o\n"
    )
    assert cli("g2p", "--lang", "tr", "--alphabet", "ipa", input="Çiçek").stdout == "Çiçek\tt͡ʃ i t͡ʃ e c\n"
    assert "да" in cli("g2p", "--lang", "pl", input="да", status=1).stderr


def test_help_and_g2p_do_not_load_torch():
    code = (
        "import sys; from corpus_tools.cli import corpus; corpus(['g2p', '--lang', 'pl'], "
        "standalone_mode=False); print(sorted({'torch', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run(
        [sys.executable, "-c", code], input="kot", capture_output=True, text=True, check=True
    ).stdout.endswith("[]\n")


def test_the_rules_keep_their_scores_on_the_public_tables():
    needs.shared("data")
    from benchmarks.text import number_score, pronunciation_score

    assert pronunciation_score("pl")["strict"] <= 1.0
    turkish = pronunciation_score("tr")
    assert turkish["strict"] <= 16 and turkish["loose"] <= 4.0  # loose is short of its aim of 3.0; see the benchmarks
    assert number_score() >= 80
