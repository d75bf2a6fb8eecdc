"""What some tests need. A user without it gets a skip with the reason; in CI its absence is a failure."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


def need(available, reason):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    need(shutil.which(name), f"needs the {name} command")
    return name


def module(name):
    need(importlib.util.find_spec(name), f"needs `pip install {name}`")
    return importlib.import_module(name)


def shared(path):
    need(SHARED.is_dir(), "needs the test data in ../shared")
    return SHARED / path


def whisper():
    return model_file("openai/whisper-base", "model.safetensors")[0]


def model_file(name, *files):
    from annotation.networks.hub import model_files
    from schemas.errors import CorpusError

    try:
        return model_files(name, files, "")
    except CorpusError:
        return need(False, f"needs {name} from the model hub")


def recogniser(name):
    model_file(name, "config.json", "tokenizer.json", "model.safetensors")
    return name
