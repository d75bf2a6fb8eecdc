"""Making the C library's allocator suit large tensors."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the kernel, since faulting them in doubles a layer's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
