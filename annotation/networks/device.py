"""Where networks run, and in which number format."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from schemas.errors import UsageError

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # `map`, or that of a pool of threads


@dataclass(frozen=True)
class Device:
    place: torch.device
    dtype: torch.dtype

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.place.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)


def has_instructions(*names: str) -> bool:
    """Return whether the processor has one of these additions to AVX2, and oneDNN has not been told to do without."""
    is_capped = any(os.environ.get(f"{name}_MAX_CPU_ISA") for name in ("ONEDNN", "DNNL"))
    return not is_capped and any(map(torch.cpu.get_capabilities().get, names))


def choose_device(name: str | None = None) -> Device:
    """Choose CUDA when it is there, and bf16 only where the hardware has it, since emulating it is slow."""
    if name == "cuda" and not torch.cuda.is_available():
        raise UsageError("--device cuda: torch finds no CUDA device. Leave the option out to use the processor.")
    if name != "cpu" and torch.cuda.is_available():
        place, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        place, native = "cpu", has_instructions("avx512_bf16", "amx_bf16")
    return Device(torch.device(place), torch.bfloat16 if native else torch.float32)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Keep torch to one thread while ours share out the work, which is faster and gives one result with any --jobs."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def all_cores() -> Iterator[Mapper]:
    """Yield a `map` over as many threads as torch would have used."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool, one_thread_each():
        yield pool.map
