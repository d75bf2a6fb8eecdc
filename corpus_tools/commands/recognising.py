"""Commands for language models, and for recognising and scoring words."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import corpus_tools as api
from corpus_tools.commands import terminal
from corpus_tools.commands.terminal import EXISTING, FILE, FOLDER, PATH, print_json, print_table

if TYPE_CHECKING:
    from baselines.word_errors import WordFigures

LANGUAGE_MODELS = [
    click.option(
        "--lm",
        type=FILE,
        metavar="FILE.arpa",
        help="The language model, or a plain word list, with which to recognise words.",
    ),
    click.option(
        "--rescore",
        type=FILE,
        metavar="FILE.arpa",
        help="A larger language model, which chooses among the 100 best sentences.",
    ),
]
_any_language = click.option(
    "--lang", metavar="CODE", help="The language of the text. It is not needed if a release is given."
)


def print_words(rows: Sequence["WordFigures"]) -> None:
    """Print word scores as the table of HTK's HResults."""
    header = ["speaker", "sentences", "words", "%Corr", "Acc", "H", "D", "S", "I", "sentences correct, %", "CER, %"]
    print_table([header, *(
        [r.speaker, r.sentences, r.words, f"{r.word_correct:.2f}", f"{r.word_accuracy:.2f}", r.hits, r.deletions,
         r.substitutions, r.insertions, f"{r.sentence_correct:.2f}", f"{r.cer:.2f}"] for r in rows
    )])  # fmt: skip


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
@terminal.options(LANGUAGE_MODELS)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["text", "ctm", "srt", "textgrid"]),
    default="text",
    show_default=True,
    help="The format to print.",
)
@click.option(
    "--nbest", type=click.IntRange(1), metavar="N", help="Print the N best sentences for each stretch of speech."
)
@click.option(
    "--lattices",
    type=PATH,
    metavar="DIR",
    help="Also write a word lattice for each stretch of speech into this folder, in HTK's format.",
)
@terminal.device
@terminal.as_json
def transcribe(
    model: Path,
    files: tuple[Path, ...],
    kind: Any,
    nbest: int | None,
    lattices: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Print what a model recognises in audio of any length.

    MODEL is a folder from `corpus train`. An HMM prints words. A network prints the phones or letters that it learned,
    or words if --lm is given.

    \b
    corpus transcribe hmm interview.mp3 --lm news.arpa --format srt
    """
    from baselines.transcribe import transcriber
    from corpus_tools.export import transcriptions

    if kind in ("srt", "textgrid") and len(files) > 1:
        raise click.UsageError(f"--format {kind} takes one file at a time.")
    if lattices:
        transcriptions.require_room_for_lattices([file.stem for file in files], lattices)
    recognise = transcriber(model, words=bool(nbest or lattices or kind == "ctm"), **options)

    def rows(file: Path) -> Iterator[dict[str, object]]:
        segments = list(recognise(file))
        if lattices:
            transcriptions.write_lattices(segments, file.stem, lattices)
        if kind == "text":
            yield from transcriptions.rows_of(segments, recognise, nbest, as_json)
        else:
            click.echo(transcriptions.format_transcription(segments, file.stem, kind), nl=False)

    terminal.for_each_file([(file.stem, file) for file in files], rows, as_json)


@click.command()
@click.argument("reference", type=FILE)
@click.argument("hypothesis", type=FILE)
@click.option(
    "--costs",
    type=click.Choice(["htk", "sclite"]),
    default="htk",
    show_default=True,
    help="Align the words as HTK does, or as sclite does.",
)
@click.option("--errors", is_flag=True, help="Show each wrong sentence above what was recognised.")
@click.option(
    "--lang", metavar="CODE", help="Spell out numbers and abbreviations in this language on both sides before scoring."
)
@terminal.as_json
def score(reference: Path, hypothesis: Path, costs: Any, errors: bool, lang: str | None, as_json: bool) -> None:
    """Count the word errors in a file of recognised text.

    Both files hold `id text` lines, a table, trn or an MLF; or the reference is STM and the hypothesis CTM. The
    table is that of HTK's HResults, with a row for each speaker: the start of an id, up to - or _.

    \b
    corpus score reference.txt recognised.txt --errors
    """
    from baselines import scoring, word_errors

    rows, weights = word_errors.score(reference, hypothesis, costs, lang), scoring.COSTS[costs]
    for name, pair in word_errors.paired(reference, hypothesis, lang).items() if errors else ():
        if pair[0] != pair[1]:
            sides = [[word or "***" for word in side] for side in zip(*scoring.aligned(*pair, weights), strict=True)]
            if as_json:
                print_json([{"id": name, "reference": sides[0], "hypothesis": sides[1]}])
            else:
                print_table([[name, "said:", *sides[0]], ["", "heard:", *sides[1]]], left=2 + len(sides[0]))
    print_json(rows) if as_json else print_words(rows)


@click.group()
def lm() -> None:
    """Train and score n-gram language models.

    \b
    corpus lm train speeches.txt --lang tr -o news.arpa
    """


@lm.command()
@click.argument("sources", nargs=-1, required=True, type=EXISTING, metavar="TEXT...|RELEASE")
@_any_language
@terminal.output("The file to write. It is gzipped if its name ends in .gz.", "FILE.arpa")
@click.option("--order", type=click.IntRange(1, 9), default=3, show_default=True, help="The n of the n-grams.")
@click.option(
    "--smoothing",
    type=click.Choice(["kneser-ney", "katz"]),
    default="kneser-ney",
    show_default=True,
    help="How unseen n-grams get their probability.",
)
@click.option("--vocabulary-size", type=click.IntRange(1), metavar="N", help="Keep the N commonest words.")
@click.option(
    "--vocabulary", type=FILE, help="A list of the words that the model is to know, whether or not the text has them."
)
@click.option(
    "--subwords",
    "units",
    type=click.IntRange(3),
    metavar="N",
    help="For Turkish, split rare words so that the vocabulary has about N words and endings.",
)
def train(sources: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Train a model on text, or on a release's training split.

    \b
    corpus lm train news-1.0.0 speeches.txt -o news.arpa
    """
    model = api.train_lm(sources, output, **options)
    click.echo(f"{output}: " + ", ".join(f"{count:,} {order}-grams" for order, count in enumerate(model.counts, 1)))


@lm.command()
@click.argument("model", type=FILE, metavar="FILE.arpa")
@click.argument("text", type=EXISTING, metavar="TEXT|RELEASE")
@_any_language
@terminal.as_json
def perplexity(model: Path, text: Path, lang: str | None, as_json: bool) -> None:
    """Score a model on text, or on a release's test split.

    \b
    corpus lm perplexity news.arpa news-1.0.0
    """
    found = api.perplexity(model, text, lang)
    if as_json:
        print_json([found._asdict()])
    else:
        click.echo(f"Perplexity {found.perplexity:.2f}, on {found.sentences:,} sentences of {found.words:,} words.")
        with_oov = f"With them as <unk>: {found.perplexity_with_oov:.2f}."
        ending = with_oov if math.isfinite(found.perplexity_with_oov) else "The model has no <unk> to score them by."
        click.echo(f"Out of vocabulary: {found.oov:,} ({found.oov_rate}%). {ending}")


COMMANDS: list[click.Command] = [transcribe, score, lm]
