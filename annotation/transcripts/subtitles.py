"""Subtitle formats that are plain text."""

import re

from annotation.transcripts.cues import Cue
from schemas.errors import CorpusError

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-{{1,2}}>[ \t]*{_TIME}", re.MULTILINE)
_UNSEEN = re.compile(r"\\(?:alpha&H?FF|1a&H?FF|fs0\b|fscx0\b)", re.IGNORECASE)
_NOT_SPEECH = re.compile(r"sign|title|credit|note|karaoke|lyric|warning|caption", re.IGNORECASE)
USUAL_FRAME_RATE = 23.976  # for MicroDVD without a banner; times are shown to users but play no part in alignment


def clock_seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return round(int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), 3)


def read_timed_blocks(text: str, name: str) -> list[Cue]:
    """SRT and WebVTT. pysubs2 loses a cue that is only a number, and takes WebVTT's notes and cue names for text."""
    lines = text.split("\n")
    timings = [(at, match) for at, line in enumerate(lines) if (match := TIMING.match(line))]
    for at, line in enumerate(lines):
        if "-->" in line and line.lstrip()[:1].isdigit() and not TIMING.match(line):
            raise CorpusError(f"{name}, line {at + 1}: the times cannot be read. Write 00:14:02,000 --> 00:14:05,500.")
    is_vtt, cues = text.lstrip().startswith("WEBVTT"), []
    for (at, match), stop in zip(timings, [*(at for at, _ in timings[1:]), len(lines)], strict=False):
        body = lines[at + 1 : stop]
        filled = [index for index, line in enumerate(body) if line.strip()]
        if stop < len(lines) and filled:
            last = filled[-1]
            stands_apart = last > 0 and not body[last - 1].strip() and last == len(body) - 1
            is_counter = body[last].strip().isdecimal() and (len(filled) > 1 or last == len(body) - 1)
            body = (
                body[:last]
                if (is_vtt and stands_apart and not body[last - 1]) or (is_counter and (not is_vtt or stands_apart))
                else body
            )
        said = re.split(r"\n\n(?:NOTE|STYLE|REGION)\b", "\n".join(["", *body]))[0]
        cues.append(Cue(said.strip("\n"), clock_seconds(*match.groups()[:4]), clock_seconds(*match.groups()[4:])))
    return cues


def read_with_pysubs2(text: str, name: str, kind: str) -> list[Cue]:
    """ASS, MicroDVD, MPL2 and TMP."""
    import pysubs2

    banner = re.search(r"(\d\d(?:\.\d+)?) ?fps|^\{\d\}\{\d\}(\d\d(?:\.\d+)?)$", text[:300], re.MULTILINE)
    rate = float(banner[1] or banner[2]) if banner else 0
    if kind == "microdvd":
        text = re.sub(r"^\{\d\}\{\d\}\d\d(?:\.\d+)?$", "", text, count=1, flags=re.MULTILINE)
        text = re.sub(r"^\{(\d+)\}\{\}", r"{\1}{\1}", text, flags=re.MULTILINE)
    try:
        events = pysubs2.SSAFile.from_string(text, kind, fps=rate or USUAL_FRAME_RATE)
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError, OverflowError) as error:
        raise CorpusError(f"{name}: not {kind.upper()} that can be read ({error}). Save it again as SRT.") from error
    return [
        Cue(event.plaintext.replace("|", "\n"), event.start / 1000, event.end / 1000, event.name.strip() or None)
        for event in sorted(events, key=lambda event: event.start)
        if not (event.is_comment or re.search(r"\\p[1-9]", event.text) or _NOT_SPEECH.search(event.style))
        and not (_UNSEEN.search(event.text) and "\\t(" not in event.text)
    ]
