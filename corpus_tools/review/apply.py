"""Taking back a TextGrid or EAF file that a person has edited."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from annotation.transcripts import tiers
from annotation.transcripts.readers import LARGEST_MB
from annotation.transcripts.tiers import Interval
from corpus_tools.build.kept import slug
from corpus_tools.build.sources import printable
from corpus_tools.decisions import acting, signature
from corpus_tools.review.edits import finished
from corpus_tools.review.exported import STATUS, TIERS, Original, Sheet, moved, original_of, remember, state_of
from corpus_tools.review.realign import Realigner
from corpus_tools.review.stretch import Stretch, cut_out
from corpus_tools.store import Store
from schemas.errors import CorpusError, MisfitError, UsageError
from schemas.marks import spoken_words
from schemas.progress import SILENT, Progress
from schemas.records import Check, Segment
from schemas.text import read_text


class Change(Struct, frozen=True):
    id: str
    what: str  # added, removed, edges, text, speaker, status, times or events
    old: str
    new: str


def read_sheet(path: Path, lang: str) -> Sheet:
    """The tiers that an export writes, whatever else the file has."""
    text = read_text(path, lang, LARGEST_MB)
    found = (tiers.eaf_tiers if "<ANNOTATION_DOCUMENT" in text[:10_000] else tiers.textgrid_tiers)(text, str(path))
    sheet: Sheet = {}
    for title, intervals in found.items():
        if (name := title.rpartition(" - ")[2].strip().lower()) in (*TIERS, STATUS):
            tidy = (own._replace(label=" ".join(unicodedata.normalize("NFC", own.label).split())) for own in intervals)
            sheet[name] = sorted([*sheet.get(name, ()), *(own for own in tidy if own.label)])
    if "sentence" not in sheet:
        raise CorpusError(f"{path}: has no tier named sentence. Keep the names of the exported tiers.")
    return sheet


def _stretches(original: Sheet, edited: Sheet) -> Iterator[tuple[float, float]]:
    """Runs of sentences that share time with each other, in the file or as it was."""
    start = end = 0.0
    for own in sorted({*original["sentence"], *edited["sentence"], *original.get(STATUS, ())}):
        if own.start >= end:
            yield from [(start, end)] * (end > start)
            start = own.start
        end = max(end, own.end)
    yield from [(start, end)] * (end > start)


def _changes(before: Sequence[Segment], after: Sequence[Segment]) -> Iterator[Change]:
    olds, names = {old.id: old for old in before}, {new.id for new in after}
    yield from (Change(old.id, "removed", old.text, "") for old in before if old.id not in names)
    for new in after:
        if not (old := olds.get(new.id)):
            yield Change(new.id, "added", "", new.text)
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
        yield from (
            Change(new.id, what, own, sides[1][what]) for what, own in sides[0].items() if own != sides[1][what]
        )
        for pair in zip(old.words, new.words, strict=False) if is_same_text else ():
            if pair[0].phones != pair[1].phones and sides[0]["edges"] == sides[1]["edges"]:
                shown = (f"{w.text} {w.start}–{w.end} /{' '.join(p.symbol for p in w.phones)}/" for w in pair)
                yield Change(new.id, "times", *shown)


def _strays(original: Sheet, edited: Sheet, spans: Sequence[tuple[float, float]]) -> list[Interval]:
    """New words, phones and events that lie under no sentence."""
    starts, tiers = [start for start, _ in spans], ("word", "phone", "event")
    new = sorted(own for tier in tiers for own in set(edited.get(tier, ())) - set(original.get(tier, ())))
    return [own for own in new if not (at := bisect_left(starts, own.end)) or spans[at - 1][1] <= own.start]


def _apply_file(
    store: Store,
    path: Path,
    source: Original,
    edited: Sheet,
    check: Check,
    realign: Realigner,
    dry_run: bool,
    confirmed: bool,
) -> tuple[list[Change], list[str]]:
    changes, pairs, spans = (
        list[Change](),
        list[tuple[list[Segment], list[Segment]]](),
        list(_stretches(source.tiers, edited)),
    )
    faults = [
        (own.start, f"“{own.label}” lies under no sentence. Add one there")
        for own in _strays(source.tiers, edited, spans)
    ]
    taken: Sheet = {name: [] for name in edited}  # the file, but for the edits that could not be taken
    for start, end in spans:
        old, new = (cut_out(sheet, start, end) for sheet in (source.tiers, edited))
        try:
            if any(old.get(name, []) != intervals for name, intervals in new.items()):
                before, after = Stretch(store, source, old, new, check, realign, confirmed).outcome(start, end)
                before, after = [s for s in before if s not in after], [s for s in after if s not in before]
                after = finished(store, before, after, check, [s.id for _, own in pairs for s in own]) if after else []
                if own := list(_changes(before, after)):
                    changes += own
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
            states = source.states | {state_of(segment) for _, after in pairs for segment in after}
            remember(store, source._replace(tiers=taken, states=states), path, action.number)
    return changes, [f"{path}, at {time - source.offset:.2f} s: {fault}." for time, fault in sorted(faults)]


def _files(paths: Iterable[str | Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        found = [own for own in sorted(path.rglob("[!.]*")) if own.suffix.lower() in (".textgrid", ".eaf")]
        if path.is_dir() and not found:
            raise UsageError(f"{path}: has no TextGrid or EAF files.")
        yield from found or [path]


def apply(
    corpus: str | Path,
    files: Iterable[str | Path],
    dry_run: bool = False,
    who: str | None = None,
    progress: Progress = SILENT,
    confirmed: bool = False,
) -> tuple[list[Change], list[str]]:
    """Each file is one action. Also returns a line for each file or edit that cannot be taken; the others still are.

    A corrected text that clearly does not fit its audio is such an edit, unless it is `confirmed`.
    """
    changes, problems, realign, paths = list[Change](), list[str](), Realigner(), list(_files(files))
    with Store(Path(corpus)) as store:
        by_hash = {slug(name)[-8:]: name for name, recording in store.recordings().items() if not recording.removed}
        progress.stage("Comparing", len(paths), quiet=True)
        for path in paths:
            try:
                sheet = read_sheet(path, store.settings.lang)
                original = original_of(store, path, sheet, by_hash)
                own = _apply_file(
                    store, path, original, moved(sheet, original.offset), signature(who), realign, dry_run, confirmed
                )
            except CorpusError as error:
                own = [], [str(error) if str(path) in str(error) else f"{path}: {error}"]
            changes += own[0]
            problems += own[1]
            progress.advance()
    return changes, problems
