"""Laying a person's word, phone and event intervals over a segment."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from annotation.transcripts.tiers import Interval
from corpus_tools.editing.reshape import clamped, stretched, with_text
from corpus_tools.review.pronouncing import checked_phones
from g2p.definition import Language
from schemas.errors import CorpusError
from schemas.marks import BEDS, MARKS
from schemas.records import Event, Phone, Segment, Word
from schemas.selection import as_mark


def within(intervals: Sequence[Interval], start: float, end: float) -> Sequence[Interval]:
    """Return the intervals of a tier whose middles lie between two times."""
    first, last = (
        bisect_left(intervals, 2 * time, key=lambda interval: interval.start + interval.end) for time in (start, end)
    )
    return intervals[first:last]


def with_times(
    segment: Segment,
    words: Sequence[Interval],
    phones: Sequence[Interval],
    untouched: set[Interval],
    language: Language,
) -> Segment:
    """Give a segment edited times. Phones stretch with a moved word, unless they were edited themselves."""
    if not words:
        return segment
    if len(words) != len(segment.words):
        raise CorpusError("times were edited, and the word tier has other words than the sentence. Make them agree")
    found, is_counted = list[Word](), len(phones) == sum(len(word.phones) for word in segment.words)
    for word, typed in zip(segment.words, words, strict=True):
        taken = sum(len(earlier.phones) for earlier in segment.words[: len(found)])
        under = phones[taken : taken + len(word.phones)] if is_counted else within(phones, typed.start, typed.end)
        is_changed = not set(under) <= untouched or (typed in untouched and len(under) != len(word.phones))
        if under and is_changed:
            said = tuple(Phone(checked_phones(label, language), start, end) for start, end, label in under)
            if any(len(phone.symbol.split()) != 1 for phone in said):
                raise CorpusError(f"an interval under “{word.text}” holds several phones. Give each its own")
            word = replace(word, start=said[0].start, end=said[-1].end, phones=said)
        elif typed not in untouched and not any(typed[:2] == old[:2] for old in untouched):
            word = stretched(word, typed.start, typed.end)
        found.append(clamped(word, segment.start, segment.end))
    for at in range(1, len(found)):  # a neighbour gives way to what was moved
        left, right = found[at - 1 : at + 1]
        if left.end > right.start and right == segment.words[at]:
            found[at] = stretched(right, min(left.end, right.end), right.end)
        elif left.end > right.start:
            found[at - 1] = stretched(left, min(left.start, right.start), right.start)
    return replace(segment, words=tuple(found))


def with_events(segment: Segment, intervals: Sequence[Interval]) -> Segment:
    """Give a segment the events of an edited tier, and change the marks in its text to match."""
    from annotation.tagging.events import with_marks

    events: list[Event] = []
    for start, end, label in intervals:
        for tag in map(as_mark, label.split()):
            before = next((e for e in events if e.tag == tag and (e.end == start or tag in BEDS)), None)
            events = [event for event in events if event != before]
            events.append(Event(tag, before.start if before else start, end, 1.0))
    known = {(event.tag, event.start, event.end): event for event in segment.events}
    events = [clamped(known.get((e.tag, e.start, e.end), e), segment.start, segment.end) for e in events]
    changed = {event.tag for event in set(events) ^ set(segment.events)}
    text = " ".join(token for token in segment.text.split() if token not in MARKS or token not in changed)
    marked = with_marks(text, segment.words, [event for event in events if event.tag in changed])
    return with_text(segment, marked.split(), events)
