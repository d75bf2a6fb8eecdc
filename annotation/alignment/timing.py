"""Times of words and phones, from the frames at which the aligner placed their units."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from annotation.alignment.text import Slot
from annotation.alignment.viterbi import AlignedWord
from schemas.clock import Span, frame_seconds, frames
from schemas.records import Phone, Word

EARLIER = 2  # frames by which a phone starts before its spike, unless the spike before it is nearer
LAST_PHONE = frames(0.08)  # what a phone lasts after its spike when a pause follows
NO_PAUSE = frames(0.16)  # words closer than this have no pause between them


def _border(before: int, spike: int) -> int:
    return max(spike - EARLIER, (before + spike + 1) // 2)


def timed_words(
    slots: Sequence[Slot], run: Sequence[AlignedWord], edges: Span, confidences: Sequence[float]
) -> Iterator[tuple[int, Word]]:
    """Yield each spoken word of a run of aligned slots with its times, and the place of its slot in the run."""
    for index, aligned in enumerate(run):
        following = run[index + 1].start if index + 1 < len(run) else edges.end + NO_PAUSE + EARLIER
        spikes = [int(run[index - 1].starts[-1]) if index else -NO_PAUSE, *aligned.starts.tolist()]
        marks = [max(edges.start, _border(before, spike)) for before, spike in pairwise(spikes)]
        runs_on = following - aligned.end < NO_PAUSE
        end = _border(spikes[-1], following) if runs_on else min(aligned.end + LAST_PHONE, edges.end)
        said = slots[aligned.slot].choices[aligned.choice].words
        if len(marks) < sum(sum(word.sizes) for word in said) or not all(word.phones for word in said):
            step = (end - marks[0]) / len(said)  # a word without phones: the slot's time is shared out
            for at, word in enumerate(said):
                start, stop = (frame_seconds(round(marks[0] + step * n)) for n in (at, at + 1))
                yield index, Word(word.word, start, stop, 0.0, ())
            continue
        times, at = [frame_seconds(mark) for mark in (*marks, end)], 0
        for word in said:
            phones = []
            for symbol, size in zip(word.phones, word.sizes, strict=True):
                phones.append(Phone(symbol, times[at], times[at + size]))
                at += size
            yield (index, Word(word.word, phones[0].start, phones[-1].end, confidences[index], tuple(phones)))
