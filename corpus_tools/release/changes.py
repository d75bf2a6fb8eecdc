"""What changed between two releases, the version number that this calls for, and the changelog."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Struct

from corpus_tools.store.releases import ReleaseEntry, SegmentDigest, Snapshot
from schemas.arguments import StrPath, checked
from schemas.errors import UsageError
from schemas.files import digest_of
from schemas.release import SPLITS, Release, Split, Utterance

Level = Literal["none", "patch", "minor", "major"]
LEVELS: tuple[Level, ...] = ("none", "patch", "minor", "major")
LISTED = 20  # ids in a changelog's line; `corpus diff` has them all


class Change(Struct, frozen=True, omit_defaults=True):
    change: Literal["added", "removed", "corrected", "moved", "word added", "word removed", "word changed"]
    id: str  # of the segment, or the word
    split: Split | None = None
    what: str | None = None  # of a correction: text, audio, phones, speaker or annotation
    old: str | None = None
    new: str | None = None


class Diff(Struct, frozen=True):
    changes: list[Change]
    old_hours: dict[Split, float]
    new_hours: dict[Split, float]

    def of_kind(self, kind: str) -> list[Change]:
        return [change for change in self.changes if change.change == kind]

    @property
    def level(self) -> Level:
        """Major if the test set changes or anything is withdrawn, minor for additions, patch for corrections."""
        is_lexicon = not any(self.new_hours.values())
        withdrawn = self.of_kind("removed") or self.of_kind("moved") or (is_lexicon and self.of_kind("word removed"))
        if withdrawn or any(c.split == "test" and c.what not in ("speaker", "annotation") for c in self.changes):
            return "major"
        if self.of_kind("added") or (is_lexicon and self.of_kind("word added")):
            return "minor"
        return "patch" if self.changes else "none"


def _hash(*values: object) -> str:
    return digest_of(*values)[:16]


def digest_segment(segment: Utterance) -> SegmentDigest:
    audio = _hash(segment.source_sha256, segment.start, segment.end)
    fields = msgspec.structs.asdict(segment) | {"split": "train", "audio": "", "speaker": ""}
    del fields["cased_text"]  # earlier releases lack it, and it follows the other texts
    rest = _hash(fields)
    return SegmentDigest(
        segment.split, segment.duration, segment.text, _hash(segment.monophones), segment.speaker, audio, rest
    )


def lexicon_of(entries: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for word, phones in sorted(entries):
        found.setdefault(word, []).append(phones)
    return found


def _segment_changes(name: str, old: SegmentDigest | None, new: SegmentDigest | None) -> Iterable[Change]:
    if not (old and new):
        either = old or new
        assert either
        yield Change("added" if new else "removed", name, either.split, old=old and old.text, new=new and new.text)
        return
    if old.split != new.split:
        yield Change("moved", name, new.split, old=old.split, new=new.split)
    if old.text != new.text:
        yield Change("corrected", name, new.split, "text", old.text, new.text)
    elif old.audio != new.audio:
        yield Change("corrected", name, new.split, "audio")
    elif old.phones != new.phones:
        yield Change("corrected", name, new.split, "phones")
    elif old.speaker != new.speaker:
        yield Change("corrected", name, new.split, "speaker", old.speaker, new.speaker)
    elif old.rest != new.rest:
        yield Change("corrected", name, new.split, "annotation")


def compare(old: Snapshot, new: Snapshot) -> Diff:
    names = sorted(old.segments.keys() | new.segments.keys())
    changes = [one for name in names for one in _segment_changes(name, old.segments.get(name), new.segments.get(name))]
    for word in sorted(old.lexicon.keys() | new.lexicon.keys()):
        before, after = (", ".join(side.lexicon.get(word, ())) or None for side in (old, new))
        if before != after:
            kind: Any = "word changed" if before and after else "word added" if after else "word removed"
            changes.append(Change(kind, word, old=before, new=after))
    hours = (
        {split: round(sum(m.seconds for m in side.segments.values() if m.split == split) / 3600, 5) for split in SPLITS}
        for side in (old, new)
    )
    return Diff(changes, *hours)


@checked
def diff(old: StrPath, new: StrPath) -> Diff:
    """Return what changed between two releases, and which version number that calls for."""

    def snapshot(release: Release) -> Snapshot:
        lexicon = lexicon_of((row["word"], row["phones"]) for row in release.rows("lexicon"))
        return Snapshot({segment.id: digest_segment(segment) for segment in release}, lexicon)

    return compare(snapshot(Release(old)), snapshot(Release(new)))


def parse_version(version: str) -> tuple[int, ...]:
    if not re.fullmatch(r"(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2}", version, re.ASCII):
        raise UsageError(f"--version {version}: write it as three numbers, such as 1.2.0.")
    return tuple(map(int, version.split(".")))


def next_version(last: str, level: Level, asked: str | None) -> str:
    """Return the smallest version that states the change; or the one asked for, unless it understates it."""
    major, minor, patch = parse_version(last)
    least = [(major, minor, patch), (major, minor, patch + 1), (major, minor + 1, 0), (major + 1, 0, 0)][
        LEVELS.index(level)
    ]
    name = ".".join(map(str, least))
    if asked and parse_version(asked) < least:
        why = {
            "major": "the test set changed or something was withdrawn",
            "minor": "there are additions",
            "patch": "there are corrections",
        }
        since = f"{why[level]} since {last}" if level in why else f"{last} has been released"
        raise UsageError(f"--version {asked} understates the change: {since}. Use {name} or later.")
    return asked or name


def summary(changes: Diff) -> list[str]:
    """Return lines for a changelog."""
    lines = []
    for kind in ("added", "removed", "corrected", "moved"):
        if listed := changes.of_kind(kind):
            counts = ", ".join(f"{n} in {split}" for split in SPLITS if (n := sum(c.split == split for c in listed)))
            names = f": {', '.join(f'`{c.id}`' for c in listed)}" if kind != "added" and len(listed) <= LISTED else ""
            lines.append(f"Segments {kind}: {counts}{names}.")
    words = [f"{n} {kind}" for kind in ("added", "removed", "changed") if (n := len(changes.of_kind(f"word {kind}")))]
    lines += [f"Lexicon words: {', '.join(words)}."] * bool(words)
    before, after = (sum(hours.values()) for hours in (changes.old_hours, changes.new_hours))
    return lines + [f"Hours: {before:.3f} to {after:.3f}."] * (before != after)


def changelog(history: list[ReleaseEntry]) -> str:
    sections = (
        f"\n## {entry.version} ({entry.date})\n\n" + "".join(f"- {line}\n" for line in entry.changelog)
        for entry in reversed(history)
    )
    return "# Changelog\n" + "".join(sections)
