"""Speech detection, by Silero or WebRTC."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from annotation.audio.arrays import Audio, Floats, runs, to_float
from annotation.audio.chunks import loudness
from annotation.audio.media import decode
from schemas.arguments import StrPath, Vad, checked
from schemas.clock import FRAME, RATE, Span, frame_seconds, frames

SILERO_HOP, SILERO_CONTEXT = 512, 64  # samples, fixed by the model
SILERO_BLOCK = 512  # hops in one call
# These are Silero's thresholds: speech must reach the first somewhere, and lasts while it is above the second.
SPEECH_ONSET, SPEECH_OFFSET = 0.5, 0.35
USUAL_LEVEL, MOST_GAIN = -22.0, 30.0  # dB, of the loudest twentieth of the frames
SHORTEST_PAUSE, SHORTEST_SPEECH = frames(0.1), frames(0.1)


@cache
def _silero_session() -> Any:
    import onnxruntime

    spec = find_spec("silero_vad")  # importing it would load torch, and set it to one thread
    assert spec and spec.origin
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    model = Path(spec.origin).parent / "data" / "silero_vad_16k_sequence.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


def _gain(audio: Audio) -> np.float32:
    """Return the gain that raises a recording to a usual level, since Silero misses speech in a quiet one."""
    levels = loudness(audio)
    return np.float32(10 ** (np.clip(USUAL_LEVEL - np.percentile(levels, 95), 0, MOST_GAIN) / 20) if len(levels) else 1)


def silero(audio: Audio) -> Floats:
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    scores, gain = [], _gain(audio)
    for start in range(0, len(audio), SILERO_HOP * SILERO_BLOCK):
        wave = gain * to_float(audio[max(0, start - SILERO_CONTEXT) : start + SILERO_HOP * SILERO_BLOCK])
        wave = np.pad(wave, (0 if start else SILERO_CONTEXT, 0))
        wave = np.pad(wave, (0, -(len(wave) - SILERO_CONTEXT) % SILERO_HOP))
        hops = np.lib.stride_tricks.sliding_window_view(wave, SILERO_HOP + SILERO_CONTEXT)[::SILERO_HOP]
        inputs = {"input": np.ascontiguousarray(hops), "h": hidden, "c": cell}
        block, hidden, cell = _silero_session().run(["speech_probs", "hn", "cn"], inputs)
        scores.append(block.ravel())
    by_hop = np.concatenate(scores)
    centres = (np.arange(len(audio) // FRAME) + 0.5) * FRAME
    return np.asarray(np.interp(centres, (np.arange(len(by_hop)) + 0.5) * SILERO_HOP, by_hop), np.float32)


def webrtc(audio: Audio) -> Floats:
    import webrtcvad

    detector = webrtcvad.Vad(3)
    rows = audio[: len(audio) // FRAME * FRAME].reshape(-1, FRAME)
    return np.array([detector.is_speech(row.tobytes(), RATE) for row in rows], np.float32)


# Each gives the [frames] probabilities of speech.
DETECTORS: dict[str, Callable[[Audio], Floats]] = {"silero": silero, "webrtc": webrtc}


def speech_spans(probabilities: Floats) -> list[Span]:
    """Return the frames of each stretch of speech."""
    found = runs(probabilities >= SPEECH_OFFSET, SHORTEST_PAUSE)
    return [
        span for span in found if span.length >= SHORTEST_SPEECH and probabilities[span.slice].max() >= SPEECH_ONSET
    ]


@checked
def find_speech(media: StrPath, detector: Vad = "silero") -> list[tuple[float, float]]:
    """Return the seconds at which each stretch of speech in a file starts and ends."""
    return [
        (frame_seconds(start), frame_seconds(end))
        for start, end in speech_spans(DETECTORS[detector](decode(Path(media))))
    ]
