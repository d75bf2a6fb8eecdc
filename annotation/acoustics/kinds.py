"""The kinds of acoustic model, and where their weights are. Importing this does not load torch."""

from pathlib import Path

VOICE_WIDTH = 192  # of the features by which an encoder tells voices apart
WEIGHTS = Path(__file__).parent / "weights"  # the folder of those that ship with the package
BUILTIN, ON_WHISPER = "builtin", "whisper"


def model_kind(name: str | None) -> str:
    """Return which of the shipped weights go with `--acoustic-model NAME`."""
    return BUILTIN if name == BUILTIN else ON_WHISPER
