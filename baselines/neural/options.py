"""What can be set about a network and its training."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from schemas.arguments import Count, NameOrFolder, Natural

# The sizes of the DNN and the LSTM are the best of Ok and Tüfekçi (2021).
_DEFAULTS = {
    "dnn": {"layers": 5, "units": 250, "epochs": 60, "learning_rate": 2e-3},
    "lstm": {"layers": 4, "units": 250, "epochs": 30, "learning_rate": 3e-3},
    "encoder": {"layers": 3, "units": 320, "epochs": 12, "learning_rate": 1.5e-3},
}


class TrainOptions(Struct, frozen=True):
    """The settings of a network and its training. Zero takes the model's own default."""

    model: Literal["dnn", "lstm", "encoder"] = "lstm"
    layers: Natural = 0
    units: Natural = 0
    epochs: Natural = 0
    learning_rate: Annotated[float, Meta(ge=0)] = 0.0
    batch_size: Count = 8
    labels: Literal["monophones", "triphones", "letters"] = "monophones"
    features: Literal["fbank", "mfcc"] = "fbank"
    stack: Count = 3  # 10 ms frames that make one step of the network
    bidirectional: bool = True
    augment: bool = True
    patience: Natural = 10  # epochs without a better dev score before training stops
    minutes: Annotated[float, Meta(ge=0)] | None = None
    seed: Natural = 0
    encoder: NameOrFolder | None = None  # a Whisper or Parakeet model; None chooses by the language and the data

    def completed(self) -> "TrainOptions":
        done = replace(self, **{name: getattr(self, name) or value for name, value in _DEFAULTS[self.model].items()})
        return replace(done, features="fbank", stack=1) if self.model == "encoder" else done


Options = TrainOptions  # its name in version 0.1
