"""Reading a corpus: its segments, and what they say about words."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from corpus_tools.metadata import speaker_metadata
from corpus_tools.store import Store
from g2p.definition import Language
from g2p.language import get_language
from g2p.lexicon.build import Said, Tally
from g2p.lexicon.check import Usage
from schemas.errors import UsageError
from schemas.records import Segment, Word
from schemas.selection import Selection


def pronunciations(store: Store) -> dict[str, list[str]]:
    """Those that a person has typed in review."""
    return store.fact("pronunciations", dict[str, list[str]]) or {}


def language_of(store: Store) -> Language:
    settings = store.settings
    return get_language(settings.lang).with_lexicon(settings.lexicon | pronunciations(store))


def metadata_lookup(store: Store, selection: Selection) -> Callable[[Segment], dict[str, str]]:
    """The fields of a segment's recording and speaker. A selection by a field that nothing has is a slip of the pen."""
    recordings, speakers = store.recordings(), speaker_metadata(store)
    known = {"recording", "speaker"}.union(*(r.metadata for r in recordings.values()), *speakers.values())
    for name, _ in selection.where:
        if name not in known:
            raise UsageError(f"{name}: the corpus has no such field. It has {', '.join(sorted(known))}.")
    return lambda segment: recordings[segment.recording].metadata | speakers.get(segment.speaker or "", {})


def segments(
    corpus: str | Path, status: str = "accepted", selection: Selection | None = None, sample: int | None = None
) -> Iterator[Segment]:
    """In the order of recordings and of time. `status` may be `all`. A `sample` is so many, drawn at random."""
    with Store(Path(corpus)) as store, store.transaction(write=False):
        found = store.segments(status)
        if selection and selection != Selection():
            metadata = metadata_lookup(store, selection)
            found = (segment for segment in found if selection.admits(segment, metadata(segment)))
        if sample:
            drawn = heapq.nsmallest(sample, found, key=lambda _: random.random())
            found = iter(sorted(drawn, key=lambda segment: (segment.recording, segment.start)))
        yield from found


def as_said(words: tuple[Word, ...]) -> list[Said]:
    return [(word.text, " ".join([phone.symbol for phone in word.phones])) for word in words]


def add_to_tally(tally: Tally, corpus: Path) -> Tally:
    """The accepted segments, in the pronunciations that were heard."""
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
