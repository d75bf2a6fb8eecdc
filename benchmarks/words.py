"""Small vocabularies: every model on every set, few clips, unknown words, and speed."""

import time
from functools import cache
from itertools import product

import numpy as np

from annotation.audio.arrays import to_float
from annotation.audio.media import decode
from annotation.networks.hub import WHISPER_BASE
from baselines.words.model import UNKNOWN, load_word_model
from baselines.words.options import MODELS, Clip, Testing, WordOptions
from baselines.words.train import score_words, train_words
from benchmarks.harness import DATA, corpus, scratch, table
from benchmarks.programmes import percent
from corpus_tools.word_sets import read_clips
from schemas.clock import RATE

SETS = {
    "pl-digits": Testing(folds=5),
    "tr-commands": Testing(test_speakers=("b",)),
    "en-digits": Testing(folds=6),
    "sentences": Testing(folds=5),
}
UNHEARD = {
    "pl-digits": ("SG1M1", "SG2M1", "SG3M2", "SP1M1", "SW1M1", "RG1M1", "PW1M1"),
    "tr-commands": ("b",),
    "en-digits": ("theo", "lucas"),
    "sentences": ("KS0", "MK0"),
}


@cache
def clips_of(name: str) -> list[Clip]:
    """Return a set of clips. Its sentences are the last twenty of `pl-nemo` in the alphabet."""
    if name != "sentences":
        return read_clips(DATA / "words" / name)[0]
    clips = [clip._replace(start=None, end=None) for clip in read_clips(DATA / "speech/test/pl-nemo")[0]]
    return [clip for clip in clips if clip.label in sorted({clip.label for clip in clips})[-20:]]


def accuracy() -> None:
    def row(model: str) -> list[object]:
        results = {name: score_words(clips_of(name), WordOptions(model), testing) for name, testing in SETS.items()}
        return [
            f"`{model}`",
            *(f"{figures.overall.accuracy:.1f}" for figures in results.values()),
            results["tr-commands"].seconds,
        ]

    table("Accuracy on unheard speakers, %", ["", *SETS, "training on 497 clips, s"], map(row, MODELS))


def few_clips() -> None:
    rows = []
    for count in (1, 5):
        draws = [
            score_words(
                clips_of("tr-commands"), WordOptions(clips=count, seed=seed), SETS["tr-commands"]
            ).overall.accuracy
            for seed in range(10)
        ]
        rows.append([count, f"{np.mean(draws):.1f}", f"{min(draws):.1f}"])
    table("Few clips, ten draws", ["clips of a word", "mean accuracy, %", "worst, %"], rows)


def unknown_words() -> None:
    """Leave each third of the words out of training in turn, and test on unheard speakers who say them all."""
    rows = []
    for name, model in product(SETS, ("encoder", "svm")):
        clips, caught, lost = clips_of(name), list[bool](), list[bool]()
        labels = sorted({clip.label for clip in clips})
        for others in (labels[third::3] for third in range(3)):
            known = [clip for clip in clips if clip.label not in others]
            train_words(known, folder := scratch(), WordOptions(model), Testing(test_speakers=UNHEARD[name]))
            recogniser = load_word_model(folder)
            for clip in (clip for clip in clips if clip.speaker in UNHEARD[name]):
                is_unknown = recogniser.predict(clip.audio)[0].label == UNKNOWN
                (caught if clip.label in others else lost).append(is_unknown)
        rows.append([name, f"`{model}`", percent(float(np.mean(caught))), percent(float(np.mean(lost)))])
    table("Unknown words", ["", "model", "other words caught", "known words lost"], rows)


def speed() -> None:
    """Time training beside the mean of Whisper-base's states through transformers, as a regression would need."""
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    clips = clips_of("tr-commands")
    timed = corpus("words", "train", DATA / "words/tr-commands", "-o", folder := scratch())
    recogniser, seconds = (
        load_word_model(folder),
        [clip for clip in map(decode, (c.audio for c in clips[:200])) if len(clip) < 1.2 * RATE][:21],
    )
    extractor, encoder = WhisperFeatureExtractor(), WhisperModel.from_pretrained(WHISPER_BASE).encoder
    ours, theirs = [], []
    for audio in seconds:
        began = time.perf_counter()
        recogniser.answers(audio)
        ours.append(time.perf_counter() - began)
        with torch.no_grad():
            encoder(extractor(to_float(audio), sampling_rate=RATE, return_tensors="pt").input_features)
        theirs.append(time.perf_counter() - began - ours[-1])
    rows = [
        [f"train on {len(clips)} clips, s", timed.seconds, len(clips) * float(np.median(theirs))],
        ["answer a one-second clip, ms", 1000 * float(np.median(ours)), 1000 * float(np.median(theirs))],
    ]
    table("Speed of the default", ["", "ours", "transformers' encoder alone"], rows)


def main() -> None:
    unknown_words()
    few_clips()
    accuracy()
