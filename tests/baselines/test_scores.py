"""A score is given, and shown on a card, only for what it was really measured on."""

import shutil

import pytest

from corpus_tools import Corpus, CorpusError, Release

TINY = {"model": "dnn", "layers": 1, "units": 8, "epochs": 1}


@pytest.fixture
def release(built):
    return Corpus(built / "corpus").release(built / "release", split="random")


def test_a_release_that_was_edited_is_neither_trained_nor_scored_on(release, built):
    model = release.train(built / "model", **TINY)
    for name in ("test.jsonl", next(iter(release.split("test"))).audio, "lexicon.tsv"):
        edited = shutil.copytree(release.folder, built / "edited", dirs_exist_ok=True)
        (edited / name).write_bytes((edited / name).read_bytes()[:-200])
        with pytest.raises(CorpusError, match=f"{name}: changed"):
            model.evaluate(edited)
    with pytest.raises(CorpusError, match="changed"):
        Release(edited).train(built / "other", **TINY)


def test_runs_that_differ_in_any_setting_each_have_a_row_on_the_card(release, built):
    for at, options in enumerate([{}, {"seed": 1}, {"epochs": 2}]):
        model = release.train(built / f"model{at}", **TINY | options)
        for _ in range(2):
            model.evaluate(release)
    (built / "corpus/corpus.toml").write_text('licence = "CC0"')
    card = (Corpus(built / "corpus").release(built / "next").folder / "README.md").read_text(encoding="utf-8")
    assert card.count("\n| dnn") == 3 and "seed 1" in card and "epochs 2" in card


def test_training_audio_is_refused_in_another_encoding(release, built, empty, programmes):
    model = release.train(built / "model", **TINY)
    programmes.write(built / "again/rerun.ogg", programmes.sentences[:8])
    empty.build(built / "again")
    with pytest.raises(CorpusError, match="train"):
        model.evaluate(empty.release(built / "rerun", split="random"), split="all")
