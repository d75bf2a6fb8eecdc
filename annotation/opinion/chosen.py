"""The words of the best reading, each with how it came to be there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from annotation.alignment.text import Slot
from annotation.alignment.viterbi import AlignedWord
from annotation.opinion.compare import Reading
from schemas.clock import Span

# How a word came into the best reading: the recogniser was not asked, agreed, was overruled, or gave the word.
Provenance = Literal["unasked", "agreed", "kept", "restored"]


@dataclass(frozen=True)
class Difference:
    """A difference between the two readings, as it was decided."""

    written: list[Reading]
    recognised: list[Reading]
    is_changed: bool  # the recogniser's reading won
    error_prob: float  # that the loser is right
    frames: Span | None  # of the recogniser's words in the recording, if it has any

    @property
    def winner(self) -> list[Reading]:
        return self.recognised if self.is_changed else self.written


@dataclass
class ChosenWord:
    """A slot of the best reading, with where it came from and what it won against."""

    slot: Slot
    source: int | None  # its index in the transcript, if it is from there
    provenance: Provenance
    aligned: AlignedWord | None = None
    doubt: float = 0.0  # the recogniser's, of what it has here
    recognised: Sequence[Reading] = ()  # what the recogniser has here
    difference: Difference | None = None  # that it won
    before: list[Difference] = field(default_factory=list)  # those just before it whose winner is nothing at all
    after: list[Difference] = field(default_factory=list)  # the same after it, where it ends a sentence
    owns: list[int] = field(default_factory=list)  # the transcript's slots that it answers for


def repairs_in(words: Sequence[ChosenWord]) -> list[Difference]:
    """Return the differences in a run of words that the recogniser won, in order."""
    owned = {at for word in words for at in word.owns}
    near = (difference for word in words for difference in (*word.before, word.difference, *word.after))
    found = (difference for difference in near if difference and difference.is_changed)
    return list(
        {id(change): change for change in found if change.recognised or change.written[0].source in owned}.values()
    )
