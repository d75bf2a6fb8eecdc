"""Linking each recording's voices to the speakers that the corpus knows."""

from collections.abc import Container, Sequence

import numpy as np
from msgspec.structs import replace

from annotation.audio.arrays import Floats
from annotation.tagging.clustering import SAME_VOICE
from annotation.tagging.likeness import crowding, log_odds, weight_of
from annotation.tagging.speakers import RecordingVoices
from annotation.transcripts.labels import folded, is_named
from corpus_tools.editing.names import is_id, unused_ids
from corpus_tools.editing.voices import packed, speaker_voices
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, LAST_SPEAKER_NUMBER, REMOVED_LABELS
from schemas.records import Segment

# One person sounds less alike on two days, so it takes lower log-odds than within a recording, given enough seconds.
SAME_AS_KNOWN, FEW_WORDS = 3.0, 8.0
WARINESS = 1.5  # log-odds in favour of a removed speaker, for a voice without a name


class SpeakerLinker:
    """A linker of the voices in one recording after another to speaker ids that hold throughout the corpus."""

    def __init__(self, store: Store) -> None:
        self.store, self.version = store, -1

    def _load(self) -> None:
        self.voices, renamed = speaker_voices(self.store), self.store.facts[ALIASES]
        self.spellings = {folded(name): name for name in self.store.voices.names()}
        self.spellings |= {folded(former): present for former, present in renamed.items()}

    def _nearest(
        self, voice: Floats, barred: Container[str] = (), wary_of: Container[str] = (), beside: Container[str] = ()
    ) -> str | None:
        """Return the known speaker who has a voice. A name that is `beside` it in its recording takes more evidence."""
        if not (names := [name for name in self.voices if name not in barred]):
            return None
        scores = log_odds(voice, np.array([self.voices[name] for name in names]))
        scores += [WARINESS * (name in wary_of) for name in names]
        best = names[scores.argmax()]
        is_easy = weight_of(voice) > FEW_WORDS and (is_id(best) or best not in beside)
        return best if scores.max() >= (SAME_AS_KNOWN if is_easy else SAME_VOICE) + crowding(len(names)) else None

    def _new_id(self) -> str:
        speaker = next(unused_ids(self.store))
        self.store.facts[LAST_SPEAKER_NUMBER] = int(speaker[1:])
        return speaker

    def _by_name(self, label: str, voice: Floats, earlier: str | None) -> str:
        """Return the speaker of a name in any case; or the removed one who had that name, its time or its sound."""
        name, removed = self.spellings.setdefault(folded(label), label), self.store.facts.removed_names()
        if earlier in removed and name not in removed:
            self.store.facts[REMOVED_LABELS] |= {name: removed[earlier]}
        known = (name, earlier, self._nearest(voice) if removed else None)
        return next((removed[one] for one in known if one in removed), name)

    def link(self, recording: str, segments: Sequence[Segment], voices: RecordingVoices) -> list[Segment]:
        """Give segments their speakers, inside the recording's transaction. A voice that was there keeps its id."""
        store, ids, told_apart = self.store, dict[str, str](), set[str]()
        if (version := store.voices.version()) != self.version:
            self._load()
        earlier, removed = self._earlier(recording, segments), store.facts.removed_names()
        settled = {*store.facts[ALIASES].values(), *removed}  # by a person; a transcript's name spreads by voice alone
        had_voices = store.voices.clear(recording)
        for label, voice in sorted(
            voices.speakers.items(), key=lambda pair: (not is_named(pair[0]), -weight_of(pair[1]))
        ):
            before, barred = earlier.get(label, ""), told_apart if label in voices.roles else ()
            if is_named(label):
                speaker = self._by_name(label, voice, before)
            elif before in settled or (is_id(before) and before not in barred):
                speaker = before
            else:
                speaker = self._nearest(voice, barred, removed, told_apart) or self._new_id()
            if is_named(label) or label in voices.roles:
                told_apart.add(speaker)
            ids[label], self.voices[speaker] = speaker, self.voices.get(speaker, 0) + voice
            store.voices.add(recording, speaker, voice.tobytes(), float(weight_of(voice)))
        store.voices.put_embeddings(recording, packed(voices.times, voices.embeddings))
        if had_voices:  # their sums still hold the recording's earlier build
            others = {name: voice for name, voice in self.voices.items() if name not in had_voices}
            self.voices = others | speaker_voices(store, had_voices)
        self.version, renamed = version, store.facts[ALIASES]
        return [
            replace(s, speaker=ids.get(s.speaker, renamed.get(s.speaker, s.speaker))) if s.speaker else s
            for s in segments
        ]

    def _earlier(self, recording: str, segments: Sequence[Segment]) -> dict[str, str]:
        """Return for each new label the speaker who had most of its time in the last build."""
        earlier = self.store.segments.select("all", recording)
        old = [(s.start, s.end, s.speaker) for s in earlier if s.speaker and s.duration]
        ends, shares = np.array([end for _, end, _ in old]), dict[str, dict[str, float]]()
        for segment in segments:
            at = int(ends.searchsorted((segment.start + segment.end) / 2))
            if segment.speaker and at < len(old) and old[at][0] < segment.end:
                seconds = shares.setdefault(segment.speaker, {})
                seconds[old[at][2]] = seconds.get(old[at][2], 0) + segment.duration
        return {label: max(seconds, key=seconds.__getitem__) for label, seconds in shares.items()}
