"""Pieces to segments with a status and a reason, and segments for all that is left over."""

from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.arrays import Floats, Ints, runs
from annotation.acoustics.chunks import split_span
from annotation.acoustics.vad import speech_spans
from annotation.cut import LEAD, MAX_SEGMENT, PASSAGE, Cutter, Piece
from annotation.explain import Doubt, Explainer
from annotation.script import Script
from annotation.timing import timed_words
from g2p.tokens import Break
from schemas.clock import Span, frame_seconds, frames
from schemas.marks import is_broken
from schemas.records import Cause, Event, Phone, Segment, Status, Word

Timed = TypeVar("Timed", Word, Phone, Event)
DOUBTFUL = 0.5  # the risk from which a word is marked
MISMATCH = 0.6  # with this share of its words in doubt, a segment is not worth a person's time
UNTEXTED_PAUSE, UNTEXTED_PHONES = frames(0.5), 4  # speech without text is cut at such pauses; fewer phones are noise


def _slot_range(cutter: Cutter, words: Span) -> Span:
    """The slots that a run of words answers for, with the word or two of its sentence that were not found."""
    evidence = cutter.evidence
    first, last = evidence.placed[words.start].slot, evidence.placed[words.end - 1].slot
    before, after = evidence.junctions[words.start].skipped, evidence.junctions[words.end].skipped
    if 0 < before < PASSAGE:
        lowest = first - before
        opens = [at + 1 for at in range(lowest - 1, first) if at < 0 or evidence.slots[at].after == Break.SENTENCE]
        first = opens[-1] if opens else first
    while 0 < after < PASSAGE and evidence.slots[last].after != Break.SENTENCE:
        last, after = last + 1, after - 1
    return Span(first, last + 1)


def _text(cutter: Cutter, explainer: Explainer, words: Span, correction: tuple[int, int, str] | None = None) -> str:
    """With the transcript's own marks; corrected, or else with the words that were not found where they stand."""
    evidence, parts = cutter.evidence, []
    said = {evidence.placed[index].slot: index for index in range(*words)}
    start, stop, better = correction or (0, 0, "")
    for at in range(*_slot_range(cutter, words)):
        slot, index = evidence.slots[at], said.get(at)
        if index is None:
            own = [] if correction and start == stop else [word.word for word in slot.choices[0].words]
        else:
            own = [better] * (bool(correction) and index == start) + [explainer.text(index)] * (
                not start <= index < stop
            )
        parts += [*slot.marks_before, *own, *slot.marks_after]
    return " ".join(" ".join(parts + [better] * (bool(correction) and start == words.end)).split())


def _verdict(cutter: Cutter, piece: Piece, doubt: Doubt | None, explainer: Explainer) -> tuple[Status, Cause, str]:
    evidence, words = cutter.evidence, piece.words
    for index in range(*words):
        if not len(evidence.units[index]) and not is_broken(text := explainer.text(index)):
            return "review", "unpronounced", f"“{text}” cannot be pronounced; add it to a --lexicon"
    if doubt and words.length > 3 and np.mean(cutter.risks.words[words.slice] > DOUBTFUL) > MISMATCH:
        heard = explainer.spelled(evidence.heard_in(piece.frames).tolist())
        return "rejected", "mismatch", f"the audio says something else: /{heard}/ was heard"
    if doubt:
        return "review", "doubt", doubt.reason
    if piece.standing == "trusted":
        return "accepted", "", "its text is trusted"
    if piece.frames.length > MAX_SEGMENT:
        return "review", "length", f"longer than {frame_seconds(MAX_SEGMENT):g} s, with no pause to cut at"
    return (
        "accepted",
        "",
        "part of a sentence; its words were all heard" if piece.standing == "salvaged" else "every word was heard",
    )


def segment_of(cutter: Cutter, piece: Piece, script: Script, explainer: Explainer) -> Segment:
    doubt = None
    risks = cutter.risks
    if piece.standing == "doubted":
        _, index, side = max(cutter.faults(piece.words), key=lambda fault: fault[0])
        doubt = explainer.word(index) if side is None else explainer.gap(index, side)
    confidences = [round(1 - float(risk), 3) for risk in risks.words[piece.words.slice]]
    words = []
    for index, word in timed_words(cutter.evidence, piece.words, piece.frames, confidences):
        if doubt and index == doubt.word:
            word = replace(word, heard=doubt.heard, confidence=round(min(word.confidence, piece.confidence), 3))
        elif risks.words[index] > DOUBTFUL:
            word = replace(word, heard=explainer.heard_at_word(index))
        words.append(word)
    status, cause, reason = _verdict(cutter, piece, doubt, explainer)
    slots = _slot_range(cutter, piece.words)
    return Segment(
        start=frame_seconds(piece.frames.start),
        end=frame_seconds(piece.frames.end),
        text=_text(cutter, explainer, piece.words),
        written=script.written(slots.start, slots.end - 1),
        speaker=script.slots[slots.start].speaker,
        status=status,
        cause=cause,
        reason=reason,
        confidence=round(piece.confidence, 4),
        suggestion=(_text(cutter, explainer, piece.words, doubt.correction) or None)
        if doubt and doubt.correction
        else None,
        words=tuple(words),
    )


def shifted(segment: Segment, by: int, start: float, end: float) -> Segment:
    """A segment of a part that began at frame `by`, on the clock of the whole recording and within these edges."""

    def moved(item: Timed) -> Timed:
        first, last = (min(max(round(time + frame_seconds(by), 3), start), end) for time in (item.start, item.end))
        return replace(item, start=first, end=last)

    words = tuple(replace(moved(word), phones=tuple(map(moved, word.phones))) for word in segment.words)
    return replace(segment, start=start, end=end, words=words, events=tuple(map(moved, segment.events)))


def with_unsaid(cutter: Cutter, pieces: Sequence[Piece], segments: Sequence[Segment], script: Script) -> list[Segment]:
    """Adds the text that nobody says, a sentence at a time, and counts each written word for one segment."""
    owners = np.full(len(script.slots), -1)
    for at in sorted(range(len(pieces)), key=lambda at: segments[at].status == "accepted"):
        owners[_slot_range(cutter, pieces[at].words).slice] = at
    sizes = np.array([slot.written_words for slot in script.slots])
    counts = np.bincount(owners + 1, sizes, len(pieces) + 1)[1:]
    found = [replace(segment, transcript_words=int(count)) for segment, count in zip(segments, counts, strict=True)]
    sentence_of = np.cumsum([0] + [slot.after == Break.SENTENCE for slot in script.slots])
    time = 0.0
    for (owner, _), members in groupby(range(len(owners)), lambda at: (owners[at], sentence_of[at])):
        slots = list(members)
        if owner >= 0:
            time = segments[owner].end
            continue
        found.append(
            Segment(
                start=time,
                end=time,
                text=" ".join(word.word for at in slots for word in script.slots[at].choices[0].words),
                written=script.written(slots[0], slots[-1]),
                status="rejected",
                cause="not-said",
                reason="this text was not found in the audio",
                transcript_words=int(sizes[slots].sum()),
            )
        )
    return found


def untexted(speech: Floats, quiet: Floats, heard_at: Ints, taken: Sequence[Span]) -> list[Segment]:
    """Speech outside the frames `taken`, cut at pauses so that it can be transcribed."""
    free, spoken = np.ones(len(speech), bool), np.zeros(len(speech), bool)
    for span in taken:
        free[span.slice] = False
    for span in speech_spans(speech):
        spoken[span.slice] = True
    spoken[heard_at[speech[heard_at] > 0.1]] = True
    found = []
    for room in runs(free):
        margin = min(LEAD, UNTEXTED_PAUSE // 2)
        for run in runs(spoken[room.slice], UNTEXTED_PAUSE):
            span = Span(room.start + max(0, run.start - margin), min(room.end, room.start + run.end + margin))
            if np.ptp(heard_at.searchsorted(span)) >= UNTEXTED_PHONES:
                found += split_span(span, quiet, MAX_SEGMENT, frames(3))
    reason = "speech that the transcript lacks"
    return [
        Segment(start=frame_seconds(start), end=frame_seconds(end), status="review", cause="no-text", reason=reason)
        for start, end in found
    ]
