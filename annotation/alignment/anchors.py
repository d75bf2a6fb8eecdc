"""Finding roughly where in the transcript the audio is, by chaining runs of phones that both have.

Subtitle times play no part, so subtitles that are late, drift or belong to another frame rate cost nothing.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.acoustics.inventory import BROAD_CLASS
from annotation.alignment.text import Slot
from annotation.audio.arrays import Ints
from annotation.networks.compiled import compiled
from g2p.tokens import Break
from schemas.clock import frames

SEED = 5  # phones in a run that must match, by broad class
COMMONEST = 40  # a run that the text has more often than this says nothing
LINK = 60  # phones; anchors further apart are not one passage
JUMP = 14.0  # the cost of going on elsewhere in the text, in matched phones
ONWARD = 400  # phones; a jump forward by less is cheaper, since the transcript is mostly in order
AROUND = 250  # phones of unanchored text that are tried on each side of a passage
SLACK = 4  # slots by which the aligner may differ from an anchor
REACH = frames(40)  # audio further than this from an anchor is not matched to text


class SearchBand(NamedTuple):
    """The text in the order in which it is said, and the part of it that each frame may be in."""

    slots: Ints  # indices into the text's slots; a line that is said twice comes twice
    first: Ints  # [frames] places in `slots`
    last: Ints


def _seeds(units: Ints) -> NDArray[np.int64]:
    if len(units) < SEED:
        return np.zeros(0, np.int64)
    windows = np.lib.stride_tricks.sliding_window_view(np.array(BROAD_CLASS, np.int64)[units], SEED)
    return np.asarray(windows @ 64 ** np.arange(SEED), np.int64)


def _matches(heard: Ints, written: Ints) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the places in both strings where the same seed starts, ordered by the first."""
    wanted, have = _seeds(heard), _seeds(written)
    order = np.argsort(have, kind="stable")
    low, high = np.searchsorted(have[order], wanted), np.searchsorted(have[order], wanted, "right")
    counts = np.where(high - low <= COMMONEST, high - low, 0)
    offsets = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.arange(len(wanted)), counts), order[np.repeat(low, counts) + offsets]


@compiled()
def _chain(heard: NDArray[np.int64], written: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the indices of the matches that cover most of the audio, at a cost for drift, gaps and jumps."""
    scores, back = np.zeros(len(heard)), np.full(len(heard), -1)
    best, done = -1, 0  # the best chain that ends before the current match starts
    for at in range(len(heard)):
        while heard[done] + SEED <= heard[at]:
            best = done if scores[done] > (scores[best] if best >= 0 else 0.0) else best
            done += 1
        onward = 0 < written[at] - (written[best] if best >= 0 else -1) < ONWARD
        scores[at], back[at] = SEED + (scores[best] if best >= 0 else 0.0) - (JUMP / 2 if onward else JUMP), best
        for earlier in range(at - 1, -1, -1):
            by_ear, by_text = heard[at] - heard[earlier], written[at] - written[earlier]
            if by_ear > LINK:
                break
            if by_ear > 0 and 0 < by_text <= LINK:
                gain = min(by_ear, by_text, SEED) - 0.5 * abs(by_ear - by_text) - 0.05 * by_ear
                if scores[earlier] + gain > scores[at]:
                    scores[at], back[at] = scores[earlier] + gain, earlier
    chain = []
    at = int(scores.argmax()) if len(scores) and scores.max() > 0 else -1
    while at >= 0:
        chain.append(at)
        at = back[at]
    return np.array(chain[::-1], np.int64)


def full_band(slot_count: int, frame_count: int) -> SearchBand:
    """Return a band in which any part of the text may be at any frame."""
    slots = np.arange(slot_count, dtype=np.int32)
    return SearchBand(slots, np.zeros(frame_count, np.int32), np.full(frame_count, slot_count, np.int32))


def find_band(heard: Ints, times: Ints, frame_count: int, slots: Sequence[Slot]) -> SearchBand:
    """Find the part of the text that each frame may be in, from the greedily decoded units and their frames."""
    sizes = [len(slot.choices[0].units) for slot in slots]
    written = np.array([unit for slot in slots for unit in slot.choices[0].units], np.int32)
    is_clip = len(written) <= 2 * AROUND and frame_count <= 2 * REACH
    if is_clip and sum(slot.after == Break.SENTENCE for slot in slots) <= 1:  # it needs no anchors, and one may mislead
        return full_band(len(slots), frame_count)
    by_ear, by_text = _matches(heard, written)
    chain = _chain(by_ear, by_text)
    if not len(chain):
        return full_band(len(slots) if is_clip else 0, frame_count)
    slot_of = np.repeat(np.arange(len(slots)), sizes)
    when, where = times[by_ear[chain] + SEED // 2], by_text[chain] + SEED // 2
    steps = np.diff(where)
    edges = [0, *(np.flatnonzero((steps <= 0) | (steps > 2 * AROUND)) + 1), len(chain)]
    anchored = np.zeros(len(slots), bool)
    anchored[slot_of[where]] = True
    ends = np.flatnonzero([slot.after == Break.SENTENCE for slot in slots])
    order: list[int] = []
    places = np.empty(len(chain), np.int64)
    for start, stop in pairwise(edges):
        passage = slot_of[where[start:stop]]
        lowest = slot_of[max(0, where[start] - AROUND)] if where[start] > AROUND else 0
        highest = slot_of[where[stop - 1] + AROUND] if where[stop - 1] + AROUND < len(written) else len(slots) - 1
        first, last = _widen(passage[0], passage[-1], lowest, highest, anchored, ends)
        places[start:stop] = len(order) + passage - first
        order += range(first, last + 1)
    return SearchBand(np.array(order, np.int32), *_band(when, places, len(order), frame_count))


def _widen(
    first: int, last: int, lowest: int, highest: int, anchored: NDArray[np.bool_], ends: NDArray[np.intp]
) -> tuple[int, int]:
    """Widen a passage's slots to whole sentences, and on through text that is not anchored elsewhere."""
    before = np.searchsorted(ends, first)
    first, last = max(lowest, ends[before - 1] + 1 if before else 0), min(highest, ends[np.searchsorted(ends, last)])
    while first > lowest and not anchored[first - 1]:
        first -= 1
    while last < highest and not anchored[last + 1]:
        last += 1
    return first, last


def _band(when: Ints, places: NDArray[np.int64], count: int, frame_count: int) -> tuple[Ints, Ints]:
    """Return each frame's first and last place in the text: those of the anchors on its sides, if within reach."""
    lows, highs = np.r_[0, np.maximum(places - SLACK, 0)], np.r_[np.minimum(places + SLACK + 1, count), count]
    middles = np.r_[0, (lows + highs)[1:-1] // 2, count]
    clock = np.arange(frame_count)
    gap = np.searchsorted(when, clock, "right")
    since, until = clock - np.r_[0, when][gap], np.r_[when, frame_count][gap] - clock
    first, last = np.where(since > REACH, middles[gap], lows[gap]), np.where(until > REACH, middles[gap], highs[gap])
    return first.astype(np.int32), last.astype(np.int32)
