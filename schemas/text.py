"""Reading a text file, whatever it was saved with."""

import re
import sys
import unicodedata
from pathlib import Path

from schemas.errors import CorpusError

LARGEST_MB = 200
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_CENTRAL = ["cp1250", "iso8859_2"]
_CODE_PAGES = {"tr": ["cp1254"], "ru": ["cp1251"], "uk": ["cp1251"]} | dict.fromkeys(
    ("cs", "hu", "ro", "sl", "hr"), _CENTRAL
)
_CODE_PAGES["pl"] = [*_CENTRAL, "cp852"]
_TELLING_LETTERS = {"pl": "ąćęłńóśźżĄĆĘŁŃÓŚŹŻ"}  # the code page that gives most of these is right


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
    import charset_normalizer

    pages = _CODE_PAGES.get(lang, ["cp1252"]) if lang else [*_CENTRAL, "cp1254", "cp1252"]
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_UNICODE + pages, threshold=1.0, preemptive_behaviour=False
    )
    # Its own ranking fails on UTF-8 with an emoji or a second script, and between code pages on a short text.
    letters = _TELLING_LETTERS.get(lang or "", "")
    match = max(
        matches,
        key=lambda candidate: (
            "utf_8" in candidate.could_be_from_charset and b"\0" not in data,
            sum(map(str(candidate).count, letters)),
        ),
        default=None,
    )
    if match is None or "\0" in str(match):
        raise CorpusError(f"{name}: not a text file in a known encoding. Save it as UTF-8 text.")
    return re.sub("\r*\n|\r", "\n", str(match)).replace("\ufeff", "")


def read_text(path: Path | None, lang: str | None = None, largest_mb: int = LARGEST_MB) -> str:
    """Read a text file in any usual encoding, and normalise it to NFC."""
    return unicodedata.normalize("NFC", to_text(read_bytes(path, largest_mb), path or "standard input", lang))


def lines_of(text: str) -> list[str]:
    """Return the lines as an editor numbers them: unlike `splitlines`, only a line end ends one."""
    return text.removesuffix("\n").split("\n") if text else []
