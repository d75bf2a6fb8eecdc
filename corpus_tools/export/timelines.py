"""The formats that lay labels along a timeline: TextGrid, EAF, and NIST's STM with CTM, RTTM and UEM."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from annotation.transcripts import tiers
from corpus_tools.editing.ids import slug
from corpus_tools.export.tracks import ExportSource
from corpus_tools.release.files import write_texts
from schemas.marks import spoken_words


def write_textgrids(exported: ExportSource, folder: Path, final: Path) -> None:
    for track in exported.tracks():
        track.write_wav(folder / f"{track.id}.wav")
        tiers.write_textgrid(folder / f"{track.id}.TextGrid", exported.tiers(track), track.duration)


def write_eafs(exported: ExportSource, folder: Path, final: Path) -> None:
    for track in exported.tracks():
        track.write_wav(folder / f"{track.id}.wav")
        tiers.write_eaf(folder / f"{track.id}.eaf", exported.tiers(track), track.duration, final / f"{track.id}.wav")


def _joined(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    found = list[tuple[float, float]]()
    for start, end in sorted(spans):
        found.append((found[-1][0], max(end, found.pop()[1])) if found and start <= found[-1][1] else (start, end))
    return found


def write_nist(exported: ExportSource, folder: Path, final: Path) -> None:
    """Write STM, CTM, RTTM and UEM files, with their lines in the order of files and times, as sclite wants."""
    files: dict[str, list[tuple[str, float, str]]] = defaultdict(list)
    for track in exported.tracks():
        track.write_wav(folder / "wav" / f"{track.id}.wav")
        scored = _joined((track.time(segment.start), track.time(segment.end)) for segment in track.segments)
        files[f"{track.split}.uem"] += [
            (track.id, start, f"{track.id} 1 {start:.3f} {end:.3f}") for start, end in scored
        ]
        edges = [0.0, *(time for span in scored for time in span), track.duration]
        files[f"{track.split}.stm"] += [
            (track.id, start, f"{track.id} 1 excluded_region {start:.3f} {end:.3f} IGNORE_TIME_SEGMENT_IN_SCORING")
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if end - start >= 0.001
        ]
        for segment in track.segments:
            start, end, speaker = track.time(segment.start), track.time(segment.end), slug(segment.speaker)
            lines = [
                ("stm", start, f"{track.id} 1 {speaker} {start:.3f} {end:.3f} {' '.join(spoken_words(segment.text))}"),
                ("rttm", start, f"SPEAKER {track.id} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>"),
            ]
            for w in segment.words:
                at = track.time(w.start)
                lines.append(("ctm", at, f"{track.id} 1 {at:.3f} {w.end - w.start:.3f} {w.text} {w.confidence:.3f}"))
            for kind, time, line in lines:
                files[f"{track.split}.{kind}"].append((track.id, time, line))
    write_texts(
        folder,
        {name: "".join(f"{row[2]}\n" for row in sorted(rows, key=lambda row: row[:2])) for name, rows in files.items()},
    )
