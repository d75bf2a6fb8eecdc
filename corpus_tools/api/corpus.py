"""A corpus, and all that can be done with one, for use from Python."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus_tools import decisions, query, removal, speakers, status
from corpus_tools.api.release import Release, SegmentFolder
from corpus_tools.review import apply, audit, bulk, edits, merges, pronouncing
from schemas.arguments import Count, DeviceName, StrPath, checked_value, record_of
from schemas.progress import SILENT, Progress
from schemas.records import AnyStatus, Segment
from schemas.selection import Selection

if TYPE_CHECKING:
    from corpus_tools.build.run import BuildOutcome
    from corpus_tools.release.plan import Plan


@dataclass(frozen=True)
class Corpus(SegmentFolder):
    """The working folder of a corpus, which need not exist before the first build."""

    folder: StrPath

    def __fspath__(self) -> str:
        return str(checked_value("folder", self.folder, Path))

    def build(self, inputs: StrPath | Iterable[StrPath], progress: Progress = SILENT, **options: Any) -> "BuildOutcome":
        """Cut, align and check recordings that have transcripts. `options` are those of `BuildOptions`."""
        from corpus_tools.build.run import BuildOptions, build

        return build(inputs, self, record_of(BuildOptions, options), progress)

    def import_utterances(
        self, sources: StrPath | Iterable[StrPath], progress: Progress = SILENT, **options: Any
    ) -> "BuildOutcome":
        """Add utterances that are already cut and transcribed. `options` are those of `BuildOptions`."""
        from corpus_tools.build.run import BuildOptions, import_utterances

        return import_utterances(sources, self, record_of(BuildOptions, options), progress)

    def segments(self, status: AnyStatus = "accepted", sample: Count | None = None, **filters: Any) -> list[Segment]:
        """Return the segments in order, or a random `sample` of them. `filters` are those of `Selection`."""
        return list(query.segments(self, status, record_of(Selection, filters), sample))

    def history(self) -> list[decisions.LogRow]:
        """Return all that people have done to the corpus, the oldest first."""
        return list(decisions.history(self))

    def review(self, port: int = 0, who: str | None = None, device: DeviceName | None = None) -> None:
        """Print the address of the review page, and serve it until interrupted."""
        from corpus_tools.review.server import serve

        serve(self, port, who, device)

    def write_reel(self, segments: Iterable[Segment], path: StrPath) -> list[Segment]:
        """Join the audio of some segments in one file with a cue sheet, and return those that went in."""
        from corpus_tools.reel import write_reel

        return write_reel(self, segments, path)

    def release(self, target: StrPath, progress: Progress = SILENT, **options: Any) -> Release:
        """Freeze the accepted segments as a new folder. `options` are those of `ReleaseOptions`."""
        from corpus_tools.release.choose import ReleaseOptions
        from corpus_tools.release.make import release

        release(self, target, record_of(ReleaseOptions, options), progress)
        return Release(target)

    def plan_release(self, progress: Progress = SILENT, **options: Any) -> "Plan":
        """Return the splits of a release and all that it would hold out, without making it or fixing its splits."""
        from corpus_tools.release.choose import ReleaseOptions
        from corpus_tools.release.plan import plan_release

        return plan_release(self, record_of(ReleaseOptions, options), progress)

    recordings = status.recordings
    status = status.status
    decide = edits.decide
    decide_all = bulk.decide_all
    repairs = audit.repairs
    edit = edits.edit_segment
    set_pronunciations = pronouncing.set_pronunciations
    apply = apply.apply
    audit = audit.audit
    undo = decisions.undo
    reserve = decisions.reserve
    name_speaker = speakers.name_speaker
    merge_speakers = speakers.merge_speakers
    likely_merges = merges.likely_merges
    speakers = speakers.speakers
    remove_recording = removal.remove_recording
    remove_speaker = removal.remove_speaker
