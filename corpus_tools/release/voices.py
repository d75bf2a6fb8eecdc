"""Keeping voices that may be one person on one side of a split by speaker."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

import numpy as np
from scipy.sparse import coo_array, csgraph

from annotation.audio.arrays import Floats, Ints, Mask
from annotation.tagging.likeness import WIDTH, crowding, log_odds, weight_of
from annotation.transcripts.labels import folded
from corpus_tools.editing.names import unsure
from corpus_tools.editing.voices import voices_of
from corpus_tools.store.database import Store
from schemas.release import Split

# Log-odds, chosen on corpora in which each voice comes in four channels. Among many speakers they are higher.
LIKELY = 0.5  # two speakers are drawn for a split together
POSSIBLE = -0.75  # speech on the other side is held out
OWN_LEAD = 3.0  # a segment is safe if its own speaker is so much likelier
AT_ONCE = 256  # voices that are compared with all the others


class SpeakerVoices:
    """The voices of a corpus's accepted speech. Two speakers whom people have named differently are two people."""

    def __init__(self, store: Store) -> None:
        self.store, self.names = store, [row.speaker for row in store.segments.speaker_rows()]
        self.rows, self.voices = (
            {name: at for at, name in enumerate(self.names)},
            np.zeros((len(self.names), WIDTH + 2), np.float32),
        )
        self.is_unsure, self.more = np.array(unsure(store, self.names)), crowding(len(self.names))
        self.spellings = np.unique(list(map(folded, self.names)), return_inverse=True)[1]
        for _, owners, voices in self._recordings():
            np.add.at(self.voices, owners, voices)

    def _recordings(self) -> Iterator[tuple[list[str], Ints, Floats]]:
        """Yield the ids, speakers and voices of each recording's segments."""
        for name, found in groupby(self.store.segments.select("accepted"), lambda segment: segment.recording):
            segments = [segment for segment in found if segment.speaker]
            owners = np.array([self.rows[segment.speaker or ""] for segment in segments], np.int32)
            yield [segment.id for segment in segments], owners, voices_of(self.store, name, segments)

    def _scores(self, voices: Floats, owners: Ints, others: Ints) -> Floats:
        """Return the log-odds that some speakers' voices are each of the `others`, less what their number calls for."""
        is_open = self.is_unsure[owners, None] | self.is_unsure[others]
        return np.where(is_open, log_odds(voices, self.voices[others]) - self.more, -np.inf)

    def _pairs(self, bar: float) -> Iterator[tuple[int, int]]:
        everyone = np.arange(len(self.names), dtype=np.int32)
        for some in np.array_split(everyone, len(everyone) // AT_ONCE + 1):
            is_one_name = self.spellings[some, None] == self.spellings  # version 0.1.0 told cases apart
            firsts, seconds = np.nonzero((self._scores(self.voices[some], some, everyone) >= bar) | is_one_name)
            yield from zip(some[firsts], seconds, strict=True)

    def kin(self) -> dict[str, str]:
        """Return for each speaker the busiest of those who are likely to be the same person."""
        pairs = np.array(list(self._pairs(LIKELY)), np.int32).reshape(-1, 2).T
        groups = csgraph.connected_components(
            coo_array((np.ones(pairs.shape[1]), tuple(pairs)), (len(self.names),) * 2)
        )[1]
        first: dict[int, str] = {}
        return {name: first.setdefault(group, name) for name, group in zip(self.names, groups, strict=True)}

    def doubtful(self, homes: Mapping[str, Split], released: Collection[str]) -> set[str]:
        """Return the segments that may be by someone on another side, given the speakers of dev and test.

        A speaker who may be one of a later split is held out whole. A single segment is held out of any split,
        unless it has been `released`.
        """
        sides = np.array([("train", "dev", "test").index(homes.get(name, "train")) for name in self.names])
        is_suspect, found = np.zeros(len(sides), bool), set[str]()
        for first, second in self._pairs(POSSIBLE):
            is_suspect[first] |= sides[first] < sides[second]
        for ids, owners, voices in self._recordings():
            is_astray = np.zeros(len(ids), bool)
            for owner in np.unique(owners):
                others = np.flatnonzero((sides != sides[owner]) & ~is_suspect).astype(np.int32)
                is_astray[owners == owner] = self._astray(voices[owners == owner], owner, others)
            found.update(
                name
                for name, owner, astray in zip(ids, owners, is_astray, strict=True)
                if is_suspect[owner] or (astray and name not in released)
            )
        return found

    def _astray(self, voices: Floats, owner: int, others: Ints) -> Mask:
        """Return which of a speaker's segments fit one of the `others` nearly as well as that speaker."""
        best = self._scores(voices, np.full(len(voices), owner, np.int32), others).max(1, initial=-np.inf)
        is_astray: Mask = best >= POSSIBLE
        for at in np.flatnonzero(is_astray):
            if weight_of(rest := self.voices[owner] - voices[at]) > 1:
                is_astray[at] = best[at] + self.more + OWN_LEAD > log_odds(voices[at], rest[None])[0]
        return is_astray


def needs_voices(store: Store) -> bool:
    speakers = store.segments.speakers()
    return any(unsure(store, speakers)) or len(set(map(folded, speakers))) < len(speakers)
