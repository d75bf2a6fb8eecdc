"""The files of a release that come from its segments: manifests, tables, clips and checksums."""

import hashlib
import io
import os
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import msgspec

from annotation.audio.arrays import Audio
from annotation.audio.fingerprints import fingerprint
from annotation.audio.media import write_flac
from corpus_tools.editing.reshape import cased_text
from corpus_tools.query import as_said
from corpus_tools.release.changes import digest_segment
from corpus_tools.store.releases import SegmentDigest
from g2p.definition import Language
from g2p.lexicon.build import Tally
from g2p.phones import triphones
from schemas.files import atomic_write, file_names, sha256_of
from schemas.progress import Progress
from schemas.records import Segment
from schemas.release import CHECKSUMS, SPLITS, Fingerprint, Split, SplitFigures, Utterance
from schemas.tables import format_table

MOST_FILES = 9000  # in a folder; Hugging Face's Hub takes fewer than 10,000
AT_ONCE = 256  # clips handed to the threads together


def subfolder(place: int) -> str:
    """Return the start of the name of a split's so-manieth file, such that no folder has too many."""
    return f"part-{place // MOST_FILES}/" * (place >= MOST_FILES)


def utterance_of(segment: Segment, split: Split, source_sha256: str, language: Language, place: int = 0) -> Utterance:
    phones = [phone.symbol for word in segment.words for phone in word.phones]
    same = "id recording start end text written confidence origin tags events quality words"
    return Utterance(
        split=split,
        audio=f"audio/{split}/{subfolder(place)}{segment.id}.flac",
        source_sha256=source_sha256,
        duration=round(segment.duration, 3),
        speaker=segment.speaker or "",
        cased_text=cased_text(segment, language),
        checked=bool(segment.checked),
        monophones=" ".join(phones),
        triphones=" ".join(triphones(phones)),
        **{name: getattr(segment, name) for name in same.split()},
    )


@dataclass
class ReleaseStatistics:
    """What is counted while the manifests are written."""

    tallies: dict[Split, Tally] = field(default_factory=lambda: {split: Tally() for split in SPLITS})
    marks: dict[str, SegmentDigest] = field(default_factory=dict)
    counts: Counter[tuple[str, str, Split]] = field(default_factory=Counter)  # segments by kind, name and split
    seconds: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))

    def add(self, segment: Utterance) -> None:
        self.tallies[segment.split].add(as_said(segment.words), heard=True)
        self.marks[segment.id] = digest_segment(segment)
        flags = ["all", *["checked"] * segment.checked, segment.origin]
        keys = [("speaker", segment.speaker), ("recording", segment.recording)]
        for key in (*keys, *(("tag", tag) for tag in segment.tags), *(("flag", flag) for flag in flags)):
            self.counts[*key, segment.split] += 1
        for key in (*keys, ("split", segment.split)):
            self.seconds[key] += segment.duration

    def of(self, kind: str, split: Split) -> dict[str, int]:
        return {name: n for (what, name, place), n in sorted(self.counts.items()) if (what, place) == (kind, split)}

    def figures(self, split: Split) -> SplitFigures:
        tally, flags = self.tallies[split], self.of("flag", split)
        return SplitFigures(
            flags.get("all", 0), round(self.seconds["split", split], 3), tally.words.total(), len(tally.words),
            len(self.of("speaker", split)), len(self.of("recording", split)), len(tally.monophones), len(tally.across),
            flags.get("checked", 0), flags.get("draft", 0), self.of("tag", split), flags.get("repaired", 0),
        )  # fmt: skip

    def whole_tally(self) -> Tally:
        return Tally(
            *(sum((getattr(t, name) for t in self.tallies.values()), Counter()) for name in Tally.__dataclass_fields__)
        )

    def names(self, kind: str) -> list[str]:
        return sorted(name for counted, name in self.seconds if counted == kind)

    def table(self, kind: str, fields: Mapping[str, Mapping[str, str]]) -> str:
        """Write a table with a row for each speaker or recording, with its fields."""
        names = self.names(kind)
        fixed = (kind, "split", "segments", "seconds")
        columns = sorted({column for name in names for column in fields.get(name, {})} - set(fixed))
        rows = []
        for name in names:
            counts = {split: count for split in SPLITS if (count := self.counts[kind, name, split])}
            given = (fields.get(name, {}).get(column, "") for column in columns)
            rows.append([name, ",".join(counts), sum(counts.values()), round(self.seconds[kind, name], 3), *given])
        return format_table([[*fixed, *columns], *rows])


def write_manifests(folder: Path, segments: Iterable[Utterance]) -> ReleaseStatistics:
    statistics = ReleaseStatistics()
    with ExitStack() as stack:
        files = {split: stack.enter_context((folder / f"{split}.jsonl").open("wb")) for split in SPLITS}
        for segment in segments:
            files[segment.split].write(msgspec.json.encode(segment) + b"\n")
            statistics.add(segment)
    return statistics


def write_clips(
    folder: Path | None,
    segments: Iterable[Utterance],
    cut: Callable[[Utterance], Audio],
    hashes: dict[str, str],
    progress: Progress,
) -> Iterator[Fingerprint]:
    """Cut the clips, write them if there is a folder, add their `hashes`, and yield their fingerprints."""

    def write(segment: Utterance) -> Fingerprint:
        clip = cut(segment)
        if folder:
            write_flac(encoded := io.BytesIO(), clip)
            (folder / segment.audio).parent.mkdir(parents=True, exist_ok=True)
            (folder / segment.audio).write_bytes(encoded.getbuffer())
            hashes[segment.audio] = hashlib.sha256(encoded.getbuffer()).hexdigest()
        return fingerprint(segment.id, clip)

    waiting = iter(segments)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while batch := list(islice(waiting, AT_ONCE)):
            yield from pool.map(write, batch)
            progress.advance(len(batch))


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def write_checksums(folder: Path, known: Mapping[str, str]) -> None:
    lines = [
        f"{known.get(name) or sha256_of(folder / name)}  {name}\n" for name in file_names(folder) if name != CHECKSUMS
    ]
    write_texts(folder, {CHECKSUMS: "".join(lines)})


def write_archive(folder: Path, target: Path, root: str) -> None:
    """Write a ZIP file that has the same bytes each time: no dates, owners or compression."""
    with atomic_write(target) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name in file_names(folder):
            entry = zipfile.ZipInfo(f"{root}/{name}")
            entry.create_system = 3
            entry.external_attr = 0o100644 << 16
            entry.file_size = (folder / name).stat().st_size
            with archive.open(entry, "w") as packed, (folder / name).open("rb") as file:
                shutil.copyfileobj(file, packed)
