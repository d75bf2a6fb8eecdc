"""The toolkits that take JSON lines: Lhotse, NeMo and Hugging Face datasets."""

import gzip
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec

from corpus_tools.export.tracks import ExportSource, Track, gender_in
from corpus_tools.release.files import subfolder
from g2p.language import two_letters
from schemas.clock import RATE
from schemas.marks import spoken_words
from schemas.release import Utterance

_AUDIO_COLUMNS = ("file_name", "file_names", "audio")  # datasets takes a column so named for a path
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
        texts = {"marked_text": segment.text, "cased_text": segment.cased_text}
        return {
            "id": segment.id, "recording_id": track.id, "start": start, "channel": 0,
            "duration": min(segment.duration, count / RATE - start), "text": _plain_text(segment),
            "language": exported.language, "speaker": segment.speaker, "gender": gender_in(fields) or None,
            "alignment": {"word": words, "phone": phones}, "custom": fields | texts | source,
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


def write_nemo(exported: ExportSource, folder: Path, final: Path, cased: bool = False) -> None:
    """Write NeMo's manifests. If `cased`, they suit Parakeet and Canary, which write capitals and punctuation."""
    lang = two_letters(exported.language)
    prompt = {"source_lang": lang, "target_lang": lang, "taskname": "asr", "pnc": "yes"} if cased else {}

    def line(track: Track) -> Line:
        (segment,), wav = track.segments, f"wav/{track.id}.wav"
        track.write_wav(folder / wav)
        text = segment.cased_text if cased else _plain_text(segment)
        record = {"audio_filepath": str(final / wav), "duration": track.duration, "text": text}
        record |= {"lang": exported.language, "speaker": segment.speaker, "cased_text": segment.cased_text, **prompt}
        fields = {name: value for name, value in exported.fields(segment).items() if name != "offset"}
        return f"{track.split}_manifest.json", record | fields | record

    _write_lines(folder, map(line, exported.tracks()))


def _write_audio_folder(
    tracks: Iterable[Track], folder: Path, columns: Callable[[Utterance], dict[str, object]]
) -> None:
    """Write an `audiofolder` for Hugging Face's datasets."""
    counts = Counter[str]()

    def line(track: Track) -> Line:
        (segment,), split = track.segments, "validation" if track.split == "dev" else track.split
        track.write_wav(folder / split / (wav := f"{subfolder(counts[split])}{track.id}.wav"))
        counts[split] += 1
        return f"{split}/metadata.jsonl", {"file_name": wav} | columns(segment)

    _write_lines(folder, map(line, tracks))


def write_hugging_face(exported: ExportSource, folder: Path, final: Path) -> None:
    def columns(segment: Utterance) -> dict[str, object]:
        record: dict[str, object] = {"text": _plain_text(segment), "marked_text": segment.text}
        own = ("cased_text", "id", "speaker", "recording", "duration", "written", "monophones")
        record |= {"source_start": segment.start} | {name: getattr(segment, name) for name in own}
        fields = exported.fields(segment).items()
        return record | {name: value for name, value in fields if not name.endswith(_AUDIO_COLUMNS)} | record

    _write_audio_folder(exported.tracks(), folder, columns)


def write_whisper(exported: ExportSource, folder: Path, final: Path) -> None:
    """Write an `audiofolder` with Common Voice's `sentence`, which the scripts for fine-tuning Whisper read."""
    lang = two_letters(exported.language)
    _write_audio_folder(
        exported.tracks(),
        folder,
        lambda s: {"sentence": s.cased_text, "language": lang, "id": s.id, "speaker": s.speaker},
    )
