"""The ids that a build gives to speakers, and the names that people and transcripts give them."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import count

from annotation.transcripts.labels import folded, is_numbered, is_role
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, LAST_SPEAKER_NUMBER, PUBLIC_IDS
from schemas.files import digest_of


def is_id(speaker: str) -> bool:
    """Return whether a speaker has an id such as S0001, and so was found by machine and has no name."""
    return bool(re.fullmatch(r"S\d{4,}", speaker))


def unused_ids(store: Store) -> Iterator[str]:
    reserved = {*store.facts[ALIASES], *store.facts[PUBLIC_IDS].values()}
    ids = (f"S{number:04d}" for number in count(store.facts[LAST_SPEAKER_NUMBER] + 1))
    return (one for one in ids if one not in reserved and not store.voices.has(one))


def public_ids(store: Store, speakers: Collection[str]) -> dict[str, str]:
    """Return the id that a release shows for each speaker: the one that they have had, or else a new one."""
    known, unused, formerly = store.facts[PUBLIC_IDS], unused_ids(store), dict[str, list[str]]()
    for former, present in sorted(store.facts[ALIASES].items()):
        formerly.setdefault(present, []).append(former)
    found = {speaker: speaker for speaker in speakers if is_id(speaker)}
    taken = set(found)
    for speaker in sorted(
        set(speakers) - taken, key=lambda name: (name not in known, digest_of(name))
    ):  # not by alphabet
        names = [speaker, *formerly.get(speaker, ())]
        had = [*(known[name] for name in names if name in known), *filter(is_id, names)]
        found[speaker] = next((one for one in had if one not in taken), None) or next(unused)
        taken.add(found[speaker])
    return found


def present_names(store: Store) -> dict[str, str]:
    """Return the present name behind each earlier name, and behind each id that releases show in place of one."""
    renamed = store.facts[ALIASES]
    shown = {one: renamed.get(name, name) for name, one in store.facts[PUBLIC_IDS].items() if not store.voices.has(one)}
    return shown | renamed


def speaker_finder(store: Store) -> Callable[[str], str]:
    """Return a way to find the speaker who has a name in any case, or has had it. An unknown name stays as it is."""
    spellings = {name: name for name in store.voices.names()} | present_names(store)
    any_case = {folded(name): present for name, present in spellings.items()}
    return lambda name: spellings.get(name) or any_case.get(folded(name), name)


def nameless(store: Store, speakers: Collection[str]) -> set[str]:
    """Return the speakers of whom nobody has said who they are. Version 0.1.0 took a role for a name."""
    given, lang = set(store.facts[ALIASES].values()), store.language.two_letters
    return {s for s in speakers if is_id(s) or (s not in given and is_role(s, lang) and not is_numbered(s))}


def unsure(store: Store, speakers: Collection[str]) -> list[bool]:
    """Return for each speaker whether they may be another: they have no name, or one that is part of another's."""
    parts = {word for speaker in speakers if len(words := folded(speaker).split()) > 1 for word in words}
    unknown = nameless(store, speakers)
    return [speaker in unknown or folded(speaker) in parts for speaker in speakers]
