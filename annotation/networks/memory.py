"""How much memory is free, and making the C library's allocator suit large tensors."""

import ctypes
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the kernel, since faulting them in doubles a layer's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _room_in(group: Path) -> Iterator[int]:
    """Yield what a control group's limit leaves, if it has one. Its cached files count as free."""
    for file in (group / "memory.max", group / "memory.limit_in_bytes"):
        if file.is_file() and (limit := file.read_text().strip()).isdigit():
            used = re.search(r"^(?:anon|total_rss) (\d+)", (group / "memory.stat").read_text(), re.MULTILINE)
            yield int(limit) - int(used[1] if used else 0)


def free_memory(groups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """Return the bytes that this process may take: what the machine has free, or what its container or job has left."""
    rooms = [psutil.virtual_memory().available]
    for line in membership.read_text().splitlines() if membership.is_file() else ():
        _, controller, name = line.split(":", 2)
        for group in (own := Path(name.lstrip("/")), *own.parents):
            with suppress(OSError):
                rooms += _room_in(groups / controller / group)
    return int(min(rooms))
