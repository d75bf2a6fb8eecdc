"""What a corpus paper needs: figures, cased text, a look before the release, and a restore that does without."""

import csv
import io
import json

import pytest
from torch.utils.data import DataLoader

from corpus_tools import Corpus, CorpusError, Release, Split, format_stats
from tests.corpus_tools.pages import change
from tests.made_up import add_recording, contents

NAME = "=A&B_1 [x]"


@pytest.fixture
def news(tmp_path):
    add_recording(tmp_path / "c", "monday", ["Ewa"] * 4, ["ala ma kota", "ola ma psa", "kot śpi", "nic"])
    add_recording(tmp_path / "c", "tuesday", ["Jan"] * 2, ["ala ma rybę", "pies śpi"])
    change(tmp_path / "c", 3, status="rejected")
    (tmp_path / "fields.tsv").write_text(f"recording\tchannel\tlicence\nmonday\t{NAME}\tCC0\n")
    return Corpus(tmp_path / "c")


SPLIT = {"test_speakers": ["Jan"], "sizes": {"dev": 0}}


def test_a_corpus_and_its_release_have_the_same_figures(cli, news, tmp_path):
    release = news.release(tmp_path / "r", metadata=tmp_path / "fields.tsv", **SPLIT)
    train, test, whole, *channels = rows = release.stats(["channel"])
    assert rows == news.stats(["channel"]) and [row.group for row in channels] == [NAME, "none"]
    assert (train.sentences, train.words, train.distinct_words, train.source_hours, train.hours) == (
        3,
        8,
        7,
        0.002,
        0.002,
    )
    assert (test.oov_rate, train.oov_rate, whole.speakers, whole.source_hours) == (40.0, None, 2, 0.003)
    table = list(csv.DictReader(io.StringIO(cli("stats", release.folder, "--by", "channel", "--format", "csv").stdout)))
    assert [row["group"] for row in table] == ["train", "test", "all", f"'{NAME}", "none"]
    assert r"=A\&B\_1 {[}x] & " in format_stats(rows, "latex") and "| Sentences | 3 | 2 | 5 |" in format_stats(
        rows, "markdown"
    )
    assert "no such field" in cli("stats", news.folder, "--by", "colour", status=2).stderr
    listed = cli("segments", release.folder, "--where", "split=test", "--reel", tmp_path / "a.wav", "--json").json()
    assert [row["text"] for row in listed] == ["ala ma rybę", "pies śpi"] and (tmp_path / "a.cue").exists()


def test_a_batch_is_padded_and_keeps_its_lengths(released):
    clips = Release(released).dataset()
    batch = next(iter(DataLoader(clips, batch_size=3, collate_fn=clips.collate)))
    assert batch["lengths"].tolist() == [len(clips[at]["audio"]) for at in range(3)] and len(batch["text"]) == 3
    assert batch["audio"].shape == (3, max(batch["lengths"]))


def test_a_dry_run_shows_the_release_that_would_be_made_and_fixes_nothing(cli, news, tmp_path):
    change(news.folder, 4, origin="repaired")
    plan = news.plan_release(metadata=tmp_path / "fields.tsv", **SPLIT)
    assert [(held.speaker, held.remedy) for held in plan.held_out] == [("Jan", "accept it in `corpus review`")]
    assert "1 of the test segments" in plan.warnings[0] and "1 of the recordings (tuesday)" in plan.warnings[1]
    assert "Jan" in cli("release", news.folder, "--dry-run", "--test-speakers", "Jan", "--dev-size", 0).stdout
    assert news.history() == [] and news.plan_release(test_speakers=["Ewa"], sizes={"dev": 0}).splits[2].speakers == [
        "Ewa"
    ]
    info = news.release(tmp_path / "r", **SPLIT).info
    assert info.version == "1.0.0" and [f.segments for f in info.splits.values()] == [
        one.segments for one in plan.splits
    ]


def test_a_releases_report_has_each_recordings_true_yield_and_the_audit(news, tmp_path):
    news.audit()
    news.decide(news.segments()[0].id)
    news.release(tmp_path / "r", **SPLIT).report(tmp_path / "r.html", with_audio=False)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<td>75%</td>" in page and "A person listened to 1 segment drawn" in page


def test_a_restore_can_leave_out_a_source_that_has_vanished(cli, empty, programmes, tmp_path):
    for name, sentences in (("monday", programmes.voices[0][:6]), ("tuesday", programmes.voices[1][:4])):
        programmes.write(tmp_path / f"in/{name}.wav", sentences)
    empty.build(tmp_path / "in")
    bare = empty.release(tmp_path / "bare", split="random", audio=False)
    (tmp_path / "in/tuesday.wav").unlink()
    with pytest.raises(CorpusError, match="--skip-missing"):
        bare.restore(tmp_path / "in", tmp_path / "whole")
    said = cli("restore", bare.folder, "--media", tmp_path / "in", "-o", tmp_path / "whole", "--skip-missing").stdout
    whole, lost = Release(tmp_path / "whole"), sum(segment.recording == "tuesday" for segment in bare)
    assert f"{lost} clips of tuesday" in said and whole.verify() == [] and {s.recording for s in whole} == {"monday"}
    assert f"| tuesday | {lost} |" in (whole.folder / "README.md").read_text(encoding="utf-8")


def test_capitals_and_punctuation_follow_corrections_and_cuts_into_releases_and_exports(built):
    corpus = Corpus(built / "corpus")
    typed, plain, cut = [
        s for s in corpus.segments() if len(s.words) == len(s.written.split()) > 4 and s.written[-1] == "."
    ][:3]
    wanted = {typed.id: f"{typed.written[:-1]}, Anno!", plain.id: f"{plain.written[:-1]} tak."}
    corpus.decide(typed.id, text=wanted[typed.id], confirmed=True)
    corpus.decide(plain.id, text=f"{plain.text} tak", confirmed=True)
    parts = corpus.edit(cut.id, Split(cut.words[2].start))
    wanted |= {parts[0].id: " ".join(cut.written.split()[:2]), parts[1].id: " ".join(cut.written.split()[2:])}
    release = corpus.release(built / "r", split="random")
    assert wanted.items() <= {segment.id: segment.cased_text for segment in release}.items()
    for kind, column in (("whisper", "sentence"), ("nemo-pnc", "text"), ("hf", "cased_text")):
        release.export(kind, built / kind)
        lines = b"".join(data for name, data in contents(built / kind).items() if ".json" in name).splitlines()
        assert sorted(json.loads(line)[column] for line in lines) == sorted(segment.cased_text for segment in release)


def test_one_sweep_compares_two_models_with_intervals(cli, released, tmp_path):
    cli("sweep", released, "--model", "dnn,lstm", "--units", 8, "--layers", 1, "--epochs", 1, "-o", tmp_path)
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [row["model"] for row in rows] == ["dnn", "lstm"]
    assert all(float(row["ler_low"]) <= float(row["ler"]) <= float(row["ler_high"]) for row in rows)
