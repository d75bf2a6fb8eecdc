"""The account of a corpus: every second of audio and every word of transcript, each in exactly one class."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from corpus_tools.store import Store
from schemas.records import CAUSES


class Share(NamedTuple):
    name: str  # accepted, review, rejected, speech without text, or no speech
    reason: str
    segments: int
    seconds: float
    words: int


@dataclass(frozen=True)
class Account:
    language: str
    recordings: int
    seconds: float
    words: int
    speakers: int  # in the accepted segments
    shares: list[Share]
    problems: list[str]

    def total(self, name: str) -> Share:
        own = [share for share in self.shares if share.name == name]
        return Share(
            name, "", sum(s.segments for s in own), round(sum(s.seconds for s in own), 3), sum(s.words for s in own)
        )


def status(corpus: str | Path) -> Account:
    with Store(Path(corpus)) as store, store.transaction(write=False):
        count, seconds, words = store.db.execute(
            "SELECT count(*), total(seconds), total(json_extract(CAST(body AS TEXT), '$.transcript_words')) "
            "FROM recordings WHERE seconds > 0"
        ).fetchone()
        rows = store.db.execute(
            "SELECT status, cause, count(*), total(end - start), total(transcript_words) FROM segments GROUP "
            "BY status, cause"
        ).fetchall()
        (speakers,) = store.db.execute(
            "SELECT count(DISTINCT speaker) FROM segments WHERE status = 'accepted'"
        ).fetchone()
        problems = [
            problem
            for (problem,) in store.db.execute("SELECT problem FROM recordings WHERE problem NOT NULL ORDER BY name")
        ]
        language = store.settings.lang
    shares = [
        Share(CAUSES[cause], "", number, round(length, 3), int(own))
        if cause == "no-text"
        else Share(name, CAUSES.get(cause, ""), number, round(length, 3), int(own))
        for name, cause, number, length, own in sorted(
            rows, key=lambda row: (row[1] == "no-text", row[0][:3] == "rej", row[:2])
        )
    ]
    shares.append(Share("no speech", "", 0, round(seconds - sum(share.seconds for share in shares), 3), 0))
    return Account(language, count, round(seconds, 3), int(words), speakers, shares, problems)


class RecordingRow(NamedTuple):
    recording: str
    seconds: float
    accepted_seconds: float
    review_seconds: float
    problem: str | None


def recordings(corpus: str | Path) -> list[RecordingRow]:
    with Store(Path(corpus)) as store:
        rows = store.db.execute(
            "SELECT name, seconds, round(total((end - start) * (status = 'accepted')), 3), "
            "round(total((end - start) * (status = 'review')), 3), problem "
            "FROM recordings LEFT JOIN segments ON recording = name WHERE seconds > 0 OR problem NOT NULL GROUP BY name"
        )
        return [RecordingRow(*row) for row in rows]
