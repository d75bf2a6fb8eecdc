"""Subtitles inside a media file: text streams, teletext and pictures."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle, SubtitleSet

from annotation.audio.programme import Chooser, Programme
from annotation.audio.tracks import Track
from annotation.transcripts import teletext
from annotation.transcripts.cues import Cue
from annotation.transcripts.screens import Screen, cues_on
from annotation.transcripts.subtitles import seen_part, unsaid_styles
from schemas.errors import CorpusError


def _decoded(programme: Programme, choose: Chooser) -> Iterator[tuple[float, float, SubtitleSet]]:
    """Yield each subtitle of a track that can be decoded, with its time stamp and its length if it has one."""
    for media, stream, _ in programme.streams(choose):
        for packet in media.demux(stream) if isinstance(stream, SubtitleStream) else ():
            with suppress(av.FFmpegError):
                if packet.size and (subtitle := stream.codec_context.decode2(packet)) is not None:  # type: ignore[union-attr]
                    start, length = (
                        float((time or 0) * (packet.time_base or 0)) for time in (packet.pts, packet.duration)
                    )
                    yield start, length, subtitle


def _from_text(programme: Programme, choose: Chooser, codes: Sequence[str]) -> list[Cue]:
    lines = []
    for start, length, subtitle in _decoded(programme, choose):
        for part in (part for part in subtitle if isinstance(part, AssSubtitle)):
            fields = part.ass.decode(errors="replace").split(
                ",", 8
            )  # order, layer, style, name, three margins, effect, text
            text = re.sub(r"\\[Nn]", "\n", seen_part(fields[-1])).replace("\\h", " ")
            lines.append(("".join(fields[2:3]), Cue(text, round(start, 3), round(start + length, 3))))
    unsaid = unsaid_styles([style for style, _ in lines])
    return [cue for style, cue in lines if style not in unsaid]


def _from_pictures(programme: Programme, choose: Chooser, codes: Sequence[str]) -> list[Cue]:
    from annotation.transcripts.pictures import ocr_language, screens_in

    language = ocr_language(programme.path, codes)
    return list(cues_on(screens_in(programme.path, _decoded(programme, choose), language), programme.origin))


def _letters(screens: Sequence[Screen]) -> int:
    return sum(len(text) for row in {row for screen in screens for row in screen.rows} for _, text in row)


def _from_teletext(programme: Programme, choose: Chooser, codes: Sequence[str]) -> list[Cue]:
    """Read the fullest subtitle page that is declared in the language; failing that, one that is declared in none."""
    found, transport = list[Screen](), programme.transport
    assert transport
    for period in transport.periods(programme.service, choose):
        declared = teletext.declared_pages(period.stream)
        pages = {
            page: list(teletext.screens_of(lines, declared.get(page) or codes))
            for page, lines in teletext.subtitle_lines(transport.packets(period), list(declared)).items()
            if not declared.get(page) or set(declared[page]) & set(codes)
        }
        ranked = (
            (bool(_letters(screens) and declared.get(page)), _letters(screens), screens)
            for page, screens in pages.items()
        )
        found += max(ranked, default=(False, 0, []))[2]
    origin = programme.origin or min((screen.time for screen in found), default=0)
    return list(cues_on(found, origin))


_READERS = {"text": _from_text, "teletext": _from_teletext, "pictures": _from_pictures}  # the most exact first


def _like(wanted: Track) -> Chooser:
    """Return a way to choose a track, or the one that takes its place when the programme moves it."""

    def choose(present: Sequence[Track]) -> Track | None:
        alike = (
            t
            for t in present
            if t.kind == wanted.kind and (t.is_in(wanted.languages) or t.languages == wanted.languages)
        )
        return wanted if wanted in present else next(alike, None)

    return choose


def embedded_cues(media: Path, tags: Sequence[str], service: str = "") -> list[Cue] | None:
    """Read the subtitles in the language, or those with no language. Return None if there are none."""
    try:
        programme = Programme(media, tags, service)
        every = [
            t
            for t in programme.tracks
            if t.kind in _READERS and (not programme.transport or programme.transport.carries(t))
        ]
        usable = [track for track in every if track.is_in(tags) or not (tags and track.languages)]
        if every and not usable:
            raise CorpusError(
                f"{media}: its subtitles are in {every[0].languages[0]}. Put a transcript in {tags[0]} beside it."
            )
        for track in sorted(usable, key=lambda t: (t.is_aside, not t.is_in(tags), list(_READERS).index(t.kind))):
            if cues := _READERS[track.kind](programme, _like(track), tags or track.languages[:1]):
                return cues
    except (av.FFmpegError, OSError):
        pass  # decoding the audio will say what is wrong with the file
    return None
