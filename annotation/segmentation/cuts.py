"""Where aligned words can be cut apart, and the doubt that a cut leaves beside missing text."""

from collections.abc import Container, Sequence

from annotation.acoustics.inventory import VOWELS
from annotation.alignment.junctions import INNER_PAUSE, LONGEST_GAP, SENTENCE_PAUSE
from annotation.alignment.result import Alignment
from annotation.confidence.alternatives import SHORT
from annotation.confidence.errors import ErrorProbabilities
from annotation.confidence.windows import HEAD, JOINED, TAIL
from g2p.tokens import Break
from schemas.clock import Span, frames

LEAD, TRAIL = frames(0.3), frames(0.4)  # of pause kept; a phone's spike lies near its start, so the end needs more
SILENT_PAUSE, SILENT_DROP = frames(0.16), 18.0  # a shorter pause will do where the level falls by so many dB
PASSAGE = 3  # this many skipped words, or stray phones, are a passage of their own and not a slip


def ends_sentence(alignment: Alignment, index: int) -> bool:
    """Return whether the text ends a sentence anywhere in the junction, or does not go on from where it was."""
    left, right = alignment.aligned[index - 1].slot, alignment.aligned[index].slot
    between = alignment.slots[left:right] if 0 < right - left <= PASSAGE else []
    return not between or any(slot.after == Break.SENTENCE for slot in between)


def pause_at(alignment: Alignment, index: int) -> int:
    junction = alignment.junctions[index]
    return min(junction.left_pause.length, junction.right_pause.length)


def left_share(pause: Span) -> int:
    return pause.length * TRAIL // (LEAD + TRAIL) if pause.length < 2 * TRAIL else pause.length // 2


def _is_silent(alignment: Alignment, index: int) -> bool:
    """Return whether the level falls far below that of both words, in the middle of the pause between them."""
    levels, pause = alignment.posteriors.levels, alignment.junctions[index].left_pause
    cut = pause.start + left_share(pause)
    words = min(levels[word.start : word.end].max() for word in alignment.aligned[index - 1 : index + 1])
    return bool(levels[max(cut - 1, 0) : cut + 1].max() < words - SILENT_DROP)


def _least_pause(alignment: Alignment, index: int) -> int:
    """Return the pause that a cut needs. A word with no vowel leans on the next, and is easily found in other noise."""
    if ends_sentence(alignment, index):
        return SENTENCE_PAUSE
    before = alignment.units[index - 1].tolist()
    if before and not any(unit in VOWELS for unit in before):
        return LONGEST_GAP
    return SILENT_PAUSE if _is_silent(alignment, index) else INNER_PAUSE


def fixed_runs(alignment: Alignment, fixed: Sequence[Span]) -> dict[Span, Span]:
    """Return the run of words in each span of frames that has any."""
    return {words: span for span in fixed if (words := alignment.words_in(span)).length}


def must_cut(alignment: Alignment, index: int) -> bool:
    junction, left, right = alignment.junctions[index], *(alignment.aligned[at].slot for at in (index - 1, index))
    other_speaker = alignment.slots[left].speaker != alignment.slots[right].speaker
    return other_speaker or junction.frames.length >= LONGEST_GAP or not 0 <= junction.skipped < PASSAGE


def possible_cuts(alignment: Alignment, fixed: Sequence[Span] = (), forced: Container[int] = ()) -> list[bool]:
    """Return whether each junction can be cut. `fixed` frames are cut at their edges, and nowhere inside."""
    cuts = [
        index in (0, len(alignment.aligned))
        or pause_at(alignment, index) >= _least_pause(alignment, index)
        or must_cut(alignment, index)
        or index in forced
        for index in range(len(alignment.junctions))
    ]
    for words in fixed_runs(alignment, fixed):
        cuts[words.start : words.end + 1] = [True, *[False] * (words.length - 1), True]
    return cuts


def _is_torn(alignment: Alignment, index: int) -> bool:
    """Return whether a cut here would part a first or last word from its sentence, with no punctuation there.

    If that word is short, or runs on into the neighbouring sentence, it may have been matched to some other sound.
    """
    if not 0 < index < len(alignment.aligned):
        return False
    left, right, slots = alignment.aligned[index - 1].slot, alignment.aligned[index].slot, alignment.slots

    def is_loose(word: int, outer: int) -> bool:
        runs_on = 0 < outer < len(alignment.aligned) and pause_at(alignment, outer) < SENTENCE_PAUSE
        return runs_on or len(alignment.units[word]) <= SHORT

    opens, closes = not left or slots[left - 1].after == Break.SENTENCE, slots[right].after == Break.SENTENCE
    is_alone = (opens and is_loose(index - 1, index - 1)) or (closes and is_loose(index, index + 1))
    return is_alone and right == left + 1 and slots[left].after == Break.NONE


def with_skips(error_probs: ErrorProbabilities, alignment: Alignment) -> ErrorProbabilities:
    """Doubt the words beside those of their sentence that were not found, which may have been mumbled.

    A whole passage missing where the text has no full stop does not, since such text shows no sentences.
    """
    gaps = error_probs.gaps.copy()
    for index, junction in enumerate(alignment.junctions):
        if _is_torn(alignment, index):
            gaps[index, [TAIL, HEAD]] = 1
        if junction.skipped <= 0:
            continue
        left = alignment.aligned[index - 1].slot if index else -1
        last = left + junction.skipped
        ends = [at for at in range(left, last + 1) if at < 0 or alignment.slots[at].after == Break.SENTENCE]
        if junction.skipped < PASSAGE:
            gaps[index, JOINED] = 1
        elif not ends:
            continue
        if left not in ends:
            gaps[index, TAIL] = 1
        if last not in ends:
            gaps[index, HEAD] = 1
    return ErrorProbabilities(error_probs.words, gaps)
