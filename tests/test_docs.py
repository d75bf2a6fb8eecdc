import importlib
import re
import shutil
from pathlib import Path

import pytest

from corpus_tools.cli import corpus
from corpus_tools.demo import BULLETINS

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs/api.md").read_text(encoding="utf-8")


def test_the_example_of_the_python_api_runs(built, monkeypatch, capsys):
    monkeypatch.chdir(built)
    shutil.copytree(BULLETINS / "pl", "recordings")
    Path("corpus").rename("news")
    exec(re.search(r"```python\n(.*?)```", API, re.DOTALL)[1], {})
    assert float(capsys.readouterr().out.split()[-1]) > 0


@pytest.mark.parametrize("name", re.findall(r"`(\w+(?:\.\w+){2,})`", API))
def test_every_function_that_the_manual_names_exists(name):
    module, _, function = name.rpartition(".")
    assert callable(getattr(importlib.import_module(module), function))


def test_every_command_is_in_the_table_of_functions():
    assert [name for name in corpus.commands if f"`{name}`" not in API] == []
