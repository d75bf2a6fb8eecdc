"""Scoring a system on a release: its labels and its words, in all and by group, and a row for the card."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from baselines import scoring
from baselines.systems import ScoredSegment, SystemOutput, is_own, run_system, training_vocabulary
from baselines.word_errors import WordFigures, WordRates, by_speaker, word_rates
from schemas.arguments import DeviceName, StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.outputs import free_name, replace_text
from schemas.progress import SILENT, Progress
from schemas.release import Release, Split
from schemas.scores import Score, add_score, digest_of_test_split
from schemas.selection import NO_GROUP, groups_of, is_chosen_by_machine
from schemas.tables import format_table

_FAMILY = re.compile("whisper|parakeet", re.IGNORECASE)


@dataclass(frozen=True)
class EvalOptions:
    """The settings of an evaluation."""

    split: Literal[Split, "all"] = "test"  # `all` is for a release of other recordings
    by: Sequence[str] = ()
    against: Path | None = None
    lm: Path | None = None  # an ARPA file or a word list; an HMM has its own otherwise
    rescore: Path | None = None
    device: DeviceName | None = None
    cache: Path | None = None  # of features, which a sweep's trials share


Options = EvalOptions  # its name in version 0.1


@dataclass(frozen=True)
class LabelFigures:
    by: str  # the field, or `all`
    group: str
    segments: int
    labels: int
    ler: float
    ler_low: float  # the 95% bootstrap interval
    ler_high: float
    test_cost: float | None  # a sentence's mean CTC cost, an HMM's negative log-likelihood of a step, or none


@dataclass(frozen=True)
class Evaluation:
    overall: LabelFigures
    groups: list[LabelFigures]
    confusions: list[tuple[str, str, int]]
    words: list[WordFigures]  # by speaker, and last for all; none without a language model
    comparison: scoring.PairedBootstrap | None  # of word errors if there are words, else of label errors
    hypotheses: Path | None  # None if they came from a file, or cannot be written
    word_rates: list[WordRates]  # by group, and last for all; none without words
    note: str  # what a reader of these figures must know


def _figures(by: str, group: str, results: Sequence[ScoredSegment]) -> LabelFigures:
    pairs, costs = [result.labels for result in results], [r.cost for r in results if r.cost is not None]
    labels, cost = sum(len(reference) for reference, _ in pairs), round(sum(costs) / len(costs), 2) if costs else None
    return LabelFigures(
        by, group, len(results), labels, round(scoring.error_rate(pairs), 2), *scoring.interval(pairs), cost
    )


def _word_pairs(results: Sequence[ScoredSegment]) -> list[scoring.Pair]:
    return [result.words for result in results if result.words]


def _members(release: Release, fields: Sequence[str]) -> dict[tuple[str, str], set[str]]:
    """Return the ids of the segments in each group of each field."""
    members, known = defaultdict[tuple[str, str], set[str]](set), set[str]()
    for segment in release if fields else ():
        known |= (groups := groups_of(segment, release.metadata(segment))).keys()
        for key in ((field, group) for field in fields for group in groups.get(field, [NO_GROUP])):
            members[key].add(segment.id)
    for field in (field for field in fields if known and field not in known):
        raise UsageError(f"--by {field}: the release has no such field. It has {', '.join(sorted(known))}.")
    return members


def _compared(
    results: Sequence[ScoredSegment], other: Path, release: Release, options: EvalOptions, progress: Progress
) -> scoring.PairedBootstrap:
    others = run_system(other, release, options, progress).results
    sides = [
        [(r.words if results[0].words and others[0].words else None) or r.labels for r in system]
        for system in (results, others)
    ]
    if any(list(first[0]) != list(second[0]) for first, second in zip(*sides, strict=True)):
        raise UsageError(f"{other}: it has another kind of label, so the two can be compared only on words, with --lm.")
    return scoring.compare(*sides)


def _save_hypotheses(results: Sequence[ScoredSegment], model: Path, release: Path, split: str) -> Path | None:
    """Write the hypotheses in the model's folder, or for a pretrained model in a folder beside the release."""
    path = model / f"hypotheses-{release.name}-{split}.tsv"
    if not is_own(model):
        path = release.with_name(f"{release.name}.hypotheses") / f"{model.resolve().name}-{split}.tsv"
    header = ["id", "reference", "hypothesis", *["words_said", "words_recognised"] * bool(results[0].words)]
    rows = [[result.segment.id, *map(" ".join, (*result.labels, *(result.words or ())))] for result in results]
    with suppress(OSError, CorpusError):  # a model that someone else owns can still be scored
        replace_text(path := free_name(path), format_table([header, *rows]))
        return path
    return None


def _is_exact(release: Release, results: Sequence[ScoredSegment]) -> bool:
    """Return whether the clips that were scored are the released ones, and no copies in another encoding."""
    segments = {result.segment.id: result.segment for result in results}
    return all(release.is_exact(segments[found.id], found) for found in release.fingerprints() if found.id in segments)


def _note(output: SystemOutput, release: Release) -> str:
    """Say what flatters or limits a score. A model does well on the segments that it, or its kin, found right."""
    family = _FAMILY.search(output.pretrained or "")
    kin = [
        name
        for name in (release.info.chosen_by if output.pretrained else ())
        if not family or family[0].lower() in name.lower() or not _FAMILY.search(name)
    ]
    chosen = sum(is_chosen_by_machine(result.segment) for result in output.results)
    whose = "this model, or one of its kind" if family else "such models"
    bias = (
        f"{' and '.join(kin)} helped to choose {chosen} of the {len(output.results)} segments, which flatters {whose}."
    )
    partial = "The release was restored without some of its clips."
    return " ".join(filter(None, [bias * bool(kin and chosen), output.note, partial * bool(release.info.missing)]))


def _score(output: SystemOutput, release: Release, found: Evaluation) -> Score:
    rates = found.word_rates[-1] if found.word_rates else None
    return Score(
        output.name,
        output.trained_on,
        release.info.version,
        found.overall.ler,
        found.overall.test_cost,
        digest_of_test_split(release.folder),
        (rates.wer, rates.wer_low, rates.wer_high) if rates else None,
        (rates.cer, rates.cer_low, rates.cer_high) if rates else None,
        found.note,
    )


@checked
def evaluate(
    model: StrPath, release: StrPath, options: EvalOptions | None = None, progress: Progress = SILENT
) -> Evaluation:
    """Score a system on a release. A test score is also left beside the release, for its next version's card.

    `model` is a folder that `train` made, a Whisper or Parakeet model by name or folder, or a file of hypotheses.
    """
    model, options = Path(model), options or EvalOptions()
    data = Release(release) if options.split == "all" else Release(release).split(options.split)
    data.require_intact()
    if (options.lm or options.rescore) and not any(is_own(one) for one in (model, options.against) if one):
        raise UsageError(f"{model}: --lm and --rescore are for the models that `corpus train` makes.")
    members = _members(data, options.by)
    results = (output := run_system(model, data, options, progress)).results
    groups = {key: some for key in sorted(members) if (some := [r for r in results if r.segment.id in members[key]])}
    words, vocabulary = _word_pairs(results), output.vocabulary or training_vocabulary(data)
    with_all = [*groups.items(), (("all", "all"), results)]
    found = Evaluation(
        _figures("all", "all", results),
        [_figures(*key, some) for key, some in groups.items()],
        scoring.confusions(result.labels for result in results),
        by_speaker(words, [result.segment.speaker for result in results]) if words else [],
        _compared(results, options.against, data, options, progress) if options.against else None,
        None if model.is_file() else _save_hypotheses(results, model, data.folder.resolve(), options.split),
        [word_rates(*key, _word_pairs(some), vocabulary) for key, some in with_all if words],
        _note(output, data),
    )
    if options.split == "test" and not options.cache and (model.is_file() or _is_exact(data, results)):
        with suppress(OSError):
            add_score(data.folder, _score(output, data, found))
    return found
