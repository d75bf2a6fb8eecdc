"""What no rebuild may change: a segment's id, the edges of one that was released, and a person's decisions."""

import hashlib
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence

from msgspec.structs import replace

from corpus_tools.review.reshape import with_noises_of
from corpus_tools.store import Store
from g2p.definition import Language
from schemas.records import CAUSES, Segment

_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "Ł": "L"})

TOUCHING = 0.021  # seconds that two segments may share and still be only neighbours


def slug(name: str) -> str:
    """Safe as a file name and as an id in any toolkit. The hash keeps apart names that fold to the same letters."""
    letters = unicodedata.normalize("NFKD", name.translate(_PLAIN_LETTERS)).encode("ascii", "ignore").decode().lower()
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return "_".join(filter(None, [re.sub("[^a-z0-9]+", "_", letters)[-40:].strip("_"), digest]))


def identified(segments: Iterable[Segment], recording: str, taken: Iterable[str] = ()) -> list[Segment]:
    """Ids are the recording's slug and the start in hundredths of a second."""
    used, found, prefix = set(taken), [], slug(recording)
    for segment in segments:
        stem = f"{prefix}-{round(segment.start * 100):07d}" + ("" if segment.duration else "-unsaid")
        name, count = stem, 1
        while name in used:
            count += 1
            name = f"{stem}-{count}"
        used.add(name)
        found.append(replace(segment, id=name, recording=recording))
    return found


def kept_segments(store: Store, recording: str) -> list[Segment]:
    rows = store.db.execute("SELECT id FROM segments JOIN splits USING (id) WHERE recording = ?", (recording,))
    released = {name for (name,) in rows}
    return [segment for segment in store.segments(recording=recording) if segment.is_decided or segment.id in released]


def _still_holds(old: Segment, new: Segment | None, transcript: str, language: Language) -> bool:
    """Whether neither the transcript nor the lexicon has been corrected at a released segment."""
    written = old.written == new.written if new and old.origin == "import" else old.written in transcript
    if not (written or old.origin == "draft") or (old.status != "accepted" and old.cause != "reserved"):
        return False
    is_confirmed = new is not None and new.status == "accepted"
    if is_confirmed and new and old.written != new.written and old.origin != "draft":  # words were added at an end
        return False
    own = [word for word in old.words if word.text in language.lexicon]
    return not is_confirmed or all(" ".join(p.symbol for p in w.phones) in language.lexicon[w.text] for w in own)


def _takes_the_place_of(old: Segment, new: Segment, edges: Container[tuple[float, float]]) -> bool:
    """Imported utterances may overlap each other, so their edges tell which is which, unless a person has moved those.

    `edges` are those of all the kept segments.
    """
    shared = min(new.end, old.end) - max(new.start, old.start)
    if new.origin != "import":
        return shared > TOUCHING
    if (new.start, new.end) in edges or not old.edited:
        return (old.start, old.end) == (new.start, new.end)
    return shared > min(old.duration, new.duration) / 2


def with_kept(
    computed: Sequence[Segment], kept: Sequence[Segment], transcript: str, language: Language
) -> list[Segment]:
    """Each kept segment in place of the computed one that has its edges, and of any other that it overlaps."""
    if not kept:
        return list(computed)
    transcript, result = " ".join(transcript.split()), []
    remaining, edges = dict(enumerate(computed)), {(old.start, old.end) for old in kept}
    for old in kept:
        inside = [at for at, segment in remaining.items() if _takes_the_place_of(old, segment, edges)]
        twins = [remaining.pop(at) for at in inside]
        new = max(twins, key=lambda segment: segment.duration, default=None)
        words = sum(segment.transcript_words for segment in twins)
        if new and old.edited and old.cause == "doubt" and old.written not in transcript and old.written != new.written:
            # It was given only a speaker, a mark or other edges; its words have since been corrected in the transcript.
            own = {name: getattr(old, name) for name in ("id", "start", "end", "speaker", "edited")}
            result.append(replace(with_noises_of(new, old), transcript_words=words, **own))
        elif old.is_decided or _still_holds(old, new, transcript, language):
            result.append(replace(old, transcript_words=words))
        elif new:
            result.append(
                replace(new, id=old.id, start=old.start, end=old.end, speaker=old.speaker, transcript_words=words)
            )
        else:
            empty = Segment(start=old.start, end=old.end, status="review", cause="no-text", reason=CAUSES["no-text"])
            result.append(replace(empty, id=old.id, recording=old.recording, speaker=old.speaker))
    others = identified(remaining.values(), kept[0].recording, taken=(segment.id for segment in result))
    return sorted(result + others, key=lambda segment: (segment.start, segment.end))


def held_for_review(segment: Segment, split: str | None) -> Segment:
    """In a recording that is reserved for dev or test, only a person accepts."""
    if not split or segment.status != "accepted" or segment.checked:
        return segment
    return replace(
        segment, status="review", cause="reserved", reason=f"reserved for {split}, so a person must check it"
    )
