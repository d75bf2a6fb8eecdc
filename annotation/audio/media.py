"""Any media file to 16 kHz mono on the source's own clock, and FLAC in and out."""

import errno
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
import soundfile

from annotation.audio.arrays import Audio, Floats, to_audio
from annotation.audio.programme import Chooser, Programme, open_media
from annotation.audio.tracks import listed, main_audio, side_in
from schemas.clock import RATE, Span, samples
from schemas.errors import CorpusError
from schemas.records import AudioChoice

LONGEST_HOURS = 25  # a whole day's logger file, also when the clocks go back
BLOCK_SECONDS = 10  # downmixed and resampled at once
JITTER = 0.04  # seconds by which containers round their time stamps
LONGEST_GAP = 600.0  # seconds; a longer leap of the time stamps is a new clock and not a loss of signal
LONGEST_OVERLAP = 1.0  # seconds; likewise for a leap backwards
STEADY = 3.0  # seconds for which a leap must last to be believed; a shorter one is a damaged time stamp
ONE_STAMP = 1.0  # seconds; likewise at the end of a file, where it need only outlast the sound under one stamp
WHOLE, SLACK = 0.9, 2.0  # less sound than this share of a file's length, less so many seconds, is worth a remark
_CHANNELS = {"left": "FL", "right": "FR", "centre": "FC"}
DUAL_CHANNEL = 2  # the mode of MPEG audio that has two programmes, such as two languages
_LOG = logging.getLogger(__name__)
USUAL = AudioChoice()


class _Frame(NamedTuple):
    sound: av.AudioFrame
    time: float | None
    channel: str  # that is taken of it, if not all


def _too_long(path: Path) -> CorpusError:
    return CorpusError(f"{path}: longer than the limit of {LONGEST_HOURS} hours. Cut it into parts.")


def _chooser(
    programme: Programme, language: Sequence[str], choice: AudioChoice, say: Callable[[str], object]
) -> Chooser:
    """Return the way to choose the audio track, and say which it is if there are several."""
    path, tracks = programme.path, [track for track in programme.tracks if track.kind == "audio"]
    if not (usual := main_audio(tracks, language)):
        raise CorpusError(f"{path}: the file has no audio track that can be decoded. Use a copy that has one.")
    if choice.track > len(tracks):
        raise CorpusError(
            f"{path}: has no audio track {choice.track}, only {listed(tracks)}. Give another --audio-track."
        )
    if choice.track:
        wanted = tracks[choice.track - 1]
        return lambda present: wanted if wanted in present else main_audio(present, wanted.languages)
    if len({track.languages for track in tracks}) > 1 or (tracks[1:] and not programme.service.maps[1:]):
        say(f"{path}: took audio track {tracks.index(usual) + 1} of {listed(tracks)}. --audio-track chooses another.")
    return lambda present: main_audio(present, language)


def decode(
    path: Path, language: tuple[str, ...] = (), choice: AudioChoice = USUAL, say: Callable[[str], object] = _LOG.warning
) -> Audio:
    """Decode a media file. Gaps in the stream become silence, so that sample / 16000 is a player's time.

    Of several services and audio tracks, those tagged with a code in `language` are preferred. `say` is told of such a
    choice, and when much of the file has no sound that can be decoded.
    """
    try:
        if not path.stat().st_size:
            raise CorpusError(f"{path}: the file is empty. Copy it again or remove it.")
        programme = Programme(path, language, choice.service)
        if programme.seconds > LONGEST_HOURS * 3600:
            raise _too_long(path)
        if programme.remark:
            say(programme.remark)
        choose = _chooser(programme, language, choice, say)
        frames = _with_steady_times(_frames(programme, choose, language, choice.channel))
        audio, sounding = _join(path, _blocks(frames, programme.origin))
    except av.FFmpegError as error:
        raise CorpusError(f"{path}: not audio or video that FFmpeg can read. Check that it plays.") from error
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from error
    if not len(audio):
        raise CorpusError(f"{path}: the audio track holds no sound that can be decoded. Check that it plays.")
    whole = max(programme.seconds, len(audio) / RATE / max(programme.share_with(choose), 0.001))
    if sounding < WHOLE * whole - SLACK:
        say(
            f"{path}: only {sounding:.0f} s of about {whole:.0f} s have sound that can be decoded. Check that it plays."
        )
    return audio


def media_seconds(path: Path) -> float:
    """Return the length that a file's header gives, or 0 if it cannot be read."""
    try:
        with open_media(path) as media:
            return (media.duration or 0) / av.time_base
    except (av.FFmpegError, OSError):
        return 0.0


def _channel_at(layout: av.AudioLayout, channel: str) -> int | None:
    """Return a channel's index. Mono is left, right and centre at once, and any two channels are left and right."""
    names = [track.name for track in layout.channels]
    if channel.isdecimal():
        return int(channel) - 1 if 0 < int(channel) <= len(names) else None
    names = ["FL", "FR"] if len(names) == 2 else names
    return 0 if len(names) == 1 else names.index(_CHANNELS[channel]) if _CHANNELS.get(channel) in names else None


def _frames(programme: Programme, choose: Chooser, language: Sequence[str], channel: str) -> Iterator[_Frame]:
    """Yield every frame that can be decoded: a damaged packet is a gap, and a cut-off file ends early."""
    is_first = True
    for media, stream, track in programme.streams(choose):
        if not isinstance(stream, av.AudioStream):
            continue
        if channel and is_first and _channel_at(layout := stream.codec_context.layout, channel) is None:
            raise CorpusError(f"{programme.path}: its audio is {layout.name}, with no channel {channel}. Give another.")
        side, is_first, is_mpeg = (
            channel or side_in(track, language),
            False,
            stream.codec_context.name.startswith("mp2"),
        )
        with suppress(av.FFmpegError):
            for packet in media.demux(stream):
                is_dual = is_mpeg and packet.size > 3 and memoryview(packet)[3] >> 6 == DUAL_CHANNEL
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    continue
                yield from (_Frame(frame, frame.time, side or "left" * is_dual) for frame in frames)


def _with_steady_times(frames: Iterable[_Frame]) -> Iterator[_Frame]:
    """Take the time from frames whose stamps leap away and soon come back."""
    held, elapsed, offset, since = list[_Frame](), 0.0, None, 0.0
    for frame in frames:
        now = offset if frame.time is None else frame.time - elapsed
        elapsed += frame.sound.samples / frame.sound.sample_rate
        if offset is None or now is None or abs(now - offset) <= JITTER:
            if held:
                yield from (stray._replace(time=None) for stray in held)
            yield frame
            held, offset, since = [], now, elapsed
        elif elapsed - since > STEADY:
            yield from (*held, frame)
            held, offset, since = [], now, elapsed
        else:
            held.append(frame)
    yield from (frame if elapsed - since > ONE_STAMP else frame._replace(time=None) for frame in held)


def _shape(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _blocks(frames: Iterable[_Frame], origin: float) -> Iterator[tuple[float, av.AudioFrame, str]]:
    """Yield long unbroken frames of one format, each with the second at which it starts and its channel."""
    fifo, start, clock, shape, channel = av.AudioFifo(), 0.0, 0.0, None, ""
    for frame, time, side in frames:
        leap = 0.0 if time is None else time - origin - clock
        if not -LONGEST_OVERLAP < leap < LONGEST_GAP:
            origin, leap = origin + leap, 0.0
        new_shape = _shape(frame)
        if abs(leap) > JITTER or new_shape != shape or side != channel or clock - start > BLOCK_SECONDS:
            if block := fifo.read():
                yield start, block, channel
            clock += leap if abs(leap) > JITTER or shape is None else 0.0
            fifo, start, shape, channel = av.AudioFifo(), clock, new_shape, side
        frame.pts = None
        fifo.write(frame)
        clock += frame.samples / new_shape[0]
    if block := fifo.read():
        yield start, block, channel


def _downmix(block: av.AudioFrame, channel: str, to_planar: av.AudioResampler) -> av.AudioFrame:
    """Take the `channel` asked for, or a centre that is in use, or the mean with an opposite phase turned over."""
    (planar,) = to_planar.resample(block)
    channels = np.nan_to_num(np.asarray(planar.to_ndarray(), np.float32), copy=False)
    names = [channel.name for channel in block.layout.channels]
    power = np.einsum("ij,ij->i", channels, channels)
    if channel and (at := _channel_at(block.layout, channel)) is not None:
        mono = channels[at]
    elif "FC" in names and power[names.index("FC")] >= power.max() / 100:
        mono = channels[names.index("FC")]
    else:
        likeness = np.einsum("ij,j->i", channels, channels[power.argmax()])
        signs = np.where(likeness < -0.5 * np.sqrt(power * power.max()), -1, 1).astype(np.float32)
        mono = np.einsum("i,ij->j", signs / max(int(np.count_nonzero(power > power.max() / 1e6)), 1), channels)
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(mono[None], np.float32), "fltp", "mono")
    frame.sample_rate = block.sample_rate
    return frame


def _join(path: Path, blocks: Iterator[tuple[float, av.AudioFrame, str]]) -> tuple[Audio, float]:
    """Return the audio, and how many seconds of it are sound and not gaps."""
    track = bytearray()  # grows in place, where a list of pieces would need the memory twice

    def append(resampled: list[av.AudioFrame]) -> None:
        for frame in resampled:
            wave: Floats = np.asarray(frame.to_ndarray()[0], np.float32)
            track.extend(to_audio(wave).tobytes())

    resampler, expected, sounding = av.AudioResampler("fltp", "mono", RATE), (0, 0.0), 0.0
    # One for each format, and not for each block: a resampler holds its last block until the garbage is collected.
    to_planar = defaultdict[object, av.AudioResampler](lambda: av.AudioResampler("fltp"))
    for start, block, channel in blocks:
        if start > LONGEST_HOURS * 3600:
            raise _too_long(path)
        if block.sample_rate != expected[0] or abs(start - expected[1]) > JITTER / 2:
            append(resampler.resample(None) if expected[0] else [])
            resampler, size = av.AudioResampler("fltp", "mono", RATE), 2 * max(samples(start), 0)
            del track[size:]
            track.extend(bytes(size - len(track)))
        append(resampler.resample(_downmix(block, channel, to_planar[_shape(block)])))
        sounding += block.samples / block.sample_rate
        expected = (block.sample_rate, start + block.samples / block.sample_rate)
    append(resampler.resample(None) if expected[0] else [])
    return np.frombuffer(track, np.int16), sounding


@contextmanager
def writing_audio(path: object) -> Iterator[None]:
    """Turn a failure to write a sound file into a message. soundfile reports a short write by an assertion."""
    try:
        yield
    except (soundfile.SoundFileError, AssertionError) as error:
        raise OSError(errno.EIO, "the audio cannot be written, most likely for want of space", str(path)) from error


def write_flac(target: Path | BinaryIO, audio: Audio) -> None:
    with writing_audio(target):
        soundfile.write(target, audio, RATE, format="FLAC", subtype="PCM_16", compression_level=0.3)


def read_flac(path: Path, span: Span | None = None) -> Audio:
    """Read one of the corpus's FLAC files, or the samples of it in `span`."""
    try:
        audio: Audio = soundfile.read(path, start=span.start if span else 0, stop=span and span.end, dtype="int16")[0]
    except soundfile.SoundFileError as error:
        raise CorpusError(f"{path}: the audio is missing or damaged. Restore it from a backup.") from error
    return audio
