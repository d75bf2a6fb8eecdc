"""Other people's lexicons are read as they are, converted without silent loss, and compared."""

import pytest
from hypothesis import given, strategies as st

from corpus_tools import CorpusError, Layout, UsageError, compare_lexicons, convert_lexicon, pronounce
from corpus_tools.review.pronouncing import checked_phones
from g2p.language import get_language
from g2p.lexicon.formats import read_lexicon
from g2p.lexicon.phone_sets import named_set
from g2p.xsampa import from_ipa
from tests import needs

POLISH, TURKISH = get_language("pl"), get_language("tr")
THEIRS = "szyna\tsh y n a\nszum\tsh u m\nryba\tr y b a\nsyn\ts y n\nwoda\tw o d a\nwata\tw a t a\nwino\tw i n o\n"


def saved(tmp_path, text, name="a.dict"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("ipa", "language", "sampa"),
    [
        ("pʲ a s̪ ɛ k", POLISH, "p j a s e k"),
        ("pʲ i v ɔ", POLISH, "p i v o"),
        ("c ɛ d̪ ɨ", POLISH, "k j e d I"),
        ("n̪ a ʔ u k a", POLISH, "n a u k a"),
        ("p a j̃ s̪ c i", POLISH, "p a n' s k i"),
        ("v ɔ w̃ s", POLISH, "v o~ s"),
        ("a n̪ː e", TURKISH, "a n n e"),
        ("ʎ e ɾ aː ɟ ç", TURKISH, "l e r a: gj h"),
        ("d ü ş ü k", TURKISH, "d ü ş ü k"),
    ],
)
def test_ipa_keeps_every_sound_or_stays_as_it_is(ipa, language, sampa):
    assert from_ipa(ipa, language.phones) == sampa


@pytest.mark.parametrize("typed", ["d ü ş ü k", "a ç"])
def test_spelling_is_not_taken_for_phones(typed):
    with pytest.raises(UsageError, match="is not a phone"):
        checked_phones(typed, TURKISH)


@given(
    st.sampled_from([(POLISH, "ipa"), (POLISH, "clarin"), (POLISH, "htk"), (TURKISH, "ipa"), (TURKISH, "htk")]),
    st.data(),
)
def test_a_pronunciation_comes_back_from_each_set(chosen, data):
    language, name = chosen
    phones = data.draw(st.lists(st.sampled_from(sorted(language.phones.keys() - {"N"})), min_size=2, max_size=6))
    symbols = named_set(name, language)
    assert symbols.to_sampa(symbols.from_sampa(" ".join(phones), language), language).split() == phones


@pytest.mark.parametrize(("name", "lang"), [("pl-kaldi-lexiconp-head.txt", "pl"), ("tr-mfa-ipa-head.dict", "tr")])
def test_published_lexicons_have_no_unknown_symbol(cli, name, lang):
    found = cli("lexicon", "check", needs.shared("data/formats/lexicon") / name, "--lang", lang, "--json").json()
    assert "alphabet" in {finding["rule"] for finding in found}


def test_a_proposed_table_lets_a_lexicon_pass_its_check(cli, tmp_path):
    path = saved(tmp_path, THEIRS)
    assert "sh 2 (likely S)" in cli("lexicon", "check", path, "--lang", "pl", status=1).stderr
    table = cli("lexicon", "map", path, "--lang", "pl").stdout
    assert {tuple(line.split("\t")[:2]) for line in table.splitlines()[1:]} == {("sh", "S"), ("y", "I"), ("w", "v")}
    stated = ("--lang", "pl", "--phone-set", saved(tmp_path, table, "map.tsv"))
    assert "no faults found" in cli("lexicon", "check", path, *stated).stderr
    cli("lexicon", "convert", path, *stated, "-o", tmp_path / "ours.tsv")
    assert pronounce("szyna", "pl", lexicon=tmp_path / "ours.tsv") == {"szyna": ["S I n a"]}
    convert_lexicon(tmp_path / "ours.tsv", "pl", tmp_path / "back", tmp_path / "map.tsv", "cmudict")
    assert "szyna  sh y n a" in (tmp_path / "back").read_text("utf-8")


def test_a_conversion_says_what_it_no_longer_tells_apart(tmp_path):
    path = saved(tmp_path, "nauka\tn̪ a ʔ u k a\nbank\tb a ŋ k\nkoń\tk ɔ ɲ\n")
    assert convert_lexicon(path, "pl", tmp_path / "out", "clarin", "kaldi") == ["ʔ is dropped", "n̪ and ŋ become n"]
    assert "koń 1.000 k o ni\n" in (tmp_path / "out").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "columns"), [("k o t\tkot\n", ["phones", "word"]), ("1\tkot\tk o t\n", ["-", "word", "phones"])]
)
def test_another_order_of_columns_is_stated_and_not_guessed(tmp_path, text, columns):
    with pytest.raises(CorpusError, match="orders of columns"):
        read_lexicon(saved(tmp_path, text), POLISH)
    assert [(e.word, e.phones) for e in read_lexicon(tmp_path / "a.dict", POLISH, Layout(columns))] == [
        ("kot", "k o t")
    ]


def test_two_lexicons_are_compared_in_one_phone_set(tmp_path):
    first = saved(tmp_path, "kot\tk o t\nbank\tb a n k\nlas\tl a s\n", "first")
    found = compare_lexicons(first, saved(tmp_path, "kot\tk ɔ t̪\nbank\tb a ŋ k\ndom\td̪ ɔ m\n"), "pl")
    assert (found.only_first, found.only_second, found.agreeing, found.changes) == (
        ["las"],
        ["dom"],
        1,
        [("n", "N", 1)],
    )


@pytest.mark.parametrize(("kind", "name"), [("htk", "lexicon.dic"), ("mfa", "lexicon.dict")])
def test_no_phone_looks_like_a_number_to_htk_or_mfa(cli, tmp_path, kind, name):
    cli(
        "lexicon",
        "build",
        saved(tmp_path, "ılık ön", "a.txt"),
        "--lang",
        "tr",
        "--format",
        kind,
        "-o",
        tmp_path / "out",
    )
    lines = (tmp_path / "out" / name).read_text("utf-8").splitlines()
    assert [line.split()[2:] for line in lines] == [["v_2", "n"], ["v_1", "v_5", "v_1", "k"]]


def test_a_conversion_names_each_sound_and_entry_that_it_does_not_keep(tmp_path):
    (tmp_path / "a.dict").write_text("<unk>\tspn\nSaat\tsaʔat\nbanyo\tbaɲo\ngöz\tɟøz\n", encoding="utf-8")
    lost = "; ".join(convert_lexicon(tmp_path / "a.dict", "tr", tmp_path / "b.tsv"))
    assert all(part in lost for part in ("ʔ is dropped", "ɲ becomes n", "lower case", "<unk>")) and "ø" not in lost
