"""Pretrained models from the hub or a folder, and the revisions that the project is tested with."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from schemas.errors import ModelError

WHISPER_BASE = "openai/whisper-base"
WHISPER_TURBO = "openai/whisper-large-v3-turbo"
PARAKEET = "nvidia/parakeet-tdt-0.6b-v3"
WEIGHTS_FILE = "model.safetensors"


class Pin(NamedTuple):
    """The one version of a model that is downloaded."""

    revision: str
    sha256: str  # of its weights file
    megabytes: int


PINS = {
    WHISPER_BASE: Pin(
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        290,
    ),
    WHISPER_TURBO: Pin(
        "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
        "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
        1618,
    ),
    PARAKEET: Pin(
        "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
        "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11",
        2508,
    ),
}


def public_name(source: str) -> str:
    """Return a model's name as a release may show it: that of a folder, without the way to it."""
    return Path(source).name if Path(source).is_absolute() else source


def _revision(source: str) -> str | None:
    return PINS[source].revision if source in PINS else None


def local_file(source: str, name: str = WEIGHTS_FILE) -> Path | None:
    """Return a file of a folder, or of a hub model if it has been downloaded."""
    if Path(source).is_dir():
        return Path(source) / name
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(source, name, revision=_revision(source))
    except ValueError:  # no model can have this name
        return None
    return Path(cached) if isinstance(cached, str) else None


def missing_megabytes(source: str) -> int:
    """Return the size of a model's weights if they are yet to be downloaded, and if the hub tells it. Else return 0."""
    if local_file(source):
        return 0
    if source in PINS:
        return PINS[source].megabytes
    import huggingface_hub

    try:
        return round(
            (huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(source, WEIGHTS_FILE)).size or 0) / 1e6
        )
    except Exception:  # the download reports it
        return 0


def model_files(source: str, names: Sequence[str], remedy: str) -> list[Path]:
    """Return files of a folder or of a hub model, which are downloaded once. `remedy` ends the message of a failure."""
    import huggingface_hub

    try:
        return [
            local_file(source, name) or Path(huggingface_hub.hf_hub_download(source, name, revision=_revision(source)))
            for name in names
        ]
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise ModelError(
            f"{source} is no folder, and cannot be downloaded ({type(error).__name__}). {remedy}"
        ) from error


def find_whisper(source: str) -> Path:
    """Return the weights file in a folder, or that of a model on the hub, which is downloaded once."""
    remedy = (
        f"Either put {WEIGHTS_FILE} of {WHISPER_BASE} in a folder and pass --acoustic-model FOLDER, or pass "
        "--acoustic-model builtin, which needs no download but sends more to review."
    )
    return model_files(source, [WEIGHTS_FILE], remedy)[0]
