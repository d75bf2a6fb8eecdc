"""Whisper's draft of speech that has no text, put through the same alignment and verification as any transcript."""

import threading
import zlib
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace as changed
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from msgspec.structs import replace

from annotation.acoustics.arrays import Audio, to_float
from annotation.acoustics.device import Device
from annotation.acoustics.hearing import Hearing
from annotation.annotate import Listener, annotate
from annotation.script import prepare
from annotation.transcripts.cues import Cue, Transcript
from annotation.transcripts.said import what_is_said
from schemas.clock import RATE, Span, frames, samples
from schemas.errors import ModelError
from schemas.records import Segment

ON_PROCESSOR, ON_GPU = "openai/whisper-small", "openai/whisper-large-v3-turbo"
WINDOW, BATCH = 24.0, 8  # seconds of speech given to Whisper at once, and such windows in a batch
TOKENS_A_SECOND = 10  # twice what fast Polish needs; past it Whisper is repeating itself
REPEATING = 2.4  # Whisper's own sign of a loop: text that compresses by more than this
# Whisper's mistakes sound like what was said, so its text needs more confidence than a subtitler's.
CONFIRMED = 0.97
SURE = 0.6  # and Whisper itself must have given each piece of each word this probability


class Draft(NamedTuple):
    text: str
    words: list[tuple[str, float]]  # each with the probability of its least likely piece


def _noted(chances: list[torch.Tensor], _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    chances.append(scores.float().softmax(1).amax(1).cpu())
    return scores


class Drafter:
    def __init__(self, name: str, lang: str, device: Device, threads: int) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name = name if name != "auto" else ON_GPU if device.place.type == "cuda" else ON_PROCESSOR
        self.lang, self.device, self.threads, self.lock = lang, device, threads, threading.Lock()
        try:
            self.processor: Any = transformers.WhisperProcessor.from_pretrained(self.name)
            self.model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(
                self.name, dtype=device.dtype
            )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"--draft {self.name}: it cannot be downloaded or read. Name a Whisper model or its folder."
            ) from error
        if f"<|{lang}|>" not in getattr(self.model.generation_config, "lang_to_id", {}):
            raise ModelError(f"--draft {self.name}: this model does not know the language {lang}.")
        self.model.to(device.place)

    def transcribe(self, windows: Sequence[Audio]) -> Iterator[Draft]:
        for first in range(0, len(windows), BATCH):
            waves = [to_float(window) for window in windows[first : first + BATCH]]
            chances: list[torch.Tensor] = []  # of the token that is taken at each step, for each window
            with self.lock, torch.no_grad():
                torch.set_num_threads(self.threads)
                features = self.processor(waves, sampling_rate=RATE, return_tensors="pt").input_features
                tokens = self.model.generate(
                    features.to(self.device.place, self.device.dtype),
                    language=self.lang,
                    task="transcribe",
                    logits_processor=[partial(_noted, chances)],
                    max_new_tokens=20 + TOKENS_A_SECOND * max(map(len, waves)) // RATE,
                )
                torch.set_num_threads(1)
            yield from map(self._draft, tokens.tolist(), torch.stack(chances, 1).tolist())

    def _draft(self, tokens: list[int], chances: list[float]) -> Draft:
        tokenizer = self.processor.tokenizer
        special, words = set(tokenizer.all_special_ids), list[list[tuple[int, float]]]()
        for token, chance in zip((token for token in tokens if token not in special), chances, strict=False):
            piece = tokenizer.decode([token])
            words += [[]] * (not words or piece.startswith(" "))
            words[-1].append((token, chance if piece.strip(' .,;:!?-"') else 1.0))  # punctuation is anyone's guess
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        return Draft(
            text if len(text.encode()) < REPEATING * len(zlib.compress(text.encode())) else text[:120],
            [(tokenizer.decode([token for token, _ in word]), min(chance for _, chance in word)) for word in words],
        )


def _windows(audio: Audio, segments: Sequence[Segment]) -> list[Audio]:
    """Whisper costs the same for any length up to 30 s, so stretches are put end to end."""
    groups: list[list[Audio]] = []
    for segment in segments:
        clip = audio[samples(segment.start) : samples(segment.end)]
        if not groups or sum(map(len, groups[-1])) + len(clip) > samples(WINDOW):
            groups.append([])
        groups[-1].append(clip)
    return [np.concatenate(group) for group in groups]


def _marked(segment: Segment, model: str, accept: bool, unsure: Set[str]) -> Segment:
    if segment.cause == "no-text":
        return segment
    segment = replace(segment, origin="draft", written="", transcript_words=0)
    guessed = next((word.text for word in segment.words if word.text in unsure), None)
    if segment.status == "accepted" and segment.confidence >= CONFIRMED and accept and not guessed:
        return replace(segment, reason=f"drafted by {model}, and every word was heard")
    doubt = (
        f"; {segment.reason}" if segment.status != "accepted" else f", which was unsure of “{guessed}”" * bool(guessed)
    )
    return replace(segment, status="review", cause="draft", reason=f"drafted by {model}{doubt}")


def with_drafts(
    segments: Sequence[Segment], audio: Audio, hearing: Hearing, listener: Listener, drafter: Drafter, accept: bool
) -> list[Segment]:
    """Speech without text gets a draft, which waits for review unless `accept` and our own model confirms it."""
    lacking = [segment for segment in segments if segment.cause == "no-text"]
    drafts = list(drafter.transcribe(_windows(audio, lacking)))
    texts = [Cue(draft.text.strip(), new_turn=True) for draft in drafts]
    guesses = " ".join(word for draft in drafts for word, chance in draft.words if chance < SURE)
    unsure = set(listener.language.normalize(guesses).split())
    script = prepare(Transcript(what_is_said(texts, True)), listener.language)
    drafted = []
    if script.slots:
        inside = np.zeros(len(hearing.speech), bool)
        for segment in lacking:
            inside[frames(segment.start) : frames(segment.end)] = True
        rest = changed(hearing, encoded=hearing.encoded & inside, speech=hearing.speech * inside)
        taken = [s for s in segments if s.cause != "no-text" and s.duration]
        drafted = [
            _marked(segment, drafter.name, accept, unsure)
            for segment in annotate(rest, script, listener, [Span(frames(s.start), frames(s.end)) for s in taken])
            if segment.cause != "not-said"
        ]
    kept = [segment for segment in segments if segment.cause != "no-text" or not script.slots]
    return sorted([*kept, *drafted], key=lambda segment: (segment.start, segment.end))
