"""One programme in a media file: the whole of most files, and one service of a multiplex."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from annotation.audio.tracks import Track, languages_in, main_audio
from annotation.audio.transport import Service, Transport, stride_of
from schemas.errors import CorpusError

Chooser = Callable[[Sequence[Track]], Track | None]
_AS_LOCAL_FILE = {"protocol_whitelist": "none"}  # a playlist or reference inside the file opens nothing else
# Before version 19, which needs Python 3.12, PyAV refuses by default a file whose title is not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_CLOCKS_LEAP = ("mpegts", "mpeg")  # so that the length which they seem to have may be far from true
_ASIDE = Disposition.visual_impaired | Disposition.descriptions | Disposition.comment | Disposition.forced


@contextmanager
def open_media(source: Path | IO[bytes], kind: str | None = None) -> Iterator[InputContainer]:
    with (
        source.open("rb") if isinstance(source, Path) else source as file,
        av.open(file, "r", kind, options=_AS_LOCAL_FILE, **_ANY_TAGS) as media,
    ):
        yield media


def _track_of(stream: Stream) -> Track:
    kind, context = str(stream.type), stream.codec_context
    if kind == "subtitle":
        kind = "other" if not context else "pictures" if context.codec.bitmap_sub else "text"
    elif kind == "audio" and not getattr(context, "channels", 0):
        kind = "other"
    is_aside = bool(stream.disposition & _ASIDE & ~(Disposition.forced if kind == "audio" else Disposition(0)))
    return Track(
        stream.index, kind, languages_in(stream.language), is_aside, bool(stream.disposition & Disposition.default)
    )


def _service(path: Path, transport: Transport, wanted: str, tags: Sequence[str]) -> tuple[Service, str | None]:
    """Return the service that is wanted, or the likeliest, and a line that says so if there was a choice."""

    def rank(service: Service) -> tuple[bool, ...]:
        tracks = list(filter(transport.carries, service.tracks))
        audio, kinds = main_audio(tracks, tags), {track.kind for track in tracks}
        return not (audio and audio.is_in(tags)), not kinds & {"teletext", "pictures"}, "video" not in kinds

    heard = [s for s in transport.services if main_audio(list(filter(transport.carries, s.tracks)), ())]
    offered = sorted(heard or transport.services, key=lambda service: service.number)
    named = [service for service in offered if wanted.casefold() in ("", str(service.number), service.name.casefold())]
    if not named:
        raise CorpusError(
            f"{path}: has no service {wanted}, only {', '.join(map(str, offered))}. Give another --service."
        )
    service = min(named, key=rank)
    line = f"{path}: took service {service} of {', '.join(map(str, offered))}. --service chooses another."
    return service, line if len(named) > 1 else None


class Programme:
    """The tracks of one programme, and its clock. `service` is a number or a name, for a multiplex."""

    def __init__(self, path: Path, tags: Sequence[str] = (), service: str = "") -> None:
        self.path, stride = path, stride_of(path)
        transport = Transport(path, stride) if stride else None
        declared = [track for one in transport.services for track in one.tracks] if transport else []
        with open_media(path) as media:
            is_undeclared = not main_audio(declared, ()) and main_audio(list(map(_track_of, media.streams)), ())
            self.transport = transport if declared and not is_undeclared else None  # or else FFmpeg's probe decides
            self.service, self.remark = (
                _service(path, self.transport, service, tags) if self.transport else (Service(0), None)
            )
            self.tracks = self.service.tracks if self.transport else list(map(_track_of, media.streams))
            self.origin = (media.start_time or 0) / av.time_base  # the time stamp at which a player starts
            self.seconds = 0.0 if media.format.name in _CLOCKS_LEAP else (media.duration or 0) / av.time_base
            if self.transport and len(self.transport.services) > 1:
                played = {track.id for track in self.tracks if track.kind in ("audio", "video")}
                starts = (
                    s.start_time * s.time_base for s in media.streams if s.id in played and s.start_time and s.time_base
                )
                self.origin = float(min(starts, default=self.origin))

    def streams(self, choose: Chooser) -> Iterator[tuple[InputContainer, Stream, Track]]:
        """Yield the chosen track, open for reading; and again each time that the programme moves it."""
        if not self.transport:
            if track := choose(self.tracks):
                with open_media(self.path) as media:
                    yield media, media.streams[track.id], track
            return
        for period in self.transport.periods(self.service, choose):
            with suppress(av.FFmpegError), open_media(self.transport.alone(period), "mpegts") as media:
                yield from ((media, stream, period.stream.track) for stream in media.streams if stream.codec_context)

    def share_with(self, choose: Chooser) -> float:
        """Return the share of a transport stream's bytes over which the chosen track is sent."""
        if not (transport := self.transport):
            return 1.0
        parts = ((period, period.stream.track.id) for period in transport.periods(self.service, choose))
        return (
            float(sum(min(transport.last[pid], p.end) - max(transport.first[pid], p.start) for p, pid in parts))
            / transport.size
        )
