"""Changes to segments that need no model: cutting, joining and marking."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from corpus_tools.editing.status import ACCEPTED_UNHEARD, in_review
from g2p.casing import is_written_out, with_case
from g2p.definition import Language
from schemas.errors import UsageError
from schemas.marks import BEDS, MARKS, is_broken, spoken_words
from schemas.records import CAUSES, MACHINE_MADE, Event, Phone, Quality, Segment, Word
from schemas.release import Utterance

Timed = TypeVar("Timed", Word, Phone, Event)
TOUCHING = 0.021  # seconds that two segments may share and still be only neighbours
SHORTEST, LONGEST = 0.1, 60.0  # seconds, of a segment that a person shapes
USUAL_EVENT = 0.3  # seconds, of a noise that a person marks
INTO_WORD = 0.03  # seconds by which an edge may reach into a word without cutting it
UNHEARD = 0.5  # seconds that an accepted segment may gain without being listened to again


def is_aligned(segment: Segment) -> bool:
    """Return whether every word of its text has times, so that it can be accepted as it is."""
    timed = [word.text for word in segment.words if word.phones or is_broken(word.text)]
    return bool(timed) and timed == spoken_words(segment.text)


def with_text(segment: Segment, tokens: Sequence[str], events: Sequence[Event]) -> Segment:
    """Return the segment with this text and these events, and with the tags that follow from them."""
    tags = tuple(mark for mark in MARKS if mark in tokens or any(event.tag == mark for event in events))
    return replace(segment, text=" ".join(tokens), events=tuple(sorted(events, key=lambda e: e.start)), tags=tags)


def _middle(item: Word | Event) -> float:
    return (item.start + item.end) / 2


def _timed_tokens(segment: Segment) -> Iterator[tuple[str, float]]:
    """Yield each token of a text with a time. A mark, or a word not found, goes with the next timed word."""
    words, at = segment.words, 0
    for token in segment.text.split():
        yield token, _middle(words[min(at, len(words) - 1)]) if words else (segment.start + segment.end) / 2
        at += at < len(words) and token == words[at].text


def clamped(item: Timed, start: float, end: float) -> Timed:
    item = replace(item, start=min(max(item.start, start), end), end=min(max(item.end, start), end))
    return replace(item, phones=tuple(clamped(p, start, end) for p in item.phones)) if isinstance(item, Word) else item


def stretched(word: Word, start: float, end: float) -> Word:
    def at(time: float) -> float:
        return round(start + (time - word.start) * (end - start) / max(word.end - word.start, 1e-6), 3)

    return replace(
        word, start=start, end=end, phones=tuple(Phone(p.symbol, at(p.start), at(p.end)) for p in word.phones)
    )


def _share_of(text: str, segment: Segment, start: float, end: float) -> str:
    """Return the words of a segment's written text for this time, as nearly as counting can tell."""
    times, written = [time for token, time in _timed_tokens(segment) if token not in MARKS], text.split()
    first, last = (
        round(len(written) * sum(time < edge for time in times) / max(len(times), 1)) for edge in (start, end)
    )
    return " ".join(written[first:last])


def cased_text(segment: Segment | Utterance, language: Language) -> str:
    """Return what is said in a segment, with capitals and punctuation and without noise marks."""
    source = segment.cased if isinstance(segment, Segment) else segment.cased_text
    return with_case(spoken_words(segment.text), source or segment.written, language)


def with_wording(segment: Segment, typed: str, language: Language) -> Segment:
    """Keep the capitals and punctuation that a person has typed. Where they typed none, the earlier ones stay."""
    words, source = spoken_words(segment.text), typed if is_written_out(typed) else segment.cased or segment.written
    cased = with_case(words, source, language, typed)
    return replace(segment, cased="" if cased == with_case(words, segment.written, language) else cased)


def _worst(qualities: Sequence[Quality]) -> Quality | None:
    """Return the quality of joined parts, so that the whole passes only the filters that each of them passes."""
    if not qualities:
        return None
    bandwidth = max(quality.bandwidth for quality in qualities)  # `telephone`, if any is
    return Quality(min(quality.snr for quality in qualities), max(quality.clipping for quality in qualities), bandwidth)


def cut_part(pool: Sequence[Segment], like: Segment, start: float, end: float) -> Segment:
    """Return `like` with these edges, and with the words and noises that the `pool` of segments has between them.

    It stays accepted only if all of that was, in one voice, with no word cut off and little audio gained.
    """
    if not SHORTEST <= round(end - start, 3) <= max(LONGEST, like.duration):
        raise UsageError(
            f"{like.id}: a segment lasts from {SHORTEST} to {LONGEST:g} s, and this would be {end - start:.2f} s."
        )
    near = [segment for segment in pool if segment.start < end and start < segment.end]
    timed = [token for s in pool for token, time in _timed_tokens(s) if start <= time < end and token not in BEDS]
    words = [word for segment in pool for word in segment.words if start <= _middle(word) < end]
    beds = {e.tag: Event(e.tag, start, end, e.confidence) for s in near for e in s.events if e.tag in BEDS}
    noises = [clamped(e, start, end) for s in pool for e in s.events if e.tag not in BEDS and start <= _middle(e) < end]
    opening = [mark for mark in BEDS if timed and any(mark in segment.text.split() for segment in near)]
    tokens, events = [*opening, *timed] if spoken_words(" ".join(timed)) else [], [*beds.values(), *noises]
    if tokens and (unmarked := [event for event in events if event.tag not in tokens]):  # from a part without text
        from annotation.tagging.events import with_marks

        tokens = with_marks(" ".join(tokens), words, unmarked).split()
    is_reworded = any(segment.cased for segment in near)
    new = replace(
        with_text(like, tokens, events),
        start=round(start, 3),
        end=round(end, 3),
        words=tuple(clamped(word, start, end) for word in words),
        confidence=round(math.prod(s.confidence for s in near if set(s.words) & set(words)), 4) if words else 0.0,
        quality=_worst([segment.quality for segment in near if segment.quality]) or like.quality,
        written=" ".join(filter(None, (_share_of(s.written, s, start, end) for s in pool))),
        cased=" ".join(filter(None, (_share_of(s.cased or s.written, s, start, end) for s in pool if is_reworded))),
        origin=next((s.origin for s in pool if s.origin in MACHINE_MADE and set(s.words) & set(words)), like.origin),
    )
    is_cut = any(w.start + INTO_WORD < edge < w.end - INTO_WORD for s in pool for w in s.words for edge in (start, end))
    if near and all(segment.status == "rejected" for segment in (*near, like)):
        return new
    if not new.text:
        untexted = replace(in_review(new), cause="no-text", reason=CAUSES["no-text"])
        return untexted if like.text else new
    gained = max(min(s.start for s in near) - start, end - max(s.end for s in near))
    is_sound = not is_cut and gained <= UNHEARD and len({segment.speaker for segment in near}) == 1
    if is_sound and all(segment.status == "accepted" for segment in (*near, like)):
        checked = like.checked if all(segment.checked for segment in near) else None
        is_unheard = any(segment.reason == ACCEPTED_UNHEARD for segment in near)
        return replace(new, checked=checked, reason=ACCEPTED_UNHEARD if is_unheard else new.reason)
    if spoken_words(new.text) == spoken_words(like.text) and like.status == "review":
        return new
    doubt = next(
        (s for s in near if s.cause == "doubt" and any(w.heard is not None and w in words for w in s.words)), None
    )
    return replace(in_review(new), cause="doubt", reason=doubt.reason) if doubt else in_review(new)


def with_shares(before: Sequence[Segment], after: Sequence[Segment]) -> list[Segment]:
    """Share out the written words that `before` accounted for among `after`, so that the totals still match."""
    total, sizes = sum(s.transcript_words for s in before), [len(spoken_words(s.text)) + 1e-6 for s in after]
    ends = [round(total * sum(sizes[:at]) / sum(sizes)) for at in range(len(after) + 1)]
    return [replace(segment, transcript_words=ends[at + 1] - ends[at]) for at, segment in enumerate(after)]


def with_edges(segment: Segment, start: float, end: float, neighbours: Sequence[Segment]) -> list[Segment]:
    """Move a segment's edges, and return it with what is left of the `neighbours` it reaches into, and of itself.

    Words go with the time that they lie in. What it leaves behind has no id, and is dropped if it has no word.
    """
    pool = sorted([segment, *neighbours], key=lambda other: other.start)
    found = [cut_part(pool, segment, start, end)]
    for other in pool:
        sides = [(other.start, min(other.end, start)), (max(other.start, end), other.end)]
        left = [cut_part([other], other, *side) for side in sides if round(side[1] - side[0], 3) >= SHORTEST]
        if other is segment:
            found += [replace(rest, id="") for rest in left if rest.text]
        else:
            found += [replace(rest, id="") if at else rest for at, rest in enumerate(left)]
    return found


def with_noises_of(segment: Segment, other: Segment) -> Segment:
    """Give a segment the events that a person has left in another text of the same audio, and their marks."""
    from annotation.tagging.events import with_marks

    return with_text(
        segment, with_marks(" ".join(spoken_words(segment.text)), segment.words, other.events).split(), other.events
    )


def toggle_mark(segment: Segment, mark: str, before_word: int) -> Segment:
    """Put a noise mark in before a word, or take it out if it is there. Music and steady noise cover all words."""
    tokens, words = segment.text.split(), segment.words
    if mark in BEDS or not words:
        if mark in segment.tags:
            return with_text(segment, [t for t in tokens if t != mark], [e for e in segment.events if e.tag != mark])
        return with_text(
            segment, [mark] * bool(tokens) + tokens, [*segment.events, Event(mark, segment.start, segment.end, 1.0)]
        )
    places = [-1]  # of the words among the tokens
    for word in words:
        places.append(tokens.index(word.text, places[-1] + 1))
    at = min(max(before_word, 0), len(words))
    first, last = places[at] + 1, [*places, len(tokens)][at + 1]
    opens, closes = words[at - 1].end if at else segment.start, words[at].start if at < len(words) else segment.end
    if mark in tokens[first:last]:
        del tokens[tokens.index(mark, first)]
        marked = [event for event in segment.events if event.tag == mark]
        gone = marked if mark not in tokens else sorted(marked, key=lambda event: abs(event.start - closes))[:1]
        return with_text(segment, tokens, [event for event in segment.events if event not in gone])
    start = opens if closes - opens >= SHORTEST else max(segment.start, closes - USUAL_EVENT / 2)
    event = Event(mark, round(start, 3), round(min(max(closes, start + USUAL_EVENT), segment.end), 3), 1.0)
    return with_text(segment, [*tokens[:last], mark, *tokens[last:]], [*segment.events, event])
