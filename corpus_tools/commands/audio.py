"""Commands that run one step of the build on any audio."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import EXISTING, for_each_file

_files = click.argument("files", nargs=-1, required=True, type=EXISTING, metavar="FILE...")


@click.command()
@_files
@click.option(
    "--vad",
    "detector",
    type=click.Choice(["silero", "webrtc"]),
    default="silero",
    show_default=True,
    help="The speech detector.",
)
@terminal.as_json
def vad(files: tuple[Path, ...], detector: Any, as_json: bool) -> None:
    """Print the start and end, in seconds, of each stretch of speech.

    \b
    corpus vad news.ts --vad webrtc
    """
    spans = partial(api.find_speech, detector=detector)
    for_each_file(terminal.recordings_in(files), lambda file: ({"start": a, "end": b} for a, b in spans(file)), as_json)


@click.command()
@_files
@terminal.acoustic_model
@terminal.device
@terminal.as_json
def tag(files: tuple[Path, ...], acoustic_model: str | None, device: Any, as_json: bool) -> None:
    """Find noises, music and filled pauses in audio.

    Each line has the recording, the start and end in seconds, the noise mark and its probability.

    \b
    corpus tag interview.mp3
    """
    recordings, fields = terminal.recordings_in(files), ("start", "end", "tag", "confidence")
    tagger = api.Tagger(acoustic_model, device)
    for_each_file(
        recordings, lambda file: ({name: getattr(event, name) for name in fields} for event in tagger(file)), as_json
    )


COMMANDS: list[click.Command] = [vad, tag]
