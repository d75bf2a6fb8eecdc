"""Finding the recordings in what the user points at, and the transcript of each."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from annotation.transcripts.cues import Cue
from annotation.transcripts.readers import EXTENSIONS
from corpus_tools.store.database import DATABASE
from corpus_tools.store.recordings import STORED_AUDIO, ManifestRow, Recording
from schemas.errors import UsageError
from schemas.files import sha256_of
from schemas.outputs import DERIVED, is_whole_release

# FFmpeg reads too many kinds of file to list, so anything is tried that is not known to be something else.
NOT_MEDIA = frozenset(
    """.ini .db .json .jsonl .tsv .csv .xls .xlsx .ods .toml .yaml .yml .md .pdf .html .htm .log
    .nfo .jpg .jpeg .png .gif .webp .bmp .zip .gz .7z .rar .part .ytdl .tmp .bak .description .cue .ctm .rttm .dict .lnk
    .url .py .sh .sha256 .md5 .lock .db-wal .db-shm""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Source:
    name: str
    media: Path
    transcript: Path | None = None
    utterances: tuple[Cue, ...] = ()  # of an import: cut and transcribed already
    metadata: tuple[tuple[str, str], ...] = ()
    rows: tuple[ManifestRow, ...] = ()  # for each utterance
    channel: str = ""  # of the media, if an import declares one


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


def _transcripts(files: Sequence[Path], tags: Sequence[str]) -> dict[str, list[Path]]:
    """Rank each stem's transcripts: `news.tr.vtt` and `news.tr-TR.vtt` before `news.srt`, never `news.en.vtt`."""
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
    return {stem: [file for _, _, file in sorted(found)] for stem, found in ranked.items()}


def _visible(folder: Path, names: Sequence[str]) -> list[Path]:
    return [folder / name for name in sorted(names) if not name.startswith((".", "~$"))]


def _is_media(file: Path) -> bool:
    return file.suffix.lower() not in NOT_MEDIA and file.suffix.lower() not in EXTENSIONS


def _paired(files: Sequence[Path], tags: Sequence[str]) -> dict[Path, Path]:
    """Give each media file its transcript. Case is ignored, except to tell `a.wav` from `A.wav` beside it."""
    ranked, spellings, found = _transcripts(files, tags), defaultdict[str, set[str]](set), dict[Path, Path]()
    for media in filter(_is_media, files):
        spellings[_folded(media.stem)].add(printable(media.stem))
    for media in filter(_is_media, files):
        stem, candidates = printable(media.stem), ranked.get(_folded(media.stem)) or ranked.get(_folded(media.name), [])
        fitting = [
            file for file in candidates if len(spellings[_folded(stem)]) == 1 or printable(file.name).startswith(stem)
        ]
        if fitting:
            found[media] = fitting[0]
    return found


def _in_folder(root: Path, tags: Sequence[str], corpus: Path | None) -> Iterator[Source]:
    """Yield the media below a folder. Other corpora, releases and exports in it are passed over, as is stored audio."""
    seen, closed, open_corpora = set(), list[OSError](), {root.resolve(), (corpus or root).resolve()}
    for place, folders, names in os.walk(root, followlinks=True, onerror=closed.append):
        folder = Path(place)
        is_other_corpus = DATABASE in names and folder.resolve() not in open_corpora
        is_output = is_whole_release(folder) or (DERIVED in names and folder != root)
        if is_other_corpus or is_output or folder.resolve() in seen:
            folders.clear()  # the last of these is a link in a circle
            continue
        seen.add(folder.resolve())
        folders[:] = [path.name for path in _visible(folder, folders)]
        files = [file for file in _visible(folder, names) if file.is_file() or not file.exists()]  # or a broken link
        transcripts, is_store = _paired(files, tags), folder != root and (folder.parent / DATABASE).is_file()
        for file in filter(_is_media, files):
            if (file.suffix or file in transcripts) and not (is_store and STORED_AUDIO.fullmatch(file.name)):
                name = printable(file.relative_to(root).with_suffix("").as_posix())
                yield Source(name, file, transcripts.get(file))
    for error in closed:  # reading these says what is wrong
        yield Source(printable(os.path.relpath(error.filename, root)), Path(error.filename) / "*")


def find_sources(inputs: Sequence[Path], tags: Sequence[str] = (), corpus: Path | None = None) -> list[Source]:
    """Find the media among files and below folders, with their transcripts. `tags` name the language in files."""
    found: dict[Path, Source] = {}
    siblings: dict[Path, dict[Path, Path]] = {}
    for given in inputs:
        if given.is_dir():
            sources = list(_in_folder(given, tags, corpus))
        elif not given.exists():
            raise UsageError(f"{given}: no such file or folder.")
        elif not _is_media(given):  # `corpus build news/*` names the transcripts and thumbnails too
            continue
        else:
            if given.parent not in siblings:
                siblings[given.parent] = _paired(_visible(given.parent, os.listdir(given.parent)), tags)  # noqa: PTH208
            sources = [Source(printable(given.stem), given, siblings[given.parent].get(given))]
        for source in sources:
            found.setdefault(source.media.resolve(), source)
    if not found:
        raise UsageError(
            f"{', '.join(map(str, inputs))}: no audio or video here. Give recordings, or a folder of them."
        )
    return list(found.values())


def place_of(media: Path) -> str:
    return printable(str(media.resolve()))


def numbered(name: str, taken: Container[str]) -> str:
    return next(free for n in count(2) if (free := f"{name} ({n})") not in taken)


def name_sources(sources: Sequence[Source], known: Mapping[str, Recording]) -> list[Source]:
    """Name each source. A known file keeps its name even if it was moved, and no other takes a name in use."""
    read_last = sorted(known.values(), key=lambda recording: bool(recording.sha256))
    by_place = {(r.source, channel): r.name for r in read_last for channel in ("", r.choice.channel)}
    by_size: dict[int, list[Recording]] = defaultdict(list)
    for recording in known.values():
        by_size[recording.size].append(recording)
    taken, named = set(known), list[Source]()
    claimed = {by_place[place] for source in sources if (place := (place_of(source.media), source.channel)) in by_place}
    for source in sources:
        name = by_place.get((place_of(source.media), source.channel))
        if name is None or not known[name].sha256:  # in its place, there has been nothing that could be read
            name = _moved(source, by_size, claimed) or name
        if name is None:
            is_twin = any(
                other.name == source.name and other.media.parent == source.media.parent for other in named[-3:]
            )
            # No folder above the input goes into a name, which releases show: it may be someone's home.
            options = [source.name, *[source.name + source.media.suffix] * is_twin]
            name = next((option for option in options if option not in taken), None) or numbered(source.name, taken)
        taken.add(name)
        claimed.add(name)
        named.append(replace(source, name=name))
    return named


def _moved(source: Source, by_size: Mapping[int, Sequence[Recording]], claimed: set[str]) -> str | None:
    alike = by_size.get(source.media.stat().st_size, ()) if os.path.exists(source.media) else ()  # noqa: PTH110
    alike = [recording for recording in alike if source.channel in ("", recording.choice.channel)]
    candidates = [r for r in alike if r.name not in claimed and (r.name == source.name or not Path(r.source).is_file())]
    digest = sha256_of(source.media) if candidates else None
    same = [r.name for r in candidates if r.sha256 == digest or (not r.sha256 and r.name == source.name)]
    return source.name if source.name in same else next(iter(same), None)
