"""Train the verifier, on open speech whose text is reworded by rule. Run it after the other recipes.

    python -m recipes.verifier ../shared/data

Part of its speech was kept from the phone networks, so it sees the errors that they make on new sentences. The rest,
which they did learn from, stands in for a model that is well adapted. The classifiers of the phone head's evidence are
trained first, then those that choose between two readings, and last those that judge the reading that was chosen.
"""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from annotation.confidence.classifiers import VERIFIER, ErrorClassifier, load_classifiers, save_classifiers
from annotation.networks.device import Device
from annotation.networks.hub import PARAKEET, WHISPER_BASE, WHISPER_TURBO
from annotation.networks.memory import keep_freed_memory
from annotation.networks.training import Schedule, Trainer, with_progress
from recipes.material import SPELLED_AS_SAID, open_sounds, open_speech, set_aside
from recipes.verifier_examples import Rows, SimulatedBuild, choice_rows, opinion_rows, phone_rows, simulate_builds
from schemas.files import atomic_write

_KNOWN = "cs el es et fi hu it lv pl ro"  # those of the languages that both recognisers know
# Each language's clips are mixed so often: which clips, the recogniser that hears them, and in which languages.
MIXINGS = [
    ("new", WHISPER_TURBO, _KNOWN),
    ("new", PARAKEET, _KNOWN),
    ("learned", PARAKEET, _KNOWN),
    ("new", PARAKEET, "pl"),
    ("new", WHISPER_BASE, "es fi it"),
    ("learned", WHISPER_TURBO, "fi hu"),
]
BATCH = 512


class Plan(NamedTuple):
    """How the classifiers of one stage are trained. Those with fewer examples are smaller."""

    rows_of: Callable[[SimulatedBuild], dict[str, Rows]]
    width: int
    weight_decay: float
    steps: int


PLANS = [Plan(phone_rows, 48, 0.1, 6000), Plan(choice_rows, 12, 0.5, 1500), Plan(opinion_rows, 12, 0.5, 4000)]


def fit(rows: Rows, plan: Plan) -> ErrorClassifier:
    features, faults = (
        torch.from_numpy(np.array([row for row, _ in rows], np.float32)),
        torch.tensor([f for _, f in rows]),
    )
    classifier = ErrorClassifier(rows[0][0]._fields, plan.width)

    def loss(batch: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(classifier(features[batch]), faults[batch].float())

    trainer = Trainer(
        classifier, loss, Schedule(5e-3, weight_decay=plan.weight_decay), Device(torch.device("cpu"), torch.float32)
    )
    list(trainer.steps(with_progress(list(torch.randint(len(rows), (plan.steps, BATCH))))))
    return classifier


def _jobs(data: Path) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Yield a name for each programme, and the arguments that make its simulated builds."""
    (learned, new), sounds = set_aside(open_speech(data)), open_sounds(data)
    for code in sorted(SPELLED_AS_SAID):
        # Most of the Polish clips are single words, and real sentences have fewer pauses.
        kinds = {
            kind: [
                clip
                for clip in clips
                if clip.language == code and len(clip.words) > 1 and not any(map(str.isdigit, clip.text))
            ]
            for kind, clips in (("new", new), ("learned", learned))
        }
        sentences = [clip.text for clips in kinds.values() for clip in clips]
        for mixing, (kind, recogniser, codes) in enumerate(MIXINGS):
            name, heard_by = f"{code}-{mixing}", recogniser if code in codes.split() else None
            yield name, (kinds[kind], sentences, sounds, heard_by, zlib.crc32(name.encode()))


def _simulate(file: Path, arguments: tuple[Any, ...]) -> None:
    keep_freed_memory()
    with atomic_write(file) as draft:
        draft.write_bytes(pickle.dumps(simulate_builds(*arguments)))


def _rows_in(rows_of: Callable[[SimulatedBuild], dict[str, Rows]], file: Path) -> list[dict[str, Rows]]:
    load_classifiers.cache_clear()
    return [rows_of(build) for build in pickle.loads(file.read_bytes())]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--work", type=click.Path(path_type=Path), default="build/verifier", help="A stopped run goes on from it."
)
def main(data: Path, work: Path) -> None:
    torch.manual_seed(0)
    classifiers: dict[str, ErrorClassifier] = {}
    with ProcessPoolExecutor(torch.get_num_threads(), get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        jobs = {work / f"{name}.pickle": arguments for name, arguments in _jobs(data)}
        for done in [pool.submit(_simulate, *job) for job in jobs.items() if not job[0].exists()]:
            done.result()
        for plan in PLANS:
            examples: dict[str, Rows] = defaultdict(list)
            for found in chain.from_iterable(pool.map(partial(_rows_in, plan.rows_of), jobs)):
                for name, rows in found.items():
                    examples[name] += rows
            for name, rows in sorted(examples.items()):
                click.echo(f"{name}: {len(rows)} examples, {sum(fault for _, fault in rows)} faults", err=True)
                classifiers[name] = fit(rows, plan)
            save_classifiers(classifiers, VERIFIER)


if __name__ == "__main__":
    main()
