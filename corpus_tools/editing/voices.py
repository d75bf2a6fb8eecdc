"""The stored voices of a corpus as arrays, and computing those that an earlier version did not store."""

from collections.abc import Iterable, Sequence

import numpy as np

from annotation.audio.arrays import Floats
from annotation.tagging.likeness import WIDTH, as_voices
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import clip_of
from schemas.errors import CorpusError
from schemas.progress import Progress
from schemas.records import Segment

VOICE_BYTES = 4 * (WIDTH + 2)
_ROW = np.dtype([("times", "<f4", 2), ("embedding", "<f2", WIDTH)])


def packed(times: Floats, embeddings: Floats) -> bytes:
    rows = np.zeros(len(times), _ROW)
    rows["times"], rows["embedding"] = times.reshape(-1, 2), embeddings.reshape(-1, WIDTH)
    return rows.tobytes()


def voices_of(store: Store, recording: str, segments: Sequence[Segment]) -> Floats:
    """Return for each segment the voice that was stored for most of its time, since a person may have reshaped it."""
    rows = np.frombuffer(store.voices.embeddings(recording) or b"", _ROW)
    if not len(rows):
        return as_voices(np.zeros((len(segments), WIDTH), np.float32), np.zeros(len(segments), np.float32))
    starts, ends = rows["times"].T
    nearest = [int((np.minimum(ends, s.end) - np.maximum(starts, s.start)).argmax()) for s in segments]
    return as_voices(rows["embedding"][nearest].astype(np.float32), (ends - starts)[nearest])


def speaker_voices(store: Store, speakers: Sequence[str] = ()) -> dict[str, Floats]:
    """Return the voice, over all recordings, of each of some `speakers`, or of everyone."""
    found: dict[str, Floats] = {}
    for speaker, stored in store.voices.all(VOICE_BYTES, speakers):
        found[speaker] = found.get(speaker, 0) + np.frombuffer(stored, np.float32)
    return found


def add_missing_voices(store: Store, recordings: Iterable[str], progress: Progress) -> None:
    """Compute the embeddings that some recordings lack, from their stored audio. Their speakers stay as they are."""
    if not (lacking := [name for name in recordings if store.voices.embeddings(name) is None]):
        return
    from annotation.networks.device import all_cores
    from annotation.tagging.voices import embed_clip

    progress.stage("Learning the voices of earlier recordings", len(lacking))
    for name in lacking:
        recording = store.recordings.require(name)
        segments = [segment for segment in store.segments.select("all", name) if segment.duration and segment.speaker]
        try:
            with all_cores() as each:
                embeddings = list(
                    each(embed_clip, [clip_of(store.folder, recording, s.start, s.end) for s in segments])
                )
        except CorpusError:  # whatever needs that audio will say that it is missing
            continue
        with store.transaction():
            store.voices.put_embeddings(
                name, packed(np.array([(s.start, s.end) for s in segments]), np.array(embeddings))
            )
            voices, speakers = voices_of(store, name, segments), np.array([segment.speaker for segment in segments])
            store.voices.renew(name, {str(one): voices[speakers == one].sum(0).tobytes() for one in set(speakers)})
        progress.advance()
