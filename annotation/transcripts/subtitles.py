"""Subtitle formats that are plain text."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence

from annotation.transcripts.cues import Cue
from schemas.errors import CorpusError

_ARROW = r"[^\S\n]*(?:[-–—]{1,3} ?>|-(?= \d\d:\d\d:\d\d,\d+ *$))[^\S\n]*"
_TIME = r"-?(?:(\d{1,3}): ?)?(\d{1,2}): ?(\d{1,2})(?:[.,:](\d{1,9}))?(?![\w;]|[.:]\w|,(?!\d\d?:)\w)"
_DIGITS = str.maketrans("OoIl", "0011")
# Between the times an arrow; or a comma, as in SubViewer and YouTube's SBV.
TIMING = re.compile(rf"^[^\S\n]*{_TIME}(?:{_ARROW}|,(?=\d\d?:\d\d:\d\d\.\d+ *$)){_TIME}", re.MULTILINE)
_CLOCK_LIKE = r"([\dOoIl]{1,3}(?:[:;.,] ?[\dOoIl]{1,3}){3})"
_TWO_CLOCKS = re.compile(rf" *{_CLOCK_LIKE}[ \t=>→–—-]{{1,9}}{_CLOCK_LIKE} *")  # whatever the marks between their parts
TMP_LINE = re.compile(r"^(\d\d?):(\d\d):(\d\d)(?::(?!\d\d\b)|=|,\d=)(.*)", re.MULTILINE)
_UNSEEN = re.compile(
    r"\{[^{}]{0,200}\\(?:alpha&H?FF|1a&H?FF|fs0\b|fscx0\b)(?:(?!\{[^{}]{0,200}\\(?:alpha|1a|r)).)*", re.IGNORECASE
)
_STYLES = "Sign|Title|Credit|Note|Karaoke|Lyric|Warning|Caption"  # of ASS lines that nobody says
_NOT_SPEECH = re.compile(rf"(?<![A-Za-z])(?i:(?:{_STYLES})s?)(?![a-z])|(?<=[a-z])(?:{_STYLES})")
ON_SCREEN = 4  # cues at once, at most
USUAL_FRAME_RATE = 23.976  # for MicroDVD without a banner; times are shown to users but play no part in alignment


def clock_seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return round(int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), 3)


def _is_timing(line: str) -> bool:
    has_arrow = "-->" in line and len(re.findall(r"\d", line[:60])) >= 6 and line.count(":") > 1
    return bool(has_arrow or TIMING.match(line) or _TWO_CLOCKS.fullmatch(line))


def _damaged_times(line: str) -> list[float | None]:
    """Read the two times of a line that has a letter for a digit or the wrong marks. What is past that is None."""
    halves = match.groups() if (match := _TWO_CLOCKS.fullmatch(line)) else line.split("-->", 1)
    sides = (re.findall(r"\d+", side.translate(_DIGITS))[:4] for side in halves)
    return [
        clock_seconds(*parts) if len(parts) == 4 and all(len(part) < 7 for part in parts) else None for parts in sides
    ]


def _between_neighbours(cues: Sequence[Cue]) -> list[Cue]:
    """Let a cue whose time cannot be read start where the one before ends, and end where the next starts."""
    following: list[float | None] = [None] * len(cues)
    for at in reversed(range(len(cues) - 1)):
        following[at] = following[at + 1] if cues[at + 1].start is None else cues[at + 1].start
    found, clock = [], 0.0
    for cue, later in zip(cues, following, strict=True):
        start = clock if cue.start is None else cue.start
        found.append(cue._replace(start=start, end=(clock := cue.end if cue.end is not None else later or start)))
    return found


def read_timed_blocks(text: str, name: str) -> list[Cue]:
    """Read SRT, WebVTT or SubViewer, also the segments of a stream joined into one file, each with its header."""
    cues, first = list[Cue](), None
    for part in re.split(r"^(?=WEBVTT\b)", text, flags=re.MULTILINE):
        header, shift = part.partition("\n\n")[0], 0.0
        if (ticks := re.search(r"MPEGTS:(\d{1,12})", header)) and (local := re.search(f"LOCAL:{_TIME}", header)):
            offset = int(ticks[1]) / 90_000 - clock_seconds(*local.groups())
            first = offset if first is None else first
            shift = max(offset - first, 0)
        cut_off = {(cue.text, cue.end): cue.start for cue in cues[-ON_SCREEN:]}  # by the end of the last segment
        for cue in _between_neighbours(_blocks(part)):
            start, end = (round((time or 0) + shift, 3) for time in (cue.start, cue.end))
            cues.append(cue._replace(start=cut_off.get((cue.text, start), start), end=end))
    return cues


def _blocks(text: str) -> list[Cue]:
    """Read cues by their timing lines. pysubs2 would lose a cue that is a number, and take WebVTT's notes for text."""
    lines = text.split("\n")
    timings = [(at, TIMING.match(line)) for at, line in enumerate(lines) if _is_timing(line)]
    is_vtt, cues = text.lstrip().startswith("WEBVTT"), []
    is_counted = bool(timings) and any(line.strip().isdecimal() for line in lines[: timings[0][0]])
    for (at, match), stop in zip(timings, [*(at for at, _ in timings[1:]), len(lines)], strict=False):
        rest = lines[at][match.end() :].strip() if match else ""  # the position, or else the text
        body = [rest] * (not re.fullmatch(r"(\s*\w+:\S+)*", rest)) + lines[at + 1 : stop]
        filled = [index for index, line in enumerate(body) if line.strip()]
        if stop < len(lines) and filled:
            last = filled[-1]
            stands_apart = last > 0 and not body[last - 1].strip() and last == len(body) - 1
            is_counter = body[last].strip().isdecimal() and (
                stands_apart or (is_counted and (len(filled) > 1 or last == len(body) - 1))
            )
            if (is_vtt and stands_apart and not body[last - 1]) or (is_counter and (not is_vtt or stands_apart)):
                body = body[:last]
        said = re.split(r"\n\n(?:NOTE|STYLE|REGION)\b", "\n".join(["", *body]))[0]
        start, end = (
            (clock_seconds(*match.groups()[:4]), clock_seconds(*match.groups()[4:]))
            if match
            else _damaged_times(lines[at])
        )
        cues.append(Cue(re.sub(r"\\N|\[br\]|<br ?/?>", "\n", said).strip("\n"), start, end))
    return cues


def _unwrapped(text: str, opening: str) -> str:
    """Join to the line before it each line that does not open like a cue, in a format with a cue on each line."""
    return re.sub(rf"(?<=\S)[^\S\n]*\n(?! *{opening})(?=.*\S)", "|", text)


def seen_part(text: str) -> str:
    """Return the visible text of an ASS line: no drawing, and nothing transparent or sizeless unless it fades in."""
    return "" if re.search(r"\\p[1-9]", text) else text if "\\t(" in text else _UNSEEN.sub("", text)


def unsaid_styles(styles: Sequence[str]) -> set[str]:
    """Return the ASS styles that are for signs and the like. The commonest is dialogue, whatever its name."""
    return set(filter(_NOT_SPEECH.search, styles)) - {style for style, _ in Counter(styles).most_common(1)}


def read_tmp(text: str, name: str) -> list[Cue]:
    """Read TMPlayer subtitles in any of their three dialects. The lines of one second are one cue."""
    cues: dict[float, list[str]] = {}
    for hours, minutes, seconds, said in TMP_LINE.findall(_unwrapped(text, r"\d\d?:\d\d:")):
        cues.setdefault(clock_seconds(hours, minutes, seconds, None), []).append(said.replace("|", "\n"))
    return [Cue("\n".join(lines), start) for start, lines in cues.items()]


def read_with_pysubs2(text: str, name: str, kind: str) -> list[Cue]:
    """Read ASS, MicroDVD or MPL2."""
    import pysubs2

    banner = re.search(r"(\d\d(?:\.\d+)?) ?fps|^\{\d\}\{\d\}(\d\d(?:\.\d+)?)$", text[:300], re.MULTILINE)
    rate = float(banner[1] or banner[2]) if banner else 0
    if kind == "microdvd":
        text = re.sub(r"^\{\d\}\{\d\}\d\d(?:\.\d+)?$", "", text, count=1, flags=re.MULTILINE)
    text = re.sub(r"^ *([{\[]\d+[}\]])(?:\{\}|\[\])", r"\1\1", text, flags=re.MULTILINE)  # a cue with no end
    text = text if kind == "ass" else _unwrapped(text, r"[{\[]\d")
    try:
        with warnings.catch_warnings(action="ignore"):  # of fields that are not used here
            events = pysubs2.SSAFile.from_string(text, kind, fps=rate or USUAL_FRAME_RATE)
    except (pysubs2.Pysubs2Error, ValueError, LookupError, TypeError, OverflowError) as error:
        raise CorpusError(f"{name}: not {kind.upper()} that can be read ({error}). Save it again as SRT.") from error
    lines = sorted((event for event in events if not event.is_comment), key=lambda event: event.start)
    unsaid = unsaid_styles([event.style for event in lines])
    for event in lines:
        event.text = "" if event.style in unsaid else seen_part(event.text)
    return [Cue(e.plaintext.replace("|", "\n"), e.start / 1000, e.end / 1000, e.name.strip() or None) for e in lines]
