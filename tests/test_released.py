"""What version 0.1.0 stored opens whole, and its documented functions are where it said. See released/make.sh."""

import importlib
import json
import sys
import tarfile
from pathlib import Path

import pytest

from corpus_tools import Corpus, Release

FUNCTIONS = """
annotation.acoustics.vad.find_speech annotation.tagger.Tagger annotation.transcripts.writers.convert
baselines.evaluate.evaluate baselines.evaluate.Options baselines.hmm.model.Options baselines.hmm.train.train_hmm
baselines.lm.text.perplexity baselines.lm.text.train_lm baselines.neural.options.Options baselines.neural.train.train
baselines.sweep.sweep baselines.transcribe.transcriber baselines.word_errors.by_speaker baselines.word_errors.paired
baselines.words.model.load_word_model baselines.words.options.Options baselines.words.sweep.sweep_words
baselines.words.train.train_words corpus_tools.build.run.Options corpus_tools.build.run.build
corpus_tools.build.run.import_utterances corpus_tools.decisions.history corpus_tools.decisions.reserve
corpus_tools.decisions.undo corpus_tools.demo.demo corpus_tools.export.run.export corpus_tools.lexicons.build_lexicon
corpus_tools.lexicons.check_lexicon_file corpus_tools.query.segments corpus_tools.reel.write_reel
corpus_tools.release.changes.diff corpus_tools.release.choose.Options corpus_tools.release.make.release
corpus_tools.release.restore.restore corpus_tools.release.verify.verify corpus_tools.removal.remove_recording
corpus_tools.removal.remove_speaker corpus_tools.report.write.report corpus_tools.review.apply.apply
corpus_tools.review.audit.audit corpus_tools.review.edits.decide corpus_tools.review.edits.edit_segment
corpus_tools.review.pronouncing.set_pronunciations corpus_tools.review.server.serve
corpus_tools.speakers.merge_speakers corpus_tools.speakers.name_speaker corpus_tools.speakers.speakers
corpus_tools.status.status corpus_tools.word_sets.cut_words corpus_tools.word_sets.read_clips
g2p.language.get_language schemas.errors.CorpusError schemas.progress.Progress schemas.release.Release"""


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / "released/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, **({"filter": "data"} if sys.version_info >= (3, 11, 4) else {}))
    monkeypatch.chdir(tmp_path)


def then(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


def test_each_documented_name_is_defined_in_its_module():
    for module, _, name in (path.rpartition(".") for path in FUNCTIONS.split()):
        assert getattr(importlib.import_module(module), name).__module__ == module


def test_a_corpus_says_what_it_said(cli):
    assert cli("segments", "corpus", "--status", "all", "--json").json() == [
        old | {"cased": ""} for old in then("segments.jsonl")
    ]
    assert sum(bool(segment["checked"]) for segment in then("segments.jsonl")) == 3
    for command, name in (("history", "history.jsonl"), ("status", "status.json"), ("audit", "audit.json")):
        assert cli(command, "corpus", "--json").json() == then(name)


def test_its_decisions_can_be_undone_and_its_exports_applied():
    corpus = Corpus("corpus")
    (rejected,) = [segment for segment in corpus.segments("rejected") if segment.cause == "person"]
    (grid,) = Path("grids").iterdir()
    grid.write_text(grid.read_text(encoding="utf-8").replace("S0001", "Lektor"), encoding="utf-8")
    changes, problems = corpus.apply(grid)
    assert (len(changes), {change.new for change in changes}, problems) == (9, {"Lektor"}, [])
    assert corpus.undo(3) == "reject" and rejected.id in [segment.id for segment in corpus.segments()]


def test_the_next_release_keeps_its_ids_and_splits():
    corpus, old = Corpus("corpus"), Release("release")
    assert old.verify() == []
    decided = [segment for segment in corpus.segments("all") if segment.checked]
    corrected = corpus.decide(decided[0].id, text=f"{decided[0].text} #fil#")  # by the stored adaptation
    new = corpus.release("next")
    assert [(s.id, s.split) for s in new] == [(s.id, s.split) for s in old] and new.metadata(next(iter(new)))["channel"]
    assert [(c.change, c.id) for c in old.diff(new).changes] == [("corrected", corrected.id)]
    assert "## 1.0.0" in Path("next/CHANGELOG.md").read_text(encoding="utf-8")


def test_its_models_give_the_scores_that_they_gave(cli):
    cli("restore", "release", "--media", "corpus/audio", "-o", "whole")
    for model in ("dnn", "hmm"):
        now, (*_, before) = cli("eval", model, "whole", "--json").json()[-1], then(f"{model}.jsonl")
        assert now.keys() >= before.keys()
        figures, earlier = ((scores["ler"], scores["test_cost"]) for scores in (now, before))
        if model == "hmm":  # its figures depend on the decoder's weights too, which may improve
            assert figures[0] <= earlier[0] and 0.95 * earlier[1] <= figures[1] <= earlier[1]
        else:
            assert figures == pytest.approx(earlier, rel=0.03)
    predicted = cli("words", "predict", "words", "clips", "--json").json()
    assert [(row["recording"], row["label"]) for row in predicted] == [
        (row["recording"], row["label"]) for row in then("words.jsonl")
    ]


def test_reading_leaves_a_store_as_it_is_and_a_change_marks_its_format():
    def stored_format():
        return int.from_bytes(Path("corpus/corpus.db").read_bytes()[60:64])  # SQLite's user_version

    corpus = Corpus("corpus")
    first = corpus.segments()[0]
    assert stored_format() == 2
    corpus.decide(first.id, "rejected")
    assert stored_format() == 3


def test_its_speakers_keep_their_ids_and_are_known_in_new_recordings(programmes):
    corpus = Corpus("corpus")
    before = corpus.segments("all")
    programmes.write(Path("later.wav"), programmes.voices[0][-4:])
    corpus.build("later.wav")
    assert [segment for segment in corpus.segments("all") if segment.recording != "later"] == before
    assert {segment.speaker for segment in corpus.segments()} == {segment.speaker for segment in before} - {None}
