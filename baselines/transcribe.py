"""Running a model on audio of any length."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from annotation.acoustics.vad import silero
from annotation.audio.arrays import Floats, to_float
from annotation.audio.chunks import chunks_of, loudness, quietness
from annotation.audio.media import decode
from annotation.networks.device import choose_device
from baselines.decoding.lattice import Lattice
from baselines.folder import is_hmm
from baselines.neural.features import Extractor, network_input
from baselines.neural.labels import as_text
from baselines.neural.model import load_ctc_model
from baselines.recognition import TimedWord, word_recogniser
from g2p.language import get_language
from schemas.arguments import DeviceName, StrPath, checked
from schemas.clock import FRAME, Span, frame_seconds

ONE_VOICE = 40  # stretches that an HMM takes for one speaker's, and adapts to together


class RecognisedSegment(NamedTuple):
    start: float
    end: float
    text: str
    words: Sequence[TimedWord] = ()  # with seconds in the file
    lattice: Lattice | None = None


def _speech(media: Path, lang: str) -> Iterator[list[tuple[Span, Floats]]]:
    audio = decode(media, get_language(lang).tags)
    speech = silero(audio)
    chunks = chunks_of(speech, quietness(speech, loudness(audio)))
    for first in range(0, len(chunks), ONE_VOICE):
        yield [
            (chunk, to_float(audio[chunk.start * FRAME : chunk.end * FRAME]))
            for chunk in chunks[first : first + ONE_VOICE]
        ]


class LabelTranscriber:
    """A network's own labels, with no lexicon."""

    def __init__(self, model: Path, device: str | None = None) -> None:
        self.recogniser = load_ctc_model(model, choose_device(device))
        self.options = self.recogniser.description.options
        self.extract = Extractor(self.options, self.recogniser.description.language, self.recogniser.device)

    def __call__(self, media: StrPath) -> Iterator[RecognisedSegment]:
        for batch in _speech(Path(media), self.recogniser.description.language):
            with torch.no_grad():
                outputs = self.recogniser.logits([network_input(self.extract(wave), self.options) for _, wave in batch])
            for (chunk, _), logits in zip(batch, outputs, strict=True):
                if text := as_text(self.recogniser.read(logits), self.options.labels):
                    yield RecognisedSegment(frame_seconds(chunk.start), frame_seconds(chunk.end), text)


class WordTranscriber:
    def __init__(
        self, model: Path, lm: Path | None = None, rescore: Path | None = None, device: str | None = None
    ) -> None:
        self.recogniser = word_recogniser(model, lm, rescore, device)

    def __call__(self, media: StrPath) -> Iterator[RecognisedSegment]:
        acoustics = self.recogniser.acoustics
        for batch in _speech(Path(media), acoustics.language):
            for (chunk, _), decoded in zip(
                batch, acoustics.decode_all((wave for _, wave in batch), self.recogniser.decoder), strict=True
            ):
                start, end = frame_seconds(chunk.start), frame_seconds(chunk.end)
                words = [
                    (word, round(min(start + first, end), 3), round(min(start + last, end), 3))
                    for word, first, last in self.recogniser.words(decoded)
                ]
                if words:
                    yield RecognisedSegment(start, end, " ".join(word for word, _, _ in words), words, decoded.lattice)


@checked
def transcriber(
    model: StrPath,
    lm: Path | None = None,
    rescore: Path | None = None,
    device: DeviceName | None = None,
    words: bool = False,
) -> LabelTranscriber | WordTranscriber:
    """Load a model once, for any number of files. A network gives labels, unless it has `lm` or `words` is set."""
    if words or lm or rescore or is_hmm(Path(model)):
        return WordTranscriber(Path(model), lm, rescore, device)
    return LabelTranscriber(Path(model), device)
