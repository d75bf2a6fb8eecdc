"""The same workers and the same listening, on a Dask cluster. Its workers read files, and write none."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus_tools.build.intake import Intake
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Item, Result, Workers
from schemas.clock import Span
from schemas.errors import CorpusError
from schemas.progress import Progress
from schemas.records import Segment

if TYPE_CHECKING:
    from annotation.adaptation import Lesson
    from corpus_tools.build import recording
    from corpus_tools.build.listening import Listening, Setup
    from corpus_tools.build.profiles import Candidate, Packed

MOST_TASKS = 2000  # under way at once
RECOUNT = 5.0  # seconds between counts of the cluster's threads
_here: dict[str, Any] = {}  # what a worker's process keeps from task to task
_lock = threading.Lock()


class _WorkerThreads(Workers):
    """Dask has already given each task its core."""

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


def _listening_here(setup: "Setup") -> "Listening":
    from corpus_tools.build.listening import Listening

    workers = _workers_here()
    with _lock:
        if "listening" not in _here or _here["listening"].setup != setup:
            _here["listening"] = Listening(setup, workers)
        listening: Listening = _here["listening"]
        return listening


def _listen_here(method: str, setup: "Setup", *arguments: Any) -> Any:
    return getattr(_listening_here(setup), method)(*arguments)


class Cluster(Workers):
    """The threads here only wait for the cluster's."""

    def __init__(self, client: Any) -> None:
        self.client, self._counted = client, (0.0, 1)
        super().__init__(None)
        self.recordings, self.intakes = ThreadPoolExecutor(MOST_TASKS), ThreadPoolExecutor(MOST_TASKS)

    def cores(self) -> int:
        if time.monotonic() > self._counted[0]:
            self._counted = time.monotonic() + RECOUNT, sum(self.client.nthreads().values())
        return max(self._counted[1], 1)

    def width(self) -> int:
        """Twice its threads, so that a long recording, whose turn to be stored it is, leaves none idle."""
        return min(2 * self.cores(), MOST_TASKS)

    def as_seen(self, path: Path) -> Path:
        return path.absolute()

    def call(self, about: object, work: Callable[..., Result], *arguments: Any, priority: int = 0) -> Result:
        """Dask gives the task of a worker that dies to another, three times over."""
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

    def apart(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return self.recordings.map(lambda item: self.call("The sample", _on_one_thread, work, item), items)


class RemoteListening:
    def __init__(self, setup: "Setup", cluster: Cluster, progress: Progress) -> None:
        self.setup, self.cluster, self.progress = setup, cluster, progress
        self.use(setup.profile)

    def use(self, profile: "Packed | None") -> None:
        """The setup is sent once, as a task of its own, which the cluster can repeat when a worker dies."""
        setup = self.setup._replace(profile=profile)
        self.sent = self.cluster.client.submit(lambda: setup, pure=False)

    def _call(self, job: Job, method: str, *arguments: Any) -> Any:
        return self.cluster.call(
            job.source.media, _on_one_thread, _listen_here, method, self.sent, *arguments, priority=1
        )

    def lessons(self, candidate: "Candidate", intake: Intake, window: Span, holds: bool) -> "list[Lesson]":
        found: list[Lesson] = self._call(candidate.job, "lessons", candidate, intake, window, False)
        return found

    def build(self, job: Job, intake: Intake, kept: Sequence[Segment]) -> "recording.Result":
        result: recording.Result = self._call(job, "build", job, intake, kept)
        self.progress.advance()
        return result
