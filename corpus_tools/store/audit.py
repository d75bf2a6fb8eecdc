"""The sample of an audit, the verdicts on it, and the error rate that they give."""

from collections.abc import Sequence
from typing import NamedTuple

from corpus_tools.store.connection import Table
from corpus_tools.store.facts import AUDIT_DRAWN, Facts
from schemas.audit import Audit


class AuditRow(NamedTuple):
    place: int
    id: str
    is_wrong: int | None
    action: int | None  # that gave the verdict


class AuditSample(Table):
    def result(self) -> Audit | None:
        """Return the figures so far, or None if no sample has been drawn."""
        if not (drawn := Facts(self._db, self._folder).find(AUDIT_DRAWN)):
            return None
        waiting, checked, wrong = map(int, self._db.execute(
            "SELECT total(is_wrong IS NULL AND id IN (SELECT id FROM segments WHERE segments.id = audit.id)), "
            "count(is_wrong), total(is_wrong) FROM audit"
        ).fetchone())  # fmt: skip
        shares = [0.0, 0.0, 1.0]
        if checked:
            from scipy.stats import binomtest

            shares = [wrong / checked, *binomtest(wrong, checked).proportion_ci(method="wilson")]
        rate, low, high = (round(100 * float(share), 2) for share in shares)
        return Audit(*drawn, waiting, checked, wrong, rate, low, high)

    def rows(self) -> list[AuditRow]:
        return list(map(AuditRow._make, self._db.execute("SELECT * FROM audit ORDER BY place")))

    def put(self, rows: Sequence[AuditRow]) -> None:
        """Replace the whole sample."""
        self._db.execute("DELETE FROM audit")
        self._db.executemany("INSERT INTO audit VALUES (?, ?, ?, ?)", rows)

    def draw(self, size: int) -> None:
        """Add so many accepted segments to the sample, at random."""
        self._db.execute(
            "INSERT INTO audit (id) SELECT id FROM segments INDEXED BY listing "
            "WHERE status = 'accepted' AND id NOT IN (SELECT id FROM audit) ORDER BY random() LIMIT ?",
            (size,),
        )

    def row_of(self, segment_id: str) -> AuditRow | None:
        return next(map(AuditRow._make, self._db.execute("SELECT * FROM audit WHERE id = ?", (segment_id,))), None)

    def give_verdict(self, action: int, segment_id: str, is_wrong: bool) -> None:
        self._db.execute("UPDATE audit SET is_wrong = ?, action = ? WHERE id = ?", (is_wrong, action, segment_id))

    def take_back(self, action: int, earlier: Sequence[AuditRow]) -> None:
        """Put back the verdicts that an action has replaced."""
        rows = ((is_wrong, by, name, action) for _, name, is_wrong, by in reversed(earlier))
        self._db.executemany("UPDATE audit SET is_wrong = ?, action = ? WHERE id = ? AND action = ?", rows)
