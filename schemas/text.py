"""Reading a text file, whatever it was saved with."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from schemas.errors import CorpusError, UsageError

LARGEST_MB = 200
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CENTRAL = ["cp1250", "iso8859-2"]
_CODE_PAGES = {"pl": [*_CENTRAL, "cp852"], "tr": ["cp1254"], "ru": ["cp1251"], "uk": ["cp1251"]}
_CODE_PAGES |= dict.fromkeys(("cs", "hu", "ro", "sl", "hr"), _CENTRAL)
_STATED = ContextVar[str | None]("encoding", default=None)


@contextmanager
def text_encoding(name: str | None) -> Iterator[None]:
    """Within this block, take text files that are not Unicode to be in a code page such as `cp1250`."""
    import chardet

    try:
        chardet.detect(b"a", include_encodings=[*_UNICODE, name] if name else None, no_match_encoding=None)
    except ValueError as error:
        raise UsageError(f"--encoding {name}: not known. Give one such as cp1250, iso8859-2 or cp1254.") from error
    token = _STATED.set(name)
    try:
        yield
    finally:
        _STATED.reset(token)


def read_bytes(path: Path | None, largest_mb: int = LARGEST_MB) -> bytes:
    """Return the content of a file, or of standard input for None."""
    try:
        if path and path.stat().st_size > largest_mb * 1e6:
            raise CorpusError(f"{path}: larger than the limit of {largest_mb} MB. Split it into parts.")
        return path.read_bytes() if path else sys.stdin.buffer.read()
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from error


def to_text(data: bytes, name: object, lang: str | None = None) -> str:
    """Decode bytes to text with plain line ends. `lang` says which older code pages are possible."""
    import chardet

    usual = _CODE_PAGES.get(lang, ["cp1252"]) if lang else [*_CENTRAL, "cp1254", "cp1252"]
    possible = _UNICODE + ([stated] if (stated := _STATED.get()) else usual)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=possible, no_match_encoding=None)[
        "encoding"
    ]
    if not found or "\0" in (text := data.decode(found, "replace")):
        raise CorpusError(
            f"{name}: not a text file in a known encoding. Save it as UTF-8, or give its code page as --encoding."
        )
    return re.sub("\r*\n|\r", "\n", text).replace("\ufeff", "")


def without_octal_escapes(data: bytes) -> bytes:
    """Put back the bytes beyond ASCII, which HTK writes in octal."""
    return re.sub(rb"\\([23][0-7]{2})", lambda match: bytes([int(match[1], 8)]), data)


def read_text(path: Path | None, lang: str | None = None, largest_mb: int = LARGEST_MB) -> str:
    """Read a text file in any usual encoding, and normalise it to NFC."""
    return unicodedata.normalize("NFC", to_text(read_bytes(path, largest_mb), path or "standard input", lang))


def lines_of(text: str) -> list[str]:
    """Return the lines as an editor numbers them: unlike `splitlines`, only a line end ends one."""
    return text.removesuffix("\n").split("\n") if text else []
