"""One recording from audio to finished segments: a pure function of its files, the settings and the profile."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from annotation.acoustics.encoding import Hearing
from annotation.alignment.text import Script, prepare
from annotation.annotate import Listener, annotate, annotate_trusted
from annotation.opinion.recognise import SecondOpinion
from annotation.tagging.speakers import Voice, with_speakers
from annotation.transcripts.cues import Cue, Transcript
from corpus_tools.build.jobs import Job
from corpus_tools.build.kept import identified, with_kept
from corpus_tools.store import Recording
from schemas.clock import Span, frames
from schemas.records import Segment


class Result(NamedTuple):
    recording: Recording
    segments: list[Segment]
    voices: dict[str, Voice]  # by the segments' labels


def _unmatched(job: Job, segments: Sequence[Segment]) -> str:
    media, transcript = job.source.media, job.source.transcript or "its transcript"
    if not any(segment.duration for segment in segments):
        return f"{media}: no speech was found. Check that it plays."
    return f"{media}: {transcript} does not match the audio. Check that it is of this programme, and --lang."


def _imported(cue: Cue, seconds: float, hearing: Hearing, listener: Listener) -> Segment:
    start, end = min(cue.start or 0.0, seconds), min(cue.end or seconds, seconds)
    segment = annotate_trusted(hearing, start, end, prepare(Transcript([cue]), listener.language), listener)
    return replace(segment, origin="import", speaker=cue.speaker)


def build_recording(
    job: Job, hearing: Hearing, listener: Listener, kept: Sequence[Segment], opinion: SecondOpinion | None
) -> Result:
    """`kept` are the segments that were released or that a person decided on."""
    recording = job.recording
    script = prepare(Transcript(job.cues), listener.language) if not recording.imported else Script("", [])
    fixed = [Span(frames(segment.start), frames(segment.end)) for segment in kept if segment.duration]
    if recording.imported:
        segments = [_imported(cue, recording.seconds, hearing, listener) for cue in job.cues]
    else:
        segments, is_matched = annotate(hearing, script, listener, fixed, opinion)
        if not is_matched:
            recording = replace(recording, problem=_unmatched(job, segments))
    segments, voices = with_speakers(segments, hearing)
    segments = with_kept(identified(segments, recording.name), kept, script.text, listener.language)
    words = sum(segment.transcript_words for segment in segments)
    return Result(replace(recording, transcript_words=words), segments, voices)
