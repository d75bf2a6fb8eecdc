"""Speakers who are likely to be one person, with speech of both to listen to."""

import math
from typing import NamedTuple

from corpus_tools.store.database import Store
from schemas.arguments import Count, StrPath, checked
from schemas.progress import SILENT, Progress
from schemas.records import Segment

WORTH_A_LISTEN = 1.0  # log-odds
PRIOR = -3.0  # the log-odds that two speakers of a small corpus are one person, before they are heard
BUSIEST = 2000  # speakers whose voices are compared
SAMPLE_SECONDS = 5.0


class LikelyMerge(NamedTuple):
    speaker: str
    into: str  # the one with a name, or with more speech
    probability: float
    samples: tuple[Segment, Segment]  # one of each


def _sample(store: Store, speaker: str) -> Segment:
    usable = (segment for segment in store.segments.of_speaker(speaker) if segment.status == "accepted")
    return min(usable, key=lambda segment: (bool(segment.tags), abs(segment.duration - SAMPLE_SECONDS)))


def _most_alike(store: Store, most: int) -> list[LikelyMerge]:
    import numpy as np

    from annotation.tagging.likeness import crowding, log_odds
    from corpus_tools.editing.names import is_id, unsure
    from corpus_tools.editing.voices import speaker_voices

    known = speaker_voices(store)
    names = [row.speaker for row in store.segments.speaker_rows() if row.speaker in known][:BUSIEST]
    if len(names := sorted(names, key=is_id)) < 2:
        return []
    voices, is_unsure = np.array([known[name] for name in names]), np.array(unsure(store, names))
    scores = np.triu((log_odds(voices, voices) - crowding(len(names))) * (is_unsure[:, None] | is_unsure), 1)
    pairs = sorted(np.argwhere(scores >= WORTH_A_LISTEN).tolist(), key=lambda pair: -scores[*pair])[:most]
    return [
        LikelyMerge(
            names[one],
            names[into],
            round(1 / (1 + math.exp(-PRIOR - scores[into, one])), 2),
            (_sample(store, names[one]), _sample(store, names[into])),
        )
        for into, one in pairs
    ]


@checked
def likely_merges(corpus: StrPath, most: Count = 20, progress: Progress = SILENT) -> list[LikelyMerge]:
    """Return the pairs of speakers whose voices are most alike, each with a segment of both to listen to."""
    from corpus_tools.editing.voices import VOICE_BYTES, add_missing_voices

    with Store(corpus) as store:
        add_missing_voices(store, [] if store.is_read_only else store.voices.outdated(VOICE_BYTES), progress)
        return _most_alike(store, most)
