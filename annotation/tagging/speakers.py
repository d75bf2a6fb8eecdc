"""Grouping a recording's segments by voice, and finding where the voice changes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.alignment.viterbi import AlignedWord
from annotation.audio.arrays import Floats
from annotation.tagging.voices import VOICE_WIDTH, embed_voice
from schemas.clock import Span, frames
from schemas.records import Segment

SAME_VOICE = 0.33  # mean cosine between two groups' segments, from which they are one person's
OTHER_VOICE, ENOUGH = 0.0, frames(1.2)  # two stretches of at least this length that are less alike are two people's
SAME_AS_KNOWN, LITTLE, PLENTY = 0.26, 8.0, 30.0  # the same between so few seconds of speech and so many
LONGEST = 8.0  # seconds; a longer segment tells no more about a voice


class Voice(NamedTuple):
    """A group of segments. The mean of their unit vectors is the shorter, the more they differ."""

    mean: Floats
    weight: float
    is_named: bool


def voice_in(encoded: EncodedRecording, span: Span) -> Floats:
    return embed_voice(encoded.shapes[span.slice], encoded.levels[span.slice])


def voice_changes(
    encoded: EncodedRecording, aligned: Sequence[AlignedWord], cuts: Sequence[bool], words: Span
) -> list[int]:
    """Return the pauses inside a run of words at which someone else takes over."""
    likeness = {}
    for index in range(words.start + 1, words.end):
        sides = (
            Span(aligned[words.start].start, aligned[index - 1].end),
            Span(aligned[index].start, aligned[words.end - 1].end),
        )
        if cuts[index] and min(side.length for side in sides) >= ENOUGH:
            likeness[index] = float(voice_in(encoded, sides[0]) @ voice_in(encoded, sides[1]))
    cut = min(likeness, key=likeness.__getitem__, default=None)
    if cut is None or likeness[cut] > OTHER_VOICE:
        return []
    before, after = (
        voice_changes(encoded, aligned, cuts, part) for part in (Span(words.start, cut), Span(cut, words.end))
    )
    return [*before, cut, *after]


def best_match(mean: Floats, weight: float, means: Floats, weights: Floats) -> int | None:
    """Return which of some groups a voice belongs to, if any.

    A few seconds say little about a voice. Left as a speaker of their own, they would carry a presenter into the
    test set, so they join a well-known speaker more readily.
    """
    needed = np.where((weight < LITTLE) & (weights >= PLENTY), SAME_AS_KNOWN, SAME_VOICE)
    margins = np.einsum("ij,j->i", means, mean) - needed
    return int(margins.argmax()) if len(margins) and margins.max() >= 0 else None


def cluster(vectors: Floats, weights: Floats) -> list[int]:
    """Average linkage on cosines, by nearest-neighbour chains: no matrix of all pairs is held."""
    means, weights = vectors.copy(), weights.copy()
    owner, is_open, chain = np.arange(len(vectors)), np.ones(len(vectors), bool), list[int]()
    while is_open.any():
        chain = chain or [int(is_open.argmax())]
        likeness = np.where(is_open, np.einsum("ij,j->i", means, means[chain[-1]]), -1)
        likeness[chain[-1]] = -1
        nearest = int(likeness.argmax())
        if likeness[nearest] < SAME_VOICE:
            is_open[chain.pop()] = False
        elif len(chain) > 1 and likeness[chain[-2]] >= likeness[nearest] - 1e-6:
            pair = sorted((chain.pop(), chain.pop()))
            means[pair[0]], weights[pair[0]] = np.average(means[pair], 0, weights[pair]), weights[pair].sum()
            owner[owner == pair[1]], is_open[pair[1]] = pair[0], False
        else:
            chain.append(nearest)
    groups = np.unique(owner)
    large = groups[weights[groups] >= PLENTY]
    for group in groups[weights[groups] < LITTLE]:
        if (match := best_match(means[group], weights[group], means[large], weights[large])) is not None:
            owner[owner == group] = large[match]
    return [int(index) for index in owner]


def with_speakers(segments: Sequence[Segment], encoded: EncodedRecording) -> tuple[list[Segment], dict[str, Voice]]:
    """Label each unnamed segment with a speaker of this recording, and return the voice of each label too."""
    spoken = [at for at, s in enumerate(segments) if encoded.is_encoded[frames(s.start) : frames(s.end)].any()]
    spans = [Span(frames(segments[at].start), frames(segments[at].end)) for at in spoken]
    vectors = np.array([voice_in(encoded, span) for span in spans], np.float32).reshape(-1, VOICE_WIDTH)
    weights = np.array([min(segments[at].duration, LONGEST) for at in spoken], np.float32)
    unnamed = [row for row, at in enumerate(spoken) if not segments[at].speaker]
    labels = [segments[at].speaker or "" for at in spoken]
    for row, group in zip(unnamed, cluster(vectors[unnamed], weights[unnamed]), strict=True):
        labels[row] = f"\t{group}"  # no name holds a tab
    voices = {}
    for label in dict.fromkeys(labels):
        rows = [row for row, other in enumerate(labels) if other == label]
        mean = np.average(vectors[rows], 0, weights[rows]).astype(np.float32)
        voices[label] = Voice(mean, float(weights[rows].sum()), not label.startswith("\t"))
    label_of = dict(zip(spoken, labels, strict=True))
    return [replace(segment, speaker=label_of.get(at, segment.speaker)) for at, segment in enumerate(segments)], voices
