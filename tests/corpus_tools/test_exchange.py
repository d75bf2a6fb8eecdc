"""Each export is loaded by its real consumer, or held against its documented rules; each import gives its texts."""

import json
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
import soundfile

from corpus_tools import Corpus
from corpus_tools.release import files
from schemas.marks import spoken_words
from schemas.release import Release
from tests import needs
from tests.made_up import add_recording


@pytest.fixture
def tested(released):
    return list(Release(released).split("test"))


@pytest.fixture
def exported(cli, released, tmp_path):
    def export(kind):
        cli("export", released, "--format", kind, "-o", tmp_path / kind)
        return tmp_path / kind

    return export


def words(segment):
    return " ".join(spoken_words(segment.text))


def timed(segment):
    return [(round(w.start - segment.start, 3), round(w.end - segment.start, 3), w.text) for w in segment.words]


def test_lhotse(exported, tested):
    import lhotse

    folder = exported("lhotse")
    recordings, supervisions = (
        lhotse.load_manifest(folder / f"{kind}_test.jsonl.gz") for kind in ("recordings", "supervisions")
    )
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    assert [(s.text, round(s.duration, 3)) for s in supervisions] == [(words(s), s.duration) for s in tested]
    assert [(w.start, round(w.end, 3), w.symbol) for w in next(iter(supervisions)).alignment["word"]] == timed(
        tested[0]
    )


def test_hugging_face(exported, released, tested, tmp_path):
    import datasets

    folder = exported("hf")
    builder = datasets.load_dataset_builder("audiofolder", data_dir=str(folder), cache_dir=str(tmp_path / "cache"))
    loaded = builder.as_streaming_dataset()
    assert set(loaded) == {"train", "validation", "test"}
    rows = [row for table in loaded["test"].with_format("arrow").iter(100) for row in table.to_pylist()]
    assert [(row["text"], round(soundfile.info(row["audio"]["path"]).duration, 3)) for row in rows] == [
        (words(s), s.duration) for s in tested
    ]


def test_croissant(released, tested):
    import mlcroissant

    records = mlcroissant.Dataset(released / "croissant.json").records("test")
    assert [(row["test/text"].decode(), row["test/start"]) for row in records] == [(s.text, s.start) for s in tested]


def test_nemo(exported, tested):
    rows = [
        json.loads(line) for line in (exported("nemo") / "test_manifest.json").read_text(encoding="utf-8").splitlines()
    ]
    assert [(row["text"], row["duration"]) for row in rows] == [(words(s), s.duration) for s in tested]
    assert all(soundfile.info(row["audio_filepath"]).duration == pytest.approx(row["duration"]) for row in rows)


def test_textgrid_in_praatio_textgrid_and_praat(exported, tested, tmp_path):
    import textgrid
    from praatio.textgrid import openTextgrid

    path = exported("textgrid") / f"{tested[0].id}.TextGrid"
    grid = openTextgrid(str(path), False)
    assert grid.tierNames == ("speaker", "sentence", "word", "phone", "event")
    assert [tuple(entry) for entry in grid.getTier("word").entries] == timed(tested[0])
    assert (
        " ".join(i.mark for i in textgrid.TextGrid.fromFile(str(path)).getFirst("phone") if i.mark)
        == tested[0].monophones
    )
    (tmp_path / "s.praat").write_text(
        f'Read from file: "{path}"\nlabel$ = Get label of interval: 2, 1\nwriteInfoLine: label$\n'
    )
    praat = subprocess.run(
        [needs.program("praat"), "--utf8", "--run", tmp_path / "s.praat"], capture_output=True, check=True
    )
    assert praat.stdout.decode().strip() == tested[0].text


def test_eaf(exported, tested):
    from pympi import Elan

    notes = Elan.Eaf(str(exported("eaf") / f"{tested[0].id}.eaf")).get_annotation_data_for_tier("word")
    assert [(start / 1000, end / 1000, text) for start, end, text in sorted(notes)] == timed(tested[0])


def test_sclite_finds_every_word_of_the_ctm_in_the_stm(exported, tested):
    folder = exported("stm")
    command = [
        needs.program("sctk"),
        "sclite",
        "-r",
        folder / "test.stm",
        "stm",
        "-h",
        folder / "test.ctm",
        "ctm",
        "-e",
        "utf-8",
        "-o",
        "rsum",
        "stdout",
    ]
    total = re.search(
        r"\| Sum\s*\|(.*)\|(.*)\|.*\|", subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )
    count = sum(len(segment.words) for segment in tested)
    assert (total[1].split(), total[2].split()) == (
        [str(len(tested)), str(count)],
        [str(count), "0", "0", "0", "0", "0"],
    )
    assert [len(line.split()) for line in (folder / "test.rttm").read_text().splitlines()] == [10] * len(tested)


def test_kaldi_follows_the_rules_of_its_validators(exported):
    folder = exported("kaldi")
    rows = {path.relative_to(folder).as_posix(): path.read_bytes().splitlines() for path in folder.glob("[dt]*/*")}
    weighted = [line.split() for line in rows.pop("dict/lexiconp.txt")]
    assert [[word, *phones] for word, _, *phones in weighted] == [line.split() for line in rows["dict/lexicon.txt"]]
    assert all(lines == sorted(set(lines)) for lines in rows.values())
    pairs = [line.split() for line in rows["train/utt2spk"]]
    assert all(name.startswith(speaker) for name, speaker in pairs) and pairs == sorted(
        pairs, key=lambda pair: pair[::-1]
    )
    assert all(
        [line.split()[0] for line in rows[f"train/{name}"]] == [name for name, _ in pairs]
        for name in ("text", "wav.scp", "utt2dur")
    )
    lexicon = [line.split() for line in rows["dict/lexicon.txt"]]
    assert {word for line in rows["train/text"] for word in line.split()[1:]} <= {entry[0] for entry in lexicon}
    assert {phone for entry in lexicon for phone in entry[1:]} <= {
        *rows["dict/silence_phones.txt"],
        *rows["dict/nonsilence_phones.txt"],
    }
    assert b"#" not in b"".join(rows["dict/lexicon.txt"] + rows["train/text"])


def test_htk_labels_are_safe_and_map_back(exported, tested):
    import textgrid

    folder = exported("htk")
    names = (folder / "monophones.list").read_text().split()
    assert all(re.fullmatch(r"[a-z][a-z0-9_]*", name) for name in names) and len(set(names)) == len(names)
    sampa = dict(line.split("\t") for line in (folder / "aliases.tsv").read_text().splitlines())
    grids = list(textgrid.MLF(str(folder / "test.monophones.mlf")))
    assert [" ".join(sampa[i.mark] for i in grid.getFirst("phones") if i.mark in sampa) for grid in grids] == [
        s.monophones for s in tested
    ]
    assert grids[0].getFirst("phones")[-1].maxTime == pytest.approx(tested[0].duration)
    assert {
        line.split()[2]
        for line in (folder / "test.triphones.mlf").read_text(encoding="utf-8").splitlines()
        if line[0].isdigit()
    } <= set((folder / "triphones.list").read_text().split())


def imported(cli, source, tmp_path, status=0):
    cli("import", source, "--lang", "pl", "-o", tmp_path / "again", "--acoustic-model", "builtin", status=status)
    return cli("segments", tmp_path / "again", "--json").json()


@pytest.mark.parametrize(("kind", "part"), [("kaldi", "test"), ("nemo", "test_manifest.json"), ("hf", "test")])
def test_exports_can_be_imported(cli, exported, tested, tmp_path, kind, part):
    segments = imported(cli, exported(kind) / part, tmp_path)
    assert sorted(" ".join(w["text"] for w in s["words"]) for s in segments) == sorted(map(words, tested))


def test_a_release_and_the_textgrid_of_a_whole_recording_can_be_imported(cli, released, built_once, tmp_path):
    original = sorted(Release(released), key=lambda segment: segment.start)
    assert len(imported(cli, released, tmp_path / "a")) == len(original)
    cli("export", built_once / "corpus", "--format", "textgrid", "-o", tmp_path / "grids")
    again = imported(cli, tmp_path / "grids", tmp_path / "b")
    assert [(s["start"], s["end"], s["speaker"]) for s in again] == [(s.start, s.end, s.speaker) for s in original]


def test_common_voice_rows_that_are_bad_are_named_and_the_rest_imported(cli, released, tested, tmp_path):
    (tmp_path / "cv/clips").mkdir(parents=True)
    shutil.copy(released / tested[0].audio, tmp_path / "cv/clips/a.flac")
    rows = f"client_id\tpath\tsentence\tgender\nabc\ta.flac\t{tested[0].written}\tmale\nabc\tgone.mp3\tNic.\t\n"
    (tmp_path / "cv/validated.tsv").write_text(rows, encoding="utf-8")
    (segment,) = imported(cli, tmp_path / "cv", tmp_path, status=1)
    assert (segment["speaker"], segment["written"]) == ("abc", tested[0].written)
    assert len(cli("segments", tmp_path / "again", "--where", "gender=male", "--json").json()) == 1


def test_a_release_loads_in_datasets_with_its_transcripts_and_no_folder_is_too_full(built, monkeypatch):
    import datasets

    monkeypatch.setattr(files, "MOST_FILES", 10)
    release = Corpus(built / "corpus").release(built / "release", split="random")
    loaded = datasets.load_dataset(str(release.folder), cache_dir=str(built / "cache"))
    assert [(row["text"], len(row["words"])) for row in loaded["validation"]] == [
        (s.text, len(s.words)) for s in release.split("dev")
    ]
    release.export("hf", built / "hf")
    assert max(Counter(path.parent for kind in ("flac", "wav") for path in built.rglob(f"*.{kind}")).values()) == 10
    clips = datasets.load_dataset_builder("audiofolder", data_dir=str(built / "hf"), cache_dir=str(built / "cache"))
    assert sum(map(len, clips.as_streaming_dataset()["train"].with_format("arrow").iter(100))) == len(
        list(release.split("train"))
    )
    assert release.verify() == []


def test_perfect_output_on_a_whole_recording_has_no_error_in_sclite(built):
    news = Corpus(built / "corpus")
    news.export("stm", built / "all")
    for segment in news.segments()[::5]:
        news.decide(segment.id, "rejected")
    news.export("stm", built / "some")
    command = ["sclite", "-r", built / "some/train.stm", "stm", "-h", built / "all/train.ctm", "ctm", "-e", "utf-8"]
    printed = subprocess.check_output([needs.program("sctk"), *command, "-o", "rsum", "stdout"], text=True)
    assert re.search(r"\| Sum\s*\|.*\|(.*)\|.*\|", printed)[1].split()[1:] == ["0"] * 5
    scored = [list(map(float, line.split()[2:])) for line in (built / "some/train.uem").read_text().splitlines()]
    assert sum(end - start for start, end in scored) == pytest.approx(news.status().total("accepted").seconds)


def test_fields_reach_every_export_that_has_a_place_for_them(tmp_path):
    import lhotse

    add_recording(tmp_path / "news", "monday", "ABAB")
    (tmp_path / "about.tsv").write_text(
        "recording\tspeaker\tgender\tchannel\nmonday\t\t\tTVP\n\tA\tKobieta\n\tB\tmale\n"
    )
    news = Corpus(tmp_path / "news")
    release = news.release(tmp_path / "release", split="random", sizes={"dev": 0}, metadata=tmp_path / "about.tsv")
    for kind in ("kaldi", "hf", "nemo"):
        release.export(kind, tmp_path / kind)
    assert sorted(line[-1] for line in (tmp_path / "kaldi/train/spk2gender").read_text().splitlines()) == ["f", "m"]
    for name in ("hf/test/metadata.jsonl", "nemo/test_manifest.json"):
        assert json.loads((tmp_path / name).read_text("utf-8"))["channel"] == "TVP"
    news.export("lhotse-cuts", tmp_path / "cuts")
    (cut,) = lhotse.load_manifest(tmp_path / "cuts/cuts_train.jsonl.gz")
    lhotse.validate(cut, read_data=True)
    assert [(s.start, s.gender, s.custom["channel"]) for s in cut.supervisions] == [
        (2 * at, gender, "TVP") for at, gender in enumerate("fmfm")
    ]


def test_each_channel_of_a_kaldi_recording_is_imported_and_shared_time_counts_once(empty, programmes, tmp_path):
    sentences = [voice[0] for voice in programmes.voices]
    soundfile.write(
        tmp_path / "call.wav", np.stack([np.pad(programmes.clips[s], (0, 80000))[:80000] for s in sentences], 1), 16000
    )
    (tmp_path / "wav.scp").write_text("call call.wav\n")
    (tmp_path / "segments").write_text("a call 0 5 0\nb call 0 5 1\n")
    (tmp_path / "text").write_text(
        "".join(f"{name} <i>{s.written}</i><br>\n" for name, s in zip("ab", sentences, strict=True)), "utf-8"
    )
    assert empty.import_utterances(tmp_path).built == 2 and empty.import_utterances(tmp_path).unchanged == 2
    assert [words(segment) for segment in empty.segments()] == list(map(words, sentences))
    shutil.copy(tmp_path / "call.wav", tmp_path / "mixed.wav")
    (tmp_path / "m.tsv").write_text("audio\ttext\tstart\tend\nmixed.wav\traz\t0\t4\nmixed.wav\tdwa\t1\t5\n")
    empty.import_utterances(tmp_path / "m.tsv")
    assert empty.status().total("no speech").seconds == 0 and sum(empty.recordings()[-1][2:4]) == 5
