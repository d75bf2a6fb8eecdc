"""Recognising words with any model: the HMMs or a CTC network, behind one interface."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch

from annotation.acoustics.hmm import STEPS_A_SECOND
from annotation.audio.arrays import Floats
from annotation.audio.features import filter_bank
from annotation.networks.device import all_cores, choose_device
from baselines.decoding.decoder import Decoder, Units
from baselines.decoding.lattice import Lattice
from baselines.decoding.tying import untied
from baselines.folder import LEXICON, OWN_LM, is_hmm
from baselines.hmm.model import load_hmm
from baselines.lm.arpa import read_model
from baselines.lm.subwords import JOIN
from baselines.neural.features import AT_ONCE, SHORTEST, Extractor, network_input
from baselines.neural.labels import BLANK, NOISE_UNITS, SPACE
from baselines.neural.model import load_ctc_model
from g2p.language import get_language
from g2p.lexicon.formats import parse_lexicon, variants_by_word
from schemas.errors import UsageError
from schemas.text import read_text

TimedWord = tuple[str, float, float]
LONGEST_TAIL = 0.1  # seconds that a word lasts after its last spike


class DecodedUtterance(NamedTuple):
    lattice: Lattice
    features: Floats  # whatever its model needs to time the words


def _side_by_side(
    decode_all: Callable[[Floats], DecodedUtterance], utterances: Iterable[Floats]
) -> Iterator[DecodedUtterance]:
    waiting = iter(utterances)
    while batch := list(islice(waiting, AT_ONCE)):
        with all_cores() as each:
            decoded = list(each(decode_all, batch))
        yield from decoded


class Acoustics(Protocol):
    language: str
    units: Units

    def decode_all(self, waves: Iterable[Floats], decoder: Decoder) -> Iterator[DecodedUtterance]:
        """Decode the utterances of one speaker into lattices."""

    def timed(self, decoded: DecodedUtterance, words: list[TimedWord], decoder: Decoder) -> list[TimedWord]:
        """Return recognised words with better times than the search left."""


class HmmAcoustics:
    def __init__(self, folder: Path) -> None:
        self.hmm = load_hmm(folder)
        self.language, self.units = self.hmm.description.language, self.hmm.units

    def decode_all(self, waves: Iterable[Floats], decoder: Decoder) -> Iterator[DecodedUtterance]:
        banks = [filter_bank(np.pad(wave, (0, max(0, SHORTEST - len(wave))))).numpy() for wave in waves]
        adapted = self.hmm.features(banks, decoder)
        return _side_by_side(lambda features: DecodedUtterance(self.hmm.lattice(features, decoder), features), adapted)

    def timed(self, decoded: DecodedUtterance, words: list[TimedWord], decoder: Decoder) -> list[TimedWord]:
        if not (chain := self.hmm.aligned(decoded.features, words, decoder, self.hmm.adapted)):
            return words
        pauses, times = np.flatnonzero(chain.optional), chain.edges / STEPS_A_SECOND
        return [
            (word, times[before + 1], times[after])
            for (word, _, _), before, after in zip(words, pauses, pauses[1:], strict=False)
        ]


class NetworkAcoustics:
    def __init__(self, folder: Path, device: str | None) -> None:
        self.recogniser = load_ctc_model(folder, choose_device(device))
        description = self.recogniser.description
        self.options, self.language = description.options, description.language
        if self.options.labels == "triphones":
            raise UsageError(
                f"{folder}: a network of triphones cannot spell new words. Train one on monophones or letters."
            )
        self.extract = Extractor(self.options, self.language, self.recogniser.device)
        index = {label: at for at, label in enumerate(description.labels)}
        tying = untied(np.array([[at, 0] for at in index.values()], np.int32), [True, True])  # a label, then blanks
        step = self.extract.step
        by_letters = self.options.labels == "letters"
        self.units = Units(
            index, lambda word, phones: word if by_letters else phones.split(), (BLANK, SPACE), NOISE_UNITS, tying, step
        )

    def decode_all(self, waves: Iterable[Floats], decoder: Decoder) -> Iterator[DecodedUtterance]:
        def decode_all(wave: Floats) -> DecodedUtterance:
            with torch.no_grad():
                (logits,) = self.recogniser.logits([network_input(self.extract(wave), self.options)])
            scores = logits.float().log_softmax(1).cpu().numpy()
            return DecodedUtterance(decoder.lattice(scores), scores)

        return _side_by_side(decode_all, waves)

    def timed(self, decoded: DecodedUtterance, words: list[TimedWord], decoder: Decoder) -> list[TimedWord]:
        """End each word soon after its last spike, since the search gives it the blanks that follow."""
        spikes = self.units.step * np.flatnonzero(decoded.features.argmax(1))
        return [
            (word, start, min(end, spikes[spikes < end].max(initial=start) + LONGEST_TAIL))
            for word, start, end in words
        ]


@dataclass(frozen=True)
class WordRecogniser:
    acoustics: Acoustics
    decoder: Decoder

    def words(self, decoded: DecodedUtterance) -> list[TimedWord]:
        """Return the best words with their seconds in the utterance, and with subwords joined."""
        rough, chosen = decoded.lattice.best(self.decoder.weights), self.decoder.sentence(decoded.lattice)
        if chosen != [word for word, _, _ in rough]:  # a larger model has chosen another path
            rough = decoded.lattice.path_of(chosen)
        found: list[TimedWord] = []
        for word, start, end in self.acoustics.timed(decoded, rough, self.decoder):
            before = found.pop() if word.startswith(JOIN) and found else ("", start, end)
            found.append((before[0] + word.removeprefix(JOIN), float(before[1]), float(end)))
        return found


def word_recogniser(
    model: Path, lm: Path | None, rescore: Path | None = None, device: str | None = None
) -> WordRecogniser:
    """Load a model for decoding words, by `lm` or else by the trigram model of the text that it was trained on."""
    acoustics: Acoustics = HmmAcoustics(model) if is_hmm(model) else NetworkAcoustics(model, device)
    language = get_language(acoustics.language)
    language = language.with_lexicon(variants_by_word(parse_lexicon(read_text(model / LEXICON)).entries))
    larger = read_model(rescore, language.two_letters) if rescore else None
    return WordRecogniser(
        acoustics, Decoder(acoustics.units, language, read_model(lm or model / OWN_LM, language.two_letters), larger)
    )
