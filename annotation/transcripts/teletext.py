"""Teletext subtitles (ETSI EN 300 706), from the data units that carry them in a transport stream (EN 300 472)."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.audio.tracks import languages_in
from annotation.audio.transport import PACKET, TELETEXT, Packets, Stream, payload_starts
from annotation.transcripts.screens import Row, Screen
from g2p.data import read_rows

UNIT, COLUMNS, LAST_ROW = 46, 40, 23  # the bytes of a data unit; row 24 is for navigation
ENHANCEMENT, PAGE_SET, MAGAZINE_SET = 26, 28, 29  # the packets with accented letters, and those that name a set
SUBTITLE_TYPES = (2, 5)  # in a descriptor; the second is for the hard of hearing
TICKS = 90_000  # of a time stamp in a second
END_BOX, START_BOX, DOUBLE_HEIGHT, WHITE = 0x0A, 0x0B, 0x0D, 7
_NATIONAL_CODES = b"#$@[\\]^_`{|}~"
_SUBSETS = {
    int(code): dict(zip(_NATIONAL_CODES, letters, strict=True))
    for _, codes, letters in read_rows(Path(__file__).with_name("teletext_sets.tsv"))
    for code in codes.split()
}
# Where a page does not name its region, that which a set sold for the language assumes.
_REGIONS = {"pol": 1, "tur": 2, "hrv": 3, "srp": 3, "slv": 3, "ron": 3, "rum": 3, "est": 4, "lav": 4, "lit": 4}
_G2 = " ¡¢£$¥#§¤‘“«←↑→↓°±²³×µ¶·÷’”»¼½¾¿" + " " * 16 + "―¹®©™♪₠‰ɑ   ⅛⅜⅝⅞ΩÆĐªĦ ĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ "
_DIACRITICS = ["", *"\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0323\u030a\u0327\u0332\u030b\u0328\u030c"]
HAMMING = bytes.fromhex("1502495e6473382fd0c78c9ba1b6fdea")  # the Hamming 8/4 code of each half byte
REVERSED = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)  # bytes are sent lowest bit first
_NIBBLES = np.array(
    [next((n for n, code in enumerate(HAMMING) if (code ^ byte).bit_count() < 2), -1) for byte in range(256)], np.int16
)
_IS_ODD = np.array([byte.bit_count() % 2 for byte in range(256)], bool)  # the parity of a character that is intact
DATA_BITS = [place for place in range(1, 24) if place.bit_count() > 1]  # of Hamming 24/18, counted from 1


class Lines(NamedTuple):
    """Teletext packets, a row for each."""

    times: NDArray[np.float64]  # the time stamp, in seconds
    numbers: NDArray[np.int16]  # 0 is a page's header, and 1 to 23 its rows
    data: NDArray[np.uint8]  # [lines, COLUMNS], as sent


def _units(packets: Packets) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Return the data units of whole PES packets, each with its time stamp."""
    firsts = payload_starts(packets)
    payload = np.r_[packets[np.arange(PACKET) >= firsts[:, None]], np.zeros(UNIT, np.uint8)]
    ends = np.cumsum(PACKET - firsts)
    starts = (ends - PACKET + firsts)[packets[:, 1] & 0x40 > 0]
    heads = payload[starts[:, None] + np.arange(14)].astype(np.int64)
    stamps = (
        (heads[:, 9] & 14) << 29 | heads[:, 10] << 22 | heads[:, 11] >> 1 << 15 | heads[:, 12] << 7 | heads[:, 13] >> 1
    )
    stamped = np.maximum.accumulate(np.arange(len(starts)) * (heads[:, 7] >> 7))
    opening = starts + 10 + heads[:, 8]
    counts = np.maximum(np.r_[starts[1:], ends[-1:]][: len(starts)] - opening, 0) // UNIT
    places = np.repeat(opening - UNIT * (np.cumsum(counts) - counts), counts) + UNIT * np.arange(counts.sum())
    is_teletext = (payload[places] >> 1 == 1) & (payload[places + 1] == UNIT - 2)
    units = np.lib.stride_tricks.sliding_window_view(payload, UNIT)[places[is_teletext]]
    return np.repeat(stamps[stamped] / TICKS, counts)[is_teletext], units


def _whole_pes(chunks: Iterable[Packets]) -> Iterator[Packets]:
    held = np.zeros((0, PACKET), np.uint8)
    for chunk in chunks:
        packets = np.concatenate([held, chunk])
        last = int(np.flatnonzero(packets[:, 1] & 0x40).max(initial=0)) or max(len(packets) - 1000, 0)
        held = packets[last:]
        yield packets[:last]
    yield held


def subtitle_lines(chunks: Iterable[Packets], declared: Sequence[int]) -> dict[int, Lines]:
    """Return the lines of each page that is declared or flagged as subtitles. A page's number is such as 0x888."""
    current, wanted = np.full(8, -1), set(declared)  # the page that each magazine is sending
    parts: dict[int, list[Lines]] = {}
    for packets in _whole_pes(chunks):
        times, units = _units(packets)
        low, high, units_digit, tens, flags = _NIBBLES[REVERSED[units[:, [4, 5, 6, 7, 11]]]].T
        magazines, numbers = np.where((low | high) < 0, -1, low & 7), low >> 3 | high << 1
        pages = np.where((units_digit | tens) < 0, -1, (magazines - 1 & 7) + 1 << 8 | tens << 4 | units_digit)
        is_header = (numbers == 0) & (magazines >= 0)
        wanted.update(pages[is_header & (flags >= 8) & (pages > 0) & (pages & 0xFF != 0xFF)].tolist())
        for magazine in range(8):
            rows = np.flatnonzero(magazines == magazine)
            sending = np.r_[current[magazine], pages[rows[is_header[rows]]]]
            owners, current[magazine] = sending[np.cumsum(is_header[rows])], sending[-1]
            for page in (page for page in wanted if page >> 8 & 7 == magazine):
                own = rows[(owners == page) | (numbers[rows] == MAGAZINE_SET)]
                parts.setdefault(page, []).append(Lines(times[own], numbers[own], REVERSED[units[own, 6:]]))
    return {page: Lines(*map(np.concatenate, zip(*found, strict=True))) for page, found in parts.items()}


def declared_pages(stream: Stream) -> dict[int, tuple[str, ...]]:
    """Return the subtitle pages that a stream's descriptor names, each with its language."""
    entries = [body[at : at + 5] for body in stream.descriptors(*TELETEXT) for at in range(0, len(body) - 4, 5)]
    return {
        (entry[3] & 7 or 8) << 8 | entry[4]: languages_in(entry[:3].decode("latin-1"))
        for entry in entries
        if entry[3] >> 3 in SUBTITLE_TYPES
    }


@lru_cache(maxsize=4096)
def _triplet(sent: bytes) -> int | None:
    """Decode Hamming 24/18, which mends one wrong bit and notices two."""
    bits, syndrome = int.from_bytes(sent, "little"), 31
    for place in range(1, 24):
        syndrome ^= place * (bits >> place - 1 & 1)
    if syndrome and (bits.bit_count() % 2 or syndrome > 23):
        return None
    bits ^= 1 << syndrome >> 1
    return sum((bits >> place - 1 & 1) << at for at, place in enumerate(DATA_BITS))


def _accented(packets: Iterable[bytes]) -> dict[tuple[int, int], str]:
    """Return the characters that a page's packets 26 put in place of others, by row and column."""
    found, row = {}, 0
    for triplet in (_triplet(packet[at : at + 3]) for packet in packets for at in range(1, COLUMNS, 3)):
        address, mode, code = (triplet & 63, triplet >> 6 & 31, triplet >> 11) if triplet is not None else (0, 0, 0)
        if address >= COLUMNS and mode == 0x1F:
            break
        if address >= COLUMNS and mode in (1, 4, 7):
            row = 0 if mode == 7 else address - COLUMNS or 24
        elif address < COLUMNS and code >= 0x20 and mode == 0x0F:
            found[row, address] = _G2[code - 0x20]
        elif address < COLUMNS and code >= 0x20 and mode >= 0x10:
            letter = "@" if (mode, code) == (0x10, 0x2A) else chr(code)
            found[row, address] = unicodedata.normalize("NFC", letter + _DIACRITICS[mode - 0x10])
    return found


def _row(number: int, codes: bytes, subset: dict[int, str], accented: dict[tuple[int, int], str]) -> Row:
    """Read a row as runs of one colour. Control codes show as spaces, and a row with a box shows only that."""
    runs, colour, is_shown = list[tuple[int, str]](), WHITE, START_BOX not in codes
    for column, code in enumerate(codes):
        colour = code if code < 8 or 0x10 <= code < 0x18 else colour  # the second range starts block graphics
        is_shown = code == START_BOX or (is_shown and code != END_BOX)
        letter = accented.get((number, column)) or (subset.get(code, chr(code)) if 0x20 <= code < 0x7F else " ")
        if not is_shown or colour > WHITE or letter == " ":
            runs[-1:] = [(shade, f"{text.rstrip()} ") for shade, text in runs[-1:]]
        elif runs and runs[-1][0] == colour:
            runs[-1] = colour, runs[-1][1] + letter
        else:
            runs.append((colour, letter))
    return tuple((shade, text.strip()) for shade, text in runs)


@dataclass
class _Page:
    """What a decoder holds of a page. A transmission without the erase flag changes only the rows that it has."""

    region: int
    option: int = 0  # the header's C12 to C14
    designations: dict[int, int] = field(default_factory=dict)  # by the packet that gave it
    rows: dict[int, bytes] = field(default_factory=dict)
    enhancements: dict[int, bytes] = field(default_factory=dict)

    def take(self, number: int, data: bytes) -> None:
        if number <= LAST_ROW:
            self.rows[number] = bytes(byte & 0x7F if _IS_ODD[byte] else 0x20 for byte in data)
        elif number == ENHANCEMENT and (order := int(_NIBBLES[data[0]])) >= 0:
            self.enhancements[order] = data
        elif number in (PAGE_SET, MAGAZINE_SET) and _NIBBLES[data[0]] in (0, 4):
            triplet = _triplet(data[1:4])
            if triplet is not None and not triplet & 15:  # an ordinary page
                self.designations[number] = triplet >> 7 & 0x7F

    def shown(self) -> tuple[Row, ...]:
        named = self.designations.get(PAGE_SET, self.designations.get(MAGAZINE_SET, self.region << 3))
        subset = _SUBSETS.get(named & ~7 | self.option) or _SUBSETS.get(named) or _SUBSETS.get(self.option, {})
        accented = _accented(packet for _, packet in sorted(self.enhancements.items()))
        seen = [
            number
            for number in sorted(self.rows)
            if DOUBLE_HEIGHT not in self.rows.get(number - 1, b"") or self.rows[number] != self.rows[number - 1]
        ]
        return tuple(filter(None, (_row(number, self.rows[number], subset, accented) for number in seen)))


def _mended(lines: Lines) -> bytes:
    """Return the lines' bytes, with a damaged character taken from the transmission of its row before or after."""
    data = lines.data.copy()
    for number in range(1, LAST_ROW + 1):
        sent = np.flatnonzero(lines.numbers == number)
        damaged = np.flatnonzero(~_IS_ODD[data[sent]].all(1)).tolist()
        for at, other in (*((at, at - 1) for at in damaged), *((at, at + 1) for at in reversed(damaged))):
            if 0 <= other < len(sent):
                row, again = data[sent[at]], data[sent[other]]
                if (row == again)[_IS_ODD[row] & _IS_ODD[again]].all():
                    np.copyto(row, again, where=~_IS_ODD[row])
    return data.tobytes()


def screens_of(lines: Lines, languages: Sequence[str]) -> Iterator[Screen]:
    """Yield what a page shows after each transmission that changes it. `languages` are those it may be in."""
    page, before = _Page(next((_REGIONS[code] for code in languages if code in _REGIONS), 0)), None
    headers, numbers, data = np.flatnonzero(lines.numbers == 0).tolist(), lines.numbers.tolist(), _mended(lines)
    for start, end in zip([0, *headers], [*headers, len(numbers)], strict=True):
        is_erased = False
        if start < end and not numbers[start]:
            erase, options = _NIBBLES[lines.data[start, [3, 7]]].tolist()
            page.option = page.option if options < 0 else int(f"{options >> 1:03b}"[::-1], 2)
            is_erased = erase >= 8
        body = [(numbers[at], data[at * COLUMNS : (at + 1) * COLUMNS]) for at in range(start, end) if numbers[at]]
        if before == (before := (is_erased, body)) or not (body or is_erased):
            continue
        if is_erased:
            page.rows.clear()
            page.enhancements.clear()
        for line in body:
            page.take(*line)
        yield Screen(float(lines.times[start]), page.shown())
