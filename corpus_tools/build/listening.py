"""The work on a recording that needs the networks. It runs in the build's own process, or on a cluster's worker."""

import dataclasses
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from annotation.acoustics.encoding import Hearing, hear
from annotation.acoustics.kinds import model_kind
from annotation.acoustics.model import load_model
from annotation.adaptation import Lesson, unadapted
from annotation.annotate import Listener
from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac
from annotation.networks.device import Mapper, choose_device
from annotation.opinion.recognise import Consultant, Drafting, SecondOpinion
from annotation.recognisers.catalogue import is_pinned, load_recogniser, weights_digest
from corpus_tools.build.intake import Intake
from corpus_tools.build.jobs import Job
from corpus_tools.build.models import public_name, recogniser_of
from corpus_tools.build.profiles import Candidate, Packed, lessons_in, stored_profile, unpacked
from corpus_tools.build.recording import Result, build_recording
from corpus_tools.build.workers import Workers
from corpus_tools.query import pronunciations
from corpus_tools.store import Settings, Store, audio_path
from g2p.language import get_language
from schemas.clock import Span
from schemas.progress import SILENT, Progress
from schemas.records import Segment

RECOGNITION_SHARE, ENCODING_SHARE = 0.8, 0.8  # of a recording's time, and of the rest


class Setup(NamedTuple):
    """All that a worker needs of the store."""

    corpus: Path
    settings: Settings
    pronunciations: dict[str, list[str]]
    profile: Packed | None
    device: str | None
    token: str  # new for each build, so that a worker keeps no model, or failure, from the last


def setup_of(store: Store, device: str | None) -> Setup:
    profile = stored_profile(store, model_kind(store.settings.acoustic_model))
    return Setup(store.folder.absolute(), store.settings, pronunciations(store), profile, device, uuid.uuid4().hex)


def listener_of(setup: Setup) -> Listener:
    model = load_model(setup.settings.acoustic_model, choose_device(setup.device))
    language = get_language(setup.settings.lang).with_lexicon(setup.settings.lexicon | setup.pronunciations)
    return Listener(language, model, unpacked(setup.profile, model))


class Listening:
    def __init__(self, setup: Setup, workers: Workers, progress: Progress = SILENT) -> None:
        self.setup, self.workers, self.progress = setup, workers, progress
        self.listener = dataclasses.replace(listener_of(setup), each=workers.each)
        self.held: dict[str, Hearing] = {}
        self._lock = threading.Lock()
        self._loading: Future[Consultant] | None = None

    def _load_consultant(self, source: str) -> Consultant:
        recogniser = load_recogniser(source, self.listener.language, self.listener.model.device)
        return Consultant(recogniser, public_name(source), is_pinned(weights_digest(source)))

    def _consultant(self, job: Job) -> Future[Consultant] | None:
        """Start loading the recogniser, beside the other work, when the first job comes that will need it."""
        source = recogniser_of(self.setup.settings)
        if not source or not job.recording.recognisers:
            return None
        with self._lock:
            if self._loading is None:
                self._loading = ThreadPoolExecutor(1).submit(self._load_consultant, source)
            return self._loading

    def use(self, profile: Packed | None) -> None:
        self.listener = dataclasses.replace(self.listener, profile=unpacked(profile, self.listener.model))

    def _counting(self, share: float) -> Mapper:
        """Return a map over the workers, whose items together advance the progress by `share`."""

        def each(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
            def counted(item: Any) -> Any:
                result = work(item)
                self.progress.advance(share / len(listed))
                return result

            if not (listed := list(items)):
                self.progress.advance(share)
            return self.workers.each(counted, listed)

        return each

    def _audio(self, intake: Intake) -> Audio:
        return read_flac(audio_path(self.setup.corpus, intake.recording))

    def _hear(self, intake: Intake, within: Span | None = None, share: float = 0) -> Hearing:
        """`share` is the progress that it amounts to."""
        model, everywhere = self.listener.model, intake.recording.imported
        return hear(self._audio(intake), intake.speech, model, self._counting(share), everywhere, within)

    def lessons(self, candidate: Candidate, intake: Intake, window: Span, holds: bool) -> list[Lesson]:
        """If it `holds`, all of the recording is encoded and kept for its turn. The lessons are the same."""
        if holds:
            self._consultant(candidate.job)
        with self.workers.turn():
            hearing = self._hear(intake, None if holds else window)
            if holds:
                self.held[intake.recording.name] = hearing
            base = dataclasses.replace(self.listener, profile=unadapted(self.listener.model))
            return lessons_in(candidate, hearing.part(window), window.start, base)

    def build(self, job: Job, intake: Intake, kept: Sequence[Segment]) -> Result:
        settings, loading, opinion = self.setup.settings, self._consultant(job), None
        asking = RECOGNITION_SHARE * bool(loading)
        with self.workers.turn():
            held = self.held.pop(job.source.name, None)
            encoding = 0 if held else ENCODING_SHARE * (1 - asking)
            hearing = held or self._hear(intake, share=encoding)
            if loading:
                drafting: Drafting = "accept" if settings.accept_drafts else "review" if settings.draft else "suggest"
                opinion = SecondOpinion(loading.result(), self._audio(intake), drafting, self._counting(asking))
            result = build_recording(
                dataclasses.replace(job, recording=intake.recording), hearing, self.listener, kept, opinion
            )
        self.progress.advance(1 - encoding - asking * (not result.recording.problem))
        return result
