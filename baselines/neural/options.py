"""What can be set about a network and its training."""

from msgspec import Struct
from msgspec.structs import replace

from schemas.errors import UsageError

MODELS, LABELS, FEATURES = ("dnn", "lstm", "encoder"), ("monophones", "triphones", "letters"), ("fbank", "mfcc")
# The sizes of the DNN and the LSTM are the best of Ok and Tüfekçi (2021).
_DEFAULTS = {
    "dnn": {"layers": 5, "units": 250, "epochs": 60, "learning_rate": 2e-3},
    "lstm": {"layers": 4, "units": 250, "epochs": 20, "learning_rate": 3e-3},
    "encoder": {"layers": 3, "units": 320, "epochs": 12, "learning_rate": 1.5e-3},
}


class Options(Struct, frozen=True):
    """Zero takes the model's own default."""

    model: str = "lstm"
    layers: int = 0
    units: int = 0
    epochs: int = 0
    learning_rate: float = 0.0
    batch_size: int = 8
    labels: str = "monophones"
    features: str = "fbank"
    stack: int = 3  # 10 ms frames that make one step of the network
    bidirectional: bool = True
    augment: bool = True
    patience: int = 10  # epochs without a better dev score before training stops
    minutes: float | None = None
    seed: int = 0
    encoder: str | None = None  # where Whisper-base is, if not on the hub

    def completed(self) -> "Options":
        for name, allowed in (("model", MODELS), ("labels", LABELS), ("features", FEATURES)):
            if getattr(self, name) not in allowed:
                raise UsageError(f"{name} {getattr(self, name)!r}: choose one of {', '.join(allowed)}.")
        done = replace(self, **{name: getattr(self, name) or value for name, value in _DEFAULTS[self.model].items()})
        return replace(done, features="fbank", stack=1) if self.model == "encoder" else done
