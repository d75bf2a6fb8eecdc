import csv
import json
import shutil

import pytest
import torch
from msgspec.structs import replace

from baselines import scoring
from baselines.neural.labels import labels_of, scored
from baselines.neural.networks import Lstm
from baselines.neural.options import TrainOptions
from baselines.neural.train import train
from corpus_tools.demo import BULLETINS
from schemas.progress import Progress
from schemas.release import Release
from tests import needs

TINY = TrainOptions("lstm", layers=2, units=16, epochs=3)


@pytest.fixture(scope="module")
def dnn(cli, released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dnn")
    cli(
        "train",
        released,
        "--model",
        "dnn",
        "--layers",
        2,
        "--units",
        128,
        "--epochs",
        40,
        "--batch-size",
        2,
        "-o",
        folder,
    )
    return folder


def test_a_network_learns_and_eval_reports_it(cli, dnn, released):
    *groups, overall = cli("eval", dnn, released, "--by", "speaker", "--by", "tag", "--json").json()
    assert overall["ler_low"] < overall["ler"] < min(overall["ler_high"], 55) and overall["test_cost"] > 0
    assert sum(group["labels"] for group in groups if group["by"] == "speaker") == sum(
        len(s.monophones.split()) for s in Release(released).split("test")
    )
    assert {path.name for path in dnn.glob("[!.]*")} == {
        "model.json",
        "weights.safetensors",
        "trained_on.jsonl",
        "curves.png",
        "lexicon.tsv",
        "train.arpa.gz",
        "hypotheses-release-test.tsv",
    }


def test_after_few_epochs_the_encoder_is_far_better_by_a_paired_bootstrap(cli, released, tmp_path):
    needs.whisper()
    for model in ("dnn", "encoder"):
        cli("train", released, "--model", model, "--epochs", 3, "-o", tmp_path / model)
    found = cli("eval", tmp_path / "encoder", released, "--against", tmp_path / "dnn", "--json").json()
    comparison = found[-1]["comparison"]
    assert comparison["high"] < 0 and comparison["p_value"] < 0.05


def test_eval_refuses_audio_that_the_model_learned_from(cli, dnn, released, tmp_path):
    shutil.copytree(released.with_name("corpus"), tmp_path / "corpus")
    cli("release", tmp_path / "corpus", "-o", tmp_path / "other", "--resplit", "--split", "random", "--test-size", 0.6)
    assert "was trained on" in cli("eval", dnn, tmp_path / "other", status=1).stderr


def test_scores_reach_the_next_card_and_leave_the_release_as_it_is(cli, dnn, released, tmp_path):
    ler = cli("eval", dnn, released, "--json").json()[-1]["ler"]
    cli("verify", released)
    shutil.copytree(released.with_name("corpus"), tmp_path / "corpus")
    cli("release", tmp_path / "corpus", "-o", tmp_path / "next", "--version", "1.0.1")
    assert f"| {ler} |" in (tmp_path / "next/README.md").read_text(encoding="utf-8")


def test_transcribe_covers_a_long_file(cli, dnn):
    parts = cli("transcribe", dnn, BULLETINS / "pl/bulletin.opus", "--json").json()
    assert parts[0]["start"] < 6 and parts[-1]["end"] > 120 and sum(len(part["text"].split()) for part in parts) > 600


def test_a_seed_repeats_a_run_and_a_killed_run_resumes_to_the_same_weights(released, tmp_path):
    class Killer(Progress):
        def say(self, line):
            raise KeyboardInterrupt

    train(released, tmp_path / "whole", TINY)
    train(released, tmp_path / "other", replace(TINY, seed=1))
    with pytest.raises(KeyboardInterrupt):
        train(released, tmp_path / "killed", TINY, progress=Killer())
    train(released, tmp_path / "killed", TINY)
    whole, killed, other = (
        (tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "killed", "other")
    )
    assert whole == killed != other


def test_another_model_is_never_overwritten(cli, dnn, released):
    assert "other settings" in cli("train", released, "--model", "lstm", "-o", dnn, status=1).stderr


QUICK = ["--layers", 1, "--units", 96, "--epochs", 25, "--batch-size", 1, "--learning-rate", 0.006, "--no-augment"]


def test_letters_are_learned_from_mfccs_in_one_direction(cli, released, tmp_path):
    cli("train", released, *QUICK, "-o", tmp_path, "--labels", "letters", "--features", "mfcc", "--unidirectional")
    assert cli("eval", tmp_path, released, "--json").json()[-1]["ler"] < 60


def test_the_triphones_of_the_training_split_are_learned(cli, released, tmp_path):
    cli("train", released, *QUICK, "-o", tmp_path, "--labels", "triphones", "--model", "dnn")
    info = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    expected = {triphone for segment in Release(released).split("train") for triphone in segment.triphones.split()}
    assert {label for label in info["labels"] if "+" in label} == expected
    assert info["epochs"][-1]["train_cost"] < info["epochs"][1]["train_cost"] / 2


def test_a_time_budget_counts_even_the_shortest_epochs(cli, released, tmp_path):
    options = ["--layers", 1, "--units", 8, "--minutes", 0.01, "--epochs", 9999, "--patience", 9999]
    cli("train", released, *options, "-o", tmp_path)
    seconds = [epoch["seconds"] for epoch in json.loads((tmp_path / "model.json").read_text())["epochs"]]
    assert seconds == sorted(set(seconds))
    assert [spent >= 0.6 for spent in seconds] == [False] * (len(seconds) - 1) + [True]


def test_a_sweep_writes_its_tables_and_takes_up_what_is_done(cli, released, tmp_path):
    command = [
        "sweep",
        released,
        "--model",
        "dnn",
        "--layers",
        "1,2",
        "--units",
        16,
        "--epochs",
        2,
        "--seeds",
        2,
        "-o",
        tmp_path,
    ]
    first = cli(*command, "--jobs", 2).stdout
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert [row["layers"] for row in rows] == ["1", "2"] and all(row["ler_sd"] for row in rows)
    assert min(rows, key=lambda row: float(row["dev_ler"]))["best"] == "1"
    assert all((tmp_path / f"results.{kind}").stat().st_size for kind in ("md", "tex", "png"))
    assert cli(*command, "--jobs", 2).stdout == first


@pytest.mark.parametrize("convolves", [False, True])
def test_the_backward_direction_never_reads_padding(convolves):
    network, short = Lstm(24, TINY, 4, convolves).eval(), torch.randn(16, 24)
    assert torch.allclose(network([short])[0], network([short, torch.randn(40, 24)])[0], atol=1e-5)


def test_noises_are_units_but_are_not_scored(released):
    segment = next(iter(Release(released)))
    first, *rest = (word.text for word in segment.words)
    labels = labels_of(replace(segment, text=" ".join(["#music#", first, "#fil#", *rest])), "monophones")
    assert labels.index("#fil#") == len(segment.words[0].phones) and "#music#" not in labels
    assert scored(labels) == segment.monophones.split()


def test_error_rates_and_confusions():
    pairs = [("abcd", "abxd"), ("abcd", "abd"), ("ab", "abx")]
    assert scoring.error_rate(pairs) == 30
    assert sorted(scoring.confusions(pairs)) == [("-", "x", 1), ("c", "-", 1), ("c", "x", 1)]
    assert scoring.compare(pairs, pairs) == (0, 0, 0, 1)
