"""The peer: recognise everything with the build's model in its fastest library, and keep the subtitles that match.

    python -m benchmarks.peer FOLDER LANG

prints each subtitled sentence of a mix with its likeness to the nearest recognised one. The peer is given each
sentence's true edges, which no real tool has, so it spends no time on finding them and can be wrong only in its text.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from annotation.audio.arrays import Floats
from annotation.audio.chunks import loudness
from annotation.audio.media import decode
from annotation.networks.hub import PARAKEET, WHISPER_TURBO
from annotation.opinion.differences import letters
from annotation.opinion.excerpts import excerpts_of
from benchmarks.harness import WORK, Json
from benchmarks.programmes import truth_of
from g2p.language import get_language
from schemas.clock import RATE, Span, frames

MARGIN = 0.04  # seconds added to the true edges
BATCH = 4  # excerpts


def converted_whisper() -> Path:
    """Convert Whisper for faster-whisper, once."""
    if not (folder := WORK / "faster-whisper").exists():
        from ctranslate2.converters import TransformersConverter

        files = ["tokenizer.json", "preprocessor_config.json"]
        TransformersConverter(WHISPER_TURBO, copy_files=files).convert(str(folder), quantization="int8")
    return folder


def _faster_whisper(waves: Sequence[Floats]) -> list[str]:
    from faster_whisper import WhisperModel

    model = WhisperModel(str(converted_whisper()), "cpu", compute_type="int8", cpu_threads=os.cpu_count() or 1)
    found = (model.transcribe(wave, "tr", beam_size=1, temperature=0, without_timestamps=True)[0] for wave in waves)
    return [" ".join(segment.text for segment in segments) for segments in found]


def _transformers(waves: Sequence[Floats]) -> list[str]:
    import torch
    from transformers import AutoProcessor, ParakeetForTDT

    from annotation.networks.device import choose_device

    dtype, texts = choose_device("cpu").dtype, []
    processor, model = AutoProcessor.from_pretrained(PARAKEET), ParakeetForTDT.from_pretrained(PARAKEET, dtype=dtype)
    for first in range(0, len(waves), BATCH):
        inputs = processor(list(waves[first : first + BATCH]), sampling_rate=RATE, return_tensors="pt").to(dtype)
        with torch.inference_mode():
            tokens = model.generate(**inputs, return_dict_in_generate=True).sequences
        texts += processor.batch_decode(tokens, skip_special_tokens=True)
    return texts


# Each language's library, with the seconds of audio that it is given at once.
LIBRARIES: dict[str, tuple[Callable[[Sequence[Floats]], list[str]], int]] = {
    "tr": (_faster_whisper, 30),
    "pl": (_transformers, 20),
}


def recognise_and_match(folder: Path, lang: str) -> list[Json]:
    language, audio, (recognise, window) = get_language(lang), decode(folder / "input/programme01.ts"), LIBRARIES[lang]
    sentences, found = truth_of(folder)["sentences"], []
    spans = [Span(frames(sentence["start"]), frames(sentence["end"])) for sentence in sentences]
    excerpts = excerpts_of([(span, True) for span in spans], -loudness(audio), frames(window))
    texts = recognise([excerpt.wave(audio) for excerpt in excerpts])
    for sentence, span in zip(sentences, spans, strict=True):
        recognised = " ".join(
            text
            for text, excerpt in zip(texts, excerpts, strict=True)
            if excerpt.holds(span.start) or excerpt.holds(span.end - 1)
        )
        parts = [letters(language.normalize(part)) for part in re.split(r"(?<=[.?!…])\s+", recognised)]
        runs = ["".join(parts[first : first + size]) for first in range(len(parts)) for size in (1, 2, 3)]
        if text := language.normalize(sentence["written"] or ""):
            likeness = max(Levenshtein.normalized_similarity(letters(text), run) for run in runs)
            found.append(
                {
                    "start": sentence["start"] - MARGIN,
                    "end": sentence["end"] + MARGIN,
                    "text": text,
                    "confidence": likeness,
                }
            )
    return found


if __name__ == "__main__":
    for line in recognise_and_match(Path(sys.argv[1]), sys.argv[2]):
        print(json.dumps(line))
