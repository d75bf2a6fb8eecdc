"""Subtitle streams inside a media file."""

from collections.abc import Sequence
from pathlib import Path

import av
from av.subtitles.subtitle import AssSubtitle

from annotation.acoustics.media import open_media
from annotation.transcripts.cues import Cue
from schemas.errors import CorpusError

_WAY_OUT = "Put them beside it as SRT"
_UNREADABLE = {
    "dvb_teletext": f"teletext, which cannot be read here. {_WAY_OUT}: `ccextractor` can extract them",
    "picture": f"pictures, not text. {_WAY_OUT}: Subtitle Edit can read them by OCR",
}


def embedded_cues(media: Path, tags: Sequence[str]) -> list[Cue] | None:
    """Those of the text stream in the language, or of one with no language. None if there is no such stream."""
    try:
        with open_media(media) as container:
            streams = [s for s in container.streams.subtitles if s.language in (*tags, None, "und")]
            streams.sort(key=lambda s: (s.language not in tags, bool(s.disposition & av.stream.Disposition.forced)))
            texts = [s for s in streams if s.codec_context and s.codec_context.codec.text_sub]
            if streams and not texts:
                is_picture = streams[0].codec_context and streams[0].codec_context.codec.bitmap_sub
                raise CorpusError(
                    f"{media}: its subtitles are {_UNREADABLE['picture' if is_picture else 'dvb_teletext']}."
                )
            cues = []
            for packet in container.demux(texts[0]) if texts else ():
                start = float((packet.pts or 0) * (packet.time_base or 0))
                end = start + float((packet.duration or 0) * (packet.time_base or 0))
                parts = (
                    [part.dialogue for part in packet.decode() if isinstance(part, AssSubtitle)] if packet.size else []
                )
                cues += [
                    Cue(part.decode(errors="replace").replace("\r", ""), round(start, 3), round(end, 3))
                    for part in parts
                ]
            return cues if texts else None
    except (av.FFmpegError, OSError):
        return None  # decoding the audio will say what is wrong with the file
