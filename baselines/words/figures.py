"""How well words were recognised: overall, for each word, and as pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from msgspec import Struct
from sklearn import metrics

from annotation.audio.arrays import Floats, Ints
from baselines.plots import panels

MOST_NAMED = 40  # words; with more, a picture has no room for their names


class Figures(Struct, frozen=True):
    """The scores of a word against the rest, or their means over all words. All but `roc_auc` are percentages."""

    label: str | None  # None for all
    clips: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    roc_auc: float | None  # None unless there are test clips of the word and of another


class Answers(NamedTuple):
    """The true words and the predicted probabilities of the test clips."""

    labels: Sequence[str]
    targets: Ints
    probabilities: Floats  # [clips, labels]

    @property
    def heard(self) -> Ints:
        return np.asarray(self.probabilities.argmax(1), np.int32)

    @property
    def accuracy(self) -> float:
        return 100 * float(np.mean(self.heard == self.targets))


class Curve(NamedTuple):
    """The accuracy as learning goes on, in the first fold."""

    axis: str
    points: list[tuple[int, float, float]]  # a place on the axis, and the accuracy on train and on test


def figures_of(answers: Answers) -> list[Figures]:
    """Return a row for each word that was tested, and last one for all."""
    targets, heard, words = answers.targets, answers.heard, np.unique(answers.targets)
    *rates, counts = metrics.precision_recall_fscore_support(
        targets, heard, labels=words, average=None, zero_division=0
    )
    areas = [metrics.roc_auc_score(targets == w, answers.probabilities[:, w]) for w in words if len(words) > 1]

    def row(label: str | None, clips: int, shares: Sequence[float], area: Sequence[float]) -> Figures:
        accuracy, precision, recall, f1 = (round(100 * float(share), 2) for share in shares)
        return Figures(label, clips, accuracy, precision, recall, f1, round(float(np.mean(area)), 4) if area else None)

    rows = [
        row(
            answers.labels[word],
            int(counts[at]),
            [np.mean((heard == word) == (targets == word)), *(rate[at] for rate in rates)],
            areas[at : at + 1],
        )
        for at, word in enumerate(words)
    ]
    return [*rows, row(None, len(targets), [answers.accuracy / 100, *(rate.mean() for rate in rates)], areas)]


def _short(label: str) -> str:
    """Shorten a label for a plot, and escape the dollar signs that would start a formula."""
    return (label if len(label) <= 24 else f"{label[:23]}…").replace("$", r"\$")


def _plot_confusions(title: str, answers: Answers, path: Path) -> None:
    count = len(answers.labels)
    matrix, side = np.zeros((count, count), int), 3.5 + 0.28 * min(count, MOST_NAMED)
    np.add.at(matrix, (answers.targets, answers.heard), 1)
    figure = Figure((side, side), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="recognised", ylabel="said")
    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    if count <= MOST_NAMED:
        axes.set_xticks(range(count), map(_short, answers.labels), rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(count), map(_short, answers.labels))
        for said, heard in np.argwhere(matrix).tolist():
            colour = "white" if shares[said, heard] > 0.4 else "black"
            axes.text(heard, said, matrix[said, heard], ha="center", va="center", color=colour, size=9)
    figure.savefig(path, dpi=110)


def _plot_roc(title: str, answers: Answers, rows: Sequence[Figures], path: Path) -> None:
    """Plot the ROC curves of the ten words with the least area under theirs."""
    figure, (axes,) = panels(title, "false alarms, % of other words", ["hits, %"], width=7)
    for row in sorted((row for row in rows[:-1] if row.roc_auc is not None), key=lambda row: row.roc_auc or 0)[:10]:
        word = answers.labels.index(row.label or "")
        alarms, hits, _ = metrics.roc_curve(answers.targets == word, answers.probabilities[:, word])
        axes.plot(100 * alarms, 100 * hits, label=f"{row.roc_auc:.3f}  {_short(row.label or '')}")
    axes.set_xscale("symlog", linthresh=1)
    axes.set_xticks([0, 1, 3, 10, 30, 100], ["0", "1", "3", "10", "30", "100"])
    if axes.lines:
        figure.legend(loc="outside right center", frameon=False, title="area")
    figure.savefig(path, dpi=110)


def _plot_curve(title: str, curve: Curve, path: Path) -> None:
    figure, (axes,) = panels(title, curve.axis, ["accuracy, %"], width=5.5)
    places, *lines = zip(*curve.points, strict=True)
    for name, line in zip(("train", "test"), lines, strict=True):
        axes.plot(places, line, ".-", label=name)
    if curve.axis != "epoch":
        axes.set_xscale("log")
        axes.set_xticks(places, map(str, places), minor=False)
        axes.minorticks_off()
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def draw(title: str, answers: Answers, rows: Sequence[Figures], curve: Curve, folder: Path) -> None:
    _plot_confusions(title, answers, folder / "confusions.png")
    _plot_roc(title, answers, rows, folder / "roc.png")
    _plot_curve(title, curve, folder / "curves.png")
