"""Any media file to 16 kHz mono on the source's own clock, and FLAC in and out."""

import errno
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
import soundfile
from av.container import InputContainer

from annotation.audio.arrays import Audio, Floats, to_audio
from schemas.clock import RATE, Span, samples
from schemas.errors import CorpusError
from schemas.records import AudioChoice

LONGEST_HOURS = 25  # a whole day's logger file, also when the clocks go back
BLOCK_SECONDS = 10  # downmixed and resampled at once
JITTER = 0.04  # seconds by which containers round their time stamps
LONGEST_GAP = 600.0  # seconds; a longer leap of the time stamps is a new clock and not a loss of signal
LONGEST_OVERLAP = 1.0  # seconds; likewise for a leap backwards
_AS_LOCAL_FILE = {"protocol_whitelist": "none"}  # a playlist or reference inside the file opens nothing else
# Before version 19, which needs Python 3.12, PyAV refuses by default a file whose title is not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_CLOCKS_LEAP = ("mpegts", "mpeg")  # so that the length which they seem to have may be far from true
_CHANNELS = {"left": "FL", "right": "FR", "centre": "FC"}
USUAL = AudioChoice()


def _too_long(path: Path) -> CorpusError:
    return CorpusError(f"{path}: longer than the limit of {LONGEST_HOURS} hours. Cut it into parts.")


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    with path.open("rb") as file, av.open(file, "r", options=_AS_LOCAL_FILE, **_ANY_TAGS) as media:
        yield media


def decode(path: Path, language: tuple[str, ...] = (), choice: AudioChoice = USUAL) -> Audio:
    """Decode a media file. Gaps in the stream become silence, so that sample / 16000 is a player's time.

    Of several audio tracks, one that is tagged with a code in `language` is preferred.
    """
    try:
        if not path.stat().st_size:
            raise CorpusError(f"{path}: the file is empty. Copy it again or remove it.")
        with open_media(path) as media:
            if not media.streams.audio:
                raise CorpusError(f"{path}: the file has no audio track. Use a copy that has one.")
            if (media.duration or 0) / av.time_base > LONGEST_HOURS * 3600 and media.format.name not in _CLOCKS_LEAP:
                raise _too_long(path)
            audio = _join(path, _blocks(media, _checked_track(path, media, language, choice)), choice.channel)
    except av.FFmpegError as error:
        raise CorpusError(f"{path}: not audio or video that FFmpeg can read. Check that it plays.") from error
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}.") from error
    if not len(audio):
        raise CorpusError(f"{path}: the audio track holds no sound that can be decoded. Check that it plays.")
    return audio


def media_seconds(path: Path) -> float:
    """Return the length that a file's header gives, or 0 if it cannot be read."""
    try:
        with open_media(path) as media:
            return (media.duration or 0) / av.time_base
    except (av.FFmpegError, OSError):
        return 0.0


def _choose_track(media: InputContainer, language: tuple[str, ...]) -> av.AudioStream:
    kinds = av.stream.Disposition
    aside = kinds.visual_impaired | kinds.descriptions | kinds.comment
    return min(
        media.streams.audio,
        key=lambda track: (
            not track.codec_context or not track.codec_context.channels,
            bool(track.disposition & aside),
            track.language not in language,
            not track.disposition & kinds.default,
        ),
    )


def _list_tracks(tracks: Sequence[av.AudioStream]) -> str:
    return ", ".join(f"{number} ({track.language or 'no language'})" for number, track in enumerate(tracks, 1))


def track_chosen(path: Path, language: tuple[str, ...]) -> str | None:
    """Return a line that says which audio track was taken, if the file has several."""
    with open_media(path) as media:
        tracks = list(media.streams.audio)
        number = tracks.index(_choose_track(media, language)) + 1
        line = f"{path}: took audio track {number} of {_list_tracks(tracks)}. --audio-track chooses another."
    return line if len(tracks) > 1 else None


def _channel_at(layout: av.AudioLayout, channel: str) -> int | None:
    """Return a channel's index. Mono is left, right and centre at once, and any two channels are left and right."""
    names = [track.name for track in layout.channels]
    if channel.isdecimal():
        return int(channel) - 1 if 0 < int(channel) <= len(names) else None
    names = ["FL", "FR"] if len(names) == 2 else names
    return 0 if len(names) == 1 else names.index(_CHANNELS[channel]) if _CHANNELS.get(channel) in names else None


def _checked_track(path: Path, media: InputContainer, language: tuple[str, ...], choice: AudioChoice) -> av.AudioStream:
    tracks = list(media.streams.audio)
    if choice.track > len(tracks):
        raise CorpusError(
            f"{path}: has no audio track {choice.track}, only {_list_tracks(tracks)}. Give another --audio-track."
        )
    track = tracks[choice.track - 1] if choice.track else _choose_track(media, language)
    if not track.codec_context:
        raise CorpusError(f"{path}: its audio is in a format that cannot be decoded. Convert it to FLAC or WAV.")
    if choice.channel and _channel_at(track.codec_context.layout, choice.channel) is None:
        raise CorpusError(
            f"{path}: its audio is {track.codec_context.layout.name}, with no channel {choice.channel}. Give another."
        )
    return track


def _frames(media: InputContainer, track: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Yield every frame that can be decoded: a damaged packet is a gap, and a cut-off file ends early."""
    try:
        for packet in media.demux(track):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                continue
    except av.FFmpegError:
        return


def _shape(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _blocks(media: InputContainer, track: av.AudioStream) -> Iterator[tuple[float, av.AudioFrame]]:
    """Yield long unbroken frames of one format, each with the second at which it starts."""
    origin = (media.start_time or 0) / av.time_base
    fifo, start, clock, shape = av.AudioFifo(), 0.0, 0.0, None
    for frame in _frames(media, track):
        time = frame.time
        leap = 0.0 if time is None else time - origin - clock
        if not -LONGEST_OVERLAP < leap < LONGEST_GAP:
            origin, leap = origin + leap, 0.0
        new_shape = _shape(frame)
        if abs(leap) > JITTER or new_shape != shape or clock - start > BLOCK_SECONDS:
            if block := fifo.read():
                yield start, block
            clock += leap if abs(leap) > JITTER or shape is None else 0.0
            fifo, start, shape = av.AudioFifo(), clock, new_shape
        frame.pts = None
        fifo.write(frame)
        clock += frame.samples / new_shape[0]
    if block := fifo.read():
        yield start, block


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


def _join(path: Path, blocks: Iterator[tuple[float, av.AudioFrame]], channel: str) -> Audio:
    track = bytearray()  # grows in place, where a list of pieces would need the memory twice

    def append(resampled: list[av.AudioFrame]) -> None:
        for frame in resampled:
            wave: Floats = np.asarray(frame.to_ndarray()[0], np.float32)
            track.extend(to_audio(wave).tobytes())

    resampler, expected = av.AudioResampler("fltp", "mono", RATE), (0, 0.0)
    # One for each format, and not for each block: a resampler holds its last block until the garbage is collected.
    to_planar = defaultdict[object, av.AudioResampler](lambda: av.AudioResampler("fltp"))
    for start, block in blocks:
        if start > LONGEST_HOURS * 3600:
            raise _too_long(path)
        if block.sample_rate != expected[0] or abs(start - expected[1]) > JITTER / 2:
            append(resampler.resample(None) if expected[0] else [])
            resampler, size = av.AudioResampler("fltp", "mono", RATE), 2 * max(samples(start), 0)
            del track[size:]
            track.extend(bytes(size - len(track)))
        append(resampler.resample(_downmix(block, channel, to_planar[_shape(block)])))
        expected = (block.sample_rate, start + block.samples / block.sample_rate)
    append(resampler.resample(None) if expected[0] else [])
    return np.frombuffer(track, np.int16)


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
