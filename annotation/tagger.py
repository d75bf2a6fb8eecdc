"""Events in any audio, without a transcript."""

from pathlib import Path

from annotation.acoustics.encoding import encode
from annotation.acoustics.model import load_model
from annotation.acoustics.vad import silero
from annotation.audio.media import decode
from annotation.networks.device import all_cores, choose_device
from annotation.networks.memory import keep_freed_memory
from annotation.tagging.events import find_events
from schemas.arguments import DeviceName, NameOrFolder, StrPath, checked
from schemas.records import Event


class Tagger:
    """A tagger of noises, music and fillers, which loads its model once for any number of files."""

    @checked
    def __init__(self, acoustic_model: NameOrFolder | None = None, device: DeviceName | None = None) -> None:
        keep_freed_memory()
        self.model = load_model(acoustic_model, choose_device(device), int8=True)

    @checked
    def __call__(self, media: StrPath) -> list[Event]:
        """Return the events in a media file. All of it is encoded, since the speech detector misses many fillers."""
        audio = decode(Path(media))
        with all_cores() as each:
            return find_events(encode(audio, silero(audio), self.model, each, everywhere=True))
