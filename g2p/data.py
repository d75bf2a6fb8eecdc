"""The tables of language facts that ship beside each language's code."""

from pathlib import Path


def read_rows(path: Path) -> list[list[str]]:
    """Return tab-separated rows, without comments and empty lines."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line.strip() and not line.startswith("#")]


def read_words(path: Path) -> list[str]:
    """Return all the entries of a list in which spaces or line ends separate them."""
    return [word for row in read_rows(path) for word in " ".join(row).split()]


def letter_names(path: Path) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Return a language's own names of its letters, and the English names of those that English has."""
    rows = read_rows(path)
    return {row[0]: row[1].split(",") for row in rows}, {row[0]: row[2:] for row in rows if row[2] != "-"}
