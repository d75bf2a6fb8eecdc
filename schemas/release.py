"""A release: its records, their JSON Schemas, and the reader."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec
from msgspec import Struct

from schemas.arguments import StrPath, checked_value
from schemas.audit import Audit
from schemas.errors import CorpusError, UsageError
from schemas.files import sha256_of
from schemas.records import Event, Origin, Quality, Word
from schemas.tables import parse_own_table

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

FORMAT = 1
Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")
INFO, CHECKSUMS, FINGERPRINTS = "release.json", "SHA256SUMS", "fingerprints.jsonl"
OWN_COLUMNS = ("split", "segments", "seconds", "source_seconds", "sha256")  # of its tables; the others are metadata
CHECKSUM_LINE = re.compile(r"([0-9a-f]{64})  (\S+)")


class Utterance(Struct, frozen=True, gc=False, kw_only=True):
    """A line of train.jsonl, dev.jsonl or test.jsonl. Times are seconds in the source recording."""

    id: str
    split: Split
    audio: str  # its clip, relative to the release
    recording: str
    source_sha256: str
    start: float
    end: float
    duration: float
    speaker: str
    text: str
    written: str
    cased_text: str = ""  # as said, with capitals and punctuation; a release of version 0.1.0 lacks it
    confidence: float
    origin: Origin
    checked: bool  # by a person
    tags: tuple[str, ...]
    events: tuple[Event, ...]
    quality: Quality | None
    words: tuple[Word, ...]
    monophones: str
    triphones: str


class Fingerprint(Struct, frozen=True, gc=False):
    """The loudness of a clip every 10 ms, a byte each, in half decibels. It finds the clip in another copy."""

    id: str
    loudness: bytes
    sha256: str  # of the clip's samples, as 16-bit little-endian numbers


def samples_digest(clip: "NDArray[Any]") -> str:
    return hashlib.sha256(clip.astype("<i2").tobytes()).hexdigest()


class SplitFigures(Struct, frozen=True):
    segments: int
    seconds: float
    words: int
    distinct_words: int
    speakers: int
    recordings: int
    phones: int
    triphones: int
    checked: int
    drafted: int
    tags: dict[str, int]
    repaired: int = 0


class Info(Struct, frozen=True, kw_only=True):
    """release.json."""

    format: int = FORMAT
    name: str
    version: str
    date: str
    language: str
    content: Literal["corpus", "annotations", "lexicon"]  # annotations have no audio until they are restored
    split_by: str
    shared_text_allowed: bool
    splits: dict[Split, SplitFigures]
    held_out: dict[str, int]  # accepted segments that are not in the release, by reason
    unnamed_speakers: int | None = None  # in a split by speaker, those that only the machine has found
    source_seconds: float | None = None  # of all the corpus's recordings
    chosen_by: tuple[str, ...] = ()  # the pretrained models whose opinion decided which segments were accepted
    audit: Audit | None = None
    missing: dict[str, int] = {}  # by recording, the segments that a restore has left out for want of their audio


def json_schemas() -> dict[str, Any]:
    """Return the JSON Schema of each kind of record in a release, by its file name."""
    kinds = {"segment": Utterance, "release": Info, "fingerprint": Fingerprint}
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": draft | msgspec.json.schema(kind) for name, kind in kinds.items()}


def is_inside(name: str) -> bool:
    """Return whether a path that a release's own files give stays within the release."""
    return bool(re.fullmatch(r"[\w.][\w./-]*", name, re.ASCII)) and ".." not in PurePosixPath(name).parts


def read_lines(path: Path, kind: Any) -> Iterator[Any]:
    decode = msgspec.json.Decoder(kind).decode
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    raise CorpusError(
                        f"{path}, line {number}: {error}. Get an undamaged copy of the release."
                    ) from error
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}. Get an undamaged copy of the release.") from error


class Release:
    """A release on disk, or a part of one.

    >>> clean = Release("news-1.0.0").split("train").filter(lambda segment: not segment.tags)
    >>> clean.table()[["speaker", "duration"]]
    """

    def __init__(
        self, folder: StrPath, _wanted: tuple[Callable[[Utterance], bool], ...] = (), _splits: tuple[str, ...] = SPLITS
    ) -> None:
        self.folder: Path = checked_value("folder", folder, Path)
        self._wanted, self._splits = _wanted, _splits
        path = self.folder / INFO
        if not path.is_file():
            raise CorpusError(f"{folder}: not a release. Give the folder that `corpus release -o` made.")
        try:
            version = msgspec.json.decode(path.read_bytes(), type=dict[str, Any]).get("format")
            if isinstance(version, int) and version > FORMAT:
                raise CorpusError(f"{folder}: made by a newer broadcast-corpus (format {version}). Upgrade to open it.")
            self.info = msgspec.json.decode(path.read_bytes(), type=Info)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise CorpusError(f"{path}: {error}. Get an undamaged copy of the release.") from error

    def __fspath__(self) -> str:
        """Let a whole release stand for its folder. A part cannot, since the rest would be used with it."""
        if self._wanted or self._splits != SPLITS:
            raise UsageError(f"{self.folder}: this needs the whole release, without split() or filter().")
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Release({str(self.folder)!r})"

    def split(self, *names: str) -> Self:
        """Return the part of the release that is in these splits."""
        names = tuple(checked_value("split", name, Split) for name in names)
        return type(self)(self.folder, self._wanted, tuple(name for name in names if name in self._splits))

    def filter(self, wanted: Callable[[Utterance], bool]) -> Self:
        """Return the part of the release whose segments pass a test."""
        return type(self)(self.folder, (*self._wanted, wanted), self._splits)

    def segments(self) -> Iterator[Utterance]:
        """Yield the segments, a split at a time."""
        for split in self._splits if self.info.content != "lexicon" else ():
            for segment in read_lines(self.folder / f"{split}.jsonl", Utterance):
                if not (is_inside(segment.audio) and is_inside(segment.id)) or "/" in segment.id:
                    raise CorpusError(f"{self.folder / split}.jsonl: {segment.audio} lies outside the release.")
                if all(wanted(segment) for wanted in self._wanted):
                    yield segment

    __iter__ = segments

    def rows(self, name: str) -> list[dict[str, str]]:
        """Return one of the release's tables, such as `lexicon` or `speakers`."""
        try:
            return parse_own_table((self.folder / f"{name}.tsv").read_text(encoding="utf-8"))
        except (OSError, UnicodeDecodeError) as error:
            raise CorpusError(
                f"{self.folder / name}.tsv: cannot be read. Get an undamaged copy of the release."
            ) from error

    @cached_property
    def _metadata(self) -> tuple[dict[str, dict[str, str]], ...]:
        segments = (
            {row.pop("id"): row for row in self.rows("segments")} if (self.folder / "segments.tsv").exists() else {}
        )
        return *({row[key]: row for row in self.rows(f"{key}s")} for key in ("recording", "speaker")), segments

    def metadata(self, segment: Utterance) -> dict[str, str]:
        """Return the fields of a segment, and those of its recording and speaker."""
        recordings, speakers, segments = self._metadata
        fields = recordings.get(segment.recording, {}) | speakers.get(segment.speaker, {})
        fields |= {name: value for name, value in segments.get(segment.id, {}).items() if value or name not in fields}
        return {name: value for name, value in fields.items() if name not in OWN_COLUMNS}

    def source_seconds(self) -> dict[str, float]:
        """Return the whole length of each recording. A release of version 0.1.0 does not say."""
        return {
            row["recording"]: float(row["source_seconds"])
            for row in self.rows("recordings")
            if row.get("source_seconds")
        }

    def require_intact(self) -> None:
        """Refuse a release whose tables, or whose clips in these splits, are not those that its checksums list."""
        others = tuple(f"audio/{split}/" for split in SPLITS if split not in self._splits)
        listed = (self.folder / CHECKSUMS).read_text("utf-8", "replace") if (self.folder / CHECKSUMS).is_file() else ""
        for digest, name in CHECKSUM_LINE.findall(listed) or [("", CHECKSUMS)]:
            is_used = name.endswith((".jsonl", ".tsv", ".flac", INFO, CHECKSUMS)) and not name.startswith(others)
            if is_used and not (
                is_inside(name) and (self.folder / name).is_file() and sha256_of(self.folder / name) == digest
            ):
                raise CorpusError(
                    f"{self.folder / name}: changed or missing since it was released, so no result would be one on "
                    f"version {self.info.version}. Get an unchanged copy, or make a new release."
                )

    def audio_path(self, segment: Utterance) -> Path:
        if self.info.content != "corpus":
            raise CorpusError(f"{self.folder}: has no audio. `corpus restore` puts it in from your own copies.")
        return self.folder / segment.audio

    def audio(self, segment: Utterance) -> "NDArray[np.float32]":
        """Return a segment's clip as 16 kHz mono samples."""
        import soundfile

        try:
            wave: NDArray[np.float32] = soundfile.read(self.audio_path(segment), dtype="float32")[0]
        except soundfile.SoundFileError as error:
            raise CorpusError(f"{self.audio_path(segment)}: missing or damaged. Run `corpus verify`.") from error
        return wave

    def is_exact(self, segment: Utterance, fingerprint: Fingerprint) -> bool:
        """Return whether a clip has the very samples that were released."""
        return samples_digest(self.audio(segment) * 32768) == fingerprint.sha256

    def fingerprints(self) -> Iterator[Fingerprint]:
        return read_lines(self.folder / FINGERPRINTS, Fingerprint)

    def table(self) -> "pd.DataFrame":
        """Return a row for each segment, with its quality and metadata as columns."""
        import pandas as pd

        def row(segment: Utterance) -> dict[str, object]:
            fields = msgspec.structs.asdict(segment)
            columns = {name: value for name, value in fields.items() if name not in ("quality", "words", "events")}
            quality = msgspec.structs.asdict(segment.quality) if segment.quality else {}
            return columns | quality | self.metadata(segment) | columns

        return pd.DataFrame([row(segment) for segment in self])

    def dataset(self) -> "Clips":
        """Return the segments as a dataset, for `DataLoader(clips, batch_size=8, collate_fn=clips.collate)`."""
        return Clips(self, list(self))


@dataclass(frozen=True)
class Clips:
    """A map-style dataset. Each item has `id`, `audio`, `text`, `cased_text`, `monophones` and `speaker`."""

    release: Release
    segments: list[Utterance]

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: int) -> dict[str, object]:
        segment = self.segments[index]
        return {name: getattr(segment, name) for name in ("id", "text", "cased_text", "monophones", "speaker")} | {
            "audio": self.release.audio(segment)
        }

    @staticmethod
    def collate(items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Make a batch: `audio` as [items, samples] padded with zeros, its `lengths`, and lists of the rest."""
        import torch

        waves = [torch.as_tensor(item["audio"]) for item in items]
        audio, lengths = torch.nn.utils.rnn.pad_sequence(waves, batch_first=True), torch.tensor(list(map(len, waves)))
        return {name: [item[name] for item in items] for name in items[0]} | {"audio": audio, "lengths": lengths}
