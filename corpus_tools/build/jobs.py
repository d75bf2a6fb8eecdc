"""Deciding what a build has to do: a job for each recording whose files or settings are new."""

import dataclasses
import math
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from annotation.acoustics.kinds import model_kind
from annotation.networks.hub import public_name
from annotation.recognisers.catalogue import weights_digest
from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import read_embedded, read_transcript
from corpus_tools.build.models import recogniser_of
from corpus_tools.build.pinned import pinned_segments
from corpus_tools.build.workers import Workers
from corpus_tools.inputs.sources import Source, name_sources, numbered, place_of
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS, Settings
from corpus_tools.store.recordings import ManifestRow, Recording
from g2p.language import get_language, two_letters
from schemas.errors import CorpusError, unforeseen
from schemas.files import digest_of, sha256_of
from schemas.progress import Progress

CLOCK_TICK = 2.0  # seconds; the coarsest file systems count time in such steps


@dataclass(frozen=True)
class Job:
    source: Source
    recording: Recording  # as it will be stored; its hash is empty until the media has been read
    packed: bytes  # its cues, compressed, since a whole archive's wait in memory
    has_result: bool  # an earlier build of it went well, and a bad file must not take its place

    @property
    def cues(self) -> list[Cue]:
        return msgspec.json.decode(zlib.decompress(self.packed), type=list[Cue]) if self.packed else []


def packed_cues(cues: Sequence[Cue]) -> bytes:
    return zlib.compress(msgspec.json.encode(cues), 1) if cues else b""


def _cues(source: Source, service: str, settings: Settings, workers: Workers) -> tuple[Sequence[Cue], str | None]:
    """Read what is said in a source, and return with it the reason if there is nothing."""
    if source.utterances:
        return source.utterances, None
    try:
        if source.transcript:
            return read_transcript(source.transcript, two_letters(settings.lang)).cues, None
        media = workers.as_seen(source.media)
        if inside := workers.isolated(media, read_embedded, media, get_language(settings.lang).tags, service):
            return inside.cues, None
        remedy = f"Put {source.media.stem}.srt, .vtt or .txt beside it, or pass --draft to have one written"
        problem = f"{source.media}: no transcript. {remedy}."
    except Exception as error:
        problem = str(error) if isinstance(error, CorpusError) else unforeseen(source.transcript or source.media, error)
    return [], None if settings.draft and not source.transcript else problem


def _key(cues: Sequence[Cue], settings: str, imported: bool) -> str:
    """Hash all that a recording's result depends on, besides its audio. Subtitle times play no part in a build."""
    untimed = [(cue.text, cue.speaker, cue.new_turn) for cue in cues]
    said = sorted(cues, key=lambda cue: cue.start or 0) if imported else untimed
    return digest_of(said, settings)[:32]


def _with_earlier(cues: Sequence[Cue], earlier: Sequence[Cue]) -> list[Cue]:
    """Add a manifest's utterances to the earlier ones of the same audio, replacing only those that they overlap."""

    def overlap(one: Cue, other: Cue) -> bool:
        return (one.start or 0) < (other.end or math.inf) and (other.start or 0) < (one.end or math.inf)

    same = {cue[1:3] for cue in cues}
    others = [old for old in earlier if old[1:3] not in same and not any(overlap(old, cue) for cue in cues)]
    return sorted([*others, *cues], key=lambda cue: cue.start or 0)


def _with_rows(
    rows: Sequence[ManifestRow], cues: Sequence[Cue], old: Recording, old_cues: Sequence[Cue]
) -> dict[str, Any]:
    """Return a recording's rows and metadata after an import. A cell that is new or changed wins over both."""
    same_speaker = {cue[1:4] for cue in old_cues} & {cue[1:4] for cue in cues}  # another's fields are not inherited
    times = {turn[:2] for turn in same_speaker}
    earlier, changed = {row[:2]: row.fields for row in old.rows if row[:2] in times}, set[str]()
    for start, end, fields in rows:
        known = earlier.get((start, end), {})
        changed |= {name for name, value in fields.items() if known.get(name) != value}
        earlier[start, end] = known | fields
    merged = [ManifestRow(cue.start, cue.end, earlier.get((cue.start, cue.end), {})) for cue in cues]
    metadata = {name: value for name, value in old.metadata.items() if name not in changed}
    return {"rows": merged if any(row.fields for row in merged) else [], "metadata": metadata}


def _is_another(store: Store, old: Recording, source: Source, digest: str, cues: Sequence[Cue]) -> bool:
    """Return whether what now lies at a recording's path must not take its place, since that would lose work or audio.

    A new copy of the same programme, which the same transcript shows, may: unless it was checked or released.
    """
    if not old.sha256:
        return False
    if digest == old.sha256:
        return old.imported != bool(source.utterances) and not old.problem
    same_text = cues and [cue.text for cue in cues] == [cue.text for cue in store.recordings.cues(old.name)]
    return old.removed or not same_text or bool(pinned_segments(store, old.name))


@dataclass
class _Planner:
    store: Store
    workers: Workers
    imports: bool
    redo: bool
    choice: Mapping[str, Any]
    problems: list[str]
    progress: Progress

    def __post_init__(self) -> None:
        self.known, self.settings = self.store.recordings.all(), self.store.settings
        self.removed, self.taken = {r.sha256 for r in self.known.values() if r.removed}, set(self.known)
        self.removed.update(copy for sound in self.store.facts[REMOVED_SOUNDS].values() for copy in sound.copies)
        # Models count by their weights, not by where they are kept. Each kind of acoustic model admits one set.
        self.recogniser = None if self.imports else recogniser_of(self.settings)
        kind, weights = model_kind(self.settings.acoustic_model), self.recogniser and weights_digest(self.recogniser)
        self.settings_digest = digest_of(replace(self.settings, acoustic_model=kind, recogniser=weights))

    def _stamp(self, source: Source) -> str:
        """Return a hash of a transcript's size and time; or nothing, if it is so new that it may change unnoticed."""
        stat = (source.transcript or source.media).stat()
        is_settled = not source.utterances and time.time() - stat.st_mtime > CLOCK_TICK
        return (
            digest_of(bool(source.transcript), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, self.settings_digest)[
                :16
            ]
            * is_settled
        )

    def _as_another(self, old: Recording, source: Source) -> Source:
        name = numbered(old.name, self.taken)
        self.taken.add(name)
        self.progress.say(f"{source.media}: not the recording that was here before, so it is added as {name}.")
        with self.store.transaction():  # it keeps its name, should the build be killed
            self.store.recordings.update(old.name, source="")
            self.store.recordings.update(name, source=place_of(source.media))
        return dataclasses.replace(source, name=name)

    def job_for(self, source: Source) -> Job | None:
        store, old = self.store, self.known.get(source.name) or Recording(name=source.name, source="")
        stat, stamp, choice = (
            source.media.stat(),
            self._stamp(source),
            replace(old.choice, **{"channel": source.channel or old.choice.channel, **self.choice}),
        )
        unchanged = old.sha256 and (stat.st_size, stat.st_mtime_ns) == (old.size, old.modified)
        digest = old.sha256 if unchanged else sha256_of(source.media) if old.sha256 or self.removed else ""
        if digest and digest in self.removed:
            return None
        files: dict[str, Any] = {"source": place_of(source.media), "size": stat.st_size, "modified": stat.st_mtime_ns}
        files |= {"stamp": stamp, "metadata": dict(source.metadata) | old.metadata}
        is_done = digest == old.sha256 and choice == old.choice and not self.redo
        has_result = bool(old.key and not old.problem)
        if not (is_done and has_result and stamp and stamp == old.stamp):
            cues, problem = _cues(source, choice.service, self.settings, self.workers)
            if not (has_result and problem) and _is_another(store, old, source, digest, cues):
                source, has_result = self._as_another(old, source), False
                old, files["metadata"] = Recording(name=source.name, source=""), dict(source.metadata)
            elif source.utterances and old.imported:
                cues = _with_earlier(cues, store.recordings.cues(old.name))
            if source.utterances:
                files |= _with_rows(source.rows, cues, old, store.recordings.cues(old.name))
            if choice != old.choice and pinned_segments(store, old.name):
                problem = (
                    f"{source.media}: parts of it are checked or released, so it keeps its service, track and channel."
                )
            if has_result and problem:
                raise CorpusError(f"{problem} What was built before is kept.")
            key = _key(cues, self.settings_digest, bool(source.utterances))
            if not (digest and is_done and key == old.key):
                computed = files | {"sha256": digest, "key": key, "imported": bool(source.utterances)}
                computed |= {"problem": problem, "choice": choice}
                computed["recognisers"] = (public_name(self.recogniser),) if self.recogniser and not problem else ()
                return Job(source, replace(old, **computed), packed_cues(cues), has_result)
            files["problem"] = problem or old.problem
            self.problems += filter(None, [files["problem"]])
        if replace(old, **files) != old:
            store.recordings.update(old.name, **files)
        return None


def plan_jobs(
    store: Store,
    sources: Sequence[Source],
    workers: Workers,
    redo: bool,
    choice: Mapping[str, Any],
    problems: list[str],
    progress: Progress,
) -> Iterator[Job]:
    """Yield a job for each source that needs work, and add to `problems` those of the sources that need none.

    `redo` makes a job of every one. `choice` has the fields of their AudioChoice that are to change.
    """
    planner = _Planner(store, workers, any(source.utterances for source in sources), redo, choice, problems, progress)
    named = name_sources(sources, planner.known)
    planner.taken.update(source.name for source in named)
    progress.stage("Reading the transcripts", len(named), quiet=True)
    for source in named:
        try:
            yield from filter(None, [planner.job_for(source)])
        except OSError as error:
            problems.append(f"{error.filename or source.media}: {error.strerror}.")
        except CorpusError as error:
            problems.append(str(error))
        progress.advance()
