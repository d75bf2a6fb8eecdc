"""Training a word recogniser, and testing it on clips that it has not heard."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from annotation.audio.arrays import Mask
from baselines.words.clips import Example, load_examples
from baselines.words.experiment import Experiment, Fitted
from baselines.words.figures import Answers, Curve, Figures, draw, figures_of
from baselines.words.folds import held_out
from baselines.words.options import NETWORKS, Clip, Testing, WordOptions
from schemas.arguments import DeviceName, StrPath, checked
from schemas.errors import CorpusError
from schemas.files import atomic_write
from schemas.outputs import require_new
from schemas.progress import SILENT, Progress
from schemas.tables import format_table


class WordResults(msgspec.Struct, frozen=True):
    """The test results of a word recogniser, as its results.json has them."""

    words: list[Figures]
    overall: Figures
    folds: list[float]  # the accuracy of each
    test_speakers: list[str]
    seconds: float  # that one training took, with its features
    problems: list[str]  # a line for each clip that could not be used


def _pooled(folds: Sequence[Answers]) -> Answers:
    return Answers(folds[0].labels, *(np.concatenate([fold[part] for fold in folds]) for part in (1, 2)))


def prepare(
    clips: Sequence[Clip], options: WordOptions, testing: Testing, progress: Progress
) -> tuple[list[Example], list[str]]:
    """Check the settings, so that a wrong call is refused before any audio is read, and then load the clips."""
    options.completed(len(clips))
    held_out(clips, testing, options.seed)
    examples, problems = load_examples(clips, progress)
    if not examples:
        raise CorpusError("None of the clips can be used.")
    return examples, problems


def _test(
    experiment: Experiment, testing: Testing, curve: Curve | None, problems: list[str]
) -> tuple[WordResults, Answers, list[Mask], Fitted]:
    clips = experiment.clips
    tests = held_out(clips, testing, experiment.options.seed)
    stages = [f"Training fold {at + 1} of {len(tests)}" if tests[1:] else "Training" for at in range(len(tests))]
    results = (experiment.fold(test, stages[at], None if at else curve) for at, test in enumerate(tests))
    fitted, folds, seconds = zip(*results, strict=True)
    *words, overall = figures_of(answers := _pooled(folds))
    speakers = {clips[at].speaker or "" for test in tests for at in np.flatnonzero(test) if testing.split != "random"}
    accuracies = [round(fold.accuracy, 2) for fold in folds]
    result = WordResults(words, overall, accuracies, sorted(speakers), round(float(np.mean(seconds)), 2), problems)
    return result, answers, tests, fitted[0]


def score_words(
    clips: Sequence[Clip], options: WordOptions, testing: Testing, device: str | None = None
) -> WordResults:
    """Train and test, and keep no model."""
    examples, problems = prepare(clips, options, testing, SILENT)
    return _test(Experiment(examples, options, device, SILENT), testing, None, problems)[0]


@checked
def train_words(
    clips: Sequence[Clip],
    output: StrPath,
    options: WordOptions | None = None,
    testing: Testing | None = None,
    device: DeviceName | None = None,
    progress: Progress = SILENT,
) -> WordResults:
    """Train and test a word recogniser, then keep one that has learned every clip but the `test_speakers`'."""
    options, testing = options or WordOptions(), testing or Testing()
    require_new(Path(output), "a model")
    examples, problems = prepare(clips, options, testing, progress)
    experiment = Experiment(examples, options, device, progress)
    curve = Curve("epoch" if options.model in NETWORKS else "training clips of a word", [])
    result, answers, tests, fitted = _test(experiment, testing, curve, problems)
    members = experiment.learned_beside(tests[0] & bool(testing.test_speakers))
    fitted = fitted if testing.test_speakers else experiment.fit(members, "Training on all the clips")
    tested = [experiment.clips[at] for test in tests for at in np.flatnonzero(test)]
    mistakes = [
        (clip.audio.as_posix().rsplit("/", 2)[-2:], clip.speaker, clip.label, answers.labels[heard])
        for clip, heard in zip(tested, answers.heard, strict=True)
        if answers.labels[heard] != clip.label
    ]
    with atomic_write(Path(output)) as folder:
        folder.mkdir()
        experiment.model(fitted, members).save(folder)
        draw(options.model, answers, [*result.words, result.overall], curve, folder)
        (folder / "results.json").write_bytes(msgspec.json.format(msgspec.json.encode(result)))
        table = format_table(
            [("clip", "speaker", "said", "recognised"), *(("/".join(row[0]), *row[1:]) for row in mistakes)]
        )
        (folder / "mistakes.tsv").write_text(table, encoding="utf-8")
    return result
