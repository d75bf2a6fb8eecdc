"""The stored form of an acoustic model that has been adapted to a corpus."""

from typing import NamedTuple

from msgspec import Struct


class AdaptationInfo(Struct, frozen=True):
    kind: str  # of acoustic model
    corpus_seconds: float  # how long the corpus was then
    heads: int
    left_out_by: dict[str, int]
    phones: list[str]  # that the boundary HMMs have


class StoredAdaptation(NamedTuple):
    """An adapted model as it is stored and sent."""

    info: AdaptationInfo
    weights: bytes
