"""Asking a recogniser about the parts of a recording that the phone head leaves open."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from annotation.alignment.result import Alignment
from annotation.alignment.text import AlignmentText
from annotation.audio.arrays import Audio, Floats
from annotation.confidence.errors import DOUBTFUL
from annotation.networks.device import Mapper
from annotation.opinion.compare import MOST_SKIPPED, Comparison, as_written, compare, written_in
from annotation.opinion.excerpts import Excerpt, batches_of
from annotation.recognisers.hypothesis import Recogniser
from g2p.definition import Language
from schemas.clock import Span
from schemas.errors import ModelError

Drafting = Literal["suggest", "review", "accept"]  # what becomes of the recogniser's text for speech that has none
SETTLED = 0.99  # a sentence with this confidence gains too little from a second opinion to pay for one
TRIAL_WORDS = 40  # of each recording, on which a recogniser with unknown weights is tried even if they are settled
TRIAL_SURE = 0.1  # the error probability below which a word counts in that trial
FEWEST_SKIPPED = 4  # words in a row that the phone head hears and the recogniser lacks, for it to be asked again
FEWEST_SURE, LEAST_AGREED = 10, 0.05  # a recogniser that has less than this share of so many sure words does not work


class NamedRecogniser(NamedTuple):
    recogniser: Recogniser
    name: str
    is_known: bool  # its weights are among those that the project is tested with


class SecondOpinion(NamedTuple):
    named: NamedRecogniser
    audio: Audio  # of the recording
    drafting: Drafting
    each: Mapper = map  # over its excerpts


class Sentence(NamedTuple):
    words: Span  # of the alignment
    frames: Span
    is_sure: bool  # its confidence reaches SETTLED


def _is_settled(sentence: Sentence, alignment: Alignment) -> bool:
    """Return whether a sentence is sure, with no short text beside it that the recogniser may yet find."""
    before, after = (alignment.junctions[index].skipped for index in sentence.words)
    return (
        sentence.is_sure and not 0 < after <= MOST_SKIPPED and not (sentence.words.start == 0 < before <= MOST_SKIPPED)
    )


def wanted_frames(
    named: NamedRecogniser, sentences: Sequence[Sentence], alignment: Alignment
) -> list[tuple[Span, bool]]:
    """Return the frames of each sentence, with whether the recogniser is to hear it."""
    trial = 0 if named.is_known else TRIAL_WORDS
    return [(one.frames, one.words.start < trial or not _is_settled(one, alignment)) for one in sentences]


def parted_at_skip(found: Comparison, heard_at: Mapping[int | None, int]) -> list[Excerpt]:
    """Return an excerpt in two if the recogniser has passed over some of it, as Whisper can among many voices.

    `heard_at` has the frame of each slot that the phone head hears. The second part starts with what was passed over.
    """
    if len(spans := found.excerpt.spans) < 2:
        return []
    for run in (list(pairs) for agrees, pairs in groupby(found.pairs, lambda pair: pair.agrees) if not agrees):
        sources = (word.source for pair in run for word in found.written[pair.written.slice])
        missed = [heard_at[source] for source in sources if source in heard_at]
        if len(missed) >= max(FEWEST_SKIPPED, 2 * sum(pair.recognised.length for pair in run)):
            cut = max(1, sum(span.end <= missed[0] for span in spans))
            return [Excerpt(spans[:cut]), Excerpt(spans[cut:])]
    return []


def _agreed(comparisons: Iterable[Comparison]) -> int:
    return sum(pair.agrees for found in comparisons for pair in found.pairs)


def recognise_and_compare(
    opinion: SecondOpinion,
    excerpts: Sequence[Excerpt],
    reference: AlignmentText,
    alignment: Alignment,
    error_probs: Floats,
    language: Language,
) -> list[Comparison]:
    """Recognise excerpts and compare them with the transcript, whose words have these error probabilities."""
    named, audio, _, each = opinion
    recogniser = named.recogniser
    heard_at: dict[int | None, int] = {
        word.slot: word.middle for word, error in zip(alignment.aligned, error_probs, strict=True) if error < DOUBTFUL
    }

    def ask_once(batch: Sequence[Excerpt]) -> list[Comparison]:
        expected = [as_written(written_in(excerpt, alignment), reference) for excerpt in batch]
        hypotheses = recogniser.recognise([excerpt.wave(audio) for excerpt in batch], expected)
        return [compare(*pair, reference, alignment, language) for pair in zip(batch, hypotheses, strict=True)]

    def ask(batch: Sequence[Excerpt]) -> list[Comparison]:
        tries = (([found], ask_once(parted_at_skip(found, heard_at))) for found in ask_once(batch))
        return [found for both in tries for found in max(both, key=_agreed)]

    comparisons = [found for batch in each(ask, batches_of(excerpts, recogniser.batch)) for found in batch]
    heard = (error_probs[alignment.words_in(span).slice] for excerpt in excerpts for span in excerpt.spans)
    sure = 0 if named.is_known else sum(int((errors < TRIAL_SURE).sum()) for errors in heard)
    if sure >= FEWEST_SURE and _agreed(comparisons) < LEAST_AGREED * sure:
        raise ModelError(
            f"--recogniser {named.name}: it recognises almost none of the words that are clearly said. "
            f"Its weights are damaged or untrained, or it does not know the language {language.code}."
        )
    return comparisons
