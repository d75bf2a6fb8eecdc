"""A grid of trainings, with its table and plots."""

import csv
import io
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from loky import ProcessPoolExecutor, cpu_count
from msgspec.structs import replace

from annotation.acoustics.memory import keep_freed_memory
from baselines.evaluate import Options as Scoring
from baselines.evaluate import evaluate
from baselines.neural.options import Options
from baselines.neural.train import train
from baselines.plots import Point, plot_sweep
from schemas.errors import UsageError
from schemas.files import remove
from schemas.progress import SILENT, Progress
from schemas.release import Release

Grid = Mapping[str, Sequence[Any]]  # the values of each option that varies
MEASURES = {"dev_ler": "dev LER, %", "test_cost": "test cost", "ler": "test LER, %", "minutes": "minutes"}


class Trial(NamedTuple):
    dev_ler: float
    test_cost: float
    ler: float
    minutes: float


@dataclass(frozen=True)
class Row:
    settings: dict[str, Any]
    mean: Trial
    deviation: Trial | None  # over the seeds
    is_best: bool  # by dev


def preset(name: str, model: str) -> Grid:
    """The two studies of Ok and Tüfekçi (2021)."""
    if name == "layers":
        return {"layers": range(1, 7), "units": [200]}
    return {"layers": [5 if model == "dnn" else 4], "units": range(50, 301, 50)}


def _trial(release: Path, folder: Path, options: Options, device: str | None, threads: int) -> Trial:
    torch.set_num_threads(threads)
    keep_freed_memory()
    cache = folder.parent / "features"
    description = train(release, folder, options, device, cache=cache)
    figures = evaluate(folder, release, Scoring(device=device, cache=cache)).overall
    return Trial(description.best.dev_ler, figures.test_cost, figures.ler, description.epochs[-1].seconds / 60)


def cells(rows: Sequence[Row]) -> list[list[str]]:
    """The table, with its header."""

    def measure(row: Row, name: str) -> str:
        return f"{getattr(row.mean, name):.2f}" + (f" ± {getattr(row.deviation, name):.2f}" if row.deviation else "")

    body = [
        [*map(str, row.settings.values()), *(measure(row, name) for name in MEASURES), "*" * row.is_best]
        for row in rows
    ]
    return [[*rows[0].settings, *MEASURES.values(), "best on dev"], *body]


def _tables(rows: Sequence[Row]) -> dict[str, str]:
    header, *body = cells(rows)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow([*rows[0].settings, *MEASURES, *(f"{name}_sd" for name in MEASURES), "best"])
    for row in rows:
        spread = [round(value, 3) for value in row.deviation] if row.deviation else [""] * len(MEASURES)
        writer.writerow([*row.settings.values(), *(round(value, 3) for value in row.mean), *spread, int(row.is_best)])
    first, *others = (
        " & ".join(row).replace("%", r"\%").replace("_", " ").replace("±", r"$\pm$") + r" \\" for row in [header, *body]
    )
    latex = [
        rf"\begin{{tabular}}{{{'r' * len(header)}}}",
        r"\hline",
        first,
        r"\hline",
        *others,
        r"\hline",
        r"\end{tabular}",
    ]
    markdown = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---:"] * len(header), *body])
    return {"results.csv": text.getvalue(), "results.md": markdown, "results.tex": "\n".join(latex) + "\n"}


def _plot(rows: Sequence[Row], grid: Grid, title: str, path: Path) -> None:
    axis = max(grid, key=lambda name: len(grid[name]))
    measures: dict[str, dict[str, list[Point]]] = {MEASURES[name]: {} for name in ("test_cost", "ler")}
    for row, name in product(rows, ("test_cost", "ler")):
        line = ", ".join(f"{value} {option}" for option, value in row.settings.items() if option != axis)
        point = (row.settings[axis], getattr(row.mean, name), getattr(row.deviation, name, 0.0))
        measures[MEASURES[name]].setdefault(line, []).append(point)
    fixed = "".join(f", {values[0]} {option}" for option, values in grid.items() if len(values) == 1 and option != axis)
    plot_sweep(title + fixed, axis, measures, path)


def sweep(
    release: str | Path,
    output: str | Path,
    base: Options,
    grid: Grid,
    seeds: int = 1,
    jobs: int = 1,
    device: str | None = None,
    progress: Progress = SILENT,
) -> list[Row]:
    """Train and score every combination. Trials that the folder holds, finished or not, are taken up."""
    if not grid:
        raise UsageError("Nothing to sweep. Give --preset, or lists such as --layers 1,2,3.")
    folder, release = Path(output), Release(release).folder
    combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    tasks = [
        (
            release,
            folder / "-".join([base.model, *(f"{name}{value}" for name, value in settings.items()), f"seed{seed}"]),
            replace(base, seed=seed, **settings),
            device,
        )
        for settings in combinations
        for seed in range(base.seed, base.seed + seeds)
    ]
    progress.stage(f"Training {len(tasks)} models", len(tasks))
    trials: list[Trial] = []
    with ProcessPoolExecutor(jobs) as pool:
        for task, future in zip(
            tasks, [pool.submit(_trial, *task, max(1, cpu_count() // jobs)) for task in tasks], strict=True
        ):
            try:
                trials.append(future.result())
            except BaseException:
                pool.shutdown(kill_workers=True)
                raise
            progress.say(f"{task[1].name}: dev LER {trials[-1].dev_ler:.1f}%")
            progress.advance()
    groups = [trials[at : at + seeds] for at in range(0, len(trials), seeds)]
    means = [Trial(*map(statistics.fmean, zip(*group, strict=True))) for group in groups]
    best = min(means, key=lambda mean: mean.dev_ler)
    rows = [
        Row(
            settings, mean, Trial(*map(statistics.stdev, zip(*group, strict=True))) if seeds > 1 else None, mean is best
        )
        for settings, group, mean in zip(combinations, groups, means, strict=True)
    ]
    for name, text in _tables(rows).items():
        (folder / name).write_text(text, encoding="utf-8")
    _plot(rows, grid, base.model.upper(), folder / "results.png")
    remove(folder / "features")
    return rows
