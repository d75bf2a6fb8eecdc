"""Our own runs of the large recognisers, beside those of transformers."""

import itertools
import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from annotation.audio.arrays import to_float
from annotation.audio.features import log_mel
from annotation.audio.media import decode
from annotation.networks.device import Device
from annotation.networks.hub import PARAKEET, WHISPER_BASE, WHISPER_TURBO
from annotation.networks.int8 import Int8Linear, has_int8
from annotation.networks.layers import attend
from annotation.recognisers.catalogue import default_recogniser, find_recogniser, load_recogniser
from annotation.recognisers.parakeet import transducer_score
from g2p.language import get_language
from schemas.clock import Span
from schemas.errors import ModelError
from tests import needs

FLOAT, POLISH = Device(torch.device("cpu"), torch.float32), get_language("pl")
SAID = "Interesuje mnie historia Polski."


@pytest.fixture(scope="module")
def wave():
    return to_float(decode(needs.shared("data/speech/test/pl-nemo/audio/00001.opus")))


@pytest.fixture
def unquantised(monkeypatch):
    monkeypatch.setattr("annotation.networks.layers.has_int8", lambda _: False)


def test_each_language_has_its_recogniser():
    found = [default_recogniser(get_language(code)) for code in ("pl", "ron", "tr", "az", "ff")]
    assert found == [PARAKEET, PARAKEET, WHISPER_TURBO, WHISPER_TURBO, "none"]


def test_whisper_decodes_and_scores_as_transformers_does(wave, unquantised):
    from transformers import WhisperForConditionalGeneration

    ours = load_recogniser(needs.recogniser(WHISPER_BASE), POLISH, FLOAT)
    theirs, hypothesis = WhisperForConditionalGeneration.from_pretrained(WHISPER_BASE), ours(wave)
    mel = log_mel(np.pad(wave, (0, 480_000 - len(wave)))).T[None]
    generated = theirs.generate(mel, language="pl", task="transcribe")[0].tolist()
    assert hypothesis.tokens == [token for token in generated if token < ours.end]
    assert ours(wave, SAID).tokens == ours(wave, hypothesis.text).tokens == hypothesis.tokens
    other = [*hypothesis.tokens[:2], *ours.vocabulary.encode("kot ma Alę."), ours.end]
    with torch.no_grad():
        logits = theirs(mel, decoder_input_ids=torch.tensor([[*ours.prompt, *other[:-1]]])).logits[
            0, len(ours.prompt) + 1 :
        ]
    expected = logits.log_softmax(1)[range(len(other) - 2), other[2:]].sum()
    assert hypothesis.scores(Span(2, len(hypothesis.tokens)), [other[2:-1]]) == pytest.approx(
        [float(expected)], abs=0.05
    )


def test_parakeet_encodes_as_transformers_does_and_prefers_what_is_said(wave, unquantised):
    from transformers import AutoProcessor, ParakeetForTDT

    ours = load_recogniser(needs.recogniser(PARAKEET), POLISH, FLOAT)
    folder, hypothesis = find_recogniser(PARAKEET, POLISH).weights.parent, ours(wave)
    needs.model_file(PARAKEET, "processor_config.json", "tokenizer_config.json")
    with torch.no_grad():
        inputs = AutoProcessor.from_pretrained(folder)(wave, sampling_rate=16000, return_tensors="pt")
        expected, states = (
            ParakeetForTDT.from_pretrained(folder).encoder(**inputs).last_hidden_state[0],
            list(ours.encoder.outputs(wave))[-1],
        )
    assert torch.allclose(states, expected[: len(states)], atol=1e-4) and len(expected) - len(states) <= 1
    assert hypothesis.text == SAID
    word = Span(SAID.index("historia"), SAID.index(" Polski"))
    assert hypothesis.margin(word, ["historia"]) == pytest.approx(0, abs=0.01)
    assert min(hypothesis.margin(word, [other]) for other in ("", "historię", "nowa historia")) > 2


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(0, 2))
def test_the_transducer_score_is_the_sum_over_every_path(seed, frames, tokens):
    rng, durations = np.random.default_rng(seed), np.array([0, 1, 2], np.int32)
    emit, blank, jumps = (
        rng.random((frames, tokens + 1, *shape)).astype(np.float32) + 0.01 for shape in ((), (), (3,))
    )

    def total(t, u):
        if t >= frames:
            return float(u == tokens)
        steps = [(d, step) for d, step in itertools.product(durations, (0, 1)) if (d or step) and u + step <= tokens]
        return sum((emit if step else blank)[t, u] * jumps[t, u, d] * total(t + d, u + step) for d, step in steps)

    assert transducer_score(*map(np.log, (emit, blank, jumps)), durations) == pytest.approx(
        np.log(total(0, 0)), abs=1e-4
    )


@pytest.mark.parametrize("shape", [(512, 128), (128, 512)])
def test_an_int8_layer_is_near_the_exact_one_even_with_a_huge_input_or_none(shape):
    if not has_int8(FLOAT):
        pytest.skip("int8 is used on x86 processors only")
    torch.manual_seed(0)
    weight, bias, states = torch.randn(shape), torch.randn(shape[0]), torch.randn(9, shape[1])
    states[0], states[1, 3] = 0, 30
    exact, found = states @ weight.T + bias, Int8Linear(weight)(states, bias)
    assert ((found - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03


def test_a_model_that_cannot_serve_is_refused_with_the_cause(tmp_path, monkeypatch):
    source = find_recogniser(needs.recogniser(WHISPER_BASE), POLISH).weights.parent
    with pytest.raises(ModelError, match="does not know the language tr"):
        find_recogniser(needs.recogniser(PARAKEET), get_language("tr"))
    with pytest.raises(ModelError, match=r"has no config\.json"):
        find_recogniser(str(tmp_path), POLISH)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(ModelError, match="of the type bert"):
        find_recogniser(str(tmp_path), POLISH)
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(source / name, tmp_path / name)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="cannot be read as weights"):
        load_recogniser(str(tmp_path), POLISH, FLOAT)
    monkeypatch.setattr("annotation.recognisers.catalogue.sha256_of", lambda _: "0" * 64)
    with pytest.raises(ModelError, match="is damaged"):
        load_recogniser(WHISPER_BASE, POLISH, FLOAT)


@pytest.mark.parametrize("length", [8, 800])  # the longer takes torch's fused attention, as a GPU does
def test_attention_takes_a_mask_of_half_precision(length):
    query = torch.randn(2, length, 4)
    future = torch.full((2, length, length), -torch.inf, dtype=torch.bfloat16).triu(1)
    assert torch.allclose(attend(query, query, query, future)[0], query[:, 0].flatten(), atol=1e-5)
