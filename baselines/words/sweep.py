"""Comparing word recognisers, or their settings, in one table."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from baselines.grid import Grid, Study, SweepRow, combinations, require_free_results, run_study, trial_name
from baselines.words.options import NETWORK_SETTINGS, NETWORKS, Clip, Testing, WordOptions
from baselines.words.train import WordResults, prepare, score_words
from schemas.arguments import Count, DeviceName, StrPath, checked
from schemas.files import atomic_write, digest_of
from schemas.progress import SILENT, Progress

STUDY = Study(
    {"accuracy": "accuracy, %", "f1": "F1, %", "roc_auc": "ROC-AUC", "seconds": "training, s"},
    plotted=("accuracy", "seconds"),
    verdict="best",
    merit=lambda trial: trial["accuracy"],
)


def _trial(
    clips: Sequence[Clip], path: Path, options: WordOptions, testing: Testing, device: str | None
) -> dict[str, float]:
    if not path.exists():
        result = score_words(clips, options, testing, device)
        with atomic_write(path) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(result)))
    result = msgspec.json.decode(path.read_bytes(), type=WordResults)
    overall = result.overall
    return {"accuracy": overall.accuracy, "f1": overall.f1, "roc_auc": overall.roc_auc or 0, "seconds": result.seconds}


@checked
def sweep_words(
    clips: Sequence[Clip],
    output: StrPath,
    base: WordOptions,
    grid: Grid,
    testing: Testing | None = None,
    seeds: Count = 1,
    jobs: Count | Executor = 1,
    device: DeviceName | None = None,
    progress: Progress = SILENT,
) -> tuple[list[SweepRow], list[str]]:
    """Train and test every combination. Trials of the same clips and settings that the folder holds are taken up.

    Also returns a line for each clip that cannot be used.
    """
    folder, testing, distinct = Path(output).absolute(), testing or Testing(), []
    require_free_results(folder)
    for settings in combinations(grid, base):
        has_epochs = settings.get("model", base.model) in NETWORKS
        applicable = {
            name: value if has_epochs or name not in NETWORK_SETTINGS else 0 for name, value in settings.items()
        }
        replace(base, **applicable).completed(len(clips))
        distinct += [applicable] * (applicable not in distinct)
    examples, problems = prepare(clips, replace(base, **distinct[0]), testing, progress)
    clips = [example.clip._replace(audio=example.clip.audio.absolute()) for example in examples]
    files = [(str(clip.audio), *clip[1:], clip.audio.stat().st_mtime_ns) for clip in clips]

    def arguments(settings: dict[str, object], seed: int) -> tuple[object, ...]:
        options = replace(base, seed=base.seed + seed, **settings)
        name = f"{trial_name(settings, options.seed)}-{digest_of(files, options, testing)[:8]}.json"
        return clips, folder / "trials" / name, options, testing, device

    return run_study(STUDY, "Words", distinct, _trial, arguments, folder, seeds, jobs, progress), problems
