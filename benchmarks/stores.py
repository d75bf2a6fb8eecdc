"""Large stores of made-up rows: a real recording's segments and voices, over and over under other names."""

import math
import shutil
from pathlib import Path

from msgspec.structs import replace

from annotation.acoustics.kinds import model_kind
from benchmarks.harness import scratch
from corpus_tools.editing.ids import assign_ids
from corpus_tools.editing.voices import VOICE_BYTES
from corpus_tools.store.database import Store


def repeated(source: Path, segments: int = 0, hours: float = 0) -> Path:
    """Copy a corpus of one recording, and repeat it to at least so many segments and hours."""
    folder = shutil.copytree(source, scratch() / "corpus")
    with Store(folder) as store:
        (recording,), originals = store.recordings.all().values(), list(store.segments.select())
        voices, adapted = (
            store.voices.all(VOICE_BYTES),
            store.adaptations.get(model_kind(store.settings.acoustic_model)),
        )
        copies = max(math.ceil(segments / len(originals)), math.ceil(3600 * hours / recording.seconds))
        for at in range(1, copies):
            with store.transaction():
                name = f"copy {at}"
                store.recordings.put(replace(recording, name=name, source=""), store.recordings.cues(recording.name))
                store.segments.put(
                    name,
                    assign_ids((replace(s, speaker=s.speaker and f"{s.speaker}.{at % 500}") for s in originals), name),
                )
                for speaker, voice in voices:
                    store.voices.add(name, f"{speaker}.{at % 500}", voice, 1.0)
        if adapted:  # a corpus that really grew has adapted each time that it doubled
            store.adaptations.put(
                adapted._replace(info=replace(adapted.info, corpus_seconds=copies * recording.seconds))
            )
    return folder
