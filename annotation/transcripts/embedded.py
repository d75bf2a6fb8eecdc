"""Subtitle streams inside a media file."""

import re
from collections.abc import Sequence
from pathlib import Path

import av
from av.subtitles.subtitle import AssSubtitle

from annotation.audio.media import open_media
from annotation.transcripts.cues import Cue
from annotation.transcripts.subtitles import seen_part, unsaid_styles
from schemas.errors import CorpusError

_WAY_OUT = "Put them beside it as SRT"
_UNREADABLE = {
    "dvb_teletext": f"teletext, which cannot be read here. {_WAY_OUT}: `ccextractor` can extract them",
    "picture": f"pictures, not text. {_WAY_OUT}: Subtitle Edit can read them by OCR",
}


def embedded_cues(media: Path, tags: Sequence[str]) -> list[Cue] | None:
    """Read the text subtitle stream in the language, or one with no language. Return None if there is neither."""
    try:
        with open_media(media) as container:
            every = container.streams.subtitles
            streams = [s for s in every if s.language in (*tags, None, "und") or not tags]
            streams.sort(key=lambda s: (bool(s.disposition & av.stream.Disposition.forced), s.language not in tags))
            if every and not streams:
                raise CorpusError(
                    f"{media}: its subtitles are in {every[0].language}. Put a transcript in {tags[0]} beside it."
                )
            texts = [s for s in streams if s.codec_context and s.codec_context.codec.text_sub]
            if streams and not texts:
                is_picture = streams[0].codec_context and streams[0].codec_context.codec.bitmap_sub
                raise CorpusError(
                    f"{media}: its subtitles are {_UNREADABLE['picture' if is_picture else 'dvb_teletext']}."
                )
            lines = []
            for packet in container.demux(texts[0]) if texts else ():
                start, length = (float((time or 0) * (packet.time_base or 0)) for time in (packet.pts, packet.duration))
                for part in packet.decode() if packet.size else ():
                    if isinstance(part, AssSubtitle):  # order, layer, style, name, three margins, effect and text
                        fields = part.ass.decode(errors="replace").split(",", 8)
                        text = re.sub(r"\\[Nn]", "\n", seen_part(fields[-1])).replace("\\h", " ")
                        lines.append(("".join(fields[2:3]), Cue(text, round(start, 3), round(start + length, 3))))
            unsaid = unsaid_styles([style for style, _ in lines])
            return [cue for style, cue in lines if style not in unsaid] if texts else None
    except (av.FFmpegError, OSError):
        return None  # decoding the audio will say what is wrong with the file
