"""Learning curves and the plots of a sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

if TYPE_CHECKING:
    from baselines.neural.model import Epoch

Point = tuple[float | str, float, float]  # x, the mean and its deviation


def panels(title: str, x_label: str, y_labels: Sequence[str], width: float = 4.2) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * len(y_labels), 3.4), layout="constrained")
    figure.suptitle(title)
    row = [
        figure.add_subplot(1, len(y_labels), at + 1, xlabel=x_label, ylabel=label) for at, label in enumerate(y_labels)
    ]
    for axes in row:
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def plot_curves(title: str, epochs: Sequence["Epoch"], path: Path) -> None:
    figure, (costs, errors) = panels(title, "epoch", ("CTC cost of a sentence", "dev label error rate, %"))
    numbers = [epoch.epoch for epoch in epochs]
    costs.plot(numbers, [epoch.train_cost for epoch in epochs], ".-", label="train")
    costs.plot(numbers, [epoch.dev_cost for epoch in epochs], ".-", label="dev")
    costs.legend(frameon=False)
    errors.plot(numbers, [epoch.dev_ler for epoch in epochs], ".-", color="C1")
    for axes in (costs, errors):
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.savefig(path, format="png", dpi=110)


def plot_sweep(title: str, x_label: str, measures: Mapping[str, Mapping[str, Sequence[Point]]], path: Path) -> None:
    """Draw a panel for each measure, with a line for each name in it."""
    figure, row = panels(title, x_label, list(measures))
    for axes, lines in zip(row, measures.values(), strict=True):
        for name, points in lines.items():
            xs, means, deviations = zip(*points, strict=True)
            style = "o" if isinstance(xs[0], str) else "o-"
            axes.errorbar(xs, means, deviations if any(deviations) else None, fmt=style, capsize=3, label=name)
            if isinstance(xs[0], str):
                axes.tick_params("x", labelrotation=90)
        if len(lines) > 1:
            axes.legend(frameon=False)
    figure.savefig(path, format="png", dpi=110)
