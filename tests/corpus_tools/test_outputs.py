"""No command destroys a file that it did not write, and a fault of the disk gets a sentence."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from corpus_tools import Corpus, CorpusError, Release
from corpus_tools.cli import corpus as command
from tests.made_up import add_recording, contents

TINY = "--model dnn --layers 1 --units 8 --epochs 1"
WORDS = "--model knn --acoustic-model builtin --split random"
# The arguments of each command that has -o. The last item names the files that it writes there, and may write again.
CALLS = {
    "demo": ("", []),
    "build": ("{built}/input --lang pl --acoustic-model builtin", []),
    "import": ("{release} --lang pl --acoustic-model builtin", []),
    "report": ("{release} --no-audio", [""]),
    "release": ("corpus --split random", []),
    "restore": ("bare --media {built}/input", []),
    "export": ("{release} --format nemo", []),
    "train": ("{release} " + TINY, []),
    "sweep": ("{release} " + TINY, ["results.csv", "results.md", "results.tex", "results.png"]),
    "lm train": ("{release}", [""]),
    "words train": ("clips " + WORDS, []),
    "words sweep": ("clips " + WORDS, ["results.csv", "results.png"]),
    "words cut": ("corpus --words na", []),
    "lexicon convert": ("{release}/lexicon.tsv --lang pl", [""]),
    "lexicon build": ("corpus", ["lexicon.tsv", "monophones.tsv", "triphones.tsv", "coverage.json"]),
}
SHARE_A_FOLDER = ("build", "import", "sweep", "words sweep", "lexicon build")
MINE = ["features/mine.npy", "audio/mine.flac", "trials/mine.json", "README.md", "model.json"]


def commands_with_output(group=command, prefix=""):
    for name, one in group.commands.items():
        if isinstance(one, click.Group):
            yield from commands_with_output(one, f"{name} ")
        elif any("-o" in parameter.opts for parameter in one.params):
            yield prefix + name


every_command = pytest.mark.parametrize("name", list(commands_with_output()))


@pytest.fixture(scope="module")
def inputs(cli, built_once, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    shutil.copytree(built_once / "corpus", folder / "corpus")
    cli("release", folder / "corpus", "-o", folder / "bare", "--split", "random", "--no-audio")
    cli("words", "cut", folder / "corpus", "--words", "na", "-o", folder / "clips")
    shutil.copytree(folder / "clips/na", folder / "clips/do")
    return folder


@pytest.fixture
def write_to(cli, inputs, built_once, released, monkeypatch):
    monkeypatch.chdir(inputs)

    def run(name, output, status):
        arguments = [word.format(built=built_once, release=released) for word in CALLS[name][0].split()]
        return cli(*name.split(), *arguments, "-o", output, status=status)

    return run


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


@every_command
def test_a_bad_place_is_refused_with_one_line_before_any_work(write_to, name, released, tmp_path):
    plant(tmp_path, ["notes.txt"])
    shutil.copytree(released, tmp_path / "release")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "link").symlink_to(tmp_path / "release/audio")
    before = contents(tmp_path)
    for place in (
        "loop",
        "notes.txt",
        "notes.txt/below",
        "release",
        "release/new",
        "release/train.jsonl",
        "link/new",
        "x" * 300,
    ):
        (message,) = write_to(name, tmp_path / place, 1).output.splitlines()
        assert message.startswith(str(tmp_path / place)), place
        assert contents(tmp_path) == before, place


@every_command
def test_the_files_in_a_users_folder_stay(write_to, name, tmp_path):
    plant(tmp_path, MINE)
    write_to(name, tmp_path, 0 if name in SHARE_A_FOLDER else 1)
    assert [(tmp_path / file).read_text() for file in MINE] == ["mine"] * len(MINE)


@pytest.mark.parametrize("name", [name for name, (_, files) in CALLS.items() if files])
def test_an_earlier_result_is_replaced_until_someone_changes_it(write_to, name, tmp_path):
    for _ in range(2):
        write_to(name, output := tmp_path / "out", 0)
    for file in CALLS[name][1]:
        written = (output / file).read_bytes()
        (output / file).write_bytes(written + b"mine")
        before = contents(tmp_path)
        assert "has been changed" in write_to(name, output, 1).stderr and contents(tmp_path) == before
        (output / file).write_bytes(written)


@pytest.mark.parametrize("corpus", [".", "corpus"])
def test_a_corpus_inside_its_input_folder_is_built_again_without_its_own_audio(built, corpus):
    news = Corpus(built / "input" / corpus)
    shutil.copytree(built / "corpus", news.folder, dirs_exist_ok=True)
    news.release(built / "input/release", split="random")
    outcome = news.build(built / "input")
    assert (outcome.unchanged, outcome.problems, [row.recording for row in news.recordings()]) == (1, [], ["bulletin"])


def test_an_export_inside_the_input_folder_is_not_built_as_new_recordings(built):
    news = Corpus(built / "corpus")
    news.export("textgrid", built / "input/grids")
    assert news.build(built / "input").built == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "export {release} --format kaldi -o out",
        "segments {corpus} --reel out.wav",
        "release {corpus} --split random -o out",
        "train {release} --model dnn --epochs 1 -o out",
        "report {release} -o out",
    ],
)
def test_a_full_disk_gets_a_sentence(built, released, arguments):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    words = [word.format(release=released, corpus=built / "corpus") for word in arguments.split()]
    result = subprocess.run(
        [sys.executable, "-m", "corpus_tools", *words],
        cwd=built,
        preexec_fn=little_room,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr and "same command again" in result.stderr


def test_a_read_only_corpus_is_listed_and_exported_and_left_as_it_is(tmp_path, monkeypatch):
    add_recording(folder := tmp_path / "disc", "monday", "ABC")
    before, news = contents(folder), Corpus(folder)
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(folder))  # root may write all
    assert len(news.segments()) == news.export("textgrid", tmp_path / "grids") == 3
    for change in (lambda: news.remove_speaker("A"), lambda: news.release(tmp_path / "release")):
        with pytest.raises(CorpusError, match="read-only"):
            change()
    assert contents(folder) == before


def test_loops_are_compiled_where_no_cache_can_be_written(released, tmp_path):
    code = (
        "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []; import corpus_tools, sys; "
        "corpus_tools.train_lm(sys.argv[1], 'lm'); "
        "print(corpus_tools.perplexity('lm', sys.argv[1]).sentences)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, released], cwd=tmp_path)
    assert int(printed) == Release(released).info.splits["test"].segments


def test_one_kind_of_output_does_not_replace_another_and_an_empty_file_is_free(write_to, tmp_path):
    (tmp_path / "out").touch()
    write_to("report", tmp_path / "out", 0)
    write_to("lm train", tmp_path / "out", 1)
    write_to("lm train", "corpus/corpus.toml", 1)
