"""The single values of a corpus, such as its settings, each with its type."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

from corpus_tools.store.connection import Table
from g2p.definition import Language
from g2p.language import get_language
from schemas.release import Split

Value = TypeVar("Value")


class Settings(Struct, frozen=True):
    """What a corpus is built with. A later build keeps what it is not told to change."""

    lang: str
    acoustic_model: str | None = None
    vad: str = "silero"
    recogniser: str | None = None  # a name, a folder or `none`; if it is not given, the language's default
    draft: str | None = None  # any text, if speech without a transcript is to get the recogniser's
    accept_drafts: bool = False
    lexicon: dict[str, list[str]] = {}
    # These are left out while they are unset, so that the keys of what was built without them stay.
    abbreviations: dict[str, list[str]] | UnsetType = UNSET
    encoding: str | UnsetType = UNSET

    def language(self, pronunciations: Mapping[str, list[str]]) -> Language:
        language = get_language(self.lang).with_lexicon({**self.lexicon, **pronunciations})
        return language.with_abbreviations(self.abbreviations or {})


class RemovedSound(Struct, frozen=True):
    """What is kept of a removed recording, to know it again. It holds no audio and no text."""

    loudness: bytes
    segments: list[tuple[float, float, tuple[tuple[int, float], ...]]]  # the start, end and runs of each
    copies: list[str] = []  # the hashes of other files that have been found to have this sound


@dataclass(frozen=True)
class Fact(Generic[Value]):
    key: str  # in the table
    kind: type[Value]


SETTINGS = Fact("settings", Settings)
PRONUNCIATIONS = Fact("pronunciations", dict[str, list[str]])  # those that were typed in review
ALIASES = Fact("aliases", dict[str, str])  # the present name of each speaker who was renamed
REMOVED_SPEAKERS = Fact("removed speakers", list[str])
REMOVED_SOUNDS = Fact("removed sounds", dict[str, RemovedSound])  # by the name of the recording
REMOVED_LABELS = Fact("removed labels", dict[str, str])  # the names that transcripts later gave to removed speakers
LAST_SPEAKER_NUMBER = Fact("speakers", int)
PUBLIC_IDS = Fact("public ids", dict[str, str])  # the id that releases show in place of each name
SPEAKER_METADATA = Fact("speaker metadata", dict[str, dict[str, str]])
HELD_GROUPS = Fact("frozen", dict[str, Split])  # the speakers, or other groups, that have ever been in dev or test
AUDIT_DRAWN = Fact("audit", tuple[str, int])  # the date, and the number of accepted segments then


class Facts(Table):
    def find(self, fact: Fact[Value]) -> Value | None:
        stored = self._db.value("SELECT value FROM facts WHERE name = ?", fact.key)
        return None if stored in (None, b"null") else msgspec.json.decode(stored, type=fact.kind)

    def __getitem__(self, fact: Fact[Value]) -> Value:
        """Return a fact, or an empty value of its type if it was never set."""
        return self.find(fact) or fact.kind()

    def __setitem__(self, fact: Fact[Value], value: Value) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (fact.key, msgspec.json.encode(value)))

    def removed_names(self) -> dict[str, str]:
        """Return each name that a removed speaker goes by, with the one under which they were removed."""
        removed = {speaker: speaker for speaker in self[REMOVED_SPEAKERS]}
        return {label: speaker for label, speaker in self[REMOVED_LABELS].items() if speaker in removed} | removed

    def speaker_metadata(self) -> dict[str, dict[str, str]]:
        """Return the user's fields for each speaker, by the speaker's present name."""
        renamed, found = self[ALIASES], dict[str, dict[str, str]]()
        for speaker, fields in self[SPEAKER_METADATA].items():
            found.setdefault(renamed.get(speaker, speaker), {}).update(fields)
        return found
