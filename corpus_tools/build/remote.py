"""The same workers and the same processing, on a Dask cluster. Its workers read files, and write none."""

import multiprocessing
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus_tools.build.delegation import DelegatingProcessor, keep_workers, on_one_thread, process_here
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Item, Result, Workers
from schemas.adaptation import StoredAdaptation
from schemas.errors import CorpusError
from schemas.progress import Progress

if TYPE_CHECKING:
    from corpus_tools.build.processor import WorkerSetup

MOST_TASKS = 2000  # under way at once
RECOUNT = 5.0  # seconds between counts of the cluster's threads


class _WorkerThreads(Workers):
    """The workers of one Dask task, which run nothing in parallel, since Dask has given the task one core."""

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return iter(list(map(work, items)))


@cache
def _workers_here() -> Workers:
    multiprocessing.current_process().daemon = False  # or it could not start a decoder
    return keep_workers(_WorkerThreads(MOST_TASKS).__enter__())


def _isolated_here(*arguments: Any) -> Any:
    return _workers_here().isolated(*arguments)


def _process_here(*arguments: Any) -> Any:
    _workers_here()
    return process_here(*arguments)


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
        """Return twice the threads, since recordings are stored in order and a long one must leave none idle."""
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
        return self.recordings.map(lambda item: self.call("The sample", on_one_thread, work, item), items)


class RemoteProcessor(DelegatingProcessor):
    """The cluster's workers, which each build a recording on each of their threads."""

    def __init__(self, setup: "WorkerSetup", cluster: Cluster, progress: Progress) -> None:
        super().__init__(setup, progress)
        self.cluster = cluster
        self.use(setup.adapted)

    def use(self, adapted: StoredAdaptation | None) -> None:
        """Send the setup with these adapted weights once, as a task that the cluster can repeat if a worker dies."""
        super().use(adapted)
        setup = self.setup
        self.sent = self.cluster.client.submit(lambda: setup, pure=False)

    def call(self, job: Job, method: str, *arguments: Any) -> Any:
        return self.cluster.call(job.source.media, _process_here, self.sent, method, *arguments, priority=1)
