import json
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import settings

from annotation import adaptation
from corpus_tools import Corpus
from corpus_tools.cli import corpus as command
from corpus_tools.demo import BULLETINS
from corpus_tools.store.database import Store
from corpus_tools.store.facts import SETTINGS
from tests import needs
from tests.programmes import BRIEF_EPOCHS, Programmes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def brief_adaptation(request, monkeypatch):
    """Adapt for a few epochs only, unless a test is marked as one of quality. Shared fixtures adapt in full."""
    if not request.node.get_closest_marker("full_adaptation"):
        monkeypatch.setattr(adaptation, "MOST_EPOCHS", BRIEF_EPOCHS)


def run_command(*arguments, status=0, input=None):
    """Run `corpus`, and insist on the exit status. Any traceback fails the test."""
    result = CliRunner().invoke(command, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    result.json = lambda: [json.loads(line) for line in result.stdout.splitlines()]
    return result


@pytest.fixture(scope="session")
def cli():
    return run_command


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """The Polish demo bulletin, built with the model that needs no download."""
    folder = tmp_path_factory.mktemp("built")
    shutil.copytree(BULLETINS / "pl", folder / "input")
    run_command("build", folder / "input", "--lang", "pl", "-o", folder / "corpus", "--acoustic-model", "builtin")
    return folder


@pytest.fixture
def built(built_once, tmp_path):
    """A copy of the recordings and the corpus that a test may change. The originals count as moved away."""
    shutil.copytree(built_once, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture(scope="session")
def released(built_once, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.copytree(built_once / "corpus", folder / "corpus")
    run_command("release", folder / "corpus", "-o", folder / "release", "--split", "random", "--test-size", "0.2")
    return folder / "release"


@pytest.fixture(scope="session")
def programmes(built_once):
    return Programmes(built_once / "corpus")


@pytest.fixture(scope="session")
def adapted_once(built_once, tmp_path_factory):
    """A corpus with the bulletin's settings and adapted model and no recordings, so that a build is quick."""
    folder = tmp_path_factory.mktemp("adapted")
    with Store(built_once / "corpus") as old, Store(folder, create=True) as new:
        new.facts[SETTINGS] = old.settings
        new.adaptations.put(old.adaptations.get("builtin"))
    return folder


@pytest.fixture
def empty(adapted_once, tmp_path):
    return Corpus(shutil.copytree(adapted_once, tmp_path / "empty"))


@pytest.fixture(scope="module")
def browser():
    from benchmarks.browser import chromium

    needs.program("chromium")
    with chromium() as browser:
        yield browser
