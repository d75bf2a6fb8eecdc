"""The `corpus` command."""

import gc
import os
import sys
from typing import Any

import click

from corpus_tools.commands import (
    audio,
    baselines,
    building,
    inspecting,
    lexicons,
    recognising,
    releasing,
    reviewing,
    text,
    words,
)
from schemas.errors import CorpusError, UsageError, explaining_os_errors


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete commands and options.

    \b
    eval "$(corpus completion bash)"       in ~/.bashrc; likewise for zsh
    corpus completion fish > ~/.config/fish/completions/corpus.fish
    """
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind
    click.echo(kind(corpus, {}, "corpus", "_CORPUS_COMPLETE").source())


SECTIONS = {
    "Make a corpus": building.COMMANDS + inspecting.COMMANDS,
    "Check it": reviewing.COMMANDS,
    "Publish it": releasing.COMMANDS,
    "Train baselines": baselines.COMMANDS + recognising.COMMANDS + words.COMMANDS,
    "Single steps": audio.COMMANDS + text.COMMANDS + lexicons.COMMANDS + [completion],
}


class Corpus(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:10}", command.get_short_help_str(70)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explaining_os_errors():
                return super().invoke(ctx)
        except CorpusError as error:
            click.echo(error, err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            click.echo("\nStopped. What was finished is kept, and the same command goes on from there.", err=True)
            ctx.exit(130)


@click.group(
    cls=Corpus,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="broadcast-corpus")
def corpus() -> None:
    """Turn TV recordings and their subtitles into a speech corpus, release it, and train baselines on it.

    \b
    corpus build recordings/ --lang tr -o news
    corpus review news
    corpus release news -o news-1.0.0
    corpus train news-1.0.0 --model lstm -o lstm
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would only compete with ours and torch's
    gc.set_threshold(50_000)  # importing torch makes a million objects, and none of them is garbage
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        corpus(prog_name="corpus")
    finally:
        gc.freeze()  # nor need they be searched at exit
