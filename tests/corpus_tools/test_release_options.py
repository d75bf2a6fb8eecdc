"""Options of a release that must hold, stay out of the way, or keep something private."""

import zipfile

import pytest
from msgspec.structs import replace

from corpus_tools import Corpus, CorpusError, Merge, Release
from corpus_tools.store.database import Store
from tests.corpus_tools.pages import DOUBT, change
from tests.made_up import add_recording


@pytest.fixture
def news(tmp_path):
    for day in range(4):
        add_recording(tmp_path / "news", f"day{day}", ["Halina Kowalska"] * 4 + [f"guest{day}"] * 4)
    return Corpus(tmp_path / "news")


def splits(release):
    return {segment.id: segment.split for segment in release}


def metadata(tmp_path, text):
    (tmp_path / "fields.tsv").write_text(text, encoding="utf-8")
    return tmp_path / "fields.tsv"


def test_a_release_of_the_lexicon_leaves_the_splits_alone(news, tmp_path):
    first = splits(news.release(tmp_path / "1", split="random"))
    news.release(tmp_path / "lexicon", lexicon_only=True, resplit=True)
    with Store(news.folder) as store:
        assert store.releases.splits() == first


def test_a_filter_holds_even_if_it_dropped_nothing_when_it_was_given(cli, news, tmp_path):
    news.release(tmp_path / "1", split="random")
    assert "1.0.0 again" in cli("release", news.folder, "-o", tmp_path / "2", "--min-confidence", 0.5).stdout
    unsure = change(news.folder, 0, confidence=0.2)
    assert unsure.id not in splits(news.release(tmp_path / "3"))


def test_the_cap_on_the_training_set_can_be_changed_and_drops_nothing_that_was_released(news, tmp_path):
    first = news.release(tmp_path / "first", split="random", sizes={"train": 10, "test": 4, "dev": 4})
    for cap, expected in ((5, 10), (0.5, 16), (0, 24)):
        later = news.release(tmp_path / str(cap), sizes={"train": cap})
        assert splits(first).items() <= splits(later).items() and later.info.splits["train"].segments == expected
    with pytest.raises(CorpusError, match="--resplit"):
        news.release(tmp_path / "last", sizes={"test": 5})


def test_a_doubt_that_a_filter_accepted_is_for_training_only(cli, news, tmp_path):
    doubted = [change(news.folder, 0, **DOUBT).id for _ in range(24)]
    cli("decide", news.folder, "--cause", "doubt")
    found = splits(news.release(tmp_path / "1", split="random"))
    assert {found[name] for name in doubted} == {"train"} and "test" in found.values()


@pytest.mark.parametrize("speaker_names", [False, True])
def test_no_way_to_reach_a_speaker_is_released(news, tmp_path, speaker_names):
    table = metadata(tmp_path, "speaker\temail\tcep_no\ttelephone\nguest1\ta@example.org\t601 234 567\tyes\n")
    release = news.release(tmp_path / "1", split="random", metadata=table, speaker_names=speaker_names)
    assert {"email", "cep_no", "telephone"} & release.rows("speakers")[0].keys() == {"telephone"}


def test_a_citation_may_have_latex_and_a_doi_but_no_path_and_a_dry_run_says_so(cli, news, tmp_path):
    citation = r"author={T{\"u}fek{\c c}i}, note={\LaTeX\\ doi:10.18653/v1/2020.x}, url={\url{https://example.org}}"
    (about := tmp_path / "news/corpus.toml").write_text(f"name = 'evening-news'\ncitation = '{citation}'")
    news.release(tmp_path / "1", split="random", archive=True)
    assert zipfile.ZipFile(tmp_path / "1.zip").namelist()[0].startswith("evening-news-1.0.0/")
    for path in ("/home/anna/Zotero/a.pdf", r"D:\TV", r"\\nas\tv"):
        about.write_text(f"citation = '{citation}, file={{{path}}}'")
        assert "citation holds a path" in cli("release", news.folder, "--dry-run", status=1).stderr


def test_a_split_by_a_private_field_passes_verify(news, tmp_path):
    table = metadata(tmp_path, "recording\tshow\n" + "".join(f"day{n}\tKowalska {n}\n" for n in range(4)))
    assert news.release(tmp_path / "1", split="show", metadata=table).verify() == []


def test_a_split_by_file_needs_the_file(cli, news, tmp_path):
    assert "--split-file" in cli("release", news.folder, "-o", tmp_path / "1", "--split", "file", status=2).stderr


def test_a_speaker_is_found_by_an_earlier_name(news):
    news.name_speaker("guest1", "Jan")
    assert [segment.speaker for segment in news.segments(where={"speaker": "guest1"})] == ["Jan"] * 4


def test_a_report_names_no_folder(news, tmp_path):
    with Store(news.folder) as store:
        problem = "/home/anna/my shows/day0.ts: /home/anna/day0.srt does not match the audio."
        store.recordings.put(replace(store.recordings.require("day0"), problem=problem))
    news.report(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "day0.srt does not match" in page and "/anna" not in page and "my shows" not in page


def test_restore_passes_over_files_that_a_file_manager_added(cli, built, tmp_path):
    cli("release", built / "corpus", "-o", built / "1", "--split", "random", "--no-audio")
    (built / "1/.DS_Store").touch()
    cli("restore", built / "1", "--media", built / "input", "-o", built / "2")
    assert Release(built / "2").verify() == [] and not (built / "2/.DS_Store").exists()


def test_a_merge_keeps_that_a_part_was_accepted_unheard(news):
    first, second = news.segments()[0], change(news.folder, 1, **DOUBT)
    news.decide_all([second.id], heard=False)
    assert news.edit(first.id, Merge())[0].reason == "accepted unheard"
