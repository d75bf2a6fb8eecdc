"""Frame-level phone posteriors, computed from an encoded recording."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from annotation.acoustics.encoding import EncodedRecording, padded
from annotation.acoustics.inventory import BLANK, UNITS
from annotation.audio.arrays import Floats, Ints, Mask, runs
from annotation.networks.device import Device, Mapper
from annotation.networks.frame_network import FrameNetwork
from schemas.clock import Span

FLOOR = -16.0  # no log-probability is lower, so that one frame cannot outweigh a word
BLOCK = 1024  # frames scored at once


class FramePosteriors(NamedTuple):
    """What is known of each frame of a recording."""

    log_probs: Floats  # [frames, units] log-probabilities
    speech: Floats  # probabilities
    levels: Floats  # dB
    is_noise: Mask  # a filler or speaker noise sounds here


def unit_bias(units: Collection[int]) -> Tensor:
    """Return a bias for the logits that leaves only the blank and the units that a language has."""
    bias = torch.full((len(UNITS),), -1e4)
    bias[[BLANK, *units]] = 0
    return bias


def phone_log_probs(
    encoded: EncodedRecording,
    heads: Sequence[FrameNetwork],
    head_of: Ints,
    units: Collection[int],
    device: Device,
    each: Mapper = map,
) -> Floats:
    """Return [frames, units] log-probabilities, each frame's by the head in `head_of`. Skipped frames are blank."""
    log_probs = np.full((len(encoded.speech), len(UNITS)), FLOOR, np.float32)
    log_probs[:, BLANK] = 0
    bias = unit_bias(units).to(device.place)

    def score(job: tuple[FrameNetwork, Span]) -> None:
        head, block = job
        start = max(0, block.start - head.reach)
        states = padded(encoded.states[start : block.end + head.reach].to(device.place, device.dtype))
        with torch.no_grad(), device.autocast():
            logits = head.score(states)[block.start - start :][: block.length]
        log_probs[block.slice] = (logits.float() + bias).log_softmax(-1).clamp(min=FLOOR).cpu().numpy()

    jobs = [
        (head, Span(start, min(start + BLOCK, run.end)))
        for index, head in enumerate(heads)
        for run in runs(encoded.is_encoded & (head_of == index))
        for start in range(run.start, run.end, BLOCK)
    ]
    list(each(score, jobs))
    return log_probs
