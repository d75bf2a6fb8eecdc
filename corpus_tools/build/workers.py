"""Sharing out the cores among the processes that decode and the threads that run the networks."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count
from loky.backend import get_context
from loky.process_executor import ShutdownExecutorError

from annotation.networks.memory import keep_freed_memory
from schemas.errors import CorpusError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_RECORDINGS = 4  # in memory at once in one process; their chunks are shared out among all the threads
CORES_A_DECODER = 4  # on a large machine; decoding is about a tenth of the work
_DEAD = (BrokenProcessPool, ShutdownExecutorError)
PATIENCE, PATIENCE_PER_MB = 120.0, 2.0  # seconds before a decoder counts as hung; it needs a hundredth of this
DECODER_LINGERS = 20  # seconds for which an idle decoder waits for another build, since starting one takes a second
_idle_decoders = deque[Any]()
_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ENVIRONMENT["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # or loky takes a loaded model for a leak, and restarts its process


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: Callable[[], int]
) -> Iterator[Result]:
    """Map over a pool in order, with at most `ahead()` items begun and not yet taken."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        while len(running) >= ahead():
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _start(parent: int, prepare: Callable[["Workers"], object] | None, *arguments: Any) -> None:
    """Set up a worker's process, which ends when the build is killed. Ctrl-C is the build's to handle."""

    def watch() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):  # on Windows the first stays true
            threading.Event().wait(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    if prepare:
        prepare(Workers(*arguments).__enter__())


def _new_process(*arguments: Any, timeout: float | None = None) -> Any:
    return ProcessPoolExecutor(
        1, timeout=timeout, env=_ENVIRONMENT, initializer=_start, initargs=(os.getpid(), *arguments)
    )


def _in_folder(folder: Path, work: Callable[..., Result], *arguments: Any) -> Result:
    """Run `work` in the caller's working folder, which may have changed since this process began."""
    os.chdir(folder)
    return work(*arguments)


class Workers:
    """This machine's threads and decoders. Decoding and the networks each hold one of `jobs` turns, a core each."""

    def __init__(self, jobs: int | None, turns: Any = None) -> None:
        """Make the workers of a build, or, given the `turns` of those, the workers of one of its processes."""
        self.jobs: int = jobs or cpu_count()
        self.threads, self.recordings = ThreadPoolExecutor(self.jobs), ThreadPoolExecutor(self.jobs)
        self.decoders = ThreadPoolExecutor(max(min(self.jobs, MOST_RECORDINGS), self.jobs // CORES_A_DECODER))
        self.turns, self._local = turns or get_context().Semaphore(self.jobs), threading.local()
        self.at_once = min(self.jobs, MOST_RECORDINGS)
        self._processes = set[Any]()  # those that end with the build
        self._is_closed = False

    def cores(self) -> int:
        return self.jobs

    def width(self) -> int:
        """Return how many recordings are worked on at a time."""
        return self.at_once

    @contextmanager
    def turn(self, wanted: bool = True) -> Iterator[None]:
        """Hold a turn; or, if none is `wanted`, give up this thread's for the while."""
        had = getattr(self._local, "has_turn", False)

        def change(to: bool) -> None:
            if wanted != had:
                self.turns.acquire() if to else self.turns.release()
            self._local.has_turn = to

        change(wanted)
        try:
            yield
        finally:
            change(had)

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map a function over items on all the cores that are free."""

        def in_turn(item: Item) -> Result:
            with self.turn():
                return work(item)

        items = list(items)
        with self.turn(False):
            return iter(list(self.threads.map(in_turn, items)))

    def distribute(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map over a few long tasks, which are worth sending to other machines if there are any."""
        return self.each(work, items)

    def as_seen(self, path: Path) -> Path:
        """Return a path as the process that does the work can open it."""
        return path

    def new_process(self, prepare: Callable[["Workers"], object]) -> Any:
        """Start a process that ends with the build. `prepare` is called there with workers that share our turns."""
        self._processes.add(process := _new_process(prepare, self.jobs, self.turns))
        return process

    def _decoder(self) -> Any:
        try:
            process = _idle_decoders.pop()
        except IndexError:
            process = _new_process(None, timeout=DECODER_LINGERS)
        self._processes.add(process)
        return process

    def open_all_turns(self) -> None:
        """Let every waiting thread go on, since a process that was killed never gives its turns back."""
        for _ in range(self.jobs):
            self.turns.release()

    def isolated(self, media: Path, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run `work` in another process. If that dies or hangs twice, the fault is put down to `media`."""
        patience = PATIENCE + PATIENCE_PER_MB * (media.stat().st_size if media.exists() else 0) / 1e6
        with self.turn():
            for _ in range(2):
                if self._is_closed:
                    raise CancelledError
                process, is_sound = self._decoder(), False
                with suppress(TimeoutError, *_DEAD):
                    future = process.submit(_in_folder, Path.cwd(), work, *arguments)
                    is_sound = not isinstance(future.exception(patience), _DEAD)
                self._processes.discard(process)
                if is_sound and not self._is_closed:
                    _idle_decoders.append(process)
                    result: Result = future.result()
                    return result
                process.shutdown(kill_workers=True)
        raise CorpusError(
            f"{media}: the decoder crashed or hung on this file. Convert it to FLAC or WAV and try again."
        )

    def __enter__(self) -> Self:
        keep_freed_memory()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._is_closed = True
        for pool in (self.decoders, self.recordings, self.threads):
            pool.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes):
            process.shutdown(wait=not error, kill_workers=bool(error))
        self.open_all_turns()
