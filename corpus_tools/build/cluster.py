"""Connecting to a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from schemas.errors import CorpusError, UsageError
from schemas.progress import Progress

PATIENCE = 15  # seconds for the scheduler to answer


@contextmanager
def connected(address: str, progress: Progress) -> Iterator[Any]:
    """Yield a client once its cluster has a worker. A batch system may be slow, so that wait has no limit."""
    try:
        import distributed
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: `pip install '.[cluster]'`, here and on the workers.") from error
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CorpusError(
            f"--scheduler {address}: no Dask scheduler answers there. Give the address that it printed, such as "
            "tcp://HOST:8786."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would be lost with its worker
        if not client.nthreads():
            progress.stage("Waiting for a worker")
            client.wait_for_workers(1)
        try:
            yield client
        except distributed.KilledWorker as error:
            raise CorpusError(
                f"--scheduler {address}: one task has ended several workers. Give them more memory."
            ) from error


@contextmanager
def trials_on(jobs: int, scheduler: str | None, progress: Progress) -> Iterator[int | Executor]:
    """Yield what a sweep runs its trials on: the number of jobs on this machine, or a cluster's executor."""
    if not scheduler:
        yield jobs
        return
    with connected(scheduler, progress) as client:
        yield client.get_executor(pure=False)
