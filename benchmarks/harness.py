"""What the benchmarks share: the data, running and timing commands, the scorers, and printing tables."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from schemas.tables import markdown_table

SHARED = Path(os.environ.get("CORPUS_SHARED", Path(__file__).parents[2] / "shared")).resolve()
DATA = SHARED / "data"
WORK = Path(os.environ.get("CORPUS_BENCHMARKS", Path(tempfile.gettempdir()) / "corpus-benchmarks"))
SCRATCH = WORK / f"scratch-{os.getpid()}"
Json = dict[str, Any]
# A child starts with its parent's peak of memory, so a small process stands between.
_TIMER = """import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - began} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))"""


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # at the peak, of the largest process

    @property
    def lines(self) -> list[Json]:
        return [json.loads(line) for line in self.output.splitlines()]


def run(*command: object, allowed: Sequence[int] = (0,)) -> Run:
    """Time a whole process."""
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _TIMER, figures.name, *map(str, command)],
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        if done.returncode not in allowed:
            raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
        seconds, kilobytes = map(float, figures.read().split())
    return Run(done.stdout, seconds, kilobytes / 1024)


def corpus(*arguments: object, allowed: Sequence[int] = (0,)) -> Run:
    return run(sys.executable, "-m", "corpus_tools", *arguments, allowed=allowed)


def script(name: str, *arguments: object) -> Run:
    """Run the mixer or one of the scorers."""
    return run(sys.executable, SHARED / "bench" / f"{name}.py", *arguments)


def scratch() -> Path:
    """Return a new, empty folder."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def saved(text: str, name: str = "file.txt") -> Path:
    path = scratch() / name
    path.write_text(text, encoding="utf-8")
    return path


def table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return (
            f"{value:.3g}"
            if isinstance(value, float) and value < 100
            else f"{value:,.0f}"
            if isinstance(value, float)
            else str(value)
        )

    print(f"\n### {title}\n\n{markdown_table(map(cell, row) for row in [header, *rows])}", flush=True)
