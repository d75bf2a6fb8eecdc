"""A build without a recogniser beside that of version 0.1.0, on this processor and on one that has only AVX2."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest import mock

from benchmarks.harness import corpus, run, scratch, table
from benchmarks.programmes import NO_RECOGNISER, SEEDS, mixed, truth_of

RELEASED = "1012ec5"
ONLY_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}


@cache
def _checkout(only_avx2: bool) -> Path:
    """Unpack the released code. It asks the processor itself for bf16, so for AVX2 that question is taken out."""
    archive = subprocess.run(
        ["git", "archive", RELEASED], cwd=Path(__file__).parents[1], capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], cwd=(folder := scratch()), input=archive.stdout, check=True)
    if only_avx2:
        file = folder / "annotation/acoustics/device.py"
        file.write_text(
            file.read_text(encoding="utf-8").replace("torch.cpu.get_capabilities()", "{}"), encoding="utf-8"
        )
    return folder


def _seconds(folder: Path, only_avx2: bool) -> tuple[float, float]:
    """Return the time of the released build and of today's."""
    build = ("build", folder / "input", "--lang", "pl", "-o")
    with mock.patch.dict(os.environ, ONLY_AVX2 if only_avx2 else {}):
        old = run("env", "-C", _checkout(only_avx2), sys.executable, "-m", "corpus_tools", *build, scratch())
        return old.seconds, corpus(*build, scratch(), *NO_RECOGNISER).seconds


def main() -> None:
    rows, folders = [], [mixed("pl", seed, style="edited") for seed in SEEDS[:3]]
    for name, only_avx2 in (("this processor", False), ("only AVX2", True)):
        _seconds(mixed("pl", SEEDS[0], minutes=3), only_avx2)  # numba compiles once
        old, new = map(sum, zip(*(_seconds(folder, only_avx2) for folder in folders), strict=True))
        audio = sum(truth_of(folder)["seconds"] for folder in folders)
        rows.append([name, audio / old, audio / new, old / new])
    table("A first build with no recogniser, × real time", ["", "version 0.1.0", "today", "ratio"], rows)
