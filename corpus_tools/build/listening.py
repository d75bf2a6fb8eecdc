"""The work on a recording that needs the networks. It runs in the build's own process, or on a cluster's worker."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from annotation.acoustics.device import choose_device
from annotation.acoustics.hearing import Hearing, hear
from annotation.acoustics.kinds import model_kind
from annotation.acoustics.media import read_flac
from annotation.acoustics.model import load_model
from annotation.adapt import Lesson, unadapted
from annotation.annotate import Listener
from annotation.draft import Drafter
from corpus_tools.build.intake import Intake
from corpus_tools.build.jobs import Job
from corpus_tools.build.profiles import Candidate, Packed, lessons_in, stored_profile, unpacked
from corpus_tools.build.recording import Drafting, Result, build_recording
from corpus_tools.build.workers import Workers
from corpus_tools.query import pronunciations
from corpus_tools.store import Settings, Store, audio_path
from g2p.language import get_language
from schemas.clock import Span
from schemas.progress import SILENT, Progress
from schemas.records import Segment

ENCODING_SHARE = 0.8  # of a recording's time


class Setup(NamedTuple):
    """All that a worker needs of the store."""

    corpus: Path
    settings: Settings
    pronunciations: dict[str, list[str]]
    profile: Packed | None
    device: str | None


def setup_of(store: Store, device: str | None) -> Setup:
    profile = stored_profile(store, model_kind(store.settings.acoustic_model))
    return Setup(store.folder.absolute(), store.settings, pronunciations(store), profile, device)


def listener_of(setup: Setup) -> Listener:
    model = load_model(setup.settings.acoustic_model, choose_device(setup.device))
    language = get_language(setup.settings.lang).with_lexicon(setup.settings.lexicon | setup.pronunciations)
    return Listener(language, model, unpacked(setup.profile, model))


class Listening:
    def __init__(self, setup: Setup, workers: Workers, progress: Progress = SILENT) -> None:
        self.setup, self.workers, self.progress = setup, workers, progress
        self.listener = dataclasses.replace(listener_of(setup), each=workers.each)
        self.held: dict[str, Hearing] = {}
        draft, language = setup.settings.draft, self.listener.language
        self.drafter = Drafter(draft, language.tags[0], self.listener.model.device, workers.jobs) if draft else None

    def use(self, profile: Packed | None) -> None:
        self.listener = dataclasses.replace(self.listener, profile=unpacked(profile, self.listener.model))

    def _hear(self, intake: Intake, within: Span | None = None, share: float = 0) -> Hearing:
        """`share` is the progress that it amounts to."""

        def each(work: Callable[[Span], None], spans: Iterable[Span]) -> Iterator[None]:
            def counted(chunk: Span) -> None:
                work(chunk)
                self.progress.advance(share / len(chunks))

            return self.workers.each(counted, chunks := list(spans))

        audio = read_flac(audio_path(self.setup.corpus, intake.recording))
        return hear(audio, intake.speech, self.listener.model, each, intake.recording.imported, within)

    def lessons(self, candidate: Candidate, intake: Intake, window: Span, holds: bool) -> list[Lesson]:
        """If it `holds`, all of the recording is encoded and kept for its turn. The lessons are the same."""
        with self.workers.turn():
            hearing = self._hear(intake, None if holds else window)
            if holds:
                self.held[intake.recording.name] = hearing
            base = dataclasses.replace(self.listener, profile=unadapted(self.listener.model))
            return lessons_in(candidate, hearing.part(window), window.start, base)

    def build(self, job: Job, intake: Intake, kept: Sequence[Segment]) -> Result:
        with self.workers.turn():
            held, drafting = self.held.pop(job.source.name, None), None
            hearing = held or self._hear(intake, share=ENCODING_SHARE)
            if self.drafter:
                audio = read_flac(audio_path(self.setup.corpus, intake.recording))
                drafting = Drafting(self.drafter, self.setup.settings.accept_drafts, audio)
            result = build_recording(
                dataclasses.replace(job, recording=intake.recording), hearing, self.listener, kept, drafting
            )
        self.progress.advance(1 if held else 1 - ENCODING_SHARE)
        return result
