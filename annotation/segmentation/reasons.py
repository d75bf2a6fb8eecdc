"""Putting a doubt into words: which word, what was heard there, and what the text should perhaps say."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from annotation.acoustics.inventory import UNITS, units_of
from annotation.alignment.result import NO_UNITS
from annotation.audio.arrays import Ints
from annotation.confidence.alternatives import score_between
from annotation.confidence.windows import JOINED, SIDES, Window, gap_window, word_window
from annotation.opinion.chosen import Difference
from annotation.opinion.errors import disputed_gaps
from annotation.segmentation.verification import VerifiedText
from g2p.definition import Language
from schemas.clock import Span

CANDIDATES = 20  # the transcript's words that are nearest to what was heard, and are tried in its place
CLEARLY_BETTER = 6.0  # log-likelihood by which a correction must beat the text
NEARLY_AS_HEARD = 0.6  # and may fall short, for each of its phones, of what was heard


Correction = tuple[int, int, str]  # these aligned words, from and up to, should be this text


class Doubt(NamedTuple):
    reason: str
    word: int  # the aligned word that it marks
    heard: str
    correction: Correction | None = None


def describe(difference: Difference) -> str:
    """Say how the two readings differ at one place."""
    written, recognised = (
        " ".join(word for reading in side for word in reading.words)
        for side in (difference.written, difference.recognised)
    )
    if written and recognised:
        return f"“{recognised}” was heard where the transcript has “{written}”"
    return f"“{written}” was not heard" if written else f"“{recognised}” was heard, which the transcript lacks"


class Explainer:
    def __init__(self, verified: VerifiedText, language: Language) -> None:
        self.verified, self.alignment = verified, verified.alignment
        plainest_last = sorted(language.phones.items(), key=lambda pair: -len(pair[0]) - (pair[1] not in UNITS))
        self.symbols = {units_of(ipa): phone for phone, ipa in plainest_last}

    @cached_property
    def _vocabulary(self) -> tuple[list[tuple[int, ...]], list[str]]:
        choices = (choice for slot in self.alignment.slots for choice in slot.choices)
        found = {choice.units: choice.words[0].word for choice in choices if choice.units and len(choice.words) == 1}
        return list(found), list(found.values())

    def spelled(self, units: Sequence[int]) -> str:
        return " ".join(self.symbols.get((unit,), UNITS[unit]) for unit in units)

    def text(self, index: int) -> str:
        return " ".join(said.word for said in self.alignment.said(index))

    def _better(self, window: Window, written: Ints, heard: Ints) -> str | None:
        """Return the word, or nothing at all, that the audio clearly has in place of `written`."""
        probs, (known, words) = np.exp(self.alignment.posteriors.log_probs[window.frames.slice]), self._vocabulary

        def score(units: Ints) -> float:
            return score_between(probs, window.before, units, window.after)

        near = process.extract(tuple(heard.tolist()), known, scorer=Levenshtein.distance, limit=CANDIDATES)
        options = [(np.array(known[at], np.int32), words[at]) for _, _, at in near] + [(NO_UNITS, "")]
        units, word = max(options, key=lambda option: score(option[0]))
        fits = score(units) >= score(heard) - NEARLY_AS_HEARD * max(len(units), 2)
        return word if fits and score(units) >= score(written) + CLEARLY_BETTER else None

    def heard_at_word(self, index: int) -> str:
        return self.spelled(self.alignment.greedy_in(word_window(self.alignment, index).inner).tolist())

    @cached_property
    def _disputed_gaps(self) -> dict[tuple[int, int], Difference]:
        return {
            (index, side): difference
            for index, side, difference in disputed_gaps(self.verified.aligned, self.alignment)
        }

    def doubt_in(self, words: Span) -> Doubt:
        """Explain a word that the language lacks, or else the highest error probability in a run of words.

        The phone head suggests a correction only where no recogniser was asked.
        """
        lacking = self.verified.lacking
        _, index, side = max(self.verified.faults(words), key=lambda f: (f[2] is None and f[1] in lacking, f[0]))
        doubt = self._word(index) if side is None else self._gap(index, side)
        chosen = self.verified.words[self.alignment.aligned[doubt.word].slot]
        if side is None and (word := lacking.get(index)):
            return Doubt(
                f"“{word}” is not in the dictionary; if it is right, add it to a --lexicon", index, doubt.heard
            )
        if difference := chosen.difference if side is None else self._disputed_gaps.get((index, side)):
            return Doubt(describe(difference), doubt.word, doubt.heard)
        return doubt if chosen.provenance == "unasked" else doubt._replace(correction=None)

    def _word(self, index: int) -> Doubt:
        window, heard = word_window(self.alignment, index), self.heard_at_word(index)
        better = self._better(window, self.alignment.units[index], self.alignment.greedy_in(window.inner))
        found = f"/{heard}/ was heard" + (f", perhaps “{better}”" if better else "") if heard else "nothing was heard"
        correction = None if better is None else (index, index + 1, better)
        return Doubt(f"“{self.text(index)}” is in doubt: {found}", index, heard, correction)

    def _gap(self, index: int, side: int) -> Doubt:
        left = SIDES[side][0]
        junction, marked = self.alignment.junctions[index], index - 1 if left else index
        place = f"after “{self.text(marked)}”" if left else f"before “{self.text(marked)}”"
        window = gap_window(self.alignment, index, side)
        units = self.alignment.greedy_in(window.inner)
        heard = self.spelled(units.tolist())
        better = self._better(window, NO_UNITS, units)
        correction = (index, index, better) if better else None
        if junction.skipped > 0 and (side == JOINED or not heard):
            first = self.alignment.aligned[index - 1].slot + 1 if index else 0
            lost = " ".join(
                w.word for s in self.alignment.slots[first:][: junction.skipped] for w in s.choices[0].words
            )
            found = f": /{heard}/ was heard there" if heard else ""
            correction = correction or (None if heard else (index, index, ""))
            return Doubt(f"“{lost}” was not found {place}{found}", marked, heard, correction)
        found = f": /{heard}/ was heard" + (f", perhaps “{better}”" if better else "") if heard else ""
        return Doubt(f"a word may be missing {place}{found}", marked, heard, correction)
