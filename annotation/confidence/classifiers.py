"""The verifier's classifiers, which turn named features into the log-odds of a fault, and their file."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from annotation.acoustics.kinds import WEIGHTS
from annotation.audio.arrays import Floats
from schemas.errors import ModelError

VERIFIER = WEIGHTS / "verifier.safetensors"


class ErrorClassifier(nn.Module):
    """A network with two hidden layers, over features that are squashed and standardised."""

    def __init__(self, features: Sequence[str], width: int) -> None:
        super().__init__()
        self.features, self.width = tuple(features), width
        hidden = [nn.Linear(len(features), width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()]
        self.layers = nn.Sequential(nn.BatchNorm1d(len(features), affine=False), *hidden, nn.Linear(width, 1))

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.layers(features.asinh())
        return logits[:, 0]


def save_classifiers(classifiers: Mapping[str, ErrorClassifier], path: Path) -> None:
    """Write the weights, and with them the names of each classifier's features."""
    shapes = {
        name: {"features": classifier.features, "width": classifier.width} for name, classifier in classifiers.items()
    }
    save_file(nn.ModuleDict(classifiers).state_dict(), path, {"judges": json.dumps(shapes)})


@cache
def load_classifiers(path: Path) -> dict[str, ErrorClassifier]:
    with safe_open(path, "pt") as file:
        classifiers = {name: ErrorClassifier(**shape) for name, shape in json.loads(file.metadata()["judges"]).items()}
    nn.ModuleDict(classifiers).eval().load_state_dict(load_file(path))
    return classifiers


@torch.no_grad()
def log_odds(name: str, rows: Sequence[NamedTuple]) -> Floats:
    """Return what the shipped classifier of this name makes of each row of features."""
    if not rows:
        return np.zeros(0, np.float32)
    classifier = load_classifiers(VERIFIER)[name]
    if rows[0]._fields != classifier.features:
        raise ModelError(
            f"{VERIFIER}: the classifier “{name}” learned from other features. Run recipes.verifier again."
        )
    found: Floats = classifier(torch.from_numpy(np.array(rows, np.float32))).numpy()
    return found
