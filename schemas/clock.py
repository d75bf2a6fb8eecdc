"""Units of time. Audio is counted in samples, network outputs in frames; records show seconds."""

from typing import NamedTuple

RATE = 16_000  # samples a second
FRAME = 320  # samples in a frame of phone scores: the 20 ms of Whisper's encoder


class Span(NamedTuple):
    """A half-open range of samples, frames or words."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def slice(self) -> slice:
        return slice(self.start, self.end)


def samples(time: float) -> int:
    return round(time * RATE)


def frames(time: float) -> int:
    return round(time * RATE / FRAME)


def seconds(sample_count: int) -> float:
    return round(sample_count / RATE, 3)


def frame_seconds(frame_count: int) -> float:
    return seconds(frame_count * FRAME)


def clock(time: float) -> str:
    """Write seconds as h:mm:ss."""
    minutes, rest = divmod(round(time), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"
