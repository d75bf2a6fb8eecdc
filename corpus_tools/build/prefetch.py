"""Decoding that runs a few recordings ahead of the networks, and starts while torch is still loading."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from annotation.audio.media import media_seconds
from corpus_tools.build.decoding import DecodedAudio, decode_recording
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Workers
from corpus_tools.store.recordings import audio_path
from schemas.errors import CorpusError
from schemas.files import atomic_write
from schemas.progress import Progress

PROBED = 40  # files whose length is looked up; that of the others is estimated from their size


def _total_seconds(files: Sequence[Path]) -> float:
    return sum(map(media_seconds, files))


class Prefetcher:
    """A decoder of recordings that keeps a few ahead of the networks."""

    def __init__(self, workers: Workers, corpus: Path, vad: str, tags: Sequence[str], progress: Progress) -> None:
        self.workers, self.corpus, self.settings, self.progress = workers, corpus.absolute(), (vad, tags), progress
        self.begun: dict[str, Future[DecodedAudio]] = {}

    def _decode(self, job: Job) -> DecodedAudio:
        media = self.workers.as_seen(job.source.media)
        decoded = self.workers.isolated(media, decode_recording, media, job.recording, self.corpus, *self.settings)
        for remark in decoded.remarks:
            self.progress.say(remark)
        if decoded.flac:
            with atomic_write(audio_path(self.corpus, decoded.recording)) as draft, draft.open("wb") as file:
                file.write(decoded.flac)
                file.flush()
                os.fsync(file.fileno())
        return decoded._replace(flac=b"")

    def begin(self, job: Job) -> Future[DecodedAudio]:
        if job.source.name not in self.begun:
            self.begun[job.source.name] = self.workers.decoders.submit(self._decode, job)
        return self.begun[job.source.name]

    def decoded(self, job: Job) -> DecodedAudio:
        return self.begin(job).result()

    def forget(self, job: Job) -> None:
        self.begun.pop(job.source.name, None)

    def ahead_of(self, jobs: Sequence[Job]) -> Iterator[Job]:
        for at, job in enumerate(jobs):
            for later in jobs[at : at + self.workers.width() + 1]:
                self.begin(later)
            yield job

    def seconds(self, jobs: Sequence[Job]) -> Future[float]:
        """Return about how long these recordings are, without decoding them."""

        def estimate() -> float:
            probed = jobs[:: -(-len(jobs) // PROBED)]
            files = [self.workers.as_seen(job.source.media) for job in probed]
            share = sum(job.recording.size for job in probed) / max(sum(job.recording.size for job in jobs), 1)
            with contextlib.suppress(CorpusError):  # the file at fault is reported in its turn
                return self.workers.isolated(files[0], _total_seconds, files) / (share or 1)
            return 0.0

        return self.workers.decoders.submit(estimate if jobs else float)
