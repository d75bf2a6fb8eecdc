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
    click.option(
        "--lang", metavar="CODE", help="The language of the speech: tr, pl or another code. Only a new corpus needs it."
    ),
    terminal.output("The corpus's folder. It is made if it does not exist, and added to if it does.", "CORPUS"),
    click.option(
        "--lexicon",
        type=FILE,
        help="A file of your own pronunciations, which win over the rules. The corpus remembers them.",
    ),
    terminal.abbreviations,
    terminal.stored_encoding,
    terminal.acoustic_model,
    terminal.metadata,
    terminal.service,
    click.option(
        "--audio-track",
        type=click.IntRange(0),
        metavar="N",
        help="The audio track to use, counted from 1. Default, or 0: the track that is tagged with the language.",
    ),
    click.option(
        "--channel",
        metavar="left|right|centre|N|auto",
        help="The channel of the track to use. Default: the centre if there is one, or else all of them mixed.",
    ),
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
@click.option(
    "--vad",
    type=click.Choice(["silero", "webrtc"]),
    help="The detector that finds where there is speech. Default: silero.",
)
@click.option(
    "--recogniser",
    "--recognizer",
    metavar="NAME|DIR|none|auto",
    help="The large recogniser that checks and repairs doubtful sentences. With none, a build is faster and "
    "sends more to review. Default: Parakeet or Whisper, by the language; with --acoustic-model builtin, "
    "none.",
)
@click.option(
    "--draft",
    is_flag=False,
    flag_value="auto",
    metavar="[off]",
    help="Let the recogniser write a text, called a draft, for speech that has no transcript. "
    "The corpus remembers it until --draft off.",
)
@click.option(
    "--accept-drafts/--no-accept-drafts",
    default=None,
    help="Accept the drafts that the build is sure of. They are released for training only.",
)
@click.option(
    "--readapt",
    is_flag=True,
    help="Adapt the acoustic model to the corpus again, and rebuild the given recordings with it.",
)
def build(inputs: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Cut, align and check recordings that have transcripts.

    An INPUT is an audio or video file, or a folder of them. Its transcript is the file beside it with the same name,
    such as news.srt or news.txt, or else the subtitles inside it. Each sentence is accepted, rejected, or kept for
    you to check with `corpus review`. Run the command again to add recordings: it does only what is new.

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
@click.option(
    "--test",
    multiple=True,
    metavar="RECORDING",
    help="Keep this recording for the test set. Repeat the option for more.",
)
@click.option(
    "--dev", multiple=True, metavar="RECORDING", help="Keep this recording for the dev set. Repeat the option for more."
)
@terminal.by
def reserve(corpus: Path, by: str | None, **splits: Any) -> None:
    """Keep whole recordings for dev or test, to be checked by ear.

    All their speech then waits for you in `corpus review`. Otherwise the test set would hold only the sentences that
    the build found easy.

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
@click.option(
    "--recording",
    "recordings",
    multiple=True,
    metavar="NAME",
    help="Delete this recording's audio and text from the corpus.",
)
@click.option(
    "--speaker",
    "speakers",
    multiple=True,
    metavar="NAME",
    help="Reject everything that this speaker says, also in later builds.",
)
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
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="corpus-demo",
    metavar="DIR",
    help="The folder to write into. Default: corpus-demo.",
)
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
