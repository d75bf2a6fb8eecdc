"""The words of the best reading, each with how it came to be there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from annotation.alignment.text import Slot
from annotation.alignment.viterbi import Placed
from annotation.opinion.compare import Reading
from schemas.clock import Span

# How a word came into the best reading: the recogniser was not asked, agreed, was overruled, or gave the word.
Standing = Literal["unasked", "agreed", "kept", "restored"]


@dataclass(frozen=True)
class Contest:
    """A difference between the two readings, as it was decided."""

    written: list[Reading]
    recognised: list[Reading]
    is_changed: bool  # the recogniser's reading won
    risk: float  # that the loser is right
    frames: Span | None  # of the recogniser's words in the recording, if it has any

    @property
    def winner(self) -> list[Reading]:
        return self.recognised if self.is_changed else self.written


@dataclass
class ChosenWord:
    """A slot of the best reading."""

    slot: Slot
    source: int | None  # its index in the transcript, if it is from there
    standing: Standing
    placed: Placed | None = None
    doubt: float = 0.0  # the recogniser's, of what it has here
    recognised: Sequence[Reading] = ()  # what the recogniser has here
    contest: Contest | None = None  # that it won
    before: list[Contest] = field(default_factory=list)  # those just before it whose winner is nothing at all
    after: list[Contest] = field(default_factory=list)  # the same after it, where it ends a sentence
    owns: list[int] = field(default_factory=list)  # the transcript's slots that it answers for


def repairs_in(words: Sequence[ChosenWord]) -> list[Contest]:
    """Return the differences in a run of words that the recogniser won, in order."""
    owned = {at for word in words for at in word.owns}
    found = (
        contest
        for word in words
        for contest in (*word.before, word.contest, *word.after)
        if contest and contest.is_changed
    )
    return list({id(own): own for own in found if own.recognised or own.written[0].source in owned}.values())
