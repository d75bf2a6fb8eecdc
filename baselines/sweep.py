"""A grid of networks trained on a release."""

from concurrent.futures import Executor
from pathlib import Path

from msgspec.structs import replace

from baselines.evaluate import EvalOptions, evaluate
from baselines.grid import Grid, Study, SweepRow, Trial, combinations, run_study, trial_name
from baselines.neural.options import TrainOptions
from baselines.neural.train import CACHE, train
from schemas.arguments import Count, DeviceName, StrPath, checked
from schemas.files import remove
from schemas.progress import SILENT, Progress
from schemas.release import Release

STUDY = Study(
    {
        "dev_ler": "dev LER, %",
        "test_cost": "test cost",
        "ler": "test LER, %",
        "ler_low": "95% from",
        "ler_high": "to",
        "minutes": "minutes",
    },
    plotted=("test_cost", "ler"),
    verdict="best on dev",
    merit=lambda trial: -trial["dev_ler"],
)


def preset(name: str, model: str | None) -> Grid:
    """Return the grid of one of the two studies of Ok and Tüfekçi (2021). Without a `model`, each has its own depth."""
    if name == "layers":
        return {"layers": range(1, 7), "units": [200]}
    return {**({"layers": [5 if model == "dnn" else 4]} if model else {}), "units": range(50, 301, 50)}


def _trial(release: Path, folder: Path, options: TrainOptions, device: DeviceName | None) -> Trial:
    cache = folder.parent / CACHE
    description = train(release, folder, options, device, cache=cache)
    figures = evaluate(folder, release, EvalOptions(device=device, cache=cache)).overall
    minutes = description.epochs[-1].seconds / 60
    rates = {name: getattr(figures, name) for name in ("test_cost", "ler", "ler_low", "ler_high")}
    return {"dev_ler": description.best.dev_ler, **rates, "minutes": minutes}


@checked
def sweep(
    release: StrPath,
    output: StrPath,
    base: TrainOptions,
    grid: Grid,
    seeds: Count = 1,
    jobs: Count | Executor = 1,
    device: DeviceName | None = None,
    progress: Progress = SILENT,
) -> list[SweepRow]:
    """Train and score every combination. Trials that the folder holds, finished or not, are taken up."""
    folder, source = Path(output).absolute(), Release(release).folder.absolute()

    def arguments(settings: dict[str, object], seed: int) -> tuple[object, ...]:
        options = replace(base, seed=base.seed + seed, **settings)
        return source, folder / trial_name({"model": base.model} | settings, options.seed), options, device

    title = " and ".join(grid.get("model", [base.model])).upper()
    rows = run_study(STUDY, title, combinations(grid, base), _trial, arguments, folder, seeds, jobs, progress)
    remove(folder / CACHE)
    return rows
