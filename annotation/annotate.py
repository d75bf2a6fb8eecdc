"""One recording, from what the encoder heard and what the transcript says, to segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.device import Mapper
from annotation.acoustics.hearing import Hearing, phone_scores
from annotation.acoustics.inventory import UNITS, units_of
from annotation.acoustics.kinds import BUILTIN, ON_WHISPER
from annotation.acoustics.model import AcousticModel
from annotation.adapt import Lesson, Profile, head_of_frames, lessons, sentence_keys
from annotation.align import Placed, align, force
from annotation.boundaries import refined
from annotation.cut import Cutter, Piece, Standards, possible_cuts, with_skips
from annotation.events import has_overlap, signal_of, tagged
from annotation.evidence import Evidence, Signal
from annotation.explain import Explainer
from annotation.quality import quality_of
from annotation.script import Script
from annotation.segments import segment_of, shifted, untexted, with_unsaid
from annotation.speakers import voice_changes
from annotation.verify import verify, word_risks
from g2p.language import Language
from schemas.clock import Span, frames
from schemas.records import CAUSES, Segment

STANDARDS = {ON_WHISPER: Standards(0.65, 0.8), BUILTIN: Standards(0.97, 0.98)}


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


def gather_evidence(hearing: Hearing, script: Script, listener: Listener) -> Evidence:
    signal, keys = listener.listen(hearing), sentence_keys(script.slots)
    placed = align(signal.scores, signal.speech, script.slots)
    if any(keys[word.slot] in listener.profile.left_out_by for word in placed):
        signal = listener.listen(hearing, placed, keys)
        placed = align(signal.scores, signal.speech, script.slots)
    return Evidence(signal, script.slots, placed)


def lessons_from(hearing: Hearing, script: Script, listener: Listener, trusted: bool = False) -> list[Lesson]:
    """What a profile can learn from a stretch of a recording, or from an utterance whose text is `trusted`."""
    signal = listener.listen(hearing)
    evidence = Evidence(signal, script.slots, (force if trusted else align)(signal.scores, signal.speech, script.slots))
    risks = np.zeros(len(evidence.placed), np.float32) if trusted else word_risks(evidence)
    return list(lessons(hearing, evidence, risks, sentence_keys(script.slots)))


def _described(segment: Segment, hearing: Hearing, listener: Listener) -> Segment:
    """Events are judged by the spikes' times: an HMM's words take in the fillers beside them."""
    return replace(
        refined(tagged(segment, hearing), hearing, listener.profile.refiner), quality=quality_of(segment, hearing)
    )


def _unless_overlapped(segment: Segment, hearing: Hearing) -> Segment:
    if segment.status == "accepted" and has_overlap(hearing, segment):
        return replace(segment, status="review", cause="overlap", reason=CAUSES["overlap"])
    return segment


def annotate(
    hearing: Hearing, script: Script, listener: Listener, fixed: Sequence[Span] = (), align_text: bool = True
) -> list[Segment]:
    """Every stretch of speech and every word of the script is in exactly one of the segments.

    The words in each of the `fixed` frames become one segment with exactly those edges. Without
    `align_text` none of the script is looked for.
    """
    evidence = (
        gather_evidence(hearing, script, listener)
        if align_text
        else Evidence(listener.listen(hearing), script.slots, [])
    )
    cuts = possible_cuts(evidence, fixed)
    cutter = Cutter(evidence, with_skips(verify(evidence, cuts), evidence), cuts, fixed)
    pieces = cutter.pieces(STANDARDS[listener.model.kind], lambda words: voice_changes(hearing, cutter, words))
    explainer = Explainer(evidence, listener.language)
    segments = [_unless_overlapped(segment_of(cutter, piece, script, explainer), hearing) for piece in pieces]
    segments = with_unsaid(cutter, pieces, segments, script)
    segments += untexted(
        hearing.speech, hearing.quiet, evidence.heard_at, [*fixed, *(piece.frames for piece in pieces)]
    )
    return sorted((_described(segment, hearing, listener) for segment in segments), key=lambda s: (s.start, s.end))


def annotate_trusted(hearing: Hearing, start: float, end: float, script: Script, listener: Listener) -> Segment:
    """One utterance whose text and edges a person stands for. It is aligned and scored, and accepted if it can be."""
    span = Span(frames(start), min(frames(end), len(hearing.speech)))
    own = hearing.part(span)
    signal = listener.listen(own)
    evidence = Evidence(signal, script.slots, force(signal.scores, signal.speech, script.slots))
    words = sum(slot.written_words for slot in script.slots)
    if not script.slots or len(evidence.placed) < len(script.slots):
        text, written = listener.language.normalize(script.text), " ".join(script.text.split())
        segment = Segment(start=start, end=end, text=text, written=written, status="review", transcript_words=words)
        if script.slots:
            return replace(segment, cause="mismatch", reason="the text is too long for this audio")
        return replace(segment, cause="no-text", reason="the utterance has no text")
    cuts = [index in (0, len(evidence.placed)) for index in range(len(evidence.junctions))]
    cutter = Cutter(evidence, verify(evidence, cuts), cuts)
    piece = Piece(whole := Span(0, len(evidence.placed)), Span(0, span.length), cutter.confidence(whole), "trusted")
    segment = _described(segment_of(cutter, piece, script, Explainer(evidence, listener.language)), own, listener)
    return replace(shifted(segment, span.start, start, end), transcript_words=words)
