"""Running a grid of trials, and its table and plot. Sweeps of networks and of word recognisers share it."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from loky import ProcessPoolExecutor, cpu_count

from annotation.networks.memory import keep_freed_memory
from baselines.plots import Point, plot_sweep
from schemas.arguments import record_of
from schemas.errors import UsageError
from schemas.outputs import replace_text, replacing, require_replaceable
from schemas.progress import Progress
from schemas.tables import csv_table, latex_table, markdown_table

Grid = Mapping[str, Sequence[Any]]  # the values of each option that varies
Trial = dict[str, float]  # by measure


class Study(NamedTuple):
    measures: Mapping[str, str]  # the heading of each; the first is said as a trial ends
    plotted: tuple[str, ...]
    verdict: str  # the heading of the column that marks the best
    merit: Callable[[Trial], float]


@dataclass(frozen=True)
class SweepRow:
    settings: dict[str, Any]  # 0 where a model has no such setting
    mean: Trial
    deviation: Trial | None  # over the seeds
    is_best: bool


def combinations(grid: Grid, base: object) -> list[dict[str, Any]]:
    """Return every combination of a grid's values, each of which must be allowed in the options `base`."""
    if not grid or not all(grid.values()):
        raise UsageError("Nothing to sweep. Give lists, such as --units 50,100.")
    records = (record_of(type(base), dict(zip(grid, values, strict=True))) for values in product(*grid.values()))
    return [{name: getattr(record, name) for name in grid} for record in records]


def trial_name(settings: Mapping[str, object], seed: int) -> str:
    return "-".join(f"{name}{value}".removeprefix("model") for name, value in {**settings, "seed": seed}.items())


def cells(study: Study, rows: Sequence[SweepRow]) -> list[list[str]]:
    """Return the table, with its header."""

    def measure(row: SweepRow, name: str) -> str:
        digits = 4 if name == "roc_auc" else 2
        return f"{row.mean[name]:.{digits}f}" + (f" ± {row.deviation[name]:.{digits}f}" if row.deviation else "")

    settings = ([str(value or "") for value in row.settings.values()] for row in rows)
    body = [[*next(settings), *(measure(row, name) for name in study.measures), "*" * row.is_best] for row in rows]
    return [[*rows[0].settings, *study.measures.values(), study.verdict], *body]


def _tables(study: Study, rows: Sequence[SweepRow]) -> dict[str, str]:
    exact: list[list[object]] = [
        [*rows[0].settings, *study.measures, *(f"{name}_sd" for name in study.measures), "best"]
    ]
    for row in rows:
        summaries = (row.mean, row.deviation)
        figures = [round(summary[name], 4) if summary else "" for summary in summaries for name in study.measures]
        exact.append([*(value or "" for value in row.settings.values()), *figures, int(row.is_best)])
    shown = cells(study, rows)
    return {
        "results.csv": csv_table(exact),
        "results.md": markdown_table(shown, "---:"),
        "results.tex": latex_table(shown),
    }


def _plot(study: Study, rows: Sequence[SweepRow], title: str, path: Path) -> None:
    """Plot along the option that has most values, with a line for each combination of the others."""
    values = {name: {row.settings[name] for row in rows} for name in rows[0].settings}
    axis = max(values, key=lambda name: len(values[name]))

    def named(settings: Mapping[str, object], varying: bool) -> list[str]:
        others = {
            name: value for name, value in settings.items() if name != axis and (len(values[name]) > 1) == varying
        }
        return [f"{value} {name}".removesuffix(" model") for name, value in others.items() if value]

    measures: dict[str, dict[str, list[Point]]] = {study.measures[name]: {} for name in study.plotted}
    for row, name in product(rows, study.plotted):
        point = (row.settings[axis], row.mean[name], row.deviation[name] if row.deviation else 0.0)
        measures[study.measures[name]].setdefault(", ".join(named(row.settings, True)), []).append(point)
    plot_sweep(", ".join([title, *named(rows[0].settings, False)]), axis.replace("_", " "), measures, path)


def _on_threads(threads: int, trial: Callable[..., Trial], *arguments: object) -> Trial:
    if threads:
        torch.set_num_threads(threads)
    keep_freed_memory()
    return trial(*arguments)


def require_free_results(folder: Path) -> None:
    require_replaceable(*(folder / f"results.{kind}" for kind in ("csv", "md", "tex", "png")))


def run_study(
    study: Study,
    title: str,
    settings: Sequence[dict[str, Any]],
    trial: Callable[..., Trial],
    arguments: Callable[[dict[str, Any], int], Sequence[object]],
    folder: Path,
    seeds: int,
    jobs: int | Executor,
    progress: Progress,
) -> list[SweepRow]:
    """Run every trial and write the tables and plot. `jobs` is how many run at once here, or a cluster's executor."""
    require_free_results(folder)
    tasks, trials = list(product(settings, range(seeds))), list[Trial]()
    progress.stage(f"Training {len(tasks)} models", len(tasks))
    with ExitStack() as stack:
        if isinstance(jobs, int):
            pool, threads = ProcessPoolExecutor(jobs), max(1, cpu_count() // jobs)
            stack.callback(pool.shutdown, kill_workers=True)
        else:
            pool, threads = jobs, 0
        futures = [pool.submit(_on_threads, threads, trial, *arguments(*task)) for task in tasks]
        for task, future in zip(tasks, futures, strict=True):
            trials.append(future.result())
            name, heading = next(iter(study.measures.items()))
            progress.say(f"{trial_name(*task)}: {trials[-1][name]:.1f} ({heading})")
            progress.advance()

    def over_seeds(summary: Callable[[list[float]], float], at: int) -> Trial:
        return {name: summary([trial[name] for trial in trials[at * seeds :][:seeds]]) for name in study.measures}

    means = [over_seeds(statistics.fmean, at) for at in range(len(settings))]
    best = max(means, key=study.merit)
    rows = [
        SweepRow(setting, means[at], over_seeds(statistics.stdev, at) if seeds > 1 else None, means[at] is best)
        for at, setting in enumerate(settings)
    ]
    for name, text in _tables(study, rows).items():
        replace_text(folder / name, text)
    with replacing(folder / "results.png") as draft:
        _plot(study, rows, title, draft)
    return rows
