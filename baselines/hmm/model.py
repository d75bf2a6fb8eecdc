"""A trained HMM recogniser: its files, and adapting it to a speaker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from annotation.acoustics.hmm import STEPS_A_SECOND, UnitChain, chain_of, realign, speech_only, stack_frames
from annotation.acoustics.mixtures import Mixtures
from annotation.audio.arrays import Floats
from annotation.networks.device import all_cores
from baselines.decoding.decoder import Decoder, Units
from baselines.decoding.lattice import Lattice, Weights
from baselines.decoding.tying import Tying
from baselines.folder import FORMAT, WEIGHTS_FILE, read_json
from baselines.hmm import transforms
from baselines.hmm.trees import tied_states
from g2p.phones import SILENCE
from schemas.arguments import Natural
from schemas.errors import CorpusError
from schemas.marks import FILLER, PASSING, SPEAKER_NOISE, STEADY
from schemas.records import Phone, Word

PAUSES = (SILENCE, STEADY, PASSING, FILLER, SPEAKER_NOISE)  # the first units
FIRST_PASS_STEPS = 60 * STEPS_A_SECOND  # of a speaker are decoded to find the transform
# Chosen on the three speakers of pl-nemo that no benchmark tests on. Monophones' scores differ less, so weigh less.
WEIGHTS, MONOPHONE_WEIGHTS, BEAM = Weights(language=40, penalty=-8), Weights(language=17, penalty=-10), 310
LOOSE_REACH = 40  # steps; the search's word times are a phone early, and it has none for phones


class HmmOptions(Struct, frozen=True):
    """The settings of an HMM recogniser."""

    model: Literal["hmm"] = "hmm"
    context: Annotated[int, Meta(ge=0, le=2)] = (
        1  # phones on each side: 0 for monophones, 1 for triphones, 2 for quinphones
    )
    gaussians: Natural = 8  # at most, in a state; rounded up to a power of two
    flat_start: bool = False


Options = HmmOptions  # its name in version 0.1


class Stage(Struct, frozen=True):
    name: str
    states: int
    gaussians: int
    log_likelihood: float  # of a step of the training speech; the features change at LDA and at fMLLR
    seconds: float


class HmmInfo(Struct, frozen=True, kw_only=True):
    """The settings and training stages of an HMM recogniser, as its model.json has them."""

    format: int = FORMAT
    options: HmmOptions
    language: str
    release: str
    release_sha256: str
    units: list[str]
    stages: list[Stage]

    @property
    def title(self) -> str:
        return f"hmm, {('monophones', 'triphones', 'quinphones')[self.options.context]}"

    @property
    def summary(self) -> str:
        return f"{self.title}; {self.stages[-1].states} states, {self.stages[-1].gaussians} Gaussians"


@dataclass(frozen=True)
class Hmm:
    description: HmmInfo
    speech: Mixtures  # for VTLN
    lda: Floats
    tying: Tying
    plain: Mixtures
    adapted: Mixtures  # for features after fMLLR

    @property
    def units(self) -> Units:
        index = {unit: at for at, unit in enumerate(self.description.units)}
        models = index, lambda _, phones: phones.split(), PAUSES[:1], PAUSES[1:], self.tying
        weights, beam = (WEIGHTS, BEAM) if self.tying.width else (MONOPHONE_WEIGHTS, BEAM * 0.6)
        return Units(*models, 1 / STEPS_A_SECOND, weights, beam, most=1500)

    def aligned(
        self, features: Floats, words: Sequence[tuple[str, float, float]], decoder: Decoder, mixtures: Mixtures
    ) -> UnitChain | None:
        """Force-align recognised words in their likeliest pronunciations, or return None if they do not fit."""
        rough = []
        for text, start, end in words:
            phones = decoder.pronunciations[text][0].split()
            times = np.linspace(start, end, len(phones) + 1).tolist()
            rough.append(Word(text, start, end, 1.0, tuple(map(Phone, phones, times, times[1:]))))
        chain = chain_of(features, 0.0, rough, self.description.units.index)
        chain, score = realign(chain, mixtures, tied_states(self.tying, chain), LOOSE_REACH)
        return None if score is None else chain

    def features(self, banks: Sequence[Floats], decoder: Decoder) -> list[Floats]:
        """Return the features of one speaker's utterances, adapted by what a first pass recognises in them."""
        plain = [
            transforms.spliced(mfccs) @ self.lda
            for mfccs in transforms.mfcc(banks, transforms.best_warp(banks, self.speech))
        ]

        def first_pass(utterance: Floats) -> UnitChain | None:
            words = decoder.lattice(self.plain.scores(utterance), effort=0.7).best(decoder.weights)
            return self.aligned(utterance, words, decoder, self.plain)

        count = int(np.searchsorted(np.cumsum([len(utterance) for utterance in plain]), FIRST_PASS_STEPS)) + 1
        with all_cores() as each:
            chains: list[UnitChain] = list(filter(None, each(first_pass, plain[:count])))
        if not chains:
            return plain
        features, states = stack_frames(chains, lambda chain: tied_states(self.tying, chain))
        features, states = speech_only(features, states, len(PAUSES))
        transform = transforms.fmllr(self.adapted, features, features, states)
        transform = transforms.fmllr(self.adapted, features, transforms.mapped(features, transform), states)
        return [transforms.mapped(utterance, transform) for utterance in plain]

    def lattice(self, features: Floats, decoder: Decoder) -> Lattice:
        return decoder.lattice(self.adapted.scores(features))

    def save(self, folder: Path) -> None:
        parts = {name: getattr(self, name)._asdict() for name in ("speech", "tying", "plain", "adapted")}
        arrays = {
            f"{name}.{field}": np.ascontiguousarray(value)
            for name, part in parts.items()
            for field, value in part.items()
            if field != "width"
        }
        (folder / WEIGHTS_FILE).write_bytes(save(arrays | {"lda": self.lda}))


def load_hmm(folder: Path) -> Hmm:
    description = read_json(folder, HmmInfo)
    try:
        arrays = load_file(folder / WEIGHTS_FILE)
        speech, plain, adapted = (
            Mixtures(*(arrays[f"{name}.{field}"] for field in Mixtures._fields))
            for name in ("speech", "plain", "adapted")
        )
        tying = Tying(description.options.context, *(arrays[f"tying.{field}"] for field in Tying._fields[1:]))
        return Hmm(description, speech, arrays["lda"], tying, plain, adapted)
    except (OSError, SafetensorError, KeyError) as error:
        raise CorpusError(f"{folder / WEIGHTS_FILE}: missing or damaged. Copy the model again.") from error
