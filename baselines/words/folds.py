"""Which clips are held out for testing, and which of the others are learned from."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from annotation.audio.arrays import Ints, Mask
from baselines.words.options import Clip, Testing
from schemas.errors import UsageError

_OR_RANDOM = "or pass --split random, which puts one voice on both sides"


def _ranks(labels: Sequence[str], rng: np.random.Generator) -> Ints:
    """Return each clip's place among those of its word, in a random order."""
    ranks, counts = np.zeros(len(labels), np.int32), dict.fromkeys(labels, 0)
    for at in rng.permutation(len(labels)):
        ranks[at] = counts[labels[at]]
        counts[labels[at]] += 1
    return ranks


def at_most(clips: Sequence[Clip], members: Ints, count: int, seed: int) -> Ints:
    """Take so many of the `members` for each word, or all of them for 0."""
    return members[_ranks([clips[at].label for at in members], np.random.default_rng(seed)) < (count or len(members))]


def dealt(clips: Sequence[Clip], count: int, by_speaker: bool, seed: int) -> Ints:
    """Return each clip's fold."""
    rng = np.random.default_rng(seed)
    if not by_speaker:
        return np.asarray(_ranks([clip.label for clip in clips], rng) % count, np.int32)
    speakers = np.unique([clip.speaker or "" for clip in clips], return_inverse=True)[1]
    return np.asarray(rng.permutation(speakers.max() + 1)[speakers] % count, np.int32)


def _speakers(clips: Sequence[Clip]) -> list[str]:
    if nameless := [clip for clip in clips if not clip.speaker]:
        raise UsageError(
            f"{nameless[0].audio}: its speaker is not known. Name clips SPEAKER_TAKE, give a --speaker-pattern or a "
            f"speaker column, {_OR_RANDOM}."
        )
    speakers = sorted({clip.speaker or "" for clip in clips})
    if len(speakers) < 2:
        raise UsageError(f"All the clips are by {speakers[0]}, so no speaker can be left out. Add one, {_OR_RANDOM}.")
    if len({(clip.speaker, clip.label) for clip in clips}) == len(speakers):
        raise UsageError(
            f"Each speaker, such as {speakers[0]}, says one word only, so the names seem not to be SPEAKER_TAKE. "
            f"Give a --speaker-pattern, {_OR_RANDOM}."
        )
    return speakers


def held_out(clips: Sequence[Clip], testing: Testing, seed: int) -> list[Mask]:
    """Return the test clips of each fold."""
    if testing.test_speakers and (testing.folds or testing.split == "random"):
        raise UsageError("--test-speakers goes with neither --folds nor --split random.")
    by_speaker = testing.split != "random"
    speakers, names = _speakers(clips) if by_speaker else [], np.array([clip.speaker or "" for clip in clips])
    if testing.test_speakers:
        if strangers := set(testing.test_speakers) - set(speakers):
            raise UsageError(f"--test-speakers: no clip is by {min(strangers)}. There are {', '.join(speakers[:30])}.")
        tests = [np.isin(names, testing.test_speakers)]
    elif testing.folds:
        folds = dealt(clips, testing.folds, by_speaker, seed)
        if folds.max() + 1 < testing.folds:
            raise UsageError(
                f"--folds {testing.folds}: there are {'speakers' if by_speaker else 'clips'} for {folds.max() + 1}."
            )
        tests = [folds == fold for fold in range(testing.folds)]
    elif by_speaker:  # in random order, those who would not overfill it come first
        wanted, order = testing.test_size * len(clips), np.random.default_rng(seed).permutation(speakers).tolist()
        sizes = dict(zip(*np.unique(names, return_counts=True), strict=True))
        order.sort(key=lambda speaker: max(sizes[speaker], wanted))
        misses = np.abs(np.cumsum([sizes[speaker] for speaker in order[:-1]]) - wanted)
        tests = [np.isin(names, order[: misses.argmin() + 1])]
    else:
        _, words, counts = np.unique([clip.label for clip in clips], return_inverse=True, return_counts=True)
        wanted_of_word = np.minimum(np.ceil(testing.test_size * counts), counts - 1)
        tests = [dealt(clips, len(clips), False, seed) < wanted_of_word[words]]
    for test in tests:
        if not test.any() or len({clip.label for clip in compress(clips, ~test)}) < 2:
            raise UsageError("Too few clips: two words or more must be left to learn from, and something to test on.")
    return tests
