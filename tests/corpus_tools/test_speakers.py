"""Speakers are people: labels spread only by voice, splits keep one voice on one side, and names stay private."""

import re

import numpy as np
import pytest
import soundfile
from scipy import signal

from annotation.audio.media import decode
from corpus_tools import Conflict, Corpus, Release, Speaker, UsageError
from corpus_tools.editing.actions import signature
from corpus_tools.speakers import rename
from corpus_tools.store.database import Store
from g2p.data import read_rows
from tests import needs
from tests.made_up import add_recording, contents


def relabel(media, labels):
    """Put labels before the lines of a text, given by the number of the line."""
    lines = (text := media.with_suffix(".txt")).read_text(encoding="utf-8").splitlines()
    text.write_text(
        "\n".join(f"{labels[at]}: {line}" if at in labels else line for at, line in enumerate(lines)), "utf-8"
    )


def speakers_in(corpus, recording):
    return [segment.speaker for segment in corpus.segments(where={"recording": recording})]


def test_a_name_spreads_by_voice_and_links_recordings_in_any_case(empty, programmes, tmp_path):
    ewa, jan = programmes.voices
    programmes.write(monday := tmp_path / "in/monday.wav", [*ewa[:3], *jan[:3], *ewa[3:5]])
    programmes.write(tuesday := tmp_path / "in/tuesday.wav", [*jan[3:6], ewa[6]])
    relabel(monday, {0: "IŞIL"})
    relabel(tuesday, {3: "Işıl"})
    empty.build(tmp_path / "in")
    assert speakers_in(empty, "monday") == ["IŞIL"] * 3 + ["S0001"] * 3 + ["IŞIL"] * 2
    assert speakers_in(empty, "tuesday") == ["S0001"] * 3 + ["IŞIL"]


@pytest.mark.parametrize("role", ["REPORTER", "SPEAKER_00"])
def test_a_role_holds_within_one_recording(empty, programmes, tmp_path, role):
    for name, voice in zip(("monday", "tuesday"), programmes.voices, strict=True):
        programmes.write(tmp_path / f"in/{name}.wav", voice[:4])
        relabel(tmp_path / f"in/{name}.wav", {0: role, 3: role})
    empty.build(tmp_path / "in")
    assert [speakers_in(empty, name) for name in ("monday", "tuesday")] == [["S0001"] * 4, ["S0002"] * 4]


def test_two_reporters_in_one_programme_are_two_speakers(empty, programmes, tmp_path):
    programmes.write(tmp_path / "monday.wav", [s for voice in programmes.voices for s in voice[:4]])
    relabel(tmp_path / "monday.wav", {0: "REPORTER", 4: "REPORTER"})
    empty.build(tmp_path / "monday.wav")
    found = speakers_in(empty, "monday")
    assert len(set(found[:4])) == len(set(found[4:])) == 1 and found[0] != found[4]


@pytest.fixture
def divided(empty, programmes, tmp_path):
    """A corpus in which one voice is two speakers, since the transcript numbers them so, beside another voice."""
    ewa, jan = programmes.voices
    programmes.write(tmp_path / "monday.wav", [*ewa[:10], *jan[:6]])
    relabel(tmp_path / "monday.wav", {at: f"SPEAKER_0{at // 7}" for at in range(10)})
    empty.build(tmp_path / "monday.wav")
    return empty, *dict.fromkeys(speakers_in(empty, "monday"))


def test_voices_that_may_be_one_person_are_suggested_with_a_reel_of_both(cli, divided, tmp_path):
    corpus, much, little, _ = divided
    (pair,) = cli("speakers", corpus.folder, "--suggest", "--reel", tmp_path / "pairs.wav", "--json").json()
    assert (pair["speaker"], pair["into"]) == (little, much) and pair["probability"] > 0.5
    assert all(name in (tmp_path / "pairs.cue").read_text("utf-8") for name in pair["samples"])


def test_they_stay_on_one_side_or_are_held_out_until_a_person_names_them(cli, divided, tmp_path):
    corpus, much, little, other = divided
    drawn = corpus.release(tmp_path / "drawn", sizes={"dev": 0})
    sides = {segment.speaker: segment.split for segment in drawn}
    assert sides[much] == sides[little] != sides[other]
    assert "3 of the 3 speakers were found by machine" in cli("verify", drawn.folder).stdout
    assert "found by machine" in (drawn.folder / "README.md").read_text("utf-8")
    given = corpus.release(tmp_path / "given", sizes={"dev": 0}, test_speakers=[little], resplit=True)
    assert {s.speaker for s in given.split("train")} == {other}
    assert given.info.held_out == {"it may be by a speaker of another split": 7}
    assert corpus.release(tmp_path / "again").info == given.info
    corpus.name_speaker(much, "Ewa"), corpus.name_speaker(little, "Her twin")
    assert {s.speaker for s in corpus.release(tmp_path / "named").split("train")} == {much, other}


def test_one_sentence_of_a_test_speaker_under_another_id_is_not_trained_on(divided, tmp_path):
    corpus, much, little, other = divided
    corpus.merge_speakers(little, much)
    stray = corpus.segments(where={"speaker": other})[0]
    corpus.edit(stray.id, Speaker(much))
    release = corpus.release(tmp_path / "release", sizes={"dev": 0}, test_speakers=[other])
    assert stray.id not in [segment.id for segment in release] and len(list(release.split("train"))) == 10


def test_a_release_has_ids_that_last_and_names_only_when_asked(cli, tmp_path):
    add_recording(tmp_path / "news", "monday", ["Anna Nowak", "Jan Kowalski", "S0001"] * 2)
    (tmp_path / "about.tsv").write_text("speaker\tname\tguest\tage\nAnna Nowak\tNowak, A.\tANNA NOWAK\t40\n")
    news = Corpus(tmp_path / "news")
    first = news.release(tmp_path / "first", split="random", metadata=tmp_path / "about.tsv")
    assert not any(b"nowak" in data.lower() or b"kowalski" in data.lower() for data in contents(first.folder).values())
    ids = {row.speaker: row.released_as for row in news.speakers()}
    assert {row["speaker"]: row["age"] for row in first.rows("speakers")}[ids["Anna Nowak"]] == "40"
    news.name_speaker("S0001", "Ola"), news.name_speaker("Jan Kowalski", "Janek")
    assert contents(news.release(tmp_path / "second").folder) == contents(first.folder)
    cli("release", news.folder, "-o", tmp_path / "named", "--speaker-names")
    assert {segment.speaker for segment in Release(tmp_path / "named")} == {"Anna Nowak", "Janek", "Ola"}


def test_an_earlier_name_merges_nobody_and_a_stale_renaming_is_refused(tmp_path):
    add_recording(tmp_path, "monday", "AB")
    news = Corpus(tmp_path)
    news.name_speaker("A", "Ala"), news.name_speaker("Ala", "Ola")
    with Store(news) as store:
        with pytest.raises(UsageError, match="earlier name"):
            rename(store, "B", "Ala", signature(None))
        with pytest.raises(Conflict, match="renamed to Ola"):
            rename(store, "Ala", "Ela", signature(None))
    with pytest.raises(UsageError, match="in use"):
        news.name_speaker("B", "OLA")
    assert speakers_in(news, "monday") == ["Ola", "B"]


def test_real_recordings_have_the_speakers_that_they_have(tmp_path):
    needs.whisper()
    (news := Corpus(tmp_path)).build(needs.shared("data/real/pl-talks"), lang="pl", recogniser="none")
    podcasts = {speaker for number in "123" for speaker in speakers_in(news, f"podcast-{number}")}
    assert len(podcasts) == len(talk := set(speakers_in(news, "talk"))) == 1 and talk != podcasts


def test_a_real_voice_on_the_telephone_is_not_tested_on_after_training_in_the_studio(empty, tmp_path):
    folder, band = (
        needs.shared("data/speech/test/pl-nemo"),
        signal.butter(8, (300, 3400), "band", fs=16000, output="sos"),
    )
    rows = sorted(read_rows(folder / "manifest.tsv")[1:], key=lambda row: row[1])
    for name, speaker, part in (
        ("studio", "MK0", slice(8)),
        ("phone", "MK0", slice(20, 24)),
        ("other", "EB0", slice(40, 46)),
    ):
        clips = [row for row in rows if row[2] == speaker][part]
        wave = np.concatenate([np.pad(decode(folder / row[0]) / 32768, (0, 8000)) for row in clips])
        soundfile.write(tmp_path / f"{name}.wav", signal.sosfilt(band, wave) if name == "phone" else wave, 16000)
        (tmp_path / f"{name}.txt").write_text("\n".join(row[1] for row in clips), "utf-8")
    empty.build(tmp_path.glob("*.wav"))
    release = empty.release(tmp_path / "release", sizes={"dev": 0})
    assert len({segment.split for segment in release if segment.recording != "other"}) == 1


def test_no_field_gives_away_a_present_or_former_name(tmp_path):
    add_recording(tmp_path / "news", "monday", ["ANNA NOWAK", "Jan Kowalski", "S0001"] * 2)
    (tmp_path / "people.tsv").write_text(
        "speaker\tImię i nazwisko\tcontact\tage\nS0001\tLis, Ewa\te@tvp.pl\t40\n", "utf-8"
    )
    (tmp_path / "days.tsv").write_text(
        "recording\ttitle\thost\tguest\tchannel\nmonday\tU Kowalskiego\tAnna Nowak\tE. Lis\tTVP\n"
    )
    (news := Corpus(tmp_path / "news")).name_speaker("ANNA NOWAK", "Ola")
    news.release(tmp_path / "first", split="random", metadata=tmp_path / "people.tsv")
    release = news.release(tmp_path / "second", metadata=tmp_path / "days.tsv")
    shown = b" ".join(data for name, data in contents(release.folder).items() if not str(name).endswith(".flac"))
    assert not re.findall(rb"Nowak|Kowalsk|Lis\b|e@tvp", shown)
    assert release.rows("recordings")[0]["channel"] == "TVP" and release.rows("speakers")[0]["age"] == "40"


def test_one_name_in_two_cases_is_never_in_two_splits(tmp_path):
    add_recording(tmp_path / "news", "monday", ["Anna Nowak", "ANNA NOWAK", "Jan", "Ola"] * 2)
    release = Corpus(tmp_path / "news").release(
        tmp_path / "out", sizes={"dev": 0}, test_speakers=["Anna Nowak"], speaker_names=True
    )
    assert {segment.speaker for segment in release.split("train")} == {"Jan", "Ola"}


def test_a_numbered_label_does_not_join_imported_clips(empty, programmes, tmp_path):
    for name, voice in zip(("one", "two"), programmes.voices, strict=True):
        programmes.write(tmp_path / f"in/{name}.wav", voice[:2])
        relabel(tmp_path / f"in/{name}.wav", {0: "SPEAKER_00"})
    empty.import_utterances(tmp_path / "in")
    assert {segment.speaker for segment in empty.segments("all")} == {"S0001", "S0002"}
