"""The one guard on what a command writes: it replaces only what it wrote itself and nobody has changed since.

What may be written again is noted, with its hash, in a hidden ledger in the same folder. An output whose name
the user chooses has a `kind`, so that one kind never replaces another.
"""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from schemas.errors import CorpusError
from schemas.files import atomic_write, digest_of, file_names, sha256_of

LEDGER = ".corpus-written"
DERIVED = ".corpus-export"  # marks a folder of audio that came out of a corpus, so that no build takes it in again
_OF_A_CORPUS = ("corpus.db", "corpus.db-wal", "corpus.db-shm", "corpus.lock", "corpus.toml")
LONGEST_NAME = 255  # bytes, on the usual file systems


def is_release(folder: str | os.PathLike[str]) -> bool:
    """Return whether a folder that is given to be read is meant as a release."""
    return os.path.isfile(Path(folder, "release.json"))  # noqa: PTH113


def is_whole_release(folder: Path) -> bool:
    """Return whether a folder that is merely met is a release, and not one of the user's with such a file."""
    return is_release(folder) and os.path.isfile(folder / "SHA256SUMS")  # noqa: PTH113


def require_place(path: Path) -> None:
    """Refuse a path that lies in a release, or at which nothing can be written."""
    whole = Path(os.path.realpath(path))
    if any(len(os.fsencode(part)) > LONGEST_NAME for part in whole.parts):
        raise CorpusError(f"{path}: the name is too long. Give a shorter one.")
    for folder in (whole, *whole.parents):
        if os.path.islink(folder):  # noqa: PTH114
            raise CorpusError(f"{path}: its links lead in a circle. Name another place.")
        if is_whole_release(folder):
            where = "already exists, and is" if folder == whole else "lies in"
            raise CorpusError(f"{path}: {where} a release, which is never overwritten. Name a new place outside it.")
    nearest = whole if os.path.isdir(whole) else next(filter(os.path.lexists, whole.parents))  # noqa: PTH112
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise CorpusError(
            f"{path}: nothing can be written in {nearest} ({error.strerror}). Name another place."
        ) from error


def require_new(path: Path, what: str, is_folder: bool = True, besides: Collection[str] = ()) -> None:
    """Refuse a path that holds anything. For a folder, one that is empty or has only the names `besides` will do."""
    require_place(path)
    if path.exists() and not (is_folder and path.is_dir() and all(held.name in besides for held in path.iterdir())):
        kind = "folder" if is_folder else "file"
        raise CorpusError(f"{path}: already exists, and {what} never overwrites anything. Name a new {kind}.")


def _entry(path: Path, name: str, kind: str) -> str:
    """Return the ledger's line for a file or folder under a name, as a kind of output."""
    files = {inner: path / inner for inner in file_names(path)} if path.is_dir() else {"": path}
    return digest_of(
        kind, list(os.fsencode(name)), [[list(os.fsencode(inner)), sha256_of(file)] for inner, file in files.items()]
    )


def is_replaceable(path: Path, kind: str = "") -> bool:
    """Return whether nothing is at a path, or only what was noted by `note_written` and is unchanged."""
    path = path.resolve()
    ledger = path.with_name(LEDGER)
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return True
    return (
        (path.is_file() or path.is_dir())
        and ledger.is_file()
        and _entry(path, path.name, kind).encode() in ledger.read_bytes()
    )


def require_replaceable(*paths: Path, kind: str = "") -> None:
    for path in paths:
        require_place(path.parent if path.is_dir() else path)
        if path.name in _OF_A_CORPUS:
            raise CorpusError(f"{path}: this name is that of a corpus's own file. Give another.")
        if not is_replaceable(path, kind):
            raise CorpusError(
                f"{path}: already exists, and is your own file or has been changed. Move it, or name another place."
            )


def note_written(path: Path, content: Path | None = None, kind: str = "") -> None:
    """Note that a file or folder is ours. `content` is where it lies for now, if it is yet to be moved there."""
    path = path.resolve()
    with path.with_name(LEDGER).open("a", encoding="ascii") as ledger:
        ledger.write(_entry(content or path, path.name, kind) + "\n")


@contextmanager
def replacing(path: Path, kind: str = "") -> Iterator[Path]:
    """Yield a draft for a file that a later run may write again. It is checked once more before it takes its place."""
    with atomic_write(path) as draft:
        yield draft
        require_replaceable(path, kind=kind)
        note_written(path, draft, kind)


def replace_text(path: Path, text: str, kind: str = "") -> None:
    with replacing(path, kind) as draft:
        draft.write_bytes(text.encode())


def free_name(path: Path) -> Path:
    """Return a path, or one with a number in its name if someone has changed the file that is there."""
    return next(filter(is_replaceable, (path.with_stem(path.stem + f"-{n}" * (n > 1)) for n in count(1))))
