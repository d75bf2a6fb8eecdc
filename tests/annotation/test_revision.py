"""Speech is planted in made-up phone scores, and a scripted recogniser hears it. The segments must tell the truth."""

import numpy as np
import pytest

from annotation.acoustics.inventory import UNITS
from annotation.acoustics.posteriors import FramePosteriors
from annotation.alignment.result import Alignment
from annotation.alignment.text import prepare_text
from annotation.alignment.viterbi import align
from annotation.opinion.chosen import ChosenWord
from annotation.opinion.compare import compare
from annotation.opinion.excerpts import Excerpt
from annotation.opinion.sentences import strays_in
from annotation.segmentation.cutter import Cutter
from annotation.segmentation.leftovers import with_unsaid
from annotation.segmentation.segments import Segmenter
from annotation.segmentation.spelling import Spelling
from annotation.segmentation.verification import verify_best_reading, verify_transcript
from annotation.transcripts.cues import Cue, Transcript
from g2p.language import get_language
from schemas.clock import Span

POLISH = get_language("pl")
BEFORE, AFTER = "Wczoraj wieczorem padał gęsty śnieg.", "Jutro rano pociągi pojadą zwyczajnie."


def script_of(text):
    return prepare_text(Transcript([Cue(text)]), POLISH)


class Scripted:
    """The hypothesis of a recogniser that is sure of one text."""

    def __init__(self, text):
        self.text = text

    def certainty(self, characters):
        return 0.0

    def margin(self, characters, replacements):
        return 25.0


def planted(said):
    best = [0] * 15
    for slot in script_of(said).slots:
        best += [unit for spike in slot.choices[0].units for unit in (spike, 0, 0)] + [0] * 30 * (slot.after == 2)
    scores = np.full((len(best), len(UNITS)), -12, np.float32)
    scores[np.arange(len(best)), best] = 0
    speech = (np.convolve(np.array(best) > 0, np.ones(7), "same") > 0).astype(np.float32)
    return FramePosteriors(scores, speech, 40 * speech - 60, speech < 0)


def built(said, written, recognised=None, drafting="suggest"):
    """The segments between two sentences that are subtitled as they are said."""
    said, written, recognised = (f"{BEFORE} {text} {AFTER}" for text in (said, written, recognised or said))
    posteriors, reference = planted(said), script_of(written)
    alignment = Alignment(posteriors, reference.slots, align(posteriors.log_probs, posteriors.speech, reference.slots))
    first, count = verify_transcript(alignment, Spelling(reference, POLISH)), len(posteriors.speech)
    comparisons = [compare(Excerpt([Span(0, count)]), Scripted(recognised), reference, alignment, POLISH)]
    verified = verify_best_reading(first, comparisons, "transducer", Spelling(reference, POLISH))
    segmenter, pieces = (
        Segmenter(verified, reference, POLISH, "scripted", drafting),
        Cutter(verified).pieces(lambda _: []),
    )
    segments = with_unsaid(list(map(segmenter, pieces)), list(map(segmenter.written_slots, pieces)), reference)
    assert sum(segment.transcript_words for segment in segments) == len(written.split())
    outer = [segment for segment in segments if segment.written in (BEFORE, AFTER)]
    assert [(segment.status, segment.origin) for segment in outer] == [("accepted", "transcript")] * 2
    return [segment for segment in segments if segment not in outer]


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("Drogi były potem bardzo śliskie.", "Drogi były bardzo śliskie."),
        ("Niestety drogi były śliskie.", "Drogi były śliskie."),
        ("Drogi były śliskie wszędzie.", "Drogi były śliskie."),
        ("Drogi były śliskie.", "Drogi były śliskie wszędzie."),
        ("Drogi były były śliskie.", "Drogi były śliskie."),
        ("Kierowcy jechali bardzo powoli.", "Kierowcy pojechaliby bardzo powoli."),
        ("Zatrzymaliśmy.", "Zatrzymałabym."),
    ],
)
def test_a_clear_difference_is_repaired_and_the_subtitle_is_kept(said, written):
    (segment,) = built(said, written)
    assert (segment.status, segment.origin) == ("accepted", "repaired")
    assert (segment.text, segment.written) == (POLISH.normalize(said), written)


def test_a_noise_mark_outlasts_the_word_that_it_follows():
    (segment,) = built("Drogi były okropnie śliskie.", "Drogi były zupełnie #spk# śliskie.")
    assert segment.text == "drogi były okropnie #spk# śliskie"


def test_a_sentence_that_the_transcript_lacks_is_no_repair_of_its_neighbours():
    advert = "Kup nasze nowe mydło w każdym dobrym sklepie."
    (segment,) = built(advert, "")
    assert (segment.cause, segment.text, segment.suggestion) == ("no-text", "", POLISH.normalize(advert))
    (segment,) = built(advert, "", drafting="accept")
    assert (segment.status, segment.origin, segment.written) == ("accepted", "draft", "")


def test_a_restored_word_that_the_language_lacks_is_only_suggested():
    (segment,) = built("Drogi były fraszumnie śliskie.", "Drogi były śliskie.")
    assert (segment.status, segment.text) == ("review", "drogi były śliskie") and segment.confidence < 0.5
    assert segment.suggestion == "drogi były fraszumnie śliskie" and "not in the dictionary" in segment.reason


def test_the_transcript_stands_against_a_recogniser_whose_word_neither_exists_nor_is_heard():
    said = "Drogi były potem bardzo śliskie."
    (segment,) = built(said, said, "Drogi były kszatumi bardzo śliskie.")
    assert (segment.text, segment.origin) == (POLISH.normalize(said), "transcript")


def test_a_line_that_nobody_says_is_left_out():
    (segment,) = built("", "Dobranoc państwu.")
    assert (segment.cause, segment.written) == ("not-said", "Dobranoc państwu.")


@pytest.mark.parametrize(
    ("provenance", "sources", "strays"), [("kept", [3], [0]), ("agreed", [3], []), ("kept", [1, 2, 3], [])]
)
def test_a_lone_word_of_an_unsaid_line_is_a_stray_unless_the_recogniser_has_it(provenance, sources, strays):
    slots = script_of("Czy to nie dziwne?").slots
    assert list(strays_in([ChosenWord(slots[at], at, provenance) for at in sources], slots)) == strays
