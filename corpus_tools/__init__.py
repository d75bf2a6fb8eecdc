"""The toolkit's Python API and its commands. Start with `from corpus_tools import Corpus, Release`.

`__init__.pyi` lists the names, for type checkers and for the loader below, which imports each when it is first used.
"""

import ast
from importlib import import_module
from pathlib import Path

_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_HOMES = {alias.name: line.module for line in _STUB.body if isinstance(line, ast.ImportFrom) for alias in line.names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if not (home := _HOMES.get(name)):
        raise AttributeError(f"module 'corpus_tools' has no attribute {name!r}")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return __all__
