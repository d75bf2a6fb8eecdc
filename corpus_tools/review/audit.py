"""A random sample of the accepted segments, checked by ear, which gives the corpus's error rate."""

import math
from pathlib import Path

from msgspec import Struct

from corpus_tools.decisions import Action, signature
from corpus_tools.store import Store
from schemas.errors import UsageError

USUAL_SIZE = 100
Z = 1.959964  # for 95%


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


def wilson(wrong: int, checked: int) -> tuple[float, float]:
    if not checked:
        return 0.0, 1.0
    spread = Z * math.sqrt(wrong * (checked - wrong) / checked + Z**2 / 4)
    low, high = ((wrong + Z**2 / 2 + sign * spread) / (checked + Z**2) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def audit_of(store: Store) -> Audit | None:
    if not (drawn := store.fact("audit", tuple[str, int])):
        return None
    waiting, checked, wrong = store.db.execute(
        "SELECT total(is_wrong IS NULL AND id IN (SELECT id FROM segments WHERE segments.id = audit.id)), "
        "count(is_wrong), total(is_wrong) FROM audit"
    ).fetchone()
    shares = (wrong / max(checked, 1), *wilson(wrong, checked))
    return Audit(*drawn, int(waiting), checked, int(wrong), *(round(100 * share, 2) for share in shares))  # type: ignore[call-arg]


def draw(store: Store, size: int, afresh: bool = False) -> None:
    """Add so many to the sample. A corpus that has grown by a tenth needs a new one, which speaks for all of it."""
    with store.transaction():
        (accepted,) = store.db.execute("SELECT count(*) FROM segments WHERE status = 'accepted'").fetchone()
        old = audit_of(store)
        if not accepted:
            raise UsageError(f"{store.folder}: nothing is accepted yet, so there is nothing to audit.")
        if old and not afresh and accepted > 1.1 * old.population:
            raise UsageError(
                f"The corpus has grown from {old.population:,} segments to {accepted:,}. Start a new audit."
            )
        if afresh or not old:
            store.db.execute("DELETE FROM audit")
            store.set_fact("audit", (signature("-").at[:10], accepted))
        store.db.execute(
            "INSERT INTO audit (id) SELECT id FROM segments INDEXED BY listing "
            "WHERE status = 'accepted' AND id NOT IN (SELECT id FROM audit) ORDER BY random() LIMIT ?",
            (size,),
        )


def give_verdict(action: Action, segment_id: str, is_wrong: bool) -> None:
    """A segment that was found wrong stays so in the count, also when it has been corrected."""
    action.store.db.execute(
        "UPDATE audit SET is_wrong = ?1, action = ?2 WHERE id = ?3 AND coalesce(is_wrong, -1) < ?1",
        (is_wrong, action.number, segment_id),
    )


def audit(corpus: str | Path, size: int | None = None, afresh: bool = False) -> Audit:
    """The figures so far. A sample is drawn if there is none or `afresh`, and `size` adds to one."""
    with Store(Path(corpus)) as store:
        if size or afresh or not audit_of(store):
            draw(store, size or USUAL_SIZE, afresh)
        found = audit_of(store)
    assert found
    return found
