"""The formats in which `corpus transcribe` gives its results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from annotation.transcripts.tiers import Interval, textgrid_text
from annotation.transcripts.writers import srt_text
from baselines.lm.subwords import rejoined
from baselines.transcribe import RecognisedSegment, WordTranscriber
from schemas.arguments import checked
from schemas.errors import UsageError
from schemas.outputs import replace_text, require_place, require_replaceable


def _identifier(name: str) -> str:
    return "_".join(name.split())


def rows_of(
    segments: Sequence[RecognisedSegment], recogniser: object, nbest: int | None, with_words: bool
) -> Iterator[dict[str, object]]:
    for start, end, text, words, lattice in segments:
        if nbest and lattice and isinstance(recogniser, WordTranscriber):
            weights = recogniser.recogniser.decoder.weights
            for rank, sentence in enumerate(lattice.n_best(weights, nbest), 1):
                score, text = round(sentence.score(weights), 2), " ".join(rejoined(sentence.words))
                yield {"start": start, "end": end, "rank": rank, "score": score, "text": text}
        else:
            timed = [dict(zip(("text", "start", "end"), word, strict=True)) for word in words]
            yield {"start": start, "end": end, "text": text, **({"words": timed} if with_words and words else {})}


@checked
def format_transcription(
    segments: Sequence[RecognisedSegment], name: str, kind: Literal["ctm", "srt", "textgrid"]
) -> str:
    """Write the recognised segments of the file called `name` as ctm, srt or textgrid."""
    words = [Interval(start, end, text) for segment in segments for text, start, end in segment.words]
    if kind == "ctm":
        return "".join(f"{_identifier(name)} 1 {start:.2f} {end - start:.2f} {text}\n" for start, end, text in words)
    sentences = [Interval(segment.start, segment.end, segment.text) for segment in segments]
    if kind == "srt":
        return srt_text(sentences)
    return textgrid_text({"sentence": sentences, "word": words}, max([0.001, *(segment.end for segment in segments)]))


def require_room_for_lattices(names: Sequence[str], folder: Path) -> None:
    """Refuse a folder in which the lattices of these files would replace each other's, or one that was edited."""
    if len(stems := {_identifier(name) for name in names}) < len(names):
        raise UsageError(f"{folder}: two files have one name, and so would their lattices. Give each its own folder.")
    require_place(folder / "lattice")
    require_replaceable(*(path for path in folder.glob("*.lat") if path.stem.rpartition("-")[0] in stems))


@checked
def write_lattices(segments: Sequence[RecognisedSegment], name: str, folder: Path) -> None:
    """Write each segment's lattice in HTK's format, named by the centisecond from which its times count."""
    for segment in segments:
        if segment.lattice:
            utterance = f"{_identifier(name)}-{round(100 * segment.start):07d}"
            replace_text(folder / f"{utterance}.lat", segment.lattice.as_slf(utterance))
