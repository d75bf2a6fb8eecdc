"""Writing files and folders whole or not at all, and hashing them."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    """Return the SHA-256 of records, as JSON."""
    import msgspec

    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:50]}."  # so that a draft's name is never too long


def unfinished_beside(path: Path) -> list[Path]:
    """Return the drafts that killed runs of `atomic_write` have left beside a path."""
    return [found for found in path.parent.glob(".*.unfinished") if found.name.startswith(_draft_prefix(path))]


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a hidden name at which to make a file or folder, which becomes `path` if the block ends well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex[:8]}.unfinished")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.errno and (not error.filename or str(draft) in str(error.filename)):
            error.filename = str(path)
        raise
    finally:
        remove(draft)


def file_names(folder: Path) -> list[str]:
    """Return the names of all the files below a folder, relative to it."""
    cut = len(str(folder)) + 1
    return sorted(
        f"{place}/{name}"[cut:].replace(os.sep, "/") for place, _, names in os.walk(str(folder)) for name in names
    )
