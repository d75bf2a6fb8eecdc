"""The order of a build: the profile, then each recording, committed in turn. Only this writes the results."""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path

import msgspec
from msgspec.structs import replace

from annotation.adaptation import Lesson, adapt
from annotation.transcripts.cues import Cue
from corpus_tools.build.feed import Feed
from corpus_tools.build.jobs import Job, packed_cues, stored_cues
from corpus_tools.build.kept import held_for_review, kept_segments
from corpus_tools.build.linking import Linker
from corpus_tools.build.listening import Listening, listener_of, setup_of
from corpus_tools.build.profiles import SAMPLE_SECONDS, Candidate, in_sample_order, packed, save_profile, window_of
from corpus_tools.build.recording import Result
from corpus_tools.build.remote import Cluster, RemoteListening
from corpus_tools.build.sources import Source
from corpus_tools.build.workers import in_order
from corpus_tools.removal import withdrawn
from corpus_tools.store import Recording, Store
from schemas.clock import Span, frames
from schemas.errors import CorpusError, ModelError, UsageError, unforeseen
from schemas.progress import Progress
from schemas.records import MACHINE_MADE, AudioChoice, Segment

HELD_FRAMES = frames(6 * 3600)  # of recordings that were encoded whole for the sample, and wait for their turn
Task = tuple[Job, list[Segment], str]  # with the segments that are kept, and the name of the audio that they are of


class Engine:
    def __init__(self, store: Store, feed: Feed, device: str | None, progress: Progress) -> None:
        self.store, self.feed, self.workers, self.progress = store, feed, feed.workers, progress
        self.setup = setup_of(store, device)
        self.listening: Listening | RemoteListening
        if isinstance(self.workers, Cluster):
            self.listening = RemoteListening(self.setup, self.workers, progress)
        else:
            self.listening = Listening(self.setup, self.workers, progress)

    def _sample(self, jobs: Sequence[Job], older: Sequence[Recording]) -> Iterator[tuple[Candidate, Span, bool]]:
        """Recordings up to the sample's length, each with its window and whether to encode all of it and hold that."""
        store, new = self.store, {job.source.name: job for job in jobs}
        known = {r.name: Job(Source(r.name, Path(r.source)), r, b"", True) for r in older} | new
        decided = {name for (name,) in store.db.execute("SELECT DISTINCT recording FROM decisions")}
        left, room = frames(SAMPLE_SECONDS), HELD_FRAMES
        for job in self.feed.ahead_of([known[name] for name in in_sample_order(known, decided)]):
            name = job.source.name
            job = job if name in new else dataclasses.replace(job, packed=packed_cues(stored_cues(store, name)))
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
        try:
            return self.listening.lessons(candidate, self.feed.intake(candidate.job), window, holds)
        except (ModelError, UsageError):
            raise
        except CorpusError:  # it is reported in its turn
            return []

    def fit_profile(self, jobs: Sequence[Job], seconds: Future[float], again: bool) -> None:
        """If there is none, or the corpus has doubled. `seconds` is the length of the jobs that have text."""
        usable, names = [job for job in jobs if job.packed], {job.source.name for job in jobs}
        older = [
            r
            for r in self.store.recordings().values()
            if r.name not in names and r.key and not (r.problem or r.removed)
        ]
        total, old = sum(recording.seconds for recording in older) + seconds.result(), self.setup.profile
        if not usable or (old and not again and not old.fitted.is_outgrown_by(total)):
            return
        if isinstance(self.listening, Listening):
            listener = self.listening.listener
        else:
            listener = listener_of(self.setup._replace(device="cpu"))
        self.progress.stage("Listening to a sample")
        found = in_order(self.workers.recordings, self._lessons, self._sample(usable, older), self.workers.width)
        material = [lesson for lessons in found for lesson in lessons]
        self.progress.stage("Adapting to it")
        profile = adapt(listener.model, material, listener.units, self.workers.each, self.workers.apart)
        save_profile(self.store, new := packed(profile, listener.model.kind, total if material else 0.0))
        self.listening.use(new)

    def _work(self, task: Task) -> tuple[Task, Result | str]:
        """Whatever goes wrong with one recording, the others are still built. A full disk stops all."""
        job, kept, kept_audio = task
        try:
            intake = self.feed.intake(job)
            return task, self.listening.build(job, intake, kept if intake.recording.audio == kept_audio else [])
        except (OSError, ModelError, UsageError, CancelledError):
            raise
        except Exception as error:
            self.progress.advance()
            return task, str(error) if isinstance(error, CorpusError) else unforeseen(job.source.media, error)
        finally:
            self.feed.forget(job)

    def _task(self, job: Job) -> Task:
        old = self.store.recording(job.source.name)
        return job, kept_segments(self.store, old.name) if old else [], old.audio if old else ""

    def run(self, jobs: Sequence[Job]) -> Iterator[str | None]:
        """Build and commit the recordings in order. Yields the problem of each, if it has one."""
        linker, tasks = Linker(self.store), map(self._task, self.feed.ahead_of(jobs))
        self.progress.stage(f"Building {len(jobs)} recording{'s' * (len(jobs) != 1)}", len(jobs))
        for (job, kept, _), result in in_order(self.workers.recordings, self._work, tasks, self.workers.width):
            while not self._commit(job, result, kept, linker):  # a person decided on something in the meantime
                (_, kept, _), result = self._work(self._task(job))
            problem = result if isinstance(result, str) else result.recording.problem
            yield problem and problem + " What was built before is kept." * job.has_result

    def _commit(self, job: Job, result: Result | str, kept: list[Segment], linker: Linker) -> bool:
        store, name = self.store, job.source.name
        if isinstance(result, str):
            if not (current := store.recording(name)) or not current.sha256:
                store.put_recording(replace(job.recording, sha256="", key="", choice=AudioChoice(), problem=result))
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
            earlier = current.recognisers if current and any(s.origin in MACHINE_MADE for s in kept) else ()
            recognisers = tuple(dict.fromkeys([*earlier, *result.recording.recognisers]))
            store.put_recording(
                replace(result.recording, reserved=reserved, recognisers=recognisers), msgspec.json.encode(job.cues)
            )
            store.put_segments(
                name, [withdrawn(segment) if segment.speaker in gone else segment for segment in segments]
            )
        if current and current.sha256 and current.audio != result.recording.audio:
            store.drop_unused_audio(current)
        return True
