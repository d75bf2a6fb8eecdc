"""Finding the recordings in what the user points at, and the transcript of each."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import EXTENSIONS
from corpus_tools.store.database import DATABASE
from corpus_tools.store.recordings import Recording
from schemas.errors import UsageError
from schemas.files import sha256_of

# FFmpeg reads too many kinds of file to list, so anything is tried that is not known to be something else.
NOT_MEDIA = frozenset(
    """.ini .db .json .jsonl .tsv .csv .xls .xlsx .ods .toml .yaml .yml .md .pdf .html .htm .log
    .nfo .jpg .jpeg .png .gif .webp .bmp .zip .gz .7z .rar .part .ytdl .tmp .bak .description .cue .ctm .rttm .dict .lnk
    .url .py .sh .sha256 .md5""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Source:
    name: str
    media: Path
    transcript: Path | None = None
    utterances: tuple[Cue, ...] = ()  # of an import: cut and transcribed already
    metadata: tuple[tuple[str, str], ...] = ()


def printable(name: str) -> str:
    """Return a file name as text that can be stored, whatever bytes it has."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _folded(name: str) -> str:
    return printable(name).casefold()


def _is_other_xml(file: Path) -> bool:
    """Return whether an XML file is no transcript, like the programme guide that a recorder leaves."""
    if file.suffix.lower() != ".xml" or not os.access(file, os.R_OK) or not file.is_file():
        return False
    with file.open("rb") as opened:
        return not re.search(rb"<(\w+:)?tt\s|<Trans\b|<ANNOTATION_DOCUMENT", opened.read(10_000).replace(b"\0", b""))


def _transcripts(files: Sequence[Path], tags: Sequence[str]) -> dict[str, Path]:
    """Choose each stem's transcript: `news.tr.vtt` and `news.tr-TR.vtt` before `news.srt`, never `news.en.vtt`."""
    ranked: dict[str, list[tuple[bool, int, Path]]] = defaultdict(list)
    for file in files:
        if file.suffix.lower() in EXTENSIONS and not _is_other_xml(file):
            rank = EXTENSIONS.index(file.suffix.lower())
            name = re.sub(r"\.(sdh|cc|hi)$", "", _folded(file.stem))  # for the hard of hearing
            stem, _, tag = name.rpartition(".")
            ranked[name].append((True, rank + len(EXTENSIONS), file))
            ranked[_folded(file.stem)].append((True, rank, file))
            if stem and tag.replace("_", "-").partition("-")[0] in tags:
                ranked[stem].append((False, rank, file))
    return {stem: min(found)[2] for stem, found in ranked.items()}


def _visible(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / name for name in sorted(names) if not name.startswith((".", "~$"))]


def _beside(media: Path, transcripts: Mapping[str, Path]) -> Path | None:
    return transcripts.get(_folded(media.stem)) or transcripts.get(_folded(media.name))


def _in_folder(root: Path, tags: Sequence[str]) -> Iterator[Source]:
    seen, closed = set(), list[OSError]()
    for place, folders, names in os.walk(root, followlinks=True, onerror=closed.append):
        folder = Path(place)
        if DATABASE in names or ("SHA256SUMS" in names and "release.json" in names) or folder.resolve() in seen:
            folders.clear()  # a corpus or release that was put among the recordings, or a link in a circle
            continue
        seen.add(folder.resolve())
        folders[:] = [path.name for path in _visible(folder, folders)]
        files = [file for file in _visible(folder, names) if file.is_file() or not file.exists()]  # or a broken link
        transcripts = _transcripts(files, tags)
        for file in files:
            transcript = _beside(file, transcripts)
            if file.suffix.lower() not in NOT_MEDIA.union(EXTENSIONS) and (file.suffix or transcript):
                yield Source(printable(file.relative_to(root).with_suffix("").as_posix()), file, transcript)
    for error in closed:  # reading these says what is wrong
        yield Source(printable(os.path.relpath(error.filename, root)), Path(error.filename) / "*")


def find_sources(inputs: Sequence[Path], tags: Sequence[str] = ()) -> list[Source]:
    """Find the media among files and below folders, with their transcripts. `tags` name the language in files."""
    found: dict[Path, Source] = {}
    siblings: dict[Path, dict[str, Path]] = {}
    for given in inputs:
        if given.is_dir():
            sources = list(_in_folder(given, tags))
        elif not given.exists():
            raise UsageError(f"{given}: no such file or folder.")
        elif given.suffix.lower() in EXTENSIONS:  # `corpus build news/*` names the transcripts too
            continue
        else:
            if given.parent not in siblings:
                siblings[given.parent] = _transcripts(_visible(given.parent, os.listdir(given.parent)), tags)  # noqa: PTH208
            sources = [Source(printable(given.stem), given, _beside(given, siblings[given.parent]))]
        for source in sources:
            found.setdefault(source.media.resolve(), source)
    if not found:
        raise UsageError(
            f"{', '.join(map(str, inputs))}: no audio or video here. Give recordings, or a folder of them."
        )
    return list(found.values())


def place_of(media: Path) -> str:
    return printable(str(media.resolve()))


def name_sources(sources: Sequence[Source], known: Mapping[str, Recording]) -> list[Source]:
    """Name each source. A known file keeps its name even if it was moved, and no other takes a name in use."""
    by_place = {recording.source: recording.name for recording in known.values()}
    by_size: dict[int, list[Recording]] = defaultdict(list)
    for recording in known.values():
        by_size[recording.size].append(recording)
    taken, named = set(known), list[Source]()
    claimed = {by_place[place] for source in sources if (place := place_of(source.media)) in by_place}
    for source in sources:
        name = by_place.get(place_of(source.media)) or _moved(source, by_size, claimed)
        if name is None:
            parts = Path(place_of(source.media)).with_suffix("").parts[1:]
            longer = ["/".join(parts[-count:]) for count in range(source.name.count("/") + 2, len(parts) + 1)]
            is_twin = any(
                other.name == source.name and other.media.parent == source.media.parent for other in named[-3:]
            )
            options = [source.name, *[source.name + source.media.suffix] * is_twin, *longer, place_of(source.media)]
            name = next(option for option in options if option not in taken)
        taken.add(name)
        claimed.add(name)
        named.append(replace(source, name=name))
    return named


def _moved(source: Source, by_size: Mapping[int, Sequence[Recording]], claimed: set[str]) -> str | None:
    alike = by_size.get(source.media.stat().st_size, ()) if os.path.exists(source.media) else ()  # noqa: PTH110
    candidates = [r for r in alike if r.name not in claimed and (r.name == source.name or not Path(r.source).is_file())]
    digest = sha256_of(source.media) if candidates else None
    same = [r.name for r in candidates if r.sha256 == digest or (not r.sha256 and r.name == source.name)]
    return source.name if source.name in same else next(iter(same), None)
