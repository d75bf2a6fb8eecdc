"""Running what is scored on a release: one of our models, a Whisper or Parakeet model, or a file of hypotheses."""

import tempfile
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from annotation.audio.arrays import to_audio
from annotation.audio.chunks import SHORTEST as SHORTEST_CHUNK, loudness, quietness, split_span
from annotation.networks.device import all_cores, choose_device
from annotation.networks.hub import WHISPER_BASE, missing_megabytes, public_name
from annotation.recognisers.catalogue import find_recogniser, is_pinned, load_recogniser, weights_digest
from baselines.folder import DESCRIPTION, TRAINING_AUDIO, is_hmm, read_json
from baselines.hmm import model as hmm
from baselines.lm.subwords import has_subwords
from baselines.lm.text import words_of
from baselines.neural import model as neural
from baselines.neural.dataset import load_dataset
from baselines.neural.features import SHORTEST, Extractor
from baselines.neural.labels import is_trainable, scored
from baselines.neural.options import TrainOptions
from baselines.recognition import DecodedUtterance, WordRecogniser, word_recogniser
from baselines.scoring import Pair
from baselines.sentence_files import Wording, by_recording, read_sentences
from baselines.training_audio import seen_in_training
from baselines.word_errors import closest_words, comparable
from g2p.language import get_language, two_letters
from schemas.clock import FRAME, Span
from schemas.errors import CorpusError, UsageError
from schemas.files import sha256_of
from schemas.progress import Progress
from schemas.release import Release, Utterance

if TYPE_CHECKING:
    from baselines.evaluate import EvalOptions

_NOT_NOTED = ("layers", "units", "labels", "context", "encoder")  # the title has these
TUNING_SEGMENTS = 200  # of dev, by which the language model's weight and the word penalty are chosen
UNKNOWN_MODEL = "unknown"  # what a file of hypotheses rests on
ELSEWHERE = "other data"  # what a model that is not ours was trained on


class ScoredSegment(NamedTuple):
    segment: Utterance
    labels: Pair
    cost: float | None
    words: Pair | None = None


class SystemOutput(NamedTuple):
    """What a system has recognised, and what the card says of it."""

    name: str  # with its settings, so that no two runs share one
    trained_on: str
    results: list[ScoredSegment]
    pretrained: str | None  # the name or kind of the pretrained model that it rests on, if any
    vocabulary: Container[str] | None = None  # of its language model, if that has whole words
    note: str = ""


def description_of(model: Path) -> hmm.HmmInfo | neural.NetworkInfo:
    return read_json(model, hmm.HmmInfo) if is_hmm(model) else read_json(model, neural.NetworkInfo)


def is_own(model: Path) -> bool:
    """Return whether a path is a folder that `corpus train` has made, or at least no other kind of system."""
    return model.is_dir() and ((model / DESCRIPTION).exists() or not (model / "config.json").exists())


def _said(segment: Utterance, lang: str) -> list[str]:
    return comparable(segment.text.split(), two_letters(lang))


def _label_results(model: Path, release: Release, options: "EvalOptions", progress: Progress) -> list[ScoredSegment]:
    recogniser = neural.load_ctc_model(model, choose_device(options.device))
    settings = recogniser.description.options
    with tempfile.TemporaryDirectory() as scratch:
        dataset = load_dataset(
            release,
            settings,
            Extractor(settings, release.info.language, recogniser.device),
            options.cache or Path(scratch),
            progress,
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


def _tune(recogniser: WordRecogniser, release: Release, progress: Progress) -> None:
    """Tune the decoder on some of the release's dev split, if it has one."""
    dev, decoder = list(filter(is_trainable, Release(release.folder).split("dev"))), recogniser.decoder
    if dev := dev[:: 1 + len(dev) // TUNING_SEGMENTS]:
        progress.stage("Tuning on dev")
        pairs = [(_said(s, release.info.language), found.lattice) for s, found in _decoded(recogniser, release, dev)]
        decoder.tune([lattice for _, lattice in pairs], [words for words, _ in pairs])
        progress.say(f"Language model weight {decoder.weights.language}, word penalty {decoder.weights.penalty}")


def _word_results(
    recogniser: WordRecogniser, release: Release, segments: Sequence[Utterance], progress: Progress
) -> list[ScoredSegment]:
    """Decode words, and score them as any other system's are. Each result also has its cost."""
    decoder, texts, costs = recogniser.decoder, dict[str, Wording](), dict[str, float]()
    progress.stage("Decoding", len(segments))
    for segment, decoded in _decoded(recogniser, release, segments):
        texts[segment.id] = [[" ".join(decoder.sentence(decoded.lattice))]]
        costs[segment.id] = -decoded.lattice.n_best(decoder.weights, 1)[0].am_score / len(decoded.features)
        progress.advance()
    results = _written_results(release, segments, (texts[segment.id] for segment in segments))
    return [result._replace(cost=costs[result.segment.id]) for result in results]


def _run_name(description: hmm.HmmInfo | neural.NetworkInfo, options: "EvalOptions") -> str:
    """Name a run for the card: its title, and each other setting that is not the default."""
    given, notes = description.options, []
    usual = TrainOptions(given.model).completed() if isinstance(given, TrainOptions) else hmm.HmmOptions()
    for name in given.__struct_fields__:
        if getattr(given, name) != getattr(usual, name) and name not in _NOT_NOTED:
            notes.append(f"{name.replace('_', ' ')} {getattr(given, name)}")
    notes += [f"{name} {sha256_of(path)[:8]}" for name in ("lm", "rescore") if (path := getattr(options, name))]
    return ", ".join([description.title, *notes])


def _own(
    model: Path, release: Release, segments: Sequence[Utterance], options: "EvalOptions", progress: Progress
) -> SystemOutput:
    description = description_of(model)
    if get_language(description.language).tags != get_language(release.info.language).tags:
        raise CorpusError(
            f"{model}: a model of {description.language}, and {release.folder} is in {release.info.language}."
        )
    if seen := seen_in_training(model / TRAINING_AUDIO, release, segments):
        raise CorpusError(
            f"{model}: it was trained on the audio of {len(seen)} of these {len(segments)} segments, such as "
            f"{seen[0]}. Test on {description.release} or a later version of it, or on other recordings."
        )
    given = description.options
    pretrained = given.encoder or WHISPER_BASE if isinstance(given, TrainOptions) and given.model == "encoder" else None
    results = [] if is_hmm(model) else _label_results(model, release, options, progress)
    output = SystemOutput(_run_name(description, options), description.release, results, pretrained)
    if results and not (options.lm or options.rescore):
        return output
    recogniser = word_recogniser(model, options.lm, options.rescore, options.device)
    if options.split == "test":
        _tune(recogniser, release, progress)
    words, vocabulary = _word_results(recogniser, release, segments, progress), recogniser.decoder.pronunciations
    results = [old._replace(words=new.words) for old, new in zip(results or words, words, strict=True)]
    known = None if has_subwords(vocabulary) else set(comparable(vocabulary, two_letters(description.language)))
    return output._replace(results=results, vocabulary=known)


def _written_results(release: Release, segments: Sequence[Utterance], texts: Iterable[Wording]) -> list[ScoredSegment]:
    """Score written hypotheses. A word has the phones that were heard for it in its segment, or else its likeliest."""
    language = get_language(release.info.language)
    pairs = [
        (said := _said(segment, language.code), closest_words(text, said, language))
        for segment, text in zip(segments, texts, strict=True)
    ]
    variants, results = language.pronounce(word for _, heard in pairs for word in heard), []
    for segment, pair in zip(segments, pairs, strict=True):
        own = {word.text: " ".join(phone.symbol for phone in word.phones) for word in segment.words}
        phones = " ".join(own.get(word) or "".join(variants[word][:1]) for word in pair[1]).split()
        results.append(ScoredSegment(segment, (segment.monophones.split(), phones), None, pair))
    return results


def _pretrained(
    source: str, release: Release, segments: Sequence[Utterance], options: "EvalOptions", progress: Progress
) -> SystemOutput:
    language = get_language(release.info.language)
    if size := missing_megabytes(source):
        progress.say(f"Downloading {source} ({size:,} MB), once.")
    kind, digest = find_recogniser(source, language).kind, weights_digest(source)
    recognise = load_recogniser(source, language, choose_device(options.device))

    def text_of(segment: Utterance) -> Wording:
        wave = np.pad(clip := release.audio(segment), (0, max(0, SHORTEST - len(clip))))
        levels = loudness(to_audio(wave))
        spans = split_span(Span(0, len(levels)), quietness(0 * levels, levels), recognise.window, SHORTEST_CHUNK)
        text = " ".join(recognise(part).text for part in np.split(wave, [span.start * FRAME for span in spans[1:]]))
        progress.advance()
        return [[text]]

    progress.stage("Recognising", len(segments))
    with all_cores() as each:
        results = _written_results(release, segments, list(each(text_of, segments)))
    name = public_name(source) + f", weights {digest[:8]}" * (Path(source).is_dir() and not is_pinned(digest))
    return SystemOutput(name, ELSEWHERE, results, kind)


def _from_file(path: Path, release: Release, segments: Sequence[Utterance]) -> SystemOutput:
    """Take the hypotheses in a file. Its ids are the release's, or end in them as those of the Kaldi export do."""
    known, texts = {segment.id for segment in Release(release.folder)}, {}
    for sentence in by_recording(read_sentences(path, two_letters(release.info.language), True)):
        tails = (sentence.id[at + 1 :] for at, sign in enumerate(sentence.id) if sign == "-")
        if not (name := next((one for one in (sentence.id, *tails) if one in known), None)):
            if release.info.missing:  # it may be one of those that a restore has left out
                continue
            raise CorpusError(f"{path}: {sentence.id} is not the id of a segment of {release.folder}.")
        if name in texts:
            raise CorpusError(f"{path}: it has two hypotheses for {name}. Keep one of them.")
        texts[name] = sentence.wording
    if (missing := sum(segment.id not in texts for segment in segments)) == len(segments):
        raise CorpusError(f"{path}: has no hypothesis for these segments, such as {segments[0].id}. Check --split.")
    results = _written_results(release, segments, (texts.get(segment.id, []) for segment in segments))
    note = f"{missing} of the {len(segments)} segments have no hypothesis, and count as deleted." if missing else ""
    return SystemOutput(f"{path.name}, {sha256_of(path)[:8]}", "not stated", results, UNKNOWN_MODEL, note=note)


def run_system(model: Path, release: Release, options: "EvalOptions", progress: Progress) -> SystemOutput:
    """Recognise a release's segments with a model's folder, a file of hypotheses, or the name of a pretrained model."""
    if not (segments := list(filter(is_trainable, release))):
        raise CorpusError(f"{release.folder}: that split has no segments to score.")
    if is_own(model):
        return _own(model, release, segments, options, progress)
    if model.is_file():
        return _from_file(model, release, segments)
    if not model.is_dir() and (len(model.parts) != 2 or model.is_absolute() or model.parent.is_dir()):
        raise UsageError(f"{model}: no such folder or file, and not a model's name such as openai/whisper-small.")
    return _pretrained(
        str(model.resolve()) if model.is_dir() else model.as_posix(), release, segments, options, progress
    )


def training_vocabulary(release: Release) -> set[str]:
    lang = two_letters(release.info.language)
    return {
        word for segment in Release(release.folder).split("train") for word in comparable(words_of(segment.text), lang)
    }
