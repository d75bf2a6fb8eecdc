"""The releases that a corpus remembers."""

import zlib

import msgspec
from msgspec import Struct

from corpus_tools.release.changes import Snapshot
from corpus_tools.release.splits import Scheme
from corpus_tools.store import Store
from schemas.selection import Selection


class Entry(Struct, frozen=True):
    version: str
    date: str
    is_lexicon: bool  # a lexicon alone has versions of its own
    digest: str  # of all that its files say, apart from the version, date and history
    changelog: list[str]
    scheme: Scheme
    selection: Selection
    scores: list[list[str | float]]
    held_out: dict[str, int]
    place: str  # where it was written; `corpus eval` leaves its scores beside it


def entries(store: Store, is_lexicon: bool) -> list[Entry]:
    """The oldest first."""
    found = [
        msgspec.json.decode(body, type=Entry)
        for (body,) in store.db.execute("SELECT body FROM releases ORDER BY number")
    ]
    return [entry for entry in found if entry.is_lexicon == is_lexicon]


def last_snapshot(store: Store, is_lexicon: bool) -> Snapshot:
    for number, body in store.db.execute("SELECT number, body FROM releases ORDER BY number DESC").fetchall():
        if msgspec.json.decode(body, type=Entry).is_lexicon == is_lexicon:
            (packed,) = store.db.execute("SELECT snapshot FROM releases WHERE number = ?", (number,)).fetchone()
            return msgspec.json.decode(zlib.decompress(packed), type=Snapshot)
    return Snapshot({}, {})


def remember(store: Store, entry: Entry, snapshot: Snapshot, resplit: bool) -> None:
    packed = zlib.compress(msgspec.json.encode(snapshot), 1)
    store.db.execute("INSERT INTO releases VALUES (NULL, ?, ?)", (msgspec.json.encode(entry), packed))
    if resplit:
        store.db.execute("DELETE FROM splits")
    store.db.executemany(
        "REPLACE INTO splits VALUES (?, ?)", ((name, mark.split) for name, mark in snapshot.segments.items())
    )


def changelog(history: list[Entry]) -> str:
    sections = (
        f"\n## {entry.version} ({entry.date})\n\n" + "".join(f"- {line}\n" for line in entry.changelog)
        for entry in reversed(history)
    )
    return "# Changelog\n" + "".join(sections)
