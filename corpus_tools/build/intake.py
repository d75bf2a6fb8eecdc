"""The first pass over a recording, in a process of its own: decode it, keep it as FLAC, and find the speech.

FFmpeg can crash or hang on a damaged file, and that must cost only that file. Nothing here loads torch.
"""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotation.acoustics.arrays import Floats
from annotation.acoustics.media import decode, read_flac, write_flac
from annotation.acoustics.vad import DETECTORS
from corpus_tools.store import audio_path
from schemas.errors import CorpusError
from schemas.files import sha256_of, whole


class Intake(NamedTuple):
    sha256: str
    sample_count: int
    speech: Floats  # [frames] probabilities


def take_in(media: Path, sha256: str | None, corpus: Path, vad: str, tags: Sequence[str]) -> Intake:
    """`sha256` is given for a source that is known and unchanged, which is then not read at all."""
    try:
        sha256 = sha256 or sha256_of(media)
    except OSError as error:
        raise CorpusError(f"{media}: {error.strerror}.") from error
    kept = audio_path(corpus, sha256)
    if kept.exists():
        audio = read_flac(kept)
    else:
        audio = decode(media, tuple(tags))
        with whole(kept) as draft, draft.open("wb") as file:
            encoded = io.BytesIO()
            write_flac(encoded, audio)
            file.write(encoded.getbuffer())
            file.flush()
            os.fsync(file.fileno())
    return Intake(sha256, len(audio), DETECTORS[vad](audio))
