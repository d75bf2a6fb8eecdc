"""Running text, with or without a time stamp at the head of a line, and NIST's STM."""

import re

from annotation.transcripts.cues import Cue
from annotation.transcripts.subtitles import clock_seconds
from schemas.errors import CorpusError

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


STM_LINE = re.compile(
    r"^\S+\s+\S+\s+(\S+)\s+(\d{1,9}\.\d+|\d{1,9})\s+(\d{1,9}\.\d+|\d{1,9})(?:\s+<[^<>]*>)?(?:\s+(.*))?$"
)


def read_stm(text: str, name: str) -> list[Cue]:
    """Of `{ um / uh }` the first is taken."""
    cues = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith(";;"):
            if not (match := STM_LINE.match(line.strip())):
                raise CorpusError(
                    f"{name}, line {number}: not `file channel speaker start end words`. Correct the line."
                )
            words = re.sub(r"\{([^{}/]*)[^{}]*\}", r"\1", match[4] or "").replace("@", "")
            if "ignore_time_segment" not in words.lower():
                cues.append(Cue(re.sub(r"\((\S+)\)", r"\1", words), float(match[2]), float(match[3]), match[1]))
    return sorted(cues, key=lambda cue: cue.start or 0)
