"""Doing and undoing what a person asks for. Each action is saved at once, with who did it and when."""

import getpass
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from corpus_tools.editing.status import SPEAKER_REMOVED, held_for_review, reinstated, repeat_of
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, REMOVED_SOUNDS, REMOVED_SPEAKERS, Fact, Value
from corpus_tools.store.log import Effects, Logged, SegmentChange
from corpus_tools.store.recordings import Recording
from schemas.errors import CorpusError, UsageError
from schemas.files import digest_of
from schemas.marks import spoken_words
from schemas.records import Check, Segment


class Conflict(CorpusError):
    """The segment was changed by someone else, or by a build, after it was read."""

    @classmethod
    def about(cls, now: Segment | None) -> "Conflict":
        checks = filter(None, (now.edited, now.checked) if now else ())
        last = max(checks, key=lambda check: check.at, default=None)
        who = last.by if last else "a build or another tab"
        return cls(f"Not saved: {who} has changed this segment in the meantime. Look at it again, and then decide.")


def signature(who: str | None) -> Check:
    with suppress(KeyError, OSError):  # a container's user may have no name
        who = who or getpass.getuser()
    return Check(who or "unknown", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


def version_of(segment: Segment) -> str:
    """Hash a segment to notice changes. A rebuild may count its written words otherwise, and that is no change."""
    return digest_of(replace(segment, transcript_words=0))[:16]


def listed_version(segment: Segment) -> str:
    """Hash what a table of segments lets a person decide on. A letter comes first, so spreadsheets keep it as text."""
    return "v" + digest_of(segment.text, segment.status, segment.start, segment.end)[:6]


def listed_speaker(name: str | None) -> str:
    """Hash a speaker's name for the end of a row's `version`, to show whether the row's speaker was edited."""
    return "-" + digest_of(name or "")[:4]


def require_present(segment: Segment) -> None:
    if segment.cause == "removed":
        raise UsageError(f"{segment.id}: it was removed, and cannot be decided on.")


def _is_current(store: Store, segment: Segment) -> bool:
    return bool((now := store.segments.get(segment.id)) and version_of(now) == version_of(segment))


def _exchange(store: Store, before: Sequence[Segment], after: Sequence[Segment]) -> None:
    """Replace segments of one recording, unless they have changed or another has come to lie in the way."""
    for old in before:
        if not _is_current(store, old):
            raise Conflict.about(store.segments.get(old.id))
    store.segments.replace(before, ())
    for new in after:
        beside = store.segments.overlapping(new.recording, new.start, new.end) if new.origin != "import" else []
        strangers = [s for s in beside if not any(s.start < old.end and old.start < s.end for old in before)]
        if strangers or store.segments.get(new.id):
            raise Conflict(f"{new.id}: another segment has come to lie there in the meantime.")
    store.segments.replace((), after)


@dataclass
class Action:
    """An action that is under way. Whatever is changed through it is logged, and can be undone."""

    store: Store
    number: int
    effects: Effects

    def change(self, before: Sequence[Segment], after: Sequence[Segment]) -> None:
        """Put `after` in place of `before`, in one recording. The parts of a released segment stay in its split."""
        store, known = self.store, {old.id for old in before}
        splits = set(filter(None, map(store.releases.split_of, known)))
        if len(splits) > 1 and len(after) < len(before):
            raise UsageError(f"{before[0].id}: these were released in {' and '.join(sorted(splits))}, and stay apart.")
        _exchange(store, before, after)
        for old in before:
            require_present(old)
        if len(splits) == 1:
            store.releases.set_splits({new.id: split for new in after if new.id not in known for split in splits})
        store.log.add_change(self.number, store.recordings.require((*before, *after)[0].recording), before, after)

    def change_each(self, segments: Iterable[Segment], change: Callable[[Segment], Segment]) -> None:
        """Change segments one by one. Undoing this will leave alone any that has changed again since."""
        self.effects.is_derived = True
        changed = [(old, new) for old in segments if old.cause != "removed" and (new := change(old)) != old]
        for old, new in changed:
            self.change([old], [new])

    def judge(self, old: Segment, new: Segment) -> None:
        """Count a person's verdict on a segment, if it is in the audit's sample.

        One that had to be corrected stays wrong. One that was rejected and is then accepted as it was is right.
        """
        if not (row := self.store.audit.row_of(old.id)):
            return
        is_wrong = new.status != "accepted" or spoken_words(new.text) != spoken_words(old.text)
        was_only_rejected = row.action is not None and all(
            (a.text, a.start, a.end) == (b.text, b.start, b.end)
            for before, after in self.store.log.changes(row.action)
            for a, b in zip(before, after, strict=False)
            if a.id == old.id
        )
        if not row.is_wrong or (was_only_rejected and new.status == "accepted"):
            self.effects.verdicts.append(row)
            self.store.audit.give_verdict(self.number, old.id, is_wrong)

    def set_fact(self, fact: Fact[Value], value: Value) -> None:
        self.effects.facts[fact.key] = (self.store.facts.find(fact), value)
        self.store.facts[fact] = value

    def set_field(self, recording: Recording, name: Literal["reserved", "removed", "metadata"], value: object) -> None:
        self.effects.recordings.append((recording.name, name, getattr(recording, name), value))
        self.store.recordings.update(recording.name, **{name: value})


@contextmanager
def acting(store: Store, what: str, check: Check) -> Iterator[Action]:
    """Run a block as one logged action, in one transaction, which is on the disk when the block ends."""
    with store.transaction(durable=True):
        yield (action := Action(store, store.log.begin(what, check), Effects()))
        store.log.finish(action.number, action.effects)


def require_unreleased(store: Store, recording: str) -> None:
    if store.releases.released_in(recording):
        raise UsageError(f"{recording}: it is in a release already, where its segments keep their split.")


def _undo_effects(store: Store, action: Logged) -> list[Segment]:
    """Put back all but the segments, and return those that are held back by a removal or reservation that now ends."""
    effects, removed, freed = action.effects, store.facts[REMOVED_SPEAKERS], list[Segment]()
    changed = store.log.restore_facts(action)
    for name, field_name, before, after in reversed(effects.recordings):
        changed += [f"fields of {name}"] * (getattr(store.recordings.get(name), field_name) != after)
        store.recordings.update(name, **{field_name: before})
        if field_name == "reserved":
            require_unreleased(store, name)
            freed += [s for s in store.segments.select("review", name) if s.cause == "reserved" and not before]
        if field_name == "removed":
            store.facts[REMOVED_SOUNDS] = {
                other: sound for other, sound in store.facts[REMOVED_SOUNDS].items() if other != name
            }
            freed += [segment for segment in store.segments.select("rejected") if segment.reason == repeat_of(name)]
    if effects.audit:
        changed += ["verdicts of the audit"] * (store.audit.rows() != effects.audit[1])
        store.audit.put(effects.audit[0])
    if changed:
        raise Conflict(f"The {changed[0]} have changed since “{action.what}”. Undo the later change first.")
    for renaming in effects.renamings:
        if renaming.new in removed:
            raise Conflict(f"“{action.what}” cannot be undone: {renaming.new} was removed since. Undo that first.")
        store.voices.take_back(renaming)
    if back := effects.removed_speaker:
        store.facts[REMOVED_SPEAKERS] = [speaker for speaker in removed if speaker != back]
        freed += [segment for segment in store.segments.of_speaker(back) if segment.reason == SPEAKER_REMOVED]
    return freed


def _under_present_names(store: Store, change: SegmentChange) -> Iterator[list[Segment]]:
    """Yield both sides of a logged change with the names that their speakers have now."""
    present = {old.speaker or "": now.speaker for old in change[1] if (now := store.segments.get(old.id))}
    names = store.facts[ALIASES] | {name: now for name, now in present.items() if name and now}
    return ([replace(s, speaker=names.get(s.speaker or "", s.speaker)) for s in side] for side in change)


def _under_present_reservation(store: Store, segment: Segment) -> Segment:
    split = store.recordings.require(segment.recording).reserved
    return reinstated(segment) if segment.cause == "reserved" and not split else held_for_review(segment, split)


def undo_action(store: Store, number: int | None, check: Check) -> tuple[str, list[Segment], list[Segment]]:
    """Undo an action, or else this person's last. Return what it was, the segments that go, and those that are back."""
    with store.transaction(durable=True):
        done = (one for one in store.log.actions() if not one.undone_at)
        if not (
            action := next((one for one in done if one.number == number or (not number and one.who == check.by)), None)
        ):
            raise UsageError(f"There is no action {number} left to undo." if number else "There is nothing to undo.")
        freed, gone, back = _undo_effects(store, action), list[Segment](), list[Segment]()
        removed = store.facts[REMOVED_SPEAKERS]
        for change in store.log.changes(action.number):
            before, after = _under_present_names(store, change)
            before = [_under_present_reservation(store, segment) for segment in before]
            if action.effects.is_derived and not all(_is_current(store, segment) for segment in after):
                continue
            if any(segment.speaker in removed for segment in before):
                raise Conflict(f"“{action.what}” cannot be undone: the speaker that it would bring back was removed.")
            _exchange(store, after, before)
            gone, back = gone + after, before + back
        left = [segment for segment in freed if _is_current(store, segment)]
        store.segments.replace(left, map(reinstated, left))
        store.audit.take_back(action.number, action.effects.verdicts)
        store.log.mark_undone(action.number, check)
    return action.what, gone, back
