"""The kinds of acoustic model. Importing this does not load torch."""

BUILTIN, ON_WHISPER = "builtin", "whisper"


def model_kind(name: str | None) -> str:
    """Which of the shipped weights go with `--acoustic-model NAME`."""
    return BUILTIN if name == BUILTIN else ON_WHISPER
