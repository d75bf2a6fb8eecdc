"""Showing what a reader has taken from a transcript."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pysubs2.formats.subrip import SubripFormat

from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import EXTENSIONS, read_embedded, read_transcript
from annotation.transcripts.tiers import Interval, textgrid_text
from g2p.language import get_language, two_letters
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError

USUAL_CUE = 4.0  # seconds, for a last cue that has no end


def _timed(cues: Sequence[Cue], path: Path) -> list[tuple[Interval, str | None]]:
    starts = [cue.start for cue in cues if cue.start is not None]
    if len(starts) < len(cues):
        raise CorpusError(f"{path}: has no times, so it converts only to txt. `corpus build` finds the times.")
    ends = [*starts[1:], starts[-1] + USUAL_CUE]
    return [
        (Interval(start, cue.end or end, cue.text), cue.speaker)
        for cue, start, end in zip(cues, starts, ends, strict=True)
    ]


def srt_text(intervals: Sequence[Interval]) -> str:
    """Write SubRip. pysubs2 gives only the times, since it would take a backslash or brace in the text for a tag."""
    return "".join(
        f"{at}\n{' --> '.join(SubripFormat.ms_to_timestamp(round(1000 * time)) for time in times)}\n{text}\n\n"
        for at, (*times, text) in enumerate(intervals, 1)
    )


def _unnested(intervals: Sequence[Interval], between: str) -> list[Interval]:
    """Join each interval to the one that it lies inside, since a tier has room for only one at a time."""
    kept: list[Interval] = []
    for interval in sorted(intervals, key=lambda interval: interval.start):
        if kept and interval.end <= max(kept[-1].end, interval.start):
            kept[-1] = kept[-1]._replace(label=f"{kept[-1].label}{between}{interval.label}")
        else:
            kept.append(interval)
    return kept


def _as_written(said: Sequence[Cue]) -> list[Cue]:
    """Take the noise marks out of cues, and join again the turns that shared one."""
    cues: list[Cue] = []
    for cue in said:
        if text := _without_marks(cue.text):
            same = cues and cue.start is not None and cues[-1][1:3] == cue[1:3]
            cues.append(cue._replace(text=f"{cues.pop().text} {text}" if same else text))
    return cues


@checked
def convert(
    path: StrPath,
    kind: Literal["txt", "srt", "textgrid"],
    lang: str | None = None,
    labels: bool = False,
    service: str = "",
) -> str:
    """Return what is said in a transcript, or in the subtitles inside a media file, as txt, srt or textgrid.

    With `labels`, each turn has the speaker's label and the noise marks that were taken from it.
    """
    path, tags = Path(path), get_language(lang).tags if lang else ()
    is_media = path.suffix.lower() not in EXTENSIONS and _is_media(path)
    transcript = read_embedded(path, tags, service) if is_media else read_transcript(path, two_letters(lang))
    if not transcript:
        raise CorpusError(f"{path}: this recording has no subtitles inside it.")
    cues = list(transcript.cues) if labels else _as_written(transcript.cues)
    if labels and kind != "textgrid":
        cues = [cue._replace(text=f"{cue.speaker}: {cue.text}") if cue.speaker else cue for cue in cues]
    if kind == "txt":
        return "".join(f"{cue.text}\n" for cue in cues)
    timed = _timed(cues, path)
    sentences = [interval for interval, _ in timed]
    if kind == "srt":
        return srt_text(sentences)
    speakers = [interval._replace(label=speaker) for interval, speaker in timed if speaker]
    tiers = {"sentence": _unnested(sentences, " ")} | ({"speaker": _unnested(speakers, " / ")} if speakers else {})
    return textgrid_text(tiers, max(0.001, *(interval.end for interval in sentences)))


def _is_media(path: Path) -> bool:
    from annotation.audio.media import media_seconds
    from annotation.audio.transport import stride_of

    return path.is_file() and bool(stride_of(path) or media_seconds(path) > 0)


def _without_marks(text: str) -> str:
    return " ".join(re.sub(r"#(sta|int|spk|music)#", " ", text).split())
