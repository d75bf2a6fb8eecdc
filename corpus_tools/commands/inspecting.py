"""Commands that show what a corpus holds."""

import shlex
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import FILE, FOLDER, PATH, counted, print_json, print_table
from schemas.clock import clock
from schemas.records import CAUSES, Origin

if TYPE_CHECKING:
    from corpus_tools.status import CorpusStatus
    from schemas.records import Segment
    from schemas.selection import Selection

SELECTION = [
    click.option(
        "--tag",
        "tags",
        multiple=True,
        metavar="TAG",
        help="Take only segments with this noise mark: sta, int, fil, spk or music.",
    ),
    click.option(
        "--without-tag", "without_tags", multiple=True, metavar="TAG", help="Leave out segments with this noise mark."
    ),
    click.option("--min-snr", type=float, metavar="DB", help="Leave out segments with a lower signal-to-noise ratio."),
    click.option(
        "--max-clipping",
        type=float,
        metavar="PERCENT",
        help="Leave out segments with a larger share of clipped samples.",
    ),
    click.option(
        "--bandwidth",
        type=click.Choice(["studio", "telephone"]),
        help="Take only full-band (studio) or only telephone speech.",
    ),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        help="Leave out segments whose text has a lower probability of being right.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="FIELD=VALUE",
        help="Take only segments with this value, such as recording=monday, speaker=S0001 or channel=TVP.",
    ),
    click.option(
        "--origin",
        "origins",
        multiple=True,
        type=click.Choice(get_args(Origin)),
        help="Take only segments whose text came from there.",
    ),
]
BY_CAUSE = click.option(
    "--cause",
    "causes",
    multiple=True,
    type=click.Choice(list(CAUSES)),
    help="Take only segments that were not accepted for this reason.",
)


def take_selection(options: dict[str, Any]) -> "Selection | None":
    """Take the filters out of `options`, and return them as a selection, or None if none was given."""
    from schemas.selection import Selection

    filters = {name: options.pop(name, ()) for name in Selection.__dataclass_fields__}
    if not all("=" in condition for condition in filters["where"]):
        raise click.UsageError("--where takes FIELD=VALUE, such as channel=TRT.")
    filters["where"] = tuple(tuple(condition.split("=", 1)) for condition in filters["where"])
    filters |= {name: tuple(terminal.listed(",".join(filters[name]))) for name in ("tags", "without_tags")}
    return None if Selection(**filters) == Selection() else Selection(**filters)


def print_account(account: "CorpusStatus") -> None:
    rows: list[list[object]] = [["", "h:mm:ss", "hours", "share", "segments", "words"]]
    everything = ("in all", sum(share.segments for share in account.shares), account.seconds, account.words)
    for name, segments, seconds, words in [
        *((": ".join(filter(None, share[:2])), *share[2:]) for share in account.shares),
        everything,
    ]:
        share = f"{100 * seconds / (account.seconds or 1):.1f}%"
        rows.append([name, clock(seconds), f"{seconds / 3600:.2f}", share, f"{segments:,}", f"{words:,}"])
    click.echo(
        f"{counted(account.recordings, 'recording')} in {account.language}, {counted(account.speakers, 'speaker')}"
    )
    print_table(rows)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option("--recordings", is_flag=True, help="Also list each recording's length, and how much of it is accepted.")
@terminal.as_json
def status(corpus: Path, recordings: bool, as_json: bool) -> None:
    """Show how much speech is accepted, waits for review or is rejected.

    \b
    corpus status news
    """
    from corpus_tools import status

    account, rows = status.status(corpus), status.recordings(corpus) if recordings else []
    if as_json:
        classes = ("accepted", "review", "rejected", "speech without text", "no speech")
        totals = {unit: {name: getattr(account.total(name), unit) for name in classes} for unit in ("seconds", "words")}
        shares = {"shares": [share._asdict() for share in account.shares]}
        by_class = {f"{unit}_by_class": sums for unit, sums in totals.items()}
        print_json([*(row._asdict() for row in rows), asdict(account) | shares | by_class])
        return
    if rows:
        print_table(
            [["recording", "length", "accepted", "review"], *([row.recording, *map(clock, row[1:4])] for row in rows)]
        )
        click.echo()
    print_account(account)
    if account.problems:
        click.echo("\nCould not be used:\n" + "\n".join(account.problems))


@click.command()
@click.argument("corpus", type=FOLDER, metavar="CORPUS|RELEASE")
@click.option(
    "--status",
    type=click.Choice(["accepted", "review", "rejected", "all"]),
    help="Which segments to list. Default: accepted, or all if --cause is given.",
)
@BY_CAUSE
@terminal.options(SELECTION)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="List only N of the segments, drawn at random.")
@click.option(
    "--reel",
    type=PATH,
    metavar="FILE",
    help="Also join the listed segments into one wav, flac, mp3 or ogg file to listen to.",
)
@terminal.as_json
def segments(corpus: Path, status: Any, sample: int | None, reel: Path | None, as_json: bool, **options: Any) -> None:
    """List segments, with their text and status.

    A segment is a sentence, or a part of one. The list is a table that a spreadsheet opens.

    \b
    corpus segments news --cause doubt > doubts.tsv
    corpus segments news --without-tag music --min-snr 20 --json
    corpus segments news --sample 50 --reel sample.mp3
    corpus segments news-1.0.0 --where split=test
    """
    from corpus_tools.editing.actions import listed_speaker, listed_version
    from corpus_tools.query import segments
    from schemas.outputs import is_release
    from schemas.release import Release
    from schemas.tables import format_table

    status = status or ("all" if options["causes"] else "accepted")
    found: Iterable[Segment] = segments(corpus, status, take_selection(options), sample)
    if reel:
        from corpus_tools.reel import write_reel

        found = write_reel(corpus, found, reel)
    if as_json:
        chosen = {segment.id for segment in found} if is_release(corpus) else None
        print_json(found if chosen is None else Release(corpus).filter(lambda segment: segment.id in chosen))
        return
    click.echo("id\trecording\tstart\tend\tspeaker\tstatus\tconfidence\ttext\treason\tsuggestion\tversion")
    for s in found:
        row = (s.id, s.recording, s.start, s.end, s.speaker, s.status, round(s.confidence, 2), s.text, s.reason)
        click.echo(format_table([(*row, s.suggestion, listed_version(s) + listed_speaker(s.speaker))]), nl=False)


@click.command()
@click.argument("source", type=FOLDER, metavar="CORPUS|RELEASE")
@click.option(
    "--by",
    multiple=True,
    metavar="speaker|recording|tag|FIELD",
    help="Add a row for each speaker, recording, noise mark or value of a metadata field.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["text", "markdown", "csv", "latex"]),
    default="text",
    show_default=True,
    help="The format of the tables.",
)
@click.option(
    "--vocabulary",
    type=FILE,
    help="Count as unknown the words that this word list or ARPA file lacks. Default: those that train lacks.",
)
@terminal.as_json
def stats(source: Path, by: tuple[str, ...], kind: Any, vocabulary: Path | None, as_json: bool) -> None:
    """Print tables of hours, sentences, words and speakers for a paper.

    \b
    corpus stats news-1.0.0 --by channel --format latex > table.tex
    """
    from corpus_tools.stats import format_stats, stats, stats_tables

    rows = stats(source, terminal.listed(",".join(by)), vocabulary)
    if as_json:
        print_json(rows)
    elif kind != "text":
        click.echo(format_stats(rows, kind), nl=False)
    else:
        for at, table in enumerate(stats_tables(rows)):
            click.echo("\n" * bool(at), nl=False)
            print_table(table)


def _print_merges(corpus: Path, reel: Path | None, as_json: bool) -> None:
    from corpus_tools.reel import write_reel
    from corpus_tools.review.merges import likely_merges

    with terminal.on_terminal() as progress:
        pairs = likely_merges(corpus, progress=progress)
    if reel and pairs:
        write_reel(corpus, [segment for pair in pairs for segment in pair.samples], reel)
    if as_json:
        print_json(pair._asdict() | {"samples": [segment.id for segment in pair.samples]} for pair in pairs)
    elif pairs:
        print_table(
            [["speaker", "may be", "probability"], *([*pair[:2], f"{pair.probability:.2f}"] for pair in pairs)], 2
        )
        click.echo(f"\nListen with --reel, or with V in `corpus review`. Then: --merge {shlex.join(pairs[0][:2])}")
    else:
        click.echo("No two speakers sound alike.")


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option("--name", "renamings", nargs=2, multiple=True, metavar="SPEAKER NAME", help="Give a speaker a name.")
@click.option(
    "--merge",
    "merges",
    nargs=2,
    multiple=True,
    metavar="SPEAKER INTO",
    help="Give all the segments of SPEAKER to INTO.",
)
@click.option("--suggest", is_flag=True, help="List the speakers who are likely to be one person.")
@click.option(
    "--reel",
    type=PATH,
    metavar="FILE",
    help="With --suggest, write an audio file with a sentence of both voices of each pair.",
)
@terminal.by
@terminal.as_json
def speakers(
    corpus: Path,
    renamings: tuple[tuple[str, str], ...],
    merges: tuple[tuple[str, str], ...],
    suggest: bool,
    reel: Path | None,
    by: str | None,
    as_json: bool,
) -> None:
    """List, name and merge speakers.

    \b
    corpus speakers news --merge S0005 S0001 --name S0001 Presenter
    corpus speakers news --suggest --reel pairs.mp3
    """
    from corpus_tools.speakers import merge_speakers, name_speaker, speakers

    for pairs, change in ((merges, merge_speakers), (renamings, name_speaker)):
        for pair in pairs:
            change(corpus, *pair, by)
    if suggest or reel:
        _print_merges(corpus, reel, as_json)
        return
    rows = speakers(corpus)
    if as_json:
        print_json(row._asdict() for row in rows)
    else:
        cells = ([row.speaker, row.segments, clock(row.seconds), row.recordings, row.released_as or ""] for row in rows)
        print_table(
            [
                ["speaker", "segments", "h:mm:ss", "recordings", "released as" * any(row.released_as for row in rows)],
                *cells,
            ]
        )
        if len(rows) > 1:
            click.echo(f"\nWho may be one person:  corpus speakers {shlex.quote(str(corpus))} --suggest", err=True)


COMMANDS: list[click.Command] = [status, segments, speakers, stats]
