"""A word recogniser as a folder of JSON and safetensors, and what it answers to a clip or a long recording."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
from msgspec import Struct
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from annotation.acoustics.kinds import BUILTIN
from annotation.acoustics.model import AcousticModel, load_model
from annotation.acoustics.vad import speech_spans
from annotation.audio.arrays import Audio, Floats
from annotation.audio.media import decode
from annotation.networks.device import choose_device, one_thread_each
from baselines.folder import DESCRIPTION, FORMAT, WEIGHTS_FILE, read_json
from baselines.words.classic import Arrays, Classic
from baselines.words.clips import LONGEST, TrimmedClip, speech_in, trim_to_speech
from baselines.words.networks import Network
from baselines.words.options import CLASSIC, NETWORKS, WordOptions
from baselines.words.spectra import spectrum_of
from baselines.words.templates import Templates, clip_features
from schemas.arguments import DeviceName, NameOrFolder, StrPath, checked
from schemas.clock import FRAME, Span, frame_seconds, frames
from schemas.errors import CorpusError

UNKNOWN = "unknown"
LONGEST_PAUSE = frames(0.8)  # inside a command
SLOWER = 1.5  # a command may last this many times the longest that was learned
CONTEXT = frames(0.4)  # of the pause on each side of a stretch, or half of it
SOFTNESS = 0.05  # the misfit over which the confidence that a word is known changes by e


class WordModelInfo(Struct, frozen=True, kw_only=True):
    """The settings, words and limits of a word recogniser, as its model.json has them."""

    format: int = FORMAT
    options: WordOptions
    labels: list[str]
    clips: int
    longest: int  # frames of speech in a clip
    limit: float  # the misfit above which a clip is unknown


class Answer(NamedTuple):
    label: str
    confidence: float
    start: float
    end: float


def spectrum_for(options: WordOptions, sound: TrimmedClip) -> torch.Tensor:
    return spectrum_of(sound, filtered=options.model == "sentence-lstm")


@dataclass(frozen=True)
class WordModel:
    description: WordModelInfo
    acoustic: AcousticModel
    templates: Templates
    study: Network | Classic | None  # without one, the templates choose the word too

    def save(self, folder: Path) -> None:
        weights = self.study.arrays if isinstance(self.study, Classic) else {}
        if isinstance(self.study, Network):
            weights = {name: tensor.cpu().numpy() for name, tensor in self.study.state_dict().items()}
        arrays = weights | {f"templates.{name}": array for name, array in self.templates._asdict().items()}
        (folder / WEIGHTS_FILE).write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))
        (folder / DESCRIPTION).write_bytes(msgspec.json.format(msgspec.json.encode(self.description)))

    def _answer(self, audio: Audio, speech: Floats, span: Span) -> tuple[float, Answer]:
        """Recognise the frames of `span`, and return the margin by which it is a known word with the answer."""
        sound = trim_to_speech(audio[span.start * FRAME : span.end * FRAME], speech[span.slice])
        heard, options = clip_features(sound, self.acoustic), self.description.options
        study = self.study
        probs = study.probabilities([spectrum_for(options, sound)]) if study else self.templates.probabilities([heard])
        word = int(probs[0].argmax())
        margin = self.description.limit - self.templates.misfit(heard, word)
        known = (1 + math.tanh(margin / SOFTNESS / 2)) / 2
        label, confidence = (
            (self.description.labels[word], known * probs[0, word]) if margin >= 0 else (UNKNOWN, 1 - known)
        )
        start, end = (frame_seconds(span.start + edge) for edge in sound.place)
        return margin, Answer(label, round(float(confidence), 3), start, end)

    def _runs(self, spans: Sequence[Span], last: int, frame_count: int) -> Iterator[tuple[int, Span]]:
        """Yield each run of speech up to the `last` span that may be a command: its first span, and its frames."""
        end = (spans[last].end + spans[last + 1].start) // 2 if last + 1 < len(spans) else frame_count
        for first in range(last, -1, -1):
            if spans[last].end - spans[first].start > self._longest:
                return
            start = (spans[first - 1].end + spans[first].start) // 2 if first else 0
            yield first, Span(max(start, spans[first].start - CONTEXT), min(end, spans[last].end + CONTEXT))
            if spans[first].start - spans[first - 1].end > LONGEST_PAUSE:
                return

    @property
    def _longest(self) -> int:
        return min(round(SLOWER * self.description.longest) + CONTEXT, frames(LONGEST + 3))

    def answers(self, audio: Audio) -> list[Answer]:
        """Recognise the commands in 16 kHz audio, each set off by pauses. If there is none, return one `unknown`."""
        speech = speech_in(audio)
        spans = speech_spans(speech)
        nothing = Answer(UNKNOWN, round(1 - float(speech.max(initial=0)), 3), 0.0, frame_seconds(len(speech)))
        best: list[tuple[float, int, Answer]] = [(0.0, 0, nothing)]  # of the first so many stretches, and the way back
        with one_thread_each():
            for last in range(len(spans)):
                options = [(best[last][0], last, nothing)]
                for first, span in self._runs(spans, last, len(speech)):
                    margin, answer = self._answer(audio, speech, span)
                    options.append((best[first][0] + margin * (answer.end - answer.start), first, answer))
                    nothing = answer if answer.label == UNKNOWN and last + 1 - first == len(spans) else nothing
                best.append(max(options, key=lambda option: option[0]))
        found, at = [], len(spans)
        while at:
            _, at, answer = best[at]
            found += [answer] * (answer.label != UNKNOWN)
        return found[::-1] or [nothing._replace(confidence=max(nothing.confidence, 0.5))]

    @checked
    def predict(self, media: StrPath) -> list[Answer]:
        """Recognise the commands in a media file."""
        return self.answers(decode(Path(media)))


def _study(description: WordModelInfo, arrays: Arrays) -> Network | Classic | None:
    options = description.options
    if options.model in CLASSIC:
        return Classic(options.model, len(description.labels), arrays)
    if options.model not in NETWORKS:
        return None
    network = Network(options, description.labels)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return network.eval()


@checked
def load_word_model(
    folder: StrPath, device: DeviceName | None = None, acoustic_model: NameOrFolder | None = None
) -> WordModel:
    """Load a word recogniser. `acoustic_model` says where Whisper-base is, if not where it was in training."""
    description = read_json(Path(folder), WordModelInfo, "words train")
    options = description.options
    if acoustic_model and BUILTIN not in (acoustic_model, options.acoustic_model):
        options = msgspec.structs.replace(options, acoustic_model=acoustic_model)
    try:
        arrays: dict[str, Any] = load_file(Path(folder) / WEIGHTS_FILE)
        templates = Templates(*(arrays.pop(f"templates.{name}") for name in Templates._fields))
        acoustic = load_model(options.acoustic_model, choose_device(device), any_weights=True)
        return WordModel(description, acoustic, templates, _study(description, arrays))
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise CorpusError(f"{Path(folder) / WEIGHTS_FILE}: missing or damaged. Copy the model again.") from error
