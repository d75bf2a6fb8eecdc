"""What the review page can ask for: a method for each request, which takes its body."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from corpus_tools.clips import clip_of
from corpus_tools.decisions import Conflict, signature, undo_action, version_of
from corpus_tools.review import audit, listing, pronouncing
from corpus_tools.review.edits import Edit, Seconds, carry_out
from corpus_tools.review.realign import Realigner
from corpus_tools.speakers import rename
from corpus_tools.store import Store
from schemas.progress import Progress
from schemas.records import Segment

LONGEST_AUDIO = 600  # seconds in one answer
Count = Annotated[int, Meta(ge=1, le=1_000_000_000)]


class Nothing(Struct):
    pass


class Place(Struct):
    """A segment, and where to look if it is gone."""

    id: str
    recording: str = ""
    start: Seconds = 0
    end: Seconds = 0


class Editing(Struct):
    id: str
    version: str
    edit: Edit
    auditing: bool = False


class Undoing(Struct):
    action: Count | None = None


class Renaming(Struct):
    speaker: str
    name: str


class Word(Struct):
    word: str
    variants: list[str] = []


class Drawing(Struct):
    size: Count
    afresh: bool = False


class _Counted(Progress):
    def __init__(self) -> None:
        self.stage("")

    def stage(self, name: str, total: float | None = None, quiet: bool = False) -> None:
        self.state: dict[str, Any] = {"name": name, "total": total, "done": 0}

    def advance(self, amount: float = 1) -> None:
        self.state["done"] += amount


def _changed(action: int | None, before: list[Segment], after: list[Segment]) -> dict[str, object]:
    gone = {segment.id for segment in before} - {segment.id for segment in after}
    return {"action": action, "rows": [listing.row_of(segment) for segment in after], "gone": sorted(gone)}


class Desk:
    def __init__(self, corpus: Path, who: str | None, device: str | None) -> None:
        self.corpus, self.who, self.realigner, self.counted = corpus, who, Realigner(device), _Counted()
        self.requests: dict[str, tuple[type, Callable[[Store, Any], object]]] = {
            "overview": (Nothing, lambda store, _: listing.overview(store) | {"who": signature(who).by}),
            "list": (listing.Filters, listing.listed),
            "item": (Place, self.item),
            "audio": (Place, self.audio),
            "edit": (Editing, self.edit),
            "undo": (Undoing, self.undo),
            "rename": (
                Renaming,
                lambda store, asked: {"action": rename(store, asked.speaker, asked.name, signature(who))},
            ),
            "word": (Word, lambda store, asked: pronouncing.entry_of(store, asked.word)),
            "pronounce": (Word, self.pronounce),
            "progress": (Nothing, lambda _, __: self.counted.state),
            "draw": (Drawing, lambda store, asked: audit.draw(store, asked.size, asked.afresh)),
        }

    def item(self, store: Store, place: Place) -> object:
        """Of a segment that a build or another tab has replaced, the one that now has most of its time."""
        with store.transaction(write=False):
            segment = store.segment(place.id) or max(
                store.overlapping(place.recording, place.start, place.end),
                key=lambda other: min(other.end, place.end) - max(other.start, place.start),
                default=None,
            )
            if not segment:
                raise Conflict(f"{place.id}: this segment is no longer in the corpus.")
            return listing.item_of(store, segment)

    def audio(self, store: Store, place: Place) -> bytes:
        """16-bit samples at 16 kHz."""
        end = min(max(place.end, place.start), place.start + LONGEST_AUDIO)
        return clip_of(store.folder, store.require_recording(place.recording), place.start, end).astype("<i2").tobytes()

    def edit(self, store: Store, asked: Editing) -> object:
        old = store.segment(asked.id)
        if not old or version_of(old) != asked.version:
            raise Conflict.about(old)
        done = carry_out(store, old, asked.edit, signature(self.who), self.realigner, asked.auditing)
        return _changed(*done) | {"audit": audit.audit_of(store)}

    def undo(self, store: Store, asked: Undoing) -> object:
        what, gone, back = undo_action(store, asked.action, signature(self.who))
        return _changed(None, gone, back) | {"what": what, "audit": audit.audit_of(store)}

    def pronounce(self, store: Store, asked: Word) -> object:
        check = signature(self.who)
        action, changed = pronouncing.pronounce_as(
            store, asked.word, asked.variants, check, self.realigner, self.counted
        )
        return {"action": action, "changed": changed}
