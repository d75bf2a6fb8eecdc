"""Every act of a person is in the history, and undoing it leaves the corpus as it was."""

import pytest

from corpus_tools import Corpus, CorpusError, Split, UsageError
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
    assert news.undo(2) == "reject"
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


def test_a_renaming_is_not_undone_under_a_removal(news):
    news.name_speaker("A", "Ala")
    news.remove_speaker("Ala")
    with pytest.raises(CorpusError, match="Ala was removed since"):
        news.undo(1)
    assert [news.undo(), news.undo()] == ["remove speaker Ala", "rename A to Ala"]
    assert [segment.speaker for segment in news.segments()] == list("ABA")


def test_a_renaming_is_undone_also_in_later_parts_and_later_decisions_still_can_be(news):
    news.name_speaker("A", "Ala")
    news.decide(news.segments()[0].id, "rejected")
    news.edit(news.segments()[1].id, Split(5.3))
    news.undo(1)
    assert [segment.speaker for segment in news.segments("all")] == list("ABAA")
    news.undo(2)
    news.undo(3)
    assert [segment.speaker for segment in news.segments()] == list("ABA")


def test_each_removal_of_a_speaker_is_undone_alone(news):
    for speaker in "AAB":
        news.remove_speaker(speaker)
    assert len(news.history()) == 2 and news.undo(1) == "remove speaker A"
    assert [segment.speaker for segment in news.segments()] == list("AA")


def test_what_an_undo_brings_back_obeys_the_reservation_as_it_is_now(news):
    news.remove_speaker("A")
    news.reserve("monday", "test")
    news.undo(1)
    assert [segment.cause for segment in news.segments("all")] == ["reserved"] * 3
    news.decide(news.segments("review")[0].id)
    news.undo(2)
    news.undo(3)
    assert "reserved" not in [segment.cause for segment in news.segments("all")]


def test_an_undone_verdict_does_not_return_with_its_sample(news):
    news.audit(3)
    news.decide(news.segments()[0].id, "rejected")
    news.audit(2, afresh=True)
    news.undo(2)
    news.undo(3)
    assert (news.audit().checked, news.audit().waiting) == (0, 3)


def test_metadata_goes_with_its_recording_and_blocks_no_undo(news):
    describe(news)
    news.remove_recording("monday")
    assert b"TVP" not in (news.folder / "corpus.db").read_bytes()
    assert [news.undo(), news.undo()] == ["remove recording monday", "add the metadata of table.tsv"]


def test_a_merge_is_undone_after_the_database_was_rewritten(news):
    add_recording(news.folder, "tuesday", "C")
    with Store(news) as store:
        for recording, speaker in (("gone", "X"), ("monday", "A"), ("monday", "B")):
            store.voices.add(recording, speaker, b"", 1.0)
        store.voices.clear("gone")
    news.merge_speakers("A", "B")
    news.remove_recording("tuesday")
    news.undo(1)
    with Store(news) as store:
        assert [speaker for speaker, _ in store.voices.all(0)] == ["A", "B"]
