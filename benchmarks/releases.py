"""Releasing and verifying, at the usual size and at 100,000 segments."""

import shutil
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from benchmarks.harness import DATA, WORK, corpus, run, scratch, table
from corpus_tools.editing.ids import assign_ids
from corpus_tools.store.database import Store

LARGE = 100_000


@cache
def imported(name: str, lang: str = "pl") -> Path:
    """Import one of the test sets as a corpus, which is kept for later runs."""
    corpus("import", DATA / "speech/test" / name / "manifest.tsv", "--lang", lang, "-o", WORK / name)
    return WORK / name


def copy_of(folder: Path) -> Path:
    return shutil.copytree(folder, scratch() / "corpus")


def _large() -> Path:
    """Repeat the real rows of `pl-read`, each with a serial word and half a second of its audio."""
    folder = copy_of(imported("pl-read"))
    with Store(folder) as store, store.transaction():
        recordings, segments = store.recordings.all(), list(store.segments.select("accepted"))
        for at in range(LARGE - len(segments)):
            old, name = segments[at % len(segments)], f"copy {at}"
            serial = "".join(chr(ord("a") + int(digit)) for digit in str(at))
            words = tuple(
                replace(word, text=word.text + serial) if n in (0, len(old.words) - 1) else word
                for n, word in enumerate(old.words)
            )
            start = old.start + at // len(segments) / 200
            store.recordings.put(replace(recordings[old.recording], name=name))
            store.segments.put(
                name,
                assign_ids(
                    [replace(old, start=start, end=start + 0.5, words=words, text=" ".join(w.text for w in words))],
                    name,
                ),
            )
    return folder


def main() -> None:
    rows = []
    for name, source in (("pl-read", copy_of(imported("pl-read"))), (f"{LARGE:,} made-up segments", _large())):
        target = scratch() / "release"
        made = corpus("release", source, "-o", target, "--split", "random")
        seconds = corpus("status", source, "--json").lines[-1]["seconds_by_class"]["accepted"]
        checked = corpus("verify", target, allowed=(0, 1))
        floor = run("sh", "-c", 'cd "$0" && sha256sum --quiet -c SHA256SUMS', target)
        rows.append(
            [
                name,
                made.seconds,
                seconds / made.seconds,
                made.megabytes,
                checked.seconds,
                checked.megabytes,
                floor.seconds,
            ]
        )
    table("Releases", ["", "release, s", "× real time", "peak MB", "verify, s", "peak MB", "sha256sum -c, s"], rows)
