"""Word recognition on two unseen speakers of `pl-nemo`, and language models at scale."""

import os
import random
from collections import Counter
from pathlib import Path

import numpy as np

from baselines.lm.text import words_of
from benchmarks.harness import DATA, WORK, corpus, saved, scratch, table
from benchmarks.releases import copy_of, imported
from g2p.data import read_rows
from schemas.release import Release

TEST_SPEAKERS = "KS0,MK0"


def _release(name: str, *options: str) -> Path:
    if not (everything := WORK / "pl-all").exists():
        draft = copy_of(imported("pl-read"))
        corpus(
            "import",
            DATA / "speech/open/pl-artikulate/manifest.tsv",
            DATA / "speech/test/pl-nemo/manifest.tsv",
            "-o",
            draft,
        )
        draft.rename(everything)
    if not (target := WORK / name).exists():
        corpus(
            "release", copy_of(everything), "-o", target, "--test-speakers", TEST_SPEAKERS, "--dev-size", 0, *options
        )
    return target


def _language_model(release: Path, splits: tuple[str, ...], size: int) -> Path:
    """Train a model on `splits`. Its vocabulary is the test's words, then the commonest, then a dictionary's."""
    text = [words_of(segment.text) for segment in Release(release).split(*splits)]
    tested = [word for segment in Release(release).split("test") for word in words_of(segment.text)]
    common = [word for word, _ in Counter(word for sentence in text for word in sentence).most_common()]
    others = sorted({row[0] for row in read_rows(DATA / "pronunciations/pl.tsv")})
    vocabulary = list(dict.fromkeys([*tested, *common, *random.Random(0).sample(others, size)]))[:size]
    prompts, arpa = saved("\n".join(dict.fromkeys(map(" ".join, text)))), scratch() / "model.arpa"
    corpus("lm", "train", prompts, "--lang", "pl", "--vocabulary", saved("\n".join(vocabulary)), "-o", arpa)
    return arpa


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    closed, opened, rows = _release("words-closed", "--allow-shared-text"), _release("words-open"), []
    tasks = {
        "closed, 30,000 words": (
            closed,
            _language_model(closed, ("train", "test"), 30_000),
            ["hmm", "hmm --context 0"],
        ),
        "unseen sentences, 5,000 words": (
            opened,
            _language_model(opened, ("train",), 5000),
            ["hmm", "hmm --context 0", "encoder"],
        ),
    }
    for task, (release, arpa, models) in tasks.items():
        for model in models:
            training = corpus("train", release, "--model", *model.split(), "-o", folder := scratch())
            decoding = corpus("eval", folder, release, "--lm", arpa, "--json")
            figures = [decoding.lines[-1][name] for name in ("word_correct", "word_accuracy", "sentence_correct")]
            speed = Release(release).info.splits["test"].seconds / decoding.seconds
            rows.append([task, model, *(f"{figure:.2f}" for figure in figures), training.seconds, speed])
    header = [
        "task",
        "model",
        "words correct, %",
        "word accuracy, %",
        "sentences correct, %",
        "training, s",
        "eval, × real time",
    ]
    table("Words", header, rows)


def language_models() -> None:
    """Time language models on ten million words, drawn from the Polish table by Zipf's law."""
    words, rng = (
        np.array(sorted({row[0] for row in read_rows(DATA / "pronunciations/pl.tsv")}), object),
        np.random.default_rng(0),
    )
    shares = 1 / np.arange(1, len(words) + 1)
    drawn = rng.choice(rng.permutation(words), (10_000_000 // 16, 16), p=shares / shares.sum())
    text = saved("".join(" ".join(row) + "\n" for row in drawn))
    timed = corpus("lm", "train", text, "--lang", "pl", "-o", scratch() / "model.arpa")
    table("A trigram model of ten million words", ["seconds", "peak MB"], [timed[1:]])
