"""Checking a release against its checksums, its schemas and its own promises."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from corpus_tools.release.card import split_rule
from schemas.arguments import StrPath, checked
from schemas.clock import RATE, samples
from schemas.errors import CorpusError
from schemas.files import file_names
from schemas.marks import is_broken, spoken_words
from schemas.release import CHECKSUM_LINE, CHECKSUMS, INFO, SPLITS, Release, Utterance, is_inside

EXTRA = ": extra; it is not part of the release"
CHUNK = 200  # files that a thread takes at once


def _read(folder: Path, names: list[str]) -> list[tuple[str, int | None]]:
    """Return each file's hash, and its samples if it is 16 kHz mono FLAC, which its first block states."""
    found: list[tuple[str, int | None]] = []
    for name in names:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            digest = hashlib.sha256(head := file.read(1 << 20))
            while block := file.read(1 << 20):
                digest.update(block)
        stream = int.from_bytes(head[18:26])  # 20 bits of rate, 3 of channels less one, 5 of depth, 36 of length
        is_ours = head[:4] == b"fLaC" and stream >> 41 == RATE << 3
        found.append((digest.hexdigest(), stream & (1 << 36) - 1 if is_ours else None))
    return found


def _file_faults(folder: Path, lengths: dict[str, int | None]) -> Iterator[str]:
    """Yield the files that are missing, extra or changed, and fill `lengths` with those of the intact ones."""
    listed = {}
    for number, line in enumerate((folder / CHECKSUMS).read_bytes().decode(errors="replace").split("\n"), 1):
        if (match := CHECKSUM_LINE.fullmatch(line)) and is_inside(match[2]):
            listed[match[2]] = match[1]
        elif line:
            yield f"{CHECKSUMS}, line {number}: changed; it is not a checksum and a name"
    present = [name for name in file_names(folder) if name != CHECKSUMS]
    yield from (f"{name}: missing" for name in sorted(listed.keys() - set(present)))
    yield from (f"{name}{EXTRA}" for name in present if name not in listed)
    names = [name for name in present if name in listed and (folder / name).is_file()]
    yield from (f"{name}: missing; it is not a file" for name in sorted(listed.keys() & set(present) - set(names)))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = pool.map(lambda at: _read(folder, names[at : at + CHUNK]), range(0, len(names), CHUNK))
        for name, (digest, length) in zip(names, (row for part in parts for row in part), strict=True):
            if digest != listed[name]:
                yield f"{name}: changed"
            else:
                lengths[name] = length


def _content_faults(release: Release, lengths: Mapping[str, int | None], reported: set[str]) -> Iterator[str]:
    info, lexicon = release.info, {row.get("word") for row in release.rows("lexicon")}
    places: dict[tuple[str, str], set[str]] = defaultdict(set)
    counts, ids, unknown = dict.fromkeys(SPLITS, 0), dict[str, str](), set[str]()
    clips: dict[str, Utterance] = {}
    for segment in release:
        counts[segment.split] += 1
        if segment.id in ids:
            yield f"{segment.split}.jsonl: {segment.id} is listed twice"
        ids[segment.id] = segment.split
        if info.content == "corpus" and segment.audio not in reported:
            if segment.audio not in lengths:
                yield f"{segment.audio}: missing"
            elif abs((lengths[segment.audio] or 0) - samples(segment.duration)) > RATE // 1000:
                yield f"{segment.audio}: not {segment.duration} s of 16 kHz mono FLAC, as the manifest says"
            else:
                clips[segment.id] = replace(segment, words=(), events=(), monophones="", triphones="")
        words = spoken_words(segment.text)
        unknown.update(word for word in words if word not in lexicon and not is_broken(word))
        if info.split_by not in ("random", "file"):
            is_built_in = info.split_by in ("speaker", "recording")
            group = getattr(segment, info.split_by) if is_built_in else release.metadata(segment).get(info.split_by, "")
            if group:  # a private value is not shown
                places[info.split_by, group].add(segment.split)
        if not info.shared_text_allowed:
            places["text", " ".join(words)].add("test" if segment.split == "test" else "train or dev")
    inexact = Counter[str]()
    yield from (f"lexicon.tsv: lacks the word {word}" for word in sorted(unknown))
    for found in release.fingerprints() if info.content != "lexicon" else ():
        places["audio", found.sha256].add(ids.get(found.id, ""))
        if (clip := clips.get(found.id)) and not release.is_exact(clip, found):
            inexact[clip.recording] += 1
    for name, count in inexact.items():
        yield f"{name}: {count} of its clips are not the released samples, but restored from another encoding"
    for (kind, name), splits in places.items():
        if len(splits) > 1:
            yield f"leak: the {kind} “{name}” is in {' and in '.join(sorted(splits))}"
    for split, count in counts.items() if info.content != "lexicon" else ():
        if split not in info.splits or count != info.splits[split].segments:
            yield f"{split}.jsonl: {count} segments, which is not what {INFO} says"


@checked
def verify(folder: StrPath) -> list[str]:
    """Check a release's files, schemas, lexicon and splits, and return a line for each fault."""
    folder = Path(folder)
    if not (folder / CHECKSUMS).is_file():
        Release(folder)
        return [f"{CHECKSUMS}: missing"]
    lengths: dict[str, int | None] = {}
    faults = list(_file_faults(folder, lengths))
    try:
        faults += _content_faults(Release(folder), lengths, {fault.partition(":")[0] for fault in faults})
    except CorpusError as error:
        faults.append(str(error))
    return faults


def what_was_checked(folder: Path) -> str:
    """Say what `verify` has found of the splits of a release in which it found no fault."""
    info = Release(folder).info
    shared = f"No clip{'' if info.shared_text_allowed else ' or test text'} is in two splits."
    lacking = f" This copy was restored without {sum(info.missing.values()):,} of the segments." * bool(info.missing)
    return "It has no splits." if info.content == "lexicon" else f"{shared} {split_rule(info)}{lacking}"
