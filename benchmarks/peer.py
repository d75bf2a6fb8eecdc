"""The peer: recognise with faster-whisper, match the words to the transcript, and keep the sentences that agree.

    python -m benchmarks.peer MODEL FOLDER LANG

prints each sentence with its times and its likeness to what was recognised. `main` plots that beside our build.
"""

import json
import re
import sys
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from benchmarks.harness import WORK, Json, run, table
from benchmarks.programmes import LANGUAGES, SEEDS, built, mixed, percent, score

PLOT = Path(__file__).parents[1] / "docs/yield.png"
THRESHOLDS = (0.99, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.3, 0.1)
MARGIN = 0.25  # seconds added to Whisper's word times


def recognise_and_match(model: str, folder: Path, lang: str) -> list[Json]:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    from annotation.acoustics.arrays import to_float
    from annotation.acoustics.media import decode
    from g2p.language import get_language

    language, pipeline = (
        get_language(lang),
        BatchedInferencePipeline(WhisperModel(model, compute_type="int8", cpu_threads=2)),
    )
    parts, _ = pipeline.transcribe(
        to_float(decode(folder / "programme01.ts")), language=lang, beam_size=1, word_timestamps=True
    )
    letters = [
        (letter, word)
        for part in parts
        for word in part.words
        for letter in language.normalize(word.word).replace(" ", "")
    ]
    sentences = [
        language.normalize(text)
        for text in re.split(r"(?<=[.?!])\s+", (folder / "programme01.txt").read_text(encoding="utf-8"))
    ]
    heard, written = "".join(letter for letter, _ in letters), "".join(sentences).replace(" ", "")
    place = {
        step.src_start + offset: step.dest_start + offset
        for step in Levenshtein.opcodes(written, heard)
        if step.tag in ("equal", "replace")
        for offset in range(step.src_end - step.src_start)
    }
    found, at = [], 0
    for sentence in sentences:
        own = sentence.replace(" ", "")
        if matched := [place[index] for index in range(at, at + len(own)) if index in place]:
            likeness = Levenshtein.normalized_similarity(own, heard[matched[0] : matched[-1] + 1])
            start, end = letters[matched[0]][1].start - MARGIN, letters[matched[-1]][1].end + MARGIN
            found.append({"start": max(0, start), "end": end, "text": sentence, "confidence": likeness})
        at += len(own)
    return found


def converted() -> Path:
    """Whisper-base in CTranslate2's format."""
    if not (folder := WORK / "whisper-base-ct2").exists():
        from ctranslate2.converters import TransformersConverter

        TransformersConverter("openai/whisper-base", copy_files=["tokenizer.json"]).convert(str(folder))
    return folder


def main() -> None:
    from matplotlib.figure import Figure

    figure, rows = Figure((8.4, 3.6), layout="constrained"), []
    for at, (lang, name) in enumerate(LANGUAGES.items()):
        folders = [mixed(lang, seed) for seed in SEEDS[: 3 if lang == "tr" else 1]]
        builds = [built(folder, lang) for folder in folders]
        peers = [
            run(sys.executable, "-m", "benchmarks.peer", converted(), folder / "input", lang) for folder in folders
        ]
        truths, seconds = [build.truth for build in builds], sum(build.truth["seconds"] for build in builds)
        axes = figure.add_subplot(
            1, 2, at + 1, title=name, xlabel="wrong, %", ylabel="yield", xlim=(0, 20), ylim=(0, 1)
        )
        systems = {
            "broadcast-corpus": (
                [[s for s in build.segments if s["words"]] for build in builds],
                [build.run for build in builds],
            ),
            "faster-whisper base, matched": ([peer.lines for peer in peers], peers),
        }
        for system, (segments, runs) in systems.items():
            points = [
                score(truths, [[s for s in own if s["confidence"] >= bar] for own in segments]) for bar in THRESHOLDS
            ]
            axes.plot(
                [100 * point["wrong"] for point in points], [point["yield"] for point in points], ".-", label=system
            )
            shown = (
                score(truths, [build.accepted for build in builds])
                if runs is not peers
                else points[THRESHOLDS.index(0.85)]
            )
            rows.append(
                [
                    f"{name}, {system}",
                    shown["yield"],
                    percent(shown["wrong"]),
                    seconds / sum(own.seconds for own in runs),
                ]
            )
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(PLOT, dpi=100)
    table("Beside the peer", ["", "yield", "wrong", "× real time"], rows)


if __name__ == "__main__":
    for line in recognise_and_match(sys.argv[1], Path(sys.argv[2]), sys.argv[3]):
        print(json.dumps(line))
