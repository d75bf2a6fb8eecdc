"""An archive as it really is: faults of files, processes and disks, and a cluster."""

import dataclasses
import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import unicodedata
from concurrent.futures import CancelledError
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import pytest
import soundfile

from annotation import adaptation
from annotation.audio.media import decode
from annotation.networks.memory import free_memory
from benchmarks.dask_cluster import cluster
from corpus_tools.build import jobs, processes, processor, workers
from corpus_tools.build.run import BuildOptions, build
from corpus_tools.demo import BULLETINS
from corpus_tools.query import segments
from corpus_tools.review.edits import decide
from schemas.errors import CorpusError
from schemas.progress import Progress
from tests import needs
from tests.programmes import BRIEF_EPOCHS

OPTIONS = BuildOptions("pl", acoustic_model="builtin")
BRIEFLY = f"""import annotation.adaptation, corpus_tools.cli
annotation.adaptation.MOST_EPOCHS = {BRIEF_EPOCHS}
corpus_tools.cli.main()"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Three airings of the bulletin, and the segments of an undisturbed build."""
    folder, audio = tmp_path_factory.mktemp("archive"), decode(BULLETINS / "pl/bulletin.opus")
    for day in range(3):
        soundfile.write(folder / f"day{day}.flac", np.r_[np.zeros(4321 * day, np.int16), audio], 16000)
        shutil.copy(BULLETINS / "pl/bulletin.srt", folder / f"day{day}.srt")
    with mock.patch.object(adaptation, "MOST_EPOCHS", BRIEF_EPOCHS):
        build(folder, corpus := tmp_path_factory.mktemp("undisturbed"), OPTIONS)
    return folder, everything(corpus)


def everything(corpus):
    return list(segments(corpus, "all"))


def started(inputs, corpus, *options, **how):
    command = [sys.executable, "-c", BRIEFLY, "build", inputs, "-o", corpus, "--lang", "pl", *options]
    return subprocess.Popen(
        [*command, "--acoustic-model", "builtin"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **how,
    )


def until(process, stage):
    assert any(line.startswith(stage) for line in process.stderr), f"it never said {stage}"


def test_a_build_killed_or_interrupted_at_any_stage_goes_on_to_the_same_segments(archive, tmp_path):
    rng = random.Random(0)
    for stage, sign in (
        ("Loading", signal.SIGKILL),
        ("Listening", signal.SIGINT),
        ("Adapting", signal.SIGKILL),
        ("Building", signal.SIGKILL),
    ):
        # A shell's background job ignores Ctrl-C, and so would the build.
        with started(archive[0], tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            until(process, stage)
            time.sleep(rng.uniform(0, 0.4))
            os.killpg(process.pid, sign)
            assert "Traceback" not in process.stderr.read()
        assert sqlite3.connect(tmp_path / "corpus.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    build(archive[0], tmp_path, OPTIONS)
    assert everything(tmp_path) == archive[1] and len(list((tmp_path / "audio").iterdir())) == 3


def test_a_full_disk_is_named_and_the_same_command_then_goes_on(archive, tmp_path):
    with started(
        archive[0], tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000,) * 2)
    ) as process:
        said = process.stderr.read()
    assert process.returncode == 1 and "run the same command again" in said and "Traceback" not in said
    assert build(archive[0], tmp_path, OPTIONS).problems == [] and everything(tmp_path) == archive[1]


def test_two_builds_of_one_corpus_take_turns(archive, tmp_path):
    with started(archive[0], tmp_path) as first:
        until(first, "Loading")
        assert build(archive[0], tmp_path, OPTIONS).unchanged == 3
    assert first.returncode == 0 and everything(tmp_path) == archive[1]


def test_a_cluster_gives_the_same_corpus_also_when_a_worker_is_killed(archive, cli, released, tmp_path):
    needs.module("distributed")
    with cluster(2) as (address, groups):
        with started(archive[0], tmp_path / "c", "--scheduler", address) as process:
            until(process, "Building")
            time.sleep(0.3)
            os.killpg(groups[0], signal.SIGKILL)
            said = process.stderr.read()
        assert (process.returncode, said) == (0, "")
        assert everything(tmp_path / "c") == archive[1]
        cli(
            "sweep",
            released,
            "--model",
            "dnn",
            "--units",
            "8,16",
            "--epochs",
            1,
            "-o",
            tmp_path / "s",
            "--scheduler",
            address,
        )
    assert len((tmp_path / "s/results.csv").read_text().splitlines()) == 3


@pytest.fixture
def two_processes(monkeypatch):
    """The options of a build on a machine with more cores than threads can use."""
    monkeypatch.setattr(processes, "LEAST_SECONDS", 120)
    monkeypatch.setattr(processes, "free_memory", lambda: 3.5 * processes.BYTES_EACH)
    return dataclasses.replace(OPTIONS, jobs=6)


def test_a_build_in_several_processes_names_a_killed_one_and_goes_on_to_the_same_corpus(
    archive, two_processes, tmp_path
):
    class Killer(Progress):
        def stage(self, name, total=None, quiet=False):
            if name.startswith("Building"):
                with_torch = [
                    c for c in psutil.Process().children() if any("libtorch" in part.path for part in c.memory_maps())
                ]
                assert len(with_torch) == 2
                with_torch[0].kill()

    with pytest.raises(CorpusError, match="lower --jobs"):
        build(archive[0], tmp_path, two_processes, Killer())
    assert build(archive[0], tmp_path, two_processes).problems == [] and everything(tmp_path) == archive[1]


@pytest.mark.parametrize(
    ("membership", "file"), [("0::/jobs/7", "jobs/memory.max"), ("4:memory:/7", "memory/7/memory.limit_in_bytes")]
)
def test_the_limit_of_a_container_or_a_batch_job_bounds_the_free_memory(tmp_path, membership, file):
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).with_name("memory.stat").write_text("file 500\nanon 300\n")
    (tmp_path / file).write_text("max\n")
    assert free_memory(tmp_path, tmp_path / "cgroup") > 10**7
    (tmp_path / file).write_text("1000\n")
    assert free_memory(tmp_path, tmp_path / "cgroup") == 700


def test_a_decoder_serves_the_next_build_in_that_builds_folder(tmp_path, monkeypatch):
    with workers.Workers(1) as first:
        process = first.isolated(tmp_path, os.getpid)
    monkeypatch.chdir(tmp_path)
    with workers.Workers(1) as second:
        assert (second.isolated(tmp_path, os.getpid), second.isolated(tmp_path, Path.cwd)) == (process, tmp_path)


def test_a_process_that_grows_by_a_model_is_not_restarted():
    with workers.Workers(1) as own:
        process = own.new_process(id)
        first = process.submit(os.getpid).result()
        process.submit(exec, "import sys, time; sys.model = b'x' * 400_000_000; time.sleep(1.1)").result()
        assert process.submit(os.getpid).result() == first


def test_a_build_that_is_stopped_leaves_no_dead_decoder_and_starts_no_other(tmp_path):
    with pytest.raises(KeyboardInterrupt), workers.Workers(1) as stopped:
        running = stopped.decoders.submit(stopped.isolated, tmp_path, time.sleep, 60)
        time.sleep(0.2)
        raise KeyboardInterrupt
    assert isinstance(running.exception(30), CancelledError)
    with workers.Workers(1) as own:
        assert own.isolated(tmp_path, abs, -2) == 2


@pytest.fixture
def monday(empty, programmes, tmp_path):
    """A built recording, whose file has since been replaced by another copy. The first copy lies outside the input."""
    programmes.write(path := tmp_path / "in/monday.wav", programmes.sentences[:3])
    empty.build(path.parent)
    path.rename(tmp_path / "first.wav")
    programmes.write(path, programmes.sentences[:3], lead=0.7)
    return path


def test_a_decision_made_while_a_new_copy_is_built_is_kept(empty, monday, monkeypatch):
    first, real = empty.segments()[0], processor.build_recording

    def beside_a_person(*arguments):
        monkeypatch.setattr(processor, "build_recording", real)
        empty.decide(first.id, "rejected")
        return real(*arguments)

    monkeypatch.setattr(processor, "build_recording", beside_a_person)
    assert "reviewed or released during this build" in empty.build(monday.parent).problems[0]
    assert empty.build(monday.parent).built == 1
    assert [s.id for s in empty.segments("rejected")] == [first.id] and len(empty.recordings()) == 2


def test_a_replaced_copy_that_comes_under_another_name_keeps_its_audio(empty, monday, tmp_path):
    (tmp_path / "first.wav").rename(monday.with_stem("monday_old"))
    shutil.copy(monday.with_suffix(".txt"), monday.with_name("monday_old.txt"))
    assert empty.build(monday.parent).built == 2
    assert len(list(Path(empty.folder, "audio").iterdir())) == 2


def test_a_file_that_is_unreadable_for_a_while_is_not_built_twice(empty, monday, tmp_path):
    monday.write_bytes(b"half copied")
    text = monday.with_suffix(".txt").rename(tmp_path / "first.txt")
    assert "is kept" in empty.build(monday.parent).problems[0]
    (tmp_path / "first.wav").replace(monday), text.rename(monday.with_suffix(".txt"))
    monday.with_suffix(".jpg").write_bytes(b"a thumbnail")
    assert empty.build(sorted(monday.parent.iterdir())).problems == []
    assert [row.recording for row in empty.recordings()] == ["monday"]


def test_a_manifest_from_a_mac_finds_its_files_and_a_bad_row_is_no_recording(empty, programmes, tmp_path):
    programmes.write(tmp_path / (name := unicodedata.normalize("NFD", "żółw.wav")), programmes.sentences[:1])
    (table := tmp_path / "a.tsv").write_text(f"audio\ttext\n{name}\tdobry wieczór\ngone.wav\ttak\n", encoding="utf-8")
    assert empty.import_utterances(table).built == 1 and empty.import_utterances(table).unchanged == 1


def test_a_decision_made_while_the_recording_is_built_again_is_kept(built, monkeypatch):
    first, real = next(segments(built / "corpus")), processor.build_recording

    def beside_a_person(*arguments):
        monkeypatch.setattr(processor, "build_recording", real)
        decide(built / "corpus", first.id, "rejected")
        return real(*arguments)

    monkeypatch.setattr(processor, "build_recording", beside_a_person)
    assert build(built / "input", built / "corpus", BuildOptions(vad="webrtc")).built == 1
    assert [s.status for s in everything(built / "corpus") if s.id == first.id] == ["rejected"]


def test_a_source_that_changes_or_goes_or_trips_us_up_costs_only_itself(archive, built, monkeypatch):
    shutil.copytree(archive[0], folder := built / "more")
    real = processor.build_recording

    class Meddler(Progress):
        def stage(self, name, total=None, quiet=False):
            if name.startswith("Loading"):
                (folder / "day0.flac").unlink()
                os.truncate(folder / "day1.flac", 300_000)

    def tripping(job, *arguments):
        return {}[7] if job.source.name == "day2" else real(job, *arguments)

    monkeypatch.setattr(processor, "build_recording", tripping)
    gone, changed, tripped = build(folder, built / "corpus", BuildOptions(), Meddler()).problems
    assert (
        "No such file" in gone
        and "changed while it was read" in changed
        and "day2.flac: an unforeseen fault" in tripped
    )
    monkeypatch.undo()
    shutil.copytree(archive[0], folder, dirs_exist_ok=True)
    assert build(folder, built / "corpus", BuildOptions()).built == 3


def test_a_broken_link_is_listed_and_a_programme_guide_is_no_transcript(built):
    (built / "input/gone.ts").symlink_to(built / "unmounted/gone.ts")
    shutil.copy(built / "input/bulletin.opus", built / "input/other.opus")
    (built / "input/other.xml").write_text("<programme><title>Wiadomości</title></programme>", encoding="utf-8")
    gone, other = build(built / "input", built / "corpus", BuildOptions()).problems
    assert "gone.ts: No such file" in gone and "other.opus: no transcript" in other


def test_a_decoder_that_dies_or_hangs_is_put_down_to_its_file(tmp_path, monkeypatch):
    with workers.Workers(1) as own:
        with pytest.raises(CorpusError, match=r"a\.ts: the decoder crashed or hung"):
            own.isolated(tmp_path / "a.ts", os._exit, 1)
        with monkeypatch.context() as patch, pytest.raises(CorpusError, match="crashed or hung"):
            patch.setattr(workers, "PATIENCE", 0.5)
            own.isolated(tmp_path / "a.ts", time.sleep, 600)
        assert own.isolated(tmp_path / "b.ts", abs, -2) == 2


def test_no_more_tasks_compute_at_once_than_there_are_jobs():
    busy, most, lock = set(), [], threading.Lock()

    def compute(_):
        with lock:
            busy.add(threading.get_ident())
            most.append(len(busy))
        time.sleep(0.005)
        busy.remove(threading.get_ident())

    with workers.Workers(3) as own:

        def recording(_):
            with own.turn():
                compute(0)
                own.each(compute, range(6))
                compute(0)

        list(own.recordings.map(recording, range(6)))
    assert max(most) == 3


def test_an_unchanged_transcript_is_not_read_again_and_a_changed_one_is(built, monkeypatch):
    monkeypatch.setattr(jobs, "CLOCK_TICK", 0)
    build(built / "input", built / "corpus", BuildOptions())
    monkeypatch.setattr(jobs, "read_transcript", lambda path, lang: {}[path])
    assert build(built / "input", built / "corpus", BuildOptions()).problems == []
    subtitles = built / "input/bulletin.srt"
    subtitles.write_bytes(subtitles.read_bytes().swapcase())
    assert "KeyError" in build(built / "input", built / "corpus", BuildOptions()).problems[0]


def test_the_track_is_named_and_can_be_overruled_with_its_channel_all_the_way_to_a_restore(cli, tmp_path):
    polish, turkish = (decode(BULLETINS / f"{lang}/bulletin.opus")[: 16000 * 60] for lang in ("pl", "tr"))
    soundfile.write(tmp_path / "a.wav", turkish, 16000)
    soundfile.write(tmp_path / "b.wav", np.c_[turkish, polish], 16000)
    (media := tmp_path / "input").mkdir()
    shutil.copy(BULLETINS / "pl/bulletin.srt", media / "news.srt")
    tracks = ["-i", tmp_path / "a.wav", "-i", tmp_path / "b.wav", "-map", "0", "-map", "1", "-c:a", "flac"]
    subprocess.run(
        [needs.program("ffmpeg"), "-v", "error", *tracks, "-metadata:s:0", "language=pol", media / "news.mkv"],
        check=True,
    )
    call = ("build", media, "-o", tmp_path / "c", "--lang", "pl", "--acoustic-model", "builtin")
    assert "took audio track 1 of 1 (pol), 2 (no language)" in cli(*call, status=1).stderr
    assert "has no audio track 3" in cli(*call, "--audio-track", 3, status=1).stderr
    assert "no channel centre" in cli(*call, "--audio-track", 2, "--channel", "center", status=1).stderr
    cli(*call, "--audio-track", 2, "--channel", "right")
    assert len(list(segments(tmp_path / "c"))) > 5 and len(list((tmp_path / "c/audio").iterdir())) == 1
    assert "1 unchanged" in cli(*call).stdout
    cli("release", tmp_path / "c", "-o", tmp_path / "r", "--split", "random", "--no-audio")
    assert "bit for bit" in cli("restore", tmp_path / "r", "--media", media, "-o", tmp_path / "whole").stdout
    assert "keeps its service, track and channel" in cli(*call, "--channel", "left", status=1).stderr


def test_a_recording_past_the_limit_is_refused_by_its_header(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(26 * 3600, np.int16), 1)
    with pytest.raises(CorpusError, match="limit of 25 hours"):
        decode(tmp_path / "long.wav")


def test_a_bug_in_gathering_the_adaptation_data_is_not_taken_for_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr(processor, "examples_in", lambda *_: {}[7])
    with pytest.raises(KeyError):
        build(BULLETINS / "pl", tmp_path, OPTIONS)


def test_no_module_outside_the_store_has_sql():
    root = Path(processor.__file__).parents[1]
    sql = re.compile(r"\b(SELECT .* FROM|INSERT INTO|REPLACE INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b")
    having = {path.parent.name for path in root.rglob("*.py") if sql.search(path.read_text(encoding="utf-8"))}
    assert having == {"store"}
