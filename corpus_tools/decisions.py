"""What a person decides. Each decision is logged with who and when, and no rebuild undoes it."""

import getpass
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from corpus_tools.build.kept import held_for_review
from corpus_tools.store import Store, audio_path
from schemas.clock import FRAME, Span, frame_seconds, frames
from schemas.errors import CorpusError, UsageError
from schemas.records import Check, Segment, Status

if TYPE_CHECKING:
    from annotation.annotate import Listener


class Conflict(CorpusError):
    """The segment was changed by someone else, or by a build, after it was read."""


def signature(who: str | None) -> Check:
    return Check(who or getpass.getuser(), datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))


def record(store: Store, before: Sequence[Segment], after: Sequence[Segment]) -> int:
    """Put `after` in place of `before`, which are segments of one recording. Returns the decision's number."""
    name = (*before, *after)[0].recording
    with store.transaction():
        if any(store.segment(old.id) != old for old in before):
            raise Conflict(f"{before[0].id}: it has changed in the meantime. Look at it again.")
        if any(old.cause == "removed" for old in before):
            raise UsageError(f"{before[0].id}: it was removed for good, and cannot be decided on.")
        store.replace_segments(before, after)
        row = (name, store.require_recording(name).sha256, msgspec.json.encode(before), msgspec.json.encode(after))
        return store.db.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0


def realigned(store: Store, listener: "Listener", segment: Segment, text: str) -> Segment:
    """The segment with a person's text, aligned within its edges."""
    from annotation.acoustics.hearing import hear
    from annotation.acoustics.media import read_flac
    from annotation.acoustics.vad import DETECTORS
    from annotation.annotate import annotate_trusted
    from annotation.script import prepare
    from annotation.segments import shifted
    from annotation.transcripts.cues import Cue, Transcript

    first, last = frames(segment.start), frames(segment.end)
    if last <= first:
        raise UsageError(f"{segment.id}: this text has no audio, so there is nothing to accept or correct.")
    path = audio_path(store.folder, store.require_recording(segment.recording).sha256)
    audio = read_flac(path, Span(first * FRAME, last * FRAME))
    hearing = hear(audio, DETECTORS[store.settings.vad](audio), listener.model, everywhere=True)
    script = prepare(Transcript([Cue(text)]), listener.language)
    new = shifted(
        annotate_trusted(hearing, 0, frame_seconds(last - first), script, listener), first, segment.start, segment.end
    )
    if new.status != "accepted":
        raise CorpusError(f"{segment.id}: {new.reason}.")
    kept = ("id", "recording", "speaker", "written", "transcript_words", "origin")
    return replace(new, **{name: getattr(segment, name) for name in kept})


def is_aligned(segment: Segment) -> bool:
    """Whether every word of its text has times, so that it can be accepted as it is."""
    from schemas.marks import is_broken, spoken_words

    timed = [word.text for word in segment.words if word.phones or is_broken(word.text)]
    return bool(timed) and timed == spoken_words(segment.text)


def judged(segment: Segment, status: Status, check: Check) -> Segment:
    if status == "accepted":
        words = tuple(replace(word, heard=None) for word in segment.words)
        return replace(
            segment,
            status=status,
            cause="",
            reason="checked by a person",
            suggestion=None,
            checked=check,
            confidence=1.0,
            words=words,
        )
    return replace(segment, status=status, cause="person", reason=f"{status} by a person", checked=check)


def decide(
    corpus: str | Path, segment_id: str, status: Status = "accepted", text: str | None = None, who: str | None = None
) -> Segment:
    """Accept or reject a segment, with corrected text if that is given."""
    with Store(Path(corpus)) as store:
        old = store.segment(segment_id)
        if not old:
            raise UsageError(f"{corpus}: no segment {segment_id}. `corpus segments --status all` lists them.")
        new = old
        if text is not None or (status == "accepted" and not is_aligned(old)):
            from corpus_tools.build.engine import listener_of

            new = realigned(store, listener_of(store), old, old.text if text is None else text)
        new = judged(new, status, signature(who))
        record(store, [old], [new])
        return new


def reserve(corpus: str | Path, recording: str, split: str) -> None:
    """Keep a whole recording for dev or test. All its speech goes to review, and only a person accepts any of it."""
    with Store(Path(corpus)) as store, store.transaction():
        old = store.require_recording(recording)
        if store.db.execute(
            "SELECT 1 FROM segments JOIN splits USING (id) WHERE recording = ?", (recording,)
        ).fetchone():
            raise UsageError(f"{recording}: it is in a release already, where its segments keep their split.")
        store.put_recording(replace(old, reserved=split))
        store.put_segments(
            recording, [held_for_review(segment, split) for segment in store.segments(recording=recording)]
        )
