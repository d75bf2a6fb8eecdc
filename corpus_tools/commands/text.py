"""Commands for text and pronunciations."""

from pathlib import Path
from typing import Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import FILE

_own_lexicon = click.option("--lexicon", type=FILE, help="A file of your own pronunciations, which win over the rules.")


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option(
    "--all", "every", is_flag=True, help="Show every way to read a number or abbreviation, as {first|second}."
)
@terminal.abbreviations
@terminal.encoding
def normalize(file: Path | None, lang: str, every: bool, abbreviations: Path | None) -> None:
    """Spell out the numbers and abbreviations in a text.

    The text comes from FILE or from standard input.

    \b
    echo "w 2005 r. z 3 osobami" | corpus normalize --lang pl
    """
    click.echo("".join(f"{line}\n" for line in api.normalize_file(file, lang, every, abbreviations)), nl=False)


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option(
    "--alphabet", type=click.Choice(["sampa", "ipa"]), default="sampa", show_default=True, help="The symbols to print."
)
@_own_lexicon
@terminal.encoding
def g2p(file: Path | None, lang: str, alphabet: Any, lexicon: Path | None) -> None:
    """Print the pronunciations of words, the likeliest first.

    The words come from FILE or from standard input.

    \b
    echo "kâğıt" | corpus g2p --lang tr --alphabet ipa
    """
    from g2p.damage import read_running_text
    from g2p.language import two_letters

    found = api.pronounce(read_running_text(file, two_letters(lang)), lang, alphabet, lexicon)
    click.echo("".join([f"{word}\t{phones}\n" for word, variants in found.items() for phones in variants]), nl=False)
    if lacking := [word for word, variants in found.items() if not variants]:
        click.echo(f"Cannot be pronounced: {' '.join(lacking)}. Give them in a --lexicon.", err=True)
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--to",
    "kind",
    type=click.Choice(["txt", "srt", "textgrid"]),
    default="txt",
    show_default=True,
    help="The format to print.",
)
@click.option(
    "--lang", metavar="CODE", help="The language of the subtitles to take. It also helps to detect older encodings."
)
@terminal.service
@click.option(
    "--labels", is_flag=True, help="Also show the speakers' labels and noise notes that were found in the text."
)
@terminal.encoding
def convert(file: Path, kind: Any, lang: str | None, service: str | None, labels: bool) -> None:
    """Print the text that a build reads from a transcript or recording.

    \b
    corpus convert news.srt --to txt
    corpus convert news.ts --lang pl --to srt
    """
    click.echo(api.convert(file, kind, lang, labels, service or ""), nl=False)


COMMANDS: list[click.Command] = [normalize, g2p, convert]
