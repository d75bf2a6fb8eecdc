"""Scoring a model on a release: its labels, and with a language model its words."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from annotation.networks.device import choose_device
from baselines import scoring
from baselines.folder import TRAINING_AUDIO, is_hmm, read_json
from baselines.hmm import model as hmm
from baselines.neural import model as neural
from baselines.neural.dataset import load_dataset
from baselines.neural.features import extractor
from baselines.neural.labels import is_trainable, scored
from baselines.neural.options import TrainOptions
from baselines.recognition import DecodedUtterance, WordRecogniser, word_recogniser
from baselines.training_audio import seen_in_training
from baselines.word_errors import WordFigures, by_speaker, comparable
from g2p.language import get_language, two_letters
from schemas.arguments import DeviceName, StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.files import sha256_of
from schemas.outputs import free_name, replace_text
from schemas.progress import SILENT, Progress
from schemas.release import Release, Split, Utterance
from schemas.scores import Score, add_score, digest_of_test_split
from schemas.tables import format_table

_NOT_NOTED = ("layers", "units", "labels", "context", "encoder")  # the title has these; the last is only a place
TUNING_SEGMENTS = 100  # of dev, by which the language model's weight and the word penalty are chosen


@dataclass(frozen=True)
class EvalOptions:
    """The settings of an evaluation."""

    split: Literal[Split, "all"] = "test"  # `all` is for a release of other recordings
    by: Sequence[str] = ()
    against: Path | None = None
    lm: Path | None = None  # an ARPA file or a word list; an HMM has its own otherwise
    rescore: Path | None = None
    device: DeviceName | None = None
    cache: Path | None = None  # of features, which a sweep's trials share


Options = EvalOptions  # its name in version 0.1


class ScoredSegment(NamedTuple):
    segment: Utterance
    labels: scoring.Pair
    cost: float
    words: scoring.Pair | None = None


@dataclass(frozen=True)
class LabelFigures:
    by: str  # the field, or `all`
    group: str
    segments: int
    labels: int
    ler: float
    ler_low: float  # the 95% bootstrap interval
    ler_high: float
    test_cost: float  # the CTC cost of a sentence on average; for an HMM, the negative log-likelihood of a step


@dataclass(frozen=True)
class Evaluation:
    overall: LabelFigures
    groups: list[LabelFigures]
    confusions: list[tuple[str, str, int]]
    words: list[WordFigures]  # by speaker, and last for all; none without a language model
    comparison: scoring.PairedBootstrap | None  # of word errors if there are words, else of label errors
    hypotheses: Path | None  # None if the model's folder cannot be written to


def description_of(model: Path) -> hmm.HmmInfo | neural.NetworkInfo:
    return read_json(model, hmm.HmmInfo) if is_hmm(model) else read_json(model, neural.NetworkInfo)


def _label_results(model: Path, release: Release, options: EvalOptions, progress: Progress) -> list[ScoredSegment]:
    recogniser = neural.load_ctc_model(model, choose_device(options.device))
    settings = recogniser.description.options
    with tempfile.TemporaryDirectory() as scratch:
        dataset = load_dataset(
            release, settings, extractor(settings, recogniser.device), options.cache or Path(scratch), progress
        )
        found = sorted(dataset.recognise(recogniser, range(len(dataset.segments))))
    return [
        ScoredSegment(dataset.segments[at], (scored(dataset.labels[at]), scored(labels)), cost)
        for at, labels, cost in found
    ]


def _decoded(
    recogniser: WordRecogniser, release: Release, segments: Sequence[Utterance]
) -> Iterator[tuple[Utterance, DecodedUtterance]]:
    """Decode segments a speaker at a time, so that an HMM can adapt to each."""
    by_name: dict[str, list[Utterance]] = defaultdict(list)
    for segment in segments:
        by_name[segment.speaker].append(segment)
    for group in by_name.values():
        yield from zip(
            group, recogniser.acoustics.decode_all((release.audio(s) for s in group), recogniser.decoder), strict=True
        )


def _word_results(
    model: Path, release: Release, segments: Sequence[Utterance], options: EvalOptions, progress: Progress
) -> list[ScoredSegment]:
    """Decode and score words. The labels of each result are the phones of its recognised words."""
    recogniser = word_recogniser(model, options.lm, options.rescore, options.device)
    decoder, lang = recogniser.decoder, two_letters(release.info.language)
    dev = list(filter(is_trainable, release.split("dev"))) if options.split == "test" else []
    if dev := dev[:: 1 + len(dev) // TUNING_SEGMENTS]:
        progress.stage("Tuning on dev")
        pairs = [
            (comparable(segment.text.split(), lang), decoded.lattice)
            for segment, decoded in _decoded(recogniser, release, dev)
        ]
        decoder.tune([lattice for _, lattice in pairs], [words for words, _ in pairs])
        progress.say(f"Language model weight {decoder.weights.language}, word penalty {decoder.weights.penalty}")
    progress.stage("Decoding", len(segments))
    found = {}
    for segment, decoded in _decoded(recogniser, release, segments):
        words = decoder.sentence(decoded.lattice)
        phones = " ".join(decoder.pronunciations[word][0] for word in words).split()
        cost = -decoded.lattice.n_best(decoder.weights, 1)[0].am_score / len(decoded.features)
        said = (comparable(segment.text.split(), lang), comparable(words, lang))
        found[segment.id] = ScoredSegment(segment, (segment.monophones.split(), phones), cost, said)
        progress.advance()
    return [found[segment.id] for segment in segments]


def _results(model: Path, release: Release, options: EvalOptions, progress: Progress) -> list[ScoredSegment]:
    description, segments = description_of(model), list(filter(is_trainable, release))
    if get_language(description.language).tags != get_language(release.info.language).tags:
        raise CorpusError(
            f"{model}: a model of {description.language}, and {release.folder} is in {release.info.language}."
        )
    if not segments:
        raise CorpusError(f"{release.folder}: that split has no segments to score.")
    if decoded := seen_in_training(model / TRAINING_AUDIO, release, segments):
        raise CorpusError(
            f"{model}: it was trained on the audio of {len(decoded)} of these {len(segments)} segments, such as "
            f"{decoded[0]}. Test on {description.release} or a later version of it, or on other recordings."
        )
    if is_hmm(model):
        return _word_results(model, release, segments, options, progress)
    results = _label_results(model, release, options, progress)
    if not (options.lm or options.rescore):
        return results
    words = _word_results(model, release, segments, options, progress)
    return [result._replace(words=decoded.words) for result, decoded in zip(results, words, strict=True)]


def _figures(by: str, group: str, results: Sequence[ScoredSegment]) -> LabelFigures:
    pairs, cost = [result.labels for result in results], sum(result.cost for result in results) / len(results)
    labels = sum(len(reference) for reference, _ in pairs)
    return LabelFigures(
        by, group, len(results), labels, round(scoring.error_rate(pairs), 2), *scoring.interval(pairs), round(cost, 2)
    )


def _groups_of(segment: Utterance, by: str, release: Release) -> Sequence[str]:
    if by == "tag":
        return segment.tags or ["none"]
    fields = release.metadata(segment) | {"bandwidth": segment.quality.bandwidth if segment.quality else ""}
    if by not in fields:
        raise UsageError(f"--by {by}: the release has no such field. It has {', '.join(sorted({'tag', *fields}))}.")
    return [fields[by] or "none"]


def _compared(
    results: Sequence[ScoredSegment], other: Path, release: Release, options: EvalOptions, progress: Progress
) -> scoring.PairedBootstrap:
    others = _results(other, release, options, progress)
    sides = [
        [(r.words if results[0].words and others[0].words else None) or r.labels for r in system]
        for system in (results, others)
    ]
    if any(list(first[0]) != list(second[0]) for first, second in zip(*sides, strict=True)):
        raise UsageError(f"{other}: it has another kind of label, so the two can be compared only on words, with --lm.")
    return scoring.compare(*sides)


def _save_hypotheses(results: Sequence[ScoredSegment], folder: Path, name: str) -> Path | None:
    """Write the hypotheses, under a numbered name if someone has changed the earlier file."""
    header = ["id", "reference", "hypothesis", *["words_said", "words_recognised"] * bool(results[0].words)]
    rows = [[result.segment.id, *map(" ".join, (*result.labels, *(result.words or ())))] for result in results]
    with suppress(OSError, CorpusError):  # a model that someone else owns can still be scored
        replace_text(path := free_name(folder / f"{name}.tsv"), format_table([header, *rows]))
        return path
    return None


def _is_exact(release: Release, results: Sequence[ScoredSegment]) -> bool:
    """Return whether the clips that were scored are the released ones, and no copies in another encoding."""
    segments = {result.segment.id: result.segment for result in results}
    return all(release.is_exact(segments[found.id], found) for found in release.fingerprints() if found.id in segments)


def _run_name(description: hmm.HmmInfo | neural.NetworkInfo, options: EvalOptions) -> str:
    """Name a run for the card: its title, and each other setting that is not the default, so that no two share one."""
    given, notes = description.options, []
    usual = TrainOptions(given.model).completed() if isinstance(given, TrainOptions) else hmm.HmmOptions()
    for name in given.__struct_fields__:
        if getattr(given, name) != getattr(usual, name) and name not in _NOT_NOTED:
            notes.append(f"{name.replace('_', ' ')} {getattr(given, name)}")
    if given.model == "hmm":  # its phones are those of the words that a language model chose
        notes += [f"{name} {sha256_of(path)[:8]}" for name in ("lm", "rescore") if (path := getattr(options, name))]
    return ", ".join([description.title, *notes])


@checked
def evaluate(
    model: StrPath, release: StrPath, options: EvalOptions | None = None, progress: Progress = SILENT
) -> Evaluation:
    """Score a model on a release. A test score is also left beside the release, for its next version's card."""
    model, options = Path(model), options or EvalOptions()
    data = Release(release) if options.split == "all" else Release(release).split(options.split)
    data.require_intact()
    description, results = description_of(model), _results(model, data, options, progress)
    groups: dict[tuple[str, str], list[ScoredSegment]] = defaultdict(list)
    for result in results:
        for key in ((field, group) for field in options.by for group in _groups_of(result.segment, field, data)):
            groups[key].append(result)
    overall, words = _figures("all", "all", results), [result.words for result in results if result.words]
    if options.split == "test" and not options.cache and _is_exact(data, results):
        with suppress(OSError):
            run, tested_on = _run_name(description, options), data.info.version
            figures = overall.ler, overall.test_cost, digest_of_test_split(data.folder)
            add_score(data.folder, Score(run, description.release, tested_on, *figures))
    return Evaluation(
        overall,
        [_figures(*key, members) for key, members in sorted(groups.items())],
        scoring.confusions(result.labels for result in results),
        by_speaker(words, [result.segment.speaker for result in results]) if words else [],
        _compared(results, options.against, data, options, progress) if options.against else None,
        _save_hypotheses(results, model, f"hypotheses-{data.folder.resolve().name}-{options.split}"),
    )
