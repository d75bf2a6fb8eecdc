"""Fitting a corpus's profile on a seeded sample of it, and keeping the profile in the store."""

import copy
import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors.torch
from msgspec import Struct

from annotation.acoustics.hearing import Hearing
from annotation.acoustics.model import AcousticModel
from annotation.adapt import Lesson, Profile, unadapted
from annotation.annotate import Listener, lessons_from
from annotation.script import prepare
from annotation.transcripts.cues import Cue, Transcript
from corpus_tools.store import Store
from schemas.clock import Span, frames

SAMPLE_SECONDS = 20 * 60
LEAST_SHARE = 4 * 60  # seconds from one recording; less would mean decoding very many for the sample
SETTLED_SECONDS = 3600  # a full sample is not drawn again before the corpus is twice this long


class Fitted(Struct, frozen=True):
    kind: str  # of acoustic model
    corpus_seconds: float  # how long the corpus was then
    heads: int
    left_out_by: dict[str, int]

    def is_outgrown_by(self, seconds: float) -> bool:
        is_full = self.corpus_seconds >= SAMPLE_SECONDS
        return seconds >= 2 * max(self.corpus_seconds, SETTLED_SECONDS * is_full)


def save_profile(store: Store, profile: Profile, kind: str, corpus_seconds: float) -> None:
    tensors = {
        f"{index}.{name}": tensor.cpu().half()
        for index, head in enumerate(profile.heads)
        for name, tensor in head.state_dict().items()
        if not name.startswith("project.")
    }
    fitted = Fitted(kind, corpus_seconds, len(profile.heads), dict(profile.left_out_by))
    store.db.execute(
        "REPLACE INTO profiles VALUES (?, ?, ?)", (kind, msgspec.json.encode(fitted), safetensors.torch.save(tensors))
    )


def load_profile(store: Store, model: AcousticModel) -> tuple[Profile, Fitted | None]:
    row = store.db.execute("SELECT body, weights FROM profiles WHERE kind = ?", (model.kind,)).fetchone()
    if not row:
        return unadapted(model), None
    fitted, tensors = msgspec.json.decode(row[0], type=Fitted), safetensors.torch.load(row[1])
    heads = [copy.deepcopy(model.phones) for _ in range(fitted.heads)]
    for index, head in enumerate(heads):
        own = {name.partition(".")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{index}.")}
        head.load_state_dict(own, strict=False)
    return Profile(heads, fitted.left_out_by), fitted


class Candidate(NamedTuple):
    """A recording that a sample may draw on."""

    name: str
    cues: Callable[[], Sequence[Cue]]
    confirmed: Sequence[Cue]  # utterances whose text a person stands for
    hear: Callable[
        [Callable[[int], Span]], tuple[Hearing, int] | None
    ]  # the frames chosen from its count, and the first


def _draw(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4])


def sample_lessons(candidates: Sequence[Candidate], listener: Listener) -> list[Lesson]:
    """From a window of each of a few recordings. Those in which a person has confirmed something come first."""
    share = frames(max(SAMPLE_SECONDS / max(len(candidates), 1), LEAST_SHARE))
    found: list[Lesson] = []
    left = frames(SAMPLE_SECONDS)
    for candidate in sorted(candidates, key=lambda candidate: (not candidate.confirmed, _draw(candidate.name))):
        if left <= 0:
            break

        def window(count: int, candidate: Candidate = candidate) -> Span:
            spare = max(count - share, 0)
            wanted = (
                frames(candidate.confirmed[0].start or 0)
                if candidate.confirmed
                else _draw(candidate.name) % (spare + 1)
            )
            return Span(min(wanted, spare), min(wanted, spare) + min(share, count))

        if not (heard := candidate.hear(window)):
            continue
        hearing, first = heard
        left -= len(hearing.speech)
        unconfirmed = np.array(hearing.encoded)
        for cue in candidate.confirmed:
            span = Span(frames(cue.start or 0) - first, frames(cue.end or 0) - first)
            if 0 <= span.start < len(unconfirmed):
                unconfirmed[span.slice] = False
                found += lessons_from(hearing.part(span), prepare(Transcript([cue]), listener.language), listener, True)
        if cues := candidate.cues():
            rest = dataclasses.replace(hearing, encoded=unconfirmed)
            found += lessons_from(rest, prepare(Transcript(cues), listener.language), listener)
    return found
