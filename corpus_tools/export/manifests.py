"""The toolkits that take JSON lines: Lhotse, NeMo and Hugging Face datasets."""

import gzip
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec

from corpus_tools.export.tracks import ExportSource, Track, gender_in
from corpus_tools.release.files import subfolder
from schemas.clock import RATE
from schemas.marks import spoken_words
from schemas.release import Utterance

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


def _plain_text(segment: Utterance) -> str:
    """Return the text without its noise marks, which an end-to-end model would learn to spell."""
    return " ".join(spoken_words(segment.text))


def _lhotse(
    exported: ExportSource, track: Track, folder: Path, final: Path
) -> tuple[dict[str, object], list[dict[str, object]]]:
    """Write a track's audio, and return its recording and its supervisions."""
    count = track.write_wav(folder / (wav := f"wav/{track.id}.wav"))
    recording: dict[str, object] = {
        "id": track.id, "sources": [{"type": "file", "channels": [0], "source": str(final / wav)}],
        "sampling_rate": RATE, "num_samples": count, "duration": count / RATE, "channel_ids": [0],
    }  # fmt: skip

    def supervision(segment: Utterance) -> dict[str, object]:
        words = [[w.text, track.time(w.start), round(w.end - w.start, 3), w.confidence] for w in segment.words]
        timed, fields = (phone for word in segment.words for phone in word.phones), exported.fields(segment)
        phones = [[p.symbol, track.time(p.start), round(p.end - p.start, 3), None] for p in timed]
        start, source = track.time(segment.start), {"source": segment.recording, "source_start": segment.start}
        return {
            "id": segment.id, "recording_id": track.id, "start": start, "channel": 0,
            "duration": min(segment.duration, count / RATE - start), "text": _plain_text(segment),
            "language": exported.language, "speaker": segment.speaker, "gender": gender_in(fields) or None,
            "alignment": {"word": words, "phone": phones}, "custom": fields | {"marked_text": segment.text} | source,
        }  # fmt: skip

    return recording, list(map(supervision, track.segments))


def write_lhotse(exported: ExportSource, folder: Path, final: Path) -> None:
    def lines(track: Track) -> Iterator[Line]:
        recording, supervisions = _lhotse(exported, track, folder, final)
        yield f"recordings_{track.split}.jsonl.gz", recording
        yield from ((f"supervisions_{track.split}.jsonl.gz", supervision) for supervision in supervisions)

    _write_lines(folder, (line for track in exported.tracks() for line in lines(track)))


def write_lhotse_cuts(exported: ExportSource, folder: Path, final: Path) -> None:
    def line(track: Track) -> Line:
        recording, supervisions = _lhotse(exported, track, folder, final)
        whole = {"id": track.id, "start": 0.0, "duration": recording["duration"], "channel": 0, "type": "MonoCut"}
        return f"cuts_{track.split}.jsonl.gz", whole | {"recording": recording, "supervisions": supervisions}

    _write_lines(folder, map(line, exported.tracks()))


def write_nemo(exported: ExportSource, folder: Path, final: Path) -> None:
    def line(track: Track) -> Line:
        (segment,), wav = track.segments, f"wav/{track.id}.wav"
        track.write_wav(folder / wav)
        record = {"audio_filepath": str(final / wav), "duration": track.duration, "text": _plain_text(segment)}
        record |= {"lang": exported.language, "speaker": segment.speaker}
        fields = {name: value for name, value in exported.fields(segment).items() if name != "offset"}
        return f"{track.split}_manifest.json", record | fields | record

    _write_lines(folder, map(line, exported.tracks()))


def write_hugging_face(exported: ExportSource, folder: Path, final: Path) -> None:
    """Write an `audiofolder` for Hugging Face's datasets."""
    counts = Counter[str]()

    def line(track: Track) -> Line:
        (segment,), split = track.segments, "validation" if track.split == "dev" else track.split
        track.write_wav(folder / split / (wav := f"{subfolder(counts[split])}{track.id}.wav"))
        counts[split] += 1
        columns = {
            name: getattr(segment, name) for name in ("id", "speaker", "recording", "duration", "written", "monophones")
        }
        texts = {"file_name": wav, "text": _plain_text(segment), "marked_text": segment.text}
        record = texts | {"source_start": segment.start} | columns
        fields = {
            name: value
            for name, value in exported.fields(segment).items()
            if not name.endswith(("file_name", "file_names", "audio"))
        }
        return f"{split}/metadata.jsonl", record | fields | record

    _write_lines(folder, map(line, exported.tracks()))
