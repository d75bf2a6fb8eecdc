"""Listing, naming and merging the speakers of a corpus."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from corpus_tools.decisions import Renaming, acting, signature
from corpus_tools.store import Store
from schemas.errors import UsageError
from schemas.records import Check

LONGEST_NAME = 200


class SpeakerRow(NamedTuple):
    speaker: str
    segments: int
    seconds: float
    recordings: int


def speakers(corpus: Path) -> list[SpeakerRow]:
    """Who is heard in the accepted segments, the busiest first."""
    with Store(Path(corpus)) as store:
        rows = store.db.execute(
            "SELECT speaker, count(*), round(sum(end - start), 1), count(DISTINCT recording) FROM segments "
            "WHERE status = 'accepted' AND speaker NOT NULL GROUP BY speaker ORDER BY 3 DESC, 1"
        )
        return [SpeakerRow(*row) for row in rows]


def aliases(store: Store) -> dict[str, str]:
    return store.fact("aliases", dict[str, str]) or {}


def require_speaker(store: Store, speaker: str) -> None:
    if not store.db.execute("SELECT 1 FROM segments WHERE speaker = ?", (speaker,)).fetchone():
        raise UsageError(f"{store.folder}: no speaker {speaker}. `corpus speakers {store.folder}` lists them.")


def speaker_name(store: Store, typed: str) -> str:
    """A name as it is stored; or, if that speaker has been renamed, their present one."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"A speaker's name has from 1 to {LONGEST_NAME} characters.")
    name = aliases(store).get(name, name)
    if name in (store.fact("removed speakers", set[str]) or ()):
        raise UsageError(f"{name} was removed for good. Withdraw the other speaker too with `corpus remove --speaker`.")
    return name


def rename(store: Store, old: str, typed: str, check: Check) -> int:
    """If the name is in use, the two become one. Later builds keep to it. Returns the action's number."""
    new = speaker_name(store, typed)
    new = " ".join(typed.split()) if new == old else new  # back to an earlier name
    with acting(store, f"rename {old} to {new}", check) as action:
        require_speaker(store, speaker_name(store, old))
        ids, voices = (
            [
                key
                for (key,) in store.db.execute(
                    f"UPDATE {table} SET speaker = ? WHERE speaker = ? RETURNING {column}", (new, old)
                )
            ]
            for table, column in (("segments", "id"), ("voices", "rowid"))
        )
        action.effects.renamings.append(Renaming(old, new, ids, voices))
        renamed = {name: new if target == old else target for name, target in aliases(store).items()} | {old: new}
        action.set_fact("aliases", {name: target for name, target in renamed.items() if name != new})
    return action.number


def name_speaker(corpus: Path, speaker: str, name: str, who: str | None = None) -> None:
    with Store(Path(corpus)) as store:
        require_speaker(store, speaker)
        if store.db.execute(
            "SELECT 1 FROM segments WHERE speaker = ? AND speaker != ?", (speaker_name(store, name), speaker)
        ).fetchone():
            raise UsageError(f"{name!r}: this name is in use. If the two are one person, use --merge.")
        rename(store, speaker, name, signature(who))


def merge_speakers(corpus: Path, speaker: str, into: str, who: str | None = None) -> None:
    with Store(Path(corpus)) as store:
        for name in (speaker, into):
            require_speaker(store, name)
        rename(store, speaker, into, signature(who))
