"""The functions behind `corpus speakers`, which list, name and merge speakers."""

import unicodedata

from corpus_tools.editing.actions import acting, signature
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, REMOVED_SPEAKERS
from corpus_tools.store.segments import SpeakerRow
from schemas.arguments import StrPath, checked
from schemas.errors import UsageError
from schemas.records import Check

LONGEST_NAME = 200


@checked
def speakers(corpus: StrPath) -> list[SpeakerRow]:
    """Return who is heard in the accepted segments, the busiest first."""
    with Store(corpus) as store:
        return store.segments.speaker_rows()


def require_speaker(store: Store, speaker: str) -> None:
    if not store.voices.has(speaker):
        raise UsageError(f"{store.folder}: no speaker {speaker}. `corpus speakers {store.folder}` lists them.")


def speaker_name(store: Store, typed: str) -> str:
    """Return a name as it is stored; or, if that speaker has been renamed, their present one."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"A speaker's name has from 1 to {LONGEST_NAME} characters.")
    name = store.facts[ALIASES].get(name, name)
    if name in store.facts[REMOVED_SPEAKERS]:
        raise UsageError(f"{name} was removed. Withdraw the other speaker too with `corpus remove --speaker`.")
    return name


def rename(store: Store, old: str, typed: str, check: Check) -> int:
    """Rename a speaker, also in later builds, and return the action. If the name is in use, the two become one."""
    new = speaker_name(store, typed)
    new = " ".join(typed.split()) if new == old else new  # back to an earlier name
    with acting(store, f"rename {old} to {new}", check) as action:
        require_speaker(store, speaker_name(store, old))
        action.effects.renamings.append(store.voices.rename(old, new))
        renamed = {name: new if target == old else target for name, target in store.facts[ALIASES].items()} | {old: new}
        action.set_fact(ALIASES, {name: target for name, target in renamed.items() if name != new})
    return action.number


@checked
def name_speaker(corpus: StrPath, speaker: str, name: str, who: str | None = None) -> None:
    """Give a speaker a name that is not in use. Later builds keep to it."""
    with Store(corpus) as store:
        require_speaker(store, speaker)
        if (present := speaker_name(store, name)) != speaker and store.voices.has(present):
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
