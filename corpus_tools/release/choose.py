"""Choosing what goes into a release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotation.audio.airings import runs_of
from corpus_tools.editing.airings import Airing, Overrulings, airing_of, repeated
from corpus_tools.editing.names import speaker_finder
from corpus_tools.query import metadata_lookup
from corpus_tools.release.splits import HELD_SPLITS, REPEATED, SAME_VOICE, TRAINING_ONLY, Assignment, SplitItem, assign
from corpus_tools.release.voices import SpeakerVoices, needs_voices
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, HELD_GROUPS
from corpus_tools.store.recordings import Recording
from corpus_tools.store.releases import SplitScheme
from schemas.errors import CorpusError, UsageError
from schemas.marks import spoken_words
from schemas.release import OWN_COLUMNS, SPLITS, Split
from schemas.selection import Selection
from schemas.tables import read_table

FILTERED = "left out by a filter"


@dataclass(frozen=True)
class ReleaseOptions:
    """The settings of a release. Those of the splits and the filters hold from the last one, unless given."""

    version: str | None = None
    split: str | None = None  # speaker, recording, random or a metadata field; None is as before, or by speaker
    split_file: Path | None = None
    sizes: Mapping[Split, float] = field(default_factory=dict)  # a share below 1, or a number of sentences
    test_speakers: Sequence[str] = ()
    dev_speakers: Sequence[str] = ()
    allow_shared_text: bool = False
    resplit: bool = False
    checked: Sequence[Split] = ()  # splits in which a person must have checked every segment
    selection: Selection | None = None  # None is as before
    metadata: Path | None = None
    audio: bool = True
    lexicon_only: bool = False
    archive: bool = False
    speaker_names: bool = False  # show names in place of ids


Options = ReleaseOptions  # its name in version 0.1


def _given_in_file(path: Path, lang: str) -> dict[str, Split]:
    given: dict[str, Split] = {}
    for row in read_table(path, {"split": ("set", "subset"), "id": ("segment",)}, ("split",), lang):
        name = {"valid": "dev", "validation": "dev", "training": "train"}.get(
            said := row.cells.get("split", "").lower(), said
        )
        split = next((split for split in SPLITS if split == name), None)
        key = next(
            (f"{column}:{row.cells[column]}" for column in ("id", "recording", "speaker") if row.cells.get(column)),
            None,
        )
        if not split or not key:
            raise CorpusError(f"{row.place}: a row needs an id, recording or speaker, and a split: train, dev or test.")
        if given.setdefault(key, split) != split:
            raise CorpusError(
                f"{row.place}: an earlier row puts {key.partition(':')[2]} in {given[key]}. Keep one of them."
            )
    return given


def scheme_for(store: Store, options: ReleaseOptions, last: SplitScheme | None) -> SplitScheme:
    """Return the way to split a release. That of the last one holds, unless it is given up on purpose."""
    by = "file" if options.split_file else options.split
    given = _given_in_file(options.split_file, store.language.two_letters) if options.split_file else {}
    present = speaker_finder(store)
    dev, test = ({present(name) for name in names} for names in (options.dev_speakers, options.test_speakers))
    if both := dev & test:
        raise UsageError(f"{min(both)} is named for both dev and test. Choose one.")
    given |= {f"speaker:{name}": "dev" for name in sorted(dev)}
    given |= {f"speaker:{name}": "test" for name in sorted(test)}
    for key in given:
        column, _, name = key.partition(":")
        if not store.segments.has(column, name):
            raise UsageError(f"The corpus has no {column} {name}. `corpus segments {store.folder}` shows what it has.")
    if by == "file" and not options.split_file and (not last or options.resplit):
        raise UsageError("--split file: give the table of splits with --split-file.")
    if by in OWN_COLUMNS:
        raise UsageError(f"--split {by}: not a field to group by. For a table of splits, use --split-file.")
    if not all(0 <= size < 1e9 for size in options.sizes.values()):
        raise UsageError("A size is a share, such as 0.2, or a number of sentences.")
    if options.sizes and sum(size for size in options.sizes.values() if size < 1) > 1 + 1e-9:
        raise UsageError("The shares of train, dev and test come to more than 1.")
    if last is None or options.resplit:
        return SplitScheme(by or "speaker", options.sizes, given, options.allow_shared_text)
    sizes = {**last.sizes, **options.sizes}  # another cap on train moves no segment
    differs = (by or last.by) != last.by or any(sizes.get(split) != last.sizes.get(split) for split in HELD_SPLITS)
    speakers = {key[8:]: split for key, split in last.given.items() if key.startswith("speaker:")}
    named = {f"speaker:{present(name)}": split for name, split in speakers.items()}
    if differs or (by != "file" and any(named.get(key) != split for key, split in given.items())):
        raise UsageError(
            f"The splits were fixed (by {last.by}) at the first release, and a segment keeps its split. "
            "Leave the split options out; or pass --resplit to draw them again, as a new major version."
        )
    allowed = options.allow_shared_text or last.allow_shared_text
    return replace(last, sizes=sizes, given=given if by == "file" else last.given, allow_shared_text=allowed)


def require_consistent(store: Store, scheme: SplitScheme, earlier: Mapping[str, Split], path: Path) -> None:
    """Refuse a split file that gives one segment two splits, or another than it was released in or reserved for."""
    reserved = _reserved(store.recordings.all())
    for segment in store.segments.select("accepted"):
        keys = (f"id:{segment.id}", f"recording:{segment.recording}", f"speaker:{segment.speaker}")
        said = {scheme.given[key]: f"its {key.partition(':')[0]}" for key in keys if key in scheme.given}
        fixed = {earlier.get(segment.id): "an earlier release", reserved.get(keys[1]): "`corpus reserve`"}
        if said and len(ways := {split: why for split, why in (fixed | said).items() if split}) > 1:
            where = ", and in ".join(f"{split} by {why}" for split, why in ways.items())
            raise CorpusError(
                f"{path}: {segment.id} is in {where}. Correct the file; --resplit frees released segments."
            )


def _frozen(store: Store, by: str) -> dict[str, Split]:
    """Return the speakers, or other groups, that have ever been in dev or test, by their present names."""
    renamed = store.facts[ALIASES] if by == "speaker" else {}
    return {
        renamed.get(name, name): split
        for name, split in sorted(store.facts[HELD_GROUPS].items(), key=lambda pair: pair[1])
    }


def _reserved(recordings: Mapping[str, Recording]) -> dict[str, Split]:
    return {f"recording:{r.name}": split for r in recordings.values() for split in SPLITS if r.reserved == split}


def _require_held_splits(
    store: Store, scheme: SplitScheme, assignment: Assignment, earlier: Mapping[str, Split]
) -> None:
    """Refuse a release whose dev or test split would be frozen empty, or left behind, by accident."""
    present = set(assignment.splits.values())
    for split in set(scheme.given.values()) - present - {"train"} if not earlier else ():
        raise CorpusError(f"Nothing is accepted in what is set aside for {split}. Check its segments first.")
    if "train" not in present and SAME_VOICE in assignment.held_out.values():
        raise UsageError(
            "All that is left for training may be by a speaker of dev or test. Name the speakers who are different "
            "people with `corpus speakers --name`, or choose --split recording or --split random."
        )
    if "test" in earlier.values() and "test" not in present:
        raise CorpusError(
            f"{store.folder}: all of the test set is withdrawn or filtered out. Pass --resplit to draw a new one."
        )


def choose(
    store: Store, scheme: SplitScheme, selection: Selection, earlier: Mapping[str, Split], checked: Sequence[str]
) -> Assignment:
    """Give each accepted segment its split, or the reason why it is held out."""
    metadata, items, filtered = metadata_lookup(store, selection), list[SplitItem](), list[SplitItem]()
    airings, overruled, overrulings = dict[str, Airing](), dict[str, str](), Overrulings(store)
    for segment in store.segments.select("accepted"):
        if reason := overrulings.reason(segment):
            overruled[segment.id] = reason
            continue
        speaker = segment.speaker or ""
        fields = metadata(segment) | {"speaker": speaker, "recording": segment.recording, "random": "", "file": ""}
        if scheme.by not in fields:
            others = ", or choose speaker, recording or random" * (not earlier)
            raise UsageError(
                f"--split {scheme.by}: {segment.recording} has no such field. Give it with --metadata{others}."
            )
        words, is_checked = " ".join(spoken_words(segment.text)), bool(segment.checked)
        training_only = TRAINING_ONLY.get(segment.origin) or TRAINING_ONLY.get(segment.reason)
        limits = None if is_checked else training_only, is_checked, fields[scheme.by]
        item = SplitItem(segment.id, segment.recording, speaker, segment.duration, words, *limits)
        (items if selection.admits(segment, fields) else filtered).append(item)
        airings[item.id] = airing_of(store.folder, overrulings.recordings[segment.recording], segment, runs_of)
    scheme = replace(scheme, given=_reserved(store.recordings.all()) | dict(scheme.given))
    first_come = sorted(
        items, key=lambda item: (item.id not in earlier, item.given_by(scheme) in (None, "train"), not item.is_checked)
    )
    repeats = [name for name in repeated(airings[item.id] for item in first_come) if name not in earlier]
    left_out = overruled | dict.fromkeys(repeats, REPEATED) | {item.id: FILTERED for item in filtered}
    frozen = _frozen(store, scheme.by) if earlier else {}
    voices = SpeakerVoices(store) if scheme.by == "speaker" and needs_voices(store) else None
    assignment = assign([item for item in items if item.id not in left_out], scheme, earlier, frozen, voices)
    assignment.held_out.update(left_out)
    if unchecked := [item.id for item in items if assignment.splits.get(item.id) in checked and not item.is_checked]:
        raise CorpusError(
            f"--checked {','.join(checked)}: no person has checked {len(unchecked)} of those segments, such "
            f"as {unchecked[0]}. "
            "Check them first; `corpus reserve` keeps whole recordings for this."
        )
    _require_held_splits(store, scheme, assignment, earlier)
    if not assignment.splits:
        raise CorpusError(f"{store.folder}: no accepted segment to release. `corpus status` says where the audio went.")
    return assignment
