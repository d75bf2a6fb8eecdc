"""Compiling inner loops with numba."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that releases the GIL. Its code is cached, unless numba finds no folder that it may write."""

    def decorate(function: Function) -> Any:
        # numba names its cache files by this, and crashes on an earlier version's if a type in them has been renamed.
        # It also overlooks changes in the compiled functions of other files that this one calls.
        called = [value.py_func.__qualname__ for value in function.__globals__.values() if is_jitted(value)]
        source = Path(function.__code__.co_filename).read_bytes() + "".join(called).encode()
        function.__qualname__ += f"_{zlib.crc32(source):x}"
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
