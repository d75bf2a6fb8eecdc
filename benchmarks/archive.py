"""An archive: kills, a cluster, and a store of a thousand hours."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.dask_cluster import cluster
from benchmarks.harness import corpus, run, scratch, table
from benchmarks.programmes import NO_RECOGNISER, SEEDS, built, mixed, truth_of
from benchmarks.stores import repeated
from corpus_tools.query import segments

KILLS, HOURS = 20, 1000


def _programmes(lang: str, count: int, minutes: int) -> Path:
    folder = scratch()
    for seed in range(SEEDS[0], SEEDS[0] + count):
        for file in (mixed(lang, seed, minutes=minutes) / "input").iterdir():
            shutil.copyfile(file, folder / f"day{seed}{file.suffix}")
    return folder


def _same(one: Path, other: Path) -> str:
    return "yes" if list(segments(one, "all")) == list(segments(other, "all")) else "NO"


def kills() -> None:
    """Kill builds at random shares of an undisturbed build's time. A finished corpus starts anew."""
    call, rng = (
        ("build", _programmes("tr", 4, 30), "--lang", "tr", "--acoustic-model", "builtin", "-o"),
        random.Random(0),
    )
    seconds, target, verdicts, killed = corpus(*call, calm := scratch()).seconds, scratch(), [], 0
    while killed < KILLS:
        command = [sys.executable, "-m", "corpus_tools", *map(str, call), str(target)]
        try:
            subprocess.run(command, capture_output=True, timeout=rng.uniform(0.02, 0.9) * seconds, check=True)
        except subprocess.TimeoutExpired:
            killed += 1
            continue
        verdicts.append(_same(calm, target))
        target = scratch()
    corpus(*call, target)
    table("Kills", ["kills", "the same segments at each end"], [[killed, ", ".join([*verdicts, _same(calm, target)])]])


def _on_clusters(programmes: int) -> list[object]:
    """Time builds on new clusters, so that each time includes the workers' loading torch and the model."""
    call, seconds, verdicts = ("build", _programmes("pl", programmes, 30), "--lang", "pl", *NO_RECOGNISER, "-o"), [], []
    local = corpus(*call, here := scratch())
    for count in (1, 2):
        with cluster(count) as (address, _):
            seconds.append(corpus(*call, target := scratch(), "--scheduler", address).seconds)
        verdicts.append(_same(here, target))
    return [programmes, local.seconds, *seconds, seconds[0] / seconds[1], ", ".join(verdicts)]


def workers() -> None:
    table(
        "A first build of programmes of 30 minutes",
        ["programmes", "local, s", "one Dask worker, s", "two, s", "ratio", "same corpus"],
        map(_on_clusters, (4, 8)),
    )


def thousand_hours() -> None:
    first, added, rows = built(mixed("pl", SEEDS[0]), "pl", *NO_RECOGNISER).corpus, mixed("pl", SEEDS[1]) / "input", []
    for hours in (0, HOURS):
        folder = repeated(first, hours=hours)
        status = corpus("status", folder, "--json")
        listing = run("sh", "-c", '"$0" -m corpus_tools segments "$1" --json >/dev/null', sys.executable, folder)
        disk = (folder / "corpus.db").stat().st_size / 1e6
        adding = corpus("build", added, "-o", folder)
        rows.append(
            [
                status.lines[-1]["seconds"] / 3600,
                status.seconds,
                listing.seconds,
                listing.megabytes,
                adding.seconds,
                disk,
            ]
        )
        shutil.rmtree(folder)
    table(
        "A large store",
        ["hours", "status, s", "segments, s", "its peak MB", "adding 30 minutes, s", "corpus.db, MB"],
        rows,
    )
    audio = sum(file.stat().st_size for file in (first / "audio").iterdir()) / 1e6
    print(f"\nAn hour of FLAC takes {3600 * audio / truth_of(mixed('pl', SEEDS[0]))['seconds']:.0f} MB.")
