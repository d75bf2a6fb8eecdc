"""Cross-fitting: no sentence is judged by a head that learned from it."""

import copy

import numpy as np
import pytest
import torch

from annotation import adaptation as adapt
from annotation import annotate
from annotation.acoustics.encoding import hear
from annotation.acoustics.model import load_model
from annotation.acoustics.vad import silero
from annotation.alignment.text import prepare
from annotation.annotate import Listener, align_text, annotate_trusted, lessons_from
from annotation.audio.media import decode
from annotation.networks.device import choose_device
from annotation.transcripts.cues import Cue, Transcript
from annotation.transcripts.readers import read_transcript
from corpus_tools.demo import BULLETINS
from g2p.language import get_language


@pytest.fixture
def watched(monkeypatch):
    """An adapted model; and for each frame, whether the head that scored it last had learned from it.

    A frame is known by its states, which is all that a head is given, so this relies on no key of the code's own.
    """
    language, model = get_language("pl"), load_model("builtin", choose_device("cpu"))
    audio, cues = decode(BULLETINS / "pl/bulletin.opus"), read_transcript(BULLETINS / "pl/bulletin.srt").cues
    hearing, script = hear(audio, silero(audio), model), prepare(Transcript(cues), language)
    base, seen, leaked, score = Listener(language, model, adapt.unadapted(model)), [], [], annotate.phone_scores

    def rows(states):
        return [row.tobytes() for row in states.view(torch.int16).numpy()]

    def train(head, device, bias, epochs, fold):
        seen.append({row for example in fold[1] for row in rows(example.features)})
        return copy.deepcopy(head)

    def phone_scores(own, heads, head_of, *rest):
        learned = [*seen, set().union(*seen)]  # the last head is the average of the others
        leaked[:] = [row in learned[head] for row, head in zip(rows(own.states), head_of, strict=True)]
        return score(own, heads, head_of, *rest)

    lessons = lessons_from(hearing, script, base)
    monkeypatch.setattr(adapt, "_train", train)
    listener = Listener(language, model, adapt.adapt(model, lessons, base.units))
    monkeypatch.setattr(annotate, "phone_scores", phone_scores)
    return hearing, script, listener, leaked


def test_no_word_of_a_recording_is_scored_by_a_head_that_learned_from_it(watched):
    hearing, script, listener, leaked = watched
    listener.listen(hearing)
    by_average, placed = np.array(leaked), align_text(hearing, script, listener).placed
    assert np.mean([by_average[word.start : word.end].all() for word in placed]) > 0.8
    assert [word.slot for word in placed if any(leaked[word.start : word.end])] == []


def test_nor_is_a_word_of_an_imported_or_corrected_utterance(watched):
    hearing, script, listener, leaked = watched
    segment = next(s for s in annotate.annotate(hearing, script, listener).segments if s.written.startswith("Piekarze"))
    own = prepare(Transcript([Cue(segment.written)]), listener.language)
    annotate_trusted(hearing, segment.start, segment.end, own, listener)
    first, last = (round(50 * (time - segment.start)) for time in (segment.words[0].end, segment.words[-1].start))
    assert last - first > 50 and not any(leaked[first:last])
