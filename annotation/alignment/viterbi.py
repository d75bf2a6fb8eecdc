"""Viterbi alignment of text to phone scores, in a band, with states for foreign audio and for skipped text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.acoustics.ctc_path import best_path
from annotation.acoustics.inventory import BLANK, UNITS
from annotation.alignment.anchors import SearchBand, find_band, full_band
from annotation.alignment.text import Slot
from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled
from g2p.tokens import Break

# What a state emits, besides a unit. BLANK is the blank inside a word.
PAUSE, FOREIGN, UNKNOWN, NOTHING = range(len(UNITS), len(UNITS) + 4)

# Costs, as negative natural logarithms.
FOREIGN_COST = 2.2  # for each frame of a phone that no text explains; right text loses about 1 a phone, wrong text 6
UNKNOWN_COST = 1.0  # the same for a word without phones, which is known to be there
STRETCH_COST = 0.03  # for each blank frame inside a word
SILENT_COST = 0.5  # and this more where there is no speech, so that a word does not reach across a pause
SKIP_COST = 0.3  # for each phone of skipped text
# Leaving the text, for foreign audio or to skip words, and coming back to it: by what the punctuation says there.
EDGE_COST = {Break.SENTENCE: 1.0, Break.CLAUSE: 10.0, Break.NONE: 13.0}
BARRED, IMPOSSIBLE = 1e4, -1e30
JUNCTION = 6  # states between two slots


class TransitionCosts(NamedTuple):
    edge: Mapping[Break, float]
    skip: float


class AlignedWord(NamedTuple):
    """A slot that was found in the audio."""

    slot: int
    choice: int
    starts: Ints  # the frame at which each unit starts
    end: int  # the frame after its last unit

    @property
    def start(self) -> int:
        return int(self.starts[0])

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2


class _Graph:
    """The alignment graph. Every arc leads forward, and a state has at most two arcs in, and a loop if it emits."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, int, float, int, float]] = []
        self.owners: dict[int, tuple[int, int]] = {}  # the place and choice whose first unit a state is
        self.openings: list[int] = []  # the first state of the junction before each place

    def add(self, emits: int, first: int, first_cost: float = 0.0, second: int = -1, second_cost: float = 0.0) -> int:
        self.rows.append((emits, first, first_cost, second, second_cost))
        return len(self.rows) - 1

    def junction(self, said: int, skipped: int, edge: float) -> tuple[int, int]:
        """Add the states between two slots, and return those from which to say the next one and to skip it."""
        self.openings.append(len(self.rows))
        arrived = self.add(NOTHING, said, 0.0, skipped, edge)
        pause = self.add(PAUSE, arrived)
        ready = self.add(NOTHING, arrived, 0.0, pause)
        foreign = self.add(FOREIGN, arrived, 2 * edge, skipped, edge)
        ready = self.add(NOTHING, ready, 0.0, foreign)
        return ready, self.add(NOTHING, ready, edge, skipped)

    def slot(self, place: int, slot: Slot, ready: int) -> int:
        said = -1
        for index, choice in enumerate(slot.choices):
            state = self.add(choice.units[0] if choice.units else UNKNOWN, ready, choice.cost)
            self.owners[state] = (place, index)
            for unit in choice.units[1:]:
                self.rows += ((BLANK, state, 0.0, -1, 0.0), (unit, state, 0.0, state + 1, 0.0))
                state += 2
            said = state if said < 0 else self.add(NOTHING, said, 0.0, state)
        return said


def _graph(slots: Sequence[Slot], order: Sequence[int], costs: TransitionCosts) -> _Graph:
    graph = _Graph()
    ready, skipping = graph.junction(-1, -1, costs.edge[Break.SENTENCE])
    for place, index in enumerate(order):
        slot = slots[index]
        skipped = graph.add(NOTHING, skipping, costs.skip * max(len(slot.choices[0].units), 1))
        said = graph.slot(place, slot, ready)
        goes_on = place + 1 < len(order) and order[place + 1] == index + 1
        ready, skipping = graph.junction(said, skipped, costs.edge[slot.after if goes_on else Break.SENTENCE])
    graph.openings.append(len(graph.rows))
    return graph


@compiled()
def _viterbi(
    log_probs: Floats, stretch: Floats, emits: Ints, sources: Ints, costs: Floats, lows: Ints, highs: Ints
) -> Ints:
    """Return the state at each frame. `lows` and `highs` bound each frame's states, and never fall."""
    count = len(log_probs)
    offsets = np.zeros(count + 2, np.int64)
    for t in range(count + 1):  # row t is the state of things after t frames
        offsets[t + 1] = offsets[t] + highs[min(t, count - 1)] - lows[max(t - 1, 0)]
    back = np.zeros(offsets[-1], np.uint8)
    old, new = np.full(len(emits) + 1, IMPOSSIBLE), np.full(len(emits) + 1, IMPOSSIBLE)  # [-1] is a missing arc
    row = np.zeros(NOTHING, np.float32)
    for t in range(count + 1):
        low, high = lows[max(t - 1, 0)], highs[min(t, count - 1)]
        if t:
            row[:PAUSE] = log_probs[t - 1]
            loudest = row[1:PAUSE].max()
            row[PAUSE] = row[BLANK]
            row[FOREIGN] = max(row[BLANK], loudest - FOREIGN_COST)
            row[UNKNOWN] = max(row[BLANK] - stretch[t - 1], loudest - UNKNOWN_COST)
            row[BLANK] -= stretch[t - 1]
        new[lows[max(t - 3, 0)] : low] = IMPOSSIBLE
        for state in range(low, high):
            if emits[state] == NOTHING:
                best, arc, before, emitted = (0.0 if state == 0 == t else IMPOSSIBLE), 0, new, 0.0
            else:
                best, arc, before, emitted = old[state], 2, old, row[emits[state]]
            for candidate in range(2):
                score = before[sources[state, candidate]] - costs[state, candidate]
                if score > best:
                    best, arc = score, candidate
            new[state], back[offsets[t] + state - low] = best + emitted, arc
        old, new = new, old
    path, state, t = np.empty(count, np.int32), highs[-1] - 2, count
    while t > 0:
        arc = back[offsets[t] + state - lows[t - 1]]
        if emits[state] != NOTHING:
            t -= 1
            path[t] = state
        if arc < 2:
            state = sources[state, arc]
    return path


def _align(
    log_probs: Floats, speech: Floats, slots: Sequence[Slot], route: SearchBand, costs: TransitionCosts
) -> list[AlignedWord]:
    if not len(log_probs) or not len(route.slots):
        return []
    order = route.slots.tolist()
    graph = _graph(slots, order, costs)
    table = np.array(graph.rows, np.float64)
    emits, openings = table[:, 0].astype(np.int32), np.array(graph.openings, np.int32)
    lows, highs = openings[route.first], openings[route.last] + JUNCTION
    lows[0], highs[-1] = 0, len(table)
    highs = np.maximum.accumulate(highs)
    lows = np.minimum.accumulate(lows[::-1])[::-1].copy()
    stretch = (STRETCH_COST + SILENT_COST * np.clip(1 - 2 * speech, 0, 1)).astype(np.float32)
    path = _viterbi(
        log_probs, stretch, emits, table[:, 1::2].astype(np.int32), table[:, 2::2].astype(np.float32), lows, highs
    )
    in_word = (emits[path] != BLANK) & (emits[path] != PAUSE) & (emits[path] != FOREIGN)
    changes = np.diff(path, prepend=-1, append=-1) != 0
    starts: NDArray[np.int32] = np.flatnonzero(in_word & changes[:-1]).astype(np.int32)
    ends = np.flatnonzero(in_word & changes[1:]) + 1
    aligned = []
    for at, state in enumerate(path[starts].tolist()):
        if state in graph.owners:
            place, choice = graph.owners[state]
            size = len(slots[order[place]].choices[choice].units) or 1
            aligned.append(AlignedWord(order[place], choice, starts[at : at + size], int(ends[at + size - 1])))
    return aligned


def align(log_probs: Floats, speech: Floats, slots: Sequence[Slot], every_word: bool = False) -> list[AlignedWord]:
    """Return the slots that are said, in the order of the audio.

    `log_probs` are [frames, units] log-probabilities, and `speech` the [frames] probabilities of speech. With
    `every_word`, none is skipped that there is room for.
    """
    costs = TransitionCosts(EDGE_COST, BARRED if every_word else SKIP_COST)
    return _align(log_probs, speech, slots, find_band(*best_path(log_probs), len(log_probs), slots), costs)


def force_align(log_probs: Floats, speech: Floats, slots: Sequence[Slot]) -> list[AlignedWord]:
    """Align one utterance whose text is trusted. Every slot is placed, unless there are too few frames."""
    costs = TransitionCosts(dict.fromkeys(Break, BARRED), SKIP_COST)
    return _align(log_probs, speech, slots, full_band(len(slots), len(log_probs)), costs)


def align_excerpt(log_probs: Floats, speech: Floats, slots: Sequence[Slot]) -> list[AlignedWord]:
    """Place every slot that there is room for, in a short stretch of audio that may hold other speech too."""
    return _align(log_probs, speech, slots, full_band(len(slots), len(log_probs)), TransitionCosts(EDGE_COST, BARRED))
