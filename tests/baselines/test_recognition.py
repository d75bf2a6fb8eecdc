import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from annotation.acoustics.hmm import STATES, chain_of, context_free, realign
from annotation.acoustics.mixtures import single_gaussians
from baselines.decoding.decoder import Decoder, Units
from baselines.decoding.lattice import Weights
from baselines.decoding.tree import look_ahead
from baselines.decoding.tying import untied
from baselines.hmm import transforms
from baselines.lm.estimate import estimate, word_loop
from baselines.lm.model import follow
from corpus_tools.demo import BULLETINS
from g2p.language import get_language
from schemas.records import Phone, Word
from schemas.release import Release

POLISH = get_language("pl")
LABELS = ["<blank>", *POLISH.phones]
VOCABULARY = ["ala", "ma", "kota", "kot", "lampa", "morze", "może", "pies", "szumi"]
CTC = Units(
    {label: at for at, label in enumerate(LABELS)}, lambda _, phones: phones.split(), ("<blank>",), (),
    untied(np.array([[at, 0] for at in range(len(LABELS))], np.int32), [True, True]), 0.02, Weights(1.5, 0), 30, 500,
)  # fmt: skip


def spikes(sentence):
    best = [
        0,
        *(
            at
            for word in sentence
            for phone in POLISH.pronounce([word])[word][0].split()
            for at in (LABELS.index(phone), 0)
        ),
    ]
    return np.where(np.eye(len(LABELS))[best], 0, -9).astype(np.float32)


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["ma", "kota", "lampa", "pies", "szumi"]), min_size=1, max_size=6))
def test_a_planted_sentence_is_decoded_and_heads_the_n_best(sentence):
    decoder = Decoder(CTC, POLISH, word_loop(VOCABULARY))
    lattice = decoder.lattice(spikes(sentence))
    best = lattice.n_best(decoder.weights, 5)
    assert (
        decoder.sentence(lattice)
        == list(best[0].words)
        == sentence
        == [word for word, _, _ in lattice.path_of(sentence)]
    )
    scores = [own.score(decoder.weights) for own in best]
    assert scores == pytest.approx(sorted(scores, reverse=True)) and len({own.words for own in best}) == len(best)


def test_the_look_ahead_keeps_a_rare_word_that_its_context_expects():
    model = estimate([["morze", "szumi"]] * 3 + [["ala", "ma", "kota"], ["pies", "ma", "kota"]] * 300)
    tree, after = Decoder(CTC, POLISH, model).tree, follow(model.grams, 0, model.index["morze"])[1]
    first = {LABELS[tree.units[node]]: node for node in range(tree.children[0], tree.children[1])}
    expected = look_ahead(tree, model.grams, after, first["S"])
    assert expected == pytest.approx(follow(model.grams, after, model.index["szumi"])[0], abs=1e-4)
    assert look_ahead(tree, model.grams, 0, first["S"]) < expected


def test_tuning_keeps_the_usual_weights_unless_others_are_clearly_better():
    decoder = Decoder(CTC, POLISH, estimate([["morze", "szumi"]] * 3 + [["pies"]], vocabulary=VOCABULARY))
    faint, clear = spikes(["pies", "ma"]), spikes(["morze", "szumi"])
    faint[-4:, 0] = np.minimum(faint[-4:, 0] + 7.3, 0)  # the last word is heard only under a lighter penalty
    lattices = [decoder.lattice(scores) for scores in (faint, clear)]
    assert decoder.sentence(lattices[0]) == ["pies"]
    decoder.tune([lattices[0], *[lattices[1]] * 30], [["pies", "ma"], *[["morze", "szumi"]] * 30])
    assert decoder.weights == CTC.weights
    decoder.tune([lattices[0]] * 30, [["pies", "ma"]] * 30)
    assert decoder.sentence(lattices[0]) == ["pies", "ma"]


def test_a_larger_model_chooses_between_words_that_sound_alike():
    small, larger = (estimate([[word, "szumi"]] * 9, vocabulary=VOCABULARY) for word in ("może", "morze"))
    for decoder, word in ((Decoder(CTC, POLISH, small), "może"), (Decoder(CTC, POLISH, small, larger), "morze")):
        assert decoder.sentence(decoder.lattice(spikes(["morze", "szumi"]))) == [word, "szumi"]


@settings(max_examples=30)
@given(st.integers(0, 999))
def test_planted_edges_come_back_from_rough_times_and_a_missing_pause_is_skipped(seed):
    rng, names = np.random.default_rng(seed), ["sil", "a", "b", "c"]
    units, lengths = [0, 1, 2, 0, 3, 1, 0], rng.integers(5, 20, 7) * [1, 1, 1, seed % 2, 1, 1, 1]
    edges, kinds = np.r_[0, np.cumsum(lengths)], np.repeat(units, lengths)
    features = (5 * np.eye(4)[kinds] + rng.standard_normal((len(kinds), 4)) / 3).astype(np.float32)
    mixtures = single_gaussians(
        np.tile(features, (STATES, 1)), np.concatenate([STATES * kinds + n for n in range(STATES)]).astype(np.int32), 12
    )
    rough = (edges + 4) / 100
    words = [
        Word(
            "w",
            rough[at],
            rough[at + 2],
            1,
            tuple(Phone(names[units[n]], rough[n], rough[n + 1]) for n in (at, at + 1)),
        )
        for at in (1, 4)
    ]
    chain = chain_of(features, 0, words, names.index)
    assert realign(chain, mixtures, context_free(chain), 8)[0].edges.tolist() == edges.tolist()


def test_fmllr_undoes_a_planted_map():
    rng = np.random.default_rng(0)
    states = rng.integers(20, size=8000).astype(np.int32)
    features = (3 * rng.standard_normal((20, 5))[states] + rng.standard_normal((8000, 5))).astype(np.float32)
    moved = (features @ (np.eye(5) + 0.2 * rng.standard_normal((5, 5))) + 1).astype(np.float32)
    transform = transforms.fmllr(single_gaussians(features, states, 20), moved, moved, states)
    assert np.abs(transforms.mapped(moved, transform) - features).mean() < 0.05


@pytest.fixture(scope="module")
def prompts(cli, released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "all.txt").write_text("\n".join(segment.text for segment in Release(released)), encoding="utf-8")
    cli("lm", "train", folder / "all.txt", "--lang", "pl", "-o", folder / "all.arpa")
    return folder / "all.arpa"


@pytest.mark.parametrize("options", [[], ["--flat-start", "--context", 0], ["--context", 2]])
def test_an_hmm_recognises_a_closed_task(cli, released, prompts, tmp_path, options):
    assert "after fMLLR" in cli("train", released, "--model", "hmm", "-o", tmp_path, *options).stderr
    found = cli("eval", tmp_path, released, "--lm", prompts, "--json").json()[-1]
    assert found["word_accuracy"] > 85 and found["wer"] == pytest.approx(100 - found["word_accuracy"])


@pytest.mark.parametrize(
    "options", [["--model", "hmm"], ["--model", "dnn", "--layers", 2, "--epochs", 30, "--batch-size", 2]]
)
def test_transcribe_writes_words_at_their_times(cli, released, prompts, tmp_path, options):
    cli("train", released, "-o", tmp_path / "model", *options)
    command = ["transcribe", tmp_path / "model", BULLETINS / "pl/bulletin.opus", "--lm", prompts]
    heard = [
        line.split() for line in cli(*command, "--format", "ctm", "--lattices", tmp_path / "lat").stdout.splitlines()
    ]
    said = [word for segment in Release(released) for word in segment.words]
    assert (
        np.mean([any(row[4] == word.text and abs(float(row[2]) - word.start) < 0.15 for row in heard) for word in said])
        > 0.75
    )
    assert all(path.read_text(encoding="utf-8").startswith("VERSION=1.0") for path in (tmp_path / "lat").glob("[!.]*"))
    assert " --> " in cli(*command, "--format", "srt", "--rescore", prompts).stdout
    assert {row["rank"] for row in cli(*command, "--nbest", 2, "--json").json()} == {1, 2}
