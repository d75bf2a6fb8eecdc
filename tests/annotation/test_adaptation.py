"""Cross-fitting: no sentence is judged by a head that learned from it."""

import copy

import numpy as np
import pytest
import torch

from annotation import adaptation as adapt, annotate
from annotation.acoustics.encoding import encode
from annotation.acoustics.model import load_model
from annotation.acoustics.vad import silero
from annotation.alignment.text import prepare_text
from annotation.annotate import Annotator, adaptation_examples, align_text, annotate_trusted
from annotation.audio.media import decode
from annotation.networks.device import choose_device
from annotation.transcripts.cues import Cue, Transcript
from annotation.transcripts.readers import read_transcript
from corpus_tools.demo import BULLETINS
from g2p.language import get_language

pytestmark = pytest.mark.full_adaptation


@pytest.fixture
def watched(monkeypatch):
    """An adapted model; and for each frame, whether the head that scored it last had learned from it.

    A frame is known by its states, which is all that a head is given, so this relies on no key of the code's own.
    """
    language, model = get_language("pl"), load_model("builtin", choose_device("cpu"))
    audio, cues = decode(BULLETINS / "pl/bulletin.opus"), read_transcript(BULLETINS / "pl/bulletin.srt").cues
    encoded, reference = encode(audio, silero(audio), model), prepare_text(Transcript(cues), language)
    base, seen, leaked, score = Annotator(language, model, adapt.unadapted(model)), [], [], annotate.phone_log_probs

    def rows(states):
        return [row.tobytes() for row in states.view(torch.int16).numpy()]

    def train(head, device, bias, epochs, fold):
        seen.append({row for example in fold[1] for row in rows(example.features)})
        return copy.deepcopy(head)

    def phone_log_probs(own, heads, head_of, *rest):
        learned = [*seen, set().union(*seen)]  # the last head is the average of the others
        leaked[:] = [row in learned[head] for row, head in zip(rows(own.states), head_of, strict=True)]
        return score(own, heads, head_of, *rest)

    examples = adaptation_examples(encoded, reference, base)
    monkeypatch.setattr(adapt, "_train", train)
    annotator = Annotator(language, model, adapt.adapt(model, examples, base.units))
    monkeypatch.setattr(annotate, "phone_log_probs", phone_log_probs)
    return encoded, reference, annotator, leaked


def test_no_word_of_a_recording_is_scored_by_a_head_that_learned_from_it(watched):
    encoded, reference, annotator, leaked = watched
    annotator.posteriors(encoded)
    by_average, aligned = np.array(leaked), align_text(encoded, reference, annotator).aligned
    assert np.mean([by_average[word.start : word.end].all() for word in aligned]) > 0.8
    assert [word.slot for word in aligned if any(leaked[word.start : word.end])] == []


def test_nor_is_a_word_of_an_imported_or_corrected_utterance(watched):
    encoded, reference, annotator, leaked = watched
    segment = next(
        s for s in annotate.annotate(encoded, reference, annotator).segments if s.written.startswith("Piekarze")
    )
    own = prepare_text(Transcript([Cue(segment.written)]), annotator.language)
    annotate_trusted(encoded, segment.start, segment.end, own, annotator)
    first, last = (round(50 * (time - segment.start)) for time in (segment.words[0].end, segment.words[-1].start))
    assert last - first > 50 and not any(leaked[first:last])
