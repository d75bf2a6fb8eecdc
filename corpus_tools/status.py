"""The account of a corpus: every second of audio and every word of transcript, each in exactly one class."""

from dataclasses import dataclass
from typing import NamedTuple

from corpus_tools.store.database import Store
from corpus_tools.store.recordings import RecordingRow
from schemas.arguments import StrPath, checked
from schemas.records import CAUSES, STATUSES


class Share(NamedTuple):
    name: str  # accepted, review, rejected, speech without text, or no speech
    reason: str
    segments: int
    seconds: float
    words: int


@dataclass(frozen=True)
class CorpusStatus:
    language: str
    recordings: int
    seconds: float
    words: int
    speakers: int  # in the accepted segments
    shares: list[Share]
    problems: list[str]

    def total(self, name: str) -> Share:
        members = [share for share in self.shares if share.name == name]
        return Share(
            name,
            "",
            sum(s.segments for s in members),
            round(sum(s.seconds for s in members), 3),
            sum(s.words for s in members),
        )


@checked
def status(corpus: StrPath) -> CorpusStatus:
    with Store(corpus) as store, store.transaction(write=False):
        (count, seconds, words), rows = store.recordings.totals(), store.segments.totals()
        language, speakers, problems = (
            store.settings.lang,
            store.segments.accepted_speakers(),
            store.recordings.problems(),
        )
    rows.sort(key=lambda row: (row[1] == "no-text", STATUSES.index(row[0]), row[1]))
    shares = [
        Share(
            *((CAUSES[cause], "") if cause == "no-text" else (name, CAUSES.get(cause, ""))),
            number,
            round(time, 3),
            said,
        )
        for name, cause, number, time, said in rows
    ]
    shares.append(Share("no speech", "", 0, round(seconds - sum(share.seconds for share in shares), 3), 0))
    return CorpusStatus(language, count, round(seconds, 3), words, speakers, shares, problems)


@checked
def recordings(corpus: StrPath) -> list[RecordingRow]:
    with Store(corpus) as store:
        return store.recordings.rows()
