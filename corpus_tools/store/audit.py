"""The sample of an audit, the verdicts on it, and the error rate that they give."""

from collections.abc import Sequence

from msgspec import Struct

from corpus_tools.store.connection import Table
from corpus_tools.store.facts import AUDIT_DRAWN, Facts

AuditRow = tuple[int, str, int | None, int | None]  # its place, the segment, whether it is wrong, and by which action


class Audit(Struct, frozen=True):
    date: str  # on which the sample was first drawn
    population: int  # accepted segments then
    waiting: int
    checked: int
    wrong: int
    rate: float  # percentages
    low: float
    high: float

    @property
    def sentence(self) -> str:
        return (
            f"A person listened to {self.checked:,} segments drawn at random from the {self.population:,} that were "
            f"accepted on {self.date}, and found {self.wrong:,} wrong: {self.rate:.1f}% (95% Wilson interval "
            f"{self.low:.1f} to {self.high:.1f}%)."
        )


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
        return self._db.execute("SELECT * FROM audit ORDER BY place").fetchall()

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

    def give_verdict(self, action: int, segment_id: str, is_wrong: bool) -> None:
        """Count a segment if it is in the sample. One that was found wrong stays so, also when it is corrected."""
        self._db.execute(
            "UPDATE audit SET is_wrong = ?1, action = ?2 WHERE id = ?3 AND coalesce(is_wrong, -1) < ?1",
            (is_wrong, action, segment_id),
        )
