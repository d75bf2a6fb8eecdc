"""What a word recogniser is given: its clips, its settings, and how it is tested. This loads no torch."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from schemas.arguments import NameOrFolder, Natural
from schemas.errors import UsageError

ENCODER = "encoder"
CLASSIC = ("forest", "svm", "knn", "bayes", "tree")
# Units, as in the studies; epochs; learning rate; and the clips beyond which a set gets fewer epochs, not more steps.
NETWORKS = {
    "mlp": (100, 100, 3e-3, 2000),
    "cnn": (128, 80, 3e-3, 650),
    "crnn": (64, 60, 5e-3, 650),
    "lstm": (64, 100, 1e-2, 650),
    "gru": (64, 100, 1e-2, 650),
    "sentence-lstm": (60, 500, 1.5e-2, 120),
}
MODELS = (ENCODER, *NETWORKS, *CLASSIC)
NETWORK_SETTINGS = ("units", "epochs", "learning_rate")
FEWEST_EPOCHS = 20


class Clip(NamedTuple):
    audio: Path
    label: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None


class WordOptions(Struct, frozen=True):
    """The settings of a word recogniser. Zero takes the model's own default."""

    model: str = ENCODER
    units: Natural = 0
    epochs: Natural = 0
    learning_rate: Annotated[float, Meta(ge=0)] = 0.0
    augment: bool = True
    clips: Natural = 0  # at most so many of each word are learned from
    seed: Natural = 0
    acoustic_model: NameOrFolder | None = (
        None  # `builtin`, or where Whisper-base is; every model tells unknown words by it
    )

    def completed(self, clip_count: int) -> "WordOptions":
        if self.model not in MODELS:
            raise UsageError(f"model {self.model!r}: choose one of {', '.join(MODELS)}.")
        if self.model not in NETWORKS:
            if given := [name for name in NETWORK_SETTINGS if getattr(self, name)]:
                raise UsageError(f"--{given[0].replace('_', '-')} does not apply to --model {self.model}.")
            return self
        units, epochs, rate, usual = NETWORKS[self.model]
        epochs = max(FEWEST_EPOCHS, epochs * usual // max(clip_count, usual))
        return replace(
            self, units=self.units or units, epochs=self.epochs or epochs, learning_rate=self.learning_rate or rate
        )


Options = WordOptions  # its name in version 0.1


class Testing(Struct, frozen=True):
    """Which clips a word recogniser is tested on."""

    split: Literal["speaker", "random"] = "speaker"
    test_speakers: tuple[str, ...] = ()
    folds: Natural = 0  # with 0, one share is held out
    test_size: Annotated[float, Meta(gt=0, lt=1)] = 0.2
