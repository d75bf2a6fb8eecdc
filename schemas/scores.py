"""Baseline scores, which wait beside a frozen release for the card of its next version."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec import Struct

from schemas.files import sha256_of
from schemas.release import read_lines

Estimate = tuple[float, float, float]  # a percentage, and its 95% interval
HEADINGS = ("Model", "Trained on", "Tested on", "Label error rate, %", "Test cost", "WER, %", "CER, %", "Note")


class Score(Struct, frozen=True):
    model: str
    trained_on: str
    tested_on: str
    ler: float
    test_cost: float | None
    test_sha256: str = ""  # of the test.jsonl that was scored
    wer: Estimate | None = None
    cer: Estimate | None = None
    note: str = ""

    @property
    def row(self) -> list[str | float]:
        """Its cells, under HEADINGS."""
        rates = ("{:.1f} ({:.1f} to {:.1f})".format(*rate) if rate else "" for rate in (self.wer, self.cer))
        return [self.model, self.trained_on, self.tested_on, self.ler, self.test_cost or "", *rates, self.note]


def score_table(rows: Sequence[Sequence[str | float]]) -> list[list[str | float]]:
    """Return the headings and rows of some scores, without the columns that are empty in all."""
    columns = zip_longest(HEADINGS, *rows, fillvalue="")
    return [list(row) for row in zip(*(column for column in columns if set(column[1:]) != {""}), strict=True)]


def digest_of_test_split(release: Path) -> str:
    return sha256_of(release / "test.jsonl") if (release / "test.jsonl").is_file() else ""


def scores_path(release: Path) -> Path:
    return release.resolve().with_name(f"{release.resolve().name}.scores.jsonl")


def read_scores(release: Path, test_sha256: str) -> list[Score]:
    """Return the latest score of each run, leaving out those that are known to be of another test set."""
    found: list[Score] = list(read_lines(scores_path(release), Score)) if scores_path(release).is_file() else []
    true = (score for score in found if not test_sha256 or score.test_sha256 in ("", test_sha256))
    return list({(score.model, score.trained_on, score.tested_on): score for score in true}.values())


def add_score(release: Path, score: Score) -> None:
    with scores_path(release).open("ab") as file:
        file.write(msgspec.json.encode(score) + b"\n")
