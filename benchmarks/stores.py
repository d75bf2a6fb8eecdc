"""Large stores of made-up rows: a real recording's segments and voices, over and over under other names."""

import shutil
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from benchmarks.harness import scratch
from corpus_tools.build.kept import identified
from corpus_tools.store import Store


def repeated(source: Path, segments: int = 0, hours: float = 0) -> Path:
    """A copy of a corpus of one recording, with at least so many segments and hours."""
    folder = shutil.copytree(source, scratch() / "corpus")
    with Store(folder) as store:
        (recording,), own = store.recordings().values(), list(store.segments())
        for at in count(1):
            if at * len(own) >= segments and at * recording.seconds >= 3600 * hours:
                store.db.execute(  # a corpus that really grew has adapted each time that it doubled
                    "UPDATE profiles SET body = json_set(CAST(body AS TEXT), '$.corpus_seconds', ?)",
                    (at * recording.seconds,),
                )
                return folder
            with store.transaction():
                store.put_recording(
                    replace(recording, name=(name := f"copy {at}"), source=""), store.transcript(recording.name)
                )
                store.put_segments(
                    name, identified((replace(s, speaker=s.speaker and f"{s.speaker}.{at % 500}") for s in own), name)
                )
                store.db.execute(
                    "INSERT INTO voices SELECT ?, speaker || '.' || ?, mean, weight FROM voices WHERE recording = ?",
                    (name, at % 500, recording.name),
                )
    raise AssertionError
