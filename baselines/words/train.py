"""Training a word recogniser, and testing it on clips that it has not heard."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch

from annotation.acoustics.arrays import Ints, Mask
from annotation.acoustics.device import choose_device
from annotation.acoustics.model import load_model
from baselines.words.classic import Classic, fit_classic
from baselines.words.clips import Example, load_examples, on_all_cores
from baselines.words.figures import Answers, Curve, Figures, draw, figures_of
from baselines.words.folds import at_most, dealt, held_out
from baselines.words.model import Description, WordModel, spectrum_for
from baselines.words.networks import Network
from baselines.words.options import CLASSIC, ENCODER, NETWORKS, Clip, Options, Testing
from baselines.words.templates import Templates, fit_templates, listen, misfit_limit
from schemas.errors import CorpusError
from schemas.files import require_new, whole
from schemas.progress import SILENT, Progress
from schemas.tables import format_table

TEMPLATE_CLIPS = 150  # of a word; its average gains nothing from more
LIMIT_FOLDS = 5
CURVE_SIZES, CURVE_POINTS, CURVE_CLIPS = (1, 2, 5, 10, 20, 50), 20, 300
Classifier = Templates | Network | Classic


class Result(msgspec.Struct, frozen=True):
    """results.json."""

    words: list[Figures]
    overall: Figures
    folds: list[float]  # the accuracy of each
    test_speakers: list[str]
    seconds: float  # that one training took, with its features
    problems: list[str]  # a line for each clip that could not be used


class _Fitted(NamedTuple):
    classifier: Classifier
    words: Ints  # those that it has learned, of all the labels


class _Experiment:
    """One model on one set of clips, whose features are computed once."""

    def __init__(self, examples: Sequence[Example], options: Options, device: str | None, progress: Progress) -> None:
        self.clips, self.sounds = [example.clip for example in examples], [example.sound for example in examples]
        self.options, self.progress = options.completed(len(examples)), progress
        self.labels = sorted({clip.label for clip in self.clips})
        self.targets = np.searchsorted(self.labels, [clip.label for clip in self.clips]).astype(np.int32)
        self.device, self.features, self.feature_seconds = choose_device(device), dict[int, Any](), 0.0

        self.acoustic = load_model(options.acoustic_model, self.device)

    def _rows(self, members: Ints) -> list[Any]:
        def compute(at: int) -> Any:
            sound = self.sounds[at]
            return listen(sound, self.acoustic) if self.options.model == ENCODER else spectrum_for(self.options, sound)

        if new := [at for at in members.tolist() if at not in self.features]:
            began = time.perf_counter()
            self.progress.stage("Computing features", len(new), quiet=bool(self.features))
            self.features.update(zip(new, list(on_all_cores(compute, new, self.progress)), strict=True))
            self.feature_seconds += time.perf_counter() - began
        return [self.features[at] for at in members]

    def _some(self, members: Ints, count: int) -> Ints:
        return at_most(self.clips, members, count, self.options.seed)

    def fit(self, members: Ints, stage: str, after_epoch: Callable[[int, _Fitted], None] | None = None) -> _Fitted:
        options = self.options
        words, targets = (part.astype(np.int32) for part in np.unique(self.targets[members], return_inverse=True))
        rows = self._rows(members)
        self.progress.stage(stage, options.epochs or None, quiet=not stage.startswith("Training"))
        if options.model == ENCODER:
            return _Fitted(fit_templates(rows, targets), words)
        if options.model in CLASSIC:
            return _Fitted(fit_classic(options.model, rows, targets, options.seed), words)
        torch.manual_seed(options.seed)
        fitted = _Fitted(network := Network(options, [self.labels[word] for word in words]), words)
        for epoch, _ in enumerate(network.epochs(rows, targets, self.device), 1):
            self.progress.advance()
            if after_epoch:
                after_epoch(epoch, fitted)
        return fitted

    def answers(self, fitted: _Fitted, members: Ints) -> Answers:
        probabilities = np.zeros((len(members), len(self.labels)), np.float32)
        probabilities[:, fitted.words] = fitted.classifier.probabilities(self._rows(members))
        return Answers(self.labels, self.targets[members], probabilities)

    def learned_beside(self, test: Mask) -> Ints:
        most = self.options.clips or TEMPLATE_CLIPS * (self.options.model == ENCODER)
        return self._some(np.flatnonzero(~test).astype(np.int32), most)

    def fold(self, test: Mask, stage: str, curve: Curve | None) -> tuple[_Fitted, Answers, float]:
        """Also the seconds that training took. Points are added to `curve`."""
        train, tested = self.learned_beside(test), np.flatnonzero(test).astype(np.int32)
        self._rows(np.r_[train, tested])
        began, plotting = time.perf_counter(), [0.0]

        def plot(place: int, fitted: _Fitted, learned: Ints = train) -> None:
            start, samples = time.perf_counter(), (own[:: -(-len(own) // CURVE_CLIPS)] for own in (learned, tested))
            if curve and (curve.axis != "epoch" or place % -(-self.options.epochs // CURVE_POINTS) == 0):
                curve.points.append((place, *(self.answers(fitted, own).accuracy for own in samples)))  # type: ignore[arg-type]
            plotting[0] += time.perf_counter() - start

        fitted = self.fit(train, stage, plot)
        seconds = time.perf_counter() - began - plotting[0] + self.feature_seconds * len(train) / len(self.features)
        if curve and self.options.model not in NETWORKS:
            most = max(Counter(self.targets[train]).values())
            for size in (size for size in CURVE_SIZES if size < most):
                plot(size, self.fit(few := self._some(train, size), "Drawing the learning curve"), few)
            plot(most, fitted)
        return fitted, self.answers(fitted, tested), seconds

    def model(self, fitted: _Fitted, members: Ints) -> WordModel:
        """With the templates and the limit by which it tells unknown words."""
        self.progress.stage("Setting the limit for unknown words")
        sample, classifier = self._some(members, TEMPLATE_CLIPS), fitted.classifier
        clips, targets = (
            [self.clips[at] for at in sample],
            fitted.words.searchsorted(self.targets[sample]).astype(np.int32),
        )
        if isinstance(classifier, Templates):
            heard, templates, study = self._rows(sample), classifier, None
        else:
            heard = list(on_all_cores(lambda at: listen(self.sounds[at], self.acoustic), sample.tolist(), SILENT))
            templates, study = fit_templates(heard, targets), classifier
        folds = dealt(clips, LIMIT_FOLDS, True, self.options.seed)
        description = Description(
            options=self.options,
            labels=[self.labels[word] for word in fitted.words],
            clips=len(members),
            longest=max(self.sounds[at].place.length for at in members),
            limit=round(misfit_limit(heard, targets, folds), 3),
        )
        return WordModel(description, self.acoustic, templates, study)


def _pooled(folds: Sequence[Answers]) -> Answers:
    return Answers(folds[0].labels, *(np.concatenate([fold[part] for fold in folds]) for part in (1, 2)))


def prepare(
    clips: Sequence[Clip], options: Options, testing: Testing, progress: Progress
) -> tuple[list[Example], list[str]]:
    """A wrong call is refused before any audio is read."""
    options.completed(len(clips))
    held_out(clips, testing, options.seed)
    examples, problems = load_examples(clips, progress)
    if not examples:
        raise CorpusError("None of the clips can be used.")
    return examples, problems


def _test(
    experiment: _Experiment, testing: Testing, curve: Curve | None, problems: list[str]
) -> tuple[Result, Answers, list[Mask], _Fitted]:
    clips = experiment.clips
    tests = held_out(clips, testing, experiment.options.seed)
    fitted, folds, seconds = zip(
        *(
            experiment.fold(
                test, f"Training fold {at + 1} of {len(tests)}" if tests[1:] else "Training", None if at else curve
            )
            for at, test in enumerate(tests)
        ),
        strict=True,
    )
    *words, overall = figures_of(answers := _pooled(folds))
    speakers = {clips[at].speaker or "" for test in tests for at in np.flatnonzero(test) if testing.split != "random"}
    accuracies = [round(fold.accuracy, 2) for fold in folds]
    result = Result(words, overall, accuracies, sorted(speakers), round(float(np.mean(seconds)), 2), problems)
    return result, answers, tests, fitted[0]


def score_words(clips: Sequence[Clip], options: Options, testing: Testing, device: str | None = None) -> Result:
    """Train and test, and keep no model."""
    examples, problems = prepare(clips, options, testing, SILENT)
    return _test(_Experiment(examples, options, device, SILENT), testing, None, problems)[0]


def train_words(
    clips: Sequence[Clip],
    output: str | Path,
    options: Options | None = None,
    testing: Testing | None = None,
    device: str | None = None,
    progress: Progress = SILENT,
) -> Result:
    """After the test, the model that is kept learns from every clip but those of `testing.test_speakers`."""
    options, testing = options or Options(), testing or Testing()
    require_new(Path(output), "a model")
    examples, problems = prepare(clips, options, testing, progress)
    experiment = _Experiment(examples, options, device, progress)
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
    with whole(Path(output)) as folder:
        folder.mkdir()
        experiment.model(fitted, members).save(folder)
        draw(options.model, answers, [*result.words, result.overall], curve, folder)
        (folder / "results.json").write_bytes(msgspec.json.format(msgspec.json.encode(result)))
        table = format_table(
            [("clip", "speaker", "said", "recognised"), *(("/".join(row[0]), *row[1:]) for row in mistakes)]
        )
        (folder / "mistakes.tsv").write_text(table, encoding="utf-8")
    return result
