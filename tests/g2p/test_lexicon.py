import json

import pytest
from hypothesis import given, strategies as st

from g2p.language import get_language
from g2p.lexicon.check import Usage, check_lexicon, fix_lexicon
from g2p.lexicon.formats import WRITERS, Entry, Layout, parse_lexicon, read_lexicon
from schemas.tables import parse_own_table
from schemas.text import read_text
from tests import needs

POLISH = get_language("pl")
GOOD = "kot\tk o t\nkot\tk o d\npies\tp j e s\nżaba\tZ a b a\nręka\tr e N k a\ndom\td o m\n"


def findings(text, usage=None):
    return [(f.line, f.rule, f.severity, f.suggestion) for f in check_lexicon(parse_lexicon(text), POLISH, usage)]


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_reads_back_even_where_phones_are_digits(kind, tmp_path):
    entries = [
        Entry("ılık", "1 5 1 k", 3, 0.75),
        Entry("ılık", "1 l 1 k", 3, 0.25),
        Entry("ön", "2 n", 1, 1.0),
        Entry("ı", "1", 2, 1.0),
    ]
    (path := tmp_path / WRITERS[kind][0]).write_text(WRITERS[kind][1](entries), encoding="utf-8")
    assert [(e.word, e.phones) for e in read_lexicon(path, get_language("tr"))] == [(e.word, e.phones) for e in entries]


@pytest.mark.parametrize(
    "text",
    [
        "kot;k o t\r\nżaba;Z a b a\r\n",
        "Moja lista\n\nWord,Phones\nkot,k o t\n,\nżaba,Z a b a\n",
        "KOT  k o t\nŻABA  Z a b a",
        "kot\tkɔt\nżaba\tˈʐa.ba\n",
        '"kot","k o t"\n"żaba","Z a b a"\n',
        "kot\t/k o t/\nżaba\t/Z a b a/\n",
        "Hasło;Transkrypcja;Uwagi\nkot;k o t;zwierzę\nżaba;Z a b a;\n",
        "SÖZCÜK,OKUNUŞU,SIKLIK\nkot,k o t,3\nżaba,Z a b a,1\n",
        "kot k o t # zwierzę\nżaba Z a b a\n",
        "sep=;\nkot;k o t\nżaba;Z a b a\n",
        "kot\tk o t\t5\nżaba\tZ a b a\t3\n",
    ],
)
def test_a_lexicon_as_people_save_it_gives_the_same_entries(text, tmp_path):
    (tmp_path / "own").write_bytes(text.encode("utf-16"))
    assert [(e.word, e.phones) for e in read_lexicon(tmp_path / "own", POLISH)] == [
        ("kot", "k o t"),
        ("żaba", "Z a b a"),
    ]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("pl-kaldi-lexiconp-head.txt", 400),
        ("tr-mfa-ipa-head.dict", 400),
        ("en-mfa-probabilities.dict", 344),
        ("en-cmudict-head.txt", 344),
    ],
)
def test_real_lexicons_are_read_whole(name, count):
    entries = parse_lexicon(read_text(needs.shared("data/formats/lexicon") / name)).entries
    assert len(entries) == count
    assert all(entry.phones and not entry.phones[0].isdigit() and not entry.word.endswith("1)") for entry in entries)


def test_a_title_and_lines_of_odd_spaces_are_no_entries():
    file = parse_lexicon("Słownik wymowy\n\nkot\tk o t\n\x0c\u00a0\nala\ta l a\n")
    assert [(entry.word, entry.line) for entry in file.entries] == [("kot", 3), ("ala", 5)]


def test_a_good_lexicon_has_no_findings():
    assert findings(GOOD) == []


@pytest.mark.parametrize("between", [", ", "; ", " | ", " / "])
def test_variants_may_share_a_cell(between):
    assert [entry.phones for entry in parse_lexicon(f"kot\tk o t{between}k o d\n").entries] == ["k o t", "k o d"]


def test_fix_does_not_take_spelling_for_phones():
    text = f"{GOOD}żuk\tż u k\tzwierzę\n"
    assert fix_lexicon(parse_lexicon(text), POLISH) == text


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("szum\tsh u m", ("unknown-symbol", "error", "S u m")),
        ("szum\tSum", ("unknown-symbol", "error", "S u m")),
        ('szuma\t"S u . m a', ("unknown-symbol", "error", "S u m a")),
        ("żuk\tż u k", ("unknown-symbol", "error", "Z u k")),
        ("szum\tʂ u m", ("alphabet", "error", "S u m")),
        ("szum\t", ("empty", "error", "S u m")),
        ("dom\td o m", ("duplicate", "warning", "delete the entry")),
        ("szum \tS u  m", ("stray-space", "warning", "szum\tS u m")),
        ("kоń\tk o n'", ("look-alike", "error", "koń")),
        ("kon\u0301\tk o n'", ("unicode", "warning", "koń")),
        ("Żaba\tZ a b a", ("case", "warning", "żaba")),
        ("wódka\tv u d k a", ("impossible-sequence", "warning", "v u t k a")),
        ("lampa\tl a m k a", ("far-from-rules", "warning", "l a m p a")),
    ],
)
def test_each_kind_of_fault_is_found_at_its_line(line, found):
    assert findings(f"{GOOD}{line}\n") == [(7, *found)]


def test_a_corpus_shows_missing_unused_miscounted_and_contradicted_words():
    usage = Usage({"kot": 2, "dom": 1, "las": 4}, {"kot": 2, "dom": 4, "las": 4}, {"dom": ["t o n"] * 3})
    assert findings("kot\t5\tk o t\npies\t1\tp j e s\ndom\t1\td o m\n", usage) == [
        (1, "count", "warning", "2"), (2, "unused", "warning", None), (3, "contradicted", "warning", "t o n"),
        (None, "missing", "error", "l a s"),
    ]  # fmt: skip


def test_fix_corrects_only_what_is_safe_and_never_overwrites(cli, tmp_path):
    (path := tmp_path / "own.tsv").write_text(GOOD + "dom\td o m\nkоń \tk ɔ  ɲ\nszum\tsh u m\n", encoding="utf-8")
    found = cli("lexicon", "check", path, "--lang", "pl", "--json", "--fix", tmp_path / "new.tsv", status=1).json()
    assert {"line", "word", "rule", "severity", "message", "suggestion"} == set(found[0])
    assert (tmp_path / "new.tsv").read_text(encoding="utf-8") == GOOD + "koń\tk o n'\nszum\tsh u m\n"
    assert "already exists" in cli("lexicon", "check", path, "--lang", "pl", "--fix", path, status=1).stderr


@given(st.text(alphabet="ab ż\t\n;,1.0[]()ʂ\"'#", max_size=60))
def test_any_text_can_be_checked_and_fixed(text):
    file = parse_lexicon(text)
    assert all(1 <= finding.line <= len(file.lines) for finding in check_lexicon(file, get_language("tr")))
    assert fix_lexicon(file, POLISH).count("\n") <= len(file.lines)


def test_build_counts_words_and_phones_and_says_who_made_each_entry(cli, tmp_path):
    (tmp_path / "text.txt").write_text("Ala ma 2 koty. #fil# *ma Ala ma~", encoding="utf-8")
    (tmp_path / "own.txt").write_text("ala a l l a\nzero z e r o\n", encoding="utf-8")
    cli(
        "lexicon",
        "build",
        tmp_path / "text.txt",
        "--lang",
        "pl",
        "-o",
        tmp_path / "out",
        "--merge",
        tmp_path / "own.txt",
        "--format",
        "speecon",
    )
    lexicon, contexts = (
        parse_own_table((tmp_path / "out" / name).read_text(encoding="utf-8"))
        for name in ("lexicon.tsv", "triphones.tsv")
    )
    assert [(row["word"], row["count"], row["source"]) for row in lexicon] == [
        ("ala", "2", "person"), ("dwa", "1", "rule"), ("koty", "1", "rule"), ("ma", "1", "rule"),
        ("zero", "0", "person"),
    ]  # fmt: skip
    assert {"triphone": "a-m+a", "count": "1", "within_words": "0"} in contexts
    assert {"triphone": "a-l+l", "count": "2", "within_words": "2"} in contexts
    assert "dZ" in json.loads((tmp_path / "out/coverage.json").read_text())["missing_phones"]
    assert (tmp_path / "out/lexicon.tbl").read_text(encoding="utf-8").startswith("ala\t2\ta l l a\n")


def test_a_lexicon_from_a_corpus_has_the_shares_that_were_heard_and_passes_its_own_check(cli, built_once, tmp_path):
    cli("lexicon", "build", built_once / "corpus", "-o", tmp_path)
    rows = [
        row for row in parse_own_table((tmp_path / "lexicon.tsv").read_text(encoding="utf-8")) if row["word"] == "most"
    ]
    words = [word for segment in cli("segments", built_once / "corpus", "--json").json() for word in segment["words"]]
    heard = [" ".join(phone["symbol"] for phone in word["phones"]) for word in words if word["text"] == "most"]
    expected = {phones: (heard.count(phones) + 0.5) / (len(heard) + 1) for phones in ("m o s t", "m o z d")}
    assert heard and {row["phones"]: float(row["probability"]) for row in rows} == pytest.approx(expected, abs=0.001)
    assert (
        cli("lexicon", "check", tmp_path / "lexicon.tsv", "--lang", "pl", "--corpus", built_once / "corpus").stdout
        == ""
    )


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("kot k o t, k o d\n", ()),
        ("5 kot k o t, k o d\n", ("count", "word", "phones")),
        ("kot,k o t,k o d\n", ()),
        ("k o t;kot\nk o d;kot\n", ("phones", "word")),
    ],
)
def test_spaces_may_part_the_columns_and_commas_the_variants(text, columns):
    entries = parse_lexicon(text, Layout(columns)).entries
    assert [(entry.word, entry.phones.strip()) for entry in entries] == [("kot", "k o t"), ("kot", "k o d")]
