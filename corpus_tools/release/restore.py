"""Putting the audio back into a release that was published without it, from the reader's own recordings."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from annotation.audio.arrays import Audio, Floats
from annotation.audio.fingerprints import STEP, best_match, changes, changes_throughout, envelope
from annotation.audio.media import decode
from corpus_tools.inputs.sources import find_sources
from corpus_tools.release import files
from corpus_tools.release.card import missing_section
from corpus_tools.release.verify import EXTRA, verify
from g2p.language import get_language
from schemas.arguments import StrPath, checked
from schemas.clock import samples
from schemas.errors import CorpusError
from schemas.files import atomic_write, file_names, sha256_of
from schemas.outputs import require_new
from schemas.progress import SILENT, Progress
from schemas.records import AudioChoice
from schemas.release import FINGERPRINTS, INFO, SPLITS, Fingerprint, Info, Release, Utterance, samples_digest

FOUND = 0.7  # the correlation from which a clip counts as found in another encoding
NEARBY = 50  # steps around the place where the last clip's offset puts this one
PROBES = 3  # the longest clips of a recording, by which a file is tried


def _locate(wanted: Floats, copy: Floats, expected: float | None) -> float | None:
    """Return the step at which a clip lies in a copy, all of which is searched if need be: it may lack adverts."""
    if expected is not None:
        first = max(0, round(expected) - NEARBY)
        at, score = best_match(wanted, copy[first : first + len(wanted) + 2 * NEARBY])
        if score >= FOUND:
            return first + at
    at, score = best_match(wanted, copy)
    return at if score >= FOUND + 0.15 * (len(wanted) < 150) else None


def _starts_in(copy: Floats, segments: Sequence[Utterance], prints: Mapping[str, Fingerprint]) -> dict[str, int]:
    """Return the sample at which each segment starts in a copy of its recording, for those that it has."""
    wanted = {segment.id: changes(prints[segment.id].loudness) for segment in segments}
    longest = sorted(segments, key=lambda segment: -segment.duration)[:PROBES]
    offsets = [at - samples(s.start) / STEP for s in longest if (at := _locate(wanted[s.id], copy, None)) is not None]
    found = {}
    for segment in sorted(segments, key=lambda segment: segment.start) if offsets else ():
        expected = samples(segment.start) / STEP
        if (at := _locate(wanted[segment.id], copy, expected + offsets[-1])) is not None:
            found[segment.id] = round(at * STEP)
            offsets.append(at - expected)
    return found


def _is_at(audio: Audio, start: int, segment: Utterance, prints: Mapping[str, Fingerprint]) -> bool:
    length = samples(segment.end) - samples(segment.start)
    return samples_digest(audio[start:][:length]) == prints[segment.id].sha256


def _to_the_sample(
    audio: Audio, starts: dict[str, int], segments: Sequence[Utterance], prints: Mapping[str, Fingerprint]
) -> None:
    """Move each start to where the very samples of its clip lie, if the copy is a lossless one."""
    offset, misses = 0, 0
    for segment in segments:
        first = samples(segment.start)
        near = range(starts[segment.id] - STEP, starts[segment.id] + STEP) if misses < PROBES else ()
        exact = (at for at in (first + offset, *near) if _is_at(audio, at, segment, prints))
        if (at := next(exact, None)) is None:
            misses += 1
        else:
            starts[segment.id], offset, misses = at, at - first, 0


def _choices(release: Release) -> dict[str, dict[AudioChoice, set[str]]]:
    """Return the recordings that were made of each source, by its hash and then by the sound that was taken of it."""
    found = dict[str, dict[AudioChoice, set[str]]]()
    for row in release.rows("recordings"):
        track, channel, service = (row.get(f"audio_{name}", "") for name in AudioChoice.__struct_fields__)
        choice = AudioChoice(int(track) if track.isdecimal() else 0, channel, service)
        found.setdefault(row.get("sha256", ""), {}).setdefault(choice, set()).add(row["recording"])
    return found


def _restore_from(
    media: Path,
    digest: str,
    choice: AudioChoice,
    names: Container[str],
    release: Release,
    missing: dict[str, list[Utterance]],
    prints: Mapping[str, Fingerprint],
    folder: Path,
    hashes: dict[str, str],
) -> int:
    """Write the clips that a media file has, which is the source of the recordings `names` or a copy.

    Take them off `missing`, and return how many are not exact."""
    audio = decode(media, get_language(release.info.language).tags, choice)
    own = [segment for segment in missing.get(digest, ()) if segment.recording in names]
    starts = {segment.id: samples(segment.start) for segment in own}
    sought = [own] if own else list(missing.values())  # another version may have decoded the very file otherwise
    if not own or not all(_is_at(audio, starts[segment.id], segment, prints) for segment in own):
        copy = changes_throughout(envelope(audio))
        starts |= {name: at for wanted in sought for name, at in _starts_in(copy, wanted, prints).items()}

    def cut(segment: Utterance) -> Audio:
        length = samples(segment.end) - samples(segment.start)
        clip = audio[starts[segment.id] :][:length]
        return clip if segment.recording in names else np.pad(clip, (0, length - len(clip)))

    segments = [segment for wanted in sought for segment in wanted if segment.id in starts]
    _to_the_sample(audio, starts, segments, prints)
    for name in {segment.source_sha256 for segment in segments}:
        missing[name] = [segment for segment in missing[name] if segment.id not in starts]
        if not missing[name]:
            del missing[name]
    return sum(new.sha256 != prints[new.id].sha256 for new in files.write_clips(folder, segments, cut, hashes, SILENT))


def _leave_out(lost: Sequence[Utterance], release: Release, folder: Path) -> Info:
    """Write a copy's manifests, tables and card again without some segments, and return its description."""
    ids, missing = {segment.id for segment in lost}, dict(Counter(segment.recording for segment in lost))
    statistics = files.write_manifests(folder, (segment for segment in release if segment.id not in ids))
    prints = (msgspec.json.encode(found).decode() + "\n" for found in release.fingerprints() if found.id not in ids)
    texts = {FINGERPRINTS: "".join(prints)}
    for kind in ("speaker", "recording"):
        texts[f"{kind}s.tsv"] = statistics.table(kind, {row[kind]: row for row in release.rows(f"{kind}s")})
    texts["croissant.json"] = (folder / "croissant.json").read_text(encoding="utf-8")
    for name in (f"{split}.jsonl" for split in SPLITS):
        texts["croissant.json"] = texts["croissant.json"].replace(
            sha256_of(release.folder / name), sha256_of(folder / name)
        )
    texts["README.md"] = (folder / "README.md").read_text(encoding="utf-8") + missing_section(missing)
    files.write_texts(folder, texts)
    return msgspec.structs.replace(release.info, splits={s: statistics.figures(s) for s in SPLITS}, missing=missing)


@checked
def restore(
    source: StrPath, media: StrPath, target: StrPath, progress: Progress = SILENT, skip_missing: bool = False
) -> int:
    """Put the audio back into a release, and return how many clips come from another encoding than the original.

    With `skip_missing`, the segments that no copy has are left out, and the new release says which.
    """
    release, target = Release(source), Path(target)
    require_new(target, "a release")
    if release.info.content != "annotations":
        raise CorpusError(f"{source}: there is no audio to restore. This is for releases made with --no-audio.")
    faults = verify(source)
    extras = [fault.removesuffix(EXTRA) for fault in faults if fault.endswith(EXTRA)]  # such as .DS_Store
    if faults := [fault for fault in faults if not fault.endswith(EXTRA)]:
        raise CorpusError(f"{source}: damaged ({faults[0]}). Get an undamaged copy.")
    prints = {found.id: found for found in release.fingerprints()}
    missing: dict[str, list[Utterance]] = defaultdict(list)
    for segment in release:
        missing[segment.source_sha256].append(segment)
    digests = {found.media: sha256_of(found.media) for found in find_sources([Path(media)])}
    copies, choices = sorted(digests, key=lambda path: digests[path] not in missing), _choices(release)
    progress.stage("Finding the clips", len(copies))
    hashes, inexact = dict[str, str](), 0
    with atomic_write(target) as folder:
        for name in set(file_names(release.folder)).difference(extras):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(release.folder / name, folder / name)
        for path in copies:
            try:
                for choice, names in choices.get(digests[path], {AudioChoice(): set()}).items() if missing else ():
                    inexact += _restore_from(
                        path, digests[path], choice, names, release, missing, prints, folder, hashes
                    )
            except CorpusError as error:
                progress.say(str(error))
            progress.advance()
        if missing and not (skip_missing and hashes):
            lacking = "; ".join(
                f"{len(wanted)} of {wanted[0].recording}, from {min(s.start for s in wanted)} s"
                for wanted in list(missing.values())[:10]
            )
            raise CorpusError(
                f"{media}: these clips are in none of the files: {lacking}. Add whole copies of those recordings"
                f"{', or pass --skip-missing' * bool(hashes)}."
            )
        lost = [segment for wanted in missing.values() for segment in wanted]
        info = _leave_out(lost, release, folder) if lost else release.info
        files.write_texts(folder, {INFO: files.as_json(msgspec.structs.replace(info, content="corpus"))})
        files.write_checksums(folder, hashes)
    return inexact
