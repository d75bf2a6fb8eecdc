"""Fitting a corpus's profile on a seeded sample of it, and keeping the profile in the store."""

import copy
import dataclasses
import hashlib
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors.torch
import torch
from msgspec import Struct

from annotation.acoustics.encoding import Hearing
from annotation.acoustics.mixtures import Mixtures
from annotation.acoustics.model import AcousticModel
from annotation.adaptation import Lesson, Profile, unadapted
from annotation.alignment.boundaries import Refiner
from annotation.alignment.text import prepare
from annotation.annotate import Listener, lessons_from
from annotation.transcripts.cues import Cue, Transcript
from corpus_tools.build.jobs import Job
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
    phones: list[str]  # that the boundary HMMs have

    def is_outgrown_by(self, seconds: float) -> bool:
        is_full = self.corpus_seconds >= SAMPLE_SECONDS
        return seconds >= 2 * max(self.corpus_seconds, SETTLED_SECONDS * is_full)


class Packed(NamedTuple):
    """A profile as it is stored and sent."""

    fitted: Fitted
    weights: bytes


def packed(profile: Profile, kind: str, corpus_seconds: float) -> Packed:
    tensors = {
        f"{index}.{name}": tensor.cpu().half()
        for index, head in enumerate(profile.heads)
        for name, tensor in head.state_dict().items()
        if not name.startswith("project.")
    }
    if refiner := profile.refiner:
        tensors |= {name: torch.from_numpy(array) for name, array in refiner.mixtures._asdict().items()}
    fitted = Fitted(
        kind, corpus_seconds, len(profile.heads), dict(profile.left_out_by), list(refiner.phones if refiner else ())
    )
    return Packed(fitted, safetensors.torch.save(tensors))


def save_profile(store: Store, profile: Packed) -> None:
    row = (profile.fitted.kind, msgspec.json.encode(profile.fitted), profile.weights)
    store.db.execute("REPLACE INTO profiles VALUES (?, ?, ?)", row)


def stored_profile(store: Store, kind: str) -> Packed | None:
    row = store.db.execute("SELECT body, weights FROM profiles WHERE kind = ?", (kind,)).fetchone()
    return Packed(msgspec.json.decode(row[0], type=Fitted), row[1]) if row else None


def unpacked(profile: Packed | None, model: AcousticModel) -> Profile:
    if not profile:
        return unadapted(model)
    fitted, tensors = profile.fitted, safetensors.torch.load(profile.weights)
    heads = [copy.deepcopy(model.phones) for _ in range(fitted.heads)]
    for index, head in enumerate(heads):
        own = {name.partition(".")[2]: tensor for name, tensor in tensors.items() if name.startswith(f"{index}.")}
        head.load_state_dict(own, strict=False)
    refiner = (
        Refiner(fitted.phones, Mixtures(*(tensors[name].numpy() for name in Mixtures._fields)))
        if fitted.phones
        else None
    )
    return Profile(heads, fitted.left_out_by, refiner)


class Candidate(NamedTuple):
    """A recording that a sample may draw on."""

    job: Job
    confirmed: Sequence[Cue]  # utterances whose text a person stands for


def _draw(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4])


def in_sample_order(names: Iterable[str], has_confirmed: Container[str]) -> list[str]:
    """Seeded by the names. Recordings in which a person has confirmed something come first."""
    return sorted(names, key=lambda name: (name not in has_confirmed, _draw(name)))


def window_of(candidate: Candidate, frame_count: int, recordings: int) -> Span:
    """The frames that one of so many recordings gives to the sample."""
    share = frames(max(SAMPLE_SECONDS / recordings, LEAST_SHARE))
    spare, confirmed = max(frame_count - share, 0), candidate.confirmed
    start = min(frames(confirmed[0].start or 0), spare) if confirmed else _draw(candidate.job.source.name) % (spare + 1)
    return Span(start, start + min(share, frame_count))


def lessons_in(candidate: Candidate, hearing: Hearing, first: int, listener: Listener) -> list[Lesson]:
    """From a window that starts at the frame `first`."""
    found, unconfirmed = list[Lesson](), np.array(hearing.encoded)
    for cue in candidate.confirmed:
        span = Span(frames(cue.start or 0) - first, frames(cue.end) - first if cue.end else len(unconfirmed))
        if 0 <= span.start < min(span.end, len(unconfirmed)) and span.end <= len(unconfirmed) + 1:
            unconfirmed[span.slice] = False
            found += lessons_from(hearing.part(span), prepare(Transcript([cue]), listener.language), listener, True)
    if not candidate.job.recording.imported:
        rest = dataclasses.replace(hearing, encoded=unconfirmed)
        found += lessons_from(rest, prepare(Transcript(candidate.job.cues), listener.language), listener)
    return found
