"""What the report says, gathered in one pass over the segments."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac
from corpus_tools.query import as_said
from corpus_tools.release.card import read_about
from corpus_tools.status import status
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import clip_of
from g2p.lexicon.build import Tally
from schemas.audit import Audit
from schemas.progress import Progress
from schemas.records import Segment
from schemas.release import Release, Utterance
from schemas.scores import Score, digest_of_test_split, read_scores

SAMPLES = 4  # of each class
RESOLUTION = 2000  # steps of a timeline
AnySegment = Segment | Utterance


@dataclass
class Timeline:
    seconds: float = 0.0
    kept: float = 0.0
    spans: list[tuple[str, float, float]] = field(default_factory=list)


@dataclass
class ReportData:
    title: str
    language: str
    audio: Callable[[AnySegment], Audio] | None
    shares: list[tuple[str, str, int, float]] = field(default_factory=list)  # class, what it is, segments, seconds
    scores: list[Score] = field(default_factory=list)
    is_release: bool = False
    audit: Audit | None = None
    has_source_lengths: bool = True  # without them, the share of a recording that was kept is not known
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    timelines: dict[str, Timeline] = field(default_factory=lambda: defaultdict(Timeline))
    lengths: Counter[tuple[int, str]] = field(default_factory=Counter)  # by the second and the class
    confidences: Counter[tuple[int, str]] = field(default_factory=Counter)  # by the twentieth and the class
    speakers: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    tags: Counter[str] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)
    growth: list[tuple[int, int, int]] = field(default_factory=lambda: [(0, 0, 0)])  # words, distinct, triphones
    samples: dict[str, list[tuple[int, str, AnySegment]]] = field(default_factory=lambda: defaultdict(list))
    segments: int = 0  # that are kept

    def add(self, segment: AnySegment, kind: str, is_kept: bool) -> None:
        """Count a segment, whose `kind` is its status or its split."""
        line = self.timelines[segment.recording]
        line.seconds, line.kept = max(line.seconds, segment.end), line.kept + segment.duration * is_kept
        if line.spans and line.spans[-1][0] == kind and segment.start - line.spans[-1][2] < line.seconds / RESOLUTION:
            line.spans[-1] = (kind, line.spans[-1][1], max(segment.end, line.spans[-1][2]))
        else:
            line.spans.append((kind, segment.start, segment.end))
        if not segment.words:
            return
        self.confidences[min(int(20 * segment.confidence), 19), kind] += 1
        heapq.heappush(self.samples[kind], (zlib.crc32(segment.id.encode()), segment.id, segment))
        if len(self.samples[kind]) > SAMPLES:
            heapq.heappop(self.samples[kind])
        if is_kept:
            self.segments += 1
            self.lengths[min(int(segment.duration), 20), kind] += 1
            self.speakers[segment.speaker or ""] += segment.duration
            self.tags.update(segment.tags or ["no mark"])
            self.tally.add(as_said(segment.words), heard=False)
            self.growth.append((self.growth[-1][0] + len(segment.words), len(self.tally.words), len(self.tally.across)))


def _without_folders(message: str, stem: str) -> str:
    """Take out of a message the way to each file whose name starts with `stem`."""
    return re.sub(rf"(?:^|(?<=: ))(?:(?!: ).)*[/\\](?={re.escape(stem)})", "", message, flags=re.IGNORECASE)


def _counted(segments: Iterable[AnySegment], total: int, progress: Progress) -> Iterable[AnySegment]:
    progress.stage("Counting", total, quiet=True)
    for segment in segments:
        progress.advance()
        yield segment


def of_corpus(folder: Path, progress: Progress) -> ReportData:
    account = status(folder)
    with Store(folder) as store, store.transaction(write=False):
        recordings, audit = store.recordings.all(), store.audit.result()

        def audio(segment: AnySegment) -> Audio:
            return clip_of(folder, recordings[segment.recording], segment.start, segment.end)

        has_name = (folder / "corpus.toml").exists()
        survey = ReportData(
            read_about(folder, account.language).name if has_name else folder.resolve().name, account.language, audio
        )
        kinds = {"speech without text": "untexted", "no speech": "silence"}
        for name, reason, count, seconds, _ in account.shares:
            survey.shares.append((kinds.get(name, name), ": ".join(filter(None, (name, reason))), count, seconds))
        for recording in (recording for recording in recordings.values() if recording.seconds):
            survey.timelines[recording.name].seconds = recording.seconds
        survey.problems = [
            _without_folders(r.problem, Path(r.source or r.name).stem) for r in recordings.values() if r.problem
        ]
        survey.audit = audit if audit and audit.checked else None
        survey.scores = [
            score
            for entry in store.releases.entries(False)
            for score in read_scores(Path(entry.place), entry.test_sha256)
        ]
        for segment in _counted(store.segments.select(), sum(share.segments for share in account.shares), progress):
            assert isinstance(segment, Segment)
            if segment.duration:
                shown = replace(segment, words=()) if segment.cause == "removed" else segment  # never as a sample
                survey.add(
                    shown, "untexted" if segment.cause == "no-text" else segment.status, segment.status == "accepted"
                )
    return survey


def of_release(folder: Path, progress: Progress) -> ReportData:
    release = Release(folder)
    info = release.info

    def audio(segment: AnySegment) -> Audio:
        assert isinstance(segment, Utterance)
        return read_flac(release.audio_path(segment))

    survey = ReportData(f"{info.name} {info.version}", info.language, audio if info.content == "corpus" else None)
    survey.shares = [(split, split, figures.segments, figures.seconds) for split, figures in info.splits.items()]
    survey.notes = [f"Released {info.date}, split by {info.split_by}."]
    survey.notes += [f"Held out, {reason}: {count:,}." for reason, count in info.held_out.items()]
    survey.audit, lengths = info.audit, release.source_seconds() if info.content != "lexicon" else {}
    survey.is_release, survey.has_source_lengths = True, bool(lengths)
    for name, seconds in lengths.items():
        survey.timelines[name].seconds = seconds
    survey.scores = read_scores(folder, digest_of_test_split(folder))
    for segment in _counted(release, sum(figures.segments for figures in info.splits.values()), progress):
        assert isinstance(segment, Utterance)
        survey.add(segment, segment.split, True)
    return survey
