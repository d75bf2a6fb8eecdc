"""The edits that a person can make to a segment, and carrying one out."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from corpus_tools.editing.actions import acting, signature
from corpus_tools.editing.ids import assign_ids
from corpus_tools.editing.realign import Realigner
from corpus_tools.editing.reshape import TOUCHING, cut_part, is_aligned, toggle_mark, with_edges, with_shares
from corpus_tools.editing.status import held_for_review, with_verdict
from corpus_tools.speakers import speaker_name
from corpus_tools.store.database import Store
from corpus_tools.store.log import SegmentChange
from schemas.arguments import StrPath, checked
from schemas.errors import MisfitError, UsageError
from schemas.records import Check, Segment
from schemas.selection import as_mark

Seconds = Annotated[float, Meta(ge=0, le=1e6)]
NEAR = 5.0  # seconds between two segments that can be merged


class _Edit(Struct, frozen=True, tag_field="kind", tag=str.lower):
    pass


class Accept(_Edit, frozen=True):
    """An edit that accepts a segment, with `text` if that is given. If `exact`, it has only the marks in that text.

    A text that clearly does not fit the audio is a MisfitError, unless the person has `confirmed` it.
    """

    text: str | None = None
    exact: bool = False
    confirmed: bool = False


class Reject(_Edit, frozen=True):
    """An edit that rejects a segment."""


class Move(_Edit, frozen=True):
    """An edit that gives a segment other edges. The words go with the time that they lie in."""

    start: Seconds
    end: Seconds


class Split(_Edit, frozen=True):
    """An edit that cuts a segment in two at a second of its recording."""

    time: Seconds


class Merge(_Edit, frozen=True):
    """An edit that joins a segment with the next, or with the one before.

    Joining two speakers is a MisfitError, unless the person has `confirmed` it.
    """

    backward: bool = False
    confirmed: bool = False


class Mark(_Edit, frozen=True):
    """An edit that puts a noise mark before a word, or takes it out if it is there."""

    mark: str
    before_word: int = 0


class Speaker(_Edit, frozen=True):
    """An edit that gives one segment to another speaker."""

    name: str


Edit = Accept | Reject | Move | Split | Merge | Mark | Speaker


class Done(NamedTuple):
    action: int
    before: list[Segment]
    after: list[Segment]  # the edited one first


def newly_overlapped(store: Store, segment: Segment, start: float, end: float) -> list[Segment]:
    """Return the other segments that these edges would newly reach into. Imported ones may overlap already."""
    if end > store.recordings.require(segment.recording).seconds + 0.001:
        raise UsageError(f"{segment.id}: the recording ends before {end} s.")
    found = store.segments.overlapping(segment.recording, start, end)
    return [s for s in found if s.id != segment.id and min(s.end, segment.end) - max(s.start, segment.start) < TOUCHING]


def finish_edit(
    store: Store, before: Sequence[Segment], after: Sequence[Segment], check: Check, reserved_ids: Sequence[str] = ()
) -> list[Segment]:
    """Sign edited segments, and give them their written words and ids, which are none of the `reserved_ids`."""
    recording = store.recordings.require(after[0].recording)
    taken = store.segments.ids(recording.name)
    named = iter(assign_ids((segment for segment in after if not segment.id), recording.name, [*taken, *reserved_ids]))
    signed = [replace(segment if segment.id else next(named), edited=check) for segment in after]
    return with_shares(before, [held_for_review(segment, recording.reserved) for segment in signed])


def _merged(store: Store, old: Segment, backward: bool, confirmed: bool) -> tuple[list[Segment], list[Segment]]:
    span = (old.start - NEAR, old.start) if backward else (old.end, old.end + NEAR)
    others = [segment for segment in store.segments.overlapping(old.recording, *span) if segment.id != old.id]
    if not others:
        raise UsageError(f"{old.id}: there is no segment within {NEAR:g} s {'before' if backward else 'after'} it.")
    pair = [others[-1], old] if backward else [old, others[0]]
    first, second = (segment.speaker for segment in pair)
    if first and second and first != second and not confirmed:
        raise MisfitError(
            f"{old.id}: {first} says the first part and {second} the second. Merged, it is all {first}'s."
        )
    like = replace(pair[0], speaker=pair[0].speaker or pair[1].speaker)
    return pair, [cut_part(pair, like, pair[0].start, max(segment.end for segment in pair))]


def _reshaped(store: Store, old: Segment, edit: Edit) -> tuple[list[Segment], list[Segment]]:
    match edit:
        case Move(start, end):
            neighbours = newly_overlapped(store, old, start, end)
            return [old, *neighbours], with_edges(old, start, end, neighbours)
        case Split(time):
            return [old], [cut_part([old], old, old.start, time), replace(cut_part([old], old, time, old.end), id="")]
        case Merge(backward, confirmed):
            return _merged(store, old, backward, confirmed)
        case Mark(mark, before_word):
            return [old], [toggle_mark(old, as_mark(mark), before_word)]
    assert isinstance(edit, Speaker)
    return [old], [replace(old, speaker=speaker_name(store, edit.name))]


def outcome_of(store: Store, old: Segment, edit: Edit, check: Check, realign: Realigner) -> SegmentChange:
    """Return the segments that an edit replaces and those that it makes, the edited one first. Nothing is stored."""
    if not old.duration:
        raise UsageError(f"{old.id}: this text has no audio, so there is nothing to decide.")
    if isinstance(edit, Reject):
        return [old], [with_verdict(old, "rejected", check)]
    if not isinstance(edit, Accept):
        before, after = _reshaped(store, old, edit)
        return before, finish_edit(store, before, after, check)
    new, text = old, old.text if edit.text is None else edit.text
    if text != old.text or not is_aligned(old):
        exact = bool(old.text) and (edit.exact or edit.text is None)
        must_fit = edit.text is not None and not edit.confirmed
        new = replace(realign(store, store.language, old, text, exact, must_fit), edited=check)
    return [old], [with_verdict(new, "accepted", check)]


def apply_edit(store: Store, old: Segment, edit: Edit, check: Check, realign: Realigner) -> Done:
    """Carry out an edit. A verdict counts in the audit wherever it is given, and so does a mended edge."""
    before, after = outcome_of(store, old, edit, check, realign)
    with acting(store, type(edit).__name__.lower(), check) as action:
        action.change(before, after)
        is_mended = isinstance(edit, Move | Merge) and old.status == "accepted" != after[0].status
        if is_mended or isinstance(edit, Accept | Reject):
            action.judge(old, after[0])
    return Done(action.number, before, after)


@checked
def edit_segment(corpus: StrPath, segment_id: str, edit: Edit, who: str | None = None) -> list[Segment]:
    """Make one of the review page's edits, and return the segments that now lie there, the edited one first."""
    with Store(corpus) as store:
        if not (old := store.segments.get(segment_id)):
            raise UsageError(f"{corpus}: no segment {segment_id}. `corpus segments --status all` lists them.")
        return apply_edit(store, old, edit, signature(who), Realigner()).after


@checked
def decide(
    corpus: StrPath,
    segment_id: str,
    status: Literal["accepted", "rejected"] = "accepted",
    text: str | None = None,
    who: str | None = None,
    confirmed: bool = False,
) -> Segment:
    """Accept or reject a segment, with corrected text if that is given.

    A text that clearly does not fit the audio raises MisfitError, unless it is `confirmed`.
    """
    if status != "accepted" and text is not None:
        raise UsageError("A corrected text accepts the segment, so it does not go with --reject.")
    return edit_segment(
        corpus, segment_id, Accept(text, confirmed=confirmed) if status == "accepted" else Reject(), who
    )[0]
