"""Turning pieces into segments, each with a status and a reason."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from annotation.alignment.result import Alignment
from annotation.alignment.text import AlignmentText, Slot
from annotation.alignment.timing import timed_words
from annotation.alignment.viterbi import AlignedWord, align_excerpt
from annotation.confidence.calibration import ACCEPT_THRESHOLD, OVERRULED, of_draft
from annotation.confidence.errors import DOUBTFUL
from annotation.opinion.chosen import Difference, repairs_in
from annotation.opinion.recognise import Drafting
from annotation.opinion.sentences import is_draft
from annotation.segmentation.cuts import PASSAGE
from annotation.segmentation.cutter import MAX_SEGMENT, Piece
from annotation.segmentation.leftovers import no_text_segment
from annotation.segmentation.reasons import Correction, Doubt, Explainer, describe
from annotation.segmentation.verification import VerifiedText
from g2p.casing import with_case
from g2p.definition import Language
from g2p.tokens import Break
from schemas.clock import Span, frame_seconds
from schemas.marks import is_broken, spoken_words
from schemas.records import Cause, Event, Phone, Segment, Status, Word

Timed = TypeVar("Timed", Word, Phone, Event)
MOST_NAMED = 3  # changes that a reason spells out
MISMATCH = 0.6  # with this share of its words in doubt, a segment is not worth a person's time


def _slot_range(alignment: Alignment, words: Span) -> Span:
    """Return the slots that a run of words answers for, with the word or two of its sentence that were not found."""
    first, last = alignment.aligned[words.start].slot, alignment.aligned[words.end - 1].slot
    before, after = alignment.junctions[words.start].skipped, alignment.junctions[words.end].skipped
    if 0 < before < PASSAGE:
        lowest = first - before
        opens = [at + 1 for at in range(lowest - 1, first) if at < 0 or alignment.slots[at].after == Break.SENTENCE]
        first = opens[-1] if opens else first
    while 0 < after < PASSAGE and alignment.slots[last].after != Break.SENTENCE:
        last, after = last + 1, after - 1
    return Span(first, last + 1)


def _text(slots: Sequence[Slot], shown: Iterable[int], aligned: Sequence[AlignedWord]) -> str:
    """Return some slots as they are said, with the transcript's own marks. One that is not placed is read as usual."""
    choices = {word.slot: word.choice for word in aligned}
    tokens = list[str]()
    for at in shown:
        spoken = (said.word for said in slots[at].choices[choices.get(at, 0)].words)
        tokens += [*slots[at].marks_before, *spoken, *slots[at].marks_after]
    return " ".join(tokens)


class Segmenter:
    """A maker of segments, with their status and reason, from the pieces of a verified text."""

    def __init__(
        self,
        verified: VerifiedText,
        reference: AlignmentText,
        language: Language,
        recogniser: str = "",
        drafting: Drafting = "suggest",
    ) -> None:
        self.verified, self.reference, self.recogniser, self.drafting = verified, reference, recogniser, drafting
        self.alignment, self.language, self.explainer = verified.alignment, language, Explainer(verified, language)

    def written_slots(self, piece: Piece) -> list[int]:
        """Return the transcript's slots that a piece answers for."""
        words = self.verified.words[_slot_range(self.alignment, piece.words).slice]
        return list(dict.fromkeys(at for word in words for at in word.owns))

    def _verdict(self, piece: Piece, doubt: Doubt | None) -> tuple[Status, Cause, str]:
        alignment, words = self.alignment, piece.words
        for index in range(*words):
            if not len(alignment.units[index]) and not is_broken(text := self.explainer.text(index)):
                return "review", "unpronounced", f"“{text}” cannot be pronounced; add it to a --lexicon"
        if doubt and words.length > 3 and np.mean(self.verified.error_probs.words[words.slice] > DOUBTFUL) > MISMATCH:
            heard = self.explainer.spelled(alignment.greedy_in(piece.frames).tolist())
            return "rejected", "mismatch", f"the audio says something else: /{heard}/ was heard"
        if doubt:
            return "review", "doubt", doubt.reason
        if piece.kind == "trusted":
            return "accepted", "", "its text is trusted"
        if piece.frames.length > MAX_SEGMENT:
            return "review", "length", f"longer than {frame_seconds(MAX_SEGMENT):g} s, with no pause to cut at"
        is_part = piece.kind == "salvaged"
        return "accepted", "", "part of a sentence; its words were all heard" if is_part else "every word was heard"

    def _best_reading(self, piece: Piece) -> Segment:
        """Return the segment that has the verified reading as its text."""
        alignment, error_probs = self.alignment, self.verified.error_probs.words[piece.words.slice]
        doubt = self.explainer.doubt_in(piece.words) if piece.kind == "doubted" else None
        aligned, words = alignment.aligned[piece.words.slice], []
        for at, word in timed_words(
            alignment.slots, aligned, piece.frames, [round(1 - float(error_prob), 3) for error_prob in error_probs]
        ):
            if doubt and piece.words.start + at == doubt.word:
                word = replace(word, heard=doubt.heard, confidence=round(min(word.confidence, piece.confidence), 3))
            elif error_probs[at] > DOUBTFUL:
                word = replace(word, heard=self.explainer.heard_at_word(piece.words.start + at))
            words.append(word)
        status, cause, reason = self._verdict(piece, doubt)
        slots = _slot_range(alignment, piece.words)
        text, written = (
            _text(alignment.slots, range(*slots), aligned),
            self.reference.written(self.written_slots(piece)),
        )
        is_revised = any(word.source is None for word in self.verified.words[slots.slice])
        forms = " ".join(slot.form for slot in alignment.slots[slots.slice])
        return Segment(
            start=frame_seconds(piece.frames.start),
            end=frame_seconds(piece.frames.end),
            text=text,
            written=written,
            cased=with_case(spoken_words(text), written or forms, self.language, forms) if is_revised else "",
            speaker=alignment.slots[slots.start].speaker,
            status=status,
            cause=cause,
            reason=reason,
            confidence=round(piece.confidence, 4),
            suggestion=doubt and doubt.correction and self._corrected(piece, doubt.correction),
            words=tuple(words),
        )

    def _corrected(self, piece: Piece, correction: Correction) -> str | None:
        """Return the aligned words of a piece with the phone head's correction, unless another doubt is left."""
        alignment, (start, stop, better) = self.alignment, correction
        far = (
            error_prob for error_prob, index, _ in self.verified.faults(piece.words) if not start - 1 <= index <= stop
        )
        if math.prod(1 - error_prob for error_prob in far) < DOUBTFUL:
            return None
        parts = alignment.aligned[piece.words.start : start], alignment.aligned[stop : piece.words.end]
        before, after = (_text(alignment.slots, [word.slot for word in part], part) for part in parts)
        return " ".join(f"{before} {better} {after}".split()) or None

    def _drafted(self, piece: Piece, best: Segment) -> Segment:
        if best.status == "rejected":
            return no_text_segment(piece.frames, None)
        if self.drafting == "suggest":
            return replace(no_text_segment(piece.frames, best.text), cased=best.cased)
        confidence = round(of_draft(best.confidence or 0), 4)
        best, by = replace(best, origin="draft", confidence=confidence), f"drafted by {self.recogniser}"
        if best.status == "accepted" and self.drafting == "accept" and confidence >= ACCEPT_THRESHOLD:
            return replace(best, reason=f"{by}, and every word was heard")
        return replace(
            best, status="review", cause="draft", reason=by + f"; {best.reason}" * (best.status != "accepted")
        )

    def _as_written(
        self, piece: Piece, best: Segment, written: Sequence[int], changes: Sequence[Difference]
    ) -> Segment:
        """Return the transcript's own text for review, with the best reading as its suggestion."""
        slots = [self.reference.slots[at] for at in written]
        posteriors = self.alignment.posteriors
        frames = piece.frames
        aligned = [
            word._replace(starts=word.starts + frames.start, end=word.end + frames.start)
            for word in align_excerpt(posteriors.log_probs[frames.slice], posteriors.speech[frames.slice], slots)
        ]
        overruled = OVERRULED(math.prod(change.error_prob for change in changes), piece.words.length)
        confidence = overruled if changes else piece.confidence
        chosen = self.verified.aligned[piece.words.slice]
        kept = {
            word.source: 1 - float(error_prob)
            for word, error_prob in zip(chosen, self.verified.error_probs.words[piece.words.slice], strict=True)
        }
        first_change = next(
            (word.aligned.start for word in chosen if word.aligned and word.source is None), frames.start
        )
        replaced = [at for at, word in enumerate(aligned) if written[word.slot] not in kept]
        marked = replaced or [max(sum(word.middle < first_change for word in aligned) - 1, 0)]
        confidences = [
            round(confidence if at in marked else kept[written[word.slot]], 3) for at, word in enumerate(aligned)
        ]
        heard = [self.explainer.spelled(self.alignment.greedy_in(Span(w.start, w.end)).tolist()) for w in aligned]
        words = tuple(
            replace(word, heard=heard[at]) if at in marked or word.confidence < DOUBTFUL else word
            for at, word in timed_words(slots, aligned, frames, confidences)
        )
        best = replace(best, text=_text(slots, range(len(slots)), aligned), suggestion=best.text, words=words)
        if best.cause != "doubt":
            return replace(
                best, confidence=round(confidence, 4), suggestion=best.suggestion if best.status == "review" else None
            )
        reason = "; ".join(dict.fromkeys([*map(describe, changes[:MOST_NAMED]), best.reason]))
        return replace(best, confidence=round(confidence, 4), reason=reason)

    def __call__(self, piece: Piece) -> Segment:
        best, written = self._best_reading(piece), self.written_slots(piece)
        words = self.verified.words[_slot_range(self.alignment, piece.words).slice]
        if not written:
            return self._drafted(piece, best)
        if [word.source for word in words] == written:
            is_open = best.status == "review" and any(word.provenance != "unasked" for word in words)
            return replace(best, suggestion=best.text) if is_open else best
        changes = repairs_in(words)
        if best.status == "accepted" and is_draft(len(written), len(words)) and self.drafting != "accept":
            best = replace(best, status="review", cause="doubt", reason="the transcript has few of these words")
        if best.status != "accepted":
            return self._as_written(piece, best, written, changes)
        reason = "; ".join([f"repaired by {self.recogniser}", *map(describe, changes[:MOST_NAMED])])
        return replace(best, origin="repaired", reason=reason)


def shifted(segment: Segment, by: int, start: float, end: float) -> Segment:
    """Move a segment of a part that began at frame `by` to the whole recording's clock, within these edges."""

    def moved(item: Timed) -> Timed:
        first, last = (min(max(round(time + frame_seconds(by), 3), start), end) for time in (item.start, item.end))
        return replace(item, start=first, end=last)

    words = tuple(replace(moved(word), phones=tuple(map(moved, word.phones))) for word in segment.words)
    return replace(segment, start=start, end=end, words=words, events=tuple(map(moved, segment.events)))
