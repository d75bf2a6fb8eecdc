"""The forms in which `corpus transcribe` gives its results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotation.transcripts.tiers import Interval, textgrid_text
from annotation.transcripts.writers import srt_text
from baselines.lm.subwords import rejoined
from baselines.transcribe import Stretch, WordTranscriber


def rows_of(
    stretches: Sequence[Stretch], recogniser: object, nbest: int | None, with_words: bool
) -> Iterator[dict[str, object]]:
    for start, end, text, words, lattice in stretches:
        if nbest and lattice and isinstance(recogniser, WordTranscriber):
            weights = recogniser.recogniser.decoder.weights
            for rank, sentence in enumerate(lattice.n_best(weights, nbest), 1):
                yield {
                    "start": start,
                    "end": end,
                    "rank": rank,
                    "score": round(sentence.score(weights), 2),
                    "text": " ".join(rejoined(sentence.words)),
                }
        else:
            timed = [dict(zip(("text", "start", "end"), word, strict=True)) for word in words]
            yield {"start": start, "end": end, "text": text, **({"words": timed} if with_words and words else {})}


def formatted(stretches: Sequence[Stretch], name: str, kind: str) -> str:
    """As ctm, srt or textgrid."""
    words = [Interval(start, end, text) for stretch in stretches for text, start, end in stretch.words]
    if kind == "ctm":
        return "".join(
            f"{'_'.join(name.split())} 1 {start:.2f} {end - start:.2f} {text}\n" for start, end, text in words
        )
    sentences = [Interval(stretch.start, stretch.end, stretch.text) for stretch in stretches]
    if kind == "srt":
        return srt_text(sentences)
    return textgrid_text({"sentence": sentences, "word": words}, max([0.001, *(stretch.end for stretch in stretches)]))


def write_lattices(stretches: Sequence[Stretch], name: str, folder: Path) -> None:
    """Each file is named by its stretch's start in hundredths of a second, from which its own times count."""
    folder.mkdir(parents=True, exist_ok=True)
    for stretch in stretches:
        if stretch.lattice:
            own = f"{'_'.join(name.split())}-{round(100 * stretch.start):07d}"
            (folder / f"{own}.lat").write_text(stretch.lattice.as_slf(own), encoding="utf-8")
