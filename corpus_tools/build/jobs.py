"""Deciding what a build has to do: a job for each recording whose files or settings are new."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from annotation.acoustics.kinds import model_kind
from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import read_embedded, read_transcript
from corpus_tools.build.sources import Source, name_sources, place_of
from corpus_tools.store import Recording, Settings, Store
from g2p.language import get_language
from schemas.errors import CorpusError
from schemas.files import sha256_of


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
    said = cues if imported else [(cue.text, cue.speaker, cue.new_turn) for cue in cues]
    decisive = replace(settings, acoustic_model=model_kind(settings.acoustic_model))
    return hashlib.sha256(msgspec.json.encode([said, decisive], order="sorted")).hexdigest()[:32]


def plan_jobs(store: Store, sources: Sequence[Source], redo: bool, problems: list[str]) -> Iterator[Job]:
    """Adds to `problems` those of the recordings that need no work. `redo` makes a job of every one."""
    known, settings = store.recordings(), store.settings
    removed = {recording.sha256 for recording in known.values() if recording.removed}
    for source in name_sources(sources, known):
        old = known.get(source.name) or Recording(name=source.name, source="")
        if old.removed:
            continue
        cues, problem = _cues(source, settings)
        try:
            stat = source.media.stat()
            unchanged = old.sha256 and (stat.st_size, stat.st_mtime_ns) == (old.size, old.modified)
            digest = old.sha256 if unchanged else sha256_of(source.media) if old.sha256 or removed else ""
        except OSError as error:
            problems.append(f"{source.media}: {error.strerror}.")
            continue
        new = replace(old, source=place_of(source.media), size=stat.st_size, modified=stat.st_mtime_ns)
        new = replace(new, metadata=old.metadata | dict(source.metadata))
        key, has_result = _key(cues, settings, bool(source.utterances)), bool(old.key and not old.problem)
        if digest and digest in removed:
            continue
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
