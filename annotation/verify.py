"""From evidence to the probability that a word is wrong, or that a gap holds a word which the text lacks."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from annotation.acoustics.arrays import Floats
from annotation.acoustics.network import WEIGHTS
from annotation.evidence import GAP_MEASURES, LONGEST_GAP, WORD_MEASURES, Evidence

WIDTH = 48
JOINED, TAIL, HEAD = range(3)
SIDES = ((True, True), (True, False), (False, True))  # which of a junction's two words each of those looks at


class Judge(nn.Module):
    """Rows of measures to log-odds of a fault."""

    def __init__(self, measures: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(measures, affine=False),
            nn.Linear(measures, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, 1),
        )

    def forward(self, measures: Tensor) -> Tensor:
        logits: Tensor = self.layers(measures.asinh())
        return logits[:, 0]

    @torch.no_grad()
    def risks(self, rows: Sequence[Sequence[float]]) -> Floats:
        return self(torch.from_numpy(np.array(rows, np.float32))).sigmoid().numpy() if rows else np.zeros(0, np.float32)


def new_judges() -> nn.ModuleDict:
    return nn.ModuleDict({"word": Judge(WORD_MEASURES), "gap": Judge(GAP_MEASURES)})


@cache
def _judges() -> tuple[Judge, Judge]:
    judges = new_judges().eval()
    judges.load_state_dict(load_file(WEIGHTS / "verifier.safetensors"))
    word, gap = judges.values()
    assert isinstance(word, Judge) and isinstance(gap, Judge)
    return word, gap


class Risks(NamedTuple):
    words: Floats  # [words]
    gaps: Floats  # [words + 1, 3]: if the two words are JOINED, and for the TAIL and the HEAD if a cut parts them


def gap_questions(evidence: Evidence, cuts: Sequence[bool]) -> list[tuple[int, int]]:
    """The junctions and sides that a segment can have, given where cuts are possible."""
    last = len(evidence.placed)
    return [
        (index, side)
        for index, junction in enumerate(evidence.junctions)
        for side, applies in (
            (JOINED, 0 < index < last and junction.frames.length < LONGEST_GAP),
            (TAIL, index > 0 and cuts[index]),
            (HEAD, index < last and cuts[index]),
        )
        if applies
    ]


def word_risks(evidence: Evidence) -> Floats:
    """A word without phones cannot be judged, and has none."""
    risks = _judges()[0].risks([evidence.word_measures(index) for index in range(len(evidence.placed))])
    return risks * np.array([len(units) > 0 for units in evidence.units], np.float32)


def verify(evidence: Evidence, cuts: Sequence[bool]) -> Risks:
    questions = gap_questions(evidence, cuts)
    gaps = np.ones((len(evidence.junctions), 3), np.float32)
    if questions:
        rows = [evidence.gap_measures(index, *SIDES[side]) for index, side in questions]
        gaps[tuple(zip(*questions, strict=True))] = _judges()[1].risks(rows)
    return Risks(word_risks(evidence), gaps)
