"""Where the sentences of the best reading end, and which of the transcript's words each of its words answers for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from annotation.alignment.junctions import INNER_PAUSE
from annotation.alignment.text import Slot, sentence_numbers
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import MOST_SKIPPED
from g2p.tokens import Break

FEWEST_WRITTEN, LEAST_WRITTEN = 4, 0.25  # with neither so many of the transcript's words nor this share, it is a draft
MOST_STRAYS = 2  # words
LONGEST_OPENING = 4  # restored words; more of them between two sentences may be a sentence of their own


def is_draft(written: int, words: int) -> bool:
    """Return whether a run of words owes so little to the transcript that it is the recogniser's own."""
    return written < min(FEWEST_WRITTEN, LEAST_WRITTEN * words)


def _pause_before(words: Sequence[ChosenWord], at: int) -> int:
    left, right = words[at - 1].aligned, words[at].aligned
    return right.start - left.end if left and right else 0


def _sentence_ends(words: Sequence[ChosenWord], slots: Sequence[Slot]) -> Iterator[int]:
    """Yield the words before which a sentence ends.

    Among the words that were restored between two of the transcript's sentences, that is at the recogniser's full
    stops and at the longest pause. Many such words are parted from both sentences, where a pause allows it.
    """
    written = [(at, word.source) for at, word in enumerate(words) if word.source is not None]
    for (first, left), (last, right) in pairwise([(-1, -2 * MOST_SKIPPED), *written, (len(words), -1)]):
        if 0 < right - left <= MOST_SKIPPED + 1 and all(slot.after != Break.SENTENCE for slot in slots[left:right]):
            continue
        places = range(max(first + 1, 1), min(last + 1, len(words)))
        stops = [at for at in places if any(r.slot.after == Break.SENTENCE for r in words[at - 1].recognised[-1:])]
        yield from stops
        if first >= 0 and last < len(words):
            yield max(places, key=lambda at: _pause_before(words, at))
        if len(places) > LONGEST_OPENING + 1 and len(stops) < 2:
            yield from (at for at in (places[0], places[-1]) if _pause_before(words, at) >= INNER_PAUSE)


def _written_for(word: ChosenWord) -> list[int]:
    """Return the transcript's slot that a word is, or those that it replaces one for one."""
    if (
        word.difference
        and word.difference.is_changed
        and len(word.difference.written) == len(word.difference.recognised) <= 2
    ):
        return [reading.source for reading in word.difference.written if reading.source is not None]
    return [] if word.source is None else [word.source]


def _share_out(sentence: Sequence[ChosenWord], slots: Sequence[Slot], sentence_of: Sequence[int]) -> None:
    """Say which of the transcript's slots each word of a sentence answers for, and give all its words a speaker."""
    written = sorted({at for word in sentence for at in _written_for(word)})
    if is_draft(len(written), len(sentence)):
        return
    numbers, speaker = {sentence_of[at] for at in written}, slots[written[0]].speaker
    for word in sentence:
        differences = (
            nearby for nearby in (*word.before, word.difference, *word.after) if nearby and nearby.is_changed
        )
        owned = [word.source, *(reading.source for difference in differences for reading in difference.written)]
        word.owns = sorted(at for at in owned if at is not None and sentence_of[at] in numbers)
        speaker = next((slots[at].speaker for at in _written_for(word)), speaker)
        word.slot = word.slot._replace(speaker=speaker)


def mark_sentences(words: Sequence[ChosenWord], slots: Sequence[Slot]) -> None:
    """Set the punctuation, the speaker and the owned slots of each word of the best reading."""
    ends, sentence_of = sorted({0, *_sentence_ends(words, slots), len(words)}), sentence_numbers(slots)
    for first, last in pairwise(ends):
        for word in words[first:last]:
            word.slot = word.slot._replace(after=min(word.slot.after, Break.CLAUSE))
        words[last - 1].slot = words[last - 1].slot._replace(after=Break.SENTENCE)
        if last < len(words):  # words that were dropped at a sentence's end lie before the next one's first
            words[last - 1].after = [*words[last - 1].after, *words[last].before]
        _share_out(words[first:last], slots, sentence_of)


def jumps_in(words: Sequence[ChosenWord]) -> Iterator[int]:
    """Yield the words that start a sentence with which the transcript does not go on. No segment may span them."""
    for at, (left, right) in enumerate(pairwise(words), 1):
        follows = right.owns[:1] == [slot + 1 for slot in left.owns[-1:]]
        if left.slot.after == Break.SENTENCE and left.owns and right.owns and not follows:
            yield at


def strays_in(words: Sequence[ChosenWord], slots: Sequence[Slot]) -> Iterator[int]:
    """Yield the words that the recogniser lacks and that are nearly all that is left of their sentence.

    A word from a line that nobody says is easily matched to a breath, or to the edge of a neighbouring sentence.
    """
    sentence_of = sentence_numbers(slots)
    written = Counter(sentence_of)
    found = Counter(sentence_of[at] for word in words for at in _written_for(word))
    for at, word in enumerate(words):
        if word.provenance == "kept" and word.source is not None:
            number = sentence_of[word.source]
            if found[number] <= MOST_STRAYS and 2 * found[number] < written[number]:
                yield at
