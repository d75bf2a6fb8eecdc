"""Commands by which a person checks and corrects a corpus."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from corpus_tools.commands import terminal
from corpus_tools.commands.inspecting import BY_CAUSE, SELECTION, take_selection
from corpus_tools.commands.terminal import EXISTING, FOLDER, counted, on_terminal, print_json
from schemas.errors import CorpusError, MisfitError

if TYPE_CHECKING:
    from schemas.records import Segment

_yes = click.option(
    "--yes", "confirmed", is_flag=True, help="Accept a corrected text even if it clearly does not fit the audio."
)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port to serve the page on. Default: any that is free."
)
@click.option("--browser/--no-browser", default=True, help="Open the page in your browser. Default: yes.")
@terminal.by
@terminal.device
def review(corpus: Path, port: int, browser: bool, by: str | None, device: Any) -> None:
    """Listen to doubtful segments and correct them, in the browser.

    The page is served to this machine alone. Each decision is saved at once. Ctrl-C stops the server.

    \b
    corpus review news
    """
    import threading
    import webbrowser

    from corpus_tools.review.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("Press ? on the page for its keys, and Ctrl-C here to stop.", err=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(corpus, port, by, device, announce)


def _corrected(corpus: Path, name: str, status: Any, text: str, by: str | None, confirmed: bool) -> "Segment":
    """Correct a segment. A person at the terminal is asked about a text that does not fit."""
    from corpus_tools.review.edits import decide

    try:
        return decide(corpus, name, status, text, by, confirmed)
    except MisfitError as error:
        if not sys.stdin.isatty():
            raise CorpusError(f"{error} If it is right all the same, pass --yes.") from error
        click.confirm(f"{error} Accept it all the same?", abort=True, err=True)
        return decide(corpus, name, status, text, by, confirmed=True)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--accept", "verdict", flag_value="accepted", default=True, help="Accept the segments. This is the default."
)
@click.option(
    "--reject", "verdict", flag_value="rejected", help="Reject the segments, which keeps them out of releases."
)
@click.option(
    "--take-suggestions",
    "verdict",
    flag_value="suggestion",
    help="Accept the segments with the text that the build suggested.",
)
@click.option("--text", help="Replace one segment's text with these words, and align them.")
@BY_CAUSE
@terminal.options(SELECTION)
@_yes
@terminal.by
def decide(
    corpus: Path, ids: tuple[str, ...], verdict: Any, text: str | None, confirmed: bool, by: str | None, **filters: Any
) -> None:
    """Accept, reject or correct segments from the shell.

    Give their ids, or filters, which choose among the segments in review. What is accepted by a filter does not count
    as checked by a person.

    \b
    corpus decide news haber_1f3a09c2-0001234 --text "beş yeni okul açıldı"
    corpus decide news --cause doubt --take-suggestions
    """
    from corpus_tools.query import segments
    from corpus_tools.review.bulk import decide_all

    if bool(selection := take_selection(filters)) == bool(ids):
        raise click.UsageError("Give either the ids of segments, or filters such as --cause doubt.")
    if text is not None:
        if len(ids) != 1:
            raise click.UsageError("--text corrects one segment at a time.")
        decided, problems = [_corrected(corpus, ids[0], verdict, text, by, confirmed)], list[str]()
    else:
        waiting = segments(corpus, "review", selection) if selection else ()
        names = ids or [segment.id for segment in waiting if segment.suggestion or verdict != "suggestion"]
        with on_terminal() as progress:
            decided, problems = decide_all(corpus, names, verdict, bool(ids), by, confirmed, progress)
    for segment in decided:
        click.echo(f"{segment.id}\t{segment.status}\t{segment.text}")
    for problem in problems:
        click.echo(problem, err=True)
    if not ids:
        undoing = f" `corpus history {shlex.quote(str(corpus))} --undo N` takes all of it back." * bool(decided)
        click.echo(f"Decided on {counted(len(decided), 'segment')}.{undoing}", err=True)
    raise click.exceptions.Exit(bool(problems))


@click.command()
@click.argument("corpus", type=FOLDER)
@click.argument("files", nargs=-1, required=True, type=EXISTING, metavar="FILE...")
@click.option("--dry-run", is_flag=True, help="Show the changes, and store none.")
@_yes
@terminal.by
@terminal.as_json
def apply(corpus: Path, files: tuple[Path, ...], dry_run: bool, confirmed: bool, by: str | None, as_json: bool) -> None:
    """Store the corrections that you made in Praat, ELAN or a spreadsheet.

    A TextGrid or EAF, or a folder of them, comes from `corpus export` and keeps its name. A table has the column id,
    and text, status or speaker, as `corpus segments` writes it. A status is accepted, rejected, review or suggestion.
    Leave the version column as it is. Only what was edited is changed.

    \b
    corpus export news --format textgrid --with-review -o grids
    corpus apply news grids
    corpus apply news doubts.tsv
    """
    from corpus_tools.review.apply import apply

    with on_terminal() as progress:
        changes, problems = apply(corpus, files, dry_run, by, progress, confirmed)
    if as_json:
        print_json(changes)
    for change in () if as_json else changes:
        click.echo(f"{change.id}\t{change.what}\t" + " → ".join(filter(None, (change.old, change.new))))
    for problem in problems:
        click.echo(problem, err=True)
    click.echo(f"{counted(len(changes), 'change')}{', not stored' if dry_run else ' stored'}.", err=True)
    raise click.exceptions.Exit(bool(problems))


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option(
    "--undo",
    "number",
    type=click.IntRange(1, 1 << 62),
    metavar="N",
    help="Undo the action that has this number in the list.",
)
@terminal.by
@terminal.as_json
def history(corpus: Path, number: int | None, by: str | None, as_json: bool) -> None:
    """List who decided what and when, or undo it.

    \b
    corpus history news --undo 17
    """
    from corpus_tools.decisions import history, undo
    from schemas.tables import format_table

    if number:
        click.echo(f"Undid {number}: {undo(corpus, number, by)}")
    elif as_json:
        print_json(row._asdict() for row in history(corpus))
    else:
        rows = ((*row[:5], " ".join(row.segments)) for row in history(corpus))
        click.echo(format_table([("number", "at", "who", "what", "undone", "segments"), *rows]), nl=False)


def _print_repairs(corpus: Path, as_json: bool) -> None:
    from corpus_tools.review.audit import repairs
    from schemas.tables import format_table

    found, words = repairs(corpus), {None: "", True: "wrong", False: "right"}
    if as_json:
        print_json(repair._asdict() for repair in found)
        return
    click.echo(
        format_table([("id", "checked", "changes"), *((r.id, words[r.is_wrong], r.changes) for r in found)]), nl=False
    )
    verdicts = [repair.is_wrong for repair in found if repair.is_wrong is not None]
    summary = f"{counted(len(found), 'repair')}, of which {len(verdicts):,} checked and {sum(verdicts):,} wrong."
    click.echo(f"{summary} Listen to them under Repairs in `corpus review`.", err=True)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option(
    "--size", type=click.IntRange(1, 1 << 30), metavar="N", help="Add N segments to the sample. A new sample has 100."
)
@click.option("--new", "afresh", is_flag=True, help="Give up the audit so far, and draw another sample.")
@click.option(
    "--repairs",
    is_flag=True,
    help="List the subtitles that the recogniser repaired, and which of them you found wrong.",
)
@terminal.by
@terminal.as_json
def audit(corpus: Path, size: int | None, afresh: bool, repairs: bool, by: str | None, as_json: bool) -> None:
    """Estimate the error rate from a sample checked by ear.

    The first run draws a random sample of the accepted segments. Check them under Audit in `corpus review`, and run
    it without --size to see the share that is wrong.

    \b
    corpus audit news --size 200
    """
    from corpus_tools.review.audit import audit

    if repairs:
        _print_repairs(corpus, as_json)
        return
    found = audit(corpus, size, afresh, by)
    if as_json:
        print_json([found])
        return
    if found.checked:
        click.echo(found.sentence)
    if found.waiting:
        click.echo(
            f"To check: {counted(found.waiting, 'segment')}, under Audit in `corpus review {shlex.quote(str(corpus))}`."
        )


@click.command()
@click.argument("source", type=FOLDER, metavar="CORPUS|RELEASE")
@terminal.output("The report. An earlier one is replaced, unless it was edited.", "FILE.html")
@click.option("--audio/--no-audio", default=True, help="Put a few segments to play into the report. Default: yes.")
def report(source: Path, output: Path, audio: bool) -> None:
    """Write charts and figures about a corpus into one HTML file.

    \b
    corpus report news -o news.html
    """
    from corpus_tools.report.write import report

    with on_terminal() as progress:
        report(source, output, audio, progress)
    click.echo(output)


COMMANDS: list[click.Command] = [review, decide, apply, audit, history, report]
