"""Making transport streams as a tuner records them, with teletext or picture subtitles, for tests and benchmarks."""

import io
import subprocess
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pysubs2
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from annotation.audio.transport import PACKET, table_packets
from annotation.transcripts.teletext import DATA_BITS, HAMMING, REVERSED

AUDIO_PID, TELETEXT_PID, PMT_PID, ORIGIN = 0x100, 0x200, 0x1000, 1.4  # FFmpeg's choices, and its first time stamp
# For each language, the header's bits C14, C13 and C12, and the letters at the codes # $ @ [ \ ] ^ _ ` { | } ~.
NATIONAL = {"pol": (0b000, "#ńąŻŚŁćóężśłź"), "tur": (0b011, "₺ğİŞÖÇÜĞışöçü")}
_MARKS = {"\u0301": 2, "\u0302": 3, "\u0307": 7, "\u0308": 8, "\u0328": 14}
Page = tuple[float, Sequence[str]]  # a time, and the rows from then on


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)


def _triplet(value: int) -> bytes:
    bits = sum((value >> at & 1) << place - 1 for at, place in enumerate(DATA_BITS))
    for check in (1, 2, 4, 8, 16):
        bits |= (1 - sum(bits >> place - 1 & 1 for place in range(1, 24) if place & check) % 2) << check - 1
    return (bits | (1 - bits.bit_count() % 2) << 23).to_bytes(3, "little")


def _unit(page: int, number: int, data: bytes) -> bytes:
    address = bytes([HAMMING[page >> 8 & 7 | (number & 1) << 3], HAMMING[number >> 1]])
    return b"\x03\x2c\xe8\xe4" + REVERSED[list(address + data)].tobytes()


def _with_parity(codes: Iterable[int]) -> bytes:
    return bytes(code | (1 - code.bit_count() % 2) << 7 for code in codes)


def page_units(
    rows: Sequence[str], lang: str, page: int = 0x888, erase: bool = True, is_subtitle: bool = True
) -> list[bytes]:
    """Encode one transmission of a page. Letters that the national set lacks go into packets 26."""
    option, letters = NATIONAL[lang]
    national = dict(zip(letters, b"#$@[\\]^_`{|}~", strict=True))
    header = bytes(HAMMING[n] for n in (page & 15, page >> 4 & 15, 0, 8 * erase, 0, 8 * is_subtitle, 3, option << 1))
    units, triplets = [], []
    for number, text in zip(range(24 - 2 * len(rows), 24, 2), rows, strict=True):
        shown, codes = f"\x0d\x0b\x0b{text}\x0a\x0a".ljust(40)[:40], []
        triplets.append(40 + number | 4 << 6)
        for column, letter in enumerate(shown):
            base, *marks = list(unicodedata.normalize("NFD", letter))
            codes.append(national.get(letter, ord(base) & 0x7F))
            if marks and letter not in national:
                triplets.append(column | 0x10 + _MARKS[marks[0]] << 6 | ord(base) << 11)
        units.append(_unit(page, number, _with_parity(codes)))
    triplets = triplets + [63 | 0x1F << 6 | 0x7F << 11] * (13 - len(triplets) % 13) if len(triplets) > len(rows) else []
    accents = [
        _unit(page, 26, bytes([HAMMING[at // 13]]) + b"".join(map(_triplet, triplets[at : at + 13])))
        for at in range(0, len(triplets), 13)
    ]
    closing = _unit(page, 0, bytes(HAMMING[n] for n in (15, 15, 0, 0, 0, 0, 0, 0)) + _with_parity(b" " * 32))
    return [_unit(page, 0, header + _with_parity(b" " * 32)), *accents, *units, closing]


def _teletext_packets(time: float, units: Sequence[bytes]) -> Iterator[bytes]:
    ticks, body = (
        round((time + ORIGIN) * 90_000),
        b"".join(units) + (b"\xff\x2c" + b"\xff" * 44) * (-(len(units) + 1) % 4),
    )
    stamp = (
        0x21 << 32 | ticks >> 30 << 33 | (ticks >> 15 & 0x7FFF) << 17 | 1 << 16 | (ticks & 0x7FFF) << 1 | 1
    ).to_bytes(5)
    pes = b"\0\0\1\xbd" + (40 + len(body)).to_bytes(2) + b"\x84\x80\x24" + stamp.ljust(36, b"\xff") + b"\x10" + body
    for at in range(0, len(pes), 184):
        yield bytes([0x47, 0x40 * (not at) | TELETEXT_PID >> 8, 0, 0x10]) + pes[at : at + 184]


def with_teletext(
    audio: Path, target: Path, sent: Sequence[tuple[float, Sequence[bytes]]], lang: str, page: int = 0x888
) -> Path:
    """Write a transport stream of some audio, with data units at given times and a descriptor for one page."""
    ffmpeg("-i", audio, "-ar", 48000, "-c:a", "mp2", "-b:a", "128k", "-f", "mpegts", target)
    data, described = target.read_bytes(), b"\x56\x05" + lang.encode() + bytes([2 << 3 | page >> 8 & 7, page & 0xFF])
    streams = b"\x03\xe1\x00\xf0\x06\x0a\x04" + lang.encode() + b"\0\x06\xe2\x00\xf0\x07" + described
    table, waiting, count = table_packets(PMT_PID, 2, 1, b"\xe1\x00\xf0\x00" + streams), list(sent)[::-1], 0
    with target.open("wb") as file:
        for at in range(0, len(data) + 1, PACKET):
            packet = data[at : at + PACKET]
            file.write(packet[:4] + table[4:] if packet[1:3] == b"\x50\x00" else packet)
            while waiting and at > 4 * PACKET and (waiting[-1][0] < at / 18_000 or not packet):  # about its byte rate
                for part in _teletext_packets(*waiting.pop()):
                    file.write(part[:3] + bytes([0x10 | (count := count + 1) % 16]) + part[4:])
    return target


def _pgs_segment(time: float, kind: int, body: bytes) -> bytes:
    return b"PG" + round(time * 90_000).to_bytes(4) + bytes(4) + bytes([kind]) + len(body).to_bytes(2) + body


def _run_lengths(row: np.ndarray) -> bytes:
    edges = np.flatnonzero(np.diff(row, prepend=-1, append=-1)).tolist()
    return (
        b"".join(b"\0" + (0xC000 | end - start).to_bytes(2) + bytes([row[start]]) for start, end in pairwise(edges))
        + b"\0\0"
    )


def write_pgs(target: Path, pages: Sequence[Page]) -> Path:
    """Draw subtitles in white with a black edge, on a screen of standard definition, as a PGS file."""
    font, file = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 28), io.BytesIO()
    palette = b"\0\0\0\x10\x80\x80\0" + b"".join(bytes([1 + n, 16 + 73 * n, 128, 128, 255]) for n in range(4))
    for number, (time, rows) in enumerate(pages):
        place, size = (10).to_bytes(2) + (440).to_bytes(2), (700).to_bytes(2) + (100).to_bytes(2)
        opening = (720).to_bytes(2) + (576).to_bytes(2) + b"\x10" + number.to_bytes(2) + b"\x80\0\0"
        file.write(_pgs_segment(time, 0x16, opening + (b"\1\0\0\0\0" + place if rows else b"\0")))
        if rows:
            ImageDraw.Draw(image := Image.new("LA", (700, 100))).multiline_text(
                (10, 10), "\n".join(rows), (255, 255), font, stroke_width=2, stroke_fill=(0, 255)
            )
            grey, alpha = np.asarray(image).astype(int).transpose(2, 0, 1)
            coded = size + b"".join(map(_run_lengths, (1 + grey // 64) * (alpha > 127)))
            file.write(_pgs_segment(time, 0x17, b"\1\0" + place + size) + _pgs_segment(time, 0x14, palette))
            file.write(_pgs_segment(time, 0x15, b"\0\0\0\xc0" + len(coded).to_bytes(3) + coded))
        file.write(_pgs_segment(time, 0x80, b""))
    target.write_bytes(file.getvalue())
    return target


def with_pictures(audio: Path, target: Path, pages: Sequence[Page], lang: str, codec: str = "dvbsub") -> Path:
    """Write media with subtitles that are pictures, in one of FFmpeg's codecs, or with `copy` as PGS."""
    pictures = write_pgs(target.with_suffix(".drawn"), pages)
    ffmpeg(
        "-i",
        audio,
        "-copyts",
        "-f",
        "sup",
        "-i",
        pictures,
        "-map",
        0,
        "-map",
        1,
        "-ar",
        48000,
        "-c:a",
        "mp2",
        "-c:s",
        codec,
        "-metadata:s",
        f"language={lang}",
        target,
    )
    pictures.unlink()
    return target


def pages_of(subtitles: Path) -> list[Page]:
    """Return the screens that show a subtitle file, in rows that fit teletext."""
    found = list[Page]()
    for cue in pysubs2.load(str(subtitles)):
        found += [
            (cue.start / 1000, textwrap.wrap(cue.plaintext, 35, break_on_hyphens=False)),
            (cue.end / 1000 - 0.04, []),
        ]
    return found
