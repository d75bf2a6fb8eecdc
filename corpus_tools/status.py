"""The functions behind `corpus status`, which put every second and every word in exactly one class."""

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
        seconds = round(sum(share.seconds for share in members), 3)
        return Share(name, "", sum(s.segments for s in members), seconds, sum(s.words for s in members))


@checked
def status(corpus: StrPath) -> CorpusStatus:
    """Return how many seconds and words of a corpus are accepted, in review, rejected or without text."""
    with Store(corpus) as store, store.transaction(write=False):
        (count, seconds, words), rows = store.recordings.totals(), store.segments.totals()
        language = store.settings.lang
        speakers = store.segments.accepted_speakers()
        problems = store.recordings.problems()
    rows.sort(key=lambda row: (row[1] == "no-text", STATUSES.index(row[0]), row[1]))
    shares = []
    for name, cause, number, time, said in rows:
        labels = (CAUSES[cause], "") if cause == "no-text" else (name, CAUSES.get(cause, ""))
        shares.append(Share(*labels, number, round(time, 3), said))
    shares.append(Share("no speech", "", 0, round(seconds - sum(share.seconds for share in shares), 3), 0))
    return CorpusStatus(language, count, round(seconds, 3), words, speakers, shares, problems)


@checked
def recordings(corpus: StrPath) -> list[RecordingRow]:
    """Return each recording's length, accepted and doubtful seconds, and its problem if it has one."""
    with Store(corpus) as store:
        rows = {row.recording: row for row in store.recordings.rows()}
        for name, kind, _, twice in store.segments.overlaps():
            if (column := f"{kind}_seconds") in RecordingRow._fields:
                rows[name] = rows[name]._replace(**{column: round(getattr(rows[name], column) - twice, 3)})
        return list(rows.values())
