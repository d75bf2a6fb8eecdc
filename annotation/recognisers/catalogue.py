"""Which recogniser serves a language, and finding and checking its files. Importing this does not load torch."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from annotation.networks.hub import PARAKEET, PINS, WEIGHTS_FILE, WHISPER_TURBO, model_files
from g2p.definition import Language
from schemas.errors import ModelError
from schemas.files import sha256_of

if TYPE_CHECKING:
    from annotation.networks.device import Device
    from annotation.recognisers.hypothesis import Recogniser

NO_RECOGNISER, WHISPER_BASE_WIDTH = "none", 512
PARAKEET_LANGUAGES = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"  # by its model card
WHISPER_LANGUAGES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is it
ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn
so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh"""
SPEEDS = {PARAKEET: 13.0, WHISPER_TURBO: 3.0}  # of a whole build, in seconds of audio a second on one core
_REMEDY = (
    "Put its files in a folder and pass --recogniser FOLDER, or pass --recogniser none, which sends more to review."
)


def default_recogniser(language: Language) -> str:
    """Return Parakeet for its languages, Whisper for the others that it knows, and else NO_RECOGNISER."""
    code = language.two_letters
    if code in PARAKEET_LANGUAGES.split():
        return PARAKEET
    return WHISPER_TURBO if code in WHISPER_LANGUAGES.split() else NO_RECOGNISER


def _file(source: str, name: str) -> Path:
    (file,) = model_files(source, [name], _REMEDY)
    if not file.is_file():
        raise ModelError(f"--recogniser {source}: it has no {name}. Give a model as transformers saves it.")
    return file


def weights_digest(source: str) -> str:
    """Return the SHA-256 of a recogniser's weights. That of a pinned one is known without its file."""
    return PINS[source].sha256 if source in PINS else sha256_of(_file(source, WEIGHTS_FILE))


def is_pinned(digest: str) -> bool:
    return any(pin.sha256 == digest for pin in PINS.values())


class RecogniserFiles(NamedTuple):
    kind: str  # as transformers names it
    weights: Path
    tokenizer: Path
    settings: Path  # Whisper's generation_config.json, or Parakeet's config.json


def _setting(file: Path, name: str) -> Any:
    try:
        return json.loads(file.read_bytes()).get(name)
    except (ValueError, AttributeError) as error:
        raise ModelError(f"{file}: not a model's configuration. Download or copy it again.") from error


def is_whisper_base_size(folder: Path) -> bool:
    """Return whether a folder's model is as wide as Whisper-base, or has no configuration to say otherwise."""
    return not (folder / "config.json").is_file() or _setting(folder / "config.json", "d_model") == WHISPER_BASE_WIDTH


def find_recogniser(source: str, language: Language) -> RecogniserFiles:
    """Return the files of a Parakeet TDT or Whisper model that knows the language, from a folder or from the hub."""
    kind = _setting(settings := _file(source, "config.json"), "model_type")
    if kind == "whisper":
        settings = _file(source, "generation_config.json")
        knows = f"<|{language.two_letters}|>" in (_setting(settings, "lang_to_id") or ())
    elif kind == "parakeet_tdt":
        knows = source != PARAKEET or language.two_letters in PARAKEET_LANGUAGES.split()
    else:
        raise ModelError(f"--recogniser {source}: it is of the type {kind}. Give a Whisper or a Parakeet TDT model.")
    if not knows:
        raise ModelError(f"--recogniser {source}: this model does not know the language {language.code}.")
    tokenizer = _file(source, "tokenizer.json")
    return RecogniserFiles(kind, _file(source, WEIGHTS_FILE), tokenizer, settings)


def load_recogniser(source: str, language: Language, device: "Device") -> "Recogniser":
    """Load a recogniser. The weights of a pinned one must be those that it was pinned with."""
    from annotation.recognisers.parakeet import Parakeet
    from annotation.recognisers.whisper import Whisper

    kind, weights, tokenizer, settings = find_recogniser(source, language)
    if source in PINS and sha256_of(weights) != PINS[source].sha256:
        raise ModelError(f"The download of {source} is damaged. Delete {weights.resolve()} and build again.")
    try:
        if kind == "whisper":
            return Whisper(weights, tokenizer, settings, language.two_letters, device)
        return Parakeet(weights, tokenizer, settings, language.letters, device)
    except (ModelError, MemoryError):
        raise
    except Exception as error:  # the tokenizers library raises no narrower kind
        raise ModelError(
            f"--recogniser {source}: its files are damaged, or do not belong together ({error!r})."
        ) from error
