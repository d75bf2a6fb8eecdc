"""The errors that users are meant to read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class CorpusError(Exception):
    """Some input cannot be used. The message names the file, the place, the cause and what to do."""


class UsageError(CorpusError):
    """The call itself is wrong, whatever the files hold."""


class ModelError(CorpusError):
    """A model cannot be had or run, so that no input can be used."""


class MisfitError(CorpusError):
    """A person's text clearly does not fit its audio. It is taken once they confirm it."""


class FileError(CorpusError, OSError):
    """The operating system has refused to read or write a file."""


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turn an OSError into a sentence that names the file and the remedy. A closed pipe is no fault."""
    try:
        yield
    except (FileError, BrokenPipeError):
        raise
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
        place, cause = error.filename or "Stopped", error.strerror or error
        raise FileError(f"{place}: {cause}. {remedy}, then run the same command again.") from error


def unforeseen(place: object, error: Exception) -> str:
    """Return the message for a fault of our own, which costs one input and not the whole run."""
    if isinstance(error, MemoryError):
        return f"{place}: there is not enough memory for it. Lower --jobs, or cut it into parts."
    return f"{place}: an unforeseen fault ({type(error).__name__}: {error}). Please report it, with the file."
