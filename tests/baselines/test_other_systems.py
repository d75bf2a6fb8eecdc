"""Scoring other tools' files and pretrained recognisers."""

import gzip
import itertools
import json
import random
import shutil
import subprocess
from unittest import mock

import pytest
from hypothesis import given, strategies as st
from rapidfuzz.distance import Levenshtein

from annotation.networks.hub import PARAKEET
from baselines import scoring
from baselines.lm.arpa import read_model
from corpus_tools import Corpus, CorpusError, Model, Release, paired, score
from corpus_tools.release.files import write_checksums
from g2p import readings
from schemas.marks import spoken_words
from schemas.tables import parse_own_table
from tests import needs


def saved(folder, **texts):
    paths = [folder / name.replace("_", ".") for name in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [
        (
            '#!MLF!#\n"*/a_1.lab"\nmój\nteść\n.\n',
            '#!MLF!#\n"a_1.rec"\n0 5 m\\303\\263j -8\n5 9 te\\305\\233\\304\\207\n///\nnie\n.\n',
        ),
        ("<s> tak { jest / było / @ } (no) dobrze </s> (a_1)", "tak było dobrze (a_1 -5120)"),
        ("a_1 mam tysiąc złotych i dwie siostry", "a_1 Mam 1000 zł i 2 siostry."),
        (";; uwaga\nf 1 anna 0.0 2.1 <o,f0> dzień dobry\nf 1 jan 3 4.5 witam", "f dzień dobry witam"),
        ("id , text\na_1,Dzień dobry", '{"audio_filepath": "/x/a_1.wav", "text": "nic", "pred_text": "dzień dobry"}'),
        ("a_1 ala ma dwie", "a_1 <|0.00|> ala(2) ++NOISE++ ma [Muzyka w tle]. dwie"),
        ("ma { 2 / kilka } (a_1)", "ma dwie (a_1)"),
        ("f tysiąc dwieście", "f 1 0.0 0.5 1\nf 1 0.5 0.5 200"),
        ("a_1 ma tak", '#!MLF!#\n"a_1.rec"\n0 1 SIL -1 SIL\n1 2 m -3 ma -7\n2 3 a -4\n3 4 t -1 tak\n4 5 a -2\n.\n'),
        ("a_1 tak jest", "id,text,predicted_text\na_1,nie,tak jest"),
        ("a_1 tak jest", "id,reference,transcription\na_1,nie,tak jest"),
        ("u1 1 2 3 4", "u1 jeden dwa trzy cztery"),
    ],
)
def test_the_same_words_in_other_tools_files_have_no_error(tmp_path, reference, hypothesis):
    total = score(*saved(tmp_path, ref=reference, hyp=hypothesis), lang="pl")[-1]
    assert total.words > 1 and total.wer == 0


def test_ctm_words_go_to_the_segments_that_sclite_gives_them(tmp_path):
    rng, stm, ctm = random.Random(1), [], []
    for at in range(30):
        words = "IGNORE_TIME_SEGMENT_IN_SCORING" if at % 7 == 3 else " ".join(rng.choices("abc", k=4))
        stm.append(f"show A s{at % 3} {3 * at}.00 {3 * at + 2}.00 {words}\n")
        ctm += [f"show A {3 * at + 0.47 * n:.2f} 0.30 {rng.choice('abc')}\n" for n in range(rng.randint(2, 6))]
    files = saved(tmp_path, ref_stm="".join(stm), hyp_ctm="".join(ctm))
    command = [needs.program("sctk"), "sclite", "-r", files[0].name, "stm", "-h", files[1].name, "ctm", "-o", "rsum"]
    printed = subprocess.check_output([*command, "stdout"], text=True, cwd=tmp_path)
    line = next(x for x in printed.splitlines() if "| Sum" in x)
    *speakers, ours = score(*files, costs="sclite")
    counts = [ours.sentences, ours.words, ours.hits, ours.substitutions, ours.deletions, ours.insertions]
    assert list(map(int, line.replace("|", " ").split()[1:7])) == counts and len(speakers) == 3


@pytest.mark.parametrize("costs", [scoring.HTK, scoring.SCLITE])
def test_a_long_sentence_is_aligned_in_blocks_as_it_would_be_at_once(monkeypatch, costs):
    said, heard = (random.Random(size).choices("abcd", k=size) for size in (200, 190))
    whole = scoring.aligned(said, heard, costs)
    monkeypatch.setattr(scoring, "BLOCK", 7)
    assert scoring.aligned(said, heard, costs) == whole and [one for one, _ in whole if one] == said


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ref_stm": "f 1 a 0.0 1.0 tak\nf 1 a nie\n", "hyp": "f tak"}, "line 2: not a line of STM"),
        ({"ref": "a tak", "hyp": "id,text,mine\na,tak,nie"}, "unclear which"),
        ({"ref": '#!MLF!#\n"a.lab"\ntak\n"b.lab"\nnie\n.\n', "hyp": "a tak"}, "line 4: the sentence before"),
    ],
)
def test_a_damaged_or_ambiguous_file_is_named(tmp_path, files, message):
    with pytest.raises(CorpusError, match=message):
        paired(*saved(tmp_path, **files))


ARPA = """\\data\\\nngram 1=5\n\n\\1-grams:\n-1 <unk>\n-99 <s> -0.3\n-0.6 </s>\n-0.6 żółty -0.2\n-0.7 kot -0.1\n
\\2-grams:\n-0.1 <s> żółty -0.4\n-0.9 żółty kot 0\n\n\\3-grams:\n-0.05 żółty kot </s>\n\n\\end\\\n"""


@pytest.mark.parametrize(
    "data",
    [
        ARPA.replace("żółty", "ŻÓŁTY").replace("kot", "KOT").replace("<unk>", "<UNK>").encode(),
        ARPA.replace("<s>", "!ENTER").replace("</s>", "!EXIT").replace("-99", "-inf").encode(),
        ("Made by a toolkit.\n" * 400 + ARPA).replace("\n", "\r\n").encode("iso8859-2"),
        gzip.compress(ARPA.replace("-0.9 żółty kot 0\n", "").encode()),
        ARPA.replace("-0.6 </s>", "-0.6 </s>\n-9 w\u00a0domu").encode("utf-16"),
    ],
)
def test_arpa_files_of_other_conventions_give_the_same_probabilities(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    assert read_model(tmp_path / "a", "pl").scores([["żółty", "kot"]])[1] == pytest.approx([0, -0.1, -1.3, -0.05])


def test_a_file_of_hypotheses_is_scored_by_group_and_gets_a_row_on_the_card(cli, built):
    release = (corpus := Corpus(built / "corpus")).release(built / "release", split="random", sizes={"test": 0.3})
    first, *others = release.split("test")
    right, lacking = saved(
        built,
        right_txt="".join(f"{s.speaker}-{s.id} {s.written}\n" for s in (first, *others)),
        lacking_txt="".join(f"{s.id} {s.text}\n" for s in others),
    )
    assert Model(right).evaluate(release).word_rates[-1].wer == 0
    speaker, *_, found = cli("eval", lacking, release.folder, "--by", "speaker", "--against", right, "--json").json()
    assert (
        found["wer"]
        == speaker["wer"]
        == found["comparison"]["difference"]
        == round(100 * len(first.words) / found["words"], 2)
    )
    assert found["wer_low"] <= found["wer"] < found["wer_high"] and "no hypothesis" in found["note"]
    known = {word.text for segment in release.split("train") for word in segment.words}
    unknown = sum(word.text not in known for segment in release.split("test") for word in segment.words)
    assert found["oov_rate"] == round(100 * unknown / found["words"], 2)
    assert "not the id" in cli("eval", *saved(built, other_txt="nobody tak"), release.folder, status=1).stderr
    assert "no such folder" in cli("eval", built / "typo", release.folder, status=2).stderr
    (built / "corpus/corpus.toml").write_text('licence = "CC0"')
    card = (corpus.release(built / "next").folder / "README.md").read_text(encoding="utf-8")
    assert "| right.txt" in card and "| 0.0 (0.0 to 0.0) |" in card and str(built) not in card


@pytest.mark.parametrize("name", ["openai/whisper-tiny", PARAKEET])
def test_a_pretrained_model_agrees_with_jiwer_and_says_whether_its_kind_chose_the_test(released, tmp_path, name):
    jiwer, folder = needs.module("jiwer"), shutil.copytree(released, tmp_path / "release")
    info = json.loads((folder / "release.json").read_text()) | {"chosen_by": ["openai/whisper-base"]}
    (folder / "release.json").write_text(json.dumps(info))
    write_checksums(folder, {})
    found = Model(needs.recogniser(name)).evaluate(folder)
    rows = parse_own_table(found.hypotheses.read_text(encoding="utf-8"))
    sides = [[row[column] for row in rows] for column in ("words_said", "words_recognised")]
    assert sides[0] == [" ".join(spoken_words(segment.text)) for segment in Release(folder).split("test")]
    rates = found.word_rates[-1]
    assert (rates.wer, rates.cer) == pytest.approx((100 * jiwer.wer(*sides), 100 * jiwer.cer(*sides)), abs=0.01)
    assert ("flatters" in found.note) == ("whisper" in name) and (name != PARAKEET or rates.wer < 50)
    assert Model(found.hypotheses).evaluate(folder).word_rates == found.word_rates


def test_a_head_learns_on_a_large_recognisers_encoder_and_times_its_words(released, tmp_path):
    model = Release(released).train(
        tmp_path, model="encoder", encoder=needs.recogniser(PARAKEET), epochs=25, batch_size=2
    )
    assert model.evaluate(released).overall.ler < 50
    said = max(Release(released).split("train"), key=lambda segment: segment.duration)
    words = [word for part in model.transcribe(released / said.audio, words=True) for word in part.words]
    assert words[-1][0] == said.words[-1].text and words[-1][1] == pytest.approx(
        said.words[-1].start - said.start, abs=0.25
    )


@pytest.mark.parametrize(
    ("reference", "hypothesis", "lang"),
    [("jutro plus pięć stopni", "jutro +5 stopni", "pl"), ("tak nie to jest", "Tak,nie to—jest", None)],
)
def test_a_plus_sign_and_punctuation_without_spaces_cost_no_error(tmp_path, reference, hypothesis, lang):
    assert score(*saved(tmp_path, ref=f"u1 {reference}", hyp=f"u1 {hypothesis}"), lang=lang)[-1].wer == 0


@given(st.lists(st.lists(st.text("abc", max_size=2), min_size=1, max_size=2), max_size=8), st.text("abc", max_size=9))
def test_the_closest_readings_are_found_also_across_blocks(tokens, words):
    with mock.patch.object(readings, "BLOCK", 3):
        chosen = "".join(ways[at] for ways, at in zip(tokens, readings.closest(tokens, words), strict=True))
    best = min(Levenshtein.distance("".join(way), words) for way in itertools.product(*tokens))
    assert Levenshtein.distance(chosen, words) == best
