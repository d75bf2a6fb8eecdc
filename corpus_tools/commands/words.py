"""Commands for recognisers of a small vocabulary."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import corpus_tools as api
from corpus_tools.build.cluster import trials_on
from corpus_tools.commands import terminal
from corpus_tools.commands.baselines import COUNT, POSITIVE, SWEEPING, given, grid_of
from corpus_tools.commands.terminal import EXISTING, FOLDER, counted, listed, on_terminal, print_json, print_table

if TYPE_CHECKING:
    from baselines.words.options import Clip, Testing

MODELS = click.Choice(  # named here too, so that --help imports nothing
    ["encoder", "mlp", "cnn", "crnn", "lstm", "gru", "sentence-lstm", "forest", "svm", "knn", "bayes", "tree"]
)
_SWEPT: dict[str, Any] = {"model": MODELS, "units": COUNT, "epochs": COUNT, "learning_rate": POSITIVE, "clips": COUNT}
_source = click.argument("source", type=EXISTING, metavar="FOLDER|MANIFEST|RELEASE")
_EXPERIMENT = [
    click.option(
        "--split",
        type=click.Choice(["speaker", "random"]),
        help="Test on whole speakers, or on clips drawn at random. Default: speaker.",
    ),
    click.option("--test-speakers", metavar="A,B", help="Test on these speakers, and never learn from them."),
    click.option(
        "--folds",
        type=click.IntRange(2),
        metavar="K",
        help="Cross-validate: divide the clips into K parts, and test on each in turn.",
    ),
    click.option(
        "--test-size",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The share of the clips to test on. Default: 0.2.",
    ),
    click.option(
        "--speaker-pattern",
        metavar="REGEX",
        help="A pattern whose first group finds the speaker in a file's name. Default: names such as anna_1.wav.",
    ),
    click.option("--lang", metavar="CODE", help="The language of a manifest, for its lower case and older encodings."),
    click.option(
        "--augment/--no-augment",
        default=None,
        help="Vary the pace, voice and noise of the clips that a network learns from. Default: yes.",
    ),
    terminal.seed,
    terminal.acoustic_model,
    terminal.device,
]


def _take_experiment(source: Path, options: dict[str, Any]) -> tuple[list["Clip"], list[str], "Testing"]:
    """Take the clips and the way of testing out of `options`, and leave what is about the model."""
    testing = given({name: options.pop(name) for name in api.Testing.__struct_fields__})
    testing["test_speakers"] = tuple(listed(testing.get("test_speakers")))
    clips, problems = api.read_clips(source, options.pop("speaker_pattern"), options.pop("lang"))
    for problem in problems:
        click.echo(problem, err=True)
    return clips, problems, api.Testing(**testing)


@click.group()
def words() -> None:
    """Recognise a few words, commands or fixed sentences.

    \b
    corpus words train commands/ -o model
    corpus words predict model clip.wav
    """


@words.command()
@_source
@terminal.output("A new folder for the model, its figures and its pictures.", "MODEL")
@click.option("--model", type=MODELS, help="The kind of model. Default: encoder, which is the most accurate.")
@click.option("--units", type=COUNT, help="The size of a network's hidden layer. Default: by the model.")
@click.option(
    "--epochs", type=COUNT, help="A network's passes over the clips. Default: by the model and the number of clips."
)
@click.option("--learning-rate", type=POSITIVE, help="A network's highest learning rate. Default: by the model.")
@click.option("--clips", type=COUNT, metavar="N", help="Learn from at most N clips of each word.")
@terminal.options(_EXPERIMENT)
@terminal.as_json
def train(source: Path, output: Path, device: Any, as_json: bool, **options: Any) -> None:
    """Train on labelled clips, and test on speakers that were left out.

    A FOLDER has a folder for each word, with clips named SPEAKER_TAKE.

    \b
    corpus words train commands/ -o model --folds 5
    corpus words train digits/ -o mlp --model mlp --split random --test-size 0.5
    """
    import msgspec

    clips, problems, testing = _take_experiment(source, options)
    with on_terminal() as progress:
        result = api.train_words(clips, output, api.WordOptions(**given(options)), testing, device, progress)
    if as_json:
        extra = {"folds": result.folds, "test_speakers": result.test_speakers, "training_seconds": result.seconds}
        print_json([*result.words, msgspec.structs.asdict(result.overall) | extra])
    else:
        rows: list[list[object]] = []
        for f in (*result.words, result.overall):
            rates = (f"{rate:.2f}" for rate in (f.accuracy, f.precision, f.recall, f.f1))
            rows.append([f.label or "all", f.clips, *rates, "" if f.roc_auc is None else f"{f.roc_auc:.4f}"])
        print_table([["", "clips", "accuracy, %", "precision", "recall", "F1", "ROC-AUC"], *rows])
        names = result.test_speakers
        who = (", ".join(names) if len(names) < 9 else counted(len(names), "speaker")) or "a random share"
        folds = f" in {len(result.folds)} folds ({min(result.folds)} to {max(result.folds)}%)" * bool(result.folds[1:])
        click.echo(f"Tested on {who}{folds}. Training took {result.seconds:.1f} s.")
        kept = "has not heard them" if testing.test_speakers else "was then trained on those clips too"
        click.echo(f"The model in {output} {kept}. Its pictures and mistakes.tsv are there.")
        click.echo(f"Next: corpus words predict {shlex.quote(str(output))} FILE...")
    raise click.exceptions.Exit(bool(problems or result.problems))


@words.command()
@click.argument("model", type=FOLDER)
@click.argument("files", nargs=-1, required=True, type=EXISTING, metavar="FILE...")
@terminal.acoustic_model
@terminal.device
@terminal.as_json
def predict(model: Path, files: tuple[Path, ...], acoustic_model: str | None, device: Any, as_json: bool) -> None:
    """Print the label, confidence, start and end of each command.

    A FILE is a clip, a long recording or a folder. Silence and other words are `unknown`.

    \b
    corpus words predict model clip.wav session.mp3
    """
    recordings, recogniser = terminal.recordings_in(files), api.load_word_model(model, device, acoustic_model)
    terminal.for_each_file(recordings, lambda file: (answer._asdict() for answer in recogniser.predict(file)), as_json)


@words.command()
@_source
@terminal.output("A folder for the table and plot. A sweep that was stopped goes on in it.")
@click.option(
    "--model",
    "--models",
    metavar="mlp,cnn",
    help="The models to compare. Default: all twelve, unless a setting is given a list.",
)
@click.option("--units", metavar="50,100", help="Hidden sizes to try.")
@click.option("--epochs", metavar="10,100", help="Numbers of epochs to try.")
@click.option("--learning-rate", metavar="0.001,0.01", help="Learning rates to try.")
@click.option("--clips", metavar="1,5,20", help="Numbers of training clips for each word to try.")
@terminal.options(SWEEPING)
@terminal.options(_EXPERIMENT)
def sweep(
    source: Path, output: Path, seeds: int, jobs: int, scheduler: str | None, device: Any, **options: Any
) -> None:
    """Compare models or settings in one table.

    \b
    corpus words sweep commands/ --model cnn,crnn,svm --folds 3 -o compared
    corpus words sweep digits/ --model mlp --units 50,100,200 --epochs 10,100 -o sizes
    """
    grid = grid_of(options, _SWEPT) or {"model": list(MODELS.choices)}

    from baselines.grid import cells
    from baselines.words.sweep import STUDY, sweep_words

    clips, problems, testing = _take_experiment(source, options)
    with on_terminal() as progress, trials_on(jobs, scheduler, progress) as pool:
        rows, broken = sweep_words(
            clips, output, api.WordOptions(**given(options)), grid, testing, seeds, pool, device, progress
        )
    print_table(cells(STUDY, rows))
    click.echo(f"Tables and plots: {output}/results.csv, .md, .tex and .png")
    raise click.exceptions.Exit(bool(problems or broken))


@words.command()
@click.argument("corpus", type=FOLDER)
@terminal.output("A new folder, which gets a folder of clips for each word.")
@click.option("--words", "chosen", metavar="A,B", help="The words or phrases to cut out.")
@click.option(
    "--commonest",
    type=COUNT,
    default=None,
    metavar="N",
    help="Cut out the N commonest words that have four phones or more.",
)
@click.option("--most", type=COUNT, metavar="N", help="Cut at most N clips of each word.")
def cut(corpus: Path, output: Path, chosen: str | None, commonest: int | None, most: int | None) -> None:
    """Make a set of clips from the words of a corpus.

    \b
    corpus words cut news --words "bugün,hava durumu" -o clips
    """
    with on_terminal() as progress:
        counts = api.cut_words(corpus, output, listed(chosen), commonest or 0, most or 0, progress)
    print_table([["word", "clips"], *counts.items()])
    if lacking := [word for word, count in counts.items() if not count]:
        click.echo(f"No accepted segment has: {', '.join(lacking)}", err=True)
    click.echo(f"Next: corpus words train {shlex.quote(str(output))} -o model")
    raise click.exceptions.Exit(bool(lacking))


COMMANDS: list[click.Command] = [words]
