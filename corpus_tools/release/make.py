"""Writing a release: whole or not at all, never over another, and the same bytes for the same corpus."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from annotation.acoustics.kinds import BUILTIN, model_kind
from annotation.audio.arrays import Audio
from annotation.networks.hub import WHISPER_BASE
from corpus_tools.editing.names import nameless, public_ids
from corpus_tools.inputs.metadata import add_metadata
from corpus_tools.query import metadata_lookup
from corpus_tools.release import files
from corpus_tools.release.card import About, card, croissant, plain_name, second_opinion
from corpus_tools.release.changes import changelog, compare, lexicon_of, next_version, parse_version, summary
from corpus_tools.release.choose import ReleaseOptions
from corpus_tools.release.plan import draw, prepare_voices, public_description, warnings_of
from corpus_tools.release.privacy import Hidden, is_private, public_fields
from corpus_tools.store.database import Store
from corpus_tools.store.facts import HELD_GROUPS, PUBLIC_IDS
from corpus_tools.store.recordings import Recording, clip_of, shared_fields
from corpus_tools.store.releases import ReleaseEntry, Snapshot, SplitScheme
from g2p.lexicon.build import lexicon_entries, lexicon_files
from schemas.arguments import StrPath, checked
from schemas.audit import Audit
from schemas.files import atomic_write, digest_of, file_names, remove, sha256_of, unfinished_beside
from schemas.outputs import LEDGER, free_name, note_written, replace_text, require_new
from schemas.progress import SILENT, Progress
from schemas.release import FINGERPRINTS, INFO, SPLITS, Info, Release, Split, Utterance, json_schemas
from schemas.scores import digest_of_test_split, read_scores
from schemas.selection import Selection
from schemas.tables import format_table

_MODELS = {BUILTIN: "the toolkit's built-in phone recogniser"}
_ON_WHISPER = "a phone recogniser on the encoder of Whisper-base"


@dataclass(frozen=True)
class Released:
    info: Info
    is_new: bool  # False if the corpus was unchanged, and this is its last version again
    changelog: list[str]
    held_out: Mapping[str, str]  # the reason for each accepted segment that is not in it
    archive: Path | None
    held_out_file: Path | None
    warnings: list[str]  # of what a reviewer would object to


def _utterances(store: Store, splits: Mapping[str, Split], shown: Mapping[str, str]) -> Iterator[Utterance]:
    recordings, language, places = store.recordings.all(), store.language, {split: count() for split in SPLITS}
    for segment in store.segments.select("accepted"):
        if split := splits.get(segment.id):
            segment = replace(segment, speaker=shown.get(segment.speaker or ""))
            yield files.utterance_of(
                segment, split, recordings[segment.recording].sha256, language, next(places[split])
            )


def _source_of(recording: Recording) -> dict[str, str]:
    """Return a recording's length, and what `corpus restore` needs to find the same sound again."""
    choice = {"audio_track": str(recording.choice.track or ""), "audio_channel": recording.choice.channel}
    choice["audio_service"] = recording.choice.service
    return {"sha256": recording.sha256, "source_seconds": f"{recording.seconds:.3f}"} | {
        name: value for name, value in choice.items() if value
    }


def _segment_table(
    store: Store, splits: Mapping[str, Split], recordings: Mapping[str, dict[str, str]], hidden: Hidden
) -> dict[str, str]:
    """Return segments.tsv, with the fields in which one recording's utterances differ, if there are any."""
    metadata, speakers, rows = metadata_lookup(store, Selection()), store.facts.speaker_metadata(), {}
    for name in (name for name in recordings if len(store.recordings.require(name).rows) > 1):
        for segment in (segment for segment in store.segments.select("accepted", name) if segment.id in splits):
            shown = {"id", *recordings[name], *speakers.get(segment.speaker or "", ())}
            rows[segment.id] = {
                field: value for field, value in public_fields(metadata(segment), hidden).items() if field not in shown
            }
    columns = sorted({field for fields in rows.values() for field in fields})
    cells = ([name, *(fields.get(column, "") for column in columns)] for name, fields in rows.items() if fields)
    return {"segments.tsv": format_table([["id", *columns], *cells])} if columns else {}


def _write_data(
    store: Store,
    folder: Path,
    splits: Mapping[str, Split],
    shown: Mapping[str, str],
    hidden: Hidden,
    lexicon_only: bool,
) -> tuple[files.ReleaseStatistics, Snapshot, dict[str, list[dict[str, str]]]]:
    """Write all that does not depend on the version, and return its statistics, snapshot and metadata."""
    statistics = files.write_manifests(folder, _utterances(store, splits, shown))
    tally = statistics.whole_tally()
    entries = lexicon_entries(tally, store.language)
    files.write_texts(folder, lexicon_files(tally, entries))
    snapshot = Snapshot(
        {} if lexicon_only else statistics.marks, lexicon_of((entry.word, entry.phones) for entry in entries)
    )
    if lexicon_only:
        for split in SPLITS:
            remove(folder / f"{split}.jsonl")
        return statistics, snapshot, {}
    recordings, known = store.recordings.all(), store.facts.speaker_metadata()
    fields = {one: public_fields(known.get(name, {}), hidden) for name, one in shown.items()}
    speakers = {one: fields.get(one, {}) for one in statistics.names("speaker")}
    given = {
        name: public_fields(shared_fields(recordings[name].rows) | recordings[name].metadata, hidden)
        for name in statistics.names("recording")
    }
    sources = {name: fields | _source_of(recordings[name]) for name, fields in given.items()}
    tables = {"speaker": speakers, "recording": sources}
    files.write_texts(folder, {f"{kind}s.tsv": statistics.table(kind, rows) for kind, rows in tables.items()})
    files.write_texts(folder, _segment_table(store, splits, given, hidden))
    return statistics, snapshot, {"Recordings": list(given.values()), "Speakers": list(speakers.values())}


def _entry(
    store: Store,
    options: ReleaseOptions,
    target: Path,
    snapshot: Snapshot,
    digest: str,
    scheme: SplitScheme,
    selection: Selection,
    held_out: dict[str, int],
    test_sha256: str,
) -> ReleaseEntry:
    """Return the history's entry for a release: the last again if nothing has changed, or else the next version."""
    past = store.releases.entries(options.lexicon_only)
    if past and past[-1].digest == digest and options.version in (None, past[-1].version):
        return replace(past[-1], scheme=scheme, selection=selection)  # a filter that drops nothing yet still holds
    changes = compare(store.releases.last_snapshot(options.lexicon_only), snapshot)
    version, lines = options.version or "1.0.0", ["First release."]
    if past:
        level = "patch" if changes.level == "none" and past[-1].digest != digest else changes.level
        version = next_version(past[-1].version, level, options.version)
        lines = summary(changes) or ["Only the description changed."]
    scores = [score.row for entry in past for score in read_scores(Path(entry.place), entry.test_sha256)]
    scores = list({tuple(row[:3]): row for row in [*(past[-1].scores if past else []), *scores]}.values())
    today = datetime.now(UTC).date().isoformat()
    return ReleaseEntry(
        version,
        today,
        options.lexicon_only,
        digest,
        lines,
        scheme,
        selection,
        scores,
        held_out,
        str(target.resolve()),
        test_sha256,
        round(store.recordings.totals()[1], 3),
    )


def _digest(folder: Path, *more: object) -> str:
    hashes = {name: sha256_of(folder / name) for name in file_names(folder)}
    return digest_of(hashes, more)


def _write_audio(store: Store, folder: Path, with_audio: bool, total: int, progress: Progress) -> dict[str, str]:
    recordings = store.recordings.all()

    def cut(segment: Utterance) -> Audio:
        return clip_of(store.folder, recordings[segment.recording], segment.start, segment.end)

    progress.stage("Cutting the audio", total)
    hashes: dict[str, str] = {}
    with (folder / FINGERPRINTS).open("wb") as file:
        for found in files.write_clips(folder if with_audio else None, Release(folder), cut, hashes, progress):
            file.write(msgspec.json.encode(found) + b"\n")
    return hashes


def _recognisers(store: Store) -> list[str]:
    return sorted({name for r in store.recordings.all().values() if not r.removed for name in r.recognisers})


def _audit(store: Store) -> Audit | None:
    """Return the audit's result. What is still to be checked is no part of it, and makes no new version."""
    return replace(audit, waiting=0) if (audit := store.audit.result()) and audit.checked else None


def _notes(store: Store) -> list[str]:
    names, audit = _recognisers(store), _audit(store)
    return [*[second_opinion(names)] * bool(names), *([audit.sentence] if audit else [])]


def _write_description(
    store: Store,
    folder: Path,
    info: Info,
    about: About,
    entry: ReleaseEntry,
    metadata: Mapping[str, list[dict[str, str]]],
) -> None:
    past = [old for old in store.releases.entries(entry.is_lexicon) if old.version != entry.version]
    model = _MODELS.get(model_kind(store.settings.acoustic_model), _ON_WHISPER)
    texts = {INFO: files.as_json(info), "CHANGELOG.md": changelog([*past, entry])}
    texts["README.md"] = card(info, about, model, metadata, _notes(store), entry.scores)
    texts |= {f"schemas/{name}": files.as_json(schema) for name, schema in json_schemas().items()}
    if not entry.is_lexicon:
        hashes = {f"{split}.jsonl": sha256_of(folder / f"{split}.jsonl") for split in SPLITS}
        texts["croissant.json"] = files.as_json(croissant(info, about, hashes))
    files.write_texts(folder, texts)


def _list_held_out(corpus: Path, held_out: Mapping[str, str]) -> Path:
    path, header = corpus / "held-out.tsv", ("id", "reason")
    if (
        path.is_file()
        and not (corpus / LEDGER).exists()
        and path.read_bytes().startswith(format_table([header]).encode())
    ):
        note_written(path)  # version 0.1.0 wrote it, and kept no ledger
    replace_text(path := free_name(path), format_table([header, *sorted(held_out.items())]))
    return path


@checked
def release(
    corpus: StrPath, target: StrPath, options: ReleaseOptions | None = None, progress: Progress = SILENT
) -> Released:
    """Freeze the accepted segments of a corpus as a new folder."""
    options, target = options or ReleaseOptions(), Path(target)
    require_new(target, "a release")
    archive = target.resolve().with_name(f"{target.resolve().name}.zip") if options.archive else None
    if archive:
        require_new(archive, "a release", is_folder=False)
    if options.version:
        parse_version(options.version)
    with Store(corpus) as store, store.locked(progress.stage):
        if options.metadata:
            add_metadata(store, options.metadata)
        about, hidden = public_description(store, options, progress)
        prepare_voices(store, progress)
        for leftover in unfinished_beside(target):
            remove(leftover)
        with atomic_write(target) as folder:
            with store.transaction(write=False):
                progress.stage("Choosing and splitting")
                scheme, selection, (splits, held_out, frozen) = draw(store, options)
                warnings = [] if options.lexicon_only else warnings_of(store, splits)
                ids = public_ids(store, store.segments.speakers())
                shown = {
                    name: name if options.speaker_names and not is_private(name) else one for name, one in ids.items()
                }
                folder.mkdir()
                statistics, snapshot, metadata = _write_data(store, folder, splits, shown, hidden, options.lexicon_only)
                kind = model_kind(store.settings.acoustic_model)
                by_machine = {shown[name] for name in nameless(store, shown)}
                found = len(by_machine.intersection(statistics.names("speaker")))
                unnamed = found if scheme.by == "speaker" else None
                notes = [*_notes(store), *[found] * (scheme.by == "speaker")]
                digest = _digest(folder, about, *notes, scheme.by, scheme.allow_shared_text, kind)
                reasons = dict(sorted(Counter(held_out.values()).items()))
                entry = _entry(
                    store, options, target, snapshot, digest, scheme, selection, reasons, digest_of_test_split(folder)
                )
                is_new = all(old.version != entry.version for old in store.releases.entries(options.lexicon_only))
            info = Info(
                name=about.name,
                version=entry.version,
                date=entry.date,
                language=store.settings.lang,
                content="lexicon" if options.lexicon_only else "corpus" if options.audio else "annotations",
                split_by=scheme.by,
                shared_text_allowed=scheme.allow_shared_text,
                splits={split: statistics.figures(split) for split in SPLITS},
                held_out=entry.held_out,
                unnamed_speakers=unnamed,
                source_seconds=entry.source_seconds,
                chosen_by=(*[WHISPER_BASE] * (kind != BUILTIN), *_recognisers(store)),
                audit=_audit(store),
            )
            _write_description(store, folder, info, about, entry, metadata)
            hashes = {} if options.lexicon_only else _write_audio(store, folder, options.audio, len(splits), progress)
            files.write_checksums(folder, hashes)
            with store.transaction():  # before the folder appears: a kill in between leaves a version to write again
                store.facts[PUBLIC_IDS] |= {name: one for name, one in ids.items() if name != one}
                if is_new:
                    store.releases.add(entry, snapshot, options.resplit and not options.lexicon_only)
                else:
                    store.releases.amend_last(entry)
                if not options.lexicon_only:
                    store.facts[HELD_GROUPS] = frozen
        listed_in = None if options.lexicon_only else _list_held_out(store.folder, held_out)
    if archive:
        files.write_archive(target, archive, f"{plain_name(about.name)}-{info.version}")
    return Released(info, is_new, entry.changelog, held_out, archive, listed_in, warnings)
