"""Compiling inner loops with numba."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that releases the GIL. Its code is cached, unless numba finds no folder that it may write."""

    def decorate(function: Function) -> Any:
        # numba names its cache files by this, and crashes on an earlier version's if a type in them has been renamed.
        function.__qualname__ += f"_{zlib.crc32(Path(function.__code__.co_filename).read_bytes()):x}"
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
