"""The front door: it loads little, checks its arguments, and does its work when it is called."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import corpus_tools
from corpus_tools import Corpus, CorpusError, Move, Release, UsageError, convert, normalize, score
from corpus_tools.demo import BULLETINS
from corpus_tools.query import segments
from tests.made_up import add_recording


@pytest.fixture
def news(tmp_path):
    add_recording(tmp_path / "news", "monday", "ABCDEF")
    return Corpus(str(tmp_path / "news"))


def test_importing_the_classes_loads_no_numerical_library():
    code = "from corpus_tools import Corpus, Model, Release; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "torch", "scipy", "av"} & set(loaded) == set()


@pytest.mark.parametrize("name", corpus_tools.__all__)
def test_each_name_is_there_and_documented(name):
    assert getattr(corpus_tools, name).__doc__.strip().endswith(".")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda news, id: news.decide(id, "accept"), "status cannot be 'accept'. Give 'accepted' or 'rejected'."),
        (lambda news, id: news.decide(id, "review"), "Give 'accepted' or 'rejected'"),
        (lambda news, id: news.edit(id, Move(-1, 2)), "start cannot be -1. Give a number from 0"),
        (lambda news, id: news.edit(id, "accept"), "edit cannot be 'accept'"),
        (lambda news, _: news.reserve("monday", "tests"), "Give 'dev' or 'test'"),
        (lambda news, _: news.segments("doubtful"), "or 'all'"),
        (lambda news, _: segments(news, "doubtful"), "or 'all'"),
        (lambda news, _: news.segments(sample=0), "a whole number from 1"),
        (lambda news, _: news.segments(tags="music"), "Give a list"),
        (lambda news, _: news.segments(min_snr=float("nan")), "min_snr cannot be nan"),
        (lambda news, _: news.segments(snr=20), "snr is not an option here. They are tags"),
        (lambda news, _: news.set_pronunciations("kot", "k o t"), "Give a list"),
        (lambda news, _: news.release("out", test_speakers="A"), "test_speakers cannot be 'A'"),
        (lambda news, _: news.release("out", sizes={"valid": 0.1}), "sizes cannot be"),
        (lambda news, _: news.build(BULLETINS / "pl", vad="energy"), "Give 'silero' or 'webrtc'"),
        (lambda news, _: news.build(BULLETINS / "pl", device="gpu"), "Give 'cpu' or 'cuda'"),
        (lambda news, _: news.build(BULLETINS / "pl", metadata="nope.tsv"), "nope.tsv: no such file"),
        (lambda news, _: news.audit(2**70), "size cannot be"),
        (lambda news, _: news.segments(where={"speaker": ["A"]}), "each item a pair of text"),
        (lambda news, _: normalize(Path("text.txt"), "pl"), "Give text"),
        (lambda news, _: Release(None), "Give a path"),
        (lambda news, _: Corpus(None).status(), "Give a path"),
        (lambda news, _: news.export("csv", "out"), "Give 'kaldi' or"),
        (lambda news, _: convert(BULLETINS / "pl/bulletin.srt", "vtt"), "Give 'txt' or 'srt' or 'textgrid'"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(news, call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = news.segments("all")
    with pytest.raises(UsageError) as refusal:
        call(news, before[0].id)
    assert message in str(refusal.value)
    assert (news.segments("all"), news.history(), Path("out").exists()) == (before, [], False)


def test_work_is_done_and_errors_are_raised_at_the_call(news, tmp_path):
    news.write_reel(iter(news.segments()[:2]), str(tmp_path / "reel.wav"))
    assert soundfile.info(tmp_path / "reel.wav").duration == pytest.approx(2 * (2 + 0.6))
    with pytest.raises(CorpusError, match="not a corpus"):
        segments(tmp_path / "nothing")


def test_a_notebook_may_give_strings_dicts_and_numpy_numbers(news, tmp_path):
    (segment,) = news.segments(where={"speaker": "B"}, min_snr=np.float32(20), sample=np.int64(5))
    assert news.edit(segment.id, Move(np.float64(2.1), np.int64(4)))[0].start == 2.1
    (tmp_path / "splits.tsv").write_text("speaker\tsplit\nA\ttest\n")
    release = news.release(str(tmp_path / "release"), split_file=str(tmp_path / "splits.tsv"), speaker_names=True)
    assert [segment.speaker for segment in release.split("test")] == ["A"] and release.verify() == []


def test_a_part_of_a_release_is_not_taken_for_the_whole(released, tmp_path):
    with pytest.raises(UsageError, match="whole release"):
        Release(released).filter(lambda segment: not segment.tags).export("nemo", tmp_path / "out")
    assert list(Release(released).split("train").split("test")) == []


@pytest.mark.parametrize("lang", ["tr", "tr-TR", "TR", "tur", "Turkish", "tr_TR"])
def test_every_name_of_a_language_scores_and_reads_alike(cli, tmp_path, lang):
    (tmp_path / "said.txt").write_bytes("a IŞIK İÇİN\n".encode("cp1254"))
    (tmp_path / "heard.txt").write_text("a ışık için\n", encoding="utf-8")
    assert score(tmp_path / "said.txt", tmp_path / "heard.txt", lang=lang)[-1].wer == 0
    assert cli("convert", tmp_path / "said.txt", "--lang", lang).stdout == "a IŞIK İÇİN\n"
