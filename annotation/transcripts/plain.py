"""Running text, with or without a time stamp at the head of a line, and NIST's STM."""

import re

from annotation.transcripts.cues import Cue
from annotation.transcripts.subtitles import clock_seconds
from schemas.errors import CorpusError

_CLOCK = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,:](\d{1,3}))?"
_UNTIL = r"(?: ?(?:-|–|-->) ?[\d:.,]+)?"
_STAMP = re.compile(rf"^\s*(?:[\[(]{_CLOCK}{_UNTIL}[\])]|{_CLOCK}{_UNTIL}(?=:?(?:\s|$)))[\s:-]*")
_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,3}"
# As transcription services write a turn: `Anna (00:12):`, or `Anna  0:12` on a line of its own.
_NAME_FIRST = re.compile(rf"^(?P<name>{_NAME})(?: ?[\[(](?P<own>{_CLOCK})[\])] ?:|(?:  +|\t)(?P<alone>{_CLOCK}) *$)")
_AUDACITY = re.compile(r"^(\d{1,6}[.,]\d+)\t(\d{1,6}[.,]\d+)\t(.*)")


def read_plain(text: str, name: str) -> list[Cue]:
    """Read a cue from each line. A bare time is a stamp only where many lines start with one, and else is said."""
    lines = text.split("\n")
    filled = [line for line in lines if line.strip() and not line.startswith("\\\t")]  # Audacity's frequencies
    if all(labels := [_AUDACITY.match(line) for line in filled]):
        return [Cue(m[3], *(float(time.replace(",", ".")) for time in m.groups()[:2])) for m in labels if m]  # type: ignore[arg-type]
    stamped = sum(bool(_STAMP.match(line)) for line in filled) >= max(2, len(filled) / 4)
    cues, after_blank, start, speaker = [], False, None, None
    for line in lines:
        if turn := _NAME_FIRST.match(re.sub(r"^\[([^\]\d]+)\] (?=[\d:]+$)", r"\1  ", line)):  # Zoom has brackets
            speaker, line = turn["name"], f"[{turn['own'] or turn['alone']}]{turn.string[turn.end() :]}"
        if (stamp := _STAMP.match(line)) and (stamped or stamp[2] or (stamp[0].rstrip().endswith(":") and stamp[5])):
            start, line = clock_seconds(*(stamp.groups()[:4] if stamp[2] else stamp.groups()[4:])), line[stamp.end() :]
        elif not line.strip():
            after_blank = True
        if line.strip():
            cues.append(
                Cue(re.sub(r"\(\d\d?:\d\d:\d\d\)|#\d\d:\d\d:\d\d[-.]\d#", " ", line), start, None, speaker, after_blank)
            )
            after_blank, start, speaker = False, None, None
    return cues


STM_LINE = re.compile(
    r"^\S+\s+\S+\s+(\S+)\s+(\d{1,9}\.\d+|\d{1,9})\s+(\d{1,9}\.\d+|\d{1,9})(?:\s+<[^<>]*>)?(?:\s+(.*))?$"
)


def read_stm(text: str, name: str) -> list[Cue]:
    """Read NIST's STM. Of alternatives such as `{ um / uh }`, the first is taken."""
    cues = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith(";;"):
            if not (match := STM_LINE.match(line.strip())):
                raise CorpusError(
                    f"{name}, line {number}: not `file channel speaker start end words`. Correct the line."
                )
            words = re.sub(r"\{([^{}/]*)/[^{}]*\}|(?<=\w)\(\d\)", r"\1", match[4] or "").replace("@", "")
            if "ignore_time_segment" not in words.lower():
                cues.append(Cue(re.sub(r"\((\S+)\)", r"\1", words), float(match[2]), float(match[3]), match[1]))
    return sorted(cues, key=lambda cue: cue.start or 0)
