"""Noise events."""

from collections import Counter
from pathlib import Path

import numpy as np

from annotation.audio.arrays import Floats, runs, to_audio, to_float
from annotation.audio.chunks import loudness
from annotation.audio.media import decode, write_flac
from benchmarks.harness import DATA, WORK, corpus, table
from benchmarks.programmes import LANGUAGES, SEEDS, SPEECH, Built, built, mixed, percent, pooled, sentence_at
from g2p.data import read_rows
from recipes.channel import at_level
from schemas.clock import FRAME, RATE, samples
from schemas.tables import format_table

KINDS = ("fil", "spk")


def _sound(path: Path) -> Floats:
    """Load a sound without the silence around it, and at most 1.5 s long."""
    audio = decode(path)
    levels = loudness(audio)
    loud = runs(levels > levels.max() - 25, 15)
    start, end = next(run for run in loud if run.start <= levels.argmax() < run.end)
    return to_float(audio[start * FRAME : end * FRAME][: samples(1.5)])


def interrupted(lang: str) -> tuple[Path, dict[tuple[str, str], str]]:
    """Put a filler or speaker noise of folds 4 and 5 into two thirds of the test sentences that have a pause.

    Also returns which kind each speaker's text got.
    """
    folder, rng = WORK / f"interrupted-{lang}", np.random.default_rng(0)
    if not (folder / "manifest.tsv").exists():
        events = read_rows(DATA / "events/labels.tsv")[1:]
        sounds = {
            kind: [DATA / "events" / row[0] for row in events if row[1] == kind and row[3] in "45"] for kind in KINDS
        }
        folder.mkdir(parents=True, exist_ok=True)
        rows: list[list[object]] = [["audio", "text", "speaker", "start", "end", "kind"]]
        for speech in SPEECH[lang]:
            for name, text, speaker, start, end in read_rows(speech / "manifest.tsv")[1:]:
                audio, kind, path, longer = decode(speech / name), [*KINDS, ""][rng.integers(3)], speech / name, 0.0
                levels, margin = loudness(audio), 20
                inside = range(round(float(start) * 50) + margin, round(float(end) * 50) - margin)
                pauses = [
                    p
                    for p in runs(levels < np.percentile(levels, 95) - 27)
                    if p.length >= 8 and p.start in inside and p.end in inside
                ]
                if kind and pauses:
                    wave, at = to_float(audio), sum(max(pauses, key=lambda pause: pause.length)) // 2 * FRAME
                    level = 20 * np.log10(wave.std()) - rng.uniform(0, 6)
                    sound = at_level(_sound(sounds[kind][rng.integers(len(sounds[kind]))]), level)
                    path, longer = folder / f"{len(rows)}.flac", len(sound) / RATE
                    write_flac(path, to_audio(np.concatenate([wave[:at], sound, wave[at:]]) / 2))
                rows.append([path, text, speaker, start, float(end) + longer, kind if longer else ""])
        (folder / "manifest.tsv").write_text(format_table(rows).replace("\t'", "\t"), encoding="utf-8")
    return folder, {(row[2], row[1]): row[5] for row in read_rows(folder / "manifest.tsv")[1:]}


def _f1(builds: list[Built], kinds: dict[tuple[str, str], str], kind: str) -> float:
    """Return a tag's F1 over the sentences that have an accepted segment."""
    counts = Counter[tuple[bool, bool]]()
    for build in builds:
        marked: dict[tuple[str, str], bool] = {}
        for segment in build.accepted:
            sentence = sentence_at(build.truth, segment)
            key = (sentence["speaker"], sentence["spoken"])
            marked[key] = marked.get(key, False) or f"#{kind}#" in segment["tags"]
        counts.update((kinds[key] == kind, given) for key, given in marked.items())
    return 2 * counts[True, True] / max(2 * counts[True, True] + counts[True, False] + counts[False, True], 1)


def fillers(seeds: tuple[int, ...] = SEEDS[:1]) -> None:
    rows = []
    for lang, name in LANGUAGES.items():
        folder, kinds = interrupted(lang)
        builds = [built(mixed(lang, seed, speech=[folder]), lang) for seed in seeds]
        plain, result = pooled([built(mixed(lang, seed), lang) for seed in seeds]), pooled(builds)
        rows.append(
            [
                name,
                *(_f1(builds, kinds, kind) for kind in KINDS),
                plain["yield"],
                result["yield"],
                percent(result["wrong"]),
            ]
        )
    table(
        "Fillers and speaker noises in pauses", ["", "F1 fil", "F1 spk", "yield without", "yield with", "wrong"], rows
    )


def tagging() -> None:
    """Score `corpus tag` on single clips."""
    clips = [
        row for row in read_rows(DATA / "events/labels.tsv")[1:] if row[0].startswith("ko-fillers") and row[3] in "45"
    ]
    groups = {
        "Korean fillers, folds 4 and 5": [DATA / "events" / row[0] for row in clips if row[1] == "fil"],
        "Korean words": [DATA / "events" / row[0] for row in clips if row[1] == "speech"],
        "Turkish sentences without a filler": sorted((SPEECH["tr"][0] / "audio").iterdir()),
    }
    rows = []
    for name, files in groups.items():
        found = {line["recording"] for line in corpus("tag", *files, "--json").lines if line["tag"] == "#fil#"}
        rows.append([name, len(files), percent(len(found) / len(files))])
    table("corpus tag", ["", "clips", "with #fil#"], rows)


def main() -> None:
    rows = []
    for lang, name in LANGUAGES.items():
        builds = [built(mixed(lang, seed), lang) for seed in SEEDS]
        clean = built(mixed(lang, SEEDS[0], style="clean"), lang).accepted
        false = np.mean([bool({"#fil#", "#music#"} & set(segment["tags"])) for segment in clean])
        rows.append([name, *(pooled(builds)["tags"][tag] for tag in ("music", "sta", "int")), percent(float(false))])
    table("Events", ["", "F1 music", "F1 sta", "F1 int", "clean segments with #fil# or #music#"], rows)
    fillers()
    tagging()
