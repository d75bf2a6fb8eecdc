"""Deciding on many segments as one action: by a list, by a filter, or from a table of corrections."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from corpus_tools.editing.actions import Conflict, acting, listed_speaker, listed_version, require_present, signature
from corpus_tools.editing.realign import Realigner
from corpus_tools.editing.status import ACCEPTED_UNHEARD, VERDICTS, held_for_review, with_verdict
from corpus_tools.review.edits import Accept, Edit, Reject, Speaker, outcome_of
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError, MisfitError, UsageError
from schemas.marks import spoken_words
from schemas.progress import SILENT, Progress
from schemas.records import Check, Origin, Segment
from schemas.tables import Row, read_table

Verdict = Literal["accepted", "rejected", "suggestion"]
Pair = tuple[Segment, Segment]  # before and after
TABLES = (".tsv", ".csv", ".txt", ".jsonl")
_COLUMNS = {"id": ("segment", "segment_id"), "correction": ("corrected", "corrected_text"), "status": ("verdict",)}
_STATUSES: dict[str, str] = {**VERDICTS, "suggestion": "suggestion", "s": "suggestion"}
_STALE = "the segment has been changed since the table was made. List it again, and redo the edit."
_YES = " If it is right, pass --yes."


def _edit_for(old: Segment, verdict: Verdict, confirmed: bool) -> Edit:
    if verdict == "suggestion" and not old.suggestion:
        raise UsageError(f"{old.id}: it has no suggestion.")
    text = old.suggestion if verdict == "suggestion" else None
    return Reject() if verdict == "rejected" else Accept(text, confirmed=confirmed)


def _unheard(store: Store, old: Segment, new: Segment, check: Check) -> Segment:
    """Return a segment that was accepted without listening: it is not checked, and a machine's text stays one."""
    is_reworded = spoken_words(old.text) != spoken_words(new.text)
    origin: Origin = ("repaired" if old.text else "draft") if is_reworded else old.origin
    confidence = old.confidence if not is_reworded else 0.0
    new = replace(new, checked=None, edited=check, origin=origin, confidence=confidence, reason=ACCEPTED_UNHEARD)
    return held_for_review(new, store.recordings.require(old.recording).reserved)


def store_all(store: Store, what: str, pairs: Sequence[Pair], check: Check) -> None:
    with acting(store, what, check) as action:
        for old, new in pairs:
            action.change([old], [new])
            if new.checked == check:
                action.judge(old, new)


@checked
def decide_all(
    corpus: StrPath,
    segment_ids: Iterable[str],
    verdict: Verdict = "accepted",
    heard: bool = True,
    who: str | None = None,
    confirmed: bool = False,
    progress: Progress = SILENT,
) -> tuple[list[Segment], list[str]]:
    """Accept or reject segments, or take their suggestions, as one action. Return them, and what could not be done.

    Unless a person has `heard` them, those that are accepted do not count as checked.
    """
    names, check, realign = list(dict.fromkeys(segment_ids)), signature(who), Realigner()
    pairs, problems = list[Pair](), list[str]()
    with Store(corpus) as store:
        for name in names:
            if not (found := store.segments.get(name)):
                raise UsageError(f"{corpus}: no segment {name}. `corpus segments --status all` lists them.")
            require_present(found)
        progress.stage("Deciding", len(names), quiet=True)
        for old in filter(None, map(store.segments.get, names)):
            try:
                (new,) = outcome_of(store, old, _edit_for(old, verdict, confirmed), check, realign)[1]
                pairs.append((old, new if heard or verdict == "rejected" else _unheard(store, old, new, check)))
            except CorpusError as error:
                problems.append(f"{error}{_YES * isinstance(error, MisfitError)}")
            progress.advance()
        if pairs:
            what = {"accepted": "accept", "rejected": "reject", "suggestion": "take the suggestion"}[verdict]
            store_all(store, what + f" ({len(pairs):,} segments)" * (len(pairs) > 1), pairs, check)
    return [new for _, new in pairs], problems


def _cells(segment: Segment) -> dict[str, str]:
    return {"text": segment.text, "status": segment.status}


def _asked_for(row: Row) -> dict[str, str]:
    """Return a row's text and status, where it has them."""
    cells = {name: " ".join(row.cells[name].split()) for name in ("text", "status") if row.cells.get(name)}
    cells |= {"text": row.cells["correction"]} if row.cells.get("correction") else {}
    if (said := cells.get("status", "").lower()) and said not in _STATUSES:
        raise CorpusError(f"“{said}” is not a status. Write accepted, rejected, review or suggestion.")
    return cells | ({"status": _STATUSES[said]} if said else {})


def _speaker_edits(row: Row, old: Segment, history: Sequence[Segment], renamed: Mapping[str, str]) -> Iterator[Speaker]:
    """Yield the change of speaker that a row asks for, unless its cell is as it was listed."""
    name, version = " ".join(row.cells.get("speaker", "").split()), row.cells.get("version", "")
    if not name or name == old.speaker or version.endswith(listed_speaker(name)):
        return
    same = [old.speaker, *(former for former, present in renamed.items() if present == old.speaker)]
    if version and not version.endswith(tuple(map(listed_speaker, same))):
        raise Conflict(_STALE)
    if version or name not in {state.speaker for state in history}:
        yield Speaker(name)


def _edits_in(
    row: Row, old: Segment, history: Sequence[Segment], confirmed: bool
) -> Iterator[Edit | Literal["review"]]:
    """Yield what a row's text and status ask for. A row that says what the segment was when listed asks for nothing.

    The row's `version` tells when that was. Without one, it may have been any time.
    """
    cells, version = _asked_for(row), row.cells.get("version", "")
    listed = [_cells(state) for state in (old, *history) if not version or version.startswith(listed_version(state))]
    if any(cells.items() <= state.items() for state in listed):
        return
    text, status = cells.get("text", old.text), cells.get("status")
    is_retyped = all(text != state["text"] for state in listed)
    if status == "suggestion":
        if is_retyped:
            raise CorpusError("it has both a corrected text and the status suggestion. Keep one of them.")
        yield _edit_for(old, "suggestion", confirmed)
    elif status == "rejected" and not (is_retyped and old.status == "rejected"):
        yield Reject()
    elif is_retyped or status == "accepted" != old.status:
        yield Accept(text if is_retyped else None, exact="#" in text or bool(version), confirmed=confirmed)
    if status == "review" and all(state["status"] != "review" for state in listed):
        yield "review"


def corrections_in(
    store: Store, path: Path, check: Check, realign: Realigner, confirmed: bool
) -> tuple[list[Pair], list[str]]:
    """Return what a table with `id` and any of `text`, `status` and `speaker` changes, and what cannot be taken."""
    rows, pairs, problems = read_table(path, _COLUMNS, ["id"], store.language.two_letters), dict[str, Pair](), []
    if rows and not any(row.cells.keys() & {"text", "correction", "status", "speaker"} for row in rows):
        raise CorpusError(f"{path}: no column named text, status or speaker. Add one beside id.")
    history, seen = store.log.earlier_states({row.cells.get("id", "") for row in rows}), dict[str, Row]()
    renamed = store.facts[ALIASES]
    for row in rows:
        try:
            if not (old := store.segments.get(name := row.cells.get("id", ""))):
                raise CorpusError(f"the corpus has no segment “{name}”.")
            if seen.setdefault(name, row).cells != row.cells:
                pairs.pop(name, None)
                raise CorpusError(f"an earlier row says something else of {name}. Keep one of them.")
            new, earlier = old, history.get(name, [])
            for edit in chain(_speaker_edits(row, old, earlier, renamed), _edits_in(row, old, earlier, confirmed)):
                require_present(old)
                if edit == "review":
                    new = with_verdict(new, "review", check)
                else:
                    (new,) = outcome_of(store, new, edit, check, realign)[1]
            if replace(new, checked=old.checked, edited=old.edited) != old:  # or the row was applied before
                if (version := row.cells.get("version")) and not version.startswith(listed_version(old)):
                    raise Conflict(_STALE)
                pairs[name] = old, new
        except CorpusError as error:
            message = str(error).removeprefix(f"{row.place}: ")
            problems.append(f"{row.place}: {message}{_YES * isinstance(error, MisfitError)}")
    return list(pairs.values()), problems
