"""How much memory is free, and making the C library's allocator suit large tensors."""

import ctypes
import platform
from pathlib import Path

import psutil


def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the kernel, since faulting them in doubles a layer's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def free_memory(groups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """Return the bytes that this process may take: what the machine has free, or the limit of its container or job."""
    limits = [psutil.virtual_memory().available]
    for line in membership.read_text().splitlines() if membership.is_file() else ():
        _, controller, name = line.split(":", 2)
        for group in (own := Path(name.lstrip("/")), *own.parents):
            for file in (groups / controller / group).glob("memory.*"):
                if (
                    file.name in ("memory.max", "memory.limit_in_bytes")
                    and (limit := file.read_text().strip()).isdigit()
                ):
                    limits.append(int(limit))
    return int(min(limits))
