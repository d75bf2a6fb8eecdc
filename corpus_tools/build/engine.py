"""The order of a build: adaptation, then each recording, committed in turn. Only this writes the results."""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from annotation.adaptation import AdaptationExample, adapt, pack_weights
from annotation.transcripts.cues import Cue
from corpus_tools.build.delegation import DelegatingProcessor
from corpus_tools.build.jobs import Job, packed_cues
from corpus_tools.build.linking import SpeakerLinker
from corpus_tools.build.pinned import pinned_segments
from corpus_tools.build.prefetch import Prefetcher
from corpus_tools.build.processes import ProcessPool
from corpus_tools.build.processor import RecordingProcessor, setup_of
from corpus_tools.build.recording import BuiltRecording
from corpus_tools.build.remote import Cluster, RemoteProcessor
from corpus_tools.build.sampling import SAMPLE_SECONDS, SampledRecording, in_sample_order, is_outgrown, window_of
from corpus_tools.build.withdrawal import Withdrawals
from corpus_tools.build.workers import in_order
from corpus_tools.editing.status import held_for_review
from corpus_tools.editing.voices import VOICE_BYTES, add_missing_voices
from corpus_tools.inputs.sources import Source
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import Recording
from schemas.clock import Span, frames
from schemas.errors import CorpusError, ModelError, UsageError, unforeseen
from schemas.progress import Progress
from schemas.records import MACHINE_MADE, AudioChoice, Segment

HELD_FRAMES = frames(6 * 3600)  # of recordings that were encoded whole for the sample, and wait for their turn
Task = tuple[Job, list[Segment], str]  # with the segments that are kept, and the name of the audio that they are of
LEAST_KEPT, LEEWAY = 0.95, 1.0  # a new copy must have this share of the old one's speech, less so many seconds


class RemovedCopy(NamedTuple):
    recording: Recording
    original: str


Outcome = BuiltRecording | RemovedCopy | str  # the last is a problem


class Engine:
    """One run of a build over its jobs."""

    def __init__(
        self,
        store: Store,
        prefetcher: Prefetcher,
        processes: int,
        device: str | None,
        allow_shorter: bool,
        progress: Progress,
    ) -> None:
        self.store, self.prefetcher, self.workers, self.progress = store, prefetcher, prefetcher.workers, progress
        self.setup, self.withdrawals, self.allow_shorter = setup_of(store, device), Withdrawals(store), allow_shorter
        self.processor: RecordingProcessor | DelegatingProcessor
        if isinstance(self.workers, Cluster):
            self.processor = RemoteProcessor(self.setup, self.workers, progress)
        elif processes > 1:
            self.processor = ProcessPool(self.setup, self.workers, processes, progress)
        else:
            self.processor = RecordingProcessor(self.setup, self.workers, progress)

    def _sample(self, jobs: Sequence[Job], older: Sequence[Recording]) -> Iterator[tuple[SampledRecording, Span, bool]]:
        """Yield the recordings to adapt on, each with its window and whether to encode all of it and hold that."""
        store, new = self.store, {job.source.name: job for job in jobs}
        known = {r.name: Job(Source(r.name, Path(r.source)), r, b"", True) for r in older} | new
        changed = store.log.changed_recordings()
        decided = {name for name in changed if any(s.checked for s in store.segments.select("accepted", name))}
        left, room = frames(SAMPLE_SECONDS), HELD_FRAMES
        for job in self.prefetcher.ahead_of([known[name] for name in in_sample_order(known, decided)]):
            name = job.source.name
            job = job if name in new else dataclasses.replace(job, packed=packed_cues(store.recordings.cues(name)))
            checked = [Cue(s.text, s.start, s.end) for s in store.segments.select("accepted", name) if s.checked]
            candidate = SampledRecording(job, job.cues if job.recording.imported else checked)
            try:
                count = len(self.prefetcher.decoded(job).speech)
            except Exception:
                continue  # it is reported in its turn
            window, keep_encoded = window_of(candidate, count, len(known)), name in new and count <= room
            yield candidate, window, keep_encoded
            left, room = left - window.length, room - count * keep_encoded
            if left <= 0:
                return

    def _examples(self, task: tuple[SampledRecording, Span, bool]) -> list[AdaptationExample]:
        candidate, window, keep_encoded = task
        try:
            decoded = self.prefetcher.decoded(candidate.job)
            is_removed = self.withdrawals.original_of(decoded.recording)
            return [] if is_removed else self.processor.examples(candidate, decoded, window, keep_encoded)
        except (ModelError, UsageError):
            raise
        except CorpusError:  # it is reported in its turn
            return []

    def adapt_model(self, jobs: Sequence[Job], seconds: Future[float], again: bool) -> None:
        """Adapt the acoustic model if that was never done, or the corpus has doubled with the jobs' `seconds`."""
        usable, names = [job for job in jobs if job.packed], {job.source.name for job in jobs}
        built = (r for r in self.store.recordings.all().values() if r.key and not (r.problem or r.removed))
        older = [recording for recording in built if recording.name not in names]
        total, old = sum(recording.seconds for recording in older) + seconds.result(), self.setup.adapted
        if not usable or (old and not again and not is_outgrown(old.info, total)):
            return
        if isinstance(self.processor, RecordingProcessor):
            annotator = self.processor.annotator
        else:
            annotator = self.setup._replace(
                device="cpu" if isinstance(self.workers, Cluster) else self.setup.device
            ).load()
        self.progress.stage("Listening to a sample")
        found = in_order(self.workers.recordings, self._examples, self._sample(usable, older), self.workers.width)
        sample = [example for examples in found for example in examples]
        self.progress.stage("Adapting to it")
        adapted = adapt(annotator.model, sample, annotator.units, self.workers.each, self.workers.distribute)
        self.store.adaptations.put(new := pack_weights(adapted, annotator.model.kind, total if sample else 0.0))
        self.processor.use(new)

    def _work(self, task: Task) -> tuple[Task, Outcome]:
        """Build one recording, or return its problem, so that the others are still built. A full disk stops all."""
        job, pinned, pinned_audio = task
        try:
            decoded = self.prefetcher.decoded(job)
            if not job.has_result and (original := self.withdrawals.original_of(decoded.recording)):
                self.progress.advance()
                return task, RemovedCopy(decoded.recording, original)
            return task, self.processor.build(job, decoded, pinned if decoded.recording.audio == pinned_audio else [])
        except (OSError, ModelError, UsageError, CancelledError):
            raise
        except Exception as error:
            self.progress.advance()
            return task, str(error) if isinstance(error, CorpusError) else unforeseen(job.source.media, error)
        finally:
            self.prefetcher.forget(job)

    def _task(self, job: Job) -> Task:
        old = self.store.recordings.get(job.source.name)
        return job, pinned_segments(self.store, old.name) if old else [], old.audio if old else ""

    def run(self, jobs: Sequence[Job]) -> Iterator[str | None]:
        """Build and commit the recordings in order, and yield the problem or None of each that was not removed."""
        add_missing_voices(self.store, self.store.voices.outdated(VOICE_BYTES), self.progress)
        linker, tasks = SpeakerLinker(self.store), map(self._task, self.prefetcher.ahead_of(jobs))
        self.progress.stage(f"Building {len(jobs)} recording{'s' * (len(jobs) != 1)}", len(jobs))
        for task, outcome in in_order(self.workers.recordings, self._work, tasks, self.workers.width):
            job, result = task[0], self._stored(task, outcome, linker)
            if isinstance(result, RemovedCopy):
                self.withdrawals.discard(*result)
                self.progress.say(f"{job.source.media}: passed over, as a copy of the removed {result.original}.")
                continue
            problem = result if isinstance(result, str) else result.recording.problem
            yield problem and problem + " What was built before is kept." * job.has_result

    def _stored(self, task: Task, result: Outcome, linker: SpeakerLinker) -> Outcome:
        """Commit a result, and return what came of it. It is computed again if a person has decided on it meanwhile."""
        while not isinstance(result, RemovedCopy):
            job, pinned, _ = task
            if isinstance(result, BuiltRecording) and (loss := self._loss(job, result, pinned)):
                result = loss
            if self._commit(job, result, pinned, linker):
                break
            task, result = self._work(self._task(job))
        return result

    def _loss(self, job: Job, result: BuiltRecording, pinned: Sequence[Segment]) -> str | None:
        """Say why a new copy of a recording may not take the place of the stored audio, if that would lose anything."""
        old, new = self.store.recordings.get(job.source.name), result.recording
        if not old or old.audio == new.audio or not (pinned or job.has_result):
            return None
        if pinned:
            return f"{job.source.media}: its old copy was reviewed or released during this build. Build again."
        before, after = (
            sum(segment.duration for segment in segments)
            for segments in (self.store.segments.select("all", old.name), result.segments)
        )
        if self.allow_shorter or (new.seconds >= old.seconds - LEEWAY and after >= LEAST_KEPT * before - LEEWAY):
            return new.problem
        return (
            f"{job.source.media}: it now has {after:.0f} s of speech in {new.seconds:.0f} s, and had {before:.0f} s in "
            f"{old.seconds:.0f} s. To take it all the same, pass --allow-shorter."
        )

    def _commit(self, job: Job, result: BuiltRecording | str, pinned: list[Segment], linker: SpeakerLinker) -> bool:
        store, name = self.store, job.source.name
        if isinstance(result, str):
            if not (current := store.recordings.get(name)) or not current.sha256:
                store.recordings.put(replace(job.recording, sha256="", key="", choice=AudioChoice(), problem=result))
            return True
        if result.recording.problem and job.has_result:
            return True
        with store.transaction():
            current = store.recordings.get(name)
            if current and current.removed:
                return True
            if current and pinned_segments(store, name) != pinned:
                return False
            reserved, is_same = (
                (current.reserved, current.audio == result.recording.audio) if current else (None, False)
            )
            segments = [held_for_review(s, reserved) for s in linker.link(name, result.segments, result.voices)]
            segments = self.withdrawals.applied(result.recording, segments, is_same)
            earlier = current.recognisers if current and any(s.origin in MACHINE_MADE for s in pinned) else ()
            recognisers = tuple(dict.fromkeys([*earlier, *result.recording.recognisers]))
            store.recordings.put(replace(result.recording, reserved=reserved, recognisers=recognisers), job.cues)
            store.segments.put(name, segments)
        return True
