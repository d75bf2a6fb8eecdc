"""Builds of real speech under subtitles that are reworded, unrelated, or in another language."""

import shutil

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file, save_file

from annotation.audio.media import decode
from annotation.confidence.calibration import ACCEPT_THRESHOLD
from annotation.networks.hub import PARAKEET, WHISPER_BASE
from corpus_tools.demo import BULLETINS
from corpus_tools.query import segments
from g2p.language import get_language
from schemas.marks import spoken_words
from schemas.release import Release
from tests import needs

OFFLINE = ("--lang", "pl", "--acoustic-model", "builtin")


def clips_of(speaker):
    """The sentences of one speaker of nEMO, in the order of their texts, each with its file."""
    folder = needs.shared("data/speech/test/pl-nemo")
    rows = [line.split("\t") for line in (folder / "manifest.tsv").read_text(encoding="utf-8").splitlines()]
    return sorted((text, folder / audio) for audio, text, who, *_ in rows if who == speaker)


def record(path, clips):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.concatenate([np.pad(decode(file), 4000) for _, file in clips]), 16000)


def words(text):
    return spoken_words(get_language("pl").normalize(text))


def reworded(text, how):
    said = text.rstrip(".?!").split()
    kept = {"first": said[1:], "last": said[:-1], "inner": said[:2] + said[3:], "added": [*said[:2], "już", *said[2:]]}
    return " ".join(kept[how]).capitalize() + "."


@pytest.fixture(scope="module")
def edited(cli, tmp_path_factory):
    """A corpus, and what is said under each subtitle. The fourth sentence from the end has none."""
    folder, clips = (
        tmp_path_factory.mktemp("edited"),
        [clip for clip in clips_of("EB0") if len(clip[0].split()) > 4][:24],
    )
    ways = ["first", "last", "inner", "added"] * 2
    said = {reworded(text, ways.pop()) if at % 2 and ways else text: text for at, (text, _) in enumerate(clips)}
    record(folder / "input/a.wav", clips)
    (folder / "input/a.txt").write_text(" ".join(line for line in said if line != clips[-4][0]), encoding="utf-8")
    needs.whisper(), needs.recogniser(PARAKEET)
    told = cli("build", folder / "input", "--lang", "pl", "-o", folder / "corpus").stderr
    return folder, said, told


def test_dropped_and_added_words_are_repaired_and_nothing_wrong_is_accepted(edited):
    folder, said, told = edited
    accepted = list(segments(folder / "corpus"))
    repaired = [segment for segment in accepted if segment.origin == "repaired"]
    assert [s.text for s in accepted if s.written in said and spoken_words(s.text) != words(said[s.written])] == []
    assert all(segment.confidence >= ACCEPT_THRESHOLD for segment in accepted) and len(accepted) >= 18
    waiting = [s for s in segments(folder / "corpus", "review") if said.get(s.written, s.written) != s.written]
    suggested = [segment for segment in waiting if segment.suggestion.split() == words(said[segment.written])]
    assert all(said[segment.written] != segment.written for segment in repaired)
    assert len(repaired) + len(waiting) == 8 and len(repaired) > len(waiting) and len(repaired + suggested) >= 7
    assert all([word.text for word in segment.words] == spoken_words(segment.text) for segment in accepted)
    assert PARAKEET in repaired[0].reason and PARAKEET in told and "up to about" in told


def test_speech_without_text_gets_a_suggestion_and_every_written_word_is_counted_once(cli, edited):
    folder, said, _ = edited
    (lacking,) = [segment for segment in segments(folder / "corpus", "review") if segment.cause == "no-text"]
    assert (lacking.text, lacking.suggestion.split()) == ("", words(list(said)[-4]))
    (account,) = cli("status", folder / "corpus", "--json").json()
    assert sum(account["words_by_class"].values()) == len((folder / "input/a.txt").read_text(encoding="utf-8").split())


def test_repairs_are_released_for_training_only_and_the_card_names_the_recogniser(cli, edited, tmp_path):
    corpus = shutil.copytree(edited[0] / "corpus", tmp_path / "corpus")
    cli("release", corpus, "-o", tmp_path / "release", "--split", "random", "--test-size", 0.3, "--dev-size", 0.2)
    splits = [segment.split for segment in Release(tmp_path / "release") if segment.origin == "repaired"]
    card = (tmp_path / "release/README.md").read_text(encoding="utf-8")
    assert set(splits) == {"train"} and f"| Machine-repaired sentences | {len(splits)} | 0 | 0 |" in card
    assert PARAKEET in card


def test_without_a_recogniser_the_recording_is_built_again_and_the_rewordings_wait(cli, edited, tmp_path):
    folder, said, _ = edited
    corpus = shutil.copytree(folder / "corpus", tmp_path / "corpus")
    assert "1 unchanged" in cli("build", folder / "input", "-o", corpus).stdout
    assert "Built 1 " in cli("build", folder / "input", "-o", corpus, "--recogniser", "none").stdout
    accepted = list(segments(corpus))
    assert len(accepted) >= 10 and [s.written for s in accepted if said.get(s.written, s.written) != s.written] == []


def test_drafts_wait_for_review_or_are_accepted_at_the_usual_bar(cli, tmp_path):
    needs.whisper(), needs.recogniser(PARAKEET)
    record(tmp_path / "a.wav", clips := clips_of("EB0")[:14])
    cli("build", tmp_path / "a.wav", "--lang", "pl", "-o", tmp_path / "corpus", "--draft")
    drafts = list(segments(tmp_path / "corpus", "all"))
    assert {(s.status, s.origin, s.written) for s in drafts} == {("review", "draft", "")}
    cli("build", tmp_path / "a.wav", "-o", tmp_path / "corpus", "--accept-drafts")
    accepted = [spoken_words(segment.text) for segment in segments(tmp_path / "corpus")]
    assert accepted == [spoken_words(segment.text) for segment in drafts if segment.confidence >= ACCEPT_THRESHOLD]
    assert len(accepted) >= 4 and all(text in [words(said) for said, _ in clips] for text in accepted)
    assert (
        "needs a recogniser"
        in cli("build", tmp_path / "a.wav", "-o", tmp_path / "corpus", "--recogniser", "none", status=2).stderr
    )


def test_a_word_that_the_language_lacks_waits_until_a_lexicon_has_it(cli, built):
    subtitles = built / "input/bulletin.srt"
    subtitles.write_text(subtitles.read_text(encoding="utf-8").replace("wypłyną", "wypłynom"), encoding="utf-8")
    cli("build", built / "input", "-o", built / "corpus")
    (doubt,) = [segment for segment in segments(built / "corpus", "all") if "wypłynom" in segment.text]
    assert doubt.status == "review" and "“wypłynom” is not in the dictionary" in doubt.reason
    (built / "own.txt").write_text("wypłynom\tv I p w I n o m\n", encoding="utf-8")
    cli("build", built / "input", "-o", built / "corpus", "--lexicon", built / "own.txt")
    assert any("wypłynom" in segment.text for segment in segments(built / "corpus"))


def test_random_weights_run_neither_as_the_encoder_nor_as_the_recogniser(cli, built, tmp_path):
    folder, files = tmp_path / "model", ("config.json", "generation_config.json", "tokenizer.json")
    folder.mkdir()
    for name, file in zip(files, needs.model_file(WHISPER_BASE, *files), strict=True):
        shutil.copyfile(file, folder / name)
    torch.manual_seed(0)
    save_file(
        {name: 0.02 * torch.randn_like(own) for name, own in load_file(needs.whisper()).items()},
        folder / "model.safetensors",
    )
    before = list(segments(built / "corpus", "all"))
    build = ("build", built / "input", "-o", built / "corpus")
    assert "not the encoder of openai/whisper-base" in cli(*build, "--acoustic-model", folder, status=1).stderr
    assert "damaged or untrained" in cli(*build, "--recogniser", folder, status=1).stderr
    assert "1 unchanged" in cli(*build).stdout and list(segments(built / "corpus", "all")) == before


def test_imported_texts_of_other_clips_and_of_silence_go_to_review(cli, tmp_path):
    clips = clips_of("KD0")[20:32]
    soundfile.write(tmp_path / "quiet.wav", np.zeros(48000), 16000)
    rows = [
        *clips[:6],
        *((text, file) for (text, _), (_, file) in zip(clips[7:], clips[6:], strict=False)),
        ("Tak.", "quiet.wav"),
    ]
    (tmp_path / "m.tsv").write_text(
        "text\taudio\n" + "".join(f"{text}\t{file}\n" for text, file in rows), encoding="utf-8"
    )
    cli("import", tmp_path / "m.tsv", *OFFLINE, "-o", tmp_path / "corpus")
    found = {segment.written: (segment.status, segment.cause) for segment in segments(tmp_path / "corpus", "all")}
    assert [found[text] for text, _ in rows] == [("accepted", "")] * 6 + [("review", "mismatch")] * 6


def test_an_unrelated_correction_needs_to_be_confirmed(cli, built):
    old, text = next(s for s in segments(built / "corpus") if s.duration > 3), "Mój kot lubi ciepłe mleko i długo śpi"
    assert "--yes" in cli("decide", built / "corpus", old.id, "--text", text, status=1).stderr
    assert old in segments(built / "corpus")
    assert "mój kot" in cli("decide", built / "corpus", old.id, "--text", text, "--yes").stdout


def test_a_wrong_language_stops_the_build_and_one_foreign_file_costs_only_itself(cli, tmp_path):
    build = ("-o", tmp_path / "corpus", "--acoustic-model", "builtin")
    message = cli("build", BULLETINS / "pl", "--lang", "tr", *build, status=2).stderr
    assert "--lang tr" in message and "looks like pl" in message
    message = cli("build", BULLETINS, "--lang", "pl", *build, status=1).stderr
    assert "bulletin.srt: its text is not in the language of --lang pl" in message
    assert {segment.recording for segment in segments(tmp_path / "corpus", "all")} == {"pl/bulletin"}
