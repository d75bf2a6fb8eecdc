"""The verifier's examples: a build's own features on reworded programmes, labelled by what was really said."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotation.acoustics.encoding import encode
from annotation.acoustics.kinds import BUILTIN
from annotation.acoustics.model import AcousticModel, load_model
from annotation.acoustics.posteriors import FramePosteriors, phone_log_probs
from annotation.acoustics.vad import silero
from annotation.alignment.result import Alignment
from annotation.alignment.text import Slot, prepare_text
from annotation.alignment.viterbi import AlignedWord, align
from annotation.confidence.errors import error_probabilities
from annotation.confidence.features import extract_features
from annotation.confidence.windows import HEAD, JOINED, TAIL, gap_questions
from annotation.networks.device import choose_device
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import Comparison, Reading, compare
from annotation.opinion.differences import paired
from annotation.opinion.errors import disputed_gaps, opinion_features
from annotation.opinion.excerpts import excerpts_of
from annotation.opinion.revise import Reliability, alignment_for, best_reading, reliability_of
from annotation.recognisers.catalogue import load_recogniser
from annotation.recognisers.hypothesis import Recogniser
from annotation.segmentation.cuts import possible_cuts
from annotation.tagging.events import frame_posteriors
from annotation.transcripts.cues import Cue, Transcript
from g2p.tokens import Break
from recipes.material import Clip
from recipes.programmes import programme_of, training_language
from recipes.rewording import Reworder
from recipes.scenes import Sounds
from schemas.clock import Span

Rows = list[tuple[NamedTuple, bool]]
REWORDINGS = 5  # of each programme


class Truth(NamedTuple):
    """The words that are said, and the frames of each."""

    readings: list[Reading]
    aligned: list[AlignedWord]


class SimulatedBuild(NamedTuple):
    """One programme as one acoustic model hears it, with several transcripts."""

    language: str
    posteriors: FramePosteriors
    truth: Truth
    transcripts: list[tuple[list[Slot], list[AlignedWord]]]
    family: str  # of the recogniser, if one heard it
    comparisons: list[list[Comparison]]  # for each transcript


@cache
def _model(name: str | None) -> AcousticModel:
    return load_model(name, choose_device())


@lru_cache(maxsize=3)
def _recogniser(name: str, code: str) -> Recogniser:
    return load_recogniser(name, training_language(code), choose_device())


def simulate_builds(
    clips: Sequence[Clip], sentences: Sequence[str], sounds: Sounds, recogniser: str | None, seed: int
) -> list[SimulatedBuild]:
    """Mix the clips of one language, and hear them with each acoustic model and, if one is named, a recogniser."""
    rng = np.random.default_rng(seed)
    audio, meant, spoken, language = programme_of(clips, sounds, _model(None), rng)
    reword, speech, truth = (
        Reworder(sentences, language),
        silero(audio),
        prepare_text(Transcript([Cue(spoken)]), language),
    )
    texts = (" ".join(reword(sentence, rng) for sentence in meant) for _ in range(REWORDINGS))
    references, found = [prepare_text(Transcript([Cue(text)]), language) for text in texts], []
    for name, count in ((BUILTIN, 1), (None, REWORDINGS)):
        encoded = encode(audio, speech, model := _model(name))
        posteriors = frame_posteriors(
            encoded,
            phone_log_probs(encoded, [model.phones], np.zeros(len(speech), np.int32), truth.units(), model.device),
        )
        said = align(posteriors.log_probs, posteriors.speech, truth.slots, every_word=True)
        transcripts = [
            (reference.slots, align(posteriors.log_probs, posteriors.speech, reference.slots))
            for reference in references[:count]
        ]
        readings = [Reading(truth.slots[word.slot], word.choice, word.slot) for word in said]
        found.append(
            SimulatedBuild(language.code, posteriors, Truth(readings, said), transcripts, "", [[] for _ in transcripts])
        )
    if recogniser:
        large, last = _recogniser(recogniser, language.code), found[-1]
        alignment = [Alignment(last.posteriors, *transcript) for transcript in last.transcripts]
        pauses = [
            word.end + (other.start - word.end) // 2
            for word, other in pairwise(said)
            if truth.slots[word.slot].after == Break.SENTENCE
        ]
        spans = [(Span(*pair), True) for pair in zip([0, *pauses], [*pauses, len(speech)], strict=True)]
        for excerpt in excerpts_of(spans, encoded.quiet, large.window):
            expected = truth.written([word.slot for word in said if excerpt.holds(word.middle)])
            hypothesis = large(excerpt.wave(audio), expected)
            for made, reference, judged in zip(last.comparisons, references, alignment, strict=True):
                made.append(compare(excerpt, hypothesis, reference, judged, language))
        found[-1] = last._replace(family=large.family)
    return found


class Faults(NamedTuple):
    wrong: set[int]  # words
    missing: dict[int, list[int]]  # the middle frame of each word that is missing before a word


def _faults(readings: Sequence[Reading], truth: Truth) -> Faults:
    found = Faults(set(), defaultdict(list))
    for pair in paired(*([reading.spelled() for reading in side] for side in (readings, truth.readings))):
        if not pair.agrees:
            found.wrong.update(range(*pair.written))
            if not pair.written.length:
                found.missing[pair.written.start] += [word.middle for word in truth.aligned[pair.recognised.slice]]
    return found


def _timed_faults(alignment: Alignment, truth: Truth) -> Faults:
    """Place each missing word by its time. The text cannot tell which of two copies of a word the aligner has taken.

    A word that has been stretched over a missing one is itself wrong.
    """
    readings = [Reading(alignment.slots[word.slot], word.choice, None) for word in alignment.aligned]
    (wrong, by_text), aligned, missing = _faults(readings, truth), alignment.aligned, defaultdict(list)
    middles = [word.middle for word in truth.aligned]
    for index, frames in by_text.items():
        for frame in frames:
            over = next(
                (
                    at
                    for at in range(max(index - 1, 0), min(index + 1, len(aligned)))
                    if aligned[at].start <= frame < aligned[at].end
                ),
                None,
            )
            if over is None:
                missing[min(max(bisect_left(aligned, frame, key=lambda word: word.end), index - 1), index + 1)].append(
                    frame
                )
                continue
            neighbour = middles[
                min(max(bisect_left(middles, frame) + (1 if over == index else -1), 0), len(middles) - 1)
            ]
            if aligned[over].start <= neighbour < aligned[over].end:
                wrong.add(over)
            else:
                missing[over + (over == index)].append(neighbour)
    return Faults(wrong, missing)


def _labels(alignment: Alignment, truth: Truth) -> tuple[dict[int, bool], dict[tuple[int, int], bool]]:
    """Label words and gaps. Those right beside a fault are left out: they may look wrong, and no harm comes of it."""
    wrong, missing = _timed_faults(alignment, truth)
    skips = {index for index, junction in enumerate(alignment.junctions) if junction.skipped}
    words = {
        index: index in wrong
        for index in range(len(alignment.aligned))
        if len(alignment.units[index])
        and (index in wrong or not ({index - 1, index + 1} & wrong or {index, index + 1} & {*missing}))
    }
    gaps = {}
    for index, side in gap_questions(alignment, possible_cuts(alignment)):
        junction, frames = alignment.junctions[index], missing.get(index, [])
        if index in skips or {index - 1, index} & wrong or (not frames and {index - 1, index + 1} & {*missing}):
            continue
        inside = {
            JOINED: frames,
            TAIL: [f for f in frames if 2 * f < sum(junction.left_pause)],
            HEAD: [f for f in frames if 2 * f > sum(junction.right_pause)],
        }
        gaps[index, side] = bool(inside[side])
    return words, gaps


def phone_rows(build: SimulatedBuild) -> dict[str, Rows]:
    rows: dict[str, Rows] = defaultdict(list)
    for transcript in build.transcripts:
        words, gaps = _labels(alignment := Alignment(build.posteriors, *transcript), build.truth)
        features = extract_features(alignment, possible_cuts(alignment))
        rows["word"] += [(features.words[index], fault) for index, fault in words.items()]
        rows["gap"] += [(features.gaps[gap], fault) for gap, fault in gaps.items()]
    return rows


def _compared(build: SimulatedBuild) -> Iterator[tuple[Alignment, list[Comparison], Reliability]]:
    """Yield each transcript that was compared with a recogniser's."""
    for transcript, comparisons in zip(build.transcripts, build.comparisons, strict=True):
        if comparisons:
            alignment = Alignment(build.posteriors, *transcript)
            yield (
                alignment,
                comparisons,
                reliability_of(
                    alignment, error_probabilities(extract_features(alignment)).words, comparisons, build.family
                ),
            )


def choice_rows(build: SimulatedBuild) -> dict[str, Rows]:
    """Label each difference at which exactly one of the readings is right, by whether that is the recogniser's."""
    rows: Rows = []
    for found, reliability in ((found, how) for _, comparisons, how in _compared(build) for found in comparisons):
        said = [at for at, word in enumerate(build.truth.aligned) if found.excerpt.holds(word.middle)]
        truth = Truth([build.truth.readings[at] for at in said], [build.truth.aligned[at] for at in said])
        faults = _faults(found.written, truth), _faults(found.recognised, truth)
        for pair, features in found.features.items():
            written, recognised = (
                not (
                    wrong & set(range(*span))
                    or (not span.length and span.start in missing)
                    or missing.keys() & range(span.start + 1, span.end)
                )
                for (wrong, missing), span in zip(faults, pair[:2], strict=True)
            )
            rows += [(features._replace(**reliability._asdict()), recognised)] * (written != recognised)
    return {"choice": rows}


def _loser_is_right(words: Sequence[ChosenWord], index: int, said: str) -> bool:
    """Return whether the reading that lost to a word is said, between the letters of the words beside it."""
    if not (difference := words[index].difference):
        return False
    members = [
        at for at in range(max(index - 20, 0), min(index + 20, len(words))) if words[at].difference is difference
    ]
    before, after = (
        [Reading(word.slot, 0, None) for word in part]
        for part in (words[max(members[0] - 1, 0) : members[0]], words[members[-1] + 1 : members[-1] + 2])
    )
    loser = difference.written if difference.is_changed else difference.recognised
    return "".join(reading.spelled().spellings[0] for reading in (*before, *loser, *after)) in said


def opinion_rows(build: SimulatedBuild) -> dict[str, Rows]:
    """Label the faults of the best reading. A wrong choice is not among them: its own classifier answers for that."""
    rows: dict[str, Rows] = defaultdict(list)
    for written, comparisons, reliability in _compared(build):
        chosen = best_reading(written, comparisons, reliability, 1.0)
        alignment, aligned = alignment_for(chosen, build.posteriors), [word for word in chosen if word.aligned]
        features, (words, gaps) = (
            extract_features(alignment, possible_cuts(alignment)),
            _labels(alignment, build.truth),
        )
        asked = opinion_features(
            aligned, alignment, features, error_probabilities(features), reliability, training_language(build.language)
        )
        said = "".join(reading.spelled().spellings[0] for reading in build.truth.readings)
        for index in words.keys() & asked.words.keys():
            if not (words[index] and _loser_is_right(aligned, index, said)):
                rows["opinion-word"].append((asked.words[index], words[index]))
        contested = {(index, side) for index, side, _ in disputed_gaps(aligned, alignment)}
        rows["opinion-gap"] += [(asked.gaps[at], gaps[at]) for at in gaps.keys() & asked.gaps.keys() - contested]
    return rows
