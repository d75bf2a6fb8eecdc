"""The tables of language facts that ship beside each language's code."""

from pathlib import Path


def read_rows(path: Path) -> list[list[str]]:
    """Return tab-separated rows, without comments and empty lines."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line.strip() and not line.startswith("#")]


def read_words(path: Path) -> list[str]:
    """Return all the entries of a list in which spaces or line ends separate them."""
    return [word for row in read_rows(path) for word in " ".join(row).split()]
