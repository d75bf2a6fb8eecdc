"""Scoring a model on a release."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotation.acoustics.device import choose_device
from baselines import scoring
from baselines.heard import already_heard
from baselines.neural.features import extractor
from baselines.neural.labels import scored
from baselines.neural.material import load_material
from baselines.neural.model import HEARD, load_recogniser, read_description
from g2p.language import get_language
from schemas.errors import CorpusError, UsageError
from schemas.progress import SILENT, Progress
from schemas.release import Release, Utterance
from schemas.scores import Score, add_score
from schemas.tables import format_table


class Result(NamedTuple):
    segment: Utterance
    pair: scoring.Pair
    cost: float


@dataclass(frozen=True)
class Figures:
    by: str  # the field, or `all`
    group: str
    segments: int
    labels: int
    ler: float
    ler_low: float  # the 95% bootstrap interval
    ler_high: float
    test_cost: float  # the CTC cost of a sentence, on average


@dataclass(frozen=True)
class Evaluation:
    overall: Figures
    groups: list[Figures]
    confusions: list[tuple[str, str, int]]
    comparison: scoring.Comparison | None
    hypotheses: Path | None  # None if the model's folder cannot be written to


def _results(model: Path, release: Release, device: str | None, progress: Progress, cache: Path | None) -> list[Result]:
    recogniser = load_recogniser(model, choose_device(device))
    description = recogniser.description
    if get_language(description.language).tags != get_language(release.info.language).tags:
        raise CorpusError(
            f"{model}: a model of {description.language}, and {release.folder} is in {release.info.language}."
        )
    segments = list(release)
    if heard := already_heard(model / HEARD, release, segments):
        raise CorpusError(
            f"{model}: it was trained on the audio of {len(heard)} of these {len(segments)} segments, such "
            f"as {heard[0]}. "
            f"Test on {description.release} or a later version of it, or on other recordings."
        )
    with tempfile.TemporaryDirectory() as scratch:
        material = load_material(
            release,
            description.options,
            extractor(description.options, recogniser.device),
            cache or Path(scratch),
            progress,
        )
        if not material.segments:
            raise CorpusError(f"{release.folder}: that split has no segments to score.")
        found = sorted(material.recognise(recogniser, range(len(material.segments))))
    return [
        Result(material.segments[at], (scored(material.labels[at]), scored(labels)), cost) for at, labels, cost in found
    ]


def _figures(by: str, group: str, results: Sequence[Result]) -> Figures:
    pairs, cost = [result.pair for result in results], sum(result.cost for result in results) / len(results)
    labels = sum(len(reference) for reference, _ in pairs)
    return Figures(
        by, group, len(results), labels, round(scoring.error_rate(pairs), 2), *scoring.interval(pairs), round(cost, 2)
    )


def _groups_of(segment: Utterance, by: str, release: Release) -> Sequence[str]:
    if by == "tag":
        return segment.tags or ["none"]
    fields = release.metadata(segment) | {"bandwidth": segment.quality.bandwidth if segment.quality else ""}
    if by not in fields:
        raise UsageError(f"--by {by}: the release has no such field. It has {', '.join(sorted({'tag', *fields}))}.")
    return [fields[by] or "none"]


def evaluate(
    model: str | Path,
    release: str | Path,
    split: str = "test",
    by: Sequence[str] = (),
    against: str | Path | None = None,
    device: str | None = None,
    progress: Progress = SILENT,
    cache: Path | None = None,
) -> Evaluation:
    """`split` may be `all`, for a release of other recordings. A test score is also left beside the release."""
    model, data = Path(model), Release(release) if split == "all" else Release(release).split(split)
    description = read_description(model)
    if against and read_description(Path(against)).options.labels != description.options.labels:
        raise UsageError(f"{against}: its labels are not {description.options.labels}, so the two cannot be compared.")
    results = _results(model, data, device, progress, cache)
    groups: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        for key in ((field, group) for field in by for group in _groups_of(result.segment, field, data)):
            groups[key].append(result)
    pairs, overall = [result.pair for result in results], _figures("all", "all", results)
    others = [result.pair for result in _results(Path(against), data, device, progress, cache)] if against else None
    rows = [(result.segment.id, " ".join(result.pair[0]), " ".join(result.pair[1])) for result in results]
    saved: Path | None = None
    with suppress(OSError):  # a model or release that someone else owns can still be scored
        path = model / f"hypotheses-{data.folder.resolve().name}-{split}.tsv"
        path.write_text(format_table([("id", "reference", "hypothesis"), *rows]), encoding="utf-8")
        saved = path
    with suppress(OSError):
        if split == "test" and not cache:
            add_score(
                data.folder,
                Score(description.title, description.release, data.info.version, overall.ler, overall.test_cost),
            )
    figures = [_figures(*key, own) for key, own in sorted(groups.items())]
    return Evaluation(
        overall, figures, scoring.confusions(pairs), scoring.compare(pairs, others) if others else None, saved
    )
