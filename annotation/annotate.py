"""One recording, from what the encoder heard and what the transcript says, to segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.acoustics.arrays import Floats
from annotation.acoustics.inventory import UNITS, units_of
from annotation.acoustics.model import BUILTIN, AcousticModel, Hearing, Mapper, phone_scores
from annotation.adapt import Lesson, Profile, head_of_frames, lessons, sentence_keys, unadapted
from annotation.align import Placed, align, align_plan
from annotation.anchor import whole_plan
from annotation.cut import Cutter, possible_cuts, with_skips
from annotation.evidence import Evidence, Signal
from annotation.explain import Explainer
from annotation.script import Script
from annotation.segments import Standards, judged_pieces, segment_of, untexted, with_unsaid
from annotation.verify import verify, word_risks
from g2p.language import Language
from schemas.records import Segment

STANDARDS = {"whisper": Standards(0.6, 0.8), BUILTIN: Standards(0.8, 0.9)}


@dataclass(frozen=True)
class Listener:
    """All that a recording's result depends on, besides its own files."""

    language: Language
    model: AcousticModel
    profile: Profile
    each: Mapper = map

    @property
    def units(self) -> Collection[int]:
        return {unit for ipa in self.language.phones.values() for unit in units_of(ipa)} or range(len(UNITS))


def _scores(hearing: Hearing, listener: Listener, placed: Sequence[Placed] = (), keys: Sequence[str] = ()) -> Floats:
    profile, count = listener.profile, len(hearing.speech)
    heads = head_of_frames(profile, placed, keys, count) if placed else np.full(count, len(profile.heads) - 1, np.int32)
    return phone_scores(hearing, profile.heads, heads, listener.units, listener.model.device, listener.each)


def gather_evidence(hearing: Hearing, script: Script, listener: Listener) -> Evidence:
    """Align; and where the profile has learned from a sentence, listen again with the head that has not."""
    scores = _scores(hearing, listener)
    placed, keys = align(scores, script.slots), sentence_keys(script.slots)
    if any(keys[word.slot] in listener.profile.left_out_by for word in placed):
        scores = _scores(hearing, listener, placed, keys)
        placed = align(scores, script.slots)
    return Evidence(Signal(scores, hearing.speech, hearing.levels), script.slots, placed)


def lessons_from(hearing: Hearing, script: Script, listener: Listener) -> list[Lesson]:
    evidence = gather_evidence(hearing, script, listener)
    return list(lessons(hearing, evidence, word_risks(evidence), sentence_keys(script.slots)))


def annotate(hearing: Hearing, script: Script, listener: Listener) -> list[Segment]:
    """Every stretch of speech and every word of the script is in exactly one of the segments."""
    evidence = gather_evidence(hearing, script, listener)
    cuts = possible_cuts(evidence)
    cutter = Cutter(evidence, with_skips(verify(evidence, cuts), evidence), cuts)
    pieces = list(judged_pieces(cutter, cutter.sentences(), STANDARDS[listener.model.kind]))
    explainer = Explainer(evidence, listener.language)
    segments = [segment_of(cutter, piece, script, explainer, is_sound) for piece, is_sound in pieces]
    segments = with_unsaid(cutter, [piece for piece, _ in pieces], segments, script)
    segments += untexted(hearing.speech, hearing.quiet, evidence.heard_at, segments)
    return sorted(segments, key=lambda segment: (segment.start, segment.end))
