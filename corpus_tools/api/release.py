"""A release, and all that can be done with one, for use from Python."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from annotation.networks.memory import keep_freed_memory
from corpus_tools.api.model import Model
from corpus_tools.build.cluster import trials_on
from corpus_tools.release import changes, verify
from schemas import release
from schemas.arguments import Count, DeviceName, ExportFormat, StrPath, checked, record_of
from schemas.progress import SILENT, Progress

if TYPE_CHECKING:
    from baselines.grid import SweepRow
    from corpus_tools.stats import GroupStats


class SegmentFolder(os.PathLike[str]):
    """What a corpus and a release can both do."""

    def export(
        self, kind: ExportFormat, target: StrPath, progress: Progress = SILENT, with_review: bool = False
    ) -> int:
        """Write the accepted segments in another toolkit's format, and return their number."""
        from corpus_tools.export.run import export

        return export(self, kind, target, progress, with_review)

    def stats(self, by: Sequence[str] = (), vocabulary: StrPath | None = None) -> list["GroupStats"]:
        """Return the figures of the accepted speech: by split, in all, and by each field in `by`."""
        from corpus_tools.stats import stats

        return stats(self, by, vocabulary)

    def report(self, output: StrPath, with_audio: bool = True, progress: Progress = SILENT) -> None:
        """Write a report to look at, as one HTML file."""
        from corpus_tools.report.write import report

        report(self, output, with_audio, progress)


class Release(release.Release, SegmentFolder):
    """A folder that `Corpus.release` or `corpus release` has made. Iterating over it yields its segments."""

    verify = verify.verify
    diff = changes.diff

    def restore(
        self, media: StrPath, target: StrPath, progress: Progress = SILENT, skip_missing: bool = False
    ) -> "Release":
        """Put the audio back into a release that has none, from your own copies, and return the new release."""
        from corpus_tools.release.restore import restore

        restore(self, media, target, progress, skip_missing)
        return Release(target)

    @checked
    def train(
        self, output: StrPath, device: DeviceName | None = None, progress: Progress = SILENT, **options: Any
    ) -> Model:
        """Train a recogniser. `options` are those of `TrainOptions`, or with model="hmm" those of `HmmOptions`."""
        from baselines.hmm.model import HmmOptions
        from baselines.hmm.train import train_hmm
        from baselines.neural.options import TrainOptions
        from baselines.neural.train import train

        keep_freed_memory()
        if options.get("model") == "hmm":
            train_hmm(self, output, record_of(HmmOptions, options), progress)
        else:
            train(self, output, record_of(TrainOptions, options), device, progress)
        return Model(output)

    @checked
    def sweep(
        self,
        output: StrPath,
        grid: Mapping[str, Sequence[Any]] | None = None,
        preset: Literal["layers", "units"] | None = None,
        seeds: Count = 1,
        jobs: Count = 1,
        scheduler: str | None = None,
        device: DeviceName | None = None,
        progress: Progress = SILENT,
        **options: Any,
    ) -> list["SweepRow"]:
        """Train and score a network for each combination in `grid`. `options` are those of `TrainOptions`."""
        from baselines import sweep
        from baselines.neural.options import TrainOptions

        base = record_of(TrainOptions, options)
        models = {"model": grid["model"]} if grid and "model" in grid else {}
        grid = {**models, **(sweep.preset(preset, None if models else base.model) if preset else {}), **(grid or {})}
        with trials_on(jobs, scheduler, progress) as pool:
            return sweep.sweep(self, output, base, grid, seeds, pool, device, progress)
