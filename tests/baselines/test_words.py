import json
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given, strategies as st
from sklearn import ensemble, multiclass, naive_bayes, neighbors, svm, tree

from annotation.audio.media import decode
from baselines.words import classic, spectra
from baselines.words.figures import Answers, figures_of
from baselines.words.folds import held_out
from baselines.words.options import MODELS, Clip, Testing as Holding, WordOptions
from baselines.words.train import score_words
from baselines.words.warping import best_warp, distances
from corpus_tools.word_sets import read_clips
from tests import needs

WORDS = ("zero", "jeden", "cztery", "sześć")
VOICES = ("m1", "m3", "f2", "f4")


def say(text, voice, path, speed=160):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([needs.program("espeak-ng"), "-v", f"pl+{voice}", "-s", str(speed), "-w", path, text], check=True)
    return path


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    for word in WORDS:
        for voice in VOICES:
            for take, speed in enumerate((130, 160, 190)):
                say(word, voice, folder / word / f"{voice}_{take}.wav", speed)
    return folder


@pytest.fixture(scope="module")
def model(cli, digits, tmp_path_factory):
    needs.whisper()
    cli("words", "train", digits, "--test-speakers", "f4", "-o", folder := tmp_path_factory.mktemp("words") / "model")
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_each_model_learns_and_answers_again_from_files_without_pickle(name, cli, digits, tmp_path):
    offline = ["--acoustic-model", "builtin"] + ["--epochs", 150] * (name == "sentence-lstm")
    trained = cli(
        "words", "train", digits, "--model", name, "--test-speakers", "m3", "-o", tmp_path, "--json", *offline
    )
    assert trained.json()[-1]["accuracy"] >= (50 if name == "tree" else 75)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".png", ".tsv"}
    answers = cli("words", "predict", tmp_path, *digits.glob("*/m1_1.wav"), "--json").json()
    assert sorted(answer["label"] for answer in answers) == sorted(WORDS)


def test_silence_noise_and_another_word_are_unknown(cli, model, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 16000)
    soundfile.write(tmp_path / "click.wav", np.ones(100) / 2, 16000)
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 16000)
    say("marchewka", "f4", tmp_path / "other.wav")
    assert [answer["label"] for answer in cli("words", "predict", model, tmp_path, "--json").json()] == ["unknown"] * 4


def test_commands_are_found_with_their_times_among_other_speech(cli, model, tmp_path):
    texts, pause = (
        ["cztery", "dziś pada deszcz nad całym krajem", "zero", "sześć", "kapusta", "jeden"],
        np.zeros(6000, np.int16),
    )
    parts = [np.r_[pause, decode(say(text, "f4", tmp_path / "part.wav"))] for text in texts]
    soundfile.write(tmp_path / "long.flac", np.concatenate(parts), 16000)
    starts = (np.cumsum([0, *map(len, parts)]) + len(pause)) / 16000
    found = cli("words", "predict", model, tmp_path / "long.flac", "--json").json()
    assert [answer["label"] for answer in found] == [text for text in texts if text in WORDS]
    assert [answer["start"] for answer in found] == pytest.approx(starts[[0, 2, 3, 5]], abs=0.15)


def test_a_broken_clip_is_named_and_the_rest_still_train(cli, digits, tmp_path):
    needs.whisper()
    shutil.copytree(digits, tmp_path / "set")
    (tmp_path / "set/zero/m1_9.wav").write_bytes(b"RIFF")
    soundfile.write(tmp_path / "set/zero/m1_8.wav", np.zeros(8000), 8000)
    result = cli(
        "words", "train", tmp_path / "set", "--model", "svm", "--folds", 4, "-o", tmp_path / "m", "--json", status=1
    )
    assert "m1_9.wav" in result.stderr and "m1_8.wav: the clip is silent" in result.stderr
    assert (result.json()[-1]["clips"], len(result.json()[-1]["folds"])) == (48, 4)


def test_a_manifest_and_a_pattern_give_the_same_clips_as_the_folders(digits, tmp_path):
    clips = read_clips(digits)[0]
    rows = "".join(f"{clip.audio};{clip.label.upper()}.\n" for clip in clips)
    (tmp_path / "list.csv").write_text(f"Digits\n\nFile;Label\n{rows}", encoding="cp1250")
    assert read_clips(tmp_path / "list.csv", lang="pl") == (clips, [])
    assert {clip.speaker for clip in read_clips(digits, r"^([mf])")[0]} == {"m", "f"}


def test_no_speaker_is_on_both_sides_unless_the_split_is_random(cli, digits, tmp_path):
    clips = read_clips(digits)[0]
    for testing in (Holding(), Holding(folds=3), Holding(test_speakers=("m1", "f2"))):
        for test in held_out(clips, testing, 0):
            sides = [{clip.speaker for clip, own in zip(clips, test, strict=True) if own == side} for side in (0, 1)]
            assert all(sides) and not sides[0] & sides[1]
    assert held_out(clips, Holding("random", test_size=0.5), 0)[0].sum() == 24
    assert sum(held_out(clips, Holding("random", folds=5), 0)).tolist() == [1] * 48
    assert (
        "--split random" in cli("words", "train", digits, "--speaker-pattern", "(_)", "-o", tmp_path, status=2).stderr
    )
    assert "no clip is by x" in cli("words", "train", digits, "--test-speakers", "x", "-o", tmp_path, status=2).stderr


def test_figures_are_those_worked_out_by_hand():
    odds = np.array([[0.9, 0.1], [0.6, 0.4], [0.3, 0.7], [0.4, 0.6]], np.float32)
    yes, _, overall = figures_of(Answers(["yes", "no"], np.array([0, 0, 0, 1]), odds))
    assert (yes.precision, yes.recall, yes.f1, yes.roc_auc) == (100, 66.67, 80, 0.6667)
    assert (overall.accuracy, overall.precision, overall.recall) == (75, 75, 83.33)


@cache
def _noisy_spectra():
    torch.manual_seed(0)
    targets = np.arange(120, dtype=np.int32) % 3
    rows = torch.randn(3, spectra.STEPS, 40)[targets] + 9 * torch.randn(120, spectra.STEPS, 40)
    return rows, spectra.as_vectors(rows).numpy(), targets


@pytest.mark.parametrize(
    ("kind", "theirs"),
    [
        ("tree", tree.DecisionTreeClassifier(random_state=0)),
        ("forest", ensemble.RandomForestClassifier(random_state=0)),
        ("bayes", naive_bayes.GaussianNB(var_smoothing=1e-2)),
        ("knn", neighbors.KNeighborsClassifier(3)),
    ],
)
def test_plain_arrays_give_the_probabilities_of_scikit_learn(kind, theirs):
    rows, vectors, targets = _noisy_spectra()
    ours = classic.fit_classic(kind, rows[:60], targets[:60], 0).probabilities(rows[60:])
    assert ours == pytest.approx(theirs.fit(vectors[:60], targets[:60]).predict_proba(vectors[60:]), abs=1e-3)


def test_plain_arrays_give_the_answers_of_scikit_learns_svm():
    rows, vectors, targets = _noisy_spectra()
    theirs = multiclass.OneVsRestClassifier(svm.SVC(C=classic.SVM_COST)).fit(vectors[:60], targets[:60])
    ours = classic.fit_classic("svm", rows[:60], targets[:60], 0).probabilities(rows[60:])
    assert ours.argmax(1).tolist() == theirs.predict(vectors[60:]).tolist()


@given(st.lists(st.sampled_from([(0, 1), (1, 0), (1, 1)]), max_size=20))
def test_warping_finds_a_planted_path(steps):
    cells = np.cumsum([(0, 0), *steps], axis=0)
    costs = np.ones(cells[-1] + 1, np.float32)
    costs[*cells.T] = 0
    path = best_warp(costs)
    assert not (path * costs).any() and path.any(0).all() and path.any(1).all()
    width = costs.shape[1]
    assert distances(np.hstack([costs, costs * 0 + 1]), np.array([0, width, 2 * width], np.int32)).tolist() == [0, 1]


def test_a_sweep_has_a_row_for_each_setting_that_a_model_has_and_goes_on_where_it_was(cli, digits, tmp_path):
    needs.whisper()
    call = ("words", "sweep", digits, "--model", "mlp,knn", "--units", "5,20", "--epochs", 20, "-o", tmp_path)
    first = cli(*call).stdout
    rows = [line.split(",")[:2] for line in (tmp_path / "results.csv").read_text().splitlines()[1:]]
    assert rows == [["mlp", "5"], ["mlp", "20"], ["knn", ""]]
    assert cli(*call).stdout == first  # training times included


def test_words_are_cut_from_a_corpus_at_their_times(cli, built_once, tmp_path):
    segment = cli("segments", built_once / "corpus", "--json").json()[1]
    first, second = segment["words"][1:3]
    phrase = f"{first['text']} {second['text']}"
    result = cli("words", "cut", built_once / "corpus", "--words", f"{phrase.upper()},żyrafa", "-o", tmp_path, status=1)
    (clip,) = (tmp_path / phrase).iterdir()
    assert clip.name == f"{segment['speaker']}_0.flac" and "żyrafa" in result.stderr
    assert soundfile.info(clip).duration == pytest.approx(second["end"] - first["start"], abs=0.07)


def test_a_releases_texts_are_its_labels(released):
    lines = [json.loads(line) for path in released.glob("[td]*.jsonl") for line in path.read_text().splitlines()]
    expected = {
        (released / line["audio"], " ".join(word["text"] for word in line["words"]), line["speaker"]) for line in lines
    }
    assert set(read_clips(released)[0]) == {Clip(*row) for row in expected}


@pytest.mark.parametrize(
    ("name", "options", "testing", "least"),
    [
        ("pl-digits", WordOptions(), Holding(folds=5), 99.3),
        ("pl-digits", WordOptions("mlp"), Holding(folds=5), 97),
        ("tr-commands", WordOptions(clips=5), Holding(test_speakers=("b",)), 95),
    ],
)
def test_real_speakers_who_were_not_heard_are_recognised(name, options, testing, least):
    needs.whisper()
    assert score_words(read_clips(needs.shared(f"data/words/{name}"))[0], options, testing).overall.accuracy >= least
