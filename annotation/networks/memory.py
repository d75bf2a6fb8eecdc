"""Making the C library's allocator suit large tensors."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """By default glibc hands every large tensor back to the kernel, and faulting it in again doubles a layer's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
