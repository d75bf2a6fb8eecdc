"""Commands that train and score recognisers."""

import shlex
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.recognising import LANGUAGE_MODELS, print_words
from corpus_tools.commands.terminal import FOLDER, PATH, listed, on_terminal, print_json, print_table

if TYPE_CHECKING:
    from baselines.evaluate import Evaluation

COUNT = click.IntRange(1)
POSITIVE = click.FloatRange(0, min_open=True)
NETWORKS = ["dnn", "lstm", "encoder"]
_HMM_OPTIONS = ("context", "gaussians", "flat_start")
_TRAINING = [
    click.option(
        "--epochs", type=COUNT, help="Passes over the training set. Default: 60 for dnn, 30 for lstm, 12 for encoder."
    ),
    click.option(
        "--minutes", type=POSITIVE, help="Finish training within this time. The learning rate is paced to it."
    ),
    click.option(
        "--labels",
        type=click.Choice(["monophones", "triphones", "letters"]),
        help="What the network learns to write. Default: monophones.",
    ),
    click.option(
        "--features",
        type=click.Choice(["fbank", "mfcc"]),
        help="The input of a dnn or lstm: mel filter banks or MFCCs. Default: fbank.",
    ),
    click.option("--stack", type=COUNT, help="How many 10 ms frames a dnn or lstm takes in one step. Default: 3."),
    click.option(
        "--bidirectional/--unidirectional",
        default=None,
        help="Whether an lstm also reads backwards in time. Default: it does.",
    ),
    click.option(
        "--augment/--no-augment", default=None, help="Vary the tempo and voice of the training speech. Default: yes."
    ),
    click.option("--patience", type=COUNT, help="Stop after so many epochs with no gain on dev. Default: 10."),
    terminal.seed,
    click.option(
        "--encoder",
        "--acoustic-model",
        "encoder",
        metavar="NAME|DIR",
        help="The Whisper or Parakeet model that --model encoder builds on. Default: by the language and the hours "
        "of speech.",
    ),
    terminal.device,
]
SWEEPING = [
    click.option(
        "--seeds", type=COUNT, default=1, help="Train each model this many times, and report the mean and deviation."
    ),
    click.option("--jobs", type=COUNT, default=1, help="How many models to train at a time."),
    terminal.scheduler,
]
_SWEPT: dict[str, Any] = {"layers": COUNT, "units": COUNT, "batch_size": COUNT, "learning_rate": POSITIVE}


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def grid_of(options: dict[str, Any], kinds: dict[str, Any]) -> dict[str, list[Any]]:
    """Take the lists of values to sweep out of `options`, and return them as a grid."""
    lists = {
        name: [kind.convert(item, None, None) for item in listed(options.pop(name))] for name, kind in kinds.items()
    }
    ordered = {name: values if name == "model" else sorted(values) for name, values in lists.items()}
    return {name: list(dict.fromkeys(values)) for name, values in ordered.items() if values}


@click.command()
@click.argument("release", type=FOLDER)
@terminal.output("A folder for the model. A run that was stopped goes on in it.", "MODEL")
@click.option(
    "--model", type=click.Choice([*NETWORKS, "hmm"]), default="lstm", show_default=True, help="The kind of recogniser."
)
@click.option(
    "--layers", type=COUNT, help="The number of hidden layers. Default: 5 for dnn, 4 for lstm, 3 for encoder."
)
@click.option("--units", type=COUNT, help="The size of each hidden layer. Default: 250, and 320 for encoder.")
@click.option("--batch-size", type=COUNT, help="Sentences in a batch. Default: 8.")
@click.option("--learning-rate", type=POSITIVE, help="The highest learning rate of the run. Default: by the model.")
@terminal.options(_TRAINING)
@click.option(
    "--context",
    type=click.IntRange(0, 2),
    help="How many phones on each side an hmm's states depend on. Default: 1, which gives triphones.",
)
@click.option("--gaussians", type=click.IntRange(1, 128), help="The most Gaussians in a state of an hmm. Default: 8.")
@click.option(
    "--flat-start",
    is_flag=True,
    default=None,
    help="Start an hmm from equal parts, and not from the release's phone times.",
)
def train(release: Path, output: Path, device: Any, **options: Any) -> None:
    """Train a recogniser on a release.

    \b
    corpus train news-1.0.0 --model lstm -o lstm
    """
    chosen = given(options)
    if strangers := [
        name for name in chosen if name != "model" and (name in _HMM_OPTIONS) != (chosen["model"] == "hmm")
    ]:
        raise click.UsageError(f"--{strangers[0].replace('_', '-')} does not apply to --model {chosen['model']}.")
    from baselines.systems import description_of

    with on_terminal() as progress:
        api.Release(release).train(output, device, progress, **chosen)
    curves = f" Curves: {output / 'curves.png'}" * (chosen["model"] != "hmm")
    click.echo(f"{output}: {description_of(output).summary}.{curves}")
    click.echo(f"Next: corpus eval {shlex.quote(str(output))} {shlex.quote(str(release))}")


def _json_rows(result: "Evaluation") -> list[object]:
    """Return a row for each group and speaker, and last one for all."""
    *groups, overall = (
        asdict(labels) | (asdict(words) if words else {})
        for labels, words in zip_longest([*result.groups, result.overall], result.word_rates)
    )
    table = {name: value for row in result.words[-1:] for name, value in asdict(row).items() if name != "speaker"}
    comparison = {"comparison": result.comparison._asdict()} if result.comparison else {}
    return [
        *groups,
        *result.words[:-1],
        table | overall | {"confusions": result.confusions, "note": result.note} | comparison,
    ]


def _group(by: str, group: str) -> str:
    return f"{by} {group}" if by != "all" else "all"


def _print_labels(result: "Evaluation") -> None:
    rows = (
        [
            _group(f.by, f.group),
            f.segments,
            f.labels,
            f"{f.ler:.2f}",
            f"{f.ler_low:.2f}–{f.ler_high:.2f}",
            f"{f.test_cost:.2f}",
        ]
        for f in (*result.groups, result.overall)
    )
    print_table([["", "segments", "labels", "LER, %", "95% interval", "test cost"], *rows])
    click.echo(
        "Commonest confusions: " + ", ".join(f"{said}→{heard} {n}" for said, heard, n in result.confusions) + "\n"
    )


def _print_word_rates(result: "Evaluation") -> None:
    rows = (
        [_group(r.by, r.group), r.segments, r.words, f"{r.wer:.2f}", f"{r.wer_low:.2f}–{r.wer_high:.2f}",
         f"{r.cer:.2f}", f"{r.cer_low:.2f}–{r.cer_high:.2f}", f"{r.oov_rate:.2f}"] for r in result.word_rates
    )  # fmt: skip
    click.echo()
    print_table([["", "segments", "words", "WER, %", "95% interval", "CER, %", "95% interval", "OOV, %"], *rows])


@click.command("eval")
@click.argument("model", type=PATH)
@click.argument("release", type=FOLDER)
@click.option(
    "--split",
    type=click.Choice(["test", "dev", "all"]),
    default="test",
    show_default=True,
    help="The part of the release to score on.",
)
@click.option(
    "--by",
    multiple=True,
    metavar="speaker|tag|FIELD",
    help="Also score each speaker, noise mark or value of a metadata field.",
)
@click.option(
    "--against",
    type=PATH,
    metavar="MODEL",
    help="Test whether this other model differs by more than chance (a paired bootstrap).",
)
@terminal.options(LANGUAGE_MODELS)
@terminal.device
@terminal.as_json
def evaluate(model: Path, release: Path, by: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a recogniser on a release's test split.

    MODEL is a folder from `corpus train`, a Whisper or Parakeet model, or a file of hypotheses.

    \b
    corpus eval lstm news-1.0.0 --by speaker --against dnn
    corpus eval openai/whisper-small news-1.0.0
    """
    with on_terminal() as progress:
        result = api.Model(model).evaluate(release, progress, by=listed(",".join(by)), **options)
    if as_json:
        print_json(_json_rows(result))
        return
    if result.overall.test_cost is not None:
        _print_labels(result)
    if result.words:
        print_words(result.words)
        _print_word_rates(result)
    if gap := result.comparison:
        click.echo(
            f"Against {options['against']}: {gap.difference:+.2f} points ({gap.low:+.2f} to "
            f"{gap.high:+.2f}), p = {gap.p_value:.3f}"
        )
    if result.note:
        click.echo(f"Note: {result.note}")
    if result.hypotheses:
        click.echo(f"Hypotheses: {result.hypotheses}")


@click.command()
@click.argument("release", type=FOLDER)
@terminal.output("A folder for the trials, tables and plots. A sweep that was stopped goes on in it.")
@click.option(
    "--model",
    metavar="dnn,lstm",
    default="lstm",
    show_default=True,
    help="The kinds of network to train: dnn, lstm or encoder, or several.",
)
@click.option(
    "--preset",
    type=click.Choice(["layers", "units"]),
    help="A ready-made grid: 1 to 6 layers of 200 units, or 50 to 300 units.",
)
@click.option("--layers", metavar="1,2,3", help="Numbers of layers to try.")
@click.option("--units", metavar="50,100", help="Layer sizes to try.")
@click.option("--batch-size", metavar="8,32", help="Batch sizes to try.")
@click.option("--learning-rate", metavar="0.001,0.003", help="Learning rates to try.")
@terminal.options(SWEEPING)
@terminal.options(_TRAINING)
def sweep(release: Path, output: Path, **options: Any) -> None:
    """Train a grid of models, and write their table and plots.

    \b
    corpus sweep news-1.0.0 --model dnn --preset layers --minutes 5 -o layers
    """
    from baselines.grid import cells
    from baselines.sweep import STUDY

    grid = grid_of(options, {"model": click.Choice(NETWORKS)} | _SWEPT)
    if len(grid.get("model", ())) == 1:
        options["model"] = grid.pop("model")[0]
    with on_terminal() as progress:
        rows = api.Release(release).sweep(output, grid, progress=progress, **given(options))
    print_table(cells(STUDY, rows), left=0)
    click.echo(f"Tables and plots: {output}/results.csv, .md, .tex and .png")


COMMANDS: list[click.Command] = [train, evaluate, sweep]
