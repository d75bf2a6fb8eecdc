"""The toolkits that take JSON lines: Lhotse, NeMo and Hugging Face datasets."""

import gzip
import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec

from corpus_tools.export.tracks import ExportSource, Track
from schemas.clock import RATE
from schemas.marks import spoken_words

Line = tuple[str, dict[str, object]]  # a file's name, and a record for it


def _write_lines(folder: Path, lines: Iterable[Line]) -> None:
    files: dict[str, io.BufferedIOBase] = {}
    with ExitStack() as stack:
        for name, record in lines:
            if name not in files:
                path = folder / name
                files[name] = stack.enter_context(
                    gzip.GzipFile(path, "wb", mtime=0) if name.endswith(".gz") else path.open("wb")
                )
            files[name].write(msgspec.json.encode(record) + b"\n")


def _plain_text(track: Track) -> str:
    """Return the text without its noise marks, which an end-to-end model would learn to spell."""
    return " ".join(spoken_words(track.segments[0].text))


def write_lhotse(exported: ExportSource, folder: Path, final: Path) -> None:
    def lines(track: Track) -> Iterator[Line]:
        (segment,), wav = track.segments, f"wav/{track.id}.wav"
        count = track.write_wav(folder / wav)
        source = {"type": "file", "channels": [0], "source": str(final / wav)}
        yield f"recordings_{track.split}.jsonl.gz", {
            "id": track.id, "sources": [source], "sampling_rate": RATE, "num_samples": count,
            "duration": count / RATE, "channel_ids": [0],
        }  # fmt: skip
        words = [
            [word.text, track.time(word.start), round(word.end - word.start, 3), word.confidence]
            for word in segment.words
        ]
        timed = (phone for word in segment.words for phone in word.phones)
        phones = [[p.symbol, track.time(p.start), round(p.end - p.start, 3), None] for p in timed]
        yield f"supervisions_{track.split}.jsonl.gz", {
            "id": track.id, "recording_id": track.id, "start": 0.0, "duration": count / RATE, "channel": 0,
            "text": _plain_text(track),
            "language": exported.language, "speaker": segment.speaker, "alignment": {"word": words, "phone": phones},
            "custom": {"marked_text": segment.text, "source": segment.recording, "source_start": segment.start},
        }  # fmt: skip

    _write_lines(folder, (line for track in exported.tracks() for line in lines(track)))


def write_nemo(exported: ExportSource, folder: Path, final: Path) -> None:
    def line(track: Track) -> Line:
        track.write_wav(folder / (wav := f"wav/{track.id}.wav"))
        record = {"audio_filepath": str(final / wav), "duration": track.duration, "text": _plain_text(track)}
        return f"{track.split}_manifest.json", record | {
            "lang": exported.language,
            "speaker": track.segments[0].speaker,
        }

    _write_lines(folder, map(line, exported.tracks()))


def write_hugging_face(exported: ExportSource, folder: Path, final: Path) -> None:
    """Write an `audiofolder` for Hugging Face's datasets."""

    def line(track: Track) -> Line:
        (segment,), split = track.segments, "validation" if track.split == "dev" else track.split
        track.write_wav(folder / split / f"{track.id}.wav")
        columns = {
            name: getattr(segment, name) for name in ("id", "speaker", "recording", "duration", "written", "monophones")
        }
        texts = {"file_name": f"{track.id}.wav", "text": _plain_text(track), "marked_text": segment.text}
        return f"{split}/metadata.jsonl", texts | {"source_start": segment.start} | columns

    _write_lines(folder, map(line, exported.tracks()))
