import json
import shutil
import subprocess
import sys
import zipfile

import jsonschema
import numpy as np
import pytest
import soundfile
from msgspec.structs import replace

from corpus_tools import Corpus
from corpus_tools.release import files
from corpus_tools.release.verify import verify
from corpus_tools.store.database import Store
from schemas.release import Release
from tests import needs
from tests.made_up import add_recording, contents, segment_of


@pytest.fixture
def corpus(tmp_path):
    """A presenter, and twelve guests with three sentences each."""
    for day in range(4):
        add_recording(tmp_path / "corpus", f"day{day}", ["Halina"] * 6 + [f"guest{3 * day + n}" for n in range(3)] * 3)
    return tmp_path / "corpus"


def splits(folder):
    return {segment.id: segment.split for segment in Release(folder)}


def speakers(folder, split):
    """The names, in the corpus beside a release, of the speakers of one split."""
    names = {row.released_as: row.speaker for row in Corpus(folder.parent / "corpus").speakers()}
    return {names[segment.speaker] for segment in Release(folder).split(split)}


def correct(corpus, name, text):
    with Store(corpus) as store:
        old = store.segments.get(name)
        store.segments.replace(
            [old], [replace(segment_of(text, old.start, old.speaker), id=old.id, recording=old.recording)]
        )


def test_speakers_are_in_one_split_each_with_the_busiest_in_train(cli, corpus, tmp_path):
    cli("release", corpus, "-o", tmp_path / "r")
    train, dev, test = (speakers(tmp_path / "r", split) for split in ("train", "dev", "test"))
    assert "Halina" in train and len(dev) == len(test) == 2 and len(train | dev | test) == 13
    cli("verify", tmp_path / "r")
    subprocess.run([needs.program("sha256sum"), "--quiet", "-c", "SHA256SUMS"], cwd=tmp_path / "r", check=True)
    assert not any(b"someone" in data or str(tmp_path).encode() in data for data in contents(tmp_path / "r").values())


def test_the_manifests_follow_their_schemas(released):
    for schema, name in (("segment", "test.jsonl"), ("fingerprint", "fingerprints.jsonl")):
        for line in (released / name).read_text(encoding="utf-8").splitlines()[:3]:
            jsonschema.validate(json.loads(line), json.loads((released / f"schemas/{schema}.schema.json").read_text()))
    jsonschema.validate(
        json.loads((released / "release.json").read_text()),
        json.loads((released / "schemas/release.schema.json").read_text()),
    )


def test_an_unchanged_corpus_gives_the_same_bytes_and_nothing_is_overwritten(cli, corpus, tmp_path):
    for name in ("a", "b"):
        cli("release", corpus, "-o", tmp_path / name, "--archive")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    assert len(zipfile.ZipFile(tmp_path / "a.zip").namelist()) == len(contents(tmp_path / "a"))
    assert "never overwritten" in cli("release", corpus, "-o", tmp_path / "a", status=1).stderr


def test_versions_follow_the_changes_and_no_segment_moves(cli, corpus, tmp_path):
    def release(name, *options):
        cli("release", corpus, "-o", tmp_path / name, *options)
        return Release(tmp_path / name).info.version

    assert release("a") == "1.0.0"
    first, tested = splits(tmp_path / "a"), min(speakers(tmp_path / "a", "test"))
    trained = next(name for name, split in first.items() if split == "train")
    correct(corpus, trained, "inne zdanie")
    assert release("b") == "1.0.1"
    add_recording(corpus, "later", ["Halina", "newcomer", tested])
    assert "understates" in cli("release", corpus, "-o", tmp_path / "c", "--version", "1.0.2", status=2).stderr
    assert release("c") == "1.1.0"
    assert first.items() <= splits(tmp_path / "c").items()
    changes = [
        c
        for c in cli("diff", tmp_path / "a", tmp_path / "c", "--json").json()[:-1]
        if not c["change"].startswith("word")
    ]
    assert [(c["change"], c["split"]) for c in changes] == [
        ("corrected", "train"),
        ("added", "train"),
        ("added", "train"),
    ]
    assert Release(tmp_path / "c").info.held_out == {"later speech of a dev or test speaker or recording": 1}
    correct(corpus, next(name for name, split in first.items() if split == "test"), "nowe słowa")
    assert release("d") == "2.0.0"
    assert trained in (tmp_path / "d/CHANGELOG.md").read_text(encoding="utf-8")
    assert "--resplit" in cli("release", corpus, "-o", tmp_path / "e", "--split", "random", status=2).stderr
    assert release("e", "--split", "random", "--resplit") == "3.0.0"


def test_a_merge_of_speakers_across_splits_withdraws_the_training_side(cli, corpus, tmp_path):
    cli(
        "release",
        corpus,
        "-o",
        tmp_path / "a",
        "--test-speakers",
        "guest0,guest1",
        "--dev-speakers",
        "guest2",
        "--speaker-names",
    )
    cli("speakers", corpus, "--merge", "guest0", "guest5")
    cli("release", corpus, "-o", tmp_path / "b")
    before, after = splits(tmp_path / "a"), splits(tmp_path / "b")
    assert after.items() <= before.items()
    assert before.keys() - after.keys() == {s.id for s in Release(tmp_path / "a") if s.speaker == "guest5"}
    assert Release(tmp_path / "b").info.version == "2.0.0" and verify(tmp_path / "b") == []


def test_a_removed_speaker_is_in_no_later_release(cli, corpus, tmp_path):
    cli("remove", corpus, "--speaker", "Halina")
    cli("release", corpus, "-o", tmp_path / "a", "--speaker-names")
    assert len(splits(tmp_path / "a")) == 36 and not any(
        b"Halina" in data for data in contents(tmp_path / "a").values()
    )


def test_a_repeated_airing_is_kept_once_and_test_text_stays_out_of_train(cli, corpus, tmp_path):
    texts = ["dobry wieczór państwu", "to już wszystko"]
    add_recording(corpus, "evening", ["Marek"] * 2, texts)
    add_recording(corpus, "night", ["Marek"] * 2, texts, sound="evening")
    add_recording(corpus, "other", ["Halina"], texts[:1])
    shutil.copytree(corpus, tmp_path / "copy")
    cli("release", corpus, "-o", tmp_path / "a", "--test-speakers", "Marek")
    assert Release(tmp_path / "a").info.held_out == {"a repeated airing": 2, "its text is in the test set": 1}
    cli("release", tmp_path / "copy", "-o", tmp_path / "b", "--test-speakers", "Marek", "--allow-shared-text")
    assert Release(tmp_path / "b").info.held_out == {"a repeated airing": 2}


def test_random_splits_come_in_counts_and_a_file_can_give_them(cli, corpus, tmp_path):
    cli("release", corpus, "-o", tmp_path / "a", "--split", "random", "--train-size", 39, "--test-size", 12)
    assert [figures.segments for figures in Release(tmp_path / "a").info.splits.values()] == [39, 6, 12]
    (tmp_path / "splits.csv").write_text("Recording;Split\nday0;Test\nday1;validation\n")
    cli("release", corpus, "-o", tmp_path / "b", "--split-file", tmp_path / "splits.csv", "--resplit")
    assert {(s.recording, s.split) for s in Release(tmp_path / "b")} == {
        ("day0", "test"),
        ("day1", "dev"),
        ("day2", "train"),
        ("day3", "train"),
    }


def test_too_few_speakers_are_said_with_the_choice(cli, tmp_path):
    add_recording(tmp_path / "corpus", "day", ["a", "b"] * 5)
    message = cli("release", tmp_path / "corpus", "-o", tmp_path / "r", status=2).stderr
    assert "2 speakers" in message and "--split random" in message and not (tmp_path / "r").exists()


def test_a_reserved_recording_gives_only_what_a_person_checked(cli, corpus, tmp_path):
    assert "no person has checked" in cli("release", corpus, "-o", tmp_path / "a", "--checked", "test", status=1).stderr
    cli("reserve", corpus, "--test", "day2")
    waiting = [segment["id"] for segment in cli("segments", corpus, "--status", "review", "--json").json()]
    assert len(waiting) == 15
    cli("decide", corpus, *waiting[:4])
    cli("release", corpus, "-o", tmp_path / "a", "--split", "recording", "--checked", "test")
    assert [segment.id for segment in Release(tmp_path / "a").split("test")] == waiting[:4]


def test_drafts_are_for_training_only(cli, corpus, tmp_path):
    add_recording(corpus, "drafted", ["guest0", "stranger"], origin="draft")
    cli("release", corpus, "-o", tmp_path / "a", "--test-speakers", "guest0", "--speaker-names")
    assert [(s.speaker, s.split) for s in Release(tmp_path / "a") if s.origin == "draft"] == [("stranger", "train")]


def test_metadata_reaches_filters_tables_and_the_card_as_text(cli, corpus, tmp_path):
    (tmp_path / "about.csv").write_text("recording,Channel\nday0.ts,=TV <b>\nday1,=TV <b>\nday2,Radio\n")
    (corpus / "corpus.toml").write_text('name = "Wieści"\nlicense = "CC BY 4.0"\n', encoding="utf-8")
    cli("release", corpus, "-o", tmp_path / "a", "--metadata", tmp_path / "about.csv", "--where", "channel==TV <b>")
    table = Release(tmp_path / "a").table()
    assert set(table.recording) == {"day0", "day1"} and set(table.channel) == {"=TV <b>"}
    card = (tmp_path / "a/README.md").read_text(encoding="utf-8")
    assert "\n# Wieści 1.0.0\n" in card and "CC BY 4.0" in card and r"=TV \<b\> (2)" in card
    assert "\t'=TV" in (tmp_path / "a/recordings.tsv").read_text(encoding="utf-8")


def test_a_lexicon_has_versions_of_its_own(cli, corpus, tmp_path):
    cli("release", corpus, "-o", tmp_path / "a", "--lexicon-only")
    add_recording(corpus, "more", ["a"], ["zupełnie nowe wyrazy"])
    cli("release", corpus, "-o", tmp_path / "b", "--lexicon-only")
    cli("release", corpus, "-o", tmp_path / "c")
    assert [Release(tmp_path / name).info.version for name in "abc"] == ["1.0.0", "1.1.0", "1.0.0"]
    assert verify(tmp_path / "b") == [] and not list((tmp_path / "b").glob("*.jsonl"))


def test_verify_names_a_flipped_byte_in_any_file_and_missing_and_extra_ones(released, tmp_path):
    copy, rng = shutil.copytree(released, tmp_path / "r"), np.random.default_rng(0)
    for name, data in contents(copy).items():
        at = rng.integers(len(data))
        (copy / name).write_bytes(data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :])
        assert any(fault.startswith(name) for fault in verify(copy)), name
        (copy / name).write_bytes(data)
    (copy / "README.md").rename(copy / "notes.md")
    assert [fault.split(";")[0] for fault in verify(copy)] == ["README.md: missing", "notes.md: extra"]


def test_verify_looks_past_the_checksums(cli, corpus, tmp_path):
    cli("release", corpus, "-o", folder := tmp_path / "r", "--speaker-names")
    segment = next(iter(Release(folder).split("test")))
    text = (
        (folder / "test.jsonl")
        .read_text(encoding="utf-8")
        .replace(segment.speaker, "Halina")
        .replace(f'"text":"{segment.text}"', '"text":"xyz"')
    )
    (folder / "test.jsonl").write_text(text, encoding="utf-8")
    soundfile.write(folder / segment.audio, np.zeros(100), 16000)
    files.write_checksums(folder, {})
    faults = "\n".join(verify(folder))
    assert (
        "lacks the word xyz" in faults
        and "leak: the speaker “Halina”" in faults
        and f"{segment.audio}: not 2.0 s" in faults
    )


def test_a_release_that_is_killed_leaves_nothing_that_looks_like_one(cli, corpus, tmp_path):
    code = (
        "import os, sys; from corpus_tools.release import files, make; files.write_checksums = lambda *_: "
        "os._exit(9); make.release(*sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", code, corpus, tmp_path / "out/r"], check=False).returncode == 9
    (leftover,) = (tmp_path / "out").iterdir()
    assert leftover.name.startswith(".") and verify(leftover)
    cli("release", corpus, "-o", tmp_path / "out/r")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["r"] and Release(
        tmp_path / "out/r"
    ).info.version == "1.0.0"


def test_restore_gives_the_same_bytes_from_the_sources_and_the_same_cuts_from_an_mp3(cli, built):
    from scipy.signal import correlate

    cli("release", built / "corpus", "-o", built / "full", "--split", "random")
    cli("release", built / "corpus", "-o", built / "bare", "--no-audio")
    assert verify(built / "bare") == [] and not (built / "bare/audio").exists()
    cli("restore", built / "bare", "--media", built / "input", "-o", built / "same")
    assert contents(built / "same") == contents(built / "full")
    for name, cut in (("copy", 3.337), ("short", 60)):
        (built / name).mkdir()
        subprocess.run(
            [
                needs.program("ffmpeg"),
                "-v",
                "error",
                "-ss",
                str(cut),
                "-i",
                built / "input/bulletin.opus",
                "-ar",
                "44100",
                built / name / "x.mp3",
            ],
            check=True,
        )
    audio = soundfile.read(next((built / "corpus/audio").iterdir()), dtype="int16")[0]
    soundfile.write(built / "lossless.wav", audio[777:], 16000)
    cli("restore", built / "bare", "--media", built / "lossless.wav", "-o", built / "exact")
    assert contents(built / "exact") == contents(built / "full")
    soundfile.write(built / "copy/a part.wav", audio[: 30 * 16000], 16000)
    cli("restore", built / "bare", "--media", built / "copy", "-o", built / "near")
    full, near = Release(built / "full"), Release(built / "near")
    for segment in full:
        original, restored = full.audio(segment), near.audio(segment)
        assert abs(correlate(restored, original, "same").argmax() - len(original) // 2) < 0.02 * 16000
    assert [fault.rpartition(", but ")[2] for fault in verify(built / "near")] == ["restored from another encoding"]
    assert (
        "none of the files"
        in cli("restore", built / "bare", "--media", built / "short", "-o", built / "no", status=1).stderr
    )


def test_a_release_feeds_a_torch_loader(released):
    from torch.utils.data import DataLoader

    long = Release(released).split("train").filter(lambda segment: segment.duration > 3)
    items = list(DataLoader(long.dataset()))
    assert [item["id"][0] for item in items] == list(long.table().id) and all(
        item["audio"].shape[1] > 48000 for item in items
    )


def test_named_test_speakers_and_a_training_size_hold_in_later_releases(cli, corpus, tmp_path):
    options = ["--test-speakers", "guest0", "--train-size", 30]
    cli("release", corpus, "-o", tmp_path / "a", *options)
    add_recording(corpus, "later", ["guest0", "Halina"])
    cli("release", corpus, "-o", tmp_path / "b", *options)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_test_speaker_stays_out_of_train_when_their_test_recording_is_removed(cli, corpus, tmp_path):
    cli("release", corpus, "-o", tmp_path / "a", "--test-speakers", "guest0,guest5")
    add_recording(corpus, "later", ["guest0"])
    cli("remove", corpus, "--recording", "day0")
    cli("release", corpus, "-o", tmp_path / "b")
    assert "guest0" not in speakers(tmp_path / "b", "train")
    cli("remove", corpus, "--recording", "day1")
    assert "--resplit" in cli("release", corpus, "-o", tmp_path / "c", status=1).stderr


def test_what_is_removed_comes_back_neither_by_a_repeat_nor_by_a_decision(cli, corpus):
    add_recording(corpus, "rerun", ["Halina"] * 15, sound="day0")
    cli("remove", corpus, "--recording", "day0")
    rejected = cli("segments", corpus, "--status", "rejected", "--json").json()
    assert [segment["recording"] for segment in rejected] == ["rerun"] * 15
    assert "was removed" in cli("decide", corpus, rejected[0]["id"], status=2).stderr


@pytest.mark.parametrize("options", [["--test-size", 200], ["--test-size", "inf"], ["--split", "split"]])
def test_a_split_that_cannot_be_made_is_refused(cli, corpus, tmp_path, options):
    cli("release", corpus, "-o", tmp_path / "a", "--split", "random", *options, status=2)


PRIVATE = [
    "/home/anna/tv/a.ts", r"C:\Users\anna\a.ts", r"\\nas\anna", "//nas/anna/a.ts", "~/anna", "smb://nas/anna",
    "file:///anna", "copied from /mnt/anna/tv", "anna@nas:tv", "http://192.168.0.4/anna", "https://anna:x@example.org",
    "D:/anna", "../anna/a.ts", "http://nas.local/anna", "„/srv/anna/a.wav”", "a|/srv/anna/a", "nas.local/anna",
    "192.168.1.5/anna", "nas01:share/anna/a.wav",
]  # fmt: skip
PUBLIC = ["https://example.org/users/tv/1", "14/03/2026", "news / weather", "AC/DC", "19:30", "Note: live", "n/a"]
PUBLIC += ["Home/Garden", "Case file: Smith", "/r/ uvular"]


def test_metadata_with_a_path_or_share_stays_out_of_a_release(cli, corpus, tmp_path):
    rows = [["recording", *(f"f{at}" for at in range(len(PRIVATE + PUBLIC)))], ["day0", *PRIVATE, *PUBLIC]]
    (tmp_path / "about.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    cli("release", corpus, "-o", tmp_path / "r", "--metadata", tmp_path / "about.tsv")
    assert not any(b"anna" in data for data in contents(tmp_path / "r").values())
    assert set(PUBLIC) <= set(Release(tmp_path / "r").rows("recordings")[0].values())


@pytest.mark.parametrize(
    ("option", "table", "message"),
    [
        ("--split-file", "recording,split\nday0,test\nday0,train", "line 3: an earlier row puts day0 in test"),
        (
            "--split-file",
            "recording,speaker,split\nday0,,test\n,Halina,train",
            "in test by its recording, and in train",
        ),
        ("--metadata", "speaker,consent\nguest0,yes\nguest0,no", "line 3: an earlier row gives guest0 another consent"),
    ],
)
def test_a_table_that_contradicts_itself_is_refused(cli, corpus, tmp_path, option, table, message):
    (tmp_path / "table.csv").write_text(table)
    assert message in cli("release", corpus, "-o", tmp_path / "r", option, tmp_path / "table.csv", status=1).stderr


def test_an_edited_list_of_what_was_held_out_stays(cli, corpus, tmp_path):
    cli("release", corpus, "-o", tmp_path / "a")
    (corpus / "held-out.tsv").write_text("id\treason\tmy notes\n")
    cli("release", corpus, "-o", tmp_path / "b")
    assert "my notes" in (corpus / "held-out.tsv").read_text() and (corpus / "held-out-2.tsv").exists()
