"""The functions behind `corpus history` and `corpus reserve`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from corpus_tools.editing.actions import acting, require_unreleased, signature, undo_action
from corpus_tools.editing.status import held_for_review
from corpus_tools.store.database import Store
from schemas.arguments import Count, StrPath, checked


class LogRow(NamedTuple):
    number: int
    at: str
    who: str
    what: str
    undone_at: str | None
    segments: list[str]


@checked
def history(corpus: StrPath) -> Iterator[LogRow]:
    """Return all that people have done to a corpus, the oldest first."""
    with Store(corpus) as store, store.transaction(write=False):
        return reversed([
            LogRow(*one[:5], [s.id for before, after in store.log.changes(one.number) for s in after or before])
            for one in store.log.actions()
        ])  # fmt: skip


@checked
def undo(corpus: StrPath, number: Count | None = None, who: str | None = None) -> str:
    """Take back the action of that number, or else the last one of `who`, and return what it was."""
    with Store(corpus) as store:
        return undo_action(store, number, signature(who))[0]


@checked
def reserve(corpus: StrPath, recording: str, split: Literal["dev", "test"], who: str | None = None) -> None:
    """Keep a whole recording for dev or test. All its speech goes to review, and only a person accepts any of it."""
    with Store(corpus) as store, acting(store, f"reserve {recording} for {split}", signature(who)) as action:
        action.set_field(store.recordings.require(recording), "reserved", split)
        require_unreleased(store, recording)
        action.change_each(store.segments.select("accepted", recording), lambda old: held_for_review(old, split))
