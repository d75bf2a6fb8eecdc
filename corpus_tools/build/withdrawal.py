"""Keeping what was removed out of a build: copies of a recording, its repeats, and a removed speaker's segments."""

from collections.abc import Sequence

from msgspec.structs import replace

from annotation.audio.airings import SHARED
from annotation.audio.fingerprints import envelope, is_copy
from annotation.audio.media import read_flac
from corpus_tools.editing.airings import Removals
from corpus_tools.store.database import Store
from corpus_tools.store.facts import REMOVED_SOUNDS
from corpus_tools.store.recordings import Recording, audio_path
from schemas.records import Segment


class Withdrawals:
    def __init__(self, store: Store) -> None:
        self.store, self.removals = store, Removals(store)

    def original_of(self, recording: Recording) -> str | None:
        """Return the name of the removed recording that a decoded one is a copy of. Any thread may call this."""
        wholes = self.removals.wholes
        levels = envelope(read_flac(audio_path(self.store.folder, recording))) if wholes else b""
        return next((name for name, whole in wholes.items() if is_copy(levels, whole)), None)

    def discard(self, copy: Recording, original: str) -> None:
        """Delete a copy's audio, and note its hash so that no later build decodes it."""
        with self.store.transaction():
            if sound := (sounds := self.store.facts[REMOVED_SOUNDS]).get(original):
                self.store.facts[REMOVED_SOUNDS] = sounds | {
                    original: replace(sound, copies=[*sound.copies, copy.sha256])
                }
        self.store.recordings.drop_unused_audio([copy])

    def applied(self, recording: Recording, segments: Sequence[Segment], is_same_audio: bool) -> list[Segment]:
        """Reject a recording's new segments where its old ones were removed, and whatever else was removed."""
        store, speakers = self.store, self.store.facts.removed_names()
        if speakers != self.removals.speakers or set(store.facts[REMOVED_SOUNDS]) != set(self.removals.wholes):
            self.removals = Removals(store)  # a person has removed something while the build ran
        rejected = store.segments.select("rejected", recording.name) if is_same_audio else ()
        earlier = [segment for segment in rejected if segment.speaker in speakers]

        def checked_again(segment: Segment) -> Segment:
            overlapped = (old for old in earlier if min(old.end, segment.end) - max(old.start, segment.start) > SHARED)
            if segment.origin != "import" and not segment.checked and (old := next(overlapped, None)):
                segment = replace(segment, speaker=old.speaker)
            return self.removals.applied(recording, segment)

        return list(map(checked_again, segments))
