import importlib
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import soundfile
from click.testing import CliRunner

from annotation.audio.media import decode
from corpus_tools import Corpus
from corpus_tools.cli import corpus
from corpus_tools.demo import BULLETINS
from recipes import api_reference, reference
from tests import needs

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_the_example_of_the_python_api_runs(built, monkeypatch, capsys):
    monkeypatch.chdir(built)
    shutil.copytree(BULLETINS / "pl", "recordings")
    Path("corpus").rename("news")
    exec(re.search(r"```python\n(.*?)```", API, re.DOTALL)[1], {})
    assert float(capsys.readouterr().out.split()[-1]) < 60


@pytest.mark.parametrize("name", re.findall(r"`(\w+(?:\.\w+){2,})`", API))
def test_every_function_that_the_manual_names_exists(name):
    module, _, function = name.rpartition(".")
    assert callable(getattr(importlib.import_module(module), function))


def test_every_command_is_in_the_table_of_functions():
    assert [name for name in corpus.commands if f"`{name}`" not in API] == []


def test_the_reference_is_what_the_commands_say():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run python -m recipes.reference"
    assert api_reference.PAGE.read_text(encoding="utf-8") == api_reference.page(), "run python -m recipes.reference"


def _commands(group=corpus, path="corpus"):
    for name, command in group.commands.items():
        yield f"{path} {name}", command
        yield from _commands(command, f"{path} {name}") if hasattr(command, "commands") else ()


def test_every_command_has_an_example_in_its_help():
    assert [name for name, command in _commands() if name not in command.help] == []


def test_every_option_says_what_it_is_for():
    options = [(name, option) for name, command in _commands() for option in command.params]
    assert [
        f"{name} {option.opts[0]}"
        for name, option in options
        if isinstance(option, click.Option) and (option.help or "Default").startswith("Default")
    ] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_to_a_page_and_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_tab_completes_commands_and_options_in_bash(cli):
    script = cli("completion", "bash").stdout
    asking = 'COMP_WORDS=(corpus words train --fo); COMP_CWORD=3; _corpus_completion corpus; echo "${COMPREPLY[@]}"'
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [needs.program("bash"), "-c", script + asking], env=os.environ | path, capture_output=True, text=True
    )
    assert done.stdout == "--folds\n"


def _lay_out_what_the_guides_name():
    audio, subtitles = decode(BULLETINS / "pl/bulletin.opus"), BULLETINS / "pl/bulletin.srt"
    for folder in ("recordings", "clips"):
        Path(folder).mkdir()
    soundfile.write("recordings/monday.ts", audio, 16000, format="FLAC")
    shutil.copy(subtitles, "recordings/monday.srt")
    Path("theirs.dict").write_text("szum\tsh u m\nszok\tsh o k\n", encoding="utf-8")
    Path("speeches.txt").write_text("Dzień dobry państwu.\nDziś pada deszcz.\n", encoding="utf-8")
    for word, voice, take in itertools.product(("tak", "nie", "stop"), ("m1", "m3", "f2"), (1, 2)):
        Path("commands", word).mkdir(parents=True, exist_ok=True)
        speak = [needs.program("espeak-ng"), "-v", f"pl+{voice}", "-s", f"1{3 * take}0"]
        subprocess.run([*speak, "-w", f"commands/{word}/{voice}_{take}.wav", word], check=True)
    Path("clips/manifest.tsv").write_text("audio\ttext\n../commands/tak/m1_1.wav\ttak\n")


def _run_line(words):
    """Run a command of a guide, and return what it prints. Defaults are made quicker."""
    offline = {"acoustic_model": "builtin"}
    quick = dict.fromkeys(("build", "import", "tag"), offline) | {"words": {"train": offline, "sweep": offline}}
    piped, words = (words[1], words[3:]) if words[0] == "echo" else (None, words)
    words, saved_as = (words[:-2], words[-1]) if ">" in words else (words, None)
    own = {"sweep": {"epochs": 1}, "train": {"epochs": 1} if "lstm" in words else {}}
    result = CliRunner().invoke(corpus, words[1:], input=piped, default_map=quick | own, catch_exceptions=False)
    assert (words[0], result.exit_code) == ("corpus", 0), f"{words}\n{result.output}"
    if saved_as:
        Path(saved_as).write_text(result.stdout, encoding="utf-8")
    return result.output


def _without_figures(text):
    return " ".join(re.sub(r"\d+", "0", text).split())


def _run_guide(guide, prepare=lambda words: words):
    """Run the `sh` blocks, and find the first line of the output shown below. A `console` block needs a person."""
    page = (ROOT / f"docs/{guide}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n(.*?)```(?:\n```text\n(.*?)\n)?", page, re.DOTALL)
    assert blocks
    for commands, shown in blocks:
        printed = [_run_line(prepare(shlex.split(line, comments=True))) for line in commands.splitlines()]
        assert _without_figures(shown) in _without_figures("".join(printed))


def test_the_commands_of_the_guides_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _lay_out_what_the_guides_name()
    for guide in ("build", "review", "lexicon", "release", "baselines", "words"):
        _run_guide(guide)


def test_the_guide_leads_from_an_archive_to_a_card_with_scores(tmp_path, monkeypatch, empty, programmes):
    monkeypatch.chdir(tmp_path)
    Path(empty.folder).rename("news")
    for name, part in (("monday", slice(6, None)), ("tuesday", slice(3)), ("wednesday", slice(3, 6))):
        programmes.write(tmp_path / f"archive/{name}.wav", programmes.sentences[part])
    Path("sources.tsv").write_text(
        re.search(r"```\n(recording.*?)```", (ROOT / "docs/paper.md").read_text("utf-8"), re.DOTALL)[1]
    )
    Path("speeches.txt").write_text("Dzień dobry państwu.\n", encoding="utf-8")
    small = needs.recogniser("openai/whisper-tiny")

    def prepare(words):
        if words[1] == "audit":  # the reviewer's part
            (news := Corpus("news")).decide_all(
                [segment.id for segment in news.segments("review", causes=["reserved"])]
            )
        return [small if word == "openai/whisper-small" else word for word in words]

    _run_guide("paper", prepare)
    card = Path("news-1.0.1/README.md").read_text(encoding="utf-8")
    assert "| hmm, triphones" in card and f"| {small} |" in card and "WER, %" in card and "flatters" not in card
