"""What the review page can ask for: a method for each request, which takes its body."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from corpus_tools.editing.actions import Conflict, signature, undo_action, version_of
from corpus_tools.editing.realign import Realigner
from corpus_tools.review import audit, pronouncing
from corpus_tools.review.changes import changes_between, repair_of
from corpus_tools.review.edits import Edit, Seconds, apply_edit
from corpus_tools.review.merges import likely_merges
from corpus_tools.speakers import rename
from corpus_tools.store.database import Store
from corpus_tools.store.listing import Filters, row_of
from corpus_tools.store.recordings import clip_of
from schemas.marks import MEANINGS
from schemas.progress import Progress
from schemas.records import CAUSES, Segment

AROUND = 30.0  # seconds on each side of a segment in which its neighbours are shown
MOST_CHOICES = 2000  # recordings or speakers that a filter offers; any other can be typed
LONGEST_AUDIO = 600  # seconds in one answer
Size = Annotated[int, Meta(ge=1, le=1_000_000_000)]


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


class Undoing(Struct):
    action: Size


class Naming(Struct):
    speaker: str
    name: str


class Pronouncing(Struct):
    word: str
    variants: list[str] = []


class Drawing(Struct):
    size: Size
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
    return {"action": action, "rows": [row_of(segment) for segment in after], "gone": sorted(gone)}


def item_of(store: Store, segment: Segment) -> dict[str, object]:
    """Return a segment with its neighbours and all else that the page shows of it."""
    near = store.segments.overlapping(segment.recording, segment.start - AROUND, segment.end + AROUND)
    others = [other for other in near if other.id != segment.id]
    return {
        "segment": segment,
        "version": version_of(segment),
        "split": store.listing.split_of(segment.id),
        "changes": changes_between(segment.text, segment.suggestion) if segment.suggestion else [],
        "repair": repair_of(segment, store.language) if segment.origin == "repaired" else [],
        "seconds": store.recordings.require(segment.recording).seconds,
        "before": [other for other in others if other.start < segment.start][-2:],
        "after": [other for other in others if other.start >= segment.start][:2],
    }


def overview(store: Store) -> dict[str, object]:
    return {
        "name": store.folder.resolve().name,
        "language": store.settings.lang,
        "causes": CAUSES,
        "marks": MEANINGS,
        "recordings": [name for name, recording in store.recordings.all().items() if recording.seconds][:MOST_CHOICES],
        "speakers": store.segments.speakers(MOST_CHOICES),
        "audit": store.audit.result(),
    }


class ReviewApi:
    """The requests of the review page, by name, each with the type of its body."""

    def __init__(self, corpus: Path, who: str | None, device: str | None) -> None:
        self.corpus, self.who, self.realigner, self.counted = corpus, who, Realigner(device), _Counted()
        self.requests: dict[str, tuple[type, Callable[[Store, Any], object]]] = {
            "overview": (Nothing, lambda store, _: overview(store) | {"who": signature(who).by}),
            "list": (Filters, lambda store, asked: store.listing.page(asked, store.language)),
            "repairs": (Nothing, lambda store, _: list(audit.verdicts_on_repairs(store).values())),
            "item": (Place, self.item),
            "audio": (Place, self.audio),
            "edit": (Editing, self.edit),
            "undo": (Undoing, self.undo),
            "rename": (
                Naming,
                lambda store, asked: {"action": rename(store, asked.speaker, asked.name, signature(who))},
            ),
            "merges": (Nothing, lambda _, __: [pair._asdict() for pair in likely_merges(corpus)]),
            "word": (Pronouncing, lambda store, asked: pronouncing.entry_of(store, asked.word)),
            "pronounce": (Pronouncing, self.pronounce),
            "progress": (Nothing, lambda _, __: self.counted.state),
            "draw": (Drawing, lambda store, asked: audit.draw(store, asked.size, asked.afresh, signature(who))),
        }

    def item(self, store: Store, place: Place) -> object:
        """Return a segment, or, if a build or another tab has replaced it, the one that now has most of its time."""
        with store.transaction(write=False):
            segment = store.segments.get(place.id) or max(
                store.segments.overlapping(place.recording, place.start, place.end),
                key=lambda other: min(other.end, place.end) - max(other.start, place.start),
                default=None,
            )
            if not segment:
                raise Conflict("This segment is no longer in the corpus. Press q to load the list again.")
            return item_of(store, segment)

    def audio(self, store: Store, place: Place) -> bytes:
        """Return a part of a recording as 16-bit samples at 16 kHz."""
        end = min(max(place.end, place.start), place.start + LONGEST_AUDIO)
        return (
            clip_of(store.folder, store.recordings.require(place.recording), place.start, end).astype("<i2").tobytes()
        )

    def edit(self, store: Store, asked: Editing) -> object:
        old = store.segments.get(asked.id)
        if not old or version_of(old) != asked.version:
            raise Conflict.about(old)
        done = apply_edit(store, old, asked.edit, signature(self.who), self.realigner)
        return _changed(*done) | {"audit": store.audit.result()}

    def undo(self, store: Store, asked: Undoing) -> object:
        what, gone, back = undo_action(store, asked.action, signature(self.who))
        return _changed(None, gone, back) | {"what": what, "audit": store.audit.result()}

    def pronounce(self, store: Store, asked: Pronouncing) -> object:
        check = signature(self.who)
        action, changed = pronouncing.pronounce_as(
            store, asked.word, asked.variants, check, self.realigner, self.counted
        )
        return {"action": action, "changed": changed}
