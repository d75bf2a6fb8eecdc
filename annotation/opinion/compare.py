"""Scoring both readings of each place where a recogniser and the transcript differ."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from annotation.acoustics.ctc_path import best_path, ctc_log_likelihood
from annotation.alignment.result import Alignment
from annotation.alignment.text import AlignmentText, Slot, prepare_text
from annotation.alignment.viterbi import AlignedWord, align_excerpt
from annotation.opinion.differences import Pair, Spelled, letters, paired
from annotation.opinion.excerpts import Excerpt
from annotation.recognisers.hypothesis import Hypothesis
from annotation.transcripts.cues import Cue, Transcript
from g2p.definition import Language
from g2p.tokens import Break
from schemas.clock import Span

MOST_SKIPPED = 12  # a longer run of words that the aligner did not find is not a rewording, but text that nobody says
MOST_SCORED = 8  # recognised words; a longer run is not scored by the recogniser, which would only be sure of it
LARGEST_MARGIN = 40.0
CONTEXT = 2  # words on each side that the phone head scores with a reading
_PUNCTUATION = re.compile(r"^\W+|\W+$")


class ChoiceFeatures(NamedTuple):
    """The evidence on one difference. A margin is the log-probability by which the recogniser's reading wins."""

    recogniser_margin: float
    phone_margin: float
    relative_phone_margin: float  # over the phone head's misfit near here
    joint_recogniser_margin: float  # together with the differences that adjoin it
    joint_phone_margin: float
    recognised_shortfall: float  # of the recogniser's reading beside greedy decoding
    written_shortfall: float
    doubt: float  # the logarithm of the recogniser's cost for its own words
    recognised_lacking: float  # whether the language lacks one of the recogniser's words
    written_lacking: float
    written_name: float
    unit_edits: float  # between the two pronunciations
    is_omission: float  # the transcript has nothing here
    is_addition: float  # the recogniser has nothing here
    is_other_ending: float
    extra_units: float  # that the recogniser's reading has
    is_whisper: float = 0.0  # these two are the same throughout a recording, as in Reliability
    disagreement: float = 0.0


class Reading(NamedTuple):
    """A slot as one of the two readings has it."""

    slot: Slot
    choice: int
    source: int | None  # its index in the transcript, if it is from there

    @property
    def units(self) -> tuple[int, ...]:
        return self.slot.choices[self.choice].units

    @property
    def words(self) -> list[str]:
        return [said.word for said in self.slot.choices[self.choice].words]

    def spelled(self) -> Spelled:
        others = ("".join(said.word for said in choice.words) for choice in self.slot.choices)
        spellings = dict.fromkeys(map(letters, ["".join(self.words), *others]))
        return Spelled(list(spellings), self.slot.after == Break.SENTENCE)


class Comparison(NamedTuple):
    """Both readings of an excerpt. Frames count from the start of the excerpt."""

    excerpt: Excerpt
    written: list[Reading]
    recognised: list[Reading]
    aligned: list[AlignedWord]  # each recognised slot
    doubts: list[float]  # of each recognised slot
    pairs: list[Pair]
    features: dict[Pair, ChoiceFeatures]  # of each pair that differs, if both its readings can be pronounced


def _doubt(log_probability: float) -> float:
    return math.log(0.002 - min(log_probability, 0.0))


def _unfound(alignment: Alignment, slot: int, step: int) -> list[int]:
    """Return the slots that the aligner found nowhere and that go with a aligned one, before or after it.

    Those after the last full stop go with the next word, and all others with the word before them. Of a long run, only
    the words of the aligned one's own sentence are tried.
    """
    run, beyond = list[int](), slot + step
    while 0 <= beyond < len(alignment.slots) and beyond not in alignment.found and len(run) <= MOST_SKIPPED:
        run.append(beyond)
        beyond += step
    lefts = [slot, *run] if step > 0 else [*run, beyond]  # the slot to the left of each junction
    ends = [count for count, at in enumerate(lefts) if at < 0 or alignment.slots[at].after == Break.SENTENCE]
    if beyond < 0 and len(run) <= MOST_SKIPPED:  # no word comes before them
        return run
    if not ends:
        return run if step > 0 and len(run) <= MOST_SKIPPED else []
    return run[: ends[-1] if step > 0 and len(run) <= MOST_SKIPPED else ends[0]]


def written_in(excerpt: Excerpt, alignment: Alignment) -> list[Reading]:
    """Return the transcript's words that were placed in an excerpt, with those near them that were not found."""
    return [
        Reading(alignment.slots[slot], word.choice * (slot == word.slot), slot)
        for span in excerpt.spans
        for word in alignment.aligned[alignment.words_in(span).slice]
        for slot in (*reversed(_unfound(alignment, word.slot, -1)), word.slot, *_unfound(alignment, word.slot, 1))
    ]


def as_written(readings: Sequence[Reading], reference: AlignmentText) -> str:
    return reference.written([reading.source for reading in readings if reading.source is not None])


class _Scorer:
    """A scorer of the transcript's words in the place of the recogniser's, with the rest as context."""

    def __init__(
        self,
        found: Comparison,
        hypothesis: Hypothesis,
        reference: AlignmentText,
        alignment: Alignment,
        language: Language,
    ) -> None:
        self.found = found
        self.hypothesis = hypothesis
        self.reference = reference
        self.alignment = alignment
        self.language = language
        self.log_probs = alignment.posteriors.log_probs[found.excerpt.frames]

    def _wordings(self, readings: Sequence[Reading], before: str, replaced: str) -> Iterator[str]:
        """Yield the transcript's words in the case and punctuation that the recogniser is likeliest to give them."""
        written = as_written(readings, self.reference)
        bare = _PUNCTUATION.sub("", written)
        closing = replaced[len(replaced.rstrip(".,;:!?")) :]
        if written.isupper() or any(map(str.isdigit, written)):
            bare = " ".join(word for reading in readings for word in reading.words)
        opens = not before or before[-1] in ".!?"
        yield (bare[:1].upper() + bare[1:] if opens else bare) + closing
        if bare and not written.isupper():
            yield written
            if not opens and not readings[0].slot.is_name:
                yield self.language.lower(bare[:1]) + bare[1:] + closing

    def recogniser_margin(self, pair: Pair) -> float:
        """Score the best wording, which may change the punctuation before it and the case of the next word."""
        if max(pair.recognised.length, pair.written.length) > MOST_SCORED:
            return LARGEST_MARGIN
        text, slots = self.hypothesis.text, [reading.slot for reading in self.found.recognised]
        replaced, written = slots[pair.recognised.slice], self.found.written[pair.written.slice]
        previous = slots[pair.recognised.start - 1].end if pair.recognised.start else 0
        start, end = (replaced[0].start, replaced[-1].end) if replaced else (previous, previous)
        lead, before = max(len(text[:start].rstrip(" .,;:!?")), 0), text[:start].rstrip()
        rest = len(text) - len(text[end:].lstrip())
        joint, initial = text[lead:start].strip(), text[rest : rest + 1]
        texts = []
        for wording in self._wordings(written, before, text[start:end]):
            marks = "" if wording and not wording[0].isalnum() else joint
            texts.append(f"{marks} {wording} {initial}" if wording[:1].isalnum() else f"{wording or marks} {initial}")
        if not written and replaced and replaced[0].is_capital and initial:
            texts.append(f"{joint} {initial.upper()}")
        elif written and not replaced:
            bare = _PUNCTUATION.sub("", as_written(written, self.reference))
            texts += [f"{joint} {bare} {self.language.lower(initial)}", f" {bare}{joint} {initial}"]
        margin = self.hypothesis.margin(Span(lead, rest + len(initial)), texts)
        return float(np.clip(margin, -LARGEST_MARGIN, LARGEST_MARGIN))

    def frames_of(self, pair: Pair) -> Span:
        """Return the frames of a pair and of its context."""
        aligned, (first, last) = self.found.aligned, pair.recognised
        return Span(
            aligned[first - CONTEXT].start if first >= CONTEXT else 0,
            aligned[last + CONTEXT - 1].end if last + CONTEXT <= len(aligned) else len(self.log_probs),
        )

    def shortfalls(self, pair: Pair) -> tuple[float, float]:
        """Return by how much the written and the recognised reading fall short of greedy decoding."""
        found, (first, last), log_probs = self.found, pair.recognised, self.log_probs[self.frames_of(pair).slice]
        before, after = found.recognised[max(first - CONTEXT, 0) : first], found.recognised[last : last + CONTEXT]
        probs = np.exp(log_probs)
        free = ctc_log_likelihood(probs, best_path(log_probs)[0])
        sides = found.written[pair.written.slice], found.recognised[pair.recognised.slice]
        strings = ([unit for word in (*before, *side, *after) for unit in word.units] for side in sides)
        written, recognised = (free - ctc_log_likelihood(probs, np.array(units, np.int32)) for units in strings)
        return written, recognised

    def features(self, run: Sequence[Pair]) -> Iterator[tuple[Pair, ChoiceFeatures]]:
        """Yield the features of each of a run of adjoining differences."""
        found = self.found
        joint = Pair(
            Span(run[0].written.start, run[-1].written.end), Span(run[0].recognised.start, run[-1].recognised.end)
        )
        scored = {pair: (self.recogniser_margin(pair), *self.shortfalls(pair)) for pair in dict.fromkeys([*run, joint])}
        for pair in run:
            written, recognised = found.written[pair.written.slice], found.recognised[pair.recognised.slice]
            if not all(reading.units for reading in (*written, *recognised)):
                continue
            margin, written_shortfall, recognised_shortfall = scored[pair]
            units = [[unit for reading in side for unit in reading.units] for side in (written, recognised)]
            words = [[word for reading in side for word in reading.words] for side in (written, recognised)]
            spellings = [letters("".join(side_words)) for side_words in words]
            stem, shortest = Prefix.similarity(*spellings), min(map(len, spellings))
            shares_stem = len(written) == len(recognised) == 1 and stem >= max(3, shortest - 3)
            is_ending = shares_stem and spellings[0][-2:] != spellings[1][-2:]
            frames = self.frames_of(pair)
            misfit = self.alignment.misfit_near(int(found.excerpt.frames[(frames.start + frames.end - 1) // 2]))
            phone_margin = written_shortfall - recognised_shortfall
            yield (
                pair,
                ChoiceFeatures(
                    recogniser_margin=margin / 4,
                    phone_margin=phone_margin / 4,
                    relative_phone_margin=phone_margin / (8 * misfit + 1),
                    joint_recogniser_margin=scored[joint][0] / 4,
                    joint_phone_margin=(scored[joint][1] - scored[joint][2]) / 4,
                    recognised_shortfall=recognised_shortfall / 8,
                    written_shortfall=written_shortfall / 8,
                    doubt=max(found.doubts[pair.recognised.slice], default=0.0) / 3,
                    recognised_lacking=any(map(self.language.lacks, words[1])),
                    written_lacking=any(map(self.language.lacks, words[0])),
                    written_name=any(reading.slot.is_name for reading in written),
                    unit_edits=Levenshtein.distance(*units),
                    is_omission=not written,
                    is_addition=not recognised,
                    is_other_ending=is_ending,
                    extra_units=len(units[1]) - len(units[0]),
                ),
            )


def compare(
    excerpt: Excerpt, hypothesis: Hypothesis, reference: AlignmentText, alignment: Alignment, language: Language
) -> Comparison:
    """Pair a hypothesis of an excerpt with the transcript's words there, and score the differences."""
    slots = prepare_text(Transcript([Cue(hypothesis.text)]), language).slots
    aligned = align_excerpt(
        alignment.posteriors.log_probs[excerpt.frames], alignment.posteriors.speech[excerpt.frames], slots
    )
    written = written_in(excerpt, alignment)
    recognised = [Reading(slots[word.slot], word.choice, None) for word in aligned]
    certainties = [hypothesis.certainty(Span(reading.slot.start, reading.slot.end)) for reading in recognised]
    pairs = paired(*([reading.spelled() for reading in side] for side in (written, recognised)))
    found = Comparison(excerpt, written, recognised, aligned, list(map(_doubt, certainties)), pairs, {})
    scorer = _Scorer(found, hypothesis, reference, alignment, language)
    for agrees, run in groupby(pairs, lambda pair: pair.agrees):
        found.features.update(() if agrees else scorer.features(list(run)))
    return found
