"""The log of what people do to a corpus. Each action is saved at once with who and when, and can be undone."""

import getpass
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_tools.build.kept import held_for_review
from corpus_tools.store import Store
from schemas.errors import CorpusError, UsageError
from schemas.files import digest_of
from schemas.records import Check, Segment


class Conflict(CorpusError):
    """The segment was changed by someone else, or by a build, after it was read."""

    @classmethod
    def about(cls, now: Segment | None) -> "Conflict":
        checks = filter(None, (now.edited, now.checked) if now else ())
        last = max(checks, key=lambda check: check.at, default=None)
        who = f"{last.by}, at {last.at}," if last else "a build or another tab"
        return cls(f"Not saved: {who} has changed this segment in the meantime.")


class Renaming(Struct, frozen=True):
    old: str
    new: str
    segments: list[str]
    voices: list[int]


class Effects(Struct, omit_defaults=True):
    """What an action has changed, besides segments."""

    facts: dict[str, tuple[Any, Any]] = {}  # before and after
    renamings: list[Renaming] = []
    is_derived: bool = False  # its segments follow from the facts, and one that has changed since is left as it is


def signature(who: str | None) -> Check:
    return Check(who or getpass.getuser(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


def version_of(segment: Segment) -> str:
    """A rebuild may count a kept segment's written words otherwise, and that is no change to it."""
    return digest_of(replace(segment, transcript_words=0))[:16]


def _exchange(store: Store, before: Sequence[Segment], after: Sequence[Segment]) -> None:
    """Of one recording."""
    for old in before:
        now = store.segment(old.id)
        if not now or version_of(now) != version_of(old):
            raise Conflict.about(now)
        if old.cause == "removed":
            raise UsageError(f"{old.id}: it was removed for good, and cannot be decided on.")
    store.replace_segments(before, ())
    for new in after:
        beside = store.overlapping(new.recording, new.start, new.end) if new.origin != "import" else []
        strangers = [s for s in beside if not any(s.start < old.end and old.start < s.end for old in before)]
        if strangers or store.segment(new.id):
            raise Conflict(f"{new.id}: another segment has come to lie there in the meantime.")
    store.replace_segments((), after)


@dataclass
class Action:
    store: Store
    number: int
    check: Check
    effects: Effects = field(default_factory=Effects)

    def change(self, before: Sequence[Segment], after: Sequence[Segment]) -> None:
        """Put `after` in place of `before`, in one recording. The parts of a released segment stay in its split."""
        db, name = self.store.db, (*before, *after)[0].recording
        splits = {row[0] for old in before for row in db.execute("SELECT split FROM splits WHERE id = ?", (old.id,))}
        if len(splits) > 1 and len(after) < len(before):
            raise UsageError(f"{before[0].id}: these were released in {' and '.join(sorted(splits))}, and stay apart.")
        _exchange(self.store, before, after)
        if len(splits) == 1:
            known = {old.id for old in before}
            db.executemany("REPLACE INTO splits VALUES (?, ?)", [(s.id, *splits) for s in after if s.id not in known])
        bodies = map(msgspec.json.encode, (before, after))
        row = (name, self.store.require_recording(name).sha256, *bodies, self.number)
        db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def set_fact(self, name: str, value: object) -> None:
        self.effects.facts[name] = (self.store.fact(name, Any), value)
        self.store.set_fact(name, value)


@contextmanager
def acting(store: Store, what: str, check: Check) -> Iterator[Action]:
    """One transaction, which is on the disk when the block ends."""
    store.db.execute("PRAGMA synchronous = FULL")
    with store.transaction():
        row = (what, check.by, check.at)
        number = store.db.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?, '{}', NULL, NULL)", row).lastrowid or 0
        yield (action := Action(store, number, check))
        store.db.execute(
            "UPDATE actions SET effects = ? WHERE number = ?", (msgspec.json.encode(action.effects), number)
        )


def changes_of(store: Store, column: str, value: object) -> Iterator[tuple[list[Segment], list[Segment]]]:
    """The segments before and after each change of an `action` or in a `recording`, the latest first."""
    rows = store.db.execute(f"SELECT before, after FROM decisions WHERE {column} = ? ORDER BY number DESC", (value,))
    decode = msgspec.json.Decoder(list[Segment]).decode
    return ((decode(before), decode(after)) for before, after in rows.fetchall())


def undo_action(store: Store, number: int | None, check: Check) -> tuple[str, list[Segment], list[Segment]]:
    """That action, or else this person's last. Returns what it was, the segments that go, and those that are back."""
    with store.transaction():
        row = store.db.execute(
            "SELECT number, what, effects FROM actions WHERE undone_at IS NULL "
            "AND (number = ?1 OR ?1 IS NULL AND who = ?2) ORDER BY number DESC",
            (number, check.by),
        ).fetchone()
        if not row:
            raise UsageError("There is nothing to undo.")
        number, effects = row[0], msgspec.json.decode(row[2], type=Effects)
        gone, back = list[Segment](), list[Segment]()
        for name, (earlier, later) in effects.facts.items():
            if store.fact(name, Any) != later:
                raise Conflict(f"The {name} have changed since “{row[1]}”. Undo the later change first.")
            store.set_fact(name, earlier)
        for own in effects.renamings:
            for table, key, keys in (("segments", "id", own.segments), ("voices", "rowid", own.voices)):
                rows = ((own.old, name, own.new) for name in keys)
                store.db.executemany(f"UPDATE {table} SET speaker = ? WHERE {key} = ? AND speaker = ?", rows)
        names, removed = store.fact("aliases", Any) or {}, store.fact("removed speakers", set[str]) or set()
        for before, after in changes_of(store, "action", number):
            before, after = (
                [replace(s, speaker=names.get(s.speaker, s.speaker)) for s in side] for side in (before, after)
            )
            if removed & {segment.speaker for segment in before}:
                raise Conflict(f"“{row[1]}” cannot be undone: the speaker that it would bring back was removed.")
            if effects.is_derived and not all(
                (now := store.segment(s.id)) and version_of(now) == version_of(s) for s in after
            ):
                continue
            _exchange(store, after, before)
            gone, back = gone + after, before + back
        store.db.execute("DELETE FROM exported WHERE action = ?", (number,))
        store.db.execute("UPDATE audit SET is_wrong = NULL, action = NULL WHERE action = ?", (number,))
        store.db.execute(
            "UPDATE actions SET undone_by = ?, undone_at = ? WHERE number = ?", (check.by, check.at, number)
        )
    return row[1], gone, back


def undo(corpus: str | Path, number: int | None = None, who: str | None = None) -> str:
    """Take back the action of that number, or else the last of `who`. Returns what it was."""
    with Store(Path(corpus)) as store:
        return undo_action(store, number, signature(who))[0]


class LogRow(NamedTuple):
    number: int
    at: str
    who: str
    what: str
    undone_at: str | None
    segments: list[str]


def history(corpus: str | Path) -> Iterator[LogRow]:
    """The oldest first."""
    with Store(Path(corpus)) as store:
        for number, *row in store.db.execute("SELECT number, at, who, what, undone_at FROM actions ORDER BY number"):
            names = [s.id for before, after in changes_of(store, "action", number) for s in after or before]
            yield LogRow(number, *row, names)  # type: ignore[call-arg]


def reserve(corpus: str | Path, recording: str, split: str) -> None:
    """Keep a whole recording for dev or test. All its speech goes to review, and only a person accepts any of it."""
    with Store(Path(corpus)) as store, store.transaction():
        old = store.require_recording(recording)
        if store.db.execute(
            "SELECT 1 FROM segments JOIN splits USING (id) WHERE recording = ?", (recording,)
        ).fetchone():
            raise UsageError(f"{recording}: it is in a release already, where its segments keep their split.")
        store.put_recording(replace(old, reserved=split))
        store.put_segments(
            recording, [held_for_review(segment, split) for segment in store.segments(recording=recording)]
        )
