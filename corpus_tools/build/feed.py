"""Decoding that runs a few recordings ahead of the networks, and starts while torch is still loading."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

from annotation.acoustics.media import media_seconds
from corpus_tools.build.intake import Intake, take_in
from corpus_tools.build.jobs import Job
from corpus_tools.build.workers import Workers

PROBED = 40  # files whose length is looked up; that of the others is estimated from their size


class Feed:
    def __init__(self, workers: Workers, corpus: Path, vad: str, tags: Sequence[str]) -> None:
        self.workers, self.settings = workers, (corpus, vad, tags)
        self.begun: dict[str, Future[Intake]] = {}

    def begin(self, job: Job) -> Future[Intake]:
        name, media = job.source.name, job.source.media
        if name not in self.begun:
            arguments = (media, job.recording.sha256 or None, *self.settings)
            self.begun[name] = self.workers.intakes.submit(lambda: self.workers.isolated(media, take_in, *arguments))
        return self.begun[name]

    def intake(self, job: Job) -> Intake:
        return self.begin(job).result()

    def forget(self, job: Job) -> None:
        self.begun.pop(job.source.name, None)

    def ahead_of(self, jobs: Sequence[Job]) -> Iterator[Job]:
        for at, job in enumerate(jobs):
            for later in jobs[at : at + self.workers.width + 1]:
                self.begin(later)
            yield job

    def seconds(self, jobs: Sequence[Job]) -> float:
        """About how long these recordings are, without decoding them."""
        probed = jobs[:: -(-len(jobs) // PROBED)]
        size = sum(job.recording.size for job in probed)
        return (
            sum(media_seconds(job.source.media) for job in probed)
            * sum(job.recording.size for job in jobs)
            / max(size, 1)
        )
