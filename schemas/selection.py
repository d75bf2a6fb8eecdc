"""Choosing segments by their tags, sound quality, speaker and metadata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from schemas.errors import UsageError
from schemas.marks import MARKS
from schemas.records import Cause, Origin, Segment
from schemas.release import Utterance

NO_GROUP = "none"


def as_mark(name: str) -> str:
    """Return the mark for a tag that is given as `music` or `#music#`."""
    if (mark := f"#{name.strip('#').lower()}#") not in MARKS:
        raise UsageError(f"{name}: not a tag. They are {', '.join(mark.strip('#') for mark in MARKS)}.")
    return mark


def is_chosen_by_machine(segment: Segment | Utterance) -> bool:
    """Return whether only the build vouches for a segment, and neither a reviewer nor the makers of an import."""
    return not segment.checked and segment.origin != "import"


def groups_of(segment: Segment | Utterance, metadata: Mapping[str, str]) -> dict[str, Sequence[str]]:
    """Return for each field that segments can be grouped by the groups that a segment is in. Only tags give several."""
    own = {"speaker": segment.speaker, "recording": segment.recording, "origin": segment.origin}
    values = {**metadata, **own, "bandwidth": segment.quality.bandwidth if segment.quality else ""}
    return {name: [value or NO_GROUP] for name, value in values.items()} | {"tag": segment.tags or [NO_GROUP]}


@dataclass(frozen=True)
class Selection:
    """A segment must meet every condition that is given."""

    tags: tuple[str, ...] = ()
    without_tags: tuple[str, ...] = ()
    min_snr: float | None = None
    max_clipping: float | None = None
    bandwidth: Literal["studio", "telephone"] | None = None
    min_confidence: Annotated[float, Meta(le=1)] | None = None
    where: tuple[tuple[str, str], ...] = ()  # `recording`, `speaker` or metadata; any value of a field will do
    causes: tuple[Cause, ...] = ()  # any of them will do
    origins: tuple[Origin, ...] = ()

    def __post_init__(self) -> None:
        for name in (*self.tags, *self.without_tags):
            as_mark(name)

    def admits(self, segment: Segment, metadata: Mapping[str, str]) -> bool:
        quality = segment.quality
        fields = {**metadata, "recording": segment.recording, "speaker": segment.speaker or ""}
        return (
            all(as_mark(tag) in segment.tags for tag in self.tags)
            and not any(as_mark(tag) in segment.tags for tag in self.without_tags)
            and (self.min_snr is None or (quality is not None and quality.snr >= self.min_snr))
            and (self.max_clipping is None or (quality is not None and quality.clipping <= self.max_clipping))
            and (self.bandwidth is None or (quality is not None and quality.bandwidth == self.bandwidth))
            and (self.min_confidence is None or segment.confidence >= self.min_confidence)
            and segment.cause in (self.causes or [segment.cause])
            and segment.origin in (self.origins or [segment.origin])
            and all((name, fields.get(name, "")) in self.where for name, _ in self.where)
        )
