"""Commands that add to a corpus or change it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.inspecting import print_account
from corpus_tools.commands.terminal import EXISTING, FILE, FOLDER, PATH, counted, on_terminal

if TYPE_CHECKING:
    from corpus_tools.build.run import BuildOutcome

_SHARED = [
    click.option("--lang", metavar="CODE", help="tr, pl, or another language's code. Needed for a new corpus."),
    terminal.output("The corpus: a folder that is made or added to.", "CORPUS"),
    click.option("--lexicon", type=FILE, help="Your own pronunciations. They are kept with the corpus."),
    terminal.abbreviations,
    terminal.stored_encoding,
    click.option("--acoustic-model", metavar="builtin|NAME|DIR", help="Default: openai/whisper-base, downloaded once."),
    click.option("--metadata", type=FILE, help="A table of fields for recordings or speakers."),
    terminal.service,
    click.option("--audio-track", type=click.IntRange(0), metavar="N", help="From 1. Default, or 0: by its language."),
    click.option("--channel", metavar="left|right|centre|N|auto", help="Default: the centre, or else all mixed."),
    click.option(
        "--allow-shorter", is_flag=True, help="Let a changed file replace its recording even if it has less audio."
    ),
    terminal.jobs,
    terminal.scheduler,
    terminal.device,
]


def _conclude(outcome: "BuildOutcome", corpus: Path) -> None:
    from corpus_tools.status import status

    account, name = status(corpus), shlex.quote(str(corpus))
    click.echo(
        f"Built {counted(outcome.built, 'recording')}; {outcome.unchanged} unchanged; "
        f"{len(outcome.problems)} could not be used.\n"
    )
    print_account(account)
    if account.total("review").segments:
        click.echo(f"\nSettle the doubts:  corpus review {name}")
    if account.total("accepted").segments:
        click.echo(
            f"Next:               corpus release {name} -o "
            f"{shlex.quote(f'{corpus}-release')}{' --split random' * (account.speakers < 3)}"
        )
    raise click.exceptions.Exit(bool(outcome.problems))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=EXISTING, metavar="INPUT...")
@terminal.options(_SHARED)
@click.option("--vad", type=click.Choice(["silero", "webrtc"]), help="The speech detector. Default: silero.")
@click.option(
    "--recogniser",
    "--recognizer",
    metavar="NAME|DIR|none|auto",
    help="The second opinion. Default: Parakeet or Whisper, by the language, downloaded once; with builtin, none.",
)
@click.option(
    "--draft", is_flag=False, flag_value="auto", metavar="[off]", help="Have the recogniser write what has no text."
)
@click.option(
    "--accept-drafts/--no-accept-drafts",
    default=None,
    help="Accept, for training only, drafts that reach the usual confidence.",
)
@click.option("--readapt", is_flag=True, help="Adapt to the corpus afresh, and build these recordings again.")
def build(inputs: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Cut, align and check recordings that have transcripts.

    An INPUT is an audio or video file, or a folder of them. Its transcript lies beside it under the same name:
    news.srt, news.tr.vtt or news.txt. A second build does only what is new, with the settings of the last.

    \b
    corpus build recordings/ --lang tr -o news
    """
    with on_terminal() as progress:
        outcome = api.Corpus(output).build(inputs, progress, **options)
    _conclude(outcome, output)


@click.command("import")
@click.argument("sources", nargs=-1, required=True, type=EXISTING, metavar="SOURCE...")
@terminal.options(_SHARED)
def import_(sources: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Add utterances that are already cut and transcribed.

    A SOURCE is a TSV, CSV or JSON-lines manifest with the columns audio and text (and speaker, start, end), a Common
    Voice or Kaldi folder, a folder of audio with texts or TextGrids, or a release. The text is aligned, and goes to
    review only if it clearly does not fit.

    \b
    corpus import clips/manifest.tsv --lang pl -o read-speech
    """
    with on_terminal() as progress:
        outcome = api.Corpus(output).import_utterances(sources, progress, **options)
    _conclude(outcome, output)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option("--test", multiple=True, metavar="RECORDING", help="Keep it for the test set.")
@click.option("--dev", multiple=True, metavar="RECORDING", help="Keep it for the dev set.")
@terminal.by
def reserve(corpus: Path, by: str | None, **splits: Any) -> None:
    """Keep whole recordings for dev or test, to be checked by ear.

    All their speech goes to review, so that the test set is not only what the aligner found easy.

    \b
    corpus reserve news --test monday --dev tuesday
    """
    from corpus_tools.decisions import reserve

    if not any(splits.values()):
        raise click.UsageError("Name a recording with --test or --dev.")
    for split in ("test", "dev"):
        for name in splits[split]:
            reserve(corpus, name, split, by)
            click.echo(f"{name} is reserved for {split}, and its speech waits for review.")


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option("--recording", "recordings", multiple=True, metavar="NAME", help="Delete it, with its audio.")
@click.option("--speaker", "speakers", multiple=True, metavar="NAME", help="Reject all that they say.")
@terminal.by
def remove(corpus: Path, recordings: tuple[str, ...], speakers: tuple[str, ...], by: str | None) -> None:
    """Withdraw a recording or a speaker.

    A later build does not bring them back, unless you undo this with `corpus history`. Your source files stay.

    \b
    corpus remove news --speaker S0007
    """
    from corpus_tools.removal import remove_recording, remove_speaker

    if not recordings + speakers:
        raise click.UsageError("Name what to remove with --recording or --speaker.")
    for names, withdraw in ((recordings, remove_recording), (speakers, remove_speaker)):
        for name in names:
            withdraw(corpus, name, by)
            click.echo(f"Removed {name}.")


@click.command()
@click.option("-o", "--output", type=PATH, default="corpus-demo", metavar="DIR", help="Default: corpus-demo.")
def demo(output: Path) -> None:
    """Build, release and train on two short synthetic bulletins.

    It needs no download, and takes about a minute.

    \b
    corpus demo -o corpus-demo
    """
    with on_terminal() as progress:
        results = api.run_demo(output, progress)
    for result in results:
        click.echo(f"\n{result.recordings}\n")
        print_account(result.account)
        for segment in result.unsaid:
            click.echo(f"Left out, since nobody says it: {segment.written}")
        click.echo(
            f"Released {result.release}. A small LSTM trained on it has a label error rate of {result.ler:.0f}%."
        )
        click.echo(
            f"Look at {result.report}, or listen: corpus review {shlex.quote(str(result.report.parent / 'corpus'))}"
        )
    click.echo(
        "\nThe voices are synthetic (eSpeak NG), and a few minutes are far too little to train on. With your "
        "own files:\n\n"
        "  corpus build recordings/ --lang tr -o news\n"
        "  corpus review news\n"
        "  corpus release news -o news-1.0.0\n"
        "  corpus train news-1.0.0 --model lstm -o lstm\n"
        "  corpus eval lstm news-1.0.0"
    )


COMMANDS: list[click.Command] = [demo, build, import_, reserve, remove]
