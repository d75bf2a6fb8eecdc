"""Keeping what was removed out of a build: copies of a recording, its repeats, and a removed speaker's segments."""

from collections.abc import Sequence

from msgspec.structs import replace

from annotation.audio.fingerprints import envelope, is_copy
from annotation.audio.media import read_flac
from corpus_tools.editing.airings import airing_of, removed_index
from corpus_tools.editing.status import repeat_of, withdrawn
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS, REMOVED_SPEAKERS
from corpus_tools.store.recordings import Recording, audio_path
from schemas.records import Segment

SHARED = 0.3  # seconds that a segment may share with a removed speaker's; less is the margin between neighbours


class Withdrawals:
    def __init__(self, store: Store) -> None:
        self.store, self.sounds = store, store.facts[REMOVED_SOUNDS]
        self.index = removed_index(self.sounds)

    def original_of(self, recording: Recording) -> str | None:
        """Return the name of the removed recording that a decoded one is a copy of. Any thread may call this."""
        levels = envelope(read_flac(audio_path(self.store.folder, recording))) if self.sounds else b""
        return next((name for name, sound in self.sounds.items() if is_copy(levels, sound.loudness)), None)

    def discard(self, copy: Recording, original: str) -> None:
        """Delete a copy's audio, and note its hash so that no later build decodes it."""
        with self.store.transaction():
            if sound := (sounds := self.store.facts[REMOVED_SOUNDS]).get(original):
                self.store.facts[REMOVED_SOUNDS] = sounds | {
                    original: replace(sound, copies=[*sound.copies, copy.sha256])
                }
        self.store.recordings.drop_unused_audio(copy)

    def applied(self, recording: Recording, segments: Sequence[Segment], is_same_audio: bool) -> list[Segment]:
        """Reject a recording's new segments where its old ones were removed, and whatever else was removed."""
        store, speakers = self.store, self.store.facts[REMOVED_SPEAKERS]
        earlier = [
            s for s in store.segments.select("rejected", recording.name) if is_same_audio and s.speaker in speakers
        ]

        def checked_again(segment: Segment) -> Segment:
            _, runs, loudness = airing_of(store.folder, recording, segment)
            overlapped = (old for old in earlier if min(old.end, segment.end) - max(old.start, segment.start) > SHARED)
            if segment.speaker in speakers:
                return withdrawn(segment)
            if segment.origin != "import" and not segment.checked and (old := next(overlapped, None)):
                return withdrawn(replace(segment, speaker=old.speaker))
            name = segment.cause != "removed" and next(self.index.find(runs, loudness), None)
            return withdrawn(segment, repeat_of(name)) if name else segment

        return list(map(checked_again, segments))
