"""The neural baselines on `pl-read`, and what a corpus built from broadcasts is worth beside a clean one."""

import json
import shutil
import time
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import torch
from loky import cpu_count

from annotation.audio.features import cepstra, filter_bank, standardised, with_derivatives
from annotation.networks.ctc import ctc_loss
from annotation.networks.device import choose_device
from annotation.networks.hub import WHISPER_BASE
from benchmarks.harness import DATA, WORK, Json, corpus, saved, scratch, script, table
from benchmarks.releases import copy_of, imported
from g2p.data import read_rows
from g2p.language import get_language
from g2p.phones import POLISH
from schemas.marks import spoken_words
from schemas.release import Release
from schemas.tables import format_table

DOCS = Path(__file__).parents[1] / "docs"
MARGIN = 0.1  # seconds around a sentence that is cut at its true times
SWEEP_MINUTES = 1  # for each trial


@cache
def released(name: str, lang: str = "pl") -> Path:
    """Release a test set with a fifth for test, and no text shared."""
    if not (target := WORK / f"{name}-release").exists():
        corpus(
            "release",
            copy_of(imported(name, lang)),
            "-o",
            target,
            "--split",
            "random",
            "--test-size",
            0.2,
            "--dev-size",
            0.05,
        )
    return target


def _trained(release: Path, model: str) -> tuple[Path, float, float]:
    """Return the model, and the minutes and megabytes that it took. It is kept for later runs."""
    folder = WORK / f"{release.name}-{model}"
    if not (record := folder.with_suffix(".json")).exists():
        shutil.rmtree(folder, ignore_errors=True)
        record.write_text(json.dumps(corpus("train", release, "--model", model, "-o", folder)[1:]))
    seconds, megabytes = json.loads(record.read_text())
    return folder, seconds / 60, megabytes


def _ler(model: Path, release: Path, *options: object) -> Json:
    return corpus("eval", model, release, "--json", *options).lines[-1]


def models() -> None:
    rows = []
    for name, lang, model in (
        ("pl-read", "pl", "dnn"),
        ("pl-read", "pl", "lstm"),
        ("pl-read", "pl", "encoder"),
        ("tr-commonvoice", "tr", "encoder"),
    ):
        folder, minutes, megabytes = _trained(released(name, lang), model)
        ours = _ler(folder, released(name, lang))
        unseen = _ler(folder, released("pl-nemo"), "--split", "all")["ler"] if lang == "pl" else ""
        rows.append(
            [
                f"{model}, {name}",
                ours["ler"],
                f"{ours['ler_low']} to {ours['ler_high']}",
                ours["test_cost"],
                unseen,
                minutes,
                megabytes,
            ]
        )
    table(
        "Baselines at default settings",
        ["", "LER, %", "95% interval", "test cost", "LER on pl-nemo, %", "minutes", "peak MB"],
        rows,
    )


def epoch() -> None:
    """Time an epoch beside a plain torch loop: 10 ms MFCCs, random batches of 32, Adam, and bf16 if there is any."""
    data, phones, device = Release(released("pl-read")).split("train"), ["", *POLISH], choose_device("cpu")
    segments = list(data)
    sample = [segments[at] for at in np.random.default_rng(0).permutation(len(segments))[:128]]
    features = [standardised(with_derivatives(cepstra(filter_bank(data.audio(segment))))) for segment in sample]
    lstm, output = torch.nn.LSTM(39, 250, 4, bidirectional=True), torch.nn.Linear(500, len(phones))
    optimiser, began = torch.optim.Adam([*lstm.parameters(), *output.parameters()]), time.perf_counter()
    for at in range(0, len(sample), 32):
        with device.autocast():
            logits = output(lstm(torch.nn.utils.rnn.pad_sequence(features[at : at + 32]))[0])
        labels = [[phones.index(phone) for phone in segment.monophones.split()] for segment in sample[at : at + 32]]
        optimiser.zero_grad()
        ctc_loss(
            [rows[: len(example)] for rows, example in zip(logits.unbind(1), features[at:], strict=False)], labels
        ).backward()
        optimiser.step()
    plain = (time.perf_counter() - began) * len(segments) / len(sample)
    corpus("train", data.folder, "--epochs", 2, "-o", folder := scratch())
    ours = json.loads((folder / "model.json").read_text())["epochs"][-1]["seconds"] / 2
    table(
        "An epoch of the 4 × 250 LSTM",
        ["ours, s", "plain loop, s (from 128 sentences)", "ratio"],
        [[ours, plain, ours / plain]],
    )


def _edited_programmes(clean: Path) -> Path:
    """Mix the sentences of `pl-read` that the test set lacks, once each, into programmes with reworded subtitles."""
    held, speech = {" ".join(spoken_words(segment.text)) for segment in Release(clean).split("test")}, scratch()
    header, *rows = read_rows(DATA / "speech/test/pl-read/manifest.tsv")
    kept = {
        text: [DATA / "speech/test/pl-read" / name, text, *rest]
        for name, text, *rest in rows
        if get_language("pl").normalize(text) not in held
    }
    (speech / "manifest.tsv").write_text(format_table([header, *kept.values()]).replace("\t'", "\t"), encoding="utf-8")
    style = ("--style", "edited", "--subtitles", DATA / "subtitles/pl.tsv", "--programmes", 9, "--seed", 101)
    script("mix", speech / "mix", "--speech", speech, "--events", DATA / "events", *style)
    return speech / "mix"


def _cut_by_truth(mix: Path, side: str) -> Path:
    """Write a manifest of the sentences at their true times, with the text that is `written` or `spoken`."""
    rows = [
        {
            "audio": str(mix / "input" / f"{name}.ts"),
            "start": max(0, s["start"] - MARGIN),
            "end": s["end"] + MARGIN,
            "text": s[side],
        }
        for name, programme in json.loads((mix / "truth.json").read_text(encoding="utf-8")).items()
        for s in programme["sentences"]
        if s[side]
    ]
    return saved("".join(json.dumps(row) + "\n" for row in rows), "manifest.jsonl")


def _test_words(release: Path) -> Path:
    return saved(
        "\n".join({word: 0 for segment in Release(release).split("test") for word in spoken_words(segment.text)})
    )


def chain() -> None:
    """Train on programmes with reworded subtitles, as built and as they are, and test on clean sentences."""
    clean, results = released("pl-read"), []
    mix = _edited_programmes(clean)
    for name, command in (
        ("the subtitles as they are", ["import", _cut_by_truth(mix, "written")]),
        ("built", ["build", mix / "input"]),
        ("the true text", ["import", _cut_by_truth(mix, "spoken")]),
    ):
        folder = scratch()
        corpus(*command, "--lang", "pl", "-o", folder / "corpus")
        split = ("--split", "random", "--test-size", 0, "--dev-size", 0.05)
        corpus("release", folder / "corpus", "-o", release := folder / "release", *split)
        results.append([name, Release(release).info.splits["train"].seconds / 60])
        for model in (("encoder", "--encoder", WHISPER_BASE), ("hmm",)):
            corpus("train", release, "--model", *model, "-o", folder / model[0])
            found = _ler(folder / model[0], clean, *("--lm", _test_words(clean)) * (model[0] == "hmm"))
            rate = "wer" if model[0] == "hmm" else "ler"
            results[-1].append(f"{found[rate]:.1f} ({found[f'{rate}_low']:.1f} to {found[f'{rate}_high']:.1f})")
    table("The whole chain", ["training text", "minutes", "encoder, LER %", "HMM, WER %"], results)


def sweeps() -> None:
    for model, preset in product(("dnn", "lstm"), ("layers", "units")):
        folder, budget = WORK / f"sweep-{model}-{preset}", ("--minutes", SWEEP_MINUTES, "--jobs", min(cpu_count(), 6))
        corpus("sweep", released("pl-read"), "--model", model, "--preset", preset, *budget, "-o", folder)
        shutil.copyfile(folder / "results.png", DOCS / f"sweep-{model}-{preset}.png")
        print(f"\n### {model.upper()}, {preset}\n\n{(folder / 'results.md').read_text(encoding='utf-8')}", flush=True)
