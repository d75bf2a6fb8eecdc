"""The speech and the sounds that shipped weights may learn from, as the data's README allows."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from annotation.acoustics.inventory import units_of
from annotation.audio.arrays import Floats, to_float
from annotation.audio.media import decode
from g2p.data import read_rows
from g2p.phones import POLISH
from g2p.polish.pronounce import RULES
from schemas.clock import samples

TRAINING_FOLDS = ("1", "2", "3")
NOT_FOR_TRAINING = "deeply-vocal"  # its licence allows no derived work
NO_VOICE = "mn"  # eSpeak NG 1.51 cannot read Mongolian
SPELLED_AS_SAID = {"cs", "el", "eo", "es", "et", "eu", "fi", "hu", "ia", "it", "ka", "lv", "pl", "ro"}
# Where eSpeak NG's symbol is not the sound that IPA gives it in other languages.
ESPEAK_HABITS = {
    "ru": {"y": "ɨ", "tʃʲ": "tɕ", "ɭ": "l"},
    "ky": {"S": "ʃ", "Z": "ʒ", "N": "ŋ"},
    "hi": {"c": "tʃ", "ɟ": "dʒ"},
    "cs": {"c": "tɕ", "ɟ": "dʑ"},
    "hu": {"c": "tɕ", "ɟ": "dʑ"},
    "cv": {"ç": "ɕ"},
    "tt": {"ɯ": "ɨ", "ʁ": "ɣ"},
}


@dataclass(frozen=True)
class Clip:
    wave: Floats
    speech: tuple[int, int]  # the samples at which speech starts and ends
    words: list[list[int]]  # the units of each word
    language: str
    speaker: str
    text: str


def espeak(text: str, language: str) -> list[list[int]]:
    """Return the units of each word, as eSpeak NG says them."""
    command = ["espeak-ng", "-q", "--ipa", "--sep=_", "-v", language]
    ipa = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    if "(" in ipa:  # it has switched to another language, and is guessing
        return []
    for written, sound in ESPEAK_HABITS.get(language, {}).items():
        ipa = ipa.replace(written, sound)
    return [[unit for phone in word.split("_") for unit in units_of(phone)] for word in ipa.split()]


def _polish(text: str) -> list[list[int]]:
    variants = RULES.pronounce(re.findall(r"[^\W\d]+", text.lower()))
    return [[unit for phone in word[0].split() for unit in units_of(POLISH[phone])] for word in variants if word]


def _clip(folder: Path, row: list[str], pronounced: bool) -> Clip:
    audio, text, speaker, start, end = row
    language = folder.name.partition("-")[0]
    words = (
        [] if language == NO_VOICE or not pronounced else _polish(text) if language == "pl" else espeak(text, language)
    )
    speech = (samples(float(start)), samples(float(end)))
    return Clip(to_float(decode(folder / audio)), speech, [word for word in words if word], language, speaker, text)


def open_speech(data: Path, pronounced: bool = True) -> list[Clip]:
    """Load all of `speech/open`. A clip whose text could not or was not to be `pronounced` has no words."""
    manifests = sorted((data / "speech" / "open").glob("*/manifest.tsv"))
    rows = [(manifest.parent, row) for manifest in manifests for row in read_rows(manifest)[1:]]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda job: _clip(job[0], job[1], pronounced), rows))


def open_sounds(data: Path) -> dict[str, list[Floats]]:
    """Return the clips of the training folds, by class."""
    sounds: dict[str, list[Floats]] = {}
    for audio, kind, _, fold, *_ in read_rows(data / "events" / "labels.tsv")[1:]:
        if fold in TRAINING_FOLDS and not audio.startswith(NOT_FOR_TRAINING):
            sounds.setdefault(kind, []).append(to_float(decode(data / "events" / audio)))
    return sounds


def set_aside(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Divide the pronounced clips between the acoustic models and the verifier, which must see their true errors."""
    spoken = [clip for clip in clips if clip.words]
    aside = [index % 4 == 0 and clip.language in SPELLED_AS_SAID for index, clip in enumerate(spoken)]
    return (
        [clip for clip, out in zip(spoken, aside, strict=True) if not out],
        [clip for clip, out in zip(spoken, aside, strict=True) if out],
    )
