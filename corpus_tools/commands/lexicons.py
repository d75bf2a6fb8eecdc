"""Commands for lexicons."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import EXISTING, FILE, FOLDER, PATH, counted, print_json

FORMATS = ["speecon", "kaldi", "htk", "mfa", "cmudict"]
MOST_SHOWN = 20  # findings of unknown symbols, and kinds of change
_LAYOUT = terminal.options(
    [
        click.option(
            "--columns",
            metavar="A,B,…",
            help="The order of the columns in a lexicon without a header: word, phones, count, or - to skip one.",
        ),
        click.option(
            "--separator", metavar="SIGN|tab", help="The character between the lexicon's columns. Default: detected."
        ),
        click.option(
            "--phone-set",
            metavar="NAME|FILE",
            help="The lexicon's symbols: sampa, ipa, mfa, clarin, htk, arpabet, or a table from `corpus lexicon map`.",
        ),
        terminal.encoding,
    ]
)


def _layout(columns: str | None, separator: str | None, phone_set: str | None) -> "api.Layout":
    sign = "\t" if separator in ("tab", r"\t") else separator
    if sign and len(sign) > 1:
        raise click.UsageError("--separator is one character, or tab.")
    return api.Layout(terminal.listed(columns), sign, phone_set)


@click.group()
def lexicon() -> None:
    """Build, check, convert and compare pronunciation lexicons.

    \b
    corpus lexicon build news -o lexicon
    corpus lexicon check lexicon/lexicon.tsv --lang tr
    """


@lexicon.command()
@click.argument("sources", nargs=-1, required=True, type=EXISTING, metavar="TEXT...|CORPUS")
@click.option("--lang", metavar="CODE", help="The language of the text. It is not needed if a corpus is given.")
@terminal.output("A folder for the lexicon, the phone lists and the coverage.")
@click.option("--lexicon", "--merge", "merged", type=FILE, multiple=True, help="An existing lexicon to merge in.")
@click.option(
    "--format",
    "formats",
    type=click.Choice(FORMATS),
    multiple=True,
    help="Also write the lexicon in this toolkit's format.",
)
@terminal.abbreviations
@terminal.encoding
def build(sources: tuple[Path, ...], lang: str | None, output: Path, **options: Any) -> None:
    """Make a lexicon and phone lists from text, word lists or a corpus.

    \b
    corpus lexicon build speeches.txt --lang pl -o lexicon --format kaldi
    """
    found = api.build_lexicon(sources, lang, output, **options)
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
    if found.guessed:
        click.echo(f"{counted(found.guessed, 'word')} with a guess: check {output / 'guesses.tsv'}, and merge it in.")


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
@_LAYOUT
def check(file: Path, lang: str, corpus: Path | None, fix: Path | None, as_json: bool, **layout: Any) -> None:
    """Find the faults of a lexicon. Errors give exit status 1.

    \b
    corpus lexicon check lexicon.tsv --lang pl --fix fixed.tsv
    """
    fix = file.with_stem(f"{file.stem}.fixed") if fix == Path("-") else fix
    findings = api.check_lexicon_file(file, lang, corpus, fix, _layout(**layout))
    if as_json:
        print_json(findings)
    rules = Counter[str]()
    for f in findings:
        rules[f.rule] += 1
        if as_json or (f.rule == "unknown-symbol" and rules[f.rule] > MOST_SHOWN):
            continue
        place = f"{file}, line {f.line}" if f.line else str(file)
        click.echo(
            f"{place}: {f.severity}: {f.word}: {f.message} [{f.rule}]" + (f" → {f.suggestion}" if f.suggestion else "")
        )
    errors = sum(finding.severity == "error" for finding in findings)
    by_rule = ", ".join(f"{count:,} {rule}" for rule, count in rules.most_common())
    totals = f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}: {by_rule}."
    click.echo(totals if findings else f"{file}: no faults found.", err=True)
    if rules["unknown-symbol"]:
        symbols = (
            f"{p.symbol} {p.count:,} (likely {p.sampa})" for p in api.propose_phone_map(file, lang, _layout(**layout))
        )
        click.echo(f"By symbol: {', '.join(symbols)}. `corpus lexicon map` writes a table for --phone-set.", err=True)
    if fix:
        click.echo(f"Wrote {fix}.", err=True)
    raise click.exceptions.Exit(bool(errors))


@lexicon.command("map")
@click.argument("file", type=FILE)
@terminal.language
@_LAYOUT
def map_(file: Path, lang: str, **layout: Any) -> None:
    """Guess which of our phones each symbol of a lexicon stands for.

    Correct the table that this prints, and pass it to the other lexicon commands as --phone-set.

    \b
    corpus lexicon map theirs.dict --lang pl > phones.tsv
    """
    from g2p.lexicon.phone_sets import MAP_COLUMNS
    from schemas.tables import format_table

    found = api.propose_phone_map(file, lang, _layout(**layout))
    click.echo(format_table([MAP_COLUMNS, *((p.symbol, p.sampa, p.count, p.agreement) for p in found)]), nl=False)
    if not found:
        click.echo("Every symbol is understood as it is.", err=True)


@lexicon.command()
@click.argument("file", type=FILE)
@terminal.language
@terminal.output("The file to write.", "FILE")
@click.option(
    "--to",
    default="sampa",
    show_default=True,
    metavar="NAME|FILE",
    help="The symbols to write. It takes the same values as --phone-set.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["tsv", *FORMATS]),
    default="tsv",
    show_default=True,
    help="The file format to write.",
)
@_LAYOUT
def convert(file: Path, lang: str, output: Path, to: str, kind: Any, **layout: Any) -> None:
    """Write a lexicon in another phone set or format, and say what that loses.

    \b
    corpus lexicon convert polish_mfa.dict --lang pl --to clarin --format kaldi -o lexiconp.txt
    """
    lost = api.convert_lexicon(file, lang, output, to, kind, _layout(**layout))
    click.echo(f"Wrote {output}. " + (f"In it, {'; '.join(lost)}." if lost else "Nothing was lost."))


@lexicon.command()
@click.argument("first", type=FILE)
@click.argument("second", type=FILE)
@terminal.language
@terminal.as_json
@_LAYOUT
def compare(first: Path, second: Path, lang: str, as_json: bool, **layout: Any) -> None:
    """List the words that two lexicons pronounce differently, and sum up how.

    The options on columns and phones describe the second lexicon.

    \b
    corpus lexicon compare lexicon/lexicon.tsv polish_mfa.dict --lang pl
    """
    from schemas.tables import format_table

    found = api.compare_lexicons(first, second, lang, _layout(**layout))
    if as_json:
        return print_json([found])
    click.echo(format_table((d.word, " | ".join(d.first), " | ".join(d.second)) for d in found.differing), nl=False)
    click.echo(
        f"{counted(found.agreeing, 'word')} agree and {len(found.differing):,} differ; "
        f"{len(found.only_first):,} are only in {first}, and {len(found.only_second):,} only in {second}.",
        err=True,
    )
    for one, other, count in found.changes[:MOST_SHOWN]:
        click.echo(f"{count:>7,}  {one} → {other}", err=True)
    return None


COMMANDS: list[click.Command] = [lexicon]
