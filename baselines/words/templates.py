"""A word as the average course of the acoustic model's states, and as the strings of phones heard in its clips.

The course tells the words apart. The phones notice a word that is nearly one of them.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from annotation.acoustics.ctc_path import best_path, ctc_log_likelihood
from annotation.acoustics.encoders import WIDTH
from annotation.acoustics.encoding import padded
from annotation.acoustics.inventory import BLANK
from annotation.acoustics.model import AcousticModel
from annotation.audio.arrays import Floats, Ints
from baselines.words.clips import MARGIN, TrimmedClip
from baselines.words.warping import best_warp, distances

ROUNDS = 3  # of warping a word's clips to their average
STRINGS = 12  # the commonest strings of phones that are kept for a word
PHONE_WEIGHT = 0.12  # of the log-likelihood lost at a phone, beside the cosine distance of the course
STEADYING = 0.3  # of the mean variance is added to each direction's, which few clips estimate badly
TEMPERATURE = 0.02  # a word that is further by this much is e times less likely
# Percent of held-out voices' clips over the limit. The fewer the folds, the more voices the final model has over them.
LOST, LOST_BY_FOLDS = 2, 16
LOWEST_LIMIT, ONE_VOICE_LIMIT = 0.66, 0.9  # what a new voice needs, however alike the training clips are


class ClipFeatures(NamedTuple):
    course: NDArray[np.float16]  # [steps of 40 ms, width]
    posteriors: Floats  # [frames, units] probabilities
    units: Ints  # by greedy decoding


@torch.no_grad()
def clip_features(sound: TrimmedClip, model: AcousticModel) -> ClipFeatures:
    with model.device.autocast():
        features = model.encoder(sound.wave)
        states = model.phones.project(padded(features))
        logits = model.phones.score(states)[: len(features)].float().cpu()
    states = torch.nn.functional.layer_norm(states[: len(features)].float(), states.shape[1:])
    rows = torch.cat([features[:, -WIDTH:].float(), states], dim=1)[MARGIN - 1 : 1 - MARGIN].cpu()
    course = rows[: len(rows) // 2 * 2].unflatten(0, (-1, 2)).mean(1)
    return ClipFeatures(course.half().numpy(), logits.softmax(1).numpy(), best_path(logits.numpy())[0])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)


def _warped(courses: Sequence[Floats]) -> Floats:
    """Warp clips to the time of their average, and return them as [clips, steps, width]."""
    steps = int(np.median([len(course) for course in courses]))
    warped = np.array([course[((np.arange(steps) + 0.5) * len(course) / steps).astype(int)] for course in courses])
    directions = [_unit(course) for course in courses]
    for _ in range(ROUNDS):
        average = _unit(warped.mean(0))
        for at, course in enumerate(courses):
            path = best_warp(1 - average @ directions[at].T)
            warped[at] = path / path.sum(1, keepdims=True) @ course
    return warped


class Templates(NamedTuple):
    mean: Floats
    axes: Floats  # they shrink the directions in which clips of one word differ: voice, room and microphone
    courses: Floats  # those of all the words, end to end
    edges: Ints
    strings: Ints  # [words, STRINGS, units], padded with blanks
    shares: Floats  # [words, STRINGS] of the word's clips

    def distances(self, heard: ClipFeatures) -> Floats:
        return distances(1 - _unit((heard.course - self.mean) @ self.axes) @ self.courses.T, self.edges)

    def probabilities(self, heard: Sequence[ClipFeatures]) -> Floats:
        rows = np.array([self.distances(one) for one in heard])
        return torch.from_numpy(-rows / TEMPERATURE).softmax(1).numpy()

    def misfit(self, heard: ClipFeatures, word: int) -> float:
        """Return a distance that is near 0 for a clip like those of the word, and about 1 for another word."""
        used = self.shares[word] > 0
        strings = [string[string != BLANK] for string in self.strings[word][used]]
        scores = np.array([ctc_log_likelihood(heard.posteriors, string) for string in strings]) + np.log(
            self.shares[word][used]
        )
        lost = ctc_log_likelihood(heard.posteriors, heard.units) - np.logaddexp.reduce(scores)
        return float(self.distances(heard)[word] + PHONE_WEIGHT * lost / max(np.mean([*map(len, strings)]), 1))


def fit_templates(heard: Sequence[ClipFeatures], targets: Ints) -> Templates:
    """Fit a template to each word's clips. `targets` number the words from 0, and leave none out."""
    steps = np.concatenate([one.course for one in heard]).astype(np.float32)
    mean, spread = steps.mean(0), steps.std(0) + 1e-2
    words = [list(compress(heard, targets == word)) for word in range(targets.max() + 1)]
    averages, scatter = [], np.zeros((len(mean), len(mean)), np.float32)
    for clips in words:
        warped = _warped([(one.course - mean) / spread for one in clips])
        averages.append(warped.mean(0))
        rest = (warped - averages[-1]).reshape(-1, len(mean))
        scatter += rest.T @ rest
    variances, directions = (part.numpy() for part in torch.linalg.eigh(torch.from_numpy(scatter)))
    axes = directions / np.sqrt(np.maximum(variances, 0) / (variances.mean() + 1e-9) + STEADYING)

    strings = np.full((len(words), STRINGS, max(len(one.units) for one in heard)), BLANK, np.int32)
    shares = np.zeros(strings.shape[:2], np.float32)
    for word, clips in enumerate(words):
        for rank, (units, count) in enumerate(Counter(tuple(one.units) for one in clips).most_common(STRINGS)):
            strings[word, rank, : len(units)], shares[word, rank] = units, count / len(clips)
    edges = np.cumsum([0, *map(len, averages)], dtype=np.int32)
    return Templates(mean, axes / spread[:, None], _unit(np.concatenate(averages) @ axes), edges, strings, shares)


def misfit_limit(heard: Sequence[ClipFeatures], targets: Ints, folds: Ints) -> float:
    """Return the misfit above which a clip is unknown, by how each fold of speakers fits the others' templates."""
    right = []
    for fold in np.unique(folds) if np.ptp(folds) else ():
        words, renumbered = np.unique(targets[folds != fold], return_inverse=True)
        templates = fit_templates(list(compress(heard, folds != fold)), renumbered.astype(np.int32))
        for one, target in compress(zip(heard, targets, strict=True), folds == fold):
            if words[word := int(templates.distances(one).argmin())] == target:
                right.append(templates.misfit(one, word))
    kept = 100 - LOST - LOST_BY_FOLDS / len(np.unique(folds))
    return max(LOWEST_LIMIT, float(np.percentile(right, kept))) if right else ONE_VOICE_LIMIT
