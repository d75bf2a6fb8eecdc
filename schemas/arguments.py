"""Checking the arguments of the public functions against their type annotations."""

import inspect
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Meta

from schemas.errors import UsageError, explaining_os_errors

LARGEST = 2**62  # SQLite holds no larger integer
StrPath = str | os.PathLike[str]
NameOrFolder = Annotated[str, Meta(title="a name or a path")]  # of a model
Count = Annotated[int, Meta(ge=1, le=LARGEST)]
Natural = Annotated[int, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
ExportFormat = Literal[
    "kaldi", "htk", "lhotse", "lhotse-cuts", "nemo", "nemo-pnc", "hf", "whisper", "textgrid", "eaf", "stm"
]
DeviceName = Literal["cpu", "cuda"]
Vad = Literal["silero", "webrtc"]
Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
_LISTS = (tuple, list, Sequence, Iterable)
_WORDS: dict[object, str] = {int: "a whole number", float: "a number", str: "text", bool: "True or False"}
_WORDS |= {Path: "a path", os.PathLike: "a path", type(None): "None", Any: "any values"}
_BOUNDS = {"ge": "from", "gt": "above", "le": "up to", "lt": "below"}


def described(hint: Any) -> str:
    """Say in words what a type annotation allows."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(
            dict.fromkeys(described(part) for part in parts if part is not str or os.PathLike[str] not in parts)
        )
    if kind is Annotated:
        limits = {word: getattr(parts[1], name) for name, word in _BOUNDS.items()}
        bounds = [f"{word} {limit}" for word, limit in limits.items() if limit not in (None, LARGEST)]
        return " ".join([parts[1].title or described(parts[0]), *bounds])
    if kind is Literal:
        return " or ".join(map(repr, parts))
    if kind is Mapping:
        return f"a dict from {described(parts[0])} to {described(parts[1])}"
    if kind is tuple and ... not in parts:
        return f"a pair of {described(parts[0])}"
    return f"a list, each item {described(parts[0])}" if kind in _LISTS else _WORDS.get(kind) or f"{kind.__name__}(…)"


def _converted(value: Any, hint: Any) -> Any:
    """Return a value as the type that a hint names, such as a numpy number as a plain one, or raise TypeError."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    for part in parts if kind in (Union, UnionType) else ():
        with suppress(TypeError, msgspec.ValidationError):
            return _converted(value, part)
    if kind is Any or (kind is Literal and isinstance(value, str) and value in parts):
        return value
    if hint == NameOrFolder:
        return os.fsdecode(value)
    if kind is Annotated:
        return msgspec.convert(_converted(value, parts[0]), hint)
    if kind in (int, float, bool) and isinstance(value, numbers.Real) and (kind is bool or not isinstance(value, bool)):
        if math.isfinite(value) and kind(value) == value:
            return kind(value)
    elif kind is Path or (kind is str and isinstance(value, str)):
        return kind(os.fsdecode(value))
    elif kind is Mapping and isinstance(value, Mapping):
        return {_converted(key, parts[0]): _converted(item, parts[1]) for key, item in value.items()}
    elif kind in _LISTS and not isinstance(value, str):
        items = list(value.items() if isinstance(value, Mapping) else value)
        if kind is tuple and ... not in parts and len(items) != len(parts):
            raise TypeError
        return tuple(
            item if _is_record(parts[0]) and isinstance(item, parts[0]) else _converted(item, parts[0])
            for item in items
        )
    elif kind not in (*_LISTS, Union, UnionType, Literal) and isinstance(value, kind):
        if _is_record(kind):
            return record_of(kind, {name: getattr(value, name) for name in kind.__annotations__})
        return value
    raise TypeError


def _is_record(kind: Any) -> bool:
    return hasattr(kind, "__struct_fields__") or hasattr(kind, "__dataclass_fields__")


def checked_value(name: str, value: object, hint: Any) -> Any:
    """Return one argument as the type that a hint names, or raise UsageError."""
    try:
        return _converted(value, hint)
    except (TypeError, msgspec.ValidationError):
        raise UsageError(f"{name} cannot be {value!r:.80}. Give {described(hint)}.") from None


def record_of(kind: type[Returned], fields: Mapping[str, object]) -> Returned:
    """Make a dataclass or Struct of options from keyword arguments, and refuse a wrong name or value."""
    if unknown := fields.keys() - (hints := kind.__annotations__).keys():
        raise UsageError(f"{min(unknown)} is not an option here. They are {', '.join(hints)}.")
    return kind(**{name: checked_value(name, value, hints[name]) for name, value in fields.items()})


def checked(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Make a function raise UsageError for an argument that its annotations do not allow, before it does any work.

    A refusal of the operating system, such as a full disk, becomes a CorpusError too.
    """

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        given, hints = inspect.signature(function).bind(*arguments, **keywords), function.__annotations__
        given.arguments.update(
            {name: checked_value(name, value, hints.get(name, Any)) for name, value in given.arguments.items()}
        )
        with explaining_os_errors():
            return function(*given.args, **given.kwargs)

    return call


def as_paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """Return one path or several as a list."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]
