"""Changes to the status of a segment."""

from msgspec.structs import replace

from schemas.records import CAUSES, Check, Segment, Status

# What a person may write for a status, in a file that they edit.
VERDICTS: dict[str, Status] = {
    **dict.fromkeys(("accepted", "accept", "ok", "a"), "accepted"),
    **dict.fromkeys(("rejected", "reject", "x"), "rejected"),
    "review": "review",
}
ACCEPTED_UNHEARD = "accepted unheard"  # the reason of a segment that a filter has accepted
SPEAKER_REMOVED = "its speaker was removed"


def with_verdict(segment: Segment, status: Status, check: Check) -> Segment:
    if status == "review":  # which is no verdict on it
        return replace(in_review(segment), reason="a person sent it back to review", edited=check)
    if status == "rejected":
        return replace(segment, status=status, cause="person", reason="rejected by a person", checked=check)
    words = tuple(replace(word, heard=None) for word in segment.words)
    segment = replace(segment, status=status, cause="", reason="checked by a person", checked=check)
    return replace(segment, suggestion=None, confidence=1.0, words=words)


def in_review(segment: Segment) -> Segment:
    reason = "its edges were changed; listen, and accept it"
    return replace(segment, status="review", cause="person", reason=reason, suggestion=None, checked=None)


def held_for_review(segment: Segment, split: str | None) -> Segment:
    """Send an accepted segment to review if its recording is reserved for dev or test, where only a person accepts."""
    if not split or segment.status != "accepted" or segment.checked:
        return segment
    return replace(
        segment, status="review", cause="reserved", reason=f"reserved for {split}, so a person must check it"
    )


def withdrawn(segment: Segment, reason: str = SPEAKER_REMOVED) -> Segment:
    return replace(segment, status="rejected", cause="removed", reason=reason)


def repeat_of(recording: str) -> str:
    return f"a repeat of {recording}, which was removed"


def reinstated(segment: Segment) -> Segment:
    """Send to review a segment that a later build held back, once the removal or reservation behind it is undone."""
    return replace(in_review(segment), reason=f"{CAUSES[segment.cause]}, and that was undone; listen, and accept it")
