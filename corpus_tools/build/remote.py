"""The same workers and the same processing, on a Dask cluster. Its workers read files, and write none."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus_tools.build.decoding import DecodedAudio
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Item, Result, Workers
from schemas.clock import Span
from schemas.errors import CorpusError
from schemas.progress import Progress
from schemas.records import Segment

if TYPE_CHECKING:
    from annotation.adaptation import AdaptationExample
    from corpus_tools.build import recording
    from corpus_tools.build.processor import RecordingProcessor, WorkerSetup
    from corpus_tools.build.sampling import SampledRecording
    from schemas.adaptation import StoredAdaptation

MOST_TASKS = 2000  # under way at once
RECOUNT = 5.0  # seconds between counts of the cluster's threads
_here: dict[str, Any] = {}  # what a worker's process keeps from task to task
_lock = threading.Lock()


class _WorkerThreads(Workers):
    """The workers of one Dask task, which run nothing in parallel, since Dask has given the task one core."""

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return iter(list(map(work, items)))


def _workers_here() -> Workers:
    with _lock:
        if "workers" not in _here:
            multiprocessing.current_process().daemon = False  # or it could not start a decoder
            _here["workers"] = _WorkerThreads(MOST_TASKS).__enter__()
        workers: Workers = _here["workers"]
        return workers


def _isolated_here(*arguments: Any) -> Any:
    return _workers_here().isolated(*arguments)


def _on_one_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    import torch

    torch.set_num_threads(1)
    return work(*arguments)


def _processor_here(setup: "WorkerSetup") -> "RecordingProcessor":
    from corpus_tools.build.processor import RecordingProcessor

    workers = _workers_here()
    with _lock:
        if "processor" not in _here or _here["processor"].setup != setup:
            _here["processor"] = RecordingProcessor(setup, workers)
        processor: RecordingProcessor = _here["processor"]
        return processor


def _process_here(method: str, setup: "WorkerSetup", *arguments: Any) -> Any:
    return getattr(_processor_here(setup), method)(*arguments)


class Cluster(Workers):
    """The threads here only wait for the cluster's."""

    def __init__(self, client: Any) -> None:
        self.client, self._counted = client, (0.0, 1)
        super().__init__(None)
        self.recordings, self.decoders = ThreadPoolExecutor(MOST_TASKS), ThreadPoolExecutor(MOST_TASKS)

    def cores(self) -> int:
        if time.monotonic() > self._counted[0]:
            self._counted = time.monotonic() + RECOUNT, sum(self.client.nthreads().values())
        return max(self._counted[1], 1)

    def width(self) -> int:
        """Return twice the threads, so that a long recording whose turn it is to be stored leaves none idle."""
        return min(2 * self.cores(), MOST_TASKS)

    def as_seen(self, path: Path) -> Path:
        return path.absolute()

    def call(self, about: object, work: Callable[..., Result], *arguments: Any, priority: int = 0) -> Result:
        """Run a function on the cluster. Dask gives the task of a worker that dies to another, three times over."""
        from distributed import KilledWorker

        try:
            result: Result = self.client.submit(work, *arguments, pure=False, priority=priority).result()
        except KilledWorker as error:
            raise CorpusError(
                f"{about}: several workers died on it. Give them more memory, and build again."
            ) from error
        return result

    def isolated(self, media: Path, work: Callable[..., Result], *arguments: Any) -> Result:
        result: Result = self.call(media, _isolated_here, media, work, *arguments)
        return result

    def distribute(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self.recordings.map(lambda item: self.call("The sample", _on_one_thread, work, item), items)


class RemoteProcessor:
    def __init__(self, setup: "WorkerSetup", cluster: Cluster, progress: Progress) -> None:
        self.setup, self.cluster, self.progress = setup, cluster, progress
        self.use(setup.adapted)

    def use(self, adapted: "StoredAdaptation | None") -> None:
        """Send the setup with these adapted weights once, as a task that the cluster can repeat if a worker dies."""
        setup = self.setup._replace(adapted=adapted)
        self.sent = self.cluster.client.submit(lambda: setup, pure=False)

    def _call(self, job: Job, method: str, *arguments: Any) -> Any:
        return self.cluster.call(
            job.source.media, _on_one_thread, _process_here, method, self.sent, *arguments, priority=1
        )

    def examples(
        self, candidate: "SampledRecording", decoded: DecodedAudio, window: Span, keep_encoded: bool
    ) -> "list[AdaptationExample]":
        found: list[AdaptationExample] = self._call(candidate.job, "examples", candidate, decoded, window, False)
        return found

    def build(self, job: Job, decoded: DecodedAudio, pinned: Sequence[Segment]) -> "recording.BuiltRecording":
        result: recording.BuiltRecording = self._call(job, "build", job, decoded, pinned)
        self.progress.advance()
        return result
