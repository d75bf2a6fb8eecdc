"""Every act of a person is in the history, and undoing it leaves the corpus as it was."""

import pytest

from corpus_tools import Corpus, CorpusError, UsageError
from corpus_tools.editing.actions import signature, undo_action
from corpus_tools.inputs.metadata import add_metadata
from corpus_tools.store.database import Store
from tests.made_up import add_recording

TEXTS = ["ala ma kota", "kot ma mleko", "mleko jest białe"]


@pytest.fixture
def news(tmp_path):
    add_recording(tmp_path, "monday", "ABA", TEXTS)
    return Corpus(tmp_path)


def state(corpus):
    with Store(corpus) as store:
        return corpus.segments("all"), store.recordings.all(), store.audit.result(), store.facts.speaker_metadata()


def describe(corpus):
    (table := corpus.folder / "table.tsv").write_text("recording\tspeaker\tnote\nmonday\t\tTVP\n\tA\tnewsreader\n")
    with Store(corpus) as store:
        add_metadata(store, table)


@pytest.mark.parametrize(
    ("act", "what"),
    [
        (lambda news: news.reserve("monday", "test"), "reserve monday for test"),
        (lambda news: news.remove_speaker("A"), "remove speaker A"),
        (lambda news: news.name_speaker("A", "Ala"), "rename A to Ala"),
        (lambda news: news.merge_speakers("A", "B"), "rename A to B"),
        (lambda news: news.audit(2), "draw an audit sample"),
        (describe, "add the metadata of table.tsv"),
    ],
)
def test_an_act_is_logged_and_undone_and_can_be_done_again(cli, news, act, what):
    before = state(news)
    act(news)
    assert state(news) != before and [row.what for row in news.history()] == [what]
    assert what in cli("history", news.folder, "--undo", 1).stdout and state(news) == before
    act(news)
    assert state(news) != before


def test_a_new_audit_is_undone_with_the_verdicts_of_the_old(news):
    news.audit(3)
    news.decide(news.segments()[0].id, "rejected")
    old = news.audit()
    assert news.audit(2, afresh=True).wrong == 0
    news.undo()
    assert news.audit() == old and (old.checked, old.wrong) == (1, 1)


def test_what_a_person_decided_in_a_reserved_recording_outlasts_the_reservation(news):
    news.reserve("monday", "test")
    news.decide(news.segments("review")[0].id, "rejected")
    news.undo(1)
    assert [segment.status for segment in news.segments("all")] == ["rejected", "accepted", "accepted"]


def test_a_reservation_stands_once_its_recording_is_released(news, tmp_path):
    add_recording(tmp_path, "tuesday", "CDE")
    news.reserve("monday", "test")
    news.decide(news.segments("review")[0].id)
    news.release(tmp_path / "release")
    with pytest.raises(UsageError, match="in a release"):
        news.undo(1)
    assert len(news.segments("review")) == 2


def test_no_other_undo_brings_a_removed_speaker_back(news):
    news.decide(news.segments()[0].id, "rejected")
    news.decide(news.segments()[0].id, "rejected")
    news.remove_speaker("A")
    with pytest.raises(CorpusError, match="was removed"):
        news.undo(1)
    with Store(news) as store:
        assert undo_action(store, None, signature(None), corpus_wide=False)[0] == "reject"
    assert [segment.speaker for segment in news.segments()] == ["B"]


def test_what_a_later_build_withdrew_waits_for_review_when_the_speaker_is_back(built):
    news = Corpus(built / "corpus")
    speaker = news.speakers()[0].speaker
    news.remove_speaker(speaker)
    news.build(built / "input", vad="webrtc")
    withdrawn = {segment.id for segment in news.segments("rejected") if segment.cause == "removed"}
    news.undo()
    assert withdrawn and withdrawn <= {s.id for s in news.segments("all") if s.cause != "removed"}


def test_a_removed_recording_is_built_again_only_once_that_is_undone(built):
    news = Corpus(built / "corpus")
    texts = [segment.text for segment in news.segments()]
    news.remove_recording("bulletin")
    assert news.build(built / "input").built == 0 and news.undo() == "remove recording bulletin"
    assert news.build(built / "input").built == 1 and [segment.text for segment in news.segments()] == texts
