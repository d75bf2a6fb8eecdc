"""Running a model on audio of any length."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch

from annotation.acoustics.arrays import to_float
from annotation.acoustics.chunks import chunks_of, loudness, quietness
from annotation.acoustics.device import choose_device
from annotation.acoustics.media import decode
from annotation.acoustics.vad import silero
from baselines.neural.features import extractor, network_input
from baselines.neural.labels import as_text
from baselines.neural.model import AT_ONCE, load_recogniser
from g2p.language import get_language
from schemas.clock import FRAME, frame_seconds


class Stretch(NamedTuple):
    start: float
    end: float
    text: str


class Transcriber:
    """Loads a model once, for any number of files."""

    def __init__(self, model: str | Path, device: str | None = None) -> None:
        self.recogniser = load_recogniser(Path(model), choose_device(device))
        self.options = self.recogniser.description.options
        self.extract = extractor(self.options, self.recogniser.device)

    def __call__(self, media: str | Path) -> Iterator[Stretch]:
        """The labels of each stretch of speech."""
        audio = decode(Path(media), get_language(self.recogniser.description.language).tags)
        speech = silero(audio)
        chunks = chunks_of(speech, quietness(speech, loudness(audio)))
        for first in range(0, len(chunks), AT_ONCE):
            batch = chunks[first : first + AT_ONCE]
            waves = (to_float(audio[chunk.start * FRAME : chunk.end * FRAME]) for chunk in batch)
            with torch.no_grad():
                outputs = self.recogniser.logits([network_input(self.extract(wave), self.options) for wave in waves])
            for chunk, logits in zip(batch, outputs, strict=True):
                if text := as_text(self.recogniser.read(logits), self.options.labels):
                    yield Stretch(frame_seconds(chunk.start), frame_seconds(chunk.end), text)
