import random
import re
import subprocess

import pytest
from hypothesis import given, settings, strategies as st

from baselines import scoring, word_errors
from baselines.lm import subwords
from baselines.lm.arpa import read_model, write_arpa
from baselines.lm.estimate import estimate
from baselines.lm.model import follow
from baselines.lm.text import sentences_of
from g2p.language import get_language
from schemas.errors import CorpusError
from tests import needs

SMOOTHINGS = ("kneser-ney", "katz")


def text(seed, count, size=30):
    rng = random.Random(seed)
    return [
        rng.choices([f"w{n}" for n in range(size)], [1 / (n + 1) for n in range(size)], k=rng.randint(1, 8))
        for _ in range(count)
    ]


@settings(max_examples=40)
@given(
    st.integers(0, 99),
    st.sampled_from([1, 3, 40, 400]),
    st.integers(1, 4),
    st.sampled_from(SMOOTHINGS),
    st.sampled_from([None, 3, 20]),
)
def test_every_contexts_probabilities_sum_to_one(seed, count, order, smoothing, size):
    model = estimate(text(seed, count), order, smoothing, size)
    for state in random.Random(0).sample(range(model.grams.contexts), min(model.grams.contexts, 25)):
        assert sum(10 ** follow(model.grams, state, word)[0] for word in range(len(model.words))) == pytest.approx(
            1, abs=1e-4
        )


def test_kneser_ney_on_a_case_worked_out_on_paper():
    # Continuation counts: a 1, b 2, </s> 1, with discounts 0.5 and 1: P(b) = 1/4 + (2/4)/4. After a: b once.
    model = estimate([["a", "b"], ["b"]], 2)
    assert 10 ** model.scores([["a", "b"]])[1][2] == pytest.approx(0.5 + 0.5 * 0.375)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("name", ["a.arpa", "a.arpa.gz"])
def test_arpa_files_read_back_and_score_the_same_in_kenlm(smoothing, name, tmp_path):
    model, held_out = estimate(text(0, 500), 3, smoothing), text(1, 50, 33)
    write_arpa(model, tmp_path / name, name.endswith(".gz"))
    write_arpa(read_model(tmp_path / name), tmp_path / "again.arpa")
    theirs = needs.module("kenlm").Model(str(tmp_path / "again.arpa"))
    total, count = sum(theirs.score(" ".join(sentence)) for sentence in held_out), sum(len(s) + 1 for s in held_out)
    for own in (model, read_model(tmp_path / name)):
        assert own.perplexity(held_out).perplexity_with_oov == pytest.approx(10 ** (-total / count), rel=1e-4)
    assert model.perplexity(held_out).oov == sum(int(word[1:]) >= 30 for sentence in held_out for word in sentence)


def test_a_real_arpa_file_is_read_and_a_cut_one_refused(tmp_path):
    path = needs.shared("data/formats/arpa/pl-unigram.arpa")
    assert len(set(read_model(path).words) - {"<unk>"}) in (6645, 6646)
    (tmp_path / "cut.arpa").write_text("\n".join(path.read_text(encoding="utf-8").split("\n")[:99]), encoding="utf-8")
    with pytest.raises(CorpusError, match="cut off"):
        read_model(tmp_path / "cut.arpa")


def test_text_goes_through_the_normaliser_on_the_quick_path_too():
    lines = "Ala, która czytała książkę. Potem zasnęła\nMa 2 koty. I psa #fil#\nIdzie wg planu"
    expected = ["ala która czytała książkę", "potem zasnęła", "ma dwa koty", "i psa", "idzie według planu"]
    assert [" ".join(sentence) for sentence in sentences_of(lines, get_language("pl"))] == expected


def test_a_model_of_a_release_sees_only_its_training_text(cli, released, tmp_path):
    cli("lm", "train", released, "-o", tmp_path / "a.arpa")
    assert cli("lm", "perplexity", tmp_path / "a.arpa", released, "--json").json()[0]["oov_rate"] > 50


def test_turkish_subwords_cover_new_forms_and_join_again(cli, tmp_path):
    (tmp_path / "a.txt").write_text(
        "okul okul okul kitap kitap kitap su su su\n" * 3 + "kitaplar okullarda sularda okullar\n", encoding="utf-8"
    )
    (tmp_path / "b.txt").write_text("kitaplarda sular", encoding="utf-8")
    rates = []
    for options in ([], ["--subwords", 5]):
        cli("lm", "train", tmp_path / "a.txt", "--lang", "tr", "-o", tmp_path / "a.arpa", *options)
        rates.append(
            cli("lm", "perplexity", tmp_path / "a.arpa", tmp_path / "b.txt", "--lang", "tr", "--json").json()[0][
                "oov_rate"
            ]
        )
    assert rates == [100, 0]
    (units,) = subwords.in_units([["kitaplarda", "sular"]], read_model(tmp_path / "a.arpa").index)
    assert units == ["kitap", "+larda", "su", "+lar"] and subwords.rejoined(units) == ["kitaplarda", "sular"]


def test_score_gives_the_counts_of_hresults(cli):
    folder = needs.shared("data/formats/mlf")
    found = cli(
        "score", folder / "cs-reference-crlf.mlf", folder / "cs-recognised-scores.mlf", "--lang", "cs", "--json"
    ).json()[-1]
    assert [found[name] for name in ("hits", "deletions", "substitutions", "insertions")] == [1167, 28, 662, 412]


def test_with_sclites_costs_score_agrees_with_sclite(tmp_path):
    for name, seed in (("ref", 1), ("hyp", 2)):
        (tmp_path / name).write_text(
            "".join(f"{' '.join(said)} (s{at % 3}_{at})\n" for at, said in enumerate(text(seed, 400, 4)))
        )
    command = [
        needs.program("sctk"),
        "sclite",
        "-r",
        tmp_path / "ref",
        "-h",
        tmp_path / "hyp",
        "-i",
        "rm",
        "-o",
        "rsum",
        "stdout",
    ]
    theirs = re.search(
        r"\| Sum\s*\|.*?\|(.*?)\|", subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )[1]
    ours = word_errors.word_figures(
        "all", list(word_errors.paired(tmp_path / "ref", tmp_path / "hyp").values()), scoring.SCLITE
    )
    assert [ours.hits, ours.substitutions, ours.deletions, ours.insertions] == list(map(int, theirs.split()[:4]))


def test_score_ignores_case_punctuation_and_marks_and_counts_a_missing_sentence(cli, tmp_path):
    (tmp_path / "ref").write_text("a1 Ankara'da #fil# IŞIK, sil.\na2 iki kelime\n", encoding="utf-8")
    (tmp_path / "hyp").write_text("a1 ankara +da ışık [spk] sil\n", encoding="utf-8")
    (found,) = cli("score", tmp_path / "ref", tmp_path / "hyp", "--lang", "tr", "--json").json()
    assert (found["hits"], found["deletions"], found["word_accuracy"], found["sentence_correct"]) == (3, 2, 60, 50)


def test_an_arpa_file_whose_orders_are_out_of_turn_is_refused(cli, tmp_path):
    (tmp_path / "a.arpa").write_text("\\data\\\n\\1-grams:\n-1 a\n\\1-grams:\n-1 b\n\\end\\\n")
    result = cli("lm", "perplexity", tmp_path / "a.arpa", tmp_path / "a.arpa", "--lang", "pl", status=1)
    assert "line 4: the 2-grams should come next" in result.stderr


def test_training_text_gets_its_diacritics_back():
    assert list(sentences_of("bugun cok yoruldu", get_language("tr"))) == [["bugün", "çok", "yoruldu"]]
