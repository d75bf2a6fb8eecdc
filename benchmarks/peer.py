"""The peer: recognise everything with the build's own recogniser, and keep the subtitles that match its text.

    python -m benchmarks.peer FOLDER LANG

prints each subtitled sentence of a mix with its likeness to the nearest recognised one. The peer is given each
sentence's true edges, which no real tool has, so it can be wrong only in its text.
"""

import json
import re
import sys
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.harness import Json
from benchmarks.programmes import truth_of

MARGIN = 0.04  # seconds added to the true edges


def recognise_and_match(folder: Path, lang: str) -> list[Json]:
    from annotation.audio.chunks import loudness
    from annotation.audio.media import decode
    from annotation.networks.device import all_cores, choose_device
    from annotation.networks.memory import keep_freed_memory
    from annotation.opinion.differences import letters
    from annotation.opinion.excerpts import excerpts_of
    from annotation.recognisers.catalogue import default_recogniser, load_recogniser
    from g2p.language import get_language
    from schemas.clock import Span, frames

    keep_freed_memory()
    language, audio, sentences = (
        get_language(lang),
        decode(folder / "input/programme01.ts"),
        truth_of(folder)["sentences"],
    )
    recogniser = load_recogniser(default_recogniser(language), language, choose_device())
    spans = [Span(frames(sentence["start"]), frames(sentence["end"])) for sentence in sentences]
    excerpts, found = excerpts_of([(span, True) for span in spans], -loudness(audio), recogniser.window), []
    with all_cores() as each:
        texts = list(each(lambda excerpt: recogniser(excerpt.wave(audio)).text, excerpts))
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
