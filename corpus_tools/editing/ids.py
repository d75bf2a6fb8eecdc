"""The ids of segments."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from msgspec.structs import replace

from schemas.records import Segment

_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "Ł": "L"})
ID = r"\b\w*[0-9a-f]{8}-\d{7,}(?:-\w+)*"  # the pattern of a segment's id


def slug(name: str) -> str:
    """Make a name safe as a file name and as any toolkit's id. A hash keeps apart names that fold alike."""
    letters = unicodedata.normalize("NFKD", name.translate(_PLAIN_LETTERS)).encode("ascii", "ignore").decode().lower()
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return "_".join(filter(None, [re.sub("[^a-z0-9]+", "_", letters)[-40:].strip("_"), digest]))


def assign_ids(segments: Iterable[Segment], recording: str, taken: Iterable[str] = ()) -> list[Segment]:
    """Give segments their ids, which are the recording's slug and the start in hundredths of a second."""
    used, found, prefix = set(taken), [], slug(recording)
    for segment in segments:
        stem = f"{prefix}-{round(segment.start * 100):07d}" + ("" if segment.duration else "-unsaid")
        name, count = stem, 1
        while name in used:
            count += 1
            name = f"{stem}-{count}"
        used.add(name)
        found.append(replace(segment, id=name, recording=recording))
    return found
