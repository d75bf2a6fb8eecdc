"""Taking back a TextGrid or EAF file that a person has edited."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from annotation.transcripts import tiers
from annotation.transcripts.readers import LARGEST_MB
from annotation.transcripts.tiers import Interval
from corpus_tools.build.kept import slug
from corpus_tools.decisions import Conflict, acting, signature
from corpus_tools.query import language_of
from corpus_tools.review.edits import finished
from corpus_tools.review.exported import STATUS, TIERS, Original, moved, original_of, remember, tiers_of
from corpus_tools.review.overlay import with_events, with_times, within
from corpus_tools.review.realign import Realigner
from corpus_tools.review.reshape import SHORTEST, is_aligned, judged, part
from corpus_tools.speakers import speaker_name
from corpus_tools.store import Store
from schemas.errors import CorpusError, UsageError
from schemas.marks import spoken_words
from schemas.progress import SILENT, Progress
from schemas.records import Check, Segment, Status
from schemas.text import read_text

Sheet = dict[str, list[Interval]]
_VERDICTS: dict[str, Status] = {
    **dict.fromkeys(("accepted", "accept", "ok", "a"), "accepted"),
    **dict.fromkeys(("rejected", "reject", "x"), "rejected"),
    "review": "review",
}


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


def _cut_out(sheet: Sheet, start: float, end: float) -> Sheet:
    return {name: list(within(intervals, start, end)) for name, intervals in sheet.items()}


def _label_at(sheet: Sheet, tier: str, interval: Interval) -> str:
    middle = (interval.start + interval.end) / 2
    return next((label for start, end, label in sheet.get(tier, ()) if start <= middle < end), "")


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
                "status": s.status,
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
        for pair in zip(old.words, new.words, strict=False) if is_same_text and old.text == new.text else ():
            if pair[0].phones != pair[1].phones:
                shown = (f"{w.text} {w.start}–{w.end} /{' '.join(p.symbol for p in w.phones)}/" for w in pair)
                yield Change(new.id, "times", *shown)


@dataclass
class _Stretch:
    """A stretch of a recording in which the file differs from its export."""

    store: Store
    recording: str
    original: Sheet
    edited: Sheet
    check: Check
    realign: Realigner

    def __post_init__(self) -> None:
        self.language = language_of(self.store)

    def _differs(self, tier: str, own: Interval) -> bool:
        sides = [within(sheet.get(tier, ()), own.start, own.end) for sheet in (self.original, self.edited)]
        return tier in self.edited and sides[0] != sides[1]

    def _words(self, text: str) -> list[str]:
        return spoken_words(self.language.normalize(text))

    def _text(self, own: Interval) -> str:
        """The sentence's label; or those of its words, if only they were corrected."""
        old, new = (
            [w.label for w in within(s.get("word", ()), own.start, own.end)] for s in (self.original, self.edited)
        )
        if not new or old == new or self._words(" ".join(new)) == self._words(own.label):
            return own.label
        if own.label not in [sentence.label for sentence in self.original["sentence"]]:
            raise CorpusError("the sentence and its words were both corrected, and differ. Make them agree")
        return " ".join(new)

    def _sentence(self, pool: Sequence[Segment], like: Segment, own: Interval) -> Segment:
        """`like` as the file has it. The file's text and edges are a person's word, and so accept it."""
        segment, text = like, self._text(own)
        if (like.start, like.end) != own[:2]:
            segment = part(pool, like, own.start, own.end)
        is_corrected = self._words(text) != self._words(segment.text)
        is_retyped = text not in [sentence.label for sentence in self.original["sentence"]]
        if is_corrected or (is_retyped and self.language.normalize(text) != segment.text):
            segment = self.realign(
                self.store, self.language, segment, text, exact=bool(like.text) and text == own.label
            )
        if self._differs("word", own) or self._differs("phone", own):
            words, phones = (within(self.edited.get(tier, ()), own.start, own.end) for tier in ("word", "phone"))
            untouched = {*self.original.get("word", ()), *self.original.get("phone", ())}
            segment = with_times(segment, words, phones, untouched, self.language)
        if self._differs("event", own):
            segment = with_events(segment, within(self.edited["event"], own.start, own.end))
        if (name := _label_at(self.edited, "speaker", own)) not in ("", _label_at(self.original, "speaker", own)):
            segment = replace(segment, speaker=speaker_name(self.store, name))
        return self._judged(segment, own, "accepted" if is_corrected or (is_retyped and segment != like) else None)

    def _judged(self, segment: Segment, own: Interval, verdict: Status | None) -> Segment:
        if (label := _label_at(self.edited, STATUS, own)) not in ("", _label_at(self.original, STATUS, own)):
            if (word := label.partition(":")[0].strip().lower()) not in _VERDICTS:
                raise CorpusError(f"“{label}” is not a status. Write accepted or rejected")
            verdict = _VERDICTS[word]
        if verdict == "accepted" and not is_aligned(segment):
            segment = self.realign(self.store, self.language, segment, segment.text, exact=True)
        is_settled = verdict == segment.status and segment.checked
        return judged(segment, verdict, self.check) if verdict and not is_settled else segment

    def _require_current(self, pool: Sequence[Segment]) -> None:
        """The corpus must still have what was exported here, or else what the file now has."""
        now = set(tiers_of(list(pool))["sentence"])
        was, is_now = (
            {(own.start, own.end, *self._words(own.label)) for own in sheet["sentence"]}
            for sheet in (self.original, self.edited)
        )
        present = {(own.start, own.end, *self._words(own.label)) for own in now}
        exported = {own[:2] for own in self.original.get(STATUS, self.original["sentence"])}
        later = [s for s in pool if (s.start, s.end) not in exported and (s.status == "accepted" or s.is_decided)]
        if (later or not was <= present) and not (is_now and is_now <= present):
            raise Conflict("this has been changed in the corpus since the export. Export it again, and redo the edit")

    def outcome(self, start: float, end: float) -> tuple[list[Segment], list[Segment]]:
        """The segments before and after."""
        pool = [
            s
            for s in self.store.overlapping(self.recording, start, end)
            if s.origin != "import" or start <= (s.start + s.end) / 2 < end
        ]
        self._require_current(pool)
        free, after, sentences = list(pool), [], self.edited["sentence"]
        for own in sentences:
            shared = [(min(s.end, own.end) - max(s.start, own.start), s) for s in free]
            _, like = max((pair for pair in shared if pair[0] > 0), key=lambda pair: pair[0], default=(0, None))
            if like:
                free.remove(like)
            else:
                near = next((s for s in pool if s.start < own.end and own.start < s.end), None)
                like = replace(near or Segment(start=0, end=0, status="review", recording=self.recording), id="")
            after.append(self._sentence(pool, like, own))
        for old in free:
            after += self._left_of(old, sentences)
        for old in (old for old in pool if old not in free and not old.text):  # speech around what was transcribed
            after += [replace(rest, id="") for rest in self._left_of(old, sentences)]
        return pool, after

    def _left_of(self, old: Segment, sentences: Sequence[Interval]) -> list[Segment]:
        """Of a segment that no sentence stands for. If its sentence was deleted, it is rejected."""
        whole = Interval(old.start, old.end, "")
        times = [old.start, *(t for s in sentences if s.start < old.end and old.start < s.end for t in s[:2]), old.end]
        if len(times) == 2:
            was_deleted = bool(_label_at(self.original, "sentence", whole))
            return [self._judged(old, whole, "rejected" if was_deleted else None)]
        parts = [
            part([old], old, *pair)
            for pair in zip(times[::2], times[1::2], strict=True)
            if pair[1] - pair[0] >= SHORTEST
        ]
        return [
            replace(rest, id="") if at else rest for at, rest in enumerate(r for r in parts if r.text or not old.text)
        ]


def _apply_file(
    store: Store, path: Path, original: Original, edited: Sheet, check: Check, realign: Realigner, dry_run: bool
) -> tuple[list[Change], list[str]]:
    changes, problems, pairs = list[Change](), [], list[tuple[list[Segment], list[Segment]]]()
    for start, end in _stretches(original.tiers, edited):
        old, new = (_cut_out(sheet, start, end) for sheet in (original.tiers, edited))
        if all(old.get(name, []) == intervals for name, intervals in new.items()):
            continue
        try:
            before, after = _Stretch(store, original.recording, old, new, check, realign).outcome(start, end)
            before, after = [s for s in before if s not in after], [s for s in after if s not in before]
            after = finished(store, before, after, check, [s.id for _, own in pairs for s in own]) if after else []
        except CorpusError as error:
            problems.append(f"{path}, at {start - original.offset:.2f} s: {str(error).rstrip('.')}.")
            continue
        if own := list(_changes(before, after)):
            changes += own
            pairs.append((before, after))
    if pairs and not dry_run:
        with acting(store, f"apply {path.name}", check) as action:
            for pair in pairs:
                action.change(*pair)
            if not problems and not original.offset:  # further edits of this file count from here
                remember(store, original.recording, edited)
    return changes, problems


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
) -> tuple[list[Change], list[str]]:
    """Each file is one action. Also returns a line for each file or edit that cannot be taken; the others still are."""
    changes, problems, realign, paths = list[Change](), list[str](), Realigner(), list(_files(files))
    with Store(Path(corpus)) as store:
        by_slug = {slug(name)[-8:]: name for name, recording in store.recordings().items() if not recording.removed}
        progress.stage("Comparing", len(paths), quiet=True)
        for path in paths:
            try:
                sheet = read_sheet(path, store.settings.lang)
                original = original_of(store, path, sheet, by_slug)
                own = _apply_file(
                    store, path, original, moved(sheet, original.offset), signature(who), realign, dry_run
                )
            except CorpusError as error:
                own = [], [str(error) if str(path) in str(error) else f"{path}: {error}"]
            changes, problems = changes + own[0], problems + own[1]
            progress.advance()
    return changes, problems
