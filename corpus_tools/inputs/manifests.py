"""Utterances that are already cut: manifests, Common Voice, Kaldi directories, folders of clips, and our releases."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from annotation.transcripts.cleaning import without_html
from annotation.transcripts.cues import Cue
from annotation.transcripts.labels import folded, is_role, unnamed
from annotation.transcripts.readers import read_transcript
from corpus_tools.editing.names import is_id
from corpus_tools.inputs.sources import Source, find_sources, printable
from corpus_tools.store.recordings import ManifestRow
from g2p.damage import mend_letters, mend_marks
from g2p.language import get_language
from schemas.errors import CorpusError, UsageError
from schemas.outputs import is_release
from schemas.release import Release
from schemas.tables import Row, read_table
from schemas.text import lines_of, read_text

_AUDIO = "path file filename file_name wav audio_filepath audio_path wav_filename audio_file"
COLUMNS: dict[str, tuple[str, ...]] = {
    "audio": tuple(_AUDIO.split()),
    "text": ("sentence", "transcript", "transcription", "normalized_text"),
    "speaker": ("client_id", "speaker_id", "spk", "speaker_name"),
    "start": ("offset", "start_time", "begin"),
    "end": ("end_time", "stop"),
    "duration": (),
}
# In a folder, the first of these that is there.
MANIFESTS = ("manifest.tsv", "manifest.csv", "manifest.jsonl", "validated.tsv", "metadata.csv", "metadata.jsonl")
_ANNOTATIONS = (".textgrid", ".eaf", ".trs", ".stm")  # whose speakers, such as S01, are the same in every file
_NOT_METADATA = {*COLUMNS, "id", "up_votes", "down_votes", "sentence_id", "segment"}


class Utterance(NamedTuple):
    audio: Path
    cue: Cue
    metadata: tuple[tuple[str, str], ...] = ()
    channel: str = ""


def _from_row(row: Row, folder: Path, lang: str | None) -> Utterance:
    written = row.cells.get("audio", "")
    names = (written, slashed := written.replace("\\", "/"), unicodedata.normalize("NFD", slashed))  # as a Mac saves it
    places = [base / name for name in names for base in (folder, folder / "clips")]
    audio = next((place for place in places if written and os.path.isfile(place)), None)  # noqa: PTH113
    if not audio:
        raise CorpusError(f"{row.place}: no audio file {written!r}. Paths are taken from the manifest's folder.")
    start, end, duration = (row.number(column) for column in ("start", "end", "duration"))
    end = start + duration if end is None and start is not None and duration else end
    if (start or 0) < 0 or (end is not None and end <= (start or 0)):
        raise CorpusError(f"{row.place}: the utterance ends ({end}) before it starts ({start}). Correct the times.")
    text = mend_marks(without_html(mend_letters(row.cells.get("text", ""), lang, row.place)), lang)
    extra = tuple((name, value) for name, value in row.cells.items() if name and name not in _NOT_METADATA)
    return Utterance(audio, Cue(text, start, end, " ".join(row.cells.get("speaker", "").split()) or None), extra)


def manifest_at(path: Path) -> Path | None:
    return path if path.is_file() else next((path / name for name in MANIFESTS if (path / name).is_file()), None)


def from_manifest(
    path: Path, lang: str | None, problems: list[str], columns: Mapping[str, Sequence[str]] = COLUMNS
) -> Iterator[Utterance]:
    """Read a manifest. `Jan` and `jan` are one speaker, or one voice could come to be in two splits."""
    spellings: dict[str, str] = {}
    for row in read_table(path, columns, ("audio", "text"), lang):
        typed = row.cells.get("speaker", "")
        row.cells["speaker"] = spellings.setdefault(folded(typed), typed)
        try:
            yield _from_row(row, path.parent, lang)
        except CorpusError as error:
            problems.append(str(error))


def _kaldi_table(path: Path, lang: str) -> dict[str, str]:
    rows = [line.split(None, 1) for line in lines_of(read_text(path, lang))] if path.exists() else []
    return {row[0]: "".join(row[1:]).strip() for row in rows if row}


def _kaldi_channel(command: str, stated: Sequence[str]) -> str:
    """Return the channel, from 1, that a command in wav.scp takes, or that a segment's fifth field names."""
    if taken := re.search(r"sph2pipe\b.* -c ?(\d)\b|\bremix (\d)(?: *\|| [a-z])", command):
        return taken[1] or taken[2]
    by_ffmpeg = re.search(r"-map_channel \d+\.\d+\.(\d\d?)\b|\bpan=\S{1,6}c0=c(\d\d?)(?![\d+*])", command)
    from_zero = (by_ffmpeg[1] or by_ffmpeg[2]) if by_ffmpeg else "".join(stated[:1])
    return str(int(from_zero) + 1) if re.fullmatch(r"\d\d?", from_zero) else {"A": "1", "B": "2"}.get(from_zero, "")


def _from_kaldi(folder: Path, lang: str, problems: list[str]) -> Iterator[Utterance]:
    files, texts, speakers, segments = (
        _kaldi_table(folder / name, lang) for name in ("wav.scp", "text", "utt2spk", "segments")
    )
    for name, text in texts.items():
        recording, *times = segments.get(name, name).split()
        written = files.get(recording, "")
        # A command in wav.scp is never run: the file that it would read is taken instead.
        words = [word.strip("'\"") for word in written.split()[1:]] if written.endswith("|") else [written]
        places = [base / word for word in words for base in (folder, *folder.resolve().parents[:2], Path())]
        audio = next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113
        cells = {"audio": str(audio.resolve()) if audio else written, "text": text, "speaker": speakers.get(name, "")}
        try:
            bounds = {column: time for column, time in zip(("start", "end"), times, strict=False) if time != "-1"}
            utterance = _from_row(Row(f"{folder / 'text'}, utterance {name}", cells | bounds), folder, lang)
            yield utterance._replace(channel=_kaldi_channel(written, times[2:]))
        except CorpusError as error:
            problems.append(str(error))


def _from_release(folder: Path) -> Iterator[Utterance]:
    release = Release(folder)
    for segment in release.segments():
        speaker = f"{release.info.name} " * is_id(segment.speaker) + segment.speaker  # our own S0001 is someone else
        yield Utterance(release.audio_path(segment), Cue(segment.text, speaker=speaker))


def _from_clips(folder: Path, lang: str, problems: list[str]) -> Iterator[Utterance]:
    """Read clips with a text beside each, or longer audio with a timed file that has a cue for each utterance."""
    for source in find_sources([folder], get_language(lang).tags):
        try:
            if not source.transcript:
                raise CorpusError(f"{source.media}: no text. Put a .txt, .lab or .TextGrid of the same name beside it.")
            cues = read_transcript(source.transcript, lang).cues
        except CorpusError as error:
            problems.append(str(error))
            continue
        if source.transcript.suffix.lower() not in _ANNOTATIONS:
            cues = [
                c._replace(speaker=unnamed(c.speaker)) if c.speaker and is_role(c.speaker, lang) else c for c in cues
            ]
        if any(cue.end is None for cue in cues):
            cues = [Cue(" ".join(cue.text for cue in cues), speaker=cues[0].speaker)]
        yield from (Utterance(source.media, cue) for cue in cues)


def _named(audio: Path, root: Path) -> str:
    is_below = audio.is_relative_to(root) and ".." not in audio.relative_to(root).parts
    return printable((audio.relative_to(root) if is_below else Path(audio.name)).with_suffix("").as_posix())


def _utterances(path: Path, lang: str, problems: list[str]) -> Iterator[Utterance]:
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder.")
    if is_release(path):
        return _from_release(path)
    if manifest := manifest_at(path):
        return from_manifest(manifest, lang, problems)
    return (_from_kaldi if (path / "wav.scp").is_file() else _from_clips)(path, lang, problems)


def read_utterances(paths: Sequence[Path], lang: str, problems: list[str]) -> list[Source]:
    """Return a source for each audio file or channel that the paths list, and add unusable rows to `problems`."""
    sources: dict[
        tuple[Path, str], tuple[Source, dict[tuple[float | None, float | None], tuple[Cue, dict[str, str]]]]
    ] = {}
    for path in paths:
        known, count = len(problems), 0
        for audio, cue, metadata, channel in _utterances(path, lang, problems):
            name = _named(audio, path if path.is_dir() else path.parent) + f" channel {channel}" * bool(channel)
            source = Source(name, audio, channel=channel)
            listed, count = sources.setdefault((audio.resolve(), channel), (source, {}))[1], count + 1
            first, fields = listed.setdefault((cue.start, cue.end), (cue, {}))
            if first != cue:
                problems.append(f"{audio}: listed twice with different texts or speakers. The first is kept.")
            for field, value in metadata:
                if fields.setdefault(field, value) != value:
                    problems.append(f"{audio}: listed twice with different values of {field}. Neither is kept.")
                    fields[field] = ""
        if not count and len(problems) == known:
            problems.append(f"{path}: lists no utterances.")
    return [
        replace(
            source,
            utterances=tuple(cue for cue, _ in listed.values()),
            rows=tuple(ManifestRow(*times, fields) for times, (_, fields) in listed.items()),
        )
        for source, listed in sources.values()
    ]
