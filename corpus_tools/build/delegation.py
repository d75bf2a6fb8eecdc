"""Processing recordings in another process, on this machine or on a cluster: the calling side and the working side."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from corpus_tools.build.decoding import DecodedAudio
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Result, Workers
from schemas.adaptation import StoredAdaptation
from schemas.clock import Span
from schemas.progress import Progress
from schemas.records import Segment

if TYPE_CHECKING:  # these load torch, which a worker that only decodes does not need
    from annotation.adaptation import AdaptationExample
    from corpus_tools.build.processor import RecordingProcessor, WorkerSetup
    from corpus_tools.build.recording import BuiltRecording
    from corpus_tools.build.sampling import SampledRecording

_lock = threading.Lock()
# A worker's process keeps these from task to task.
_workers: Workers | None = None
_processor: "RecordingProcessor | None" = None


def on_one_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    import torch

    torch.set_num_threads(1)
    return work(*arguments)


def keep_workers(workers: Workers) -> Workers:
    """Make these the workers of this process, unless it has some already, and return those that it has."""
    global _workers
    with _lock:
        _workers = _workers or workers
        return _workers


def process_here(setup: "WorkerSetup | None", method: str, *arguments: Any) -> Any:
    """Call a method of this process's `RecordingProcessor`. With no `setup`, that of the last call holds."""
    from corpus_tools.build.processor import RecordingProcessor

    global _processor
    with _lock:
        if setup and (not _processor or _processor.setup.token != setup.token):
            _processor = on_one_thread(RecordingProcessor, setup, _workers)
        elif setup and _processor and _processor.setup.adapted != setup.adapted:
            on_one_thread(_processor.use, setup.adapted)
        processor = _processor
    return on_one_thread(getattr(processor, method), *arguments)


class DelegatingProcessor(ABC):
    """A stand-in for `RecordingProcessor`, whose work another process does."""

    def __init__(self, setup: "WorkerSetup", progress: Progress) -> None:
        self.setup, self.progress = setup, progress

    @abstractmethod
    def call(self, job: Job, method: str, *arguments: Any) -> Any:
        """Have `process_here` run in a worker's process, and return its result."""

    def use(self, adapted: StoredAdaptation | None) -> None:
        self.setup = self.setup._replace(adapted=adapted)

    def examples(
        self, candidate: "SampledRecording", decoded: DecodedAudio, window: Span, keep_encoded: bool
    ) -> "list[AdaptationExample]":
        found: list[AdaptationExample] = self.call(candidate.job, "examples", candidate, decoded, window, False)
        return found

    def build(self, job: Job, decoded: DecodedAudio, pinned: Sequence[Segment]) -> "BuiltRecording":
        result: BuiltRecording = self.call(job, "build", job, decoded, pinned)
        self.progress.advance()
        return result
