"""What the folders of all models have in common."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from baselines.lm.arpa import write_arpa
from baselines.lm.text import train_lm
from baselines.training_audio import training_audio_lines
from schemas.arguments import StrPath
from schemas.errors import CorpusError
from schemas.files import atomic_write, sha256_of
from schemas.release import Release, Utterance

Described = TypeVar("Described")
FORMAT = 1
DESCRIPTION, WEIGHTS_FILE, TRAINING_AUDIO = "model.json", "weights.safetensors", "trained_on.jsonl"
LEXICON, OWN_LM = "lexicon.tsv", "train.arpa.gz"  # the release's lexicon, and a trigram model of its training text


def read_json(folder: Path, kind: type[Described], command: str = "train") -> Described:
    try:
        text = (folder / DESCRIPTION).read_bytes()
        if (version := msgspec.json.decode(text, type=dict[str, Any]).get("format")) != FORMAT:
            raise CorpusError(f"{folder}: made by a newer broadcast-corpus (format {version}). Upgrade to open it.")
        return msgspec.json.decode(text, type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise CorpusError(
            f"{folder}: not a finished model of this kind. Give the folder that `corpus {command} -o` made."
        ) from error


def is_hmm(folder: Path) -> bool:
    return bool(read_json(folder, dict[str, Any]).get("options", {}).get("model") == "hmm")


def with_audio(release: StrPath) -> Release:
    data = Release(release)
    data.require_intact()
    if data.info.content != "corpus":
        raise CorpusError(f"{release}: has no audio. `corpus restore` puts it in from your own copies.")
    return data


def release_identity(release: Release) -> tuple[str, str]:
    """Return a release's name with its version, and the hash of its training manifest."""
    return f"{release.info.name} {release.info.version}", sha256_of(release.folder / "train.jsonl")


def finish(folder: Path, description: object, release: Release, learned: Sequence[Utterance]) -> None:
    """Write all of a model's files but the weights. The description comes last, and marks it as finished."""
    (folder / TRAINING_AUDIO).write_bytes(b"".join(training_audio_lines(release, learned)))
    shutil.copyfile(release.folder / LEXICON, folder / LEXICON)
    write_arpa(train_lm([release.folder], None), folder / OWN_LM, gzipped=True)
    with atomic_write(folder / DESCRIPTION) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(description)))
