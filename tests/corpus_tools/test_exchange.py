"""Each export is loaded by its real consumer, or held against its documented rules; each import gives its texts."""

import json
import re
import shutil
import subprocess

import pytest
import soundfile

from schemas.marks import spoken_words
from schemas.release import Release
from tests import needs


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
