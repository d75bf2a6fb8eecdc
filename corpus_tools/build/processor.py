"""The work on a recording that needs the networks. It runs in the build's process, a further one, or a cluster."""

import dataclasses
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from annotation.acoustics.encoding import EncodedRecording, encode
from annotation.acoustics.kinds import model_kind
from annotation.adaptation import AdaptationExample, unadapted, unpack_weights
from annotation.annotate import Annotator, load_annotator
from annotation.audio.arrays import Audio
from annotation.audio.media import read_flac
from annotation.networks.device import Mapper
from annotation.networks.hub import public_name
from annotation.opinion.recognise import Drafting, NamedRecogniser, SecondOpinion
from annotation.recognisers.catalogue import is_pinned, load_recogniser, weights_digest
from corpus_tools.build.decoding import DecodedAudio
from corpus_tools.build.jobs import Job
from corpus_tools.build.models import recogniser_of
from corpus_tools.build.recording import BuiltRecording, build_recording
from corpus_tools.build.sampling import SampledRecording, examples_in
from corpus_tools.build.workers import Workers
from corpus_tools.store.database import Store
from corpus_tools.store.facts import PRONUNCIATIONS, Settings
from corpus_tools.store.recordings import audio_path
from schemas.adaptation import StoredAdaptation
from schemas.clock import Span
from schemas.progress import SILENT, Progress
from schemas.records import Segment

RECOGNITION_SHARE, ENCODING_SHARE = 0.8, 0.8  # of a recording's time, and of the rest


class WorkerSetup(NamedTuple):
    """All that a worker needs of the store."""

    corpus: Path
    settings: Settings
    pronunciations: dict[str, list[str]]
    adapted: StoredAdaptation | None
    device: str | None
    token: str  # new for each build, so that a worker keeps no model, or failure, from the last

    def load(self) -> Annotator:
        language = self.settings.language(self.pronunciations)
        return load_annotator(language, self.settings.acoustic_model, self.adapted, self.device)


def setup_of(store: Store, device: str | None) -> WorkerSetup:
    adapted = store.adaptations.get(model_kind(store.settings.acoustic_model))
    return WorkerSetup(
        store.folder.absolute(), store.settings, store.facts[PRONUNCIATIONS], adapted, device, uuid.uuid4().hex
    )


class RecordingProcessor:
    """The models of a build. Several threads may each encode or build a recording with them."""

    def __init__(self, setup: WorkerSetup, workers: Workers, progress: Progress = SILENT) -> None:
        self.setup, self.workers, self.progress = setup, workers, progress
        self.annotator = dataclasses.replace(setup.load(), each=workers.each)
        self.held: dict[str, EncodedRecording] = {}
        self._lock = threading.Lock()
        self._loading: Future[NamedRecogniser] | None = None

    def _load_recogniser(self, source: str) -> NamedRecogniser:
        recogniser = load_recogniser(source, self.annotator.language, self.annotator.model.device)
        return NamedRecogniser(recogniser, public_name(source), is_pinned(weights_digest(source)))

    def _recogniser(self, job: Job) -> Future[NamedRecogniser] | None:
        """Start loading the recogniser, beside the other work, when the first job comes that will need it."""
        source = recogniser_of(self.setup.settings)
        if not source or not job.recording.recognisers:
            return None
        with self._lock:
            if self._loading is None:
                self._loading = ThreadPoolExecutor(1).submit(self._load_recogniser, source)
            return self._loading

    def use(self, adapted: StoredAdaptation | None) -> None:
        self.setup = self.setup._replace(adapted=adapted)
        self.annotator = dataclasses.replace(self.annotator, adapted=unpack_weights(adapted, self.annotator.model))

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

    def _audio(self, decoded: DecodedAudio) -> Audio:
        return read_flac(audio_path(self.setup.corpus, decoded.recording))

    def _encode(self, decoded: DecodedAudio, within: Span | None = None, share: float = 0) -> EncodedRecording:
        """Encode a recording, and advance the progress by `share` in doing so."""
        model, everywhere = self.annotator.model, decoded.recording.imported
        return encode(self._audio(decoded), decoded.speech, model, self._counting(share), everywhere, within)

    def examples(
        self, candidate: SampledRecording, decoded: DecodedAudio, window: Span, keep_encoded: bool
    ) -> list[AdaptationExample]:
        """Return a window's adaptation examples. With `keep_encoded`, all the audio is encoded for later too."""
        if keep_encoded:
            self._recogniser(candidate.job)
        with self.workers.turn():
            encoded = self._encode(decoded, None if keep_encoded else window)
            if keep_encoded:
                self.held[decoded.recording.name] = encoded
            base = dataclasses.replace(self.annotator, adapted=unadapted(self.annotator.model))
            return examples_in(candidate, encoded.part(window), window.start, base)

    def build(self, job: Job, decoded: DecodedAudio, pinned: Sequence[Segment]) -> BuiltRecording:
        settings, loading, opinion = self.setup.settings, self._recogniser(job), None
        asking = RECOGNITION_SHARE * bool(loading)
        with self.workers.turn():
            held = self.held.pop(job.source.name, None)
            encoding = 0 if held else ENCODING_SHARE * (1 - asking)
            encoded = held or self._encode(decoded, share=encoding)
            if loading:
                drafting: Drafting = "accept" if settings.accept_drafts else "review" if settings.draft else "suggest"
                opinion = SecondOpinion(loading.result(), self._audio(decoded), drafting, self._counting(asking))
            result = build_recording(
                dataclasses.replace(job, recording=decoded.recording), encoded, self.annotator, pinned, opinion
            )
        self.progress.advance(1 - encoding - asking * (not result.recording.problem))
        return result
