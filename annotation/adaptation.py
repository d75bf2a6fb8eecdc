"""Adapting the phone network to a corpus, so that no sentence is judged by a head that was trained on it."""

import copy
import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from annotation.acoustics.encoding import EncodedRecording
from annotation.acoustics.mixtures import Mixtures
from annotation.acoustics.model import AcousticModel
from annotation.acoustics.posteriors import unit_bias
from annotation.alignment.boundaries import BoundaryModel, RoughAlignment, rough_alignment, train_boundary_model
from annotation.alignment.result import Alignment
from annotation.alignment.text import Slot
from annotation.alignment.timing import timed_words
from annotation.alignment.viterbi import AlignedWord
from annotation.audio.arrays import Floats, Ints
from annotation.networks.ctc import Example, concatenate_batch, ctc_loss, random_batches, spec_augment, split_batch
from annotation.networks.device import Device, Mapper
from annotation.networks.frame_network import FrameNetwork
from annotation.networks.training import Schedule, Trainer, with_progress
from g2p.tokens import Break
from schemas.adaptation import AdaptationInfo, StoredAdaptation
from schemas.clock import Span, frames

LONGEST_SENTENCE = 40  # slots; text without punctuation is keyed in parts of this length
SURELY_WRONG = 0.95  # a lower bar would drop the words that the model hears badly, which have most to teach it
LONGEST_EXAMPLE = 12  # words; the cost of CTC grows with the square of the length
FEWEST_FRAMES = frames(15)  # less speech than this teaches nothing that lasts
BATCH_FRAMES, RATE, MOST_EPOCHS = 768, 1e-3, 10
BUDGET = 75_000  # frames that each head learns from, repeats counted; twice as many gain nothing on a full sample


class AdaptationExample(NamedTuple):
    key: str  # of its sentence
    example: Example
    rough: RoughAlignment


@dataclass(frozen=True)
class AdaptedModel:
    """A corpus's phone heads, each trained without one fold of its sentences, then their average; and its HMMs."""

    heads: Sequence[FrameNetwork]
    left_out_by: Mapping[str, int]  # the key of each sentence that was learned from, and the head that never saw it
    boundary_model: BoundaryModel | None = None


def unadapted(model: AcousticModel) -> AdaptedModel:
    return AdaptedModel([model.phones], {})


def sentence_keys(slots: Sequence[Slot]) -> list[str]:
    """Return a key for each slot's sentence. It is made from the words, so a second airing has the same keys."""
    keys: list[str] = []
    words: list[str] = []
    for slot in slots:
        words.append(" ".join(said.word for said in slot.choices[0].words))
        if slot.after == Break.SENTENCE or len(words) == LONGEST_SENTENCE:
            keys += [hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]] * len(words)
            words = []
    return keys


def head_of_frames(
    adapted: AdaptedModel, aligned: Sequence[AlignedWord], keys: Sequence[str], frame_count: int
) -> Ints:
    """Return the head that may judge each frame: that of the nearest word."""
    heads = np.array([adapted.left_out_by.get(keys[word.slot], len(adapted.heads) - 1) for word in aligned], np.int32)
    borders = [(left.end + right.start) // 2 for left, right in pairwise(aligned)]
    return heads[np.searchsorted(borders, np.arange(frame_count), "right")]


def select_examples(
    encoded: EncodedRecording, alignment: Alignment, error_probs: Floats, keys: Sequence[str]
) -> Iterator[AdaptationExample]:
    """Yield training examples: runs of words that are not surely wrong, with nothing unexplained between them."""
    aligned, junctions = alignment.aligned, alignment.junctions
    breaks = np.cumsum([j.skipped != 0 or j.stray > 0 or j.frames.length > frames(1) for j in junctions])

    def run_of(index: int) -> tuple[str, int] | None:
        usable = error_probs[index] < SURELY_WRONG and len(alignment.units[index])
        return (keys[aligned[index].slot], int(breaks[index])) if usable else None

    for run, members in groupby(range(len(aligned)), run_of):
        indices = list(members)
        if not run or (len(indices) < 3 and error_probs[indices].max() > 0.5):
            continue
        for part in np.array_split(indices, -(-len(indices) // LONGEST_EXAMPLE)):
            before, after = junctions[part[0]].right_pause, junctions[part[-1] + 1].left_pause
            start = aligned[part[0]].start - min(before.length // 2, frames(0.3))
            end = aligned[part[-1]].end + min((after.length + 1) // 2, frames(0.3))
            labels = [unit for index in part for unit in alignment.units[index].tolist()]
            words = timed_words(alignment.slots, aligned[part[0] : part[-1] + 1], Span(start, end), [1.0] * len(part))
            rough = rough_alignment(encoded, Span(start, end), [word for _, word in words])
            yield AdaptationExample(run[0], Example(encoded.states[start:end].clone(), labels), rough)


def _train(
    base: FrameNetwork, device: Device, bias: Tensor, epochs: int, fold: tuple[int, Sequence[Example]]
) -> FrameNetwork:
    seed, examples = fold
    head, rng = copy.deepcopy(base), np.random.default_rng(seed)
    head.project.requires_grad_(False)
    lengths = [len(example.features) for example in examples]

    def loss(batch: list[int]) -> Tensor:
        states = concatenate_batch([examples[index].features for index in batch]).to(device.place, device.dtype)
        logits = head.score(spec_augment(states, rng, 0.2, 0.08)).float() + bias
        return ctc_loss(split_batch(logits, [lengths[i] for i in batch]), [examples[i].labels for i in batch]) / len(
            states
        )

    trainer = Trainer(head, loss, Schedule(RATE, warm_up=0.1), device)
    for epoch in range(epochs):
        for _ in trainer.steps(with_progress(random_batches(lengths, BATCH_FRAMES, rng), epoch, epochs)):
            pass
    return head


def adapt(
    model: AcousticModel,
    sample: Sequence[AdaptationExample],
    units: Collection[int],
    each: Mapper = map,
    map_folds: Mapper = map,
) -> AdaptedModel:
    """Fine-tune the phone head by folds, since a head that learned a sentence has learned its mistakes too.

    `map_folds` trains the heads, and may do that on other machines.
    """
    total = sum(len(example.example.features) for example in sample)
    keys = sorted({example.key for example in sample})
    if total < FEWEST_FRAMES or len(keys) < 4:
        return unadapted(model)
    count = 4 if total < frames(8 * 60) else 2  # with little speech, each head needs most of it
    left_out_by = {key: index % count for index, key in enumerate(keys)}
    epochs = int(np.clip(round(BUDGET / (total * (count - 1) / count)), 1, MOST_EPOCHS))
    bias = unit_bias(units).to(model.device.place)

    folds = [(fold, [example for key, example, _ in sample if left_out_by[key] != fold]) for fold in range(count)]
    heads: list[FrameNetwork] = list(map_folds(partial(_train, model.phones, model.device, bias, epochs), folds))
    average = copy.deepcopy(heads[0])
    with torch.no_grad():
        for averaged, *others in zip(average.parameters(), *(head.parameters() for head in heads), strict=True):
            averaged.copy_(torch.stack(others).mean(0))
    return AdaptedModel(
        [*heads, average], left_out_by, train_boundary_model([example.rough for example in sample], each)
    )


def pack_weights(adapted: AdaptedModel, kind: str, corpus_seconds: float) -> StoredAdaptation:
    tensors = {
        f"{index}.{name}": tensor.cpu().half()
        for index, head in enumerate(adapted.heads)
        for name, tensor in head.state_dict().items()
        if not name.startswith("project.")
    }
    if boundary_model := adapted.boundary_model:
        tensors |= {name: torch.from_numpy(array) for name, array in boundary_model.mixtures._asdict().items()}
    phones = list(boundary_model.phones if boundary_model else ())
    info = AdaptationInfo(kind, corpus_seconds, len(adapted.heads), dict(adapted.left_out_by), phones)
    return StoredAdaptation(info, safetensors.torch.save(tensors))


def unpack_weights(adapted: StoredAdaptation | None, model: AcousticModel) -> AdaptedModel:
    if not adapted:
        return unadapted(model)
    info, tensors = adapted.info, safetensors.torch.load(adapted.weights)
    heads = [copy.deepcopy(model.phones) for _ in range(info.heads)]
    for index, head in enumerate(heads):
        weights = {name.partition(".")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{index}.")}
        head.load_state_dict(weights, strict=False)
    mixtures = (tensors[name].numpy() for name in Mixtures._fields)
    boundary_model = BoundaryModel(info.phones, Mixtures(*mixtures)) if info.phones else None
    return AdaptedModel(heads, info.left_out_by, boundary_model)
