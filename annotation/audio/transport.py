"""MPEG transport streams (ISO 13818-1 and ETSI EN 300 468): their services, and one stream's packets at a time.

FFmpeg keeps to the streams that it sees at the start, and PyAV shows neither services nor descriptors. So the tables
are read here, and FFmpeg is handed one stream of one service for as long as that lasts.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.audio.tracks import Track, languages_in

Packets = NDArray[np.uint8]  # [packets, PACKET]
PACKET, SYNC = 188, 0x47
STRIDES = (188, 192, 204)  # plain; with Blu-ray's time stamps; with error correction
CHUNK, IN_A_ROW = 1 << 22, 4  # bytes that are read at once, and sync bytes that show where packets begin
PAT, SDT, OUR_PMT = 0x00, 0x11, 0x1FFE
_AUDIO_TYPES = {0x03, 0x04, 0x0F, 0x11, 0x1C, 0x80, 0x81, 0x82, 0x83, 0x84, 0x85, 0x86, 0x87}
_VIDEO_TYPES = {0x01, 0x02, 0x10, 0x1B, 0x24, 0x33, 0xEA}
_AUDIO_DESCRIPTORS = {0x6A, 0x7A, 0x7B, 0x7C}  # AC-3, E-AC-3, DTS and AAC in a private stream
_AUDIO_FORMATS = (b"AC-3", b"EAC3", b"Opus", b"BSSD", b"DTS")  # as registered
REGISTRATION, LANGUAGE, SERVICE, SUBTITLING, EXTENSION, TELETEXT = 0x05, 0x0A, 0x48, 0x59, 0x7F, (0x56, 0x46)
SUPPLEMENTARY, DESCRIBED, PGS = 0x06, 3, 0x90


class Stream(NamedTuple):
    """An entry of a programme map table."""

    track: Track
    entry: bytes  # as the table has it
    programme_info: bytes

    def descriptors(self, *tags: int) -> list[bytes]:
        return [body for tag, body in _descriptors(self.entry[5:]) if tag in tags]


class Period(NamedTuple):
    """A stream, and the bytes of the file over which it is the one that is wanted."""

    stream: Stream
    start: int
    end: int


@dataclass
class Service:
    number: int
    name: str = ""
    maps: list[tuple[int, tuple[Stream, ...]]] = field(default_factory=list)  # its streams, from each byte on

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)

    @property
    def tracks(self) -> list[Track]:
        return list(dict.fromkeys(stream.track for _, streams in self.maps for stream in streams))


def _sync_at(data: bytes, start: int, stride: int) -> int:
    pattern = rb"\x47(?=(?:.{%d}\x47){%d})" % (stride - 1, IN_A_ROW - 1)
    return match.start() if (match := re.compile(pattern, re.DOTALL).search(data, start)) else -1


def stride_of(path: Path) -> int | None:
    """Return the distance between a transport stream's packets, or None for any other file."""
    with path.open("rb") as file:
        head = file.read(1 << 14)
    for stride in STRIDES:
        marks = head[at::stride] if (at := _sync_at(head, 0, stride)) >= 0 else b""
        if marks and at < len(head) / 2 and marks.count(SYNC) > 0.9 * len(marks) and head.count(SYNC) < len(head) / 4:
            return stride
    return None


def pids_of(packets: Packets) -> NDArray[np.uint16]:
    """Return each packet's PID, or that of a null packet if the tuner has marked it as damaged."""
    pids = (packets[:, 1].astype(np.uint16) & 0x1F) << 8 | packets[:, 2]
    return np.where(packets[:, 1] & 0x80, np.uint16(0x1FFF), pids)


def payload_starts(packets: Packets) -> NDArray[np.int64]:
    after_adaptation = np.where(packets[:, 3] & 0x20, 5 + packets[:, 4].astype(np.int64), 4)
    return np.where(packets[:, 3] & 0x10, np.minimum(after_adaptation, PACKET), PACKET)


def _crc(data: bytes) -> int:
    value = 0xFFFFFFFF
    for byte in data:
        value ^= byte << 24
        for _ in range(8):
            value = (value << 1 ^ 0x04C11DB7 * (value >> 31)) & 0xFFFFFFFF
    return value


def table_packets(pid: int, table: int, number: int, body: bytes, version: int = 0) -> bytes:
    """Return the packets of a table of one section."""
    section = (
        bytes([table])
        + (0xB000 | len(body) + 9).to_bytes(2)
        + number.to_bytes(2)
        + bytes([0xC1 | version << 1, 0, 0])
        + body
    )
    payload = b"\0" + section + _crc(section).to_bytes(4)
    return b"".join(
        (bytes([SYNC, 0x40 * (not count) | pid >> 8, pid & 0xFF, 0x10 | count]) + payload[at : at + 184]).ljust(
            PACKET, b"\xff"
        )
        for count, at in enumerate(range(0, len(payload), 184))
    )


def _descriptors(data: bytes) -> Iterator[tuple[int, bytes]]:
    while len(data) >= 2:
        yield data[0], data[2 : 2 + data[1]]
        data = data[2 + data[1] :]


def _entries(data: bytes) -> Iterator[bytes]:
    """Split the loop of a table whose entries have five bytes and then descriptors."""
    while len(data) >= 5:
        yield data[: (size := 5 + (int.from_bytes(data[3:5]) & 0xFFF))]
        data = data[size:]


def _track(entry: bytes, is_blu_ray: bool) -> Track:
    found, kind = dict(_descriptors(entry[5:])), "other"
    is_private_audio = found.keys() & _AUDIO_DESCRIPTORS or found.get(REGISTRATION, b"").startswith(_AUDIO_FORMATS)
    codes, step = found.get(LANGUAGE, b""), 4
    if pages := found.get(TELETEXT[0]) or found.get(TELETEXT[1]):
        kind, codes, step = "teletext", pages, 5
    elif SUBTITLING in found or (is_blu_ray and entry[0] == PGS):
        kind, codes, step = "pictures", found.get(SUBTITLING, codes), 8
    elif entry[0] in _VIDEO_TYPES:
        kind = "video"
    elif is_private_audio or (entry[0] in _AUDIO_TYPES and (is_blu_ray or entry[0] not in (0x80, 0x86))):
        kind = "audio"
    more = found.get(EXTENSION, b"").ljust(2, b"\0")
    is_aside = kind == "audio" and (
        DESCRIBED in codes[3::4] or (more[0] == SUPPLEMENTARY and more[1] >> 2 & 0x1F in (1, 3))
    )
    tags = ",".join(codes[at : at + 3].decode("latin-1") for at in range(0, len(codes), step))
    return Track(int.from_bytes(entry[1:3]) & 0x1FFF, kind, languages_in(tags), is_aside)


@lru_cache(maxsize=1024)
def _is_sound(section: bytes) -> bool:
    return len(section) >= 12 and bool(section[5] & 1) and not _crc(section)


@lru_cache(maxsize=1024)
def _streams(section: bytes) -> tuple[Stream, ...]:
    info = section[12 : 12 + (int.from_bytes(section[10:12]) & 0xFFF)]
    return tuple(
        Stream(_track(entry, b"HDMV" in info), entry, info) for entry in _entries(section[12 + len(info) : -4])
    )


def _service_name(entry: bytes) -> str:
    """Read a service's name, in the ISO 8859 part or UTF-8 that its first bytes select (EN 300 468, annex A)."""
    body = dict(_descriptors(entry[5:])).get(SERVICE, b"").ljust(2, b"\0")
    name = body[3 + body[1] :].ljust(3)
    part, skipped = (name[2], 3) if name[0] == 0x10 else (name[0] + 4, 1) if 0 < name[0] < 8 else (1, name[0] < 0x20)
    text = name[skipped:].decode("utf-8" if name[0] == 0x15 else f"iso8859_{part if 0 < part < 12 else 1}", "replace")
    return "".join(filter(str.isprintable, text)).strip()


class Transport:
    """A transport stream whose tables have been read from end to end."""

    def __init__(self, path: Path, stride: int) -> None:
        self.path, self.stride, self.size = path, stride, path.stat().st_size
        self.first, self.last = np.full(1 << 13, self.size), np.full(1 << 13, -1)  # the bytes between which each PID is
        self._found, self._names, self._most = dict[int, Service](), dict[int, str](), 0
        self._map_pids, self._partial, self._before = set[int](), dict[int, bytes](), dict[int, bytes]()
        for offset, packets in self._chunks(0, self.size):
            pids, places = pids_of(packets), offset + stride * np.arange(len(packets))
            clear = packets[:, 3] < 0x40  # not scrambled
            np.minimum.at(self.first, pids[clear], places[clear])
            self.last[pids[clear]] = places[clear]
            for wanted in ({PAT, SDT}, self._map_pids):
                chosen = np.isin(pids, list(wanted))
                self._read_tables(packets[chosen], places[chosen])
        self.services = [Service(one.number, self._names.get(one.number, ""), one.maps) for one in self._found.values()]
        if self._most == 1:  # one service at a time is one programme, whatever its number
            maps = sorted(
                (change for service in self.services for change in service.maps), key=lambda change: change[0]
            )
            self.services = [Service(first.number, first.name, maps) for first in self.services[:1]]

    def _chunks(self, start: int, end: int) -> Iterator[tuple[int, Packets]]:
        """Yield runs of packets with the offset of each, passing over bytes that are no packet."""
        with self.path.open("rb") as file:
            is_in_step = False
            while (
                start + PACKET <= end
                and file.seek(start) >= 0
                and len(data := file.read(min(CHUNK, end - start))) >= PACKET
            ):
                at = 0 if is_in_step and data[0] == SYNC else _sync_at(data, 0, self.stride)
                while 0 <= at <= len(data) - PACKET:
                    marks = data[at : len(data) - PACKET + 1 : self.stride]
                    count = len(marks) - len(marks.lstrip(bytes([SYNC])))
                    yield start + at, np.ndarray((count, PACKET), np.uint8, data, at, (self.stride, 1))
                    after, is_in_step = at + count * self.stride, count == len(marks)
                    at = after if is_in_step else _sync_at(data, after - self.stride + 1, self.stride)
                start += at if at > 0 else max(len(data) - IN_A_ROW * self.stride, PACKET)

    def _read_tables(self, packets: Packets, places: NDArray[np.int64]) -> None:
        rows = zip(
            pids_of(packets).tolist(),
            payload_starts(packets).tolist(),
            places.tolist(),
            map(bytes, packets),
            strict=True,
        )
        for pid, start, place, packet in rows:
            parts = [self._partial.pop(pid, b"\xff") + packet[start:]]
            if packet[1] & 0x40 and start < PACKET:
                carried = len(parts[0]) - PACKET + start
                parts = [parts[0][:carried] + packet[start + 1 :], packet[start + 1 + packet[start] :]]
            for data in parts:
                self._partial.pop(pid, None)
                while data and data[0] != 0xFF:
                    if len(data) < max(3, size := 3 + (int.from_bytes(data[1:3]) & 0xFFF)):
                        self._partial[pid] = data
                        break
                    table = OUR_PMT if pid in self._map_pids and self._most == 1 else pid  # one service, on any PID
                    if (section := data[:size]) != self._before.get(table) and _is_sound(section):
                        self._before[table] = section
                        self._take(section, place)
                    data = data[size:]

    def _take(self, section: bytes, place: int) -> None:
        number = int.from_bytes(section[3:5])
        if section[0] == 0x00:
            listed = [section[at : at + 4] for at in range(8, len(section) - 7, 4) if any(section[at : at + 2])]
            self._map_pids.update(int.from_bytes(entry[2:]) & 0x1FFF for entry in listed)
            self._most = max(self._most, len(listed))
        elif section[0] == 0x42:
            self._names |= {int.from_bytes(entry[:2]): _service_name(entry) for entry in _entries(section[11:-4])}
        elif section[0] == 0x02:
            maps = self._found.setdefault(number, Service(number)).maps
            if not maps or maps[-1][1] != _streams(section) or self._most == 1:
                maps.append((place, _streams(section)))

    def carries(self, track: Track, start: int = 0, end: int | None = None) -> bool:
        return bool(self.first[track.id] < (end or self.size) and self.last[track.id] >= start)

    def periods(self, service: Service, choose: Callable[[Sequence[Track]], Track | None]) -> list[Period]:
        """Follow a service through the changes of its table, and return the stream that is chosen in each part."""
        found, starts = list[Period](), [0, *(start for start, _ in service.maps[1:])]
        for (_, streams), start, end in zip(service.maps, starts, [*starts[1:], self.size], strict=True):
            present = {stream.track: stream for stream in streams if self.carries(stream.track, start, end)}
            if track := choose(list(present)):
                goes_on = found and found[-1].end == start and found[-1].stream.entry == present[track].entry
                found.append(Period(present[track], found.pop().start if goes_on else start, end))
        return found

    def packets(self, period: Period) -> Iterator[Packets]:
        for _, packets in self._chunks(period.start, period.end):
            yield packets[pids_of(packets) == period.stream.track.id]

    def alone(self, period: Period) -> io.BufferedReader:
        """Return a transport stream that has only this period's stream, for FFmpeg to read."""
        stream = period.stream
        programme = (
            b"\xff\xff" + (0xF000 | len(stream.programme_info)).to_bytes(2) + stream.programme_info + stream.entry
        )
        tables = table_packets(PAT, 0, 1, b"\0\1" + (0xE000 | OUR_PMT).to_bytes(2)) + table_packets(
            OUR_PMT, 2, 1, programme
        )
        return io.BufferedReader(_Joined(chain([tables], (packets.tobytes() for packets in self.packets(period)))))


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self.piece.readinto(buffer)):
            self.piece = io.BytesIO(next(self.pieces, b""))
        return count or self.piece.readinto(buffer)
