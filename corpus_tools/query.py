"""The function behind `corpus segments`, and counting the words of a corpus."""

import dataclasses
import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from pathlib import Path

from corpus_tools.editing.names import speaker_finder
from corpus_tools.editing.reshape import TOUCHING
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import ManifestRow, shared_fields
from g2p.lexicon.build import SpokenWord, Tally
from g2p.lexicon.check import Usage
from schemas.arguments import Count, StrPath, checked
from schemas.errors import UsageError
from schemas.outputs import is_release
from schemas.records import AnyStatus, Segment, Word
from schemas.release import Release
from schemas.selection import Selection


def _overlaps(row: ManifestRow, segment: Segment) -> bool:
    return min(row.end or segment.end, segment.end) - max(row.start or 0, segment.start) > TOUCHING


def _require_fields(selection: Selection, known: Collection[str]) -> None:
    for name, _ in selection.where:
        if name not in known:
            raise UsageError(f"{name}: the corpus has no such field. It has {', '.join(sorted(known))}.")


def metadata_lookup(store: Store, selection: Selection) -> Callable[[Segment], dict[str, str]]:
    """Return a function from a segment to its metadata, and refuse a selection by a field that nothing has."""
    recordings, speakers = store.recordings.all(), store.facts.speaker_metadata()
    rows = {
        (r.name, row.start or 0, min(row.end or r.seconds, r.seconds)): row
        for r in recordings.values()
        for row in r.rows
    }
    columns = (row.fields for recording in recordings.values() for row in recording.rows)
    known = {"recording", "speaker"}.union(*(r.metadata for r in recordings.values()), *speakers.values(), *columns)
    _require_fields(selection, known)

    def fields_of(segment: Segment) -> dict[str, str]:
        recording, row = recordings[segment.recording], rows.get((segment.recording, segment.start, segment.end))
        under = [row] if row else [row for row in recording.rows if _overlaps(row, segment)]
        return shared_fields(under) | recording.metadata | speakers.get(segment.speaker or "", {})

    return fields_of


def by_present_names(store: Store, selection: Selection) -> Selection:
    """Return a selection in which each speaker who was asked for by an id or an earlier name has the present one."""
    if all(name != "speaker" for name, _ in selection.where):
        return selection
    present = speaker_finder(store)
    where = tuple((name, present(value) if name == "speaker" else value) for name, value in selection.where)
    return dataclasses.replace(selection, where=where)


def _released(release: Release, status: AnyStatus, selection: Selection) -> Iterator[Segment]:
    """Yield a release's segments, all of which are accepted, as a corpus has them. Their split is a field."""
    known = (
        {"split", *(name for utterance in release for name in release.metadata(utterance))} if selection.where else ()
    )
    _require_fields(selection, known)
    same = ("id", "recording", "start", "end", "text", "written", "speaker", "confidence", "origin", "tags", "events")
    for one in release if status in ("accepted", "all") else ():
        fields = {name: getattr(one, name) for name in (*same, "quality", "words")}
        segment = Segment(status="accepted", reason=f"in {one.split}", cased=one.cased_text, **fields)
        if selection.admits(segment, release.metadata(one) | {"split": one.split}):
            yield segment


def _selected(corpus: StrPath, status: AnyStatus, selection: Selection) -> Iterator[Segment]:
    if is_release(corpus):
        yield from _released(Release(corpus), status, selection)
        return
    with Store(corpus) as store, store.transaction(write=False):
        selection = by_present_names(store, selection)
        metadata = selection != Selection() and metadata_lookup(store, selection)
        yield from (s for s in store.segments.select(status) if not metadata or selection.admits(s, metadata(s)))


@checked
def segments(
    corpus: StrPath, status: AnyStatus = "accepted", selection: Selection | None = None, sample: Count | None = None
) -> Iterator[Segment]:
    """Stream the segments of a corpus or a release in order, or so many drawn at random."""
    found = _selected(corpus, status, selection or Selection())
    if sample:
        drawn = heapq.nsmallest(sample, found, key=lambda _: random.random())
        return iter(sorted(drawn, key=lambda segment: (segment.recording, segment.start)))
    return chain(list(islice(found, 1)), found)  # reading the first one raises any error now


def as_said(words: tuple[Word, ...]) -> list[SpokenWord]:
    return [(word.text, " ".join([phone.symbol for phone in word.phones])) for word in words]


def add_to_tally(tally: Tally, corpus: Path) -> Tally:
    """Count a corpus's accepted words and phones, in the pronunciations that were heard."""
    for segment in segments(corpus):
        tally.add(as_said(segment.words), heard=True)
    return tally


def usage_of(corpus: Path) -> Usage:
    aligned, heard = Counter[str](), defaultdict[str, list[str]](list)
    for segment in segments(corpus, "all"):
        for word in segment.words if segment.status != "rejected" else ():
            aligned[word.text] += 1
            if word.heard is not None:
                heard[word.text].append(word.heard)
    return Usage(add_to_tally(Tally(), corpus).words, aligned, heard)
