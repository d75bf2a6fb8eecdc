"""Print the tables of docs/benchmarks.md, and draw its plots. With no NAME, all of them, in about six hours.

Needs ffmpeg and the shared data beside the checkout, or where CORPUS_SHARED says. Mixes and models are kept in the
temporary folder, or where CORPUS_BENCHMARKS says; delete that folder to start afresh.
"""

import shutil
import sys

import click

from benchmarks import (
    archive,
    baselines,
    building,
    commands,
    edited,
    events,
    gpu,
    hard,
    keystrokes,
    recognition,
    released,
    releases,
    review,
    speakers,
    speed,
    text,
    words,
)
from benchmarks.harness import SCRATCH, run


def _fuzz() -> None:
    """Fuzz each reader in a process of its own. A finding ends the benchmark with its traceback."""
    for name in ("transcripts", "teletext", "tables", "lexicons", "text"):
        run(sys.executable, "-m", "benchmarks.fuzz", name)
        print(f"{name}: clear errors only", flush=True)


BENCHMARKS = {
    "text": text.main,
    "edited": edited.main,
    "peer": edited.peer,
    "real": edited.real,
    "build": building.main,
    "variants": building.variants,
    "vad": building.detection,
    "boundaries": building.boundaries,
    "events": events.main,
    "speakers": speakers.main,
    "speed": speed.main,
    "released": released.main,
    "teletext": speed.teletext,
    "hard": hard.main,
    "review": review.main,
    "keys": keystrokes.main,
    "kills": archive.kills,
    "cluster": archive.workers,
    "large": archive.thousand_hours,
    "commands": commands.main,
    "drafts": building.drafts,
    "releases": releases.main,
    "models": baselines.models,
    "epoch": baselines.epoch,
    "chain": baselines.chain,
    "sweeps": baselines.sweeps,
    "recognition": recognition.main,
    "words": words.main,
    "words-speed": words.speed,
    "gpu": gpu.main,
    "lm": recognition.language_models,
    "fuzz": _fuzz,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    try:
        for name in names or BENCHMARKS:
            BENCHMARKS[name]()
    finally:
        shutil.rmtree(SCRATCH, ignore_errors=True)


main()
