"""Taking back a TextGrid, an EAF file or a table that a person has edited."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from msgspec import Struct

from annotation.transcripts import tiers
from annotation.transcripts.readers import LARGEST_MB
from annotation.transcripts.tiers import Interval
from corpus_tools.editing.actions import acting, signature
from corpus_tools.editing.ids import slug
from corpus_tools.editing.realign import Realigner
from corpus_tools.editing.tiers import STATUS, TIERS, moved, original_of, state_of
from corpus_tools.inputs.sources import printable
from corpus_tools.review.bulk import TABLES, corrections_in, store_all
from corpus_tools.review.edits import finish_edit
from corpus_tools.review.region import EditedRegion, cut_out
from corpus_tools.store.database import Store
from corpus_tools.store.exports import ExportedTiers, TierTable
from schemas.arguments import StrPath, as_paths, checked
from schemas.errors import CorpusError, MisfitError, UsageError
from schemas.marks import spoken_words
from schemas.progress import SILENT, Progress
from schemas.records import Check, Segment
from schemas.text import read_text


class AppliedChange(Struct, frozen=True):
    id: str
    what: str  # added, removed, edges, text, speaker, status, times or events
    old: str
    new: str


def read_tiers(path: Path, lang: str) -> TierTable:
    """Return the tiers that an export writes, whatever else the file has."""
    text = read_text(path, lang, LARGEST_MB)
    found = (tiers.eaf_tiers if "<ANNOTATION_DOCUMENT" in text[:10_000] else tiers.textgrid_tiers)(text, str(path))
    table: TierTable = {}
    for title, intervals in found.items():
        if (name := title.rpartition(" - ")[2].strip().lower()) in (*TIERS, STATUS):
            tidy = (
                interval._replace(label=" ".join(unicodedata.normalize("NFC", interval.label).split()))
                for interval in intervals
            )
            table[name] = sorted([*table.get(name, ()), *(interval for interval in tidy if interval.label)])
    if "sentence" not in table:
        raise CorpusError(f"{path}: has no tier named sentence. Keep the names of the exported tiers.")
    return table


def _regions(original: TierTable, edited: TierTable) -> Iterator[tuple[float, float]]:
    """Yield runs of sentences that share time with each other, in the file or as it was."""
    start = end = 0.0
    for sentence in sorted({*original["sentence"], *edited["sentence"], *original.get(STATUS, ())}):
        if sentence.start >= end:
            yield from [(start, end)] * (end > start)
            start = sentence.start
        end = max(end, sentence.end)
    yield from [(start, end)] * (end > start)


def _changes(before: Sequence[Segment], after: Sequence[Segment]) -> Iterator[AppliedChange]:
    olds, names = {old.id: old for old in before}, {new.id for new in after}
    yield from (AppliedChange(old.id, "removed", old.text, "") for old in before if old.id not in names)
    for new in after:
        if not (old := olds.get(new.id)):
            yield AppliedChange(new.id, "added", "", new.text)
            continue
        sides = [
            {
                "edges": f"{s.start}–{s.end}",
                "text": s.text,
                "speaker": s.speaker or "",
                "status": s.status + ", checked" * bool(s.checked),
                "events": ", ".join(f"{event.tag} {event.start}–{event.end}" for event in s.events),
            }
            for s in (old, new)
        ]
        is_same_text = spoken_words(old.text) == spoken_words(new.text)
        if not is_same_text or sides[0]["edges"] != sides[1]["edges"]:
            sides[0]["events"] = sides[1]["events"]
        was, now = sides
        yield from (AppliedChange(new.id, what, was[what], now[what]) for what in was if was[what] != now[what])
        for pair in zip(old.words, new.words, strict=False) if is_same_text else ():
            if pair[0].phones != pair[1].phones and sides[0]["edges"] == sides[1]["edges"]:
                shown = (f"{w.text} {w.start}–{w.end} /{' '.join(p.symbol for p in w.phones)}/" for w in pair)
                yield AppliedChange(new.id, "times", *shown)


def _strays(original: TierTable, edited: TierTable, spans: Sequence[tuple[float, float]]) -> list[Interval]:
    """Return new words, phones and events that lie under no sentence."""
    starts, tiers = [start for start, _ in spans], ("word", "phone", "event")
    new = sorted(interval for tier in tiers for interval in set(edited.get(tier, ())) - set(original.get(tier, ())))
    return [one for one in new if not (at := bisect_left(starts, one.end)) or spans[at - 1][1] <= one.start]


def _apply_file(
    store: Store,
    path: Path,
    source: ExportedTiers,
    edited: TierTable,
    check: Check,
    realign: Realigner,
    dry_run: bool,
    confirmed: bool,
) -> tuple[list[AppliedChange], list[str]]:
    changes = list[AppliedChange]()
    pairs = list[tuple[list[Segment], list[Segment]]]()
    spans = list(_regions(source.tiers, edited))
    faults = [
        (stray.start, f"“{stray.label}” lies under no sentence. Add one there")
        for stray in _strays(source.tiers, edited, spans)
    ]
    taken: TierTable = {name: [] for name in edited}  # the file, but for the edits that could not be taken
    for start, end in spans:
        old, new = (cut_out(table, start, end) for table in (source.tiers, edited))
        try:
            if any(old.get(name, []) != intervals for name, intervals in new.items()):
                before, after = EditedRegion(store, source, old, new, check, realign, confirmed).outcome(start, end)
                before, after = [s for s in before if s not in after], [s for s in after if s not in before]
                reserved_ids = [segment.id for _, parts in pairs for segment in parts]
                after = finish_edit(store, before, after, check, reserved_ids) if after else []
                if found_here := list(_changes(before, after)):
                    changes += found_here
                    pairs.append((before, after))
        except CorpusError as error:
            remedy = ". If it is right, apply the file again with --yes" * isinstance(error, MisfitError)
            faults.append((start, str(error).rstrip(".") + remedy))
            new = old
        for name, intervals in taken.items():
            intervals += new.get(name, [])
    if pairs and not dry_run:
        with acting(store, f"apply {printable(path.name)}", check) as action:
            for pair in pairs:
                action.change(*pair)
                for was, now in product(*pair):
                    if was.id == now.id and now.checked and now.checked != was.checked:
                        action.judge(was, now)
            states = source.states | {state_of(segment) for _, after in pairs for segment in after}
            store.exports.add(source._replace(tiers=taken, states=states), path, action.number)
    return changes, [f"{path}, at {time - source.offset:.2f} s: {fault}." for time, fault in sorted(faults)]


def _apply_table(
    store: Store, path: Path, check: Check, realign: Realigner, dry_run: bool, confirmed: bool
) -> tuple[list[AppliedChange], list[str]]:
    pairs, problems = corrections_in(store, path, check, realign, confirmed)
    if pairs and not dry_run:
        store_all(store, f"apply {printable(path.name)}", pairs, check)
    return [change for old, new in pairs for change in _changes([old], [new])], problems


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        found = [file for file in sorted(path.rglob("[!.]*")) if file.suffix.lower() in (".textgrid", ".eaf")]
        if path.is_dir() and not found:
            raise UsageError(f"{path}: has no TextGrid or EAF files.")
        yield from found or [path]


@checked
def apply(
    corpus: StrPath,
    files: StrPath | Iterable[StrPath],
    dry_run: bool = False,
    who: str | None = None,
    progress: Progress = SILENT,
    confirmed: bool = False,
) -> tuple[list[AppliedChange], list[str]]:
    """Take back edited TextGrids, EAFs or tables, each as one action. Return the changes, and what was not taken.

    A corrected text that clearly does not fit its audio is not taken, unless it is `confirmed`.
    """
    changes, problems, realign, paths = list[AppliedChange](), list[str](), Realigner(), list(_files(as_paths(files)))
    with Store(corpus) as store:
        by_hash = {slug(name)[-8:]: name for name, recording in store.recordings.all().items() if not recording.removed}
        progress.stage("Comparing", len(paths), quiet=True)
        for path in paths:
            try:
                if path.suffix.lower() in TABLES:
                    outcome = _apply_table(store, path, signature(who), realign, dry_run, confirmed)
                else:
                    table = read_tiers(path, store.language.two_letters)
                    original = original_of(store, path, table, by_hash)
                    edited = moved(table, original.offset)
                    outcome = _apply_file(store, path, original, edited, signature(who), realign, dry_run, confirmed)
            except CorpusError as error:
                outcome = [], [str(error) if str(path) in str(error) else f"{path}: {error}"]
            changes += outcome[0]
            problems += outcome[1]
            progress.advance()
    return changes, problems
