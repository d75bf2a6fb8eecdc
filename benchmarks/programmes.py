"""Mixed programmes whose truth is known, building them, and scoring the result."""

import json
import shutil
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import DATA, WORK, Json, Run, corpus, saved, scratch, script

SPEECH = {
    "tr": (DATA / "speech/test/tr-commonvoice",),
    "pl": (DATA / "speech/test/pl-read", DATA / "speech/test/pl-nemo"),
}
LANGUAGES = {"tr": "Turkish", "pl": "Polish"}
SEEDS = (101, 102, 103, 104, 105)  # figures are reported on these
TUNING_SEEDS = range(1, 9)  # and thresholds are chosen on these
NO_RECOGNISER = ("--recogniser", "none")


class Built(NamedTuple):
    truth: Json  # of its one programme
    segments: list[Json]  # of every status
    run: Run
    corpus: Path

    @property
    def accepted(self) -> list[Json]:
        return [segment for segment in self.segments if segment["status"] == "accepted"]


def _reworded(lang: str, tuning: bool) -> tuple[Sequence[Path], Path]:
    """Return the speech and the table of rewordings for an `edited` mix. Tuning and reports share no rewording.

    A sentence that has two rewordings gives one to each. Any other sentence belongs to one of them, with its audio.
    """
    header, *rows = (DATA / f"subtitles/{lang}.tsv").read_text(encoding="utf-8").splitlines()
    rewordings = defaultdict(list)
    for row in rows:
        rewordings[row.partition("\t")[0]].append(row)

    def turn(text: str) -> int:
        return (zlib.crc32(text.encode()) + tuning) % 2

    chosen = [row for text, found in rewordings.items() for row in found[turn(text) :: 2]]
    clips = ["audio\ttext\tspeaker\tstart\tend"]
    for folder in SPEECH[lang]:
        for clip in (folder / "manifest.tsv").read_text(encoding="utf-8").splitlines()[1:]:
            if len(rewordings[text := clip.split("\t")[1]]) > 1 or not turn(text):
                clips.append(f"{folder}/{clip}")
    return [saved("\n".join(clips), "manifest.tsv").parent], saved("\n".join([header, *chosen]))


def mixed(
    lang: str, seed: int, text: str = "txt", style: str = "broadcast", minutes: int = 30, speech: Sequence[Path] = ()
) -> Path:
    """Return a folder with input/ and truth.json, which is kept for later runs."""
    folder = WORK / "-".join(map(str, [lang, style, text, minutes, seed, *(path.name for path in speech[:1])]))
    if not (folder / "truth.json").exists():
        draft = scratch() / "mix"
        options = ["--events", DATA / "events", "--style", style, "--text", text, "--minutes", minutes, "--seed", seed]
        if style == "edited":
            speech, rewordings = _reworded(lang, seed in TUNING_SEEDS)
            options += ["--subtitles", rewordings]
        script("mix", draft, "--speech", *(speech or SPEECH[lang]), *options)
        draft.rename(folder)
    return folder


def airings(folder: Path, count: int) -> Path:
    """Return copies of a programme, which differ by empty packets at the end."""
    target, empty = scratch(), b"\x47\x1f\xff\x10" + bytes(184)
    for at in range(1, count + 1):
        (target / f"airing{at}.ts").write_bytes((folder / "input/programme01.ts").read_bytes() + empty * at)
        for transcript in (path for path in (folder / "input").iterdir() if path.suffix != ".ts"):
            shutil.copyfile(transcript, target / f"airing{at}{transcript.suffix}")
    return target


def truth_of(folder: Path) -> Json:
    truth: Json = json.loads((folder / "truth.json").read_text(encoding="utf-8"))["programme01"]
    return truth


@cache
def built(folder: Path, lang: str, *options: str) -> Built:
    """Build a programme as a corpus of its own, at default settings but for `options`."""
    target = scratch() / "corpus"
    timed = corpus("build", folder / "input", "--lang", lang, "-o", target, *options)
    return Built(truth_of(folder), corpus("segments", target, "--status", "all", "--json").lines, timed, target)


def score(truths: Sequence[Json], segments: Sequence[Sequence[Json]]) -> Json:
    """Score segments against the truth, pooled over programmes."""
    truth = saved(json.dumps({str(at): truth for at, truth in enumerate(truths)}))
    lines = [
        json.dumps(segment | {"recording": str(at)}) + "\n"
        for at, programme in enumerate(segments)
        for segment in programme
    ]
    return script("score_corpus", truth, saved("".join(lines))).lines[-1]


def pooled(builds: Sequence[Built]) -> Json:
    return score([build.truth for build in builds], [build.accepted for build in builds])


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def sentence_at(truth: Json, segment: Json) -> Json:
    """Return the sentence that has most of a segment's time."""
    found: Json = max(
        truth["sentences"], key=lambda s: min(s["end"], segment["end"]) - max(s["start"], segment["start"])
    )
    return found
