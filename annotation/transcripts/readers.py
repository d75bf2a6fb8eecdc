"""The table of transcript formats. A file's format is told from its content, whatever its extension."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from annotation.transcripts import markup, tiers
from annotation.transcripts.cleaning import what_is_said
from annotation.transcripts.cues import Cue, Transcript
from annotation.transcripts.plain import read_plain, read_stm
from annotation.transcripts.stl import read_stl
from annotation.transcripts.subtitles import TIMING, TMP_LINE, read_timed_blocks, read_tmp, read_with_pysubs2
from g2p.damage import mend_letters, mend_marks
from schemas.errors import CorpusError
from schemas.text import read_bytes, to_text

LARGEST_MB = 20  # a day of speech is 1.5 MB of text, and 5 MB as subtitles
# The extensions of transcripts. Of two beside one recording, the earlier is used.
EXTENSIONS = (
    ".textgrid", ".eaf", ".trs", ".stm", ".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp", ".stl", ".sbv", ".txt",
    ".mpl", ".mpl2", ".lab", ".docx", ".xml", ".sub", ".sup", ".idx", ".doc", ".odt", ".rtf", ".smi",
)  # fmt: skip
_MAY_BE_PLAIN = (".txt", ".lab", ".text", ".md", "")
# How files begin that are transcripts, and cannot be read here.
_UNREADABLE = {
    (
        b"\0\0\1\xba",
        b"PG\0",
        b"# VobSub",
    ): "these subtitles are pictures, not text. Subtitle Edit can turn them into SRT by OCR",
    (b"{\\rtf", b"%PDF", b"\xd0\xcf\x11\xe0"): "this kind of document is not read. Save it as DOCX or as text",
    (b"ooBinaryFile",): "a binary TextGrid is not read. Open it in Praat and save it as a text file",
}

_MICRODVD, _MPL2 = r"^ *\{\d+\}\{\d*\}", r"^\[\d+\]\[\d*\]"
_ON_EVERY_LINE = (_MICRODVD, _MPL2, TMP_LINE.pattern)  # so that one such line in a plain transcript decides nothing
Reader = Callable[[str, str], list[Cue]]
# What a format's text looks like, its reader, and whether it holds subtitles, which have notes and credits.
_TEXT_FORMATS: list[tuple[str, Reader, bool]] = [
    (r'\A\s*File type = "ooText', lambda text, name: tiers.cues_of(tiers.textgrid_tiers(text, name)), False),
    (r"<ANNOTATION_DOCUMENT\b", lambda text, name: tiers.cues_of(tiers.eaf_tiers(text, name)), False),
    (r"<Trans\b", markup.read_transcriber, False),
    (r"<(\w+:)?tt\s[^>]*xmlns", markup.read_ttml, True),
    (r"^\[(Script Info|Events)\]", partial(read_with_pysubs2, kind="ass"), True),
    (rf"\A\s*WEBVTT|{TIMING.pattern}|^\d\d:\S+ *--> *\d", read_timed_blocks, True),
    (_MICRODVD, partial(read_with_pysubs2, kind="microdvd"), True),
    (_MPL2, partial(read_with_pysubs2, kind="mpl2"), True),
    (TMP_LINE.pattern, read_tmp, True),
]


def read_cues(path: Path, lang: str | None = None) -> tuple[list[Cue], bool]:
    """Return the cues as the file has them, and whether they are subtitles."""
    data, name, extension = read_bytes(path, LARGEST_MB), str(path), path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        return markup.read_docx(data, name), False
    if data[3:6] == b"STL" and data[:3].isdigit():
        return read_stl(data), True
    for beginnings, cause in _UNREADABLE.items():
        if data.startswith(beginnings):
            raise CorpusError(f"{path}: {cause}.")
    if b"\0" not in (trimmed := re.sub(rb"(?<![\0\x1a])[\0\x1a]+(?=[\r\n]|\Z)", b"", data)):  # left by some editors
        data = trimmed
    text = mend_letters(to_text(data, path, lang), lang, path)
    text = re.sub("[\x85\u2028\u2029]", "\n", text)
    head = text[:10_000]
    lines = sum(bool(line.strip()) for line in head.split("\n"))
    for sign, reader, is_subtitle in _TEXT_FORMATS:
        if len(re.findall(sign, head, re.MULTILINE)) > (lines / 2 if sign in _ON_EVERY_LINE else 0):
            return reader(text, name), is_subtitle
    if extension == ".stm":
        return read_stm(text, name), False
    if text.strip() and extension not in _MAY_BE_PLAIN:
        is_known = extension in EXTENSIONS
        what = f"what a {extension} transcript looks like" if is_known else "a kind of transcript that is read"
        raise CorpusError(f"{path}: not {what}. If it is plain text, name it .txt.")
    return read_plain(text, name), False


def _said(cues: Sequence[Cue], is_subtitle: bool, path: Path, lang: str | None) -> Transcript:
    said = what_is_said([cue._replace(text=unicodedata.normalize("NFC", cue.text)) for cue in cues], is_subtitle)
    if not any(letter.isalnum() for cue in said for letter in re.sub(r"#\w+#", "", cue.text)):
        raise CorpusError(f"{path}: nothing is said in this transcript. Check that it is the right file.")
    return Transcript([cue._replace(text=mend_marks(cue.text, lang)) for cue in said])


def read_transcript(path: Path, lang: str | None = None) -> Transcript:
    """Return what is said in a transcript or subtitle file. `lang` says which older encodings are possible."""
    return _said(*read_cues(path, lang), path, lang)


def read_embedded(media: Path, tags: Sequence[str], service: str = "") -> Transcript | None:
    """Return what is said in the subtitles inside a media file, if it has any."""
    from annotation.transcripts.embedded import embedded_cues

    cues = embedded_cues(media, tags, service)
    return None if cues is None else _said(cues, True, media, min(tags, key=len, default=None))
