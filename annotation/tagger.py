"""Events in any audio, without a transcript."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from annotation.acoustics.device import choose_device, one_thread_each
from annotation.acoustics.hearing import hear
from annotation.acoustics.media import decode
from annotation.acoustics.memory import keep_freed_memory
from annotation.acoustics.model import load_model
from annotation.acoustics.vad import silero
from annotation.events import find_events
from schemas.records import Event


class Tagger:
    """Loads the model once, for any number of files."""

    def __init__(self, acoustic_model: str | None = None, device: str | None = None) -> None:
        keep_freed_memory()
        self.model = load_model(acoustic_model, choose_device(device))

    def __call__(self, media: str | Path) -> list[Event]:
        """All of the audio is encoded: the speech detector passes over about half of a filled pause."""
        audio = decode(Path(media))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool, one_thread_each():
            return find_events(hear(audio, silero(audio), self.model, pool.map, everywhere=True))
