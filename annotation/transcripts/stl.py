"""EBU STL subtitles (Tech 3264). ttconv decodes their text; its own reader drops cues whose times are out of order."""

import logging
from collections.abc import Iterator
from itertools import groupby

from annotation.transcripts.cues import Cue
from annotation.transcripts.markup import text_in

HEADER, BLOCK = 1024, 128  # bytes
LAST_BLOCK, USER_DATA = 0xFF, range(0xF0, 0xFF)  # extension block numbers
DAY, LONGEST, USUAL = 86_400, 60.0, 4.0  # seconds


def _subtitles(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the head and the joined text of each subtitle that is no comment."""
    blocks = [data[at : at + BLOCK] for at in range(HEADER, len(data) - 16, BLOCK)]
    for _, same in groupby(
        (block for block in blocks if block[3] not in USER_DATA and block[15] != 1), lambda block: block[:3]
    ):
        text = b""
        for at, block in enumerate(numbered := list(same), 1):
            text += block[16:].partition(b"\x8f")[0]
            if block[3] == LAST_BLOCK or at == len(numbered):
                yield block[:16], text
                text = b""


def read_stl(data: bytes) -> list[Cue]:
    """Read the cues in the file's order. Times count from the hour at which the programme starts, often 10:00."""
    from ttconv import model
    from ttconv.stl import tf

    def seconds(code: bytes) -> float:
        return 3600 * code[0] + 60 * code[1] + code[2] + code[3] / rate

    logging.getLogger("ttconv").setLevel(logging.CRITICAL + 1)
    rate, subtitles = int(data[6:8]) if data[6:8].isdigit() and int(data[6:8]) else 25, list(_subtitles(data))
    starts = [seconds(head[5:9]) for head, _ in subtitles[:2]]
    if len(starts) > 1 and starts[0] < 1 and starts[1] >= 3600:  # "subtitle zero" is a title card
        del subtitles[0]
    origin, cues = 3600 * subtitles[0][0][5] if subtitles else 0, []
    for head, text in subtitles:
        tf.to_model(paragraph := model.P(model.ContentDocument()), data[11:12] in b"12", data[12:14], text)
        start, length = (seconds(head[5:9]) - origin) % DAY, (seconds(head[9:13]) - seconds(head[5:9])) % DAY
        cues.append(
            Cue(text_in(paragraph), round(start, 3), round(start + (length if 0 < length < LONGEST else USUAL), 3))
        )
    return cues
