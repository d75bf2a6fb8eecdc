"""Listing, naming and merging the speakers of a corpus."""

from pathlib import Path
from typing import NamedTuple

from corpus_tools.store import Store
from schemas.errors import UsageError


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


def _rename(store: Store, old: str, new: str) -> None:
    require_speaker(store, old)
    if {old, new} & (store.fact("removed speakers", set[str]) or set()):
        raise UsageError(f"{old} or {new} was removed. Withdraw the other too with `corpus remove --speaker`.")
    for table in ("segments", "voices"):
        store.db.execute(f"UPDATE {table} SET speaker = ? WHERE speaker = ?", (new, old))
    renamed = {name: new if target == old else target for name, target in aliases(store).items()} | {old: new}
    store.set_fact("aliases", {name: target for name, target in renamed.items() if name != new})


def name_speaker(corpus: Path, speaker: str, name: str) -> None:
    """Later builds keep to the name."""
    name = " ".join(name.split())
    with Store(Path(corpus)) as store, store.transaction():
        if not name or store.db.execute("SELECT 1 FROM segments WHERE speaker = ?", (name,)).fetchone():
            raise UsageError(f"{name!r}: this name is empty or in use. If the two are one person, use --merge.")
        _rename(store, speaker, name)


def merge_speakers(corpus: Path, speaker: str, into: str) -> None:
    """Later builds keep them together."""
    with Store(Path(corpus)) as store, store.transaction():
        require_speaker(store, into)
        _rename(store, speaker, into)
