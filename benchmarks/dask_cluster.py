"""A real Dask scheduler and workers on loopback. The tests use it too."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(workers: int) -> Iterator[tuple[str, list[int]]]:
    """Return the scheduler's address, and the process group of each worker, which has one thread."""
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments: str) -> int:
            command = [sys.executable, "-m", "dask", *arguments, *_LOCAL, "--scheduler-file", "address.json"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True)
            )
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            return process.pid

        start("scheduler", "--port", "0")
        groups = [start("worker", "--nthreads", "1", "--memory-limit", "0") for _ in range(workers)]
        for _ in range(600):
            if (file := Path(folder) / "address.json").exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        with Client(address := json.loads(file.read_text())["address"], set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=90)
        yield address, groups
