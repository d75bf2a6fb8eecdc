"""Commands for text, pronunciations and lexicons."""

from pathlib import Path
from typing import Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import EXISTING, FILE, FOLDER, PATH, counted, print_json

_own_lexicon = click.option("--lexicon", type=FILE, help="Your own pronunciations, which win over the rules.")


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option("--all", "every", is_flag=True, help="Show each token's other readings too, as {first|second}.")
def normalize(file: Path | None, lang: str, every: bool) -> None:
    """Print text as it is read aloud, a line for each line.

    \b
    echo "w 2005 r. z 3 osobami" | corpus normalize --lang pl
    """
    from g2p.language import two_letters
    from schemas.text import lines_of, read_text

    for line in lines_of(read_text(file, two_letters(lang))):
        click.echo(api.normalize(line, lang, every))


@click.command()
@click.argument("file", type=FILE, required=False)
@terminal.language
@click.option("--alphabet", type=click.Choice(["sampa", "ipa"]), default="sampa", show_default=True)
@_own_lexicon
def g2p(file: Path | None, lang: str, alphabet: Any, lexicon: Path | None) -> None:
    """Print the pronunciations of words, the likeliest first.

    \b
    echo "kâğıt" | corpus g2p --lang tr --alphabet ipa
    """
    from g2p.language import two_letters
    from schemas.text import read_text

    found = api.pronounce(read_text(file, two_letters(lang)), lang, alphabet, lexicon)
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
def convert(file: Path, kind: Any, lang: str | None, service: str | None, labels: bool) -> None:
    """Print what a build takes from a transcript, or from a recording's subtitles.

    \b
    corpus convert news.srt --to txt
    corpus convert news.ts --lang pl --to srt
    """
    click.echo(api.convert(file, kind, lang, labels, service or ""), nl=False)


@click.group()
def lexicon() -> None:
    """Build and check pronunciation lexicons.

    \b
    corpus lexicon build news -o lexicon
    corpus lexicon check lexicon/lexicon.tsv --lang tr
    """


@lexicon.command()
@click.argument("sources", nargs=-1, required=True, type=EXISTING, metavar="TEXT...|CORPUS")
@click.option("--lang", metavar="CODE", help="Needed unless a corpus is given.")
@terminal.output("A folder for the lexicon, the phone lists and the coverage.")
@click.option("--lexicon", "--merge", "merged", type=FILE, multiple=True, help="An existing lexicon to merge in.")
@click.option(
    "--format",
    "formats",
    type=click.Choice(["speecon", "kaldi", "htk", "mfa", "cmudict"]),
    multiple=True,
    help="Write this too.",
)
def build(sources: tuple[Path, ...], lang: str | None, output: Path, merged: tuple[Path, ...], formats: Any) -> None:
    """Make a lexicon and phone lists from text, word lists or a corpus.

    \b
    corpus lexicon build speeches.txt --lang pl -o lexicon --format kaldi
    """
    found = api.build_lexicon(sources, lang, output, merged, formats)
    click.echo(
        f"{output}: {counted(found.distinct_words, 'distinct word')} of {found.words:,}; {found.phones} "
        f"phones, {found.triphones:,} triphones."
    )
    rare = [f"{phone} ({count})" for phone, count in found.rare_phones.items()]
    for title, items in (
        ("Missing phones", found.missing_phones),
        ("Rare phones", rare),
        ("Cannot be pronounced", found.unpronounced),
    ):
        if items:
            click.echo(f"{title}: {' '.join(items[:40])}{' …' * (len(items) > 40)}")


@lexicon.command()
@click.argument("file", type=FILE)
@terminal.language
@click.option("--corpus", type=FOLDER, help="Also compare it with this corpus's words and audio.")
@click.option(
    "--fix",
    type=PATH,
    is_flag=False,
    flag_value="-",
    metavar="[NEW_FILE]",
    help="Write a copy with the safe corrections.",
)
@terminal.as_json
def check(file: Path, lang: str, corpus: Path | None, fix: Path | None, as_json: bool) -> None:
    """Find the faults of a lexicon. Errors give exit status 1.

    \b
    corpus lexicon check lexicon.tsv --lang pl --fix fixed.tsv
    """
    fix = file.with_stem(f"{file.stem}.fixed") if fix == Path("-") else fix
    findings = api.check_lexicon_file(file, lang, corpus, fix)
    if as_json:
        print_json(findings)
    for f in () if as_json else findings:
        place = f"{file}, line {f.line}" if f.line else str(file)
        click.echo(
            f"{place}: {f.severity}: {f.word}: {f.message} [{f.rule}]" + (f" → {f.suggestion}" if f.suggestion else "")
        )
    errors = sum(finding.severity == "error" for finding in findings)
    if findings:
        click.echo(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}.", err=True)
    if fix:
        click.echo(f"Wrote {fix}.", err=True)
    raise click.exceptions.Exit(bool(errors))


COMMANDS: list[click.Command] = [normalize, g2p, lexicon, convert]
