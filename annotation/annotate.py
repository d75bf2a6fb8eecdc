"""The pipeline for one recording, from its encoded audio and its transcript to segments."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.acoustics.inventory import UNITS, units_of
from annotation.acoustics.model import AcousticModel, load_model
from annotation.acoustics.posteriors import FramePosteriors, phone_log_probs
from annotation.adaptation import (
    AdaptationExample,
    AdaptedModel,
    head_of_frames,
    select_examples,
    sentence_keys,
    unpack_weights,
)
from annotation.alignment.boundaries import refine_times
from annotation.alignment.result import Alignment
from annotation.alignment.text import AlignmentText, Slot
from annotation.alignment.viterbi import AlignedWord, align, force_align
from annotation.audio.arrays import Floats
from annotation.confidence.errors import error_probabilities
from annotation.confidence.features import extract_features
from annotation.confidence.misfit import mismatch_reason
from annotation.networks.device import Mapper, choose_device
from annotation.opinion.compare import Comparison
from annotation.opinion.excerpts import excerpts_of
from annotation.opinion.recognise import SETTLED, SecondOpinion, Sentence, recognise_and_compare, wanted_frames
from annotation.segmentation.cutter import Cutter, Piece
from annotation.segmentation.leftovers import no_text_segment, untranscribed_spans, with_unsaid
from annotation.segmentation.segments import Segmenter, shifted
from annotation.segmentation.spelling import Spelling
from annotation.segmentation.verification import VerifiedText, belongs_elsewhere, verify_best_reading, verify_transcript
from annotation.tagging.events import frame_posteriors, has_overlap, tag_events
from annotation.tagging.quality import quality_of
from annotation.tagging.speakers import voice_changes
from g2p.definition import Language
from schemas.adaptation import StoredAdaptation
from schemas.clock import Span, frames
from schemas.records import CAUSES, Segment

Aligner = Callable[[Floats, Floats, Sequence[Slot]], list[AlignedWord]]


class Annotation(NamedTuple):
    segments: list[Segment]
    is_matched: bool  # if not, the transcript is of another programme, and none of it was used


@dataclass(frozen=True)
class Annotator:
    """All that a recording's result depends on, besides its own files."""

    language: Language
    model: AcousticModel
    adapted: AdaptedModel
    each: Mapper = map  # a `map` that may run on several cores

    @property
    def units(self) -> Collection[int]:
        return {unit for ipa in self.language.phones.values() for unit in units_of(ipa)} or range(len(UNITS))

    def posteriors(
        self, encoded: EncodedRecording, aligned: Sequence[AlignedWord] = (), keys: Sequence[str] = ()
    ) -> FramePosteriors:
        """Compute posteriors by the average head, or, given where sentences lie, each by a head that never saw it."""
        adapted, count = self.adapted, len(encoded.speech)
        average = np.full(count, len(adapted.heads) - 1, np.int32)
        heads = head_of_frames(adapted, aligned, keys, count) if aligned else average
        return frame_posteriors(
            encoded, phone_log_probs(encoded, adapted.heads, heads, self.units, self.model.device, self.each)
        )


def load_annotator(
    language: Language, acoustic_model: str | None, stored: StoredAdaptation | None, device: str | None
) -> Annotator:
    """Load an acoustic model, with the weights that were adapted to a corpus if there are any."""
    model = load_model(acoustic_model, choose_device(device), int8=True)
    return Annotator(language, model, unpack_weights(stored, model))


def align_text(
    encoded: EncodedRecording, reference: AlignmentText, annotator: Annotator, aligner: Aligner = align
) -> Alignment:
    """Align a text, and score each of its sentences by a head that did not learn from it."""
    posteriors, keys = annotator.posteriors(encoded), sentence_keys(reference.slots)
    aligned = aligner(posteriors.log_probs, posteriors.speech, reference.slots)
    if any(keys[word.slot] in annotator.adapted.left_out_by for word in aligned):
        posteriors = annotator.posteriors(encoded, aligned, keys)
        aligned = aligner(posteriors.log_probs, posteriors.speech, reference.slots)
    return Alignment(posteriors, reference.slots, aligned)


def _is_whole(alignment: Alignment) -> bool:
    """Return whether there is a text, and every word of it has found a place."""
    return 0 < len(alignment.slots) <= len(alignment.aligned)


def adaptation_examples(
    encoded: EncodedRecording, reference: AlignmentText, annotator: Annotator, trusted: bool = False
) -> list[AdaptationExample]:
    """Return examples to adapt on, from a part of a recording or from an utterance whose text is `trusted`."""
    alignment = align_text(encoded, reference, annotator, force_align if trusted else align)
    if trusted and (not _is_whole(alignment) or mismatch_reason(alignment)):
        return []
    no_errors = np.zeros(len(alignment.aligned), np.float32)
    error_probs = no_errors if trusted else error_probabilities(extract_features(alignment)).words
    return list(select_examples(encoded, alignment, error_probs, sentence_keys(reference.slots)))


def _add_tags_and_times(segment: Segment, encoded: EncodedRecording, annotator: Annotator) -> Segment:
    """Tag a segment, then refine its times. Tags come first, since an HMM's words take in the fillers beside them."""
    return replace(
        refine_times(tag_events(segment, encoded), encoded, annotator.adapted.boundary_model),
        quality=quality_of(segment, encoded),
    )


def _review_if_overlapped(segment: Segment, encoded: EncodedRecording) -> Segment:
    if segment.status == "accepted" and has_overlap(encoded, segment):
        return replace(segment, status="review", cause="overlap", reason=CAUSES["overlap"])
    return segment


def _comparisons(
    first: VerifiedText,
    opinion: SecondOpinion,
    encoded: EncodedRecording,
    reference: AlignmentText,
    language: Language,
    fixed: Sequence[Span],
) -> list[Comparison]:
    """Ask the recogniser about the sentences that are not settled, and about the speech that has no text."""
    cutter, alignment = Cutter(first, fixed), first.alignment
    sentences = [Sentence(words, cutter.edges(words), first.holds(words, SETTLED)) for words in cutter.sentences()]
    rest = untranscribed_spans(
        encoded.speech, encoded.quiet, alignment.greedy.frames, [*fixed, *(one.frames for one in sentences)]
    )
    spans = [*wanted_frames(opinion.named, sentences, alignment), *((span, True) for span in rest)]
    excerpts = excerpts_of(sorted(spans), encoded.quiet, opinion.named.recogniser.window)
    return recognise_and_compare(opinion, excerpts, reference, alignment, first.error_probs.words, language)


def annotate(
    encoded: EncodedRecording,
    reference: AlignmentText,
    annotator: Annotator,
    fixed: Sequence[Span] = (),
    opinion: SecondOpinion | None = None,
) -> Annotation:
    """Turn a recording and its text into segments. All speech and every word is in exactly one of them.

    The words in each of the `fixed` frames become one segment with exactly those edges.
    """
    language, alignment = annotator.language, align_text(encoded, reference, annotator)
    verified = verify_transcript(alignment, spelling := Spelling(reference, language), fixed)
    is_matched = not belongs_elsewhere(verified)
    if not is_matched:
        verified = verify_transcript(Alignment(alignment.posteriors, reference.slots, []), spelling, fixed)
    is_asked = opinion and (opinion.drafting != "suggest" or (is_matched and reference.slots))
    if opinion and is_asked and (comparisons := _comparisons(verified, opinion, encoded, reference, language, fixed)):
        verified = verify_best_reading(verified, comparisons, opinion.named.recogniser.family, spelling, fixed)
    changes_in = partial(voice_changes, encoded, verified.alignment.aligned, verified.cuts)
    pieces = Cutter(verified, fixed).pieces(changes_in, annotator.each)
    segmenter = Segmenter(verified, reference, language, *((opinion.named.name, opinion.drafting) if opinion else ()))
    segments = [_review_if_overlapped(segmenter(piece), encoded) for piece in pieces]
    segments = with_unsaid(segments, list(map(segmenter.written_slots, pieces)), reference)
    taken = [*fixed, *(piece.frames for piece in pieces)]
    segments += map(no_text_segment, untranscribed_spans(encoded.speech, encoded.quiet, alignment.greedy.frames, taken))
    tagged = (_add_tags_and_times(segment, encoded, annotator) for segment in segments)
    return Annotation(sorted(tagged, key=lambda segment: (segment.start, segment.end)), is_matched)


def annotate_trusted(
    encoded: EncodedRecording,
    start: float,
    end: float,
    reference: AlignmentText,
    annotator: Annotator,
    must_fit: bool = True,
) -> Segment:
    """Align and score one utterance whose text and edges a person stands for, and accept it if it can be.

    If it `must_fit`, a text that is clearly not of this audio goes to review.
    """
    span = Span(frames(start), min(frames(end), len(encoded.speech)))
    excerpt = encoded.part(span)
    alignment = align_text(excerpt, reference, annotator, force_align)
    words = sum(slot.written_words for slot in reference.slots)
    if not _is_whole(alignment):
        text, written = annotator.language.normalize(reference.text), " ".join(reference.text.split())
        segment = Segment(start=start, end=end, text=text, written=written, status="review", transcript_words=words)
        if reference.slots:
            return replace(segment, cause="mismatch", reason="the text is too long for this audio")
        return replace(segment, cause="no-text", reason="the utterance has no text")
    unchecked = Spelling(reference, dataclasses.replace(annotator.language, is_dictionary_complete=False))
    verified = verify_transcript(alignment, unchecked, [everything := Span(0, span.length)])
    piece = Piece(whole := Span(0, len(alignment.aligned)), everything, verified.confidence(whole), "trusted")
    segment = _add_tags_and_times(Segmenter(verified, reference, annotator.language)(piece), excerpt, annotator)
    if must_fit and (reason := mismatch_reason(alignment)):
        segment = replace(segment, status="review", cause="mismatch", reason=reason)
    return replace(shifted(segment, span.start, start, end), transcript_words=words)
