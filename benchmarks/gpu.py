"""The build and the training on a GPU, beside the same machine's processor."""

import json
import shutil

import torch
from loky import cpu_count

from benchmarks.baselines import released
from benchmarks.harness import corpus, scratch, table
from benchmarks.programmes import NO_RECOGNISER, SEEDS, airings, mixed, percent, score, truth_of

ADDED = 2  # more would double the corpus, which then adapts again


def _build(device: str, jobs: int) -> list[object]:
    folder, target, options = mixed("pl", SEEDS[0]), scratch() / "corpus", ("--device", device, "--jobs", jobs)
    first = corpus("build", folder / "input", "--lang", "pl", "-o", target, *NO_RECOGNISER, *options)
    result, seconds = (
        score([truth_of(folder)], [corpus("segments", target, "--json").lines]),
        truth_of(folder)["seconds"],
    )
    added = corpus("build", inputs := airings(folder, ADDED), "-o", target, *options)
    shutil.rmtree(inputs)
    return [
        device,
        jobs,
        seconds / first.seconds,
        ADDED * seconds / added.seconds,
        result["yield"],
        percent(result["wrong"]),
    ]


def _training(model: str) -> list[object]:
    timed = corpus("train", released("pl-read"), "--model", model, "--device", "cuda", "-o", folder := scratch())
    epochs = json.loads((folder / "model.json").read_text())["epochs"]
    ler = corpus("eval", folder, released("pl-read"), "--json").lines[-1]["ler"]
    return [model, timed.seconds, epochs[-1]["seconds"] / len(epochs), ler]


def main() -> None:
    if not torch.cuda.is_available():
        print("\nThere is no GPU here.")
        return
    corpus("demo", "-o", scratch())  # numba compiles once
    table(
        f"The build with {torch.cuda.get_device_name()}, × real time",
        ["device", "jobs", "first build", "added recordings", "yield", "wrong"],
        (
            _build(device, jobs)
            for device, jobs in (("cuda", cpu_count()), ("cpu", cpu_count()), ("cuda", 2), ("cpu", 2))
        ),
    )
    table(
        "Training on it", ["", "whole process, s", "an epoch, s", "LER, %"], map(_training, ("encoder", "dnn", "lstm"))
    )
