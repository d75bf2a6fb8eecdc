"""Settling many segments from the shell."""

import pytest
from hypothesis import given, strategies as st

from corpus_tools import Corpus, Merge
from corpus_tools.review.changes import changes_between
from schemas.marks import spoken_words
from tests.corpus_tools.pages import DOUBT, change
from tests.made_up import add_recording

TOKENS = st.lists(st.sampled_from(["a", "b", "c", "#fil#"]), max_size=7).map(" ".join)


@given(TOKENS, TOKENS)
def test_refusing_every_change_gives_the_text_and_taking_all_the_suggestion_with_the_texts_marks(text, suggestion):
    stretches = changes_between(text, suggestion)
    taken = " ".join(old if new is None else new for old, new in stretches)
    assert " ".join(old for old, _ in stretches).split() == text.split()
    assert spoken_words(taken) == spoken_words(suggestion) and taken.count("#fil#") == text.count("#fil#")


@pytest.fixture
def doubts(built):
    """A corpus, and three of its segments as they are said. In the corpus each is in doubt and lacks its last word."""
    corpus = Corpus(built / "corpus")
    said = [(at, s) for at, s in enumerate(corpus.segments("all")) if s.status == "accepted" and len(s.words) > 5][:3]
    corpus.decide_all([s.id for s in corpus.segments("review")], "rejected")
    for at, s in said:
        change(corpus.folder, at, text=s.text.rpartition(" ")[0], words=s.words[:-1], suggestion=s.text, **DOUBT)
    return corpus, [segment for _, segment in said]


def now(corpus, segments):
    return [s for s in corpus.segments("all") if s.id in {segment.id for segment in segments}]


def test_suggestions_taken_by_a_filter_are_one_action_and_count_as_unchecked_repairs(cli, doubts):
    corpus, said = doubts
    before = now(corpus, said)
    assert [row["id"] for row in cli("segments", corpus.folder, "--cause", "doubt", "--json").json()] == [
        s.id for s in said
    ]
    cli("decide", corpus.folder, "--cause", "doubt", "--take-suggestions")
    assert [(s.text, s.status, s.origin, s.checked) for s in now(corpus, said)] == [
        (s.text, "accepted", "repaired", None) for s in said
    ]
    corpus.undo()
    assert now(corpus, said) == before
    cli("decide", corpus.folder, said[0].id, "--take-suggestions")
    assert now(corpus, said)[0].checked and "Give either" in cli("decide", corpus.folder, status=2).stderr


def test_a_listed_table_changes_only_what_was_edited_and_never_takes_back_a_later_decision(cli, doubts, tmp_path):
    corpus, said = doubts
    header, *rows = (
        line.split("\t") for line in cli("segments", corpus.folder, "--cause", "doubt").stdout.splitlines()
    )
    rows[0][header.index("text")], rows[1][header.index("status")] = said[0].written, "X"
    (table := tmp_path / "doubts.csv").write_text(
        "".join(";".join(f'"{c}"' for c in row) + "\r\n" for row in [header, *rows]), "cp1250"
    )
    corpus.decide(said[2].id, text=said[2].text)
    assert (
        "not stored" in cli("apply", corpus.folder, table, "--dry-run").stderr
        and now(corpus, said)[0].status == "review"
    )
    cli("apply", corpus.folder, table)
    settled = now(corpus, said)
    assert [s.status for s in settled] == ["accepted", "rejected", "accepted"]
    assert [spoken_words(s.text) for s in settled[::2]] == [spoken_words(s.text) for s in said[::2]]
    assert "0 changes" in cli("apply", corpus.folder, table).stderr and now(corpus, said) == settled


def test_a_bad_row_is_named_and_costs_only_itself(cli, doubts, tmp_path):
    corpus, said = doubts
    rows = [
        "id\ttext",
        "nobody\tnic",
        f"{said[0].id}\t{said[0].text}",
        f"{said[1].id}\tmój kot lubi ciepłe mleko i śpi",
    ]
    (tmp_path / "fixes.tsv").write_text("\n".join(rows), encoding="utf-8")
    problems = cli("apply", corpus.folder, tmp_path / "fixes.tsv", status=1).stderr
    assert "line 2: the corpus has no segment" in problems and "line 4" in problems and "--yes" in problems
    assert [s.status for s in now(corpus, said)] == ["accepted", "review", "review"]


def test_a_table_of_an_earlier_state_overrules_nothing_and_a_fresh_one_can_reverse_a_verdict(cli, tmp_path):
    add_recording(tmp_path / "c", "news", ["A"], ["ala ma kota"], **DOUBT)
    corpus, table = Corpus(tmp_path / "c"), tmp_path / "table.tsv"
    (segment,), listed = corpus.segments("all"), cli("segments", corpus.folder, "--status", "all").stdout
    corpus.decide(segment.id, "rejected")
    table.write_text(f"id\ttext\n{segment.id}\t{segment.text}\n")
    assert corpus.apply(table) == ([], [])
    table.write_text(listed.replace("review", "ok"))
    assert "changed since" in corpus.apply(table)[1][0] and corpus.segments("rejected")
    table.write_text(cli("segments", corpus.folder, "--status", "all").stdout.replace("\trejected\t", "\treview\t"))
    assert corpus.apply(table)[1] == [] and corpus.segments("review")
    table.write_text(cli("segments", corpus.folder, "--status", "all").stdout.replace("\treview\t", "\taccepted\t"))
    assert corpus.apply(table)[1] == [] and corpus.segments()[0].checked


def test_a_table_can_give_a_segment_back_to_its_speaker_or_to_review_and_outlasts_a_renaming(cli, tmp_path):
    add_recording(folder := tmp_path / "news", "day", ["Ewa", "Ewa"])

    def apply(listed, old, new):
        (tmp_path / "a.tsv").write_text(listed.replace(f"\t{old}\t", f"\t{new}\t", 1), encoding="utf-8")
        cli("apply", folder, tmp_path / "a.tsv")
        return [(segment.speaker, segment.status) for segment in Corpus(folder).segments("all")]

    stale = cli("segments", folder).stdout
    assert apply(stale, "Ewa", "Anna")[0] == ("Anna", "accepted")
    (tmp_path / "b.tsv").write_text(stale.replace("\tEwa\t", "\tJan\t", 1), encoding="utf-8")
    assert "changed since" in cli("apply", folder, tmp_path / "b.tsv", status=1).stderr
    assert apply(cli("segments", folder).stdout, "Anna", "Ewa")[0] == ("Ewa", "accepted")
    listed = cli("segments", folder).stdout
    Corpus(folder).name_speaker("Ewa", "Zofia")
    assert apply(listed, "accepted", "review") == [("Zofia", "review"), ("Zofia", "accepted")]
    assert not Corpus(folder).segments("review")[0].checked


def test_a_sampled_segment_that_has_to_be_merged_with_a_doubt_counts_as_wrong(tmp_path):
    add_recording(tmp_path, "day", ["Ewa", "Ewa"])
    change(tmp_path, 0, **DOUBT)
    (corpus := Corpus(tmp_path)).audit()
    corpus.edit(corpus.segments()[0].id, Merge(backward=True))
    assert (corpus.audit().checked, corpus.audit().wrong) == (1, 1)
