"""What lies between aligned words: pauses at which to cut, sounds that no word explains, and skipped text."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotation.alignment.viterbi import AlignedWord
from annotation.audio.arrays import Ints
from schemas.clock import Span, frames

PAUSE = frames(0.3)  # from one phone to the next; less may be a long vowel or the closure of a stop
LONGEST_GAP = frames(2.8)  # between two words; a longer one ends a segment whatever the text says
SENTENCE_PAUSE = frames(0.12)  # phone to phone, for a cut where the text has a full stop
INNER_PAUSE = frames(0.26)  # the same inside a sentence, where only the pause shows that the cut is clean


class Junction(NamedTuple):
    """The place before a word. There is one more after the last word.

    A sound that follows the left word without a pause is its tail, and belongs to whatever segment that word ends;
    likewise for the head of the right word. `left_pause` and `right_pause` are the same unless something is heard
    between them.
    """

    frames: Span
    left_pause: Span
    right_pause: Span
    stray: int  # phones heard between the two pauses
    skipped: int  # slots of text; negative where the audio goes back in the text


def junctions_of(
    aligned: Sequence[AlignedWord], greedy_frames: Ints, frame_count: int, slot_count: int
) -> list[Junction]:
    """Describe the place before each aligned word and after the last, given the frames of greedy decoding."""
    ends, starts = [0, *(word.end for word in aligned)], [*(word.start for word in aligned), frame_count]
    slots = [-1, *(word.slot for word in aligned), slot_count]
    firsts, lasts = np.searchsorted(greedy_frames, ends).tolist(), np.searchsorted(greedy_frames, starts).tolist()
    found = []
    for index, (end, start, first, last) in enumerate(zip(ends, starts, firsts, lasts, strict=True)):
        silences = [Span(a + 1, b) for a, b in pairwise([end - 1, *greedy_frames[first:last].tolist(), start])]
        pauses = [at for at, silence in enumerate(silences) if silence.length >= PAUSE]
        if index == 0:
            pauses.insert(0, 0)
        if index == len(aligned):
            pauses.append(len(silences) - 1)
        pauses = pauses or [max(range(len(silences)), key=lambda at: silences[at].length)]
        left, right = pauses[0], pauses[-1]
        skipped = slots[index + 1] - slots[index] - 1
        found.append(Junction(Span(end, start), silences[left], silences[right], right - left, skipped))
    return found
