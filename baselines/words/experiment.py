"""One model on one set of clips: fitting it to a part of them, and what it answers to the rest."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from annotation.acoustics.model import load_model
from annotation.audio.arrays import Ints, Mask
from annotation.networks.device import choose_device
from baselines.words.classic import Classic, fit_classic
from baselines.words.clips import Example, on_all_cores
from baselines.words.figures import Answers, Curve
from baselines.words.folds import at_most, dealt
from baselines.words.model import WordModel, WordModelInfo, spectrum_for
from baselines.words.networks import Network
from baselines.words.options import CLASSIC, ENCODER, NETWORKS, WordOptions
from baselines.words.templates import Templates, clip_features, fit_templates, misfit_limit
from schemas.progress import SILENT, Progress

TEMPLATE_CLIPS = 150  # of a word; its average gains nothing from more
LIMIT_FOLDS = 5
CURVE_SIZES, CURVE_POINTS, CURVE_CLIPS = (1, 2, 5, 10, 20, 50), 20, 300
Classifier = Templates | Network | Classic


class Fitted(NamedTuple):
    classifier: Classifier
    words: Ints  # those that it has learned, of all the labels


class Experiment:
    """A clip's features are computed once, when they are first needed."""

    def __init__(
        self, examples: Sequence[Example], options: WordOptions, device: str | None, progress: Progress
    ) -> None:
        self.clips, self.sounds = [example.clip for example in examples], [example.sound for example in examples]
        self.labels, self.progress = sorted({clip.label for clip in self.clips}), progress
        self.options = options.completed(min(len(examples), (options.clips or len(examples)) * len(self.labels)))
        self.targets = np.searchsorted(self.labels, [clip.label for clip in self.clips]).astype(np.int32)
        self.device, self.features, self.feature_seconds = choose_device(device), dict[int, Any](), 0.0

        self.acoustic = load_model(options.acoustic_model, self.device)

    def _rows(self, members: Ints) -> list[Any]:
        def compute(at: int) -> Any:
            sound = self.sounds[at]
            if self.options.model == ENCODER:
                return clip_features(sound, self.acoustic)
            return spectrum_for(self.options, sound)

        if new := [at for at in members.tolist() if at not in self.features]:
            began = time.perf_counter()
            self.progress.stage("Computing features", len(new), quiet=bool(self.features))
            self.features.update(zip(new, list(on_all_cores(compute, new, self.progress)), strict=True))
            self.feature_seconds += time.perf_counter() - began
        return [self.features[at] for at in members]

    def _some(self, members: Ints, count: int) -> Ints:
        return at_most(self.clips, members, count, self.options.seed)

    def fit(self, members: Ints, stage: str, after_epoch: Callable[[int, Fitted], None] | None = None) -> Fitted:
        options = self.options
        words, targets = (part.astype(np.int32) for part in np.unique(self.targets[members], return_inverse=True))
        rows = self._rows(members)
        self.progress.stage(stage, options.epochs or None, quiet=not stage.startswith("Training"))
        if options.model == ENCODER:
            return Fitted(fit_templates(rows, targets), words)
        if options.model in CLASSIC:
            return Fitted(fit_classic(options.model, rows, targets, options.seed), words)
        torch.manual_seed(options.seed)
        fitted = Fitted(network := Network(options, [self.labels[word] for word in words]), words)
        for epoch, _ in enumerate(network.epochs(rows, targets, self.device), 1):
            self.progress.advance()
            if after_epoch:
                after_epoch(epoch, fitted)
        return fitted

    def answers(self, fitted: Fitted, members: Ints) -> Answers:
        probabilities = np.zeros((len(members), len(self.labels)), np.float32)
        probabilities[:, fitted.words] = fitted.classifier.probabilities(self._rows(members))
        return Answers(self.labels, self.targets[members], probabilities)

    def learned_beside(self, test: Mask) -> Ints:
        most = self.options.clips or TEMPLATE_CLIPS * (self.options.model == ENCODER)
        return self._some(np.flatnonzero(~test).astype(np.int32), most)

    def fold(self, test: Mask, stage: str, curve: Curve | None) -> tuple[Fitted, Answers, float]:
        """Train and test one fold, add points to `curve`, and also return the seconds that training took."""
        train, tested = self.learned_beside(test), np.flatnonzero(test).astype(np.int32)
        self._rows(np.r_[train, tested])
        began, plotting = time.perf_counter(), 0.0

        def plot(place: int, fitted: Fitted, learned: Ints = train) -> None:
            nonlocal plotting
            start, samples = time.perf_counter(), (part[:: -(-len(part) // CURVE_CLIPS)] for part in (learned, tested))
            if curve and (curve.axis != "epoch" or place % -(-self.options.epochs // CURVE_POINTS) == 0):
                curve.points.append((place, *(self.answers(fitted, part).accuracy for part in samples)))  # type: ignore[arg-type]
            plotting += time.perf_counter() - start

        fitted = self.fit(train, stage, plot)
        seconds = time.perf_counter() - began - plotting + self.feature_seconds * len(train) / len(self.features)
        if curve and self.options.model not in NETWORKS:
            most = max(Counter(self.targets[train]).values())
            for size in (size for size in CURVE_SIZES if size < most):
                plot(size, self.fit(few := self._some(train, size), "Drawing the learning curve"), few)
            plot(most, fitted)
        return fitted, self.answers(fitted, tested), seconds

    def model(self, fitted: Fitted, members: Ints) -> WordModel:
        """Make the model to keep, with the templates and the limit by which it tells unknown words."""
        self.progress.stage("Setting the limit for unknown words")
        sample, classifier = self._some(members, TEMPLATE_CLIPS), fitted.classifier
        clips = [self.clips[at] for at in sample]
        targets = fitted.words.searchsorted(self.targets[sample]).astype(np.int32)
        if isinstance(classifier, Templates):
            heard, templates, study = self._rows(sample), classifier, None
        else:
            heard = list(
                on_all_cores(lambda at: clip_features(self.sounds[at], self.acoustic), sample.tolist(), SILENT)
            )
            templates, study = fit_templates(heard, targets), classifier
        folds = dealt(clips, LIMIT_FOLDS, True, self.options.seed)
        description = WordModelInfo(
            options=self.options,
            labels=[self.labels[word] for word in fitted.words],
            clips=len(members),
            longest=max(self.sounds[at].place.length for at in members),
            limit=round(misfit_limit(heard, targets, folds), 3),
        )
        return WordModel(description, self.acoustic, templates, study)
