"""Speed and memory without a recogniser: first and later recordings, a very long one, and many short ones."""

import shutil
import time
from pathlib import Path

import numpy as np

from annotation.audio.media import decode, write_flac
from annotation.transcripts.readers import read_embedded
from benchmarks.broadcasts import page_units, pages_of, with_teletext
from benchmarks.harness import corpus, run, scratch, table
from benchmarks.programmes import NO_RECOGNISER, SEEDS, built, mixed, percent, truth_of
from schemas.clock import samples

COPIES = 10


def _five_hours(folders: list[Path]) -> Path:
    """Make a recording of five hours, by joining transport streams byte by byte."""
    target = scratch()
    for kind in ("ts", "txt"):
        with (target / f"long.{kind}").open("wb") as file:
            for at in range(COPIES):
                file.write((folders[at % len(folders)] / f"input/programme01.{kind}").read_bytes())
    return target


def _sentence_files(folder: Path) -> Path:
    target, audio = scratch(), decode(folder / "input/programme01.ts")
    for at, sentence in enumerate(s for s in truth_of(folder)["sentences"] if s["written"] == s["spoken"]):
        write_flac(target / f"{at}.flac", audio[samples(sentence["start"] - 0.2) : samples(sentence["end"] + 0.2)])
        (target / f"{at}.txt").write_text(sentence["written"], encoding="utf-8")
    return target


def main() -> None:
    folders = [mixed("pl", seed) for seed in SEEDS]
    first, rows = built(folders[0], "pl", *NO_RECOGNISER), []

    def measure(name: str, inputs: Path, onto: Path | None) -> None:
        target = shutil.copytree(onto, scratch() / "corpus") if onto else scratch() / "corpus"
        timed = corpus("build", inputs, "--lang", "pl", "-o", target, *NO_RECOGNISER, allowed=(0, 1))
        account = corpus("status", target, "--json").lines[-1]
        seconds = account["seconds"] - (first.truth["seconds"] if onto else 0)
        rows.append([name, seconds / 60, timed.seconds, seconds / timed.seconds, timed.megabytes])

    measure("first build", folders[0] / "input", None)
    measure("an added recording", folders[1] / "input", first.corpus)
    measure("added as 250 files of a sentence each", _sentence_files(folders[1]), first.corpus)
    measure("first build of one long recording", _five_hours(folders), None)
    floor = run(
        "ffmpeg", "-v", "error", "-i", folders[0] / "input/programme01.ts", "-ac", 1, "-ar", 16000, "-f", "null", "-"
    )
    rows.append(
        [
            "floor: decoding alone, by ffmpeg",
            first.truth["seconds"] / 60,
            floor.seconds,
            first.truth["seconds"] / floor.seconds,
            np.nan,
        ]
    )
    table("Speed of the build, whole process", ["", "minutes of audio", "seconds", "× real time", "peak MB"], rows)


def teletext() -> None:
    """Time the reading of subtitles from a teletext service of 500 lines a second, beside the whole build."""
    folder, other = (
        mixed("pl", SEEDS[0], "srt"),
        page_units(["Wyniki lotto i pogoda na jutro"] * 8, "pol", 0x100, is_subtitle=False),
    )
    pages = pages_of(folder / "input/programme01.srt")
    sent = [(start, page_units(rows, "pol")) for start, rows in pages] + [
        (at / 25, other * 2) for at in range(int(25 * pages[-1][0]))
    ]
    stream = with_teletext(
        folder / "input/programme01.ts", scratch() / "news.ts", sorted(sent, key=lambda pair: pair[0]), "pol"
    )
    began = time.perf_counter()
    read_embedded(stream, ("pl", "pol"))
    reading = time.perf_counter() - began
    building = corpus("build", stream, "--lang", "pl", "-o", scratch() / "corpus").seconds
    table("Teletext", ["reading, s", "default build, s", "share"], [[reading, building, percent(reading / building)]])
