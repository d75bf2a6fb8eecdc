"""Exact word and phone times, by HMMs that are trained on the corpus itself: CTC spikes say what, not quite when.

The models know no context. One that does learns to begin a phone inside its neighbour.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.acoustics.hmm import (
    STATES,
    STEPS_A_SECOND,
    UnitChain,
    chain_of,
    context_free,
    realign,
    stack_frames,
    viterbi_step,
)
from annotation.acoustics.mixtures import Mixtures, single_gaussians, split_gaussians
from annotation.audio.arrays import Floats
from annotation.audio.features import CEPSTRA, with_derivatives
from annotation.networks.device import Mapper
from g2p.phones import SILENCE
from schemas.clock import Span, frame_seconds, frames
from schemas.records import Phone, Segment, Word

REACH = 12  # steps by which an edge may differ from where the spikes put it
ROUNDS = (6, 2, 2)  # of training with one Gaussian a state, then two, then four
FEWEST_STEPS = 20 * STEPS_A_SECOND


@dataclass(frozen=True)
class BoundaryModel:
    phones: Sequence[str]  # one more model follows theirs, for any other phone
    mixtures: Mixtures

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {phone: at for at, phone in enumerate(self.phones)}

    def index(self, phone: str) -> int:
        return self._indices.get(phone, len(self.phones))


@dataclass(frozen=True)
class RoughAlignment:
    """A segment's words with their rough times, and the features around them."""

    features: Floats
    start: float
    words: Sequence[Word]


def rough_alignment(encoded: EncodedRecording, span: Span, words: Sequence[Word]) -> RoughAlignment:
    """Pair words with their cepstra, less the mean of the loud half, which does not depend on the pauses."""

    cepstra = encoded.cepstra[span.slice].reshape(-1, CEPSTRA).astype(np.float32)
    cepstra -= cepstra[cepstra[:, 0] >= np.median(cepstra[:, 0])].mean(0)
    return RoughAlignment(with_derivatives(torch.from_numpy(cepstra)).numpy(), frame_seconds(span.start), words)


def train_boundary_model(utterances: Sequence[RoughAlignment], each: Mapper = map) -> BoundaryModel | None:
    if sum(len(rough.features) for rough in utterances) < FEWEST_STEPS:
        return None
    phones = [SILENCE, *sorted({phone.symbol for rough in utterances for word in rough.words for phone in word.phones})]
    chains = [chain_of(s.features, s.start, s.words, phones.index) for s in utterances]
    mixtures = single_gaussians(*stack_frames(chains, context_free), STATES * (len(phones) + 1))
    for stage, rounds in enumerate(ROUNDS):
        mixtures = split_gaussians(mixtures, *stack_frames(chains, context_free)) if stage else mixtures
        for _ in range(rounds):
            chains, mixtures, _ = viterbi_step(chains, mixtures, context_free, REACH // 2, each)
    return BoundaryModel(phones, mixtures)


def _retimed(words: Sequence[Word], chain: UnitChain, segment: Segment, start: float) -> tuple[Word, ...]:
    """Give words the times of a chain. A step is centred on its time, so an edge lies half a step before one."""
    times = np.clip(start + (chain.edges - 0.5) / STEPS_A_SECOND, segment.start, segment.end).round(3).tolist()
    found, at = [], 1
    for word in words:
        phones = tuple(Phone(phone.symbol, times[at + n], times[at + n + 1]) for n, phone in enumerate(word.phones))
        found.append(replace(word, start=phones[0].start, end=phones[-1].end, phones=phones))
        at += len(phones) + 1
    return tuple(found)


def refine_times(segment: Segment, encoded: EncodedRecording, boundary_model: BoundaryModel | None) -> Segment:
    """Refine a segment's word and phone times, unless a word has no phones or there is no room for its states."""
    if not boundary_model or not segment.words or not all(word.phones for word in segment.words):
        return segment
    rough = rough_alignment(encoded, Span(frames(segment.start), frames(segment.end)), segment.words)
    chain = chain_of(rough.features, rough.start, rough.words, boundary_model.index)
    chain, score = realign(chain, boundary_model.mixtures, context_free(chain), REACH)
    return segment if score is None else replace(segment, words=_retimed(segment.words, chain, segment, rough.start))
