"""The first pass over a recording, in a process of its own: decode it, encode it as FLAC, and find the speech.

FFmpeg can crash or hang on a damaged file, and that must cost only that file. Nothing here loads torch.
"""

import contextlib
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from annotation.acoustics.vad import DETECTORS
from annotation.audio.arrays import Floats
from annotation.audio.media import decode, read_flac, write_flac
from corpus_tools.store.recordings import Recording, audio_path
from schemas.clock import seconds
from schemas.errors import CorpusError
from schemas.files import sha256_of


class DecodedAudio(NamedTuple):
    recording: Recording  # with its hash and length
    speech: Floats  # [frames] probabilities
    flac: bytes = b""  # if the corpus does not have it yet
    remarks: Sequence[str] = ()


def decode_recording(media: Path, recording: Recording, corpus: Path, vad: str, tags: Sequence[str]) -> DecodedAudio:
    """Decode a recording and find its speech. One whose hash is known and whose audio is stored is not read."""
    remarks = list[str]()
    try:
        recording, audio, encoded = replace(recording, sha256=recording.sha256 or sha256_of(media)), None, io.BytesIO()
        with contextlib.suppress(CorpusError):  # it is not there yet, or damaged
            audio = read_flac(audio_path(corpus, recording))
        if audio is None:
            write_flac(encoded, audio := decode(media, tuple(tags), recording.choice, remarks.append))
            if (media.stat().st_size, media.stat().st_mtime_ns) != (recording.size, recording.modified):
                raise CorpusError(f"{media}: it changed while it was read. Build again when it is complete.")
    except OSError as error:
        raise CorpusError(f"{media}: {error.strerror}.") from error
    return DecodedAudio(
        replace(recording, seconds=seconds(len(audio))), DETECTORS[vad](audio), encoded.getvalue(), remarks
    )
