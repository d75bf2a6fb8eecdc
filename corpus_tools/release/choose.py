"""Choosing what goes into a release."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from annotation.acoustics.media import read_flac
from corpus_tools.query import metadata_lookup
from corpus_tools.release.fingerprints import envelope, is_same_audio
from corpus_tools.release.splits import REPEATED, Assignment, Item, Scheme, assign
from corpus_tools.speakers import aliases
from corpus_tools.store import Recording, Store, audio_path
from schemas.clock import Span, samples
from schemas.errors import CorpusError, UsageError
from schemas.marks import spoken_words
from schemas.release import SPLITS, Split
from schemas.selection import Selection
from schemas.tables import read_table

FILTERED = "left out by a filter"
RUN = 4  # words; segments that share a run this long, or their whole text, are compared by ear
NEIGHBOURS = 8  # of the earlier segments with such a run, those nearest in its length are compared


@dataclass(frozen=True)
class Options:
    version: str | None = None
    split: str | None = None  # speaker, recording, random or a metadata field; None is as before, or by speaker
    split_file: Path | None = None
    sizes: Mapping[Split, float] = field(default_factory=dict)
    test_speakers: Sequence[str] = ()
    dev_speakers: Sequence[str] = ()
    allow_shared_text: bool = False
    resplit: bool = False
    checked: Sequence[str] = ()  # splits in which a person must have checked every segment
    selection: Selection | None = None  # None is as before
    metadata: Path | None = None
    audio: bool = True
    lexicon_only: bool = False
    archive: bool = False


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
        given[key] = split
    return given


def scheme_for(store: Store, options: Options, last: Scheme | None) -> Scheme:
    """The last release's way of splitting holds, unless it is given up on purpose."""
    by = "file" if options.split_file else options.split
    given = _given_in_file(options.split_file, store.settings.lang) if options.split_file else {}
    renamed = aliases(store)
    given |= {f"speaker:{renamed.get(name, name)}": "dev" for name in options.dev_speakers}
    given |= {f"speaker:{renamed.get(name, name)}": "test" for name in options.test_speakers}
    for key in given:
        column, _, name = key.partition(":")
        if not store.db.execute(f"SELECT 1 FROM segments WHERE {column} = ?", (name,)).fetchone():
            raise UsageError(f"The corpus has no {column} {name}. `corpus segments {store.folder}` shows what it has.")
    if options.sizes and sum(size for size in options.sizes.values() if size < 1) > 1 + 1e-9:
        raise UsageError("The shares of train, dev and test come to more than 1.")
    if last is None or options.resplit:
        return Scheme(by or "speaker", options.sizes, given, options.allow_shared_text)
    differs = (by or last.by) != last.by or (options.sizes or last.sizes) != last.sizes
    named = {
        f"speaker:{renamed.get(key[8:], key[8:])}": split
        for key, split in last.given.items()
        if key.startswith("speaker:")
    }
    if differs or (by != "file" and any(named.get(key) != split for key, split in given.items())):
        raise UsageError(
            f"The splits were fixed (by {last.by}) at the first release, and a segment keeps its split. "
            "Leave the split options out; or pass --resplit to draw them again, as a new major version."
        )
    return replace(
        last,
        given=given if by == "file" else last.given,
        allow_shared_text=options.allow_shared_text or last.allow_shared_text,
    )


def _repeats(
    store: Store, items: Sequence[Item], spans: Mapping[str, Span], runs: Mapping[str, list[tuple[int, float]]]
) -> set[str]:
    """The ids of the items whose audio an earlier one has too."""
    recordings = store.recordings()

    @cache
    def sound(name: str, recording: str) -> bytes:
        return envelope(read_flac(audio_path(store.folder, recordings[recording].sha256), spans[name]))

    seen: dict[int, list[tuple[float, Item]]] = defaultdict(list)
    repeated = set()
    for item in items:
        near = {
            other.id: other
            for run, seconds in runs[item.id]
            for gap, other in sorted(
                ((abs(length - seconds), other) for length, other in seen[run][-200:]), key=lambda p: p[0]
            )[:NEIGHBOURS]
            if gap < 0.09
        }
        if any(
            is_same_audio(sound(item.id, item.recording), sound(other.id, other.recording)) for other in near.values()
        ):
            repeated.add(item.id)
        else:
            for run, seconds in runs[item.id]:
                seen[run].append((seconds, item))
    return repeated


def _reserved(recordings: Mapping[str, Recording]) -> dict[str, Split]:
    return {f"recording:{r.name}": split for r in recordings.values() for split in SPLITS if r.reserved == split}


def choose(
    store: Store, scheme: Scheme, selection: Selection, earlier: Mapping[str, Split], checked: Sequence[str]
) -> Assignment:
    """For each accepted segment, its split or the reason why it is held out."""
    metadata, items, filtered = metadata_lookup(store, selection), list[Item](), list[Item]()
    spans, runs = dict[str, Span](), dict[str, list[tuple[int, float]]]()
    for segment in store.segments("accepted"):
        speaker, words = segment.speaker or "", segment.words
        fields = metadata(segment) | {"speaker": speaker, "recording": segment.recording, "random": "", "file": ""}
        if scheme.by not in fields:
            raise UsageError(
                f"--split {scheme.by}: {segment.recording} has no such field. Choose speaker, recording or random."
            )
        is_draft = segment.origin == "draft" and not segment.checked
        item = Item(
            segment.id,
            segment.recording,
            speaker,
            segment.duration,
            " ".join(spoken_words(segment.text)),
            is_draft,
            bool(segment.checked),
            fields[scheme.by],
        )
        (items if selection.admits(segment, fields) else filtered).append(item)
        spans[item.id] = Span(samples(segment.start), samples(segment.end))
        ends = [words[:RUN], words[-RUN:]] if len(words) > RUN else [words]
        runs[item.id] = [(hash(tuple(w.text for w in run)), run[-1].start - run[0].start) for run in ends if run]
    scheme = replace(scheme, given=_reserved(store.recordings()) | dict(scheme.given))
    first_come = sorted(
        items, key=lambda item: (item.id not in earlier, scheme.given_for(item) in (None, "train"), not item.is_checked)
    )
    repeated = _repeats(store, first_come, spans, runs) - earlier.keys()
    frozen: dict[str, Split] = {}
    if scheme.by in ("speaker", "recording"):
        rows = store.db.execute(
            f"SELECT DISTINCT {scheme.by}, split FROM segments JOIN splits USING (id) WHERE split != 'train' "
            "ORDER BY split"
        )
        frozen = dict(rows) if earlier else {}
    assignment = assign([item for item in items if item.id not in repeated], scheme, earlier, frozen)
    assignment.held_out.update(dict.fromkeys(repeated, REPEATED) | {item.id: FILTERED for item in filtered})
    if unchecked := [item.id for item in items if assignment.splits.get(item.id) in checked and not item.is_checked]:
        raise CorpusError(
            f"--checked {','.join(checked)}: no person has checked {len(unchecked)} of those segments, such "
            f"as {unchecked[0]}. "
            "Check them first; `corpus reserve` keeps whole recordings for this."
        )
    if not assignment.splits:
        raise CorpusError(f"{store.folder}: no accepted segment to release. `corpus status` says where the audio went.")
    return assignment
