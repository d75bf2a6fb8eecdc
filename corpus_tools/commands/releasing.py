"""Commands that make, check and convert releases."""

import shlex
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from corpus_tools.commands import terminal
from corpus_tools.commands.inspecting import SELECTION, take_selection
from corpus_tools.commands.terminal import EXISTING, FILE, FOLDER, counted, listed, on_terminal, print_json, print_table
from schemas.arguments import ExportFormat
from schemas.clock import clock

if TYPE_CHECKING:
    from corpus_tools.release.choose import ReleaseOptions

SIZE = click.FloatRange(0)
MOST_NAMED = 8  # speakers of a split


def _print_plan(corpus: Path, options: "ReleaseOptions") -> None:
    from corpus_tools.release.plan import plan_release

    with on_terminal() as progress:
        plan = plan_release(corpus, options, progress)
    rows = ([one.split, clock(one.seconds), one.segments, one.words, len(one.speakers)] for one in plan.splits)
    print_table([["", "h:mm:ss", "segments", "words", "speakers"], *rows])
    for one in (one for one in plan.splits[1:] if one.speakers):
        click.echo(f"In {one.split}: {', '.join(one.speakers[:MOST_NAMED])}{' …' * (len(one.speakers) > MOST_NAMED)}")
    for (reason, remedy), some in groupby(plan.held_out, lambda held: (held.reason, held.remedy)):
        click.echo(f"\nHeld out: {reason}. Remedy: {remedy}.")
        print_table(
            [[f"  {held.speaker}", clock(held.seconds), counted(len(held.segments), "segment")] for held in some]
        )
    for warning in plan.warnings:
        click.echo(f"\nWarning: {warning}", err=True)
    click.echo("\nNothing was written. The same options with -o FOLDER make this release.")


@click.command()
@click.argument("corpus", type=FOLDER)
@terminal.output("A new folder for the release.", "RELEASE", required=False)
@click.option(
    "--dry-run", is_flag=True, help="Show the splits and the speech that would be left out, and write nothing."
)
@click.option(
    "--version",
    metavar="X.Y.Z",
    help="The release's version. Default: the next major, minor or patch version, by what has changed.",
)
@click.option(
    "--split",
    metavar="speaker|recording|random|FIELD",
    help="How to divide the speech into train, dev and test. Default: by speaker, so that no voice is in two of them.",
)
@click.option("--split-file", type=FILE, help="A table that gives the split of each id, recording or speaker.")
@click.option(
    "--test-size",
    type=SIZE,
    help="The size of the test set, as a share (0.2) or a number of sentences (200). Default: 0.1.",
)
@click.option(
    "--dev-size", type=SIZE, help="The size of the dev set, as a share or a number of sentences. Default: 0.1."
)
@click.option(
    "--train-size",
    type=SIZE,
    help="The size of the training set, as a share or a number of sentences. Default: all the rest.",
)
@click.option("--test-speakers", metavar="A,B", help="Make the test set of these speakers.")
@click.option("--dev-speakers", metavar="A,B", help="Make the dev set of these speakers.")
@click.option(
    "--allow-shared-text", is_flag=True, help="Keep training sentences that have the same words as a test sentence."
)
@click.option(
    "--resplit", is_flag=True, help="Give up the splits and split options of earlier releases, and draw anew."
)
@click.option(
    "--checked", metavar="dev,test", help="Stop if these splits would hold a segment that no person has checked."
)
@terminal.metadata
@terminal.options(SELECTION)
@click.option(
    "--no-filters",
    is_flag=True,
    help="Drop the last release's filters, such as --min-snr, which otherwise apply again.",
)
@click.option(
    "--audio/--no-audio",
    default=True,
    help="With --no-audio, readers add the audio from their own copies with `corpus restore`.",
)
@click.option("--lexicon-only", is_flag=True, help="Release the lexicon alone, with versions of its own.")
@click.option("--speaker-names", is_flag=True, help="Show the speakers' names. Default: ids such as S0001.")
@click.option("--archive", is_flag=True, help="Also write RELEASE.zip, to upload.")
def release(corpus: Path, output: Path | None, dry_run: bool, no_filters: bool, **options: Any) -> None:
    """Freeze the accepted segments as a versioned release.

    A release is a folder of clips, texts and a lexicon, divided into train, dev and test. Its README takes the name,
    licence and citation from CORPUS/corpus.toml.

    \b
    corpus release news --dry-run
    corpus release news -o news-1.0.0
    corpus release news -o paper --split random --train-size 839 --test-size 200
    """
    from corpus_tools.release.choose import ReleaseOptions
    from corpus_tools.release.make import release
    from schemas.release import SPLITS
    from schemas.selection import Selection

    selection = take_selection(options) or (Selection() if no_filters else None)
    sizes = {split: size for split in SPLITS if (size := options.pop(f"{split}_size")) is not None}
    options |= {name: listed(options[name]) for name in ("test_speakers", "dev_speakers", "checked")}
    if not set(options["checked"]) <= set(SPLITS):
        raise click.UsageError(f"--checked takes splits: {', '.join(SPLITS)}.")
    chosen = ReleaseOptions(sizes=sizes, selection=selection, **options)
    if dry_run:
        _print_plan(corpus, chosen)
        return
    if not output:
        raise click.UsageError("Give a new folder with -o, or look first with --dry-run.")
    with on_terminal() as progress:
        result = release(corpus, output, chosen, progress)
    info = result.info
    click.echo(f"{output}: version {info.version}" + ("" if result.is_new else " again, since the corpus is unchanged"))
    for line in result.changelog if result.is_new else ():
        click.echo(line)
    if info.content != "lexicon":
        rows = [
            [split, clock(figures.seconds), figures.segments, figures.words, figures.speakers]
            for split, figures in info.splits.items()
        ]
        print_table([["", "h:mm:ss", "segments", "words", "speakers"], *rows])
        for reason, count in Counter(result.held_out.values()).items():
            click.echo(f"Held out, {reason}: {counted(count, 'segment')} (listed in {result.held_out_file})")
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if result.archive:
        click.echo(f"To upload: {result.archive}")
    if info.content == "corpus":
        click.echo(f"Next: corpus train {shlex.quote(str(output))} --model lstm -o lstm")


@click.command()
@click.argument("release", type=FOLDER)
def verify(release: Path) -> None:
    """Check that a release is whole and unchanged.

    \b
    corpus verify news-1.0.0
    """
    from corpus_tools.release.verify import verify, what_was_checked

    faults = verify(release)
    click.echo("\n".join(faults) or f"{release}: every file is as released. {what_was_checked(release)}")
    raise click.exceptions.Exit(bool(faults))


@click.command()
@click.argument("old", type=FOLDER)
@click.argument("new", type=FOLDER)
@terminal.as_json
def diff(old: Path, new: Path, as_json: bool) -> None:
    """List what changed between two releases.

    \b
    corpus diff news-1.0.0 news-1.1.0
    """
    from corpus_tools.release.changes import diff, summary

    found = diff(old, new)
    if as_json:
        counts = {kind: len(found.of_kind(kind)) for kind in ("added", "removed", "corrected", "moved")}
        hours = {"old_hours": found.old_hours, "new_hours": found.new_hours}
        print_json([*found.changes, {"level": found.level, **counts, **hours}])
        return
    for change in found.changes:
        sides = " → ".join(filter(None, (change.old, change.new)))
        click.echo("\t".join(filter(None, (change.change, change.id, change.split, change.what, sides))))
    click.echo("\n".join([*summary(found), f"A {found.level} change." if found.changes else "No change."]))


@click.command()
@click.argument("release", type=FOLDER)
@click.option(
    "--media",
    type=EXISTING,
    required=True,
    metavar="DIR",
    help="The folder with your copies of the recordings, under any names.",
)
@terminal.output("A new folder for the release with its audio.", "RELEASE")
@click.option("--skip-missing", is_flag=True, help="Leave out the clips that none of your copies has.")
def restore(release: Path, media: Path, output: Path, skip_missing: bool) -> None:
    """Put the audio back into a release made with --no-audio.

    \b
    corpus restore news-1.0.0 --media recordings/ -o news-1.0.0-audio
    """
    from corpus_tools.release.restore import restore
    from schemas.release import Release

    with on_terminal() as progress:
        inexact = restore(release, media, output, progress, skip_missing)
    exact = "every clip is bit for bit the original"
    how = f"{counted(inexact, 'clip')} came from another encoding" if inexact else exact
    click.echo(f"{output}: restored; {how}.")
    for recording, count in Release(output).info.missing.items():
        click.echo(f"Left out: {counted(count, 'clip')} of {recording}")


@click.command()
@click.argument("source", type=FOLDER, metavar="RELEASE|CORPUS")
@click.option(
    "--format",
    "kind",
    type=click.Choice(get_args(ExportFormat)),
    required=True,
    help="The toolkit or editor to write for.",
)
@terminal.output("A new folder for the export.")
@click.option(
    "--with-review",
    is_flag=True,
    help="For textgrid and eaf, include the segments that wait for review, to correct them there.",
)
def export(source: Path, kind: Any, output: Path, with_review: bool) -> None:
    """Write a release or corpus in another toolkit's format.

    \b
    corpus export news-1.0.0 --format kaldi -o data
    """
    from corpus_tools.export.run import export

    with on_terminal() as progress:
        count = export(source, kind, output, progress, with_review)
    click.echo(f"{output}: {counted(count, 'segment')} as {kind}.")


COMMANDS: list[click.Command] = [release, verify, diff, restore, export]
