"""The records of a corpus. Times are seconds from the start of the source file, as a player shows them."""

from typing import Literal

from msgspec import Struct

Status = Literal["accepted", "review", "rejected"]
AnyStatus = Literal[Status, "all"]
STATUSES: tuple[Status, ...] = ("accepted", "review", "rejected")
Origin = Literal["transcript", "repaired", "import", "draft"]
MACHINE_MADE: tuple[Origin, ...] = ("repaired", "draft")  # a recogniser wrote some or all of such a text
Cause = Literal[
    "", "doubt", "mismatch", "unpronounced", "length", "overlap", "draft", "reserved", "person", "removed", "not-said",
    "no-text",
]  # fmt: skip
CAUSES: dict[Cause, str] = {
    "doubt": "a word is in doubt",
    "mismatch": "the audio says something else",
    "unpronounced": "a word cannot be pronounced",
    "length": "too long, with no pause to cut at",
    "overlap": "two people talk at once",
    "draft": "a machine's draft",
    "reserved": "reserved for dev or test",
    "person": "a person's decision",
    "removed": "it was removed",
    "not-said": "nobody says it",
    "no-text": "speech without text",
}


class Phone(Struct, frozen=True, gc=False):
    symbol: str
    start: float
    end: float


class Word(Struct, frozen=True, gc=False, omit_defaults=True):
    text: str
    start: float
    end: float
    confidence: float
    phones: tuple[Phone, ...]
    heard: str | None = None  # the phones that were recognised here, if the word is in doubt


class Event(Struct, frozen=True, gc=False):
    tag: str
    start: float
    end: float
    confidence: float


class Quality(Struct, frozen=True, gc=False):
    snr: float  # dB
    clipping: float  # percentage of samples
    bandwidth: Literal["studio", "telephone"]


class AudioChoice(Struct, frozen=True):
    """The service, track and channel of a media file that are taken, where a person overrules the usual choice."""

    track: int = 0  # from 1, among the audio tracks
    channel: str = ""  # left, right, centre, or a number from 1
    service: str = ""  # of a multiplex: its number or name


class Check(Struct, frozen=True, gc=False):
    """A person has decided on a segment."""

    by: str
    at: str  # ISO 8601, UTC


class Segment(Struct, frozen=True, gc=False, kw_only=True):
    """A stretch of a recording. Text that nobody says is a rejected segment of no length, at its place."""

    id: str = ""
    recording: str = ""
    start: float
    end: float
    text: str = ""  # as said, with noise marks in place
    written: str = ""  # as in the transcript
    cased: str = (
        ""  # with capitals and punctuation, where a recogniser or a person has given words that `written` lacks
    )
    speaker: str | None = None
    status: Status
    cause: Cause = ""  # the kind of `reason`
    reason: str = ""
    confidence: float = 0.0  # the probability that `text` is right
    suggestion: str | None = None  # the best reading of the audio, for a person to take
    origin: Origin = "transcript"
    checked: Check | None = None  # who accepted or rejected it
    edited: Check | None = None  # who last changed its text, edges, marks or speaker
    transcript_words: int = 0  # its share of the transcript's words; a line said twice counts for one segment
    tags: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    quality: Quality | None = None
    words: tuple[Word, ...] = ()

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def is_decided(self) -> bool:
        """Whether it is a person's work, which no rebuild changes."""
        return bool(self.checked or self.edited)
