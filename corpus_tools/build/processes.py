"""Building in several processes of this machine, since the threads of one Python keep only about five cores busy."""

import queue
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
from loky import BrokenProcessPool

from annotation.networks.device import choose_device
from annotation.networks.memory import free_memory
from corpus_tools.build.delegation import DelegatingProcessor, keep_workers, process_here
from corpus_tools.build.jobs import Job
from corpus_tools.build.prefetch import Prefetcher
from corpus_tools.build.processor import WorkerSetup
from corpus_tools.build.workers import Workers
from schemas.errors import ModelError
from schemas.progress import Progress

MOST_FOR_THREADS = 4  # cores; threads alone keep so many busy
CORES_EACH = 2  # of a process, on average; it takes any more that are free
LEAST_SECONDS = 300  # of audio for each process, to pay for loading its models
# The memory of a process: for itself, for its recogniser, and for each hour of the recording that it builds.
BYTES_EACH, BYTES_FOR_RECOGNISER, BYTES_AN_HOUR = 1.2e9, 1.5e9, 0.4e9
MOST_OPEN_FILES = 10_000


def process_count(cores: int, jobs: Sequence[Job], prefetcher: Prefetcher, device: str | None) -> int:
    """Return how many processes the cores, the work and the free memory call for. With 1, threads do it all."""
    if cores <= MOST_FOR_THREADS:
        return 1
    sizes, seconds = [job.recording.size for job in jobs], prefetcher.seconds(jobs).result()
    hours = seconds / 3600 * max(sizes) / max(sum(sizes), 1)  # of the longest
    each = BYTES_EACH + BYTES_FOR_RECOGNISER * any(job.recording.recognisers for job in jobs) + BYTES_AN_HOUR * hours
    free = free_memory()
    if choose_device(device).place.type == "cuda":
        free = min(free, torch.cuda.mem_get_info()[0])
    return max(1, int(min(-(-cores // CORES_EACH), len(jobs), seconds / LEAST_SECONDS, free / each - 1)))


def _allow_open_files() -> None:
    """Raise the limit on open files as far as it may go. Each process takes about 15, and macOS starts with 256."""
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MOST_OPEN_FILES)), hard))


class ProcessPool(DelegatingProcessor):
    """Processes that each build one recording at a time. Their threads all share the turns of the build's workers."""

    def __init__(self, setup: WorkerSetup, workers: Workers, count: int, progress: Progress) -> None:
        super().__init__(setup, progress)
        self.workers, self.idle = workers, queue.SimpleQueue[tuple[Any, WorkerSetup | None]]()
        # Recordings are stored in order, so further ones are begun, or a long one would leave processes idle.
        workers.at_once = min(2 * count, workers.jobs)
        _allow_open_files()
        for _ in range(count):
            self.idle.put((workers.new_process(keep_workers), None))

    def call(self, job: Job, method: str, *arguments: Any) -> Any:
        (process, known), setup = self.idle.get(), self.setup
        try:
            result = process.submit(process_here, None if known is setup else setup, method, *arguments).result()
            known = setup
            return result
        except BrokenProcessPool as error:
            self.workers.open_all_turns()
            raise ModelError(
                f"{job.source.media}: the process that built it was killed, most likely for want of memory. "
                "What was finished is kept. Run the same command again with a lower --jobs."
            ) from error
        finally:
            self.idle.put((process, known))
