"""Programmes whose subtitles are reworded: what is accepted, how well confidence is calibrated, and the peer."""

import sys
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from benchmarks.harness import DATA, Json, corpus, run, scratch, table
from benchmarks.peer import converted_whisper
from benchmarks.programmes import LANGUAGES, NO_RECOGNISER, SEEDS, Built, built, mixed, percent, pooled, score, truth_of

MORE_TURKISH_SEEDS = range(106, 111)  # since a Turkish programme is a fifth as long
BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 1.01)


def edited(lang: str, *options: str) -> list[Built]:
    seeds = [*SEEDS, *MORE_TURKISH_SEEDS] if lang == "tr" else SEEDS
    return [built(mixed(lang, seed, style="edited"), lang, *options) for seed in seeds]


def _suggested(build: Built) -> list[Json]:
    return [s | {"text": s["suggestion"]} for s in build.segments if s["status"] != "accepted" and s["suggestion"]]


def _row(name: str, builds: Sequence[Built]) -> list[object]:
    result, truths = pooled(builds), [build.truth for build in builds]
    repairs = score(truths, [[s for s in build.accepted if s["origin"] == "repaired"] for build in builds])
    suggestions = score(truths, [_suggested(build) for build in builds])
    return [
        name,
        result["segments"],
        percent(result["wrong"]),
        result["recovered"],
        score(truths, [build.accepted + _suggested(build) for build in builds])["recovered"],
        *(f"{group['segments']}, {percent(group['wrong'])}" for group in (repairs, suggestions)),
        result["audio_seconds"] / sum(build.run.seconds for build in builds),
        max(build.run.megabytes for build in builds),
    ]


def _calibration(builds: Sequence[Built]) -> list[str]:
    """Return a cell for each band of confidence, over the segments with aligned text, whatever their status."""
    cells = []
    for low, high in pairwise(BANDS):
        in_band = [[s for s in build.segments if s["words"] and low <= s["confidence"] < high] for build in builds]
        confidences = [segment["confidence"] for segments in in_band for segment in segments]
        right = 1 - score([build.truth for build in builds], in_band)["wrong"]
        cells.append(
            f"{100 * np.mean(confidences):.0f} / {100 * right:.0f} of {len(confidences)}" if confidences else ""
        )
    return cells


def main() -> None:
    systems = {
        name + how: edited(lang, *options)
        for how, options in (("", ()), (", no recogniser", NO_RECOGNISER))
        for lang, name in LANGUAGES.items()
    }
    header = ["", "segments", "wrong", "recovered", "with suggestions", "repairs, wrong", "suggestions, wrong"]
    table("Reworded subtitles", [*header, "× real time", "peak MB"], [_row(*system) for system in systems.items()])
    bands = [f"{low} to {min(high, 1)}" for low, high in pairwise(BANDS)]
    table(
        "Mean confidence / share right, %",
        ["", *systems],
        zip(bands, *map(_calibration, systems.values()), strict=True),
    )


def peer() -> None:
    """Score and time the peer. Each of its runs is followed by our build of the same programme."""
    rows, times = [], []
    converted_whisper()
    for lang, name in LANGUAGES.items():
        folders = [mixed(lang, seed, style="edited") for seed in SEEDS]
        pairs = [
            (run(sys.executable, "-m", "benchmarks.peer", folder, lang), built(folder, lang)) for folder in folders
        ]
        for bar in (1, 0.95):
            kept = [[s for s in theirs.lines if s["confidence"] >= bar] for theirs, _ in pairs]
            result = score(list(map(truth_of, folders)), kept)
            rows.append(
                [f"{name}, {bar:.0%} of the letters", result["segments"], percent(result["wrong"]), result["recovered"]]
            )
        audio = sum(ours.truth["seconds"] for _, ours in pairs)
        ours, theirs = sum(ours.run.seconds for _, ours in pairs), sum(theirs.seconds for theirs, _ in pairs)
        times.append([name, audio / ours, audio / theirs, theirs / ours])
    table("The same recogniser with plain matching", ["", "segments", "wrong", "recovered"], rows)
    table("Times real time", ["", "the default build", "the peer", "ratio"], times)


def real() -> None:
    """Build real speech whose transcripts a machine wrote. It has no truth, so the segments are printed to be read."""
    rows = []
    for lang, name in (("tr", "tr-drama"), ("pl", "pl-talks")):
        corpus("build", DATA / "real" / name, "--lang", lang, "-o", target := scratch() / "corpus", allowed=(0, 1))
        print(corpus("segments", target, "--status", "all").output)
        segments = corpus("segments", target, "--status", "all", "--json").lines
        accepted = [segment for segment in segments if segment["status"] == "accepted"]
        times = [sum(segment["end"] - segment["start"] for segment in group) for group in (accepted, segments)]
        rows.append(
            [name, len(accepted), sum(s["origin"] == "repaired" for s in accepted), percent(times[0] / times[1])]
        )
    table("Real speech", ["", "accepted", "of them repaired", "of the segments' time"], rows)
