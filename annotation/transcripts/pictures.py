"""Subtitles that are pictures (DVB, VobSub and PGS), read by Tesseract."""

import hashlib
import io
import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.subtitles.codeccontext import SubtitleCodecContext
from av.subtitles.subtitle import BitmapSubtitle, SubtitleSet
from numpy.typing import NDArray
from PIL import Image, ImageOps

from annotation.transcripts.screens import Screen
from schemas.errors import CorpusError

AT_ONCE = 100  # pictures for one run of Tesseract
MARGIN, SMALL = 12, 1000  # pixels around the text; a narrower screen is of standard definition, and is enlarged
CLUT_SEGMENT = 0x12
NO_END = 60_000  # milliseconds; a longer display time means that the next subtitle ends this one


def _brightness(subtitle: SubtitleSet) -> list[NDArray[np.float32]]:
    """Return how bright each colour of each picture is over black.

    PyAV gives no palettes. FFmpeg's DVB encoder writes one for each picture, as a CLUT segment (ETSI EN 300 743).
    """
    encoder, found = av.CodecContext.create("dvbsub", "w"), []
    assert isinstance(encoder, SubtitleCodecContext)
    data = bytes(encoder.encode_subtitle(subtitle))
    while len(data) >= 6:
        kind, body, data = data[1], data[6 : (end := 6 + int.from_bytes(data[4:6]))], data[end:]
        if kind == CLUT_SEGMENT:
            index, _, luma, _, _, transparency = np.frombuffer(body[2:], np.uint8).reshape(-1, 6).T
            found.append(levels := np.zeros(256, np.float32))
            levels[index] = np.maximum(luma - 16.0, 0) * (1 - transparency / 255)
    return found


def _page(subtitle: SubtitleSet) -> Image.Image | None:
    """Draw a subtitle's pictures one below the other, as black text on white."""
    pictures, parts = [rect for rect in subtitle if isinstance(rect, BitmapSubtitle)], []
    for rect, levels in sorted(
        zip(pictures, _brightness(subtitle), strict=False), key=lambda pair: (pair[0].y, pair[0].x)
    ):
        light = (
            levels[np.asarray(cast(Any, rect.planes[0])).reshape(rect.height, rect.width)]
            if rect.planes
            else levels[:0]
        )
        if light.any() and (box := Image.fromarray(light > light.max() / 2).getbbox()):
            light = light[max(box[1] - 2, 0) : box[3] + 2, max(box[0] - 2, 0) : box[2] + 2] / light.max()
            is_boxed = np.mean(light > 0.5) > 0.6  # dark text in a light box
            parts.append(
                ImageOps.expand(
                    Image.fromarray(np.uint8(255 * (light[2:-2, 2:-2] if is_boxed else 1 - light))), MARGIN, 255
                )
            )
    if not parts:
        return None
    page, top = Image.new("L", (max(part.width for part in parts), sum(part.height for part in parts)), 255), 0
    for part in parts:
        page.paste(part, (0, top))
        top += part.height
    return ImageOps.scale(page, 2) if max(rect.x + rect.width for rect in pictures) < SMALL else page


def _tesseract(*arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.run(["tesseract", *arguments], input=given, capture_output=True, env=environment, check=False)


def ocr_language(media: Path, codes: Sequence[str]) -> str:
    """Return the one of some codes for which Tesseract has a model, or say what to install."""
    known = _tesseract("--list-langs").stdout.decode(errors="replace").split() if shutil.which("tesseract") else []
    if code := next((code for code in codes if code in known), None):
        return code
    if not (code := next((code for code in codes if len(code) == 3), None)):
        raise CorpusError(f"{media}: its subtitles are pictures in no stated language. Give --lang.")
    raise CorpusError(
        f"{media}: its subtitles are pictures. Install Tesseract with that language to read them (`apt install "
        f"tesseract-ocr-{code}`, or `brew install tesseract-lang`), or put them beside it as SRT."
    )


def _read(media: Path, pages: Sequence[Image.Image], language: str) -> list[str]:
    pages[0].save(packed := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:])
    result = _tesseract("stdin", "stdout", "-l", language, "--psm", "6", given=packed.getvalue())
    if result.returncode or len(texts := result.stdout.decode(errors="replace").split("\f")) < len(pages):
        raise CorpusError(
            f"{media}: Tesseract failed on its subtitles: {result.stderr.decode(errors='replace')[-200:].strip()}"
        )
    return texts[: len(pages)]


def screens_in(media: Path, subtitles: Iterable[tuple[float, float, SubtitleSet]], language: str) -> Iterator[Screen]:
    """Read subtitles, given with their time and length. A picture that is sent again is read once."""
    shown, texts, waiting = list[tuple[float, bytes]](), {b"": ""}, dict[bytes, Image.Image]()

    def read_waiting() -> None:
        texts.update(zip(waiting, _read(media, list(waiting.values()), language) if waiting else (), strict=True))
        waiting.clear()

    for time, length, subtitle in subtitles:
        key = hashlib.sha256(page.tobytes()).digest() if (page := _page(subtitle)) else b""
        if shown and not shown[-1][1] and shown[-1][0] >= time:  # it comes before the last one's time is up
            shown.pop()
        length = length or subtitle.end_display_time / 1000 * (subtitle.end_display_time < NO_END)
        shown += [(time, key), *[(time + length, b"")] * bool(length)]
        if page and key not in texts:
            waiting[key] = page
        if len(waiting) >= AT_ONCE:
            read_waiting()
    read_waiting()
    for time, key in shown:
        yield Screen(time, tuple(((0, line.strip()),) for line in texts[key].splitlines() if line.strip()))
