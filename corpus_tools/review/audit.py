"""A random sample of the accepted segments, checked by ear, which gives the corpus's error rate."""

from typing import NamedTuple

from corpus_tools.editing.actions import acting, signature
from corpus_tools.review.changes import as_text, repair_of
from corpus_tools.store.database import Store
from corpus_tools.store.facts import AUDIT_DRAWN
from schemas.arguments import Count, StrPath, checked
from schemas.audit import Audit
from schemas.errors import UsageError
from schemas.marks import spoken_words
from schemas.records import Check

USUAL_SIZE, MOST_GROWTH = 100, 1.1


def draw(store: Store, size: int, afresh: bool, check: Check) -> None:
    """Add so many to the sample. A corpus that has grown by a tenth needs a new one, which speaks for all of it."""
    with acting(store, "draw an audit sample", check) as action:
        accepted = sum(count for status, _, count, _, _ in store.segments.totals() if status == "accepted")
        old, before = store.audit.result(), store.audit.rows()
        if not accepted:
            raise UsageError(f"{store.folder}: nothing is accepted yet, so there is nothing to audit.")
        if old and not afresh and accepted > MOST_GROWTH * old.population:
            raise UsageError(
                f"The corpus has grown from {old.population:,} segments to {accepted:,}. "
                "Start a new audit with `corpus audit --new`, or with G on the page."
            )
        if afresh or not old:
            store.audit.put([])
            action.set_fact(AUDIT_DRAWN, (check.at[:10], accepted))
        store.audit.draw(size)
        action.effects.audit = before, store.audit.rows()


@checked
def audit(corpus: StrPath, size: Count | None = None, afresh: bool = False, who: str | None = None) -> Audit:
    """Return the audit's figures. A sample is drawn if there is none or `afresh`, and `size` adds to one."""
    with Store(corpus) as store:
        if size or afresh or not store.audit.result():
            draw(store, size or USUAL_SIZE, afresh, signature(who))
        found = store.audit.result()
    assert found
    return found


class Repair(NamedTuple):
    """A segment whose text the recogniser has changed."""

    id: str
    changes: str  # as `git diff --word-diff` writes them
    is_wrong: bool | None  # None until a person has checked it


def verdicts_on_repairs(store: Store) -> dict[str, bool]:
    """Return for each repair that a person has checked whether they rejected or corrected it."""
    now = {segment.id: segment for segment in store.segments.repaired(checked=True)}
    return {
        name: now[name].status != "accepted" or spoken_words(now[name].text) != spoken_words(states[0].text)
        for name, states in store.log.earlier_states(now).items()
        if states[0].origin == "repaired"
    }


@checked
def repairs(corpus: StrPath) -> list[Repair]:
    """Return the repairs, each with what it changed in the transcript and a person's verdict on it."""
    with Store(corpus) as store, store.transaction(write=False):
        verdicts, language = verdicts_on_repairs(store), store.language
        return [Repair(s.id, as_text(repair_of(s, language)), verdicts.get(s.id)) for s in store.segments.repaired()]
