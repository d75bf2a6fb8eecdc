"""The processes that decode and the threads that listen."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from annotation.acoustics.memory import keep_freed_memory
from schemas.errors import CorpusError

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_RECORDINGS = 4  # in memory at once; their chunks are shared out among all the threads
PATIENCE, PATIENCE_PER_MB = 120.0, 2.0  # seconds before a decoder counts as hung; it needs a hundredth of this
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_order(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Like `map`, with at most `ahead` items begun and not yet taken."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _follow(parent: int) -> None:
    """End this worker when the build is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class Workers:
    def __init__(self, jobs: int | None) -> None:
        self.jobs: int = jobs or cpu_count()
        self.width = min(self.jobs, MOST_RECORDINGS)
        self.threads = ThreadPoolExecutor(self.jobs)
        self.recordings = ThreadPoolExecutor(self.width)
        self.intakes = ThreadPoolExecutor(self.width)  # each of these waits for its own process
        self._own, self._processes = threading.local(), list[Any]()

    def isolated(self, media: Path, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run `work` in this thread's process. If that dies or hangs twice, the fault is put down to `media`."""
        patience = PATIENCE + PATIENCE_PER_MB * (media.stat().st_size if media.exists() else 0) / 1e6
        for _ in range(2):
            if not getattr(self._own, "process", None):
                self._own.process = ProcessPoolExecutor(
                    1, env=_ONE_THREAD, initializer=_follow, initargs=(os.getpid(),)
                )
                self._processes.append(self._own.process)
            try:
                result: Result = self._own.process.submit(work, *arguments).result(patience)
                return result
            except (BrokenProcessPool, TimeoutError):
                self._own.process.shutdown(kill_workers=True)
                self._own.process = None
        raise CorpusError(
            f"{media}: the decoder crashed or hung on this file. Convert it to FLAC or WAV and try again."
        )

    def __enter__(self) -> Self:
        keep_freed_memory()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for pool in (self.intakes, self.recordings, self.threads):
            pool.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.shutdown(wait=not error, kill_workers=bool(error))
