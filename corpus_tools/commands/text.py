"""Commands for text and pronunciations."""

from pathlib import Path
from typing import Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import FILE

_own_lexicon = click.option("--lexicon", type=FILE, help="Your own pronunciations, which win over the rules.")


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option("--all", "every", is_flag=True, help="Show each token's other readings too, as {first|second}.")
@terminal.abbreviations
@terminal.encoding
def normalize(file: Path | None, lang: str, every: bool, abbreviations: Path | None) -> None:
    """Print text as it is read aloud, a line for each line.

    \b
    echo "w 2005 r. z 3 osobami" | corpus normalize --lang pl
    """
    click.echo("".join(f"{line}\n" for line in api.normalize_file(file, lang, every, abbreviations)), nl=False)


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option("--alphabet", type=click.Choice(["sampa", "ipa"]), default="sampa", show_default=True)
@_own_lexicon
@terminal.encoding
def g2p(file: Path | None, lang: str, alphabet: Any, lexicon: Path | None) -> None:
    """Print the pronunciations of words, the likeliest first.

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
@click.option("--to", "kind", type=click.Choice(["txt", "srt", "textgrid"]), default="txt", show_default=True)
@click.option("--lang", metavar="CODE", help="Chooses among subtitles, and helps to tell older encodings apart.")
@terminal.service
@click.option("--labels", is_flag=True, help="Show the speakers' labels and the noise notes that were taken.")
@terminal.encoding
def convert(file: Path, kind: Any, lang: str | None, service: str | None, labels: bool) -> None:
    """Print what a build takes from a transcript, or from a recording's subtitles.

    \b
    corpus convert news.srt --to txt
    corpus convert news.ts --lang pl --to srt
    """
    click.echo(api.convert(file, kind, lang, labels, service or ""), nl=False)


COMMANDS: list[click.Command] = [normalize, g2p, convert]
