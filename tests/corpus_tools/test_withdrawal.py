"""What a person has removed, rejected or corrected does not come back in another guise, and no audio is lost."""

import shutil

import pytest
import soundfile

from corpus_tools import Corpus, CorpusError, Release
from corpus_tools.store.database import Store
from tests.made_up import add_recording, contents


def said(segments):
    return {" ".join(word.text for word in segment.words) for segment in segments}


@pytest.fixture
def voices(programmes):
    return programmes.voices


def test_a_removed_speaker_stays_out_under_a_new_label_and_in_new_recordings(empty, programmes, voices, tmp_path):
    (ewa, jan), folder = voices, tmp_path / "in"
    programmes.write(folder / "monday.wav", ewa[:4] + jan[:4])
    empty.build(folder)
    empty.remove_speaker(empty.segments()[0].speaker)
    programmes.write_text(folder / "monday.wav", ewa[:4] + jan[:4], labelled=True)
    programmes.write(folder / "tuesday.wav", ewa[4:8], labelled=True)
    empty.build(folder)
    assert said(empty.segments()) == said(jan[:4])
    for name in ("monday", "tuesday"):
        empty.remove_recording(name)
    programmes.write(folder / "friday.wav", ewa[8:12] + jan[4:8])
    empty.build(folder)
    assert said(empty.segments()) == said(jan[4:8])


def test_a_removed_recording_is_known_by_its_sound_and_its_text_is_gone(empty, programmes, voices, tmp_path):
    (ewa, jan), folder = voices, tmp_path / "in"
    programmes.write(folder / "monday.wav", ewa[:5])
    empty.build(folder)
    empty.decide(empty.segments()[0].id)
    empty.export("textgrid", tmp_path / "grids")
    empty.release(tmp_path / "release", split="random")
    empty.remove_recording("monday")
    with Store(empty) as store:
        stored = b"".join([*contents(empty.folder).values(), repr(store.releases.last_snapshot(False)).encode()])
    assert [word.text for s in ewa[:5] for word in s.words if len(word.text) > 6 and word.text.encode() in stored] == []
    with soundfile.SoundFile(folder / "monday.wav", "r+") as file:
        file.title = "tagged"
    programmes.write(folder / "copy.ogg", ewa[:5], lead=2.013)
    assert empty.build(folder).built == 0 and not list((empty.folder / "audio").iterdir())
    programmes.write(folder / "review of the week.wav", [*jan[:3], ewa[2], *jan[3:5]])
    empty.build(folder)
    assert said(empty.segments()) == said(jan[:5])


def test_a_speaker_keeps_their_name_when_their_recording_comes_back(empty, programmes, voices, tmp_path):
    programmes.write(tmp_path / "in/monday.wav", voices[0][:4])
    empty.build(tmp_path / "in")
    empty.name_speaker("S0001", "Ala")
    empty.remove_recording("monday")
    empty.undo()
    empty.build(tmp_path / "in")
    assert [row.speaker for row in empty.speakers()] == ["Ala"]


@pytest.mark.parametrize("kind", ["stm", "textgrid", "eaf"])
def test_a_whole_recording_is_exported_with_silence_for_a_removed_speaker(tmp_path, kind):
    add_recording(tmp_path / "news", "monday", "ABA")
    Corpus(tmp_path / "news").remove_speaker("A")
    Corpus(tmp_path / "news").export(kind, tmp_path / "out")
    audio = soundfile.read(next((tmp_path / "out").rglob("*.wav")))[0]
    assert [bool(part.any()) for part in audio.reshape(3, -1)] == [False, True, False]


def test_a_decision_covers_every_airing(empty, programmes, voices, tmp_path):
    ewa, jan = voices
    programmes.write(tmp_path / "in/evening.wav", ewa[:4])
    programmes.write(tmp_path / "in/night.ogg", jan[:2] + ewa[:4])
    empty.build(tmp_path / "in")
    rejected, corrected, *_ = empty.segments()
    empty.decide(rejected.id, "rejected")
    corrected = empty.decide(corrected.id, text=" ".join(corrected.text.split()[:-1]))
    release = empty.release(tmp_path / "release", split="random")
    assert said(release) == said([corrected, *ewa[2:4], *jan[:2]]) and len(list(release)) == 5
    assert empty.export("nemo", tmp_path / "nemo") == 7


@pytest.mark.parametrize("damage", ["cut short", "silent from half way"])
def test_a_worse_copy_replaces_a_recording_only_when_that_is_asked_for(empty, programmes, voices, tmp_path, damage):
    programmes.write(source := tmp_path / "in/monday.wav", voices[0][:6])
    empty.build(source)
    before, stored, audio = empty.segments("all"), contents(empty.folder / "audio"), soundfile.read(source)[0]
    audio[len(audio) // 2 :] = 0
    soundfile.write(source, audio[: len(audio) // 2] if damage == "cut short" else audio, 16000)
    (problem,) = empty.build(source).problems
    assert "--allow-shorter" in problem and (empty.segments("all"), contents(empty.folder / "audio")) == (
        before,
        stored,
    )
    assert empty.build(source, allow_shorter=True).built == 1 and len(empty.segments()) < 6


def test_no_folder_above_the_input_is_named_in_a_release(empty, programmes, voices, tmp_path):
    for place, sentences in zip(("archive", "home/jkowalski"), voices, strict=True):
        programmes.write(tmp_path / place / "news.wav", sentences[:3])
        empty.build(tmp_path / place / "news.wav")
    release = empty.release(tmp_path / "release", split="random")
    assert {segment.recording for segment in release} == {"news", "news (2)"}
    assert not any(b"jkowalski" in name.encode() + data for name, data in contents(release.folder).items())


def test_files_whose_names_differ_only_in_case_keep_their_texts(empty, programmes, voices, tmp_path):
    for name, sentences in zip(("News", "news"), voices, strict=True):
        programmes.write(tmp_path / f"in/{name}.wav", sentences[:3])
    assert empty.build(tmp_path / "in").problems == []
    assert said(empty.segments(where={"recording": "News"})) == said(voices[0][:3])


def test_each_row_of_a_manifest_keeps_its_fields(empty, programmes, built_once, tmp_path):
    shutil.copy(built_once / "input/bulletin.opus", tmp_path)
    rows = list(zip(programmes.sentences, ["yes", "no", "", "yes", "yes", "no"], strict=False))
    lines = [f"bulletin.opus\t{s.written}\t{s.start}\t{s.end}\t{consent}\tTVP\n" for s, consent in rows]
    (tmp_path / "rows.tsv").write_text("".join(["audio\ttext\tstart\tend\tconsent\tchannel\n", *lines]), "utf-8")
    empty.import_utterances(tmp_path / "rows.tsv")
    assert [s.start for s in empty.segments(where={"consent": "yes"})] == [s.start for s, said in rows if said == "yes"]
    (tmp_path / "all.tsv").write_text("recording\tconsent\nbulletin\tyes\n")
    with pytest.raises(CorpusError, match="differ in consent"):
        empty.import_utterances(tmp_path / "rows.tsv", metadata=tmp_path / "all.tsv")
    release = Release(empty.release(tmp_path / "release", split="random"))
    found = [release.metadata(segment) for segment in sorted(release, key=lambda segment: segment.start)]
    assert [(fields.get("consent", ""), fields["channel"]) for fields in found] == [(said, "TVP") for _, said in rows]
    (tmp_path / "again.tsv").write_text(
        "audio\ttext\tstart\tend\tspeaker\n" + lines[0].replace("yes\tTVP", "Zofia"), "utf-8"
    )
    empty.import_utterances(tmp_path / "again.tsv")
    assert len(empty.segments(where={"consent": "yes"})) == 2


def test_removed_sound_is_found_without_words_and_new_speech_beside_it_is_kept(empty, programmes, voices, tmp_path):
    ewa, jan = voices
    programmes.write(tmp_path / "monday.wav", ewa[:10])
    empty.build(tmp_path / "monday.wav")
    empty.remove_recording("monday")
    programmes.write(tmp_path / "in/longer.wav", [*ewa[:10], jan[0]])
    programmes.write(tmp_path / "in/untexted.wav", [*jan[1:4], *ewa[2:4]])
    programmes.write_text(tmp_path / "in/untexted.wav", jan[1:4])
    empty.build(tmp_path / "in")
    assert said(empty.segments()) == said(jan[:4]) and empty.segments("review") == []


def test_a_removal_or_rejection_covers_a_sentence_under_another_name_or_in_a_longer_clip(
    empty, programmes, voices, tmp_path
):
    ewa, jan = voices
    programmes.write(tmp_path / "monday.wav", [ewa[0], jan[1], jan[2]], labelled=True)
    empty.build(tmp_path / "monday.wav")
    programmes.write(tmp_path / "clips/host.wav", ewa[:1])
    programmes.write(tmp_path / "clips/long.wav", [jan[0], jan[1], jan[3]])
    rows = [
        f"{name}.wav\t{' '.join((tmp_path / f'clips/{name}.txt').read_text('utf-8').split())}\t{name}\n"
        for name in ("host", "long")
    ]
    (tmp_path / "clips/manifest.tsv").write_text("".join(["audio\ttext\tspeaker\n", *rows]), "utf-8")
    empty.import_utterances(tmp_path / "clips")
    empty.decide(empty.segments(where={"speaker": "JAN"})[0].id, "rejected")
    empty.remove_speaker("EWA")
    assert [segment.recording for segment in empty.segments()] == ["long", "monday"]
    assert empty.export("nemo", tmp_path / "nemo") == 1
    empty.undo()
    assert [segment.speaker for segment in empty.segments(where={"recording": "host"})] == ["host"]
