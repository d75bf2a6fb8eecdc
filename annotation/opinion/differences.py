"""Where two readings of the same audio differ, in pieces as small as can be decided on their own."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product, zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from schemas.clock import Span

MOST_JOINED = 9  # words that one written form may stand for, as a year in digits does
_FOLDED = str.maketrans("âîû", "aiu", " '")  # the circumflex and the apostrophe are written at will


class Spelled(NamedTuple):
    """A word of a reading, or a written form that is read as several."""

    spellings: Sequence[str]  # the letters of each way to read it, the likeliest first
    ends_sentence: bool = False


class Pair(NamedTuple):
    """Words of the transcript, and those that the recogniser has in their place. Either span may be empty."""

    written: Span
    recognised: Span
    agrees: bool = False


def letters(text: str) -> str:
    """Return normalised text without what two right spellings of it may differ in."""
    return text.translate(_FOLDED)


def _spellings(words: Sequence[Spelled]) -> Sequence[str]:
    return words[0].spellings if len(words) == 1 else ["".join(word.spellings[0] for word in words)]


def _match(written: Sequence[Spelled], recognised: Sequence[Spelled]) -> tuple[int, bool]:
    """Return a score that is positive if more than half of the letters match, and whether all do."""
    left, right = _spellings(written), _spellings(recognised)
    if shared := set(left) & set(right):
        return max(map(len, shared)) + 1, True
    words = written[:-1], recognised[:-1]
    if len(written) + len(recognised) > 3 or any(word.ends_sentence for side in words for word in side):
        return 0, False
    return max(len(left[0]), len(right[0])) - 2 * Levenshtein.distance(left[0], right[0]), False


def _similar(written: Sequence[Spelled], recognised: Sequence[Spelled], left: Span, right: Span) -> list[Pair]:
    """Return the words of two spans that are spelled alike, in order, by dynamic programming."""
    steps = [(1, 1), *(step for size in range(2, MOST_JOINED + 1) for step in ((1, size), (size, 1)))]
    best: dict[tuple[int, int], tuple[int, tuple[Pair, ...]]] = {}
    for row, column in product(range(left.start, left.end + 1), range(right.start, right.end + 1)):
        options = [best.get(cell, (0, ())) for cell in ((row - 1, column), (row, column - 1))]
        for down, across in steps:
            if before := best.get((row - down, column - across)):
                score, agrees = _match(written[row - down : row], recognised[column - across : column])
                if score > 0:
                    pair = Pair(Span(row - down, row), Span(column - across, column), agrees)
                    options.append((before[0] + score, (*before[1], pair)))
        best[row, column] = max(options, key=lambda option: option[0])
    return list(best[left.end, right.end][1])


def _by_sentence(words: Sequence[Spelled], span: Span) -> list[Span]:
    """Split a span into the end of a sentence, whole sentences, and the start of one. The outer two may be empty."""
    ends = [at for at in range(span.start, span.end + 1) if not at or at == len(words) or words[at - 1].ends_sentence]
    return [Span(*pair) for pair in pairwise([span.start, *ends, span.end])]


def _at_an_end(span: Span, others: Sequence[Span]) -> list[Span]:
    start, end = Span(span.start, span.start), Span(span.end, span.end)
    return [span, end] if others[0].length > others[-1].length else [start, span]


def _unlike(written: Sequence[Spelled], recognised: Sequence[Spelled], left: Span, right: Span) -> Iterator[Pair]:
    """Pair words that have nothing in common, without joining what belongs to two sentences."""
    lefts, rights = _by_sentence(written, left), _by_sentence(recognised, right)
    if len(lefts) == len(rights) == 1:
        yield Pair(left, right)
        return
    if len(lefts) == 1:  # what lies within one sentence goes with the longer of the other reading's outer parts
        lefts = _at_an_end(left, rights)
    elif len(rights) == 1:
        rights = _at_an_end(right, lefts)
    nothing = Span(lefts[-1].start, lefts[-1].start), Span(rights[-1].start, rights[-1].start)
    for one, other in zip_longest(lefts[:-1], rights[:-1]):
        yield Pair(one or nothing[0], other or nothing[1])
    yield Pair(lefts[-1], rights[-1])


def paired(written: Sequence[Spelled], recognised: Sequence[Spelled]) -> list[Pair]:
    """Return pairs that cover both readings in order."""
    anchors, done = list[Pair](), (0, 0)
    for block in Indel.editops(
        *([word.spellings[0] for word in side] for side in (written, recognised))
    ).as_matching_blocks():
        anchors += _similar(written, recognised, Span(done[0], block.a), Span(done[1], block.b))
        done = block.a + block.size, block.b + block.size
        anchors += [
            Pair(Span(a, a + 1), Span(b, b + 1), True)
            for a, b in zip(range(block.a, done[0]), range(block.b, done[1]), strict=True)
        ]
    pairs, done = list[Pair](), (0, 0)
    for anchor in [*anchors, Pair(Span(len(written), len(written)), Span(len(recognised), len(recognised)))]:
        between = Span(done[0], anchor.written.start), Span(done[1], anchor.recognised.start)
        pairs += [*_unlike(written, recognised, *between), anchor]
        done = anchor.written.end, anchor.recognised.end
    return [pair for pair in pairs if pair.written.length or pair.recognised.length]
