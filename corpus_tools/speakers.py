"""The functions behind `corpus speakers`, which list, name and merge speakers."""

import unicodedata

from annotation.transcripts.labels import folded
from corpus_tools.editing.actions import Conflict, acting, signature
from corpus_tools.editing.names import present_names, speaker_finder
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, PUBLIC_IDS, REMOVED_SPEAKERS
from corpus_tools.store.segments import SpeakerRow
from schemas.arguments import StrPath, checked
from schemas.errors import UsageError
from schemas.records import Check

LONGEST_NAME = 200


@checked
def speakers(corpus: StrPath) -> list[SpeakerRow]:
    """Return who is heard in the accepted segments, the busiest first."""
    with Store(corpus) as store:
        renamed, shown = store.facts[ALIASES], store.facts[PUBLIC_IDS]
        ids = {renamed[name]: one for name, one in shown.items() if name in renamed} | shown
        return [row._replace(released_as=ids.get(row.speaker)) for row in store.segments.speaker_rows()]


def require_speaker(store: Store, speaker: str) -> None:
    if not store.voices.has(speaker):
        present = present_names(store).get(speaker)
        remedy = f"They are called {present}" if present else f"`corpus speakers {store.folder}` lists them"
        raise UsageError(f"{store.folder}: no speaker {speaker}. {remedy}.")


def _tidy(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"A speaker's name has from 1 to {LONGEST_NAME} characters.")
    return name


def speaker_name(store: Store, typed: str) -> str:
    """Return the speaker who has a name in any case, or has had it; or else the name itself."""
    name = speaker_finder(store)(_tidy(typed))
    if name in store.facts[REMOVED_SPEAKERS]:
        raise UsageError(f"{name} was removed. Withdraw the other speaker too with `corpus remove --speaker`.")
    return name


def rename(store: Store, old: str, typed: str, check: Check) -> int:
    """Rename a speaker, also in later builds, and return the action. If the name is in use, the two become one."""
    typed, new = _tidy(typed), speaker_name(store, typed)
    if new != old and folded(new) != folded(typed):
        raise UsageError(
            f"{typed} is an earlier name or the id of {new}. Give another; or give {new}, to merge the two."
        )
    new = typed if new == old else new  # back to an earlier name, or another spelling
    with acting(store, f"rename {old} to {new}", check) as action:
        if (present := speaker_name(store, old)) != old:
            raise Conflict(f"Not saved: {old} has been renamed to {present} in the meantime.")
        require_speaker(store, old)
        action.effects.renamings.append(store.voices.rename(old, new))
        renamed = {name: new if target == old else target for name, target in store.facts[ALIASES].items()} | {old: new}
        action.set_fact(ALIASES, {name: target for name, target in renamed.items() if name != new})
    return action.number


@checked
def name_speaker(corpus: StrPath, speaker: str, name: str, who: str | None = None) -> None:
    """Give a speaker a name that is not in use. Later builds keep to it."""
    with Store(corpus) as store:
        require_speaker(store, speaker)
        present = speaker_name(store, name)
        if present != speaker and store.voices.has(present) and folded(present) == folded(name):
            raise UsageError(f"{name!r}: this name is in use. If the two are one person, use --merge.")
        rename(store, speaker, name, signature(who))


@checked
def merge_speakers(corpus: StrPath, speaker: str, into: str, who: str | None = None) -> None:
    """Make two speakers one, under the name `into`. Later builds keep to it."""
    with Store(corpus) as store:
        if speaker == into:
            raise UsageError(f"{speaker}: give two different speakers to merge.")
        for name in (speaker, into):
            require_speaker(store, name)
        rename(store, speaker, into, signature(who))
