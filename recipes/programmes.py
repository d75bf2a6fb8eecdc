"""Programmes of open speech whose every word is known, stumbles included, for training the verifier."""

import dataclasses
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from annotation.acoustics.encoding import encode
from annotation.acoustics.inventory import UNITS
from annotation.acoustics.model import AcousticModel
from annotation.acoustics.posteriors import phone_log_probs
from annotation.alignment.text import prepare_text
from annotation.alignment.viterbi import force_align
from annotation.audio.arrays import Audio, to_audio
from annotation.transcripts.cues import Cue, Transcript
from g2p.definition import Language, Variants
from g2p.language import get_language
from recipes.channel import Rng
from recipes.material import Clip, espeak
from recipes.scenes import Sounds, scenes
from schemas.clock import FRAME, samples

STUMBLED = 0.08  # of the clips: a word is said twice, or begun and broken off


class Programme(NamedTuple):
    audio: Audio
    sentences: list[str]  # as they were meant
    spoken: str  # as they were said
    language: Language


@cache
def _by_espeak(word: str, code: str) -> Variants:
    units = [] if any(map(str.isdigit, word)) else [unit for part in espeak(word, code) for unit in part]
    return [" ".join(UNITS[unit] for unit in units)] if units else []


def training_language(code: str) -> Language:
    """Return a language that is pronounced as it was for the phone networks: by our rules, or else by eSpeak NG."""
    language = get_language(code)
    if language.phones:
        return language
    return dataclasses.replace(
        language, rules=lambda words: [_by_espeak(word, code) for word in words], phones={u: u for u in UNITS[1:]}
    )


def _stumbled(clip: Clip, language: Language, model: AcousticModel, rng: Rng) -> tuple[Clip, str]:
    """Return a clip in which a word, or the start of one, comes twice, and the text that is then said."""
    reference, audio = prepare_text(Transcript([Cue(clip.text)]), language), to_audio(clip.wave)
    encoded = encode(audio, np.ones(len(audio) // FRAME, np.float32), model)
    scores = phone_log_probs(
        encoded, [model.phones], np.zeros(len(encoded.speech), np.int32), reference.units(), model.device
    )
    aligned = force_align(scores, encoded.speech, reference.slots)
    if len(aligned) < max(len(reference.slots), 3):
        return clip, clip.text
    at = min(rng.integers(len(aligned) - 1, size=2), key=lambda at: len(aligned[at].starts))
    word, slot = aligned[at], reference.slots[aligned[at].slot]
    is_broken = len(word.starts) > 4 and rng.random() < 0.6
    start, end = (
        max(int(frame) - 2, 0) * FRAME
        for frame in (word.start, word.starts[rng.integers(2, 5)] if is_broken else aligned[at + 1].start)
    )
    first = clip.wave[start:end] * np.minimum(1, np.arange(end - start)[::-1] / samples(0.01), dtype=np.float32)
    extra = np.pad(first, (0, samples(rng.uniform(0.02, 0.3))))
    wave, said = np.concatenate([clip.wave[:start], extra, clip.wave[start:]]), slot.choices[0].words[0].word
    spoken = f"{clip.text[: slot.start]}{said[:3] + 'ə' if is_broken else said} {clip.text[slot.start :]}"
    return dataclasses.replace(clip, wave=wave, speech=(clip.speech[0], clip.speech[1] + len(extra))), spoken


def programme_of(clips: Sequence[Clip], sounds: Sounds, model: AcousticModel, rng: Rng) -> Programme:
    """Mix the clips of one language, with little pause between them. `model` finds the words that are to come twice."""
    language = training_language(clips[0].language)
    said = [_stumbled(clip, language, model, rng) if rng.random() < STUMBLED else (clip, clip.text) for clip in clips]
    spoken = {id(clip): text for clip, text in said}
    mixed = list(scenes([clip for clip, _ in said], sounds, rng))
    order = [clip for scene in mixed for clip in scene.clips]
    audio = to_audio(np.concatenate([scene.wave for scene in mixed]))
    return Programme(audio, [clip.text for clip in order], "\n\n".join(spoken[id(clip)] for clip in order), language)
