"""Baseline scores, which wait beside a frozen release for the card of its next version."""

from pathlib import Path

import msgspec
from msgspec import Struct

from schemas.release import read_lines


class Score(Struct, frozen=True):
    model: str
    trained_on: str
    tested_on: str
    ler: float
    test_cost: float


def scores_path(release: Path) -> Path:
    return release.resolve().with_name(f"{release.resolve().name}.scores.jsonl")


def read_scores(release: Path) -> list[Score]:
    """Return the latest of each model."""
    found: list[Score] = list(read_lines(scores_path(release), Score)) if scores_path(release).is_file() else []
    return list({(score.model, score.trained_on, score.tested_on): score for score in found}.values())


def add_score(release: Path, score: Score) -> None:
    with scores_path(release).open("ab") as file:
        file.write(msgspec.json.encode(score) + b"\n")
