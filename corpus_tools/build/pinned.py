"""What no rebuild may change: the segments that were released, and those that a person decided on."""

from collections.abc import Container, Sequence

from msgspec.structs import replace

from corpus_tools.editing.ids import assign_ids
from corpus_tools.editing.reshape import TOUCHING, with_noises_of
from corpus_tools.store.database import Store
from g2p.definition import Language
from schemas.records import CAUSES, Segment


def pinned_segments(store: Store, recording: str) -> list[Segment]:
    released = store.releases.released_in(recording)
    return [s for s in store.segments.select(recording=recording) if s.is_decided or s.id in released]


def _still_holds(old: Segment, new: Segment | None, transcript: str, language: Language) -> bool:
    """Return whether neither the transcript nor the lexicon has been corrected at a released segment."""
    written = old.written == new.written if new and old.origin == "import" else old.written in transcript
    if not (written or old.origin == "draft") or (old.status != "accepted" and old.cause != "reserved"):
        return False
    is_confirmed = new is not None and new.status == "accepted"
    if is_confirmed and new and old.written != new.written and old.origin != "draft":  # words were added at an end
        return False
    listed = [word for word in old.words if word.text in language.lexicon]
    return not is_confirmed or all(" ".join(p.symbol for p in w.phones) in language.lexicon[w.text] for w in listed)


def _takes_the_place_of(old: Segment, new: Segment, edges: Container[tuple[float, float]]) -> bool:
    """Return whether a pinned segment replaces a computed one. Imports may overlap, so their edges decide.

    `edges` are those of all the pinned segments.
    """
    shared = min(new.end, old.end) - max(new.start, old.start)
    if new.origin != "import":
        return shared > TOUCHING
    if (new.start, new.end) in edges or not old.edited:
        return (old.start, old.end) == (new.start, new.end)
    return shared > min(old.duration, new.duration) / 2


def with_pinned(
    computed: Sequence[Segment], pinned: Sequence[Segment], transcript: str, language: Language
) -> list[Segment]:
    """Put each pinned segment in place of the computed one that has its edges, and of any that it overlaps."""
    if not pinned:
        return list(computed)
    transcript, result = " ".join(transcript.split()), []
    remaining, edges = dict(enumerate(computed)), {(old.start, old.end) for old in pinned}
    for old in pinned:
        inside = [at for at, segment in remaining.items() if _takes_the_place_of(old, segment, edges)]
        twins = [remaining.pop(at) for at in inside]
        new = max(twins, key=lambda segment: segment.duration, default=None)
        words = sum(segment.transcript_words for segment in twins)
        if new and old.edited and old.cause == "doubt" and old.written not in transcript and old.written != new.written:
            # It was given only a speaker, a mark or other edges; its words have since been corrected in the transcript.
            edits = {name: getattr(old, name) for name in ("id", "start", "end", "speaker", "edited")}
            result.append(replace(with_noises_of(new, old), transcript_words=words, **edits))
        elif old.is_decided or _still_holds(old, new, transcript, language):
            result.append(replace(old, transcript_words=words))
        elif new:
            result.append(
                replace(new, id=old.id, start=old.start, end=old.end, speaker=old.speaker, transcript_words=words)
            )
        else:
            empty = Segment(start=old.start, end=old.end, status="review", cause="no-text", reason=CAUSES["no-text"])
            result.append(replace(empty, id=old.id, recording=old.recording, speaker=old.speaker))
    others = assign_ids(remaining.values(), pinned[0].recording, taken=(segment.id for segment in result))
    return sorted(result + others, key=lambda segment: (segment.start, segment.end))
