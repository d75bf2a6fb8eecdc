"""Grouping a recording's segments by voice: into turns, then turns into speakers, and then each segment once more."""

from collections.abc import Sequence

import numpy as np

from annotation.audio.arrays import Floats, Ints
from annotation.tagging.likeness import log_odds, weight_of

# Chosen on mixed programmes of both languages, and on held-out speakers of the open speech.
SAME_VOICE = 4.5  # the log-odds from which two groups are one person's
ONE_SENTENCE = 4.0  # seconds; a label spreads to more speech than that by its voice, and less and less by its place
# A few words more likely belong to a frequent speaker than to a new one. So the log-odds of two groups being one
# speaker gain this much for each unit of log(the larger group's time / the smaller one's).
BUSY = 0.5


def same_voice_margin(voice: Floats, others: Floats) -> Floats:
    """Return by how much the likeness of each of the `others` to a voice exceeds what makes them one person."""
    smaller, larger = np.minimum(weight_of(voice), weight_of(others)), np.maximum(weight_of(voice), weight_of(others))
    return np.asarray(log_odds(voice, others) - SAME_VOICE + BUSY * np.log(larger / smaller))


def _turns(voices: Floats, bonds: Floats, labels: Ints) -> Ints:
    """Join neighbours, the surest first, and return the first segment of each one's turn."""
    sums, labels, count = voices.copy(), labels.copy(), len(voices)
    following, before, starts = np.arange(1, count + 1), np.arange(-1, count - 1), np.ones(count, bool)

    def margin(first: int) -> float:
        if (second := following[first]) == count or 0 < labels[first] != labels[second] > 0:
            return -np.inf
        shorter = float(weight_of(sums[[first, second]]).min())
        bond = bonds[second] * (1 if labels[first] == labels[second] else min(1, ONE_SENTENCE / shorter))
        return float(same_voice_margin(sums[first], sums[second, None])[0] + bond)

    margins = np.array([margin(at) for at in range(count)])
    while margins[first := int(margins.argmax())] > 0:
        second = following[first]
        sums[first], labels[first] = sums[first] + sums[second], max(labels[first], labels[second])
        following[first], starts[second], margins[second] = following[second], False, -np.inf
        before[following[first] : following[first] + 1] = first
        for at in {first, max(before[first], 0)}:
            margins[at] = margin(at)
    return np.maximum.accumulate(np.arange(count, dtype=np.int32) * starts)


def _linked(sums: Floats, labels: Ints) -> Ints:
    """Merge groups along nearest-neighbour chains, which hold no matrix of all pairs. Return each one's owner."""
    owner, is_open, chain = np.arange(len(sums), dtype=np.int32), np.ones(len(sums), bool), list[int]()

    def merge(first: int, second: int) -> None:
        sums[first], labels[first] = sums[first] + sums[second], max(labels[first], labels[second])
        owner[owner == second], is_open[second] = first, False

    for label in np.unique(labels[labels > 0]):
        first, *others = np.flatnonzero(labels == label).tolist()
        for other in others:
            merge(first, other)
    while is_open.any():
        last = (chain := chain or [int(is_open.argmax())])[-1]
        free = np.setdiff1d(np.flatnonzero(is_open & (labels * labels[last] == 0)), [last], assume_unique=True)
        margins = same_voice_margin(sums[last], sums[free])
        if not len(free) or margins.max() < 0:
            is_open[chain.pop()] = False
        elif (nearest := int(free[margins.argmax()])) in chain:
            del chain[chain.index(nearest) :]
            merge(*sorted((nearest, last)))
        else:
            chain.append(nearest)
    return owner


def sums_of(voices: Floats, groups: Ints) -> Floats:
    """Return the voice of each group, given groups that are numbered from 0."""
    sums = np.zeros((groups.max(initial=-1) + 1, voices.shape[1]), np.float32)
    np.add.at(sums, groups, voices)
    return sums


def _numbered(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)


def _reassigned(voices: Floats, groups: Ints, bonds: Floats, labels: Ints) -> Ints:
    """Give each unlabelled segment to the group that is likeliest without it, minding its neighbours'."""
    sums, groups = sums_of(voices, groups), groups.copy()
    sizes = np.bincount(groups)
    for at in np.flatnonzero(labels == 0):
        own = groups[at]
        sums[own], sizes[own] = sums[own] - voices[at], sizes[own] - 1
        margins = np.full(len(sums), -np.inf)
        margins[sizes > 0] = same_voice_margin(voices[at], sums[sizes > 0])
        for side, bond in ((at - 1, at), (at + 1, at + 1)):
            if 0 <= side < len(groups):
                margins[groups[side]] += bonds[bond]
        groups[at] = own = margins.argmax() if sizes[own] or margins.max() > 0 else own
        sums[own], sizes[own] = sums[own] + voices[at], sizes[own] + 1
    return _numbered(groups)


def cluster(voices: Floats, bonds: Floats, labels: Sequence[int]) -> Ints:
    """Return a group for each segment of a recording, given in order.

    `bonds` are the log-odds that a segment's place gives for its being by the speaker of the one before. Segments with
    one label above 0 are in one group, and no group has two labels.
    """
    known = np.array(labels, np.int32)
    if not len(voices):
        return known
    groups = _numbered(_turns(voices, bonds, known))
    for _ in range(2):
        of_groups = np.zeros(groups.max() + 1, np.int32)
        np.maximum.at(of_groups, groups, known)
        groups = _reassigned(voices, _numbered(_linked(sums_of(voices, groups), of_groups)[groups]), bonds, known)
    return groups


def clearly_apart(voices: Floats) -> Ints:
    """Return a group for each of some segments that are one speaker's unless their voices speak against it."""
    return cluster(voices, np.full(len(voices), SAME_VOICE, np.float32), [0] * len(voices))
