import itertools
import shutil
import sqlite3
import subprocess

import numpy as np
import pytest
import soundfile

from annotation.audio.arrays import to_float
from annotation.audio.media import decode
from corpus_tools.build import processor
from corpus_tools.demo import BULLETINS
from recipes.demo import speak
from tests import needs

UNSAID = "Więcej szczegółów podamy podczas nocnego wydania."


def listing(cli, corpus, status="all"):
    return cli("segments", corpus, "--status", status, "--json").json()


def plain(segment):
    return " ".join(word for word in segment["text"].split() if not word.startswith("#"))


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_a_line_that_nobody_says_is_left_out_and_its_neighbours_are_kept(cli, built_once):
    by_text = {segment["written"]: segment for segment in listing(cli, built_once / "corpus")}
    assert (by_text[UNSAID]["status"], by_text[UNSAID]["cause"]) == ("rejected", "not-said")
    assert by_text["Piekarze narzekają na ceny mąki i prądu."]["status"] == "accepted"
    assert plain(by_text["Kilogram jabłek kosztuje na targu 4 zł."]) == "kilogram jabłek kosztuje na targu cztery złote"


def test_segments_carry_times_that_nest_and_match_the_speech(cli, built_once):
    from annotation.transcripts.readers import read_transcript
    from recipes.demo import LATE

    cues = {cue.text: cue for cue in read_transcript(BULLETINS / "pl/bulletin.srt").cues}
    segments = listing(cli, built_once / "corpus", "accepted")
    assert len(segments) >= 28
    for segment in segments:
        times = [
            segment["start"],
            *(phone[edge] for word in segment["words"] for phone in word["phones"] for edge in ("start", "end")),
            segment["end"],
        ]
        assert times == sorted(times) and segment["end"] - segment["start"] <= 20
        assert [word["text"] for word in segment["words"]] == plain(segment).split()
        if cue := cues.get(segment["written"]):
            assert times[1] == pytest.approx(cue.start - LATE, abs=0.2) and segment["start"] < cue.start - LATE


def test_every_second_and_every_word_is_in_exactly_one_class(cli, built_once):
    (account,) = cli("status", built_once / "corpus", "--json").json()
    every = listing(cli, built_once / "corpus")
    for status in ("accepted", "rejected"):
        seconds = sum(segment["end"] - segment["start"] for segment in every if segment["status"] == status)
        assert account["seconds_by_class"][status] == pytest.approx(seconds, abs=0.01)
    silent = np.ones(len(decode(BULLETINS / "pl/bulletin.opus")), bool)
    for segment in every:
        silent[round(16000 * segment["start"]) : round(16000 * segment["end"])] = False
    assert account["seconds_by_class"]["no speech"] == pytest.approx(silent.sum() / 16000, abs=0.01)
    assert sum(account["words_by_class"].values()) == len(cli("convert", BULLETINS / "pl/bulletin.srt").stdout.split())
    spans = [(s["start"], s["end"]) for s in listing(cli, built_once / "corpus") if s["end"] > s["start"]]
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(spans))


def test_a_second_build_does_nothing_even_when_corpus_and_recordings_have_moved(cli, built):
    before = listing(cli, built / "corpus")
    assert "Built 0 recordings; 1 unchanged" in cli("build", built / "input", "-o", built / "corpus").stdout
    assert listing(cli, built / "corpus") == before


def test_a_wrong_word_is_named_and_its_segment_is_not_accepted(cli, built):
    edit(built / "input/bulletin.srt", "Rybacy zostali w porcie", "Rybacy zostali w bibliotece")
    edit(built / "input/bulletin.srt", "Promy wypłyną ponownie jutro", "Promy wypłyną jutro")
    cli("build", built / "input", "-o", built / "corpus")
    doubted = {segment["written"]: segment["reason"] for segment in listing(cli, built / "corpus", "review")}
    assert "bibliotece" in doubted["Rybacy zostali w bibliotece z powodu sztormu."]
    assert "was heard" in doubted["Promy wypłyną jutro rano."]


def test_bad_inputs_get_a_line_each_and_the_others_are_still_built(cli, built):
    folder, good = built / "more", BULLETINS / "pl/bulletin.opus"
    folder.mkdir()
    soundfile.write(folder / "good.wav", decode(good)[: 16000 * 30], 16000)
    soundfile.write(folder / "lonely.wav", decode(good)[16000 * 30 : 16000 * 50], 16000)
    shutil.copy(BULLETINS / "tr/bulletin.opus", folder / "other.opus")
    (folder / "empty.mp4").touch()
    (folder / "text.mp3").write_text("not sound")
    subprocess.run(
        [needs.program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "color=s=64x48:d=1", folder / "mute.mp4"],
        check=True,
    )
    for name in ("good", "other", "empty", "text", "mute"):
        shutil.copy(BULLETINS / "pl/bulletin.srt", folder / f"{name}.pl.srt")
    for litter in (".DS_Store", "._good.wav", "desktop.ini"):
        (folder / litter).write_bytes(b"\0\1")
    for _ in range(2):
        lines = [
            line
            for line in cli("build", folder, "-o", built / "corpus", status=1).stderr.splitlines()
            if line.startswith(str(folder))
        ]
        causes = {
            "empty": "is empty",
            "lonely": "no transcript",
            "mute": "no audio track",
            "other": "does not match",
            "text": "not audio or video",
        }
        assert len(lines) == 5 and all(
            any(f"/{name}." in line and cause in line for line in lines) for name, cause in causes.items()
        )
    assert {segment["recording"] for segment in listing(cli, built / "corpus", "accepted")} == {"bulletin", "good"}
    assert {s["cause"] for s in listing(cli, built / "corpus") if s["recording"] == "lonely"} == {"no-text"}


def test_a_file_that_goes_bad_costs_nothing_that_was_built(cli, built):
    before = listing(cli, built / "corpus")
    (built / "input/bulletin.srt").write_bytes(b"\0\1\2\3\xff")
    assert "is kept" in cli("build", built / "input", "-o", built / "corpus", status=1).stderr
    assert listing(cli, built / "corpus") == before


def test_two_files_of_one_name_are_two_recordings_with_one_speaker(cli, built):
    (built / "tuesday").mkdir()
    soundfile.write(built / "tuesday/bulletin.wav", decode(BULLETINS / "pl/bulletin.opus")[: 16000 * 40], 16000)
    shutil.copy(BULLETINS / "pl/bulletin.srt", built / "tuesday")
    cli("speakers", built / "corpus", "--name", "S0001", "Lektor")
    cli("build", built / "tuesday", "-o", built / "corpus")
    assert {(s["recording"], s["speaker"]) for s in listing(cli, built / "corpus", "accepted")} == {
        ("bulletin", "Lektor"),
        ("bulletin (2)", "Lektor"),
    }


def test_a_decision_and_a_removal_outlast_a_rebuild(cli, built):
    first, second = listing(cli, built / "corpus", "accepted")[:2]
    cli("decide", built / "corpus", first["id"], "--reject", "--by", "tester")
    cli("decide", built / "corpus", second["id"], "--text", plain(second).replace("dziś", "dzisiaj"))
    cli("build", built / "input", "-o", built / "corpus", "--vad", "webrtc")
    after = {segment["id"]: segment for segment in listing(cli, built / "corpus")}
    assert (after[first["id"]]["status"], after[first["id"]]["checked"]["by"]) == ("rejected", "tester")
    assert after[second["id"]]["words"][0]["text"] == "dzisiaj" and after[second["id"]]["end"] == second["end"]
    cli("remove", built / "corpus", "--recording", "bulletin")
    (built / "input/bulletin.opus").rename(built / "input/again.opus")
    (built / "input/bulletin.srt").rename(built / "input/again.srt")
    cli("build", built / "input", "-o", built / "corpus")
    assert listing(cli, built / "corpus") == [] and not list((built / "corpus/audio").iterdir())


def test_released_segments_keep_id_and_split_through_a_correction_and_another_model(cli, built):
    needs.whisper()
    cli("release", built / "corpus", "-o", built / "one", "--split", "random")
    edit(built / "input/bulletin.srt", "nad morzem", "nad Możem")  # a name, so that no dictionary is asked
    cli(
        "build",
        built / "input",
        "-o",
        built / "corpus",
        "--acoustic-model",
        "openai/whisper-base",
        "--recogniser",
        "none",
    )
    cli("release", built / "corpus", "-o", built / "two")
    changes = [
        c
        for c in cli("diff", built / "one", built / "two", "--json").json()[:-1]
        if c["change"] not in ("added", "word added")
    ]
    assert [(c["change"], c.get("what", c["id"])) for c in changes] == [
        ("corrected", "text"),
        ("word removed", "morzem"),
    ]


def test_an_encoder_that_cannot_be_had_names_both_remedies(cli, built_once, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    message = cli("build", built_once / "input", "--lang", "pl", "-o", tmp_path / "corpus", status=1).stderr
    assert "--acoustic-model FOLDER" in message and "--acoustic-model builtin" in message


def test_a_corpus_of_another_language_or_a_newer_format_is_refused(cli, built):
    assert "is in pl" in cli("build", built / "input", "--lang", "tr", "-o", built / "corpus", status=2).stderr
    sqlite3.connect(built / "corpus/corpus.db").execute("PRAGMA user_version = 99").connection.close()
    assert "newer" in cli("status", built / "corpus", status=1).stderr


def spoken(folder, lang, lines):
    """A recording of `lines`, each the words that are said and their transcript."""
    needs.program("espeak-ng")
    folder.mkdir()
    pause = np.zeros(12000, np.float32)
    wave = np.concatenate([part for said, _ in lines for part in (pause, speak(said, lang), pause)])
    soundfile.write(folder / "a.wav", wave + 3e-4 * np.random.default_rng(0).standard_normal(len(wave)), 16000)
    (folder / "a.txt").write_text("\n".join(written for _, written in lines), encoding="utf-8")
    return folder


def test_the_aligner_picks_each_of_two_readings_of_the_same_digits(cli, tmp_path):
    needs.whisper()
    readings = ["enflasyon bu ay yüzde iki buçuk arttı", "enflasyon bu ay yüzde iki virgül beş arttı"]
    folder = spoken(tmp_path / "in", "tr", [(said, "Enflasyon bu ay %2,5 arttı.") for said in readings])
    cli("build", folder, "--lang", "tr", "-o", tmp_path / "corpus", "--recogniser", "none")
    assert [plain(segment) for segment in listing(cli, tmp_path / "corpus") if segment["words"]] == readings


def test_another_language_builds_and_a_word_without_phones_goes_to_review(cli, tmp_path):
    needs.whisper(), needs.module("epitran")
    lines = [
        ("Guvernul a aprobat bugetul pentru anul viitor.",) * 2,
        ("Podul are doi kilometri și costă zece euro.", "Podul are 2 kilometri și costă 10 €."),
    ]
    folder = spoken(tmp_path / "in", "ro", lines)
    cli("build", folder, "--lang", "ro", "-o", tmp_path / "corpus", "--recogniser", "none")
    assert [(s["status"], s["cause"]) for s in listing(cli, tmp_path / "corpus")] == [
        ("accepted", ""),
        ("review", "unpronounced"),
    ]
    (tmp_path / "own.txt").write_text("€\te u r o\n", encoding="utf-8")
    cli("build", folder, "-o", tmp_path / "corpus", "--lexicon", tmp_path / "own.txt")
    assert [s["status"] for s in listing(cli, tmp_path / "corpus")] == ["accepted", "accepted"]


def test_telephone_speech_clipping_and_noise_are_measured_and_can_be_filtered(cli, tmp_path):
    from scipy.signal import resample_poly

    clean = to_float(decode(BULLETINS / "pl/bulletin.opus"))[int(4.3 * 16000) : int(7.5 * 16000)]
    noise = 0.03 * np.random.default_rng(0).standard_normal(len(clean))
    waves = {
        "clean": (clean, 16000),
        "phone": (resample_poly(clean, 1, 2), 8000),
        "clipped": (np.clip(10 * clean, -1, 1), 16000),
        "noisy": (clean + noise, 16000),
    }
    for name, (wave, rate) in waves.items():
        soundfile.write(tmp_path / f"{name}.wav", wave, rate)
        (tmp_path / f"{name}.txt").write_text("Dobry wieczór, zapraszamy na wiadomości.", encoding="utf-8")
    cli("import", tmp_path, "--lang", "pl", "-o", tmp_path / "corpus", "--acoustic-model", "builtin")
    for option, value, left_out in (
        ("--bandwidth", "studio", "phone"),
        ("--max-clipping", 0.1, "clipped"),
        ("--min-snr", 15, "noisy"),
    ):
        assert {
            s["recording"] for s in cli("segments", tmp_path / "corpus", option, value, "--json").json()
        } == waves.keys() - {left_out}


def test_tag_and_vad_need_no_transcript(cli):
    events = cli("tag", BULLETINS / "pl/bulletin.opus", "--acoustic-model", "builtin", "--json").json()
    assert any(event["tag"] == "#music#" and event["start"] < 1 and 3 < event["end"] < 7 for event in events)
    for detector in ("silero", "webrtc"):
        spans = cli("vad", BULLETINS / "pl/bulletin.opus", "--vad", detector, "--json").json()
        assert [any(span["start"] < time < span["end"] for span in spans) for time in (4.4, 5.0)] == [False, True]


def test_a_broadcast_mix_of_real_speech_meets_the_targets():
    needs.shared("data"), needs.whisper(), needs.recogniser("nvidia/parakeet-tdt-0.6b-v3"), needs.program("ffmpeg")
    from benchmarks.programmes import built, mixed, pooled

    result = pooled([built(mixed("pl", 11, "srt", minutes=10), "pl")])
    assert (
        result["yield"] >= 0.9
        and result["wrong"] <= 0.04
        and result["inner_cuts"] <= 0.35
        and result["speakers"] >= 0.85
    )


def test_another_programme_at_a_known_path_does_not_take_its_place(cli, built):
    cli("build", built / "input", "-o", built / "corpus")
    before = listing(cli, built / "corpus")
    soundfile.write(
        built / "input/bulletin.opus", decode(BULLETINS / "pl/bulletin.opus")[: 16000 * 8], 16000, format="WAV"
    )
    (built / "input/bulletin.srt").unlink()
    (built / "input/bulletin.txt").write_text("Dobry wieczór, zapraszamy na wiadomości.", encoding="utf-8")
    for _ in range(2):
        cli("build", built / "input", "-o", built / "corpus")
        after = listing(cli, built / "corpus")
        assert after[: len(before)] == before and {s["recording"] for s in after[len(before) :]} == {"bulletin (2)"}


def test_manifests_add_to_one_audio_file_and_overlapping_utterances_keep_their_texts(cli, tmp_path):
    soundfile.write(tmp_path / "long.wav", decode(BULLETINS / "pl/bulletin.opus")[: 16000 * 16], 16000)
    (tmp_path / "a.csv").write_text(
        "audio,text,start,end\nlong.wav,dobry wieczór,4.4,6\nlong.wav,zapraszamy na wiadomości,5.4,7.6\n",
        encoding="utf-8",
    )
    (tmp_path / "b.csv").write_text("audio,text,start,end\nlong.wav,dziś jest,7.8,9\n", encoding="utf-8")
    options = ["--lang", "pl", "-o", tmp_path / "corpus", "--acoustic-model", "builtin"]
    cli("import", tmp_path / "a.csv", *options)
    cli("release", tmp_path / "corpus", "-o", tmp_path / "r", "--split", "random", "--test-size", 0, "--dev-size", 0)
    cli("import", tmp_path / "b.csv", *options)
    assert [plain(s) for s in listing(cli, tmp_path / "corpus", "accepted")] == [
        "dobry wieczór",
        "zapraszamy na wiadomości",
        "dziś jest",
    ]


@pytest.mark.full_adaptation
def test_word_boundaries_on_real_speech_are_within_the_target(cli, tmp_path):
    from benchmarks.harness import saved, script

    folder = needs.shared("data/boundaries")
    needs.whisper()
    cli(
        "build",
        folder / "input",
        "--lang",
        "en",
        "--lexicon",
        folder / "lexicon.txt",
        "-o",
        tmp_path,
        "--recogniser",
        "none",
    )
    found = script(
        "score_boundaries", folder / "truth.json", saved(cli("segments", tmp_path, "--status", "all", "--json").stdout)
    ).lines[-1]
    assert found["mean_ms"] <= 22 and found["found"] > 0.95


def test_a_faint_clip_with_no_words_does_not_stop_an_import(cli, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", decode(BULLETINS / "pl/bulletin.opus")[16000 * 4 : 16000 * 8], 16000)
    (tmp_path / "a.tsv").write_text("audio\ttext\na.wav\t#spk#\n", encoding="utf-8")
    real = processor.encode
    monkeypatch.setattr(processor, "encode", lambda audio, speech, *rest: real(audio, 0.4 * speech, *rest))
    cli("import", tmp_path / "a.tsv", "--lang", "pl", "-o", tmp_path / "c", "--acoustic-model", "builtin")
    assert [segment["cause"] for segment in listing(cli, tmp_path / "c")] == ["no-text"]
