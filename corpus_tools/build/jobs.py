"""Deciding what a build has to do: a job for each recording whose files or settings are new."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import msgspec
from msgspec.structs import replace

from annotation.acoustics.kinds import model_kind
from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import read_embedded, read_transcript
from corpus_tools.build.kept import kept_segments
from corpus_tools.build.sources import Source, name_sources, place_of
from corpus_tools.store import Recording, Settings, Store
from g2p.language import get_language
from schemas.errors import CorpusError
from schemas.files import digest_of, sha256_of


@dataclass(frozen=True)
class Job:
    source: Source
    recording: Recording  # as it will be stored; its hash is empty until the media has been read
    cues: Sequence[Cue]
    has_result: bool  # an earlier build of it went well, and a bad file must not take its place


def _cues(source: Source, settings: Settings) -> tuple[Sequence[Cue], str | None]:
    """What is said, and why there is nothing if so."""
    if source.utterances:
        return source.utterances, None
    try:
        if source.transcript:
            return read_transcript(source.transcript, settings.lang).cues, None
        if inside := read_embedded(source.media, get_language(settings.lang).tags):
            return inside.cues, None
        remedy = f"Put {source.media.stem}.srt, .vtt or .txt beside it, or pass --draft to have one written"
        problem = f"{source.media}: no transcript. {remedy}."
    except CorpusError as error:
        problem = str(error)
    return [], None if settings.draft and not source.transcript else problem


def _key(cues: Sequence[Cue], settings: Settings, imported: bool) -> str:
    """Subtitle times play no part in a build, and neither does where the encoder is kept."""
    said = (
        sorted(cues, key=lambda cue: cue.start or 0)
        if imported
        else [(cue.text, cue.speaker, cue.new_turn) for cue in cues]
    )
    decisive = replace(settings, acoustic_model=model_kind(settings.acoustic_model))
    return digest_of(said, decisive)[:32]


def _with_earlier(cues: Sequence[Cue], earlier: Sequence[Cue]) -> list[Cue]:
    """A second manifest for one audio file adds to the first. It replaces only the utterances that it overlaps."""

    def overlap(one: Cue, other: Cue) -> bool:
        return (one.start or 0) < (other.end or math.inf) and (other.start or 0) < (one.end or math.inf)

    same = {cue[1:3] for cue in cues}
    others = [old for old in earlier if old[1:3] not in same and not any(overlap(old, cue) for cue in cues)]
    return sorted([*others, *cues], key=lambda cue: cue.start or 0)


def _is_another(store: Store, old: Recording, source: Source, digest: str, cues: Sequence[Cue]) -> bool:
    """Whether what now lies at a recording's path must not take its place, since that would lose work or audio.

    A new copy of the same programme, which the same transcript shows, may: unless it was checked or released.
    """
    if not old.sha256:
        return False
    if digest == old.sha256:
        return old.imported != bool(source.utterances) and not old.problem
    same_text = cues and [cue.text for cue in cues] == [cue.text for cue in stored_cues(store, old.name)]
    return old.removed or not same_text or bool(kept_segments(store, old.name))


def stored_cues(store: Store, name: str) -> list[Cue]:
    return msgspec.json.decode(store.transcript(name) or b"[]", type=list[Cue])


def plan_jobs(store: Store, sources: Sequence[Source], redo: bool, problems: list[str]) -> Iterator[Job]:
    """Adds to `problems` those of the recordings that need no work. `redo` makes a job of every one."""
    known, settings = store.recordings(), store.settings
    removed, named = {r.sha256 for r in known.values() if r.removed}, name_sources(sources, known)
    taken = {*known, *(source.name for source in named)}
    for source in named:
        old = known.get(source.name) or Recording(name=source.name, source="")
        try:
            stat = source.media.stat()
            unchanged = old.sha256 and (stat.st_size, stat.st_mtime_ns) == (old.size, old.modified)
            digest = old.sha256 if unchanged else sha256_of(source.media) if old.sha256 or removed else ""
        except OSError as error:
            problems.append(f"{source.media}: {error.strerror}.")
            continue
        if digest and digest in removed:
            continue
        cues, problem = _cues(source, settings)
        if _is_another(store, old, source, digest, cues):
            store.put_recording(replace(old, source=""))
            taken.add(name := next(name for n in count(2) if (name := f"{old.name} ({n})") not in taken))
            source, old = dataclasses.replace(source, name=name), Recording(name=name, source="")
            store.put_recording(replace(old, source=place_of(source.media)))  # its name, should the build be killed
        elif source.utterances and old.imported:
            cues = _with_earlier(cues, stored_cues(store, old.name))
        new = replace(old, source=place_of(source.media), size=stat.st_size, modified=stat.st_mtime_ns)
        new = replace(new, metadata=dict(source.metadata) | old.metadata)
        key, has_result = _key(cues, settings, bool(source.utterances)), bool(old.key and not old.problem)
        if has_result and problem:
            problems.append(f"{problem} What was built before is kept.")
        elif digest and (digest, key) == (old.sha256, old.key) and not redo:
            new = replace(new, problem=problem or new.problem)
            problems += filter(None, [new.problem])
            if new != old:
                store.put_recording(new)
        else:
            yield Job(
                source,
                replace(new, sha256=digest, key=key, imported=bool(source.utterances), problem=problem),
                cues,
                has_result,
            )
