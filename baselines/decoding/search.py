"""The one-pass beam search, which leaves a lattice of words.

A hypothesis is a unit's HMM in one context, at one node of the prefix tree, after one language-model state. The tree
runs `width` units ahead of the sound, also across words, so a unit's right context is always known.
"""

from typing import NamedTuple

import numpy as np

from annotation.audio.arrays import Floats, Ints
from annotation.networks.compiled import compiled
from baselines.decoding.tree import NO_WORD, Tree, look_ahead
from baselines.decoding.tying import BITS, Tying, column_of
from baselines.lm.model import Grams, follow

LOST = -1e30
CAPACITY = 1 << 16  # hypotheses in a frame, before pruning
HISTORY, NODE, CONTEXT = range(3)


class BeamSettings(NamedTuple):
    weight: float  # of the language model's log10 scores
    penalty: float  # added for each word
    beam: float
    most: int  # hypotheses that are kept
    silence: int  # the unit that is taken to lie before and after the audio


class _Frame(NamedTuple):
    """The hypotheses of one frame, with a hash table over their keys."""

    keys: np.ndarray  # [hypotheses, 3]
    scores: np.ndarray  # [hypotheses, 1 + states]; the first is that of entering it
    origins: Ints  # likewise: the lattice node at which the word began
    columns: Ints  # [hypotheses, states]
    table: Ints
    slots: Ints  # each one's place in the table
    filled: Ints  # [1] how many there are


@compiled()
def _new_frame(states: int) -> _Frame:
    return _Frame(
        np.empty((CAPACITY, 3), np.int64),
        np.empty((CAPACITY, states + 1), np.float64),
        np.empty((CAPACITY, states + 1), np.int32),
        np.empty((CAPACITY, states), np.int32),
        np.full(4 * CAPACITY, -1, np.int32),
        np.empty(CAPACITY, np.int32),
        np.zeros(1, np.int32),
    )


@compiled(inline="always")
def _find(frame: _Frame, history: int, node: int, context: int) -> int:
    """Return the hypothesis with that key, which is made if need be; -1 if there is no room."""
    slot = (history * 7919 + node * 104729 + context * 2654435761 >> 3 ^ node) & len(frame.table) - 1
    while frame.table[slot] >= 0:
        at = frame.table[slot]
        if frame.keys[at, NODE] == node and frame.keys[at, HISTORY] == history and frame.keys[at, CONTEXT] == context:
            return int(at)
        slot = slot + 1 & len(frame.table) - 1
    at = frame.filled[0]
    if at == CAPACITY:
        return -1
    frame.filled[0], frame.table[slot], frame.slots[at], frame.columns[at, 0] = at + 1, at, slot, -1
    frame.keys[at, HISTORY], frame.keys[at, NODE], frame.keys[at, CONTEXT] = history, node, context
    for state in range(frame.scores.shape[1]):
        frame.scores[at, state] = LOST
    return int(at)


@compiled()
def search(emissions: Floats, tying: Tying, tree: Tree, grams: Grams, settings: BeamSettings) -> np.ndarray:
    """Return a lattice's arcs in order, each as [from, to, word, end frame, acoustic score, log10 probability].

    `emissions` are [frames, columns] log scores. Node 0 starts the lattice, and the last arc ends at its end. With no
    way to the end, there are no arcs.
    """
    states, mask = tying.roots.shape[1], (1 << BITS * (2 * tying.width + 1)) - 1
    quiet = 0
    for _ in range(2 * tying.width + 1):
        quiet = quiet << BITS | settings.silence
    old, new = _new_frame(states), _new_frame(states)
    arcs, best_at, finals = [(0, 0, 0, 0, 0.0, 0.0)], [0.0], [(0, 0, 0, 0, 0.0, 0.0)]
    nodes = {(0, 0): 0}
    _find(old, follow(grams, 0, 1)[1], 0, quiet)
    old.scores[0, states], old.origins[0, states], floor = 0.0, 0, LOST / 2
    for t in range(-tying.width, len(emissions) + 1):  # before the first frame, the tree gets its lead
        nodes.clear()
        for at in range(old.filled[0]):
            history, node, context = old.keys[at, HISTORY], old.keys[at, NODE], old.keys[at, CONTEXT]
            score, origin, alive = LOST, 0, False
            for state in range(states):
                alive |= old.scores[at, state + 1] > floor
                if tying.may_leave[state] and old.scores[at, state + 1] > score:
                    score, origin = old.scores[at, state + 1], old.origins[at, state + 1]
            kept = _find(new, history, node, context) if alive and t > 0 else -1
            if kept >= 0:
                for state in range(states):
                    new.scores[kept, state + 1] = old.scores[at, state + 1]
                    new.origins[kept, state + 1] = old.origins[at, state + 1]
                    new.columns[kept, state] = old.columns[at, state]
            if score <= floor:
                continue
            score -= settings.weight * look_ahead(tree, grams, history, node)
            for ending in range(tree.endings[node] - 1, tree.endings[node + 1]):  # first, going on within the word
                parent, after, total, start = node, history, score, origin
                if ending >= tree.endings[node]:
                    word, parent, lm_score = tree.words[ending], 0, float(tree.alone[node])
                    if word != NO_WORD:
                        lm_score, after = follow(grams, history, word)
                    total += settings.weight * lm_score + settings.penalty * (word != NO_WORD)
                    if total <= floor and t < len(emissions):
                        continue
                    if t == len(emissions):
                        if (context ^ quiet) & (1 << BITS * tying.width) - 1 == 0:
                            finals.append(
                                (origin, -1, word, t, score - best_at[origin], lm_score + follow(grams, after, 2)[0])
                            )
                        continue
                    future = (after, context & mask >> BITS)  # paths may meet only if all that follows scores alike
                    if future not in nodes:
                        nodes[future] = len(best_at)
                        best_at.append(LOST)
                    start = nodes[future]
                    best_at[start] = max(best_at[start], total)
                    arcs.append((origin, start, word, max(t, 0), score - best_at[origin], lm_score))
                for child in range(tree.children[parent], tree.children[parent + 1]):
                    entering = total + settings.weight * look_ahead(tree, grams, after, child)
                    if entering > floor:
                        to = _find(new, after, child, (context << BITS | tree.units[child]) & mask)
                        place = 0 if t >= 0 else states
                        if to >= 0 and entering > new.scores[to, place]:
                            new.scores[to, place], new.origins[to, place] = entering, start
        if 0 <= t < len(emissions):
            floor = _emit(new, emissions[t], tying, settings)
        for at in range(old.filled[0]):
            old.table[old.slots[at]] = -1
        old.filled[0] = 0
        old, new = new, old
    result = np.empty((len(arcs) + len(finals) - 2 if len(finals) > 1 else 0, 6))
    for at, arc in enumerate((arcs[1:] + finals[1:])[: len(result)]):
        result[at, :4] = arc[0], arc[1] if arc[1] >= 0 else len(best_at), arc[2], arc[3]
        result[at, 4:] = arc[4], arc[5]
    return result


@compiled()
def _emit(frame: _Frame, emission: Floats, tying: Tying, settings: BeamSettings) -> float:
    """Move every hypothesis on by one frame. Returns the score below which one is given up."""
    count, states = frame.filled[0], frame.columns.shape[1]
    bests = np.full(count + 1, LOST)
    for at in range(count):
        if frame.columns[at, 0] < 0:
            for state in range(states):
                frame.columns[at, state] = column_of(tying, frame.keys[at, CONTEXT], state)
        for state in range(states, 0, -1):
            if frame.scores[at, state - 1] > frame.scores[at, state]:
                frame.scores[at, state] = frame.scores[at, state - 1]
                frame.origins[at, state] = frame.origins[at, state - 1]
            frame.scores[at, state] += emission[frame.columns[at, state - 1]]
            bests[at] = max(bests[at], frame.scores[at, state])
    floor = max(bests.max() - settings.beam, LOST / 2)
    if count > settings.most:
        floor = max(floor, np.partition(bests, count - settings.most)[count - settings.most])
    return float(floor)
