"""Writing files and folders whole or not at all, and hashing them."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schemas.errors import CorpusError


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    """Return the SHA-256 of records, as JSON."""
    import msgspec

    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


def unfinished_beside(path: Path) -> list[Path]:
    """Return the drafts that killed runs of `atomic_write` have left beside a path."""
    return [found for found in path.parent.glob(".*.unfinished") if found.name.startswith(f".{path.name}.")]


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a hidden name at which to make a file or folder, which becomes `path` if the block ends well."""
    path = Path(os.path.abspath(path))  # noqa: PTH100
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.unfinished")
    try:
        yield draft
        draft.replace(path)
    finally:
        remove(draft)


def require_new(path: Path, what: str) -> None:
    """Refuse a path that holds anything already. An empty folder counts as new."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise CorpusError(f"{path}: already exists, and {what} is never overwritten. Name a new folder.")


def file_names(folder: Path) -> list[str]:
    """Return the names of all the files below a folder, relative to it."""
    cut = len(str(folder)) + 1
    return sorted(
        f"{place}/{name}"[cut:].replace(os.sep, "/") for place, _, names in os.walk(str(folder)) for name in names
    )
