"""Print the tables of docs/benchmarks.md, and draw its plots. With no NAME, all of them, in about two hours.

Needs ffmpeg and the shared data beside the checkout, or where CORPUS_SHARED says. Mixes and models are kept in the
temporary folder, or where CORPUS_BENCHMARKS says; delete that folder to start afresh.
"""

import shutil

import click

from benchmarks import baselines, building, events, gpu, hard, peer, recognition, releases, speed, text, words
from benchmarks.harness import SCRATCH

BENCHMARKS = {
    "text": text.main,
    "build": building.main,
    "events": events.main,
    "peer": peer.main,
    "speed": speed.main,
    "hard": hard.main,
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
