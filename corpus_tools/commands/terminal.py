"""What the commands share: drawing progress, printing tables and JSON, and the types of their arguments."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import click

from schemas.errors import CorpusError
from schemas.progress import Progress

Decorator = Callable[[Callable[..., None]], Callable[..., None]]
PATH = click.Path(path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object on each line.")
language = click.option("--lang", required=True, metavar="CODE", help="The language: tr, pl or another code.")
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    help="Where the networks run. Default: on a CUDA GPU if there is one.",
)
by = click.option(
    "--by",
    metavar="NAME",
    help="The name to log in the corpus's history. No release shows it. Default: your user name.",
)
service = click.option(
    "--service",
    metavar="NUMBER|NAME",
    help="The TV station to use, if a transport stream holds several. Default, or auto: the one in the language.",
)
abbreviations = click.option(
    "--abbreviations", type=FILE, help="A table of your own abbreviations, each with how it is read aloud."
)
_ENCODING_HELP = "The encoding of text files that are not Unicode, such as cp1250. Default: detected."
stored_encoding = click.option("--encoding", metavar="NAME|auto", help=_ENCODING_HELP)
acoustic_model = click.option(
    "--acoustic-model",
    metavar="builtin|NAME|DIR",
    help="The network that hears the sounds. The builtin one needs no download, and is less accurate. "
    "Default: openai/whisper-base, which is downloaded once.",
)
metadata = click.option(
    "--metadata",
    type=FILE,
    help="A table with a recording or speaker column. Its other columns, such as channel or licence, are stored.",
)
seed = click.option("--seed", type=click.IntRange(0), help="The seed of all random choices. Default: 0.")
jobs = click.option("--jobs", type=click.IntRange(1), help="How many processor cores to use. Default: all.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address. Its workers must see your files."
)


def encoding(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--encoding`, which holds for every text file that the command reads."""

    def assume(context: click.Context, _: object, name: str | None) -> None:
        if name and name != "auto":
            from schemas.text import text_encoding

            context.with_resource(text_encoding(name))

    return click.option("--encoding", metavar="NAME", callback=assume, expose_value=False, help=_ENCODING_HELP)(command)


def output(what: str, metavar: str = "DIR", required: bool = True) -> Decorator:
    return click.option("-o", "--output", type=PATH, required=required, metavar=metavar, help=what)


def options(decorators: Sequence[Decorator]) -> Decorator:
    """Combine several options into one decorator."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def recordings_in(files: Sequence[Path]) -> list[tuple[str, Path]]:
    """Return the media among files and below folders, each with its name."""
    from corpus_tools.inputs.sources import find_sources, name_sources

    return [(source.name, source.media) for source in name_sources(find_sources(files), {})]


def for_each_file(
    files: Sequence[tuple[str, Path]], rows_of: Callable[[Path], Iterable[dict[str, object]]], as_json: bool
) -> None:
    """Print each named file's rows. One that cannot be used is reported, and the others are still done."""
    from schemas.tables import format_table

    failed = False
    for name, file in files:
        try:
            rows = [{"recording": name} | row for row in rows_of(file)]
        except CorpusError as error:
            click.echo(error, err=True)
            failed = True
            continue
        print_json(rows) if as_json else click.echo(format_table(row.values() for row in rows), nl=False)
    raise click.exceptions.Exit(failed)


def listed(text: str | None) -> list[str]:
    """Return the items of an option such as `A,B`."""
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def print_json(records: Iterable[object]) -> None:
    import msgspec

    sys.stdout.flush()
    for record in records:
        sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")
    sys.stdout.buffer.flush()


def print_table(rows: Sequence[Sequence[object]], left: int = 1) -> None:
    """Print a table whose first `left` columns are text, and the others figures."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            (str.ljust if at < left else str.rjust)(str(cell), width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(cells).rstrip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@contextmanager
def on_terminal() -> Iterator[Progress]:
    """Yield a progress bar on standard error, or, when that is not a terminal, print a line for each stage."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    bar = progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    )

    class Drawn(Progress):
        task = bar.add_task("", total=None, visible=False)

        def stage(self, name: str, total: float | None = None, quiet: bool = False) -> None:
            bar.remove_task(self.task)
            self.task = bar.add_task(name, total=total)
            if not (console.is_terminal or quiet):
                console.print(name)

        def advance(self, amount: float = 1) -> None:
            bar.advance(self.task, amount)

        def say(self, line: str) -> None:
            console.print(line)

    with bar:
        yield Drawn()
