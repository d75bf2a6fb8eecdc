"""The log of what people have done: each action, and the segments before and after it."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_tools.store.audit import AuditRow
from corpus_tools.store.connection import Table
from corpus_tools.store.facts import Fact, Facts
from corpus_tools.store.recordings import Recording
from corpus_tools.store.voices import Renaming
from schemas.records import Check, Segment

SegmentChange = tuple[list[Segment], list[Segment]]
_decode = msgspec.json.Decoder(list[Segment]).decode


class Effects(Struct, omit_defaults=True):
    """What an action has changed, besides segments. Each pair is the value before and the value after."""

    facts: dict[str, tuple[Any, Any]] = {}
    recordings: list[tuple[str, Literal["reserved", "removed", "metadata"], Any, Any]] = []  # the name and the field
    renamings: list[Renaming] = []
    removed_speaker: str | None = None
    audit: tuple[list[AuditRow], list[AuditRow]] | None = None
    verdicts: list[AuditRow] = []  # of the audit, as they were before
    is_derived: bool = False  # its segments follow from the above, and one that has changed since is left as it is


class Logged(NamedTuple):
    number: int
    at: str
    who: str
    what: str
    undone_at: str | None
    effects: Effects


class Log(Table):
    def begin(self, what: str, check: Check) -> int:
        """Add an action, and return its number."""
        row = (what, check.by, check.at)
        return self._db.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?, '{}', NULL, NULL)", row).lastrowid or 0

    def finish(self, number: int, effects: Effects) -> None:
        self._db.execute("UPDATE actions SET effects = ? WHERE number = ?", (msgspec.json.encode(effects), number))

    def add_change(
        self, number: int, recording: Recording, before: Sequence[Segment], after: Sequence[Segment]
    ) -> None:
        row = (recording.name, recording.sha256, *map(msgspec.json.encode, (before, after)), number)
        self._db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def actions(self) -> Iterator[Logged]:
        """Yield every action, the latest first."""
        rows = self._db.execute("SELECT number, at, who, what, undone_at, effects FROM actions ORDER BY number DESC")
        return (Logged._make([*row, msgspec.json.decode(effects, type=Effects)]) for *row, effects in rows)

    def changes(self, of: int | str) -> list[SegmentChange]:
        """Return the changes of the action with this number, or in the recording with this name, the latest first."""
        column = "action" if isinstance(of, int) else "recording"
        rows = self._db.execute(f"SELECT before, after FROM decisions WHERE {column} = ? ORDER BY number DESC", (of,))
        return [(_decode(before), _decode(after)) for before, after in rows]

    def earlier_states(self, ids: Container[str]) -> dict[str, list[Segment]]:
        """Return what some segments were before each action that changed them and still stands, the oldest first."""
        found = defaultdict[str, list[Segment]](list)
        for before in self._db.column(
            "SELECT before FROM decisions JOIN actions ON action = actions.number WHERE undone_at IS NULL "
            "ORDER BY decisions.number"
        ):
            for segment in _decode(before):
                if segment.id in ids:
                    found[segment.id].append(segment)
        return found

    def changed_recordings(self) -> list[str]:
        return self._db.column("SELECT DISTINCT recording FROM decisions")

    def restore_facts(self, action: Logged) -> list[str]:
        """Put back the facts that an action has set, and return the names of those that had changed again since."""
        facts, changed = Facts(self._db, self._folder), []
        for key, (before, after) in action.effects.facts.items():
            changed += [key] * (facts.find(fact := Fact(key, object)) != after)
            facts[fact] = before
        return changed

    def mark_undone(self, number: int, check: Check) -> None:
        """Mark an action, and forget the audit's verdicts and the applied files that came with it."""
        self._db.execute("DELETE FROM exported WHERE action = ?", (number,))
        self._db.execute(
            "UPDATE actions SET undone_by = ?, undone_at = ? WHERE number = ?", (check.by, check.at, number)
        )
        undone = "SELECT number FROM actions WHERE undone_at NOT NULL"  # an earlier sample may just have come back
        self._db.execute(f"UPDATE audit SET is_wrong = NULL, action = NULL WHERE action IN ({undone})")

    def forget_metadata(self, recording: str) -> None:
        """Delete a recording's metadata from the actions that have set it."""
        for action in list(self.actions()):
            kept = [change for change in action.effects.recordings if change[:2] != (recording, "metadata")]
            if kept != action.effects.recordings:
                self.finish(action.number, replace(action.effects, recordings=kept))
