"""Running text, with or without a time stamp at the head of a line."""

import re

from annotation.transcripts.cues import Cue
from annotation.transcripts.subtitles import clock_seconds

_CLOCK = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,](\d{1,3}))?"
_STAMP = re.compile(rf"^\s*(?:[\[(]{_CLOCK}(?: ?- ?[\d:.,]+)?[\])]|{_CLOCK}(?: ?- ?[\d:.,]+)?(?=\s|$))[\s:-]*")


def read_plain(text: str, name: str) -> list[Cue]:
    """A cue for each line. A bare time is a stamp only where many lines start with one: else it is said."""
    lines = text.split("\n")
    stamps = [_STAMP.match(line) for line in lines]
    stamped = sum(map(bool, stamps)) >= max(2, sum(bool(line.strip()) for line in lines) / 4)
    cues, after_blank, start = [], False, None
    for line, stamp in zip(lines, stamps, strict=True):
        if stamp and (stamped or stamp[2]):
            start, line = clock_seconds(*(stamp.groups()[:4] if stamp[2] else stamp.groups()[4:])), line[stamp.end() :]
        elif not line.strip():
            after_blank = True
        if line.strip():
            cues.append(Cue(line, start, new_turn=after_blank))
            after_blank, start = False, None
    return cues
