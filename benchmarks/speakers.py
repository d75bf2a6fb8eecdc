"""Speakers: how well they are grouped, whether a split by speaker leaks, and what they cost."""

import random
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy import signal

from annotation.audio.arrays import Floats, to_audio, to_float
from annotation.audio.media import decode, write_flac
from benchmarks.harness import DATA, Json, corpus, scratch, table
from benchmarks.programmes import LANGUAGES, NO_RECOGNISER, SEEDS, SPEECH, built, mixed, percent, pooled, sentence_at
from corpus_tools import Corpus, CorpusError
from g2p.data import read_rows
from recipes.channel import Rng, at_level, looped
from schemas.clock import RATE, samples

CHANNELS = ("studio", "telephone", "room", "music")
LEAK_SEEDS, RECORDINGS = range(101, 121), 4
LEVEL = -26  # dB


def _through(channel: str, wave: Floats, rng: Rng) -> Floats:
    if channel == "telephone":
        wave = signal.sosfilt(signal.butter(10, (300, 3400), "bandpass", fs=RATE, output="sos"), wave)
    elif channel == "room":  # it rings for half a second, as loud as the direct sound
        tail = rng.standard_normal(RATE // 2) * np.logspace(0, -3, RATE // 2)
        wave = signal.oaconvolve(wave, np.r_[1, tail / np.linalg.norm(tail)])[: len(wave)]
    elif channel == "music":
        pieces = [row[0] for row in read_rows(DATA / "events/labels.tsv") if row[1] == "music" and row[3] in "45"]
        music = looped(to_float(decode(DATA / "events" / pieces[rng.integers(len(pieces))])), len(wave), rng)
        wave = at_level(wave, LEVEL) + at_level(music, LEVEL - rng.uniform(8, 15))
    return at_level(wave, LEVEL)


def in_four_channels(seed: int) -> tuple[Path, dict[str, Json]]:
    """Mix recordings in which each Polish voice has a story in every channel, and return them with their truth."""
    order, rng, by_speaker = random.Random(seed), np.random.default_rng(seed), defaultdict(list)
    clips = [(folder, row) for folder in SPEECH["pl"] for row in read_rows(folder / "manifest.tsv")[1:]]
    order.shuffle(clips)
    for folder, (audio, text, speaker, *_) in {clip[1][1]: clip for clip in clips}.values():
        by_speaker[speaker].append((folder / audio, text))
    stories = [
        (speaker, channel, found[at :: len(CHANNELS)][: order.randint(1, 6)])
        for speaker, found in by_speaker.items()
        for at, channel in enumerate(CHANNELS)
    ]
    order.shuffle(stories)
    target, truths = scratch(), {}
    for number in range(RECORDINGS):
        parts, sentences, clock = [], [], 0.0
        for speaker, channel, story in (story for story in stories[number::RECORDINGS] if story[2]):
            waves = [np.pad(at_level(to_float(decode(path)), LEVEL), (0, samples(0.4))) for path, _ in story]
            parts.append(_through(channel, np.concatenate(waves), rng))
            for wave, (_, text) in zip(waves, story, strict=True):
                sentences.append(
                    {"start": clock, "end": (clock := clock + len(wave) / RATE), "speaker": speaker, "text": text}
                )
        write_flac(target / f"day{number}.flac", to_audio(np.concatenate(parts)))
        (target / f"day{number}.txt").write_text("\n".join(str(s["text"]) for s in sentences), encoding="utf-8")
        truths[f"day{number}"] = {"sentences": sentences}
    return target, truths


def leak_in(news: Corpus, truths: dict[str, Json]) -> Counter[str]:
    """Release a corpus by speaker, and count the seconds of each split and those of test by a speaker of train."""
    seconds, by_speaker = (
        Counter({"accepted": round(news.status().total("accepted").seconds)}),
        defaultdict[str, Counter[str]](Counter),
    )
    try:
        release = news.release(scratch() / "release")
    except CorpusError:
        return Counter(refused=1)
    for s in release:
        speaker = sentence_at(truths[s.recording], {"start": s.start, "end": s.end})["speaker"]
        by_speaker[speaker][s.split] += round(s.duration)
    for splits in by_speaker.values():
        seconds += splits + Counter(leaked=splits["test"] * bool(splits["train"]))
    return seconds


def leaks() -> None:
    total = Counter[str]()
    for seed in LEAK_SEEDS:
        folder, truths = in_four_channels(seed)
        corpus("build", folder, "--lang", "pl", "-o", target := scratch() / "corpus", *NO_RECOGNISER)
        total += leak_in(Corpus(target), truths)
    shares = [percent(total[split] / total["accepted"]) for split in ("train", "dev", "test")]
    header = ["corpora", "refused", "test speech by a speaker of train", "train", "dev", "test"]
    table(
        "A split by speaker",
        header,
        [[len(LEAK_SEEDS), total["refused"], percent(total["leaked"] / total["test"]), *shares]],
    )


def cost() -> None:
    """Time the embedding, grouping and linking of voices in a default Polish build, beside all its processor time."""
    from annotation.tagging import speakers
    from corpus_tools.build.linking import SpeakerLinker

    seconds = list[float]()

    def timed(owner: object, name: str) -> Any:
        work = getattr(owner, name)

        def call(*arguments: Any) -> Any:
            began = time.thread_time()
            result = work(*arguments)
            seconds.append(time.thread_time() - began)
            return result

        return mock.patch.object(owner, name, call)

    folder, began = mixed("pl", SEEDS[0], style="edited"), time.process_time()
    with timed(speakers, "embed_voice"), timed(speakers, "cluster"), timed(SpeakerLinker, "link"):
        Corpus(scratch()).build(folder / "input", lang="pl")
    whole = time.process_time() - began
    table(
        "The cost of speakers, in processor seconds",
        ["speakers", "the build", "share"],
        [[sum(seconds), whole, percent(sum(seconds) / whole)]],
    )


def grouping() -> None:
    rows = [
        [name, float(np.mean([pooled([built(mixed(lang, seed), lang, *NO_RECOGNISER)])["speakers"] for seed in SEEDS]))]
        for lang, name in LANGUAGES.items()
    ]
    table("Speakers", ["", "B-cubed F1"], rows)


def main() -> None:
    grouping()
    leaks()
    cost()
