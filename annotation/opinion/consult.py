"""Asking a recogniser about the parts of a recording that the phone head leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.acoustics.arrays import Audio, Floats
from annotation.acoustics.device import Mapper
from annotation.cut import Cutter
from annotation.opinion.compare import MOST_SKIPPED, Comparison, as_written, compare, written_in
from annotation.opinion.excerpts import Excerpt, excerpts_of
from annotation.recognisers.hypothesis import Recogniser
from annotation.script import Script
from g2p.language import Language
from schemas.clock import Span
from schemas.errors import ModelError

SETTLED = 0.99  # a sentence with this confidence gains too little from a second opinion to pay for one
TRIAL_WORDS = 40  # of each recording, on which a recogniser with unknown weights is tried even if they are settled
SURE = 0.1  # the risk below which a word counts in that trial
FEWEST_SURE, LEAST_AGREED = 10, 0.05  # a recogniser that has less than this share of so many sure words does not work


class Consultant(NamedTuple):
    recogniser: Recogniser
    name: str
    is_known: bool  # its weights are among those that the project is tested with


def _is_settled(cutter: Cutter, words: Span) -> bool:
    """Return whether a sentence is sure, with no short text beside it that the recogniser may yet find."""
    before, after = (cutter.evidence.junctions[index].skipped for index in words)
    is_alone = not 0 < after <= MOST_SKIPPED and not (words.start == 0 < before <= MOST_SKIPPED)
    return is_alone and cutter.holds(words, SETTLED)


def consult(
    consultant: Consultant,
    cutter: Cutter,
    untexted: Sequence[Span],
    audio: Audio,
    quiet: Floats,
    script: Script,
    language: Language,
    each: Mapper = map,
) -> list[Comparison]:
    """Recognise the unsettled sentences and the speech without text, and compare them with the transcript."""
    evidence, recogniser = cutter.evidence, consultant.recogniser
    trial = 0 if consultant.is_known else TRIAL_WORDS
    sentences = [
        (cutter.edges(words), words.start < trial or not _is_settled(cutter, words)) for words in cutter.sentences()
    ]
    excerpts = excerpts_of(sorted([*sentences, *((span, True) for span in untexted)]), quiet, recogniser.window)

    def ask(excerpt: Excerpt) -> Comparison:
        hypothesis = recogniser(excerpt.wave(audio), as_written(written_in(excerpt, evidence), script))
        return compare(excerpt, hypothesis, script, evidence, language)

    comparisons = list(each(ask, excerpts))
    risks = (cutter.risks.words[evidence.words_in(span).slice] for excerpt in excerpts for span in excerpt.spans)
    sure = 0 if consultant.is_known else sum(int((own < SURE).sum()) for own in risks)
    if sure >= FEWEST_SURE and sum(pair.agrees for own in comparisons for pair in own.pairs) < LEAST_AGREED * sure:
        raise ModelError(
            f"--recogniser {consultant.name}: it recognises almost none of the words that are clearly said. "
            f"Its weights are damaged or untrained, or it does not know the language {language.code}."
        )
    return comparisons
