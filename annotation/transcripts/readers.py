"""The table of transcript formats. A text file's format is told from its content, whatever its extension."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from annotation.transcripts.cues import Cue, Transcript
from annotation.transcripts.plain import read_plain
from annotation.transcripts.said import what_is_said
from annotation.transcripts.subtitles import TIMING, read_timed_blocks, read_with_pysubs2
from schemas.errors import CorpusError
from schemas.text import read_text

LARGEST_MB = 20  # a day of speech is 1.5 MB of text, and 5 MB as subtitles
# The extensions of transcripts. Of two beside one recording, the earlier is used.
EXTENSIONS = (".srt", ".vtt", ".ass", ".ssa", ".txt", ".sub", ".lab")
_SIGNS: list[tuple[re.Pattern[str], Callable[[str, str], list[Cue]]]] = [
    (re.compile(r"^\[(Script Info|Events)\]", re.MULTILINE), partial(read_with_pysubs2, kind="ass")),
    (re.compile(r"\A\s*WEBVTT"), read_timed_blocks),
    (TIMING, read_timed_blocks),
    (re.compile(r"^\{\d+\}\{\d*\}", re.MULTILINE), partial(read_with_pysubs2, kind="microdvd")),
    (re.compile(r"^\[\d+\]\[\d+\]", re.MULTILINE), partial(read_with_pysubs2, kind="mpl2")),
    (re.compile(r"^\d\d?:\d\d:\d\d:(?!\d\d\b)\S", re.MULTILINE), partial(read_with_pysubs2, kind="tmp")),
]


def read_transcript(path: Path, lang: str | None = None) -> Transcript:
    """What is said in a transcript or subtitle file. `lang` says which older encodings are possible."""
    text = read_text(path, lang, LARGEST_MB)
    reader = next((reader for sign, reader in _SIGNS if sign.search(text, 0, 10_000)), None)
    if not reader and text.strip() and path.suffix.lower() in (".srt", ".vtt", ".ass", ".ssa"):
        raise CorpusError(f"{path}: no cue with times was found. If it is plain text, give it the extension .txt.")
    cues = what_is_said((reader or read_plain)(text, str(path)), reader is not None)
    if not any(letter.isalnum() for cue in cues for letter in re.sub(r"#\w+#", "", cue.text)):
        raise CorpusError(f"{path}: nothing is said in this transcript. Check that it is the right file.")
    return Transcript(cues)
