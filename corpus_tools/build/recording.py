"""Building one recording, as a pure function of its files, the settings and the adapted model."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from annotation.acoustics.encoding import EncodedRecording
from annotation.alignment.text import AlignmentText, prepare_text
from annotation.annotate import Annotator, annotate, annotate_trusted
from annotation.opinion.recognise import SecondOpinion
from annotation.tagging.speakers import RecordingVoices, with_speakers
from annotation.transcripts.cues import Cue, Transcript
from corpus_tools.build.jobs import Job
from corpus_tools.build.pinned import with_pinned
from corpus_tools.editing.ids import assign_ids
from corpus_tools.store.recordings import Recording
from schemas.clock import Span, frames
from schemas.records import Segment


class BuiltRecording(NamedTuple):
    recording: Recording
    segments: list[Segment]
    voices: RecordingVoices


def _unmatched(job: Job, segments: Sequence[Segment]) -> str:
    media, transcript = job.source.media, job.source.transcript or "its transcript"
    if not any(segment.duration for segment in segments):
        return f"{media}: no speech was found. Check that it plays."
    return f"{media}: {transcript} does not match the audio. Check that it is of this programme, and --lang."


def _imported(cue: Cue, seconds: float, encoded: EncodedRecording, annotator: Annotator) -> Segment:
    start, end = min(cue.start or 0.0, seconds), min(cue.end or seconds, seconds)
    segment = annotate_trusted(encoded, start, end, prepare_text(Transcript([cue]), annotator.language), annotator)
    return replace(segment, origin="import", speaker=cue.speaker)


def build_recording(
    job: Job, encoded: EncodedRecording, annotator: Annotator, pinned: Sequence[Segment], opinion: SecondOpinion | None
) -> BuiltRecording:
    """Compute a recording's segments and voices. `pinned` are those that were released or decided on."""
    recording = job.recording
    reference = (
        prepare_text(Transcript(job.cues), annotator.language) if not recording.imported else AlignmentText("", [])
    )
    fixed = [Span(frames(segment.start), frames(segment.end)) for segment in pinned if segment.duration]
    if recording.imported:
        segments = [_imported(cue, recording.seconds, encoded, annotator) for cue in job.cues]
    else:
        segments, is_matched = annotate(encoded, reference, annotator, fixed, opinion)
        if not is_matched:
            recording = replace(recording, problem=_unmatched(job, segments))
    segments, voices = with_speakers(segments, encoded, annotator.language.two_letters, annotator.each)
    segments = with_pinned(assign_ids(segments, recording.name), pinned, reference.text, annotator.language)
    words = sum(segment.transcript_words for segment in segments)
    return BuiltRecording(replace(recording, transcript_words=words), segments, voices)
