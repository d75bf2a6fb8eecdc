"""Withdrawing a recording or a speaker for good."""

from pathlib import Path

from msgspec.structs import replace

from corpus_tools.decisions import signature
from corpus_tools.release.repeats import airing_of, repeats
from corpus_tools.speakers import require_speaker
from corpus_tools.store import Store
from schemas.records import Segment


def withdrawn(segment: Segment) -> Segment:
    return replace(segment, status="rejected", cause="removed", reason="its speaker was removed")


def remove_recording(corpus: Path, name: str) -> None:
    """Its segments, text and audio are deleted, with any copy of the file, and its repeats elsewhere are rejected.

    Its hash stays, so that no build takes the file in again.
    """
    with Store(Path(corpus)) as store:
        with store.transaction():
            recording = store.require_recording(name)
            copies = [r for r in store.recordings().values() if r == recording or r.sha256 == recording.sha256 != ""]
            airings = sorted(map(airing_of, store.segments("accepted")), key=lambda airing: airing.recording != name)
            for repeat, first in repeats(store, airings).items():
                if first.recording == name and (old := store.segment(repeat)):
                    new = replace(
                        withdrawn(old), reason=f"a repeat of {name}, which was removed", checked=signature(None)
                    )
                    store.replace_segments([old], [new])
            for copy in copies:
                store.put_recording(
                    replace(copy, removed=True, problem=None, seconds=0.0, transcript_words=0, metadata={}), b"[]"
                )
                for table in ("segments", "voices", "decisions", "exported"):
                    store.db.execute(f"DELETE FROM {table} WHERE recording = ?", (copy.name,))
        for copy in copies:
            store.drop_unused_audio(copy)


def remove_speaker(corpus: Path, speaker: str) -> None:
    """Their segments are rejected, and so are those that later builds find in their voice or under their name."""
    with Store(Path(corpus)) as store, store.transaction():
        require_speaker(store, speaker)
        store.set_fact("removed speakers", sorted({speaker, *(store.fact("removed speakers", set[str]) or ())}))
        for (name,) in store.db.execute(
            "SELECT DISTINCT recording FROM segments WHERE speaker = ?", (speaker,)
        ).fetchall():
            store.put_segments(
                name, [withdrawn(s) if s.speaker == speaker else s for s in store.segments(recording=name)]
            )
