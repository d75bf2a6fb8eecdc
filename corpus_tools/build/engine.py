"""The part of a build that needs the networks: the profile, then each recording in turn."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from annotation.acoustics.device import choose_device
from annotation.acoustics.hearing import Hearing, hear
from annotation.acoustics.media import read_flac
from annotation.acoustics.model import load_model
from annotation.adapt import Lesson, adapt, unadapted
from annotation.annotate import Listener
from annotation.draft import Drafter
from annotation.transcripts.cues import Cue
from corpus_tools.build.feed import Feed
from corpus_tools.build.jobs import Job, stored_cues
from corpus_tools.build.kept import held_for_review, kept_segments
from corpus_tools.build.linking import Linker
from corpus_tools.build.profiles import (
    SAMPLE_SECONDS,
    Candidate,
    in_sample_order,
    lessons_in,
    load_profile,
    save_profile,
    window_of,
)
from corpus_tools.build.recording import Drafting, Result, build_recording
from corpus_tools.build.sources import Source
from corpus_tools.build.workers import in_order
from corpus_tools.query import language_of
from corpus_tools.removal import withdrawn
from corpus_tools.store import Recording, Store, audio_path
from schemas.clock import FRAME, Span, frames, seconds
from schemas.errors import CorpusError
from schemas.progress import Progress
from schemas.records import Segment

HELD_FRAMES = frames(6 * 3600)  # of recordings that were encoded whole for the sample, and wait for their turn


def listener_of(store: Store, device: str | None = None) -> Listener:
    settings = store.settings
    model = load_model(settings.acoustic_model, choose_device(device))
    return Listener(language_of(store), model, load_profile(store, model)[0])


class Engine:
    def __init__(self, store: Store, feed: Feed, device: str | None, progress: Progress) -> None:
        self.store, self.feed, self.progress, self.settings = store, feed, progress, store.settings
        self.listener = dataclasses.replace(listener_of(store, device), each=feed.workers.threads.map)
        self.held: dict[str, Hearing] = {}
        draft, language = self.settings.draft, self.listener.language
        self.drafter = (
            Drafter(draft, language.tags[0], self.listener.model.device, feed.workers.jobs) if draft else None
        )

    def _hear(self, job: Job, window: Span | None = None, share: float = 0) -> Hearing:
        """`share` is the progress that it amounts to."""
        intake = self.feed.intake(job)
        span = window and Span(window.start * FRAME, window.end * FRAME)
        audio = read_flac(audio_path(self.store.folder, intake.sha256), span)
        speech = intake.speech[window.slice] if window else intake.speech

        def each(work: Callable[[Span], None], spans: Iterable[Span]) -> Iterator[None]:
            chunks = list(spans)
            for _ in self.feed.workers.threads.map(work, chunks):
                self.progress.advance(share / len(chunks))
                yield

        return hear(audio, speech, self.listener.model, each, everywhere=job.recording.imported)

    def _sample(self, jobs: Sequence[Job], older: Sequence[Recording]) -> Iterator[tuple[Candidate, Span, bool]]:
        """Recordings up to the sample's length, each with its window and whether to encode all of it and hold that."""
        store, new = self.store, {job.source.name: job for job in jobs}
        known = {r.name: Job(Source(r.name, store.folder), r, [], True) for r in older} | new
        decided = {name for (name,) in store.db.execute("SELECT DISTINCT recording FROM decisions")}
        left, room = frames(SAMPLE_SECONDS), HELD_FRAMES
        for job in self.feed.ahead_of([known[name] for name in in_sample_order(known, decided)]):
            name = job.source.name
            job = job if name in new else dataclasses.replace(job, cues=stored_cues(store, name))
            checked = [Cue(s.text, s.start, s.end) for s in store.segments("accepted", name) if s.checked]
            candidate = Candidate(job, job.cues if job.recording.imported else checked)
            try:
                count = len(self.feed.intake(job).speech)
            except CorpusError:
                continue  # it is reported in its turn
            window, holds = window_of(candidate, count, len(known)), name in new and count <= room
            yield candidate, window, holds
            left, room = left - window.length, room - count * holds
            if left <= 0:
                return

    def _lessons(self, task: tuple[Candidate, Span, bool]) -> list[Lesson]:
        candidate, window, holds = task
        if holds:
            self.held[candidate.job.source.name] = self._hear(candidate.job)
        hearing = self.held[candidate.job.source.name].part(window) if holds else self._hear(candidate.job, window)
        return lessons_in(candidate, hearing, window.start, self.listener)

    def fit_profile(self, jobs: Sequence[Job], again: bool) -> None:
        """If there is none, or the corpus has doubled."""
        usable, names = [job for job in jobs if job.cues], {job.source.name for job in jobs}
        if not usable:
            return
        model, workers = self.listener.model, self.feed.workers
        older = [
            r
            for r in self.store.recordings().values()
            if r.name not in names and r.key and not (r.problem or r.removed)
        ]
        total = sum(recording.seconds for recording in older) + self.feed.seconds(usable)
        fitted = load_profile(self.store, model)[1]
        if fitted and not again and not fitted.is_outgrown_by(total):
            return
        self.progress.stage("Listening to a sample")
        self.listener = base = dataclasses.replace(self.listener, profile=unadapted(model))
        found = in_order(workers.recordings, self._lessons, self._sample(usable, older), workers.width)
        material = [lesson for lessons in found for lesson in lessons]
        self.progress.stage("Adapting to it")
        self.listener = dataclasses.replace(base, profile=adapt(model, material, base.units, base.each))
        save_profile(self.store, self.listener.profile, model.kind, total if material else 0.0)

    def _work(self, task: tuple[Job, list[Segment], str]) -> tuple[Job, Result | str]:
        job, kept, kept_sha256 = task
        try:
            intake = self.feed.intake(job)
            held = self.held.pop(job.source.name, None)
            hearing = held or self._hear(job, share=0.8)
            self.feed.forget(job)
            recording = replace(job.recording, sha256=intake.sha256, seconds=seconds(intake.sample_count))
            path = audio_path(self.store.folder, intake.sha256)
            drafting = Drafting(self.drafter, self.settings.accept_drafts, read_flac(path)) if self.drafter else None
            kept = kept if intake.sha256 == kept_sha256 else []
            result = build_recording(
                dataclasses.replace(job, recording=recording), hearing, self.listener, kept, drafting
            )
        except CorpusError as error:
            self.progress.advance()
            return job, str(error)
        self.progress.advance(1 if held else 0.2)
        return job, result

    def _task(self, job: Job) -> tuple[Job, list[Segment], str]:
        old = self.store.recording(job.source.name)
        return job, kept_segments(self.store, old.name) if old else [], old.sha256 if old else ""

    def run(self, jobs: Sequence[Job]) -> Iterator[str | None]:
        """Build and commit the recordings in order. Yields the problem of each, if it has one."""
        linker, workers = Linker(self.store), self.feed.workers
        self.progress.stage(f"Building {len(jobs)} recording{'s' * (len(jobs) != 1)}", len(jobs))
        seen: dict[str, list[Segment]] = {}

        def tasks() -> Iterator[tuple[Job, list[Segment], str]]:
            for job in self.feed.ahead_of(jobs):
                task = self._task(job)
                seen[job.source.name] = task[1]
                yield task

        for job, result in in_order(workers.recordings, self._work, tasks(), workers.width):
            kept = seen.pop(job.source.name)
            while not self._commit(job, result, kept, linker):  # a person decided on something in the meantime
                task = self._task(job)
                kept, result = task[1], self._work(task)[1]
            problem = result if isinstance(result, str) else result.recording.problem
            yield problem and problem + " What was built before is kept." * job.has_result

    def _commit(self, job: Job, result: Result | str, kept: list[Segment], linker: Linker) -> bool:
        store, name = self.store, job.source.name
        if isinstance(result, str):
            if not (current := store.recording(name)) or not current.sha256:
                store.put_recording(replace(job.recording, sha256="", key="", problem=result))
            return True
        if result.recording.problem and job.has_result:
            return True
        with store.transaction():
            current = store.recording(name)
            if current and current.removed:
                return True
            if current and kept_segments(store, name) != kept:
                return False
            reserved, gone = current.reserved if current else None, store.fact("removed speakers", set[str]) or set()
            segments = [held_for_review(s, reserved) for s in linker.link(name, result.segments, result.voices)]
            store.put_recording(replace(result.recording, reserved=reserved), msgspec.json.encode(job.cues))
            store.put_segments(
                name, [withdrawn(segment) if segment.speaker in gone else segment for segment in segments]
            )
        if current and current.sha256 not in ("", result.recording.sha256):
            store.drop_unused_audio(current.sha256)
        return True
