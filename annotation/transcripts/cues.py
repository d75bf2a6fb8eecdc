"""A transcript as cues, and as one running text."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


class Cue(NamedTuple):
    """A subtitle, or a line of a plain transcript."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    new_turn: bool = False  # it starts a paragraph, or someone else's turn


class Transcript:
    def __init__(self, cues: Sequence[Cue]) -> None:
        self.cues, self._starts = cues, list[int]()
        parts, length = [], 0
        for cue, previous in zip(cues, [None, *cues], strict=False):
            joint = "" if previous is None else "\n\n" if cue.new_turn or cue.speaker != previous.speaker else "\n"
            self._starts.append(length + len(joint))
            parts += [joint, cue.text]
            length += len(joint) + len(cue.text)
        self.text = "".join(parts)

    def speaker_at(self, character: int) -> str | None:
        return self.cues[bisect_right(self._starts, character) - 1].speaker
