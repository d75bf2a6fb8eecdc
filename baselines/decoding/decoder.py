"""A lexicon and a language model, set up for one acoustic model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from annotation.audio.arrays import Floats
from baselines.decoding.lattice import Lattice, Weights
from baselines.decoding.search import BeamSettings, search
from baselines.decoding.tree import prefix_tree
from baselines.decoding.tying import Tying
from baselines.lm.model import SPECIAL, LanguageModel
from baselines.lm.subwords import JOIN, rejoined
from baselines.scoring import compare, error_rate
from g2p.definition import Language
from schemas.errors import CorpusError

RESCORED = 100  # sentences of a lattice that a larger model chooses among
CTC_WEIGHTS = Weights(language=2.0, penalty=-2.0)
TUNING_STEPS = 2  # on each side of the usual weight and penalty
NOISE_SCORE = -2.0  # log10, for a noise between words


@dataclass(frozen=True)
class Units:
    """What the search needs to know of an acoustic model."""

    index: Mapping[str, int]
    spell: Callable[[str, str], Sequence[str]]  # the labels of a word, given it and its phones
    pauses: Sequence[str]  # what may stand between words at no cost; silence first
    noises: Sequence[str]
    tying: Tying
    step: float  # seconds a frame
    weights: Weights = CTC_WEIGHTS  # before tuning; these three defaults suit a CTC network
    beam: float = 22
    most: int = 1000  # hypotheses that are kept


class Decoder:
    def __init__(
        self, units: Units, language: Language, model: LanguageModel, larger: LanguageModel | None = None
    ) -> None:
        """Take the vocabulary from the language model, and pronounce by rule what the lexicon lacks."""
        self.units, self.model, self.larger, self.weights = units, model, larger, units.weights
        bare = {word: word.removeprefix(JOIN) for word in model.words if word not in SPECIAL}
        spellings = {w: text if w.islower() else "".join(language.normalize(text).split()) for w, text in bare.items()}
        variants = language.pronounce(spellings.values())
        self.pronunciations: dict[str, list[str]] = {}
        for word, spelling in spellings.items():
            for phones in variants[spelling]:
                if all(label in units.index for label in units.spell(spelling, phones)):
                    self.pronunciations.setdefault(word, []).append(phones)
        if not self.pronunciations:
            raise CorpusError(
                "The model can pronounce none of the language model's words. Check that both are of one language."
            )
        entries = [
            (at, [units.index[label] for label in units.spell(spellings[word], phones)])
            for word, at in model.index.items()
            for phones in self.pronunciations.get(word, ())
        ]
        noises = {units.index[noise]: NOISE_SCORE for noise in units.noises if noise in units.index}
        self.tree = prefix_tree(
            entries, noises | {units.index[name]: 0.0 for name in units.pauses if name in units.index}, model.grams
        )

    def lattice(self, emissions: Floats, effort: float = 1.0) -> Lattice:
        """Decode [frames, columns] scores into a lattice. If the beam loses every way to the end, it is widened."""
        scale = max(1, self.weights.language / self.units.weights.language)  # or a rare word would fall out of the beam
        for widening in (1, 2.5):
            beam, most = self.units.beam * effort * widening * scale, int(self.units.most * (effort * widening) ** 2)
            silence = self.units.index[self.units.pauses[0]]
            settings = BeamSettings(float(self.weights.language), float(self.weights.penalty), beam, most, silence)
            if len(arcs := search(emissions, self.units.tying, self.tree, self.model.grams, settings)):
                break
        return Lattice(arcs, self.model.words, self.units.step).connected()

    def sentence(self, lattice: Lattice, weights: Weights | None = None) -> list[str]:
        """Return the best words or subwords, by the larger model if there is one."""
        weights, larger = weights or self.weights, self.larger
        if not larger:
            return [word for word, _, _ in lattice.best(weights)]
        rescored = [
            sentence._replace(lm_score=float(larger.scores([sentence.words])[1].sum()))
            for sentence in lattice.n_best(weights, RESCORED)
        ]
        return list(max(rescored, key=lambda sentence: sentence.score(weights)).words)

    def tune(self, lattices: Sequence[Lattice], references: Sequence[Sequence[str]]) -> None:
        """Take the weight and the penalty that give fewest errors, if they beat the usual ones beyond chance.

        A few sentences, often by the training voices, favour extreme values that fail on others. So the grid is narrow,
        and each point is judged together with its neighbours.
        """
        usual = self.units.weights
        grid = {
            (scale, shift): Weights(
                round(usual.language * 1.2**scale, 2), round(usual.penalty + shift * usual.language / 2, 2)
            )
            for scale, shift in product(range(-TUNING_STEPS, TUNING_STEPS + 1), repeat=2)
        }
        pairs = {
            point: [
                (said, rejoined(word for word, _, _ in one.best(weights)))
                for said, one in zip(references, lattices, strict=True)
            ]
            for point, weights in grid.items()
        }
        errors = {point: error_rate(found) for point, found in pairs.items()}

        def merit(point: tuple[int, int]) -> tuple[float, int]:
            near = [
                rate for (scale, shift), rate in errors.items() if abs(scale - point[0]) + abs(shift - point[1]) <= 1
            ]
            return round(sum(near) / len(near), 6), abs(point[0]) + abs(point[1])

        best = min(grid, key=merit)
        self.weights = grid[best] if compare(pairs[best], pairs[0, 0]).high < 0 else usual
