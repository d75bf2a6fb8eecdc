"""Grouping a recording's segments by voice, and finding where the voice changes."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.alignment.viterbi import AlignedWord
from annotation.audio.arrays import Floats
from annotation.networks.device import Mapper
from annotation.tagging.clustering import clearly_apart, cluster, sums_of
from annotation.tagging.likeness import WIDTH, as_voices, log_odds
from annotation.tagging.voices import embed_voice
from annotation.transcripts.labels import folded, is_named, is_numbered, is_role, unnamed
from schemas.clock import Span, frame_seconds, frames
from schemas.records import Segment

OTHER_VOICE, ENOUGH = -2.5, frames(1.2)  # two stretches of at least this length with lower log-odds are two people's
# The log-odds for the same speaker as before: after a pause that is shorter than NEAR seconds, and inside a sentence.
NEXT_SENTENCE, SAME_SENTENCE, NEAR = 2.0, 5.0, 2.0


class RecordingVoices(NamedTuple):
    """The voice of each speaker's label in a recording, and the times and embedding of each of its segments."""

    speakers: dict[str, Floats]
    roles: set[str]  # the labels of voices that the transcript tells apart without naming them
    times: Floats  # [segments, 2]
    embeddings: Floats


def _embedding(encoded: EncodedRecording, span: Span) -> Floats:
    return embed_voice(encoded.shapes[span.slice], encoded.levels[span.slice], encoded.voice[span.slice])


def voice_changes(
    encoded: EncodedRecording, aligned: Sequence[AlignedWord], cuts: Sequence[bool], words: Span
) -> list[int]:
    """Return the pauses inside a run of words at which someone else takes over."""
    likeness = {}
    for index in range(words.start + 1, words.end):
        sides = (
            Span(aligned[words.start].start, aligned[index - 1].end),
            Span(aligned[index].start, aligned[words.end - 1].end),
        )
        if cuts[index] and min(side.length for side in sides) >= ENOUGH:
            lengths = np.array([frame_seconds(side.length) for side in sides], np.float32)
            voices = as_voices(np.array([_embedding(encoded, side) for side in sides]), lengths)
            likeness[index] = float(log_odds(voices[0], voices[1:])[0])
    cut = min(likeness, key=likeness.__getitem__, default=None)
    if cut is None or likeness[cut] > OTHER_VOICE:
        return []
    before, after = (
        voice_changes(encoded, aligned, cuts, part) for part in (Span(words.start, cut), Span(cut, words.end))
    )
    return [*before, cut, *after]


def _bonds(segments: Sequence[Segment]) -> Floats:
    def bond(before: Segment, segment: Segment) -> float:
        runs_on = segment.written[:1].islower() and before.written[-1:] not in ".!?…" and is_punctuated
        return 0.0 if segment.start - before.end > NEAR else SAME_SENTENCE if runs_on else NEXT_SENTENCE

    is_punctuated = any(segment.written.endswith(".") for segment in segments)
    return np.array([0, *map(bond, segments, segments[1:])], np.float32)


def _is_local(segment: Segment, label: str, lang: str) -> bool:
    """Return whether a label holds within its recording only. A manifest's speakers hold throughout."""
    return not is_named(label) or (is_role(label, lang) and segment.origin != "import")


def _given_labels(segments: Sequence[Segment], voices: Floats, lang: str) -> list[str | None]:
    """Return each segment's label in one spelling. A role is no name, and is two if two people clearly have it."""

    @cache
    def whole_voices() -> Floats:
        groups = cluster(voices, _bonds(segments), [0] * len(segments))
        return sums_of(voices, groups)[groups]

    spellings: dict[str, str] = {}
    labels = [s.speaker and spellings.setdefault(folded(s.speaker), s.speaker) for s in segments]
    for role in (label for label in spellings.values() if _is_local(segments[0], label, lang)):
        rows = [row for row, label in enumerate(labels) if label == role]
        parts = [0] * len(rows) if is_numbered(role) or len(rows) == 1 else clearly_apart(whole_voices()[rows])
        for row, part in zip(rows, parts, strict=True):
            labels[row] = unnamed(f"{role} {part}")
    return labels


def with_speakers(
    segments: Sequence[Segment], encoded: EncodedRecording, lang: str, each: Mapper = map
) -> tuple[list[Segment], RecordingVoices]:
    """Give each segment a speaker of this recording. A transcript's label spreads to the segments in its voice."""
    spans = {at: Span(frames(segment.start), frames(segment.end)) for at, segment in enumerate(segments)}
    spans = {at: span for at, span in spans.items() if encoded.is_encoded[span.slice].any()}
    spoken = [segments[at] for at in spans]
    times = np.array([(segment.start, segment.end) for segment in spoken], np.float32).reshape(-1, 2)
    embeddings = np.array(list(each(partial(_embedding, encoded), spans.values())), np.float32).reshape(-1, WIDTH)
    voices = as_voices(embeddings, times[:, 1] - times[:, 0])
    given = _given_labels(spoken, voices, lang)
    numbers = {label: number for number, label in enumerate(dict.fromkeys([None, *given]))}
    groups = cluster(voices, _bonds(spoken), [numbers[label] for label in given])
    labels = {group: unnamed(group) for group in groups}
    labels |= {group: label for group, label in zip(groups, given, strict=True) if label}
    labelled = {at: replace(segments[at], speaker=labels[group]) for at, group in zip(spans, groups, strict=True)}
    speakers = {labels[group]: voice for group, voice in enumerate(sums_of(voices, groups))}
    roles = {label for label in given if label and not is_named(label)}
    silent = (replace(s, speaker=None) if s.speaker and _is_local(s, s.speaker, lang) else s for s in segments)
    return [labelled.get(at, s) for at, s in enumerate(silent)], RecordingVoices(speakers, roles, times, embeddings)
