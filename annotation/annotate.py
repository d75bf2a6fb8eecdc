"""One recording, from what the encoder heard and what the transcript says, to segments."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.encoding import Hearing
from annotation.acoustics.inventory import UNITS, units_of
from annotation.acoustics.model import AcousticModel
from annotation.acoustics.posteriors import Signal, phone_scores
from annotation.adaptation import Lesson, Profile, head_of_frames, lessons, sentence_keys
from annotation.alignment.boundaries import refined
from annotation.alignment.result import Alignment
from annotation.alignment.text import Script, Slot
from annotation.alignment.viterbi import Placed, align, force
from annotation.audio.arrays import Floats
from annotation.confidence.errors import verify
from annotation.confidence.features import extract_features
from annotation.confidence.misfit import misfit_of
from annotation.networks.device import Mapper
from annotation.opinion.compare import Comparison
from annotation.opinion.excerpts import excerpts_of
from annotation.opinion.recognise import SETTLED, SecondOpinion, Sentence, consult, wanted_frames
from annotation.segmentation.cutter import Cutter, Piece
from annotation.segmentation.leftovers import no_text_segment, untexted, with_unsaid
from annotation.segmentation.segments import Segmenter, shifted
from annotation.segmentation.spelling import Spelling
from annotation.segmentation.verification import Verified, belongs_elsewhere, verify_best_reading, verify_transcript
from annotation.tagging.events import has_overlap, signal_of, tagged
from annotation.tagging.quality import quality_of
from annotation.tagging.speakers import voice_changes
from g2p.definition import Language
from schemas.clock import Span, frames
from schemas.records import CAUSES, Segment

Aligner = Callable[[Floats, Floats, Sequence[Slot]], list[Placed]]


class Annotation(NamedTuple):
    segments: list[Segment]
    is_matched: bool  # if not, the transcript is of another programme, and none of it was used


@dataclass(frozen=True)
class Listener:
    """All that a recording's result depends on, besides its own files."""

    language: Language
    model: AcousticModel
    profile: Profile
    each: Mapper = map

    @property
    def units(self) -> Collection[int]:
        return {unit for ipa in self.language.phones.values() for unit in units_of(ipa)} or range(len(UNITS))

    def listen(self, hearing: Hearing, placed: Sequence[Placed] = (), keys: Sequence[str] = ()) -> Signal:
        """With the profile's average head; or, given where sentences lie, each with a head that never saw it."""
        profile, count = self.profile, len(hearing.speech)
        heads = (
            head_of_frames(profile, placed, keys, count) if placed else np.full(count, len(profile.heads) - 1, np.int32)
        )
        return signal_of(hearing, phone_scores(hearing, profile.heads, heads, self.units, self.model.device, self.each))


def align_text(hearing: Hearing, script: Script, listener: Listener, aligner: Aligner = align) -> Alignment:
    """Align a script, and score each of its sentences by a head that did not learn from it."""
    signal, keys = listener.listen(hearing), sentence_keys(script.slots)
    placed = aligner(signal.scores, signal.speech, script.slots)
    if any(keys[word.slot] in listener.profile.left_out_by for word in placed):
        signal = listener.listen(hearing, placed, keys)
        placed = aligner(signal.scores, signal.speech, script.slots)
    return Alignment(signal, script.slots, placed)


def lessons_from(hearing: Hearing, script: Script, listener: Listener, trusted: bool = False) -> list[Lesson]:
    """What a profile can learn from a stretch of a recording, or from an utterance whose text is `trusted`."""
    alignment = align_text(hearing, script, listener, force if trusted else align)
    if trusted and misfit_of(alignment):
        return []
    risks = np.zeros(len(alignment.placed), np.float32) if trusted else verify(extract_features(alignment)).words
    return list(lessons(hearing, alignment, risks, sentence_keys(script.slots)))


def _described(segment: Segment, hearing: Hearing, listener: Listener) -> Segment:
    """Events are judged by the spikes' times: an HMM's words take in the fillers beside them."""
    return replace(
        refined(tagged(segment, hearing), hearing, listener.profile.refiner), quality=quality_of(segment, hearing)
    )


def _unless_overlapped(segment: Segment, hearing: Hearing) -> Segment:
    if segment.status == "accepted" and has_overlap(hearing, segment):
        return replace(segment, status="review", cause="overlap", reason=CAUSES["overlap"])
    return segment


def _comparisons(
    first: Verified, opinion: SecondOpinion, hearing: Hearing, script: Script, language: Language, fixed: Sequence[Span]
) -> list[Comparison]:
    """Ask the recogniser about the sentences that are not settled, and about the speech that has no text."""
    cutter, alignment = Cutter(first, fixed), first.alignment
    sentences = [Sentence(words, cutter.edges(words), first.holds(words, SETTLED)) for words in cutter.sentences()]
    rest = untexted(
        hearing.speech, hearing.quiet, alignment.greedy.frames, [*fixed, *(one.frames for one in sentences)]
    )
    spans = [*wanted_frames(opinion.consultant, sentences, alignment), *((span, True) for span in rest)]
    excerpts = excerpts_of(sorted(spans), hearing.quiet, opinion.consultant.recogniser.window)
    return consult(opinion, excerpts, script, alignment, first.risks.words, language)


def annotate(
    hearing: Hearing,
    script: Script,
    listener: Listener,
    fixed: Sequence[Span] = (),
    opinion: SecondOpinion | None = None,
) -> Annotation:
    """Every stretch of speech and every word of the script is in exactly one of the segments.

    The words in each of the `fixed` frames become one segment with exactly those edges.
    """
    language, alignment = listener.language, align_text(hearing, script, listener)
    verified = verify_transcript(alignment, spelling := Spelling(script, language), fixed)
    is_matched = not belongs_elsewhere(verified)
    if not is_matched:
        verified = verify_transcript(Alignment(alignment.signal, script.slots, []), spelling, fixed)
    is_asked = opinion and (opinion.drafting != "suggest" or (is_matched and script.slots))
    if opinion and is_asked and (comparisons := _comparisons(verified, opinion, hearing, script, language, fixed)):
        verified = verify_best_reading(verified, comparisons, opinion.consultant.recogniser.family, spelling, fixed)
    pieces = Cutter(verified, fixed).pieces(partial(voice_changes, hearing, verified.alignment.placed, verified.cuts))
    segmenter = Segmenter(verified, script, language, *((opinion.consultant.name, opinion.drafting) if opinion else ()))
    segments = [_unless_overlapped(segmenter(piece), hearing) for piece in pieces]
    segments = with_unsaid(segments, list(map(segmenter.written_slots, pieces)), script)
    taken = [*fixed, *(piece.frames for piece in pieces)]
    segments += map(no_text_segment, untexted(hearing.speech, hearing.quiet, alignment.greedy.frames, taken))
    described = (_described(segment, hearing, listener) for segment in segments)
    return Annotation(sorted(described, key=lambda segment: (segment.start, segment.end)), is_matched)


def annotate_trusted(
    hearing: Hearing, start: float, end: float, script: Script, listener: Listener, must_fit: bool = True
) -> Segment:
    """Align and score one utterance whose text and edges a person stands for, and accept it if it can be.

    If it `must_fit`, a text that is clearly not of this audio goes to review.
    """
    span = Span(frames(start), min(frames(end), len(hearing.speech)))
    own = hearing.part(span)
    alignment = align_text(own, script, listener, force)
    words = sum(slot.written_words for slot in script.slots)
    if not script.slots or len(alignment.placed) < len(script.slots):
        text, written = listener.language.normalize(script.text), " ".join(script.text.split())
        segment = Segment(start=start, end=end, text=text, written=written, status="review", transcript_words=words)
        if script.slots:
            return replace(segment, cause="mismatch", reason="the text is too long for this audio")
        return replace(segment, cause="no-text", reason="the utterance has no text")
    unchecked = Spelling(script, dataclasses.replace(listener.language, is_dictionary_complete=False))
    verified = verify_transcript(alignment, unchecked, [everything := Span(0, span.length)])
    piece = Piece(whole := Span(0, len(alignment.placed)), everything, verified.confidence(whole), "trusted")
    segment = _described(Segmenter(verified, script, listener.language)(piece), own, listener)
    if must_fit and (reason := misfit_of(alignment)):
        segment = replace(segment, status="review", cause="mismatch", reason=reason)
    return replace(shifted(segment, span.start, start, end), transcript_words=words)
