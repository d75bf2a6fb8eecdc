"""Word recognition on two unseen speakers of `pl-nemo`, and language models at scale."""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from baselines.lm.text import words_of
from benchmarks.harness import DATA, WORK, corpus, saved, scratch, table
from benchmarks.releases import copy_of, imported
from g2p.data import read_rows
from schemas.release import Release
from schemas.tables import format_table

TEST_SPEAKERS, OTHERS_OF_NEMO = ("KS0", "MK0"), ("EB0", "IC0", "KD0")
READERS = ("kaminski", "kuba", "mankevich")  # of pl-read


def _release(name: str, voices: Sequence[str], has_dev: bool, *options: str) -> Path:
    """Release the test speakers with some training voices, or with all. Dev is a tenth of those voices' sentences."""
    if not (everything := WORK / "pl-all").exists():
        more = DATA / "speech/open/pl-artikulate/manifest.tsv", DATA / "speech/test/pl-nemo/manifest.tsv"
        corpus("import", *more, "-o", draft := copy_of(imported("pl-read")))
        draft.rename(everything)
    if not (target := WORK / name).exists():
        rows = [
            (s["id"], "test" if s["speaker"] in TEST_SPEAKERS else "dev" if has_dev and at % 10 == 0 else "train")
            for at, s in enumerate(corpus("segments", everything, "--json").lines)
        ]
        chosen = [f"--where=speaker={one}" for one in (*voices, *TEST_SPEAKERS) if voices]
        splits = saved(format_table([("id", "split"), *rows]))
        corpus("release", copy_of(everything), "-o", target, "--split-file", splits, *chosen, *options)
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
    shared = "--allow-shared-text"
    closed = {
        "closed; seven voices, no dev": _release("words-closed", (), False, shared),
        "closed; six voices, dev": _release("words-six", READERS + OTHERS_OF_NEMO, True, shared),
        "closed; three other voices, dev": _release("words-three", READERS, True, shared),
    }
    prompts, rows = _language_model(WORK / "words-closed", ("train", "test"), 30_000), []
    tasks = {task: (release, prompts, ["hmm"]) for task, release in closed.items()}
    opened = _release("words-open", (), False)
    tasks["unseen sentences"] = opened, _language_model(opened, ("train",), 5000), ["hmm", "hmm --context 0", "encoder"]
    for task, (release, arpa, models) in tasks.items():
        for model in models:
            training = corpus("train", release, "--model", *model.split(), "-o", folder := scratch())
            decoding = corpus("eval", folder, release, "--lm", arpa, "--json")
            figures = [decoding.lines[-1][name] for name in ("word_correct", "word_accuracy", "sentence_correct")]
            speed = Release(release).info.splits["test"].seconds / decoding.seconds
            rows.append([task, model, *(f"{figure:.2f}" for figure in figures), training.seconds, speed])
            print(rows[-1], file=sys.stderr)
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
