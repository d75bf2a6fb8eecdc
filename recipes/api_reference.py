"""Making docs/api-reference.md from the signatures and docstrings of the Python API."""

import dataclasses
import inspect
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

import corpus_tools
from schemas.arguments import described
from schemas.progress import SILENT
from schemas.tables import markdown_table

PAGE = Path(__file__).parents[1] / "docs/api-reference.md"
_HEAD = """# Python API reference

Each of these names is imported from `corpus_tools`. `python -m recipes.reference` writes this page from their
signatures, and [the guide](api.md) shows them in use.
"""


def _parameter(parameter: inspect.Parameter) -> str:
    stars = "**" * (parameter.kind == parameter.VAR_KEYWORD) + "*" * (parameter.kind == parameter.VAR_POSITIONAL)
    default = "SILENT" if parameter.default is SILENT else repr(parameter.default)
    return stars + parameter.name + f"={default}" * (parameter.default is not parameter.empty)


def _entry(name: str, function: Any, is_method: bool = False) -> str:
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[is_method:]
    returned = re.sub(r"\w+\.|ForwardRef|['()]", "", inspect.formatannotation(signature.return_annotation))
    arrow = f" -> {returned}" * (returned != "None")
    choices = [f"`{p.name}` is {described(p.annotation)}." for p in parameters if "Literal" in str(p.annotation)]
    text = " ".join([*(inspect.getdoc(function) or "").split(), *choices])
    return f"- `{name}({', '.join(map(_parameter, parameters))}){arrow}`\\\n  {text}"


def _fields(kind: Any) -> str:
    """List a record's fields, with the comment that each has in the source."""
    comments = dict(re.findall(r"^    (\w+):.*  # (.*)", inspect.getsource(kind), re.MULTILINE))
    defaults = {name: p.default for name, p in inspect.signature(kind).parameters.items() if p.default is not p.empty}
    rows = [
        (
            f"`{name}`",
            described(hint),
            f"`{defaults[name]!r}`".replace("<factory>", "{}") if name in defaults else "",
            comments.get(name, ""),
        )
        for name, hint in kind.__annotations__.items()
    ]
    return markdown_table([("Field", "Takes", "Default", "Note"), *rows]) if rows else ""


def _section(name: str, kind: type) -> str:
    members = (
        (member, getattr(kind, member)) for member in dir(kind) if not member.startswith("_") or member == "__call__"
    )
    methods = [
        _entry(member, method, True) for member, method in members if inspect.isfunction(method) and method.__doc__
    ]
    is_record = not methods and (dataclasses.is_dataclass(kind) or issubclass(kind, Struct))
    body = _fields(kind) if is_record else "".join(f"{line}\n" for line in methods)
    return f"## {name}\n\n{(inspect.getdoc(kind) or '').partition('>>>')[0].strip()}\n" + f"\n{body}" * bool(body)


def page() -> str:
    named = {name: getattr(corpus_tools, name) for name in dir(corpus_tools)}
    classes = sorted(
        (name for name in named if isinstance(named[name], type)),
        key=lambda name: not hasattr(named[name], "__fspath__"),
    )
    sections = [_section(name, named[name]) for name in classes]
    functions = "".join(f"{_entry(name, value)}\n" for name, value in named.items() if name not in classes)
    return "\n".join([_HEAD, *sections[:3], f"## Functions\n\n{functions}", *sections[3:]])
