"""Train the verifier, on open speech with planted edits. Run it after the other two recipes.

    python -m recipes.verifier ../shared/data

Most of its speech was kept from the phone networks, so it sees the errors that they make on new sentences. Some
that they did learn from stands in for a model that is well adapted.
"""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from annotation.acoustics.arrays import to_audio
from annotation.acoustics.device import Device, choose_device
from annotation.acoustics.hearing import hear, phone_scores
from annotation.acoustics.kinds import BUILTIN
from annotation.acoustics.model import AcousticModel, load_model
from annotation.acoustics.network import WEIGHTS
from annotation.acoustics.training import Schedule, Trainer, spread
from annotation.acoustics.vad import silero
from annotation.align import align
from annotation.cut import possible_cuts
from annotation.events import signal_of
from annotation.evidence import Evidence, Signal
from annotation.script import Choice, Slot
from annotation.verify import HEAD, SIDES, TAIL, gap_questions, new_judges
from g2p.tokens import Break
from recipes.channel import Rng
from recipes.material import SPELLED_AS_SAID, Clip, open_sounds, open_speech, set_aside
from recipes.scenes import Sounds, scenes
from schemas.clock import samples

MIXINGS, EDITINGS, EPOCHS = 4, 5, 12
EDITED, OTHER_SENTENCE = 0.06, 0.02  # of words, and of sentences
PRIOR = 0.015  # the share of words that a subtitler is taken to change; the judges' odds are shifted to it
Rows = list[tuple[list[float], bool]]


class Planted(NamedTuple):
    slots: list[Slot]
    wrong: set[int]  # slots
    dropped: dict[int, str]  # the slot before which a word is missing, and the sentence it is missing from


def _other_word(word: list[int], vocabulary: list[list[int]], rng: Rng) -> list[int]:
    """Any word, a word of like length, or the same word with another ending."""
    draws = [other for index in rng.integers(len(vocabulary), size=12) if (other := vocabulary[index]) != word]
    kind = rng.random()
    if kind < 0.12 and len(word) > 4:
        return word[: -rng.integers(2, 4)] + [unit for unit in draws[0][-3:] if unit not in word[-3:]]
    return min(draws, key=lambda other: abs(len(other) - len(word))) if kind < 0.35 else draws[0]


def plant(sentences: list[list[list[int]]], vocabulary: list[list[int]], rng: Rng) -> Planted:
    planted = Planted([], set(), {})
    for sentence in sentences:
        first, swapped = len(planted.slots), rng.random() < OTHER_SENTENCE
        for word in sentence:
            edit = 0 if swapped else rng.integers(3) if rng.random() < EDITED * (1 + (len(word) < 3)) else None
            if edit == 2 and len(sentence) > 2:
                planted.dropped[len(planted.slots)] = "opens" if len(planted.slots) == first else "closes"
                continue
            if edit in (0, 1):
                planted.wrong.add(len(planted.slots))
                planted.slots.append(Slot((Choice(tuple(_other_word(word, vocabulary, rng))),)))
            if edit != 0:
                planted.slots.append(Slot((Choice(tuple(word)),)))
        planted.slots[-1] = planted.slots[-1]._replace(after=Break.SENTENCE)
    return planted


def labelled(signal: Signal, planted: Planted) -> tuple[Rows, Rows]:
    """Words and gaps. Those right beside an edit are left out: they may look wrong, and no harm comes of it."""
    slots, wrong, dropped = planted
    evidence = Evidence(signal, slots, align(signal.scores, signal.speech, slots))
    words = [
        (evidence.word_measures(index), word.slot in wrong)
        for index, word in enumerate(evidence.placed)
        if word.slot in wrong or not ({word.slot - 1, word.slot + 1} & wrong or {word.slot, word.slot + 1} & {*dropped})
    ]
    gaps = []
    for index, side in gap_questions(evidence, possible_cuts(evidence)):
        junction = evidence.junctions[index]
        right = evidence.placed[index].slot if index < len(evidence.placed) else len(slots)
        missing = dropped.get(right)
        if junction.skipped or {right - 1, right} & wrong or (not missing and {right - 1, right + 1} & {*dropped}):
            continue
        if missing and side in (TAIL, HEAD):
            at_end = right == 0 or slots[right - 1].after == Break.SENTENCE
            if junction.stray or not at_end:  # which side of the pause it lies on is not known
                continue
            missing = missing if (missing == "opens") == (side == HEAD) else None
        gaps.append((evidence.gap_measures(index, *SIDES[side]), bool(missing)))
    return words, gaps


def programme(clips: list[Clip], sounds: Sounds, models: list[AcousticModel], seed: int) -> Iterator[tuple[Rows, Rows]]:
    """One language's clips, mixed once, heard by each model, and edited several times."""
    rng = np.random.default_rng(seed)
    if clips[0].language == "pl":  # its clips are single phrases, and real sentences have fewer pauses
        clips = [clip for clip in clips if len(clip.words) > 1 or rng.random() < 0.3]
    mixed = list(scenes(clips, sounds, rng))
    pause = np.zeros(samples(0.15), np.float32)
    audio = to_audio(np.concatenate([part for scene in mixed for part in (scene.wave, pause)]))
    speech = silero(audio)
    sentences = [clip.words for scene in mixed for clip in scene.clips]
    vocabulary = [word for sentence in sentences for word in sentence]
    units = {unit for word in vocabulary for unit in word}
    for model in models:
        hearing = hear(audio, speech, model)
        scores = phone_scores(hearing, [model.phones], np.zeros(len(speech), np.int32), units, model.device)
        for _ in range(1 if model.kind == BUILTIN else EDITINGS):
            yield labelled(signal_of(hearing, scores), plant(sentences, vocabulary, rng))


def fit(judge: torch.nn.Module, rows: Rows) -> float:
    measures, faults = torch.tensor([row for row, _ in rows], dtype=torch.float32), torch.tensor([f for _, f in rows])

    def loss(batch: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(judge(measures[batch]), faults[batch].float())

    trainer = Trainer(judge, loss, Schedule(5e-3, weight_decay=0.1), Device(torch.device("cpu"), torch.float32))
    for epoch in range(EPOCHS):
        batches = list(torch.randperm(len(rows)).tensor_split(len(rows) // 512))
        cost = np.mean(list(trainer.steps(spread(batches, epoch, EPOCHS))))
    judge.get_parameter("layers.5.bias").data += np.log(PRIOR / EDITED)
    return float(cost)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default=WEIGHTS)
def main(data: Path, output: Path) -> None:
    torch.manual_seed(0)
    (learned, new), sounds = set_aside(open_speech(data)), open_sounds(data)
    models = [load_model(name, choose_device()) for name in (None, BUILTIN)]
    jobs = [
        ([clip for clip in clips if clip.language == language], zlib.crc32(f"{language}{mixing}".encode()))
        for language in sorted(SPELLED_AS_SAID)
        for mixing, clips in enumerate([*[new] * MIXINGS, learned])
    ]
    with ThreadPoolExecutor(torch.get_num_threads(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        found = [
            pair
            for pairs in pool.map(lambda job: list(programme(job[0], sounds, models, job[1])), jobs)
            for pair in pairs
        ]
    judges = new_judges()
    for kind, (name, judge) in enumerate(judges.items()):
        rows = [row for pair in found for row in pair[kind]]
        click.echo(f"{name}: {len(rows)} rows, {sum(f for _, f in rows)} faults, cost {fit(judge, rows):.4f}", err=True)
    save_file(judges.state_dict(), output / "verifier.safetensors")


if __name__ == "__main__":
    main()
