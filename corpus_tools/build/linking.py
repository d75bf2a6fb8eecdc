"""Linking each recording's voices to the speakers that the corpus knows."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from annotation.tagging.speakers import Voice, best_match
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES, LAST_SPEAKER_NUMBER, REMOVED_LABELS
from schemas.records import Segment


class SpeakerLinker:
    """A linker of the voices in one recording after another to speaker ids that hold throughout the corpus."""

    def __init__(self, store: Store) -> None:
        self.store, self.version = store, -1

    def _load(self) -> None:
        self.sums: dict[str, np.ndarray] = {}  # the weighted sum of each speaker's means, and last the weight
        for speaker, mean, weight in self.store.voices.all():
            self.sums[speaker] = self.sums.get(speaker, 0) + np.r_[np.frombuffer(mean, np.float32), 1] * weight

    def _nearest(self, voice: Voice) -> str | None:
        names = list(self.sums)
        if not names:
            return None
        sums = np.array([self.sums[name] for name in names])
        match = best_match(voice.mean, voice.weight, sums[:, :-1] / sums[:, -1:], sums[:, -1])
        return None if match is None else names[match]

    def _new_id(self) -> str:
        number = self.store.facts[LAST_SPEAKER_NUMBER] + 1
        while (name := f"S{number:04d}") in self.sums or name in self.store.facts[ALIASES]:
            number += 1
        self.store.facts[LAST_SPEAKER_NUMBER] = number
        return name

    def _unless_removed(self, name: str, voice: Voice, earlier: str | None) -> str:
        """Return a transcript's name for a voice; or the removed speaker who had that name, its time or its sound."""
        removed = self.store.facts.removed_names()
        if earlier in removed and name not in removed:
            self.store.facts[REMOVED_LABELS] |= {name: removed[earlier]}
        known = (name, earlier, self._nearest(voice) if removed else None)
        return next((removed[one] for one in known if one in removed), name)

    def link(self, recording: str, segments: Sequence[Segment], voices: Mapping[str, Voice]) -> list[Segment]:
        """Give segments their speakers, inside the recording's transaction. A voice that was there keeps its id."""
        if (version := self.store.voices.version()) != self.version:
            self._load()
        named, earlier, ids = self.store.facts[ALIASES], self._earlier(recording, segments), dict[str, str]()
        had_voices = self.store.voices.clear(recording)
        for label, voice in sorted(voices.items(), key=lambda pair: -pair[1].weight):
            if voice.is_named:
                speaker = self._unless_removed(named.get(label, label), voice, earlier.get(label))
            else:
                speaker = earlier.get(label) or self._nearest(voice) or self._new_id()
            ids[label] = speaker = named.get(speaker, speaker)
            self.store.voices.add(recording, speaker, voice.mean.tobytes(), voice.weight)
            self.sums[speaker] = self.sums.get(speaker, 0) + np.r_[voice.mean, 1] * voice.weight
        self.version = -1 if had_voices else version
        return [
            replace(s, speaker=ids.get(s.speaker, named.get(s.speaker, s.speaker))) if s.speaker else s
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
