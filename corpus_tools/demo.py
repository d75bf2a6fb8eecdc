"""The real pipeline on two short synthetic bulletins that ship with the package."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from baselines.evaluate import evaluate
from baselines.neural.options import TrainOptions
from baselines.neural.train import train
from corpus_tools.build.run import BuildOptions, build
from corpus_tools.query import segments
from corpus_tools.release.choose import ReleaseOptions
from corpus_tools.release.make import release
from corpus_tools.report.write import report
from corpus_tools.status import CorpusStatus, status
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError
from schemas.files import remove
from schemas.outputs import note_written, require_new, require_replaceable
from schemas.progress import SILENT, Progress
from schemas.records import Segment

BULLETINS = Path(__file__).with_name("bulletins")
LANGUAGES = ("tr", "pl")
SIGN = "DEMO.txt"  # in a folder that a demo made, and so may use again
SMALL_LSTM = TrainOptions("lstm", layers=2, units=96, epochs=30, batch_size=2, learning_rate=6e-3, augment=False)


@dataclass(frozen=True)
class Result:
    recordings: Path
    account: CorpusStatus
    unsaid: list[Segment]
    release: Path
    ler: float
    report: Path


class _StagesOnly(Progress):
    def __init__(self, shown: Progress) -> None:
        self.stage, self.advance = shown.stage, shown.advance  # type: ignore[method-assign]


def _run(lang: str, folder: Path, progress: Progress) -> Result:
    recordings, corpus, released, model = (folder / name for name in ("recordings", "corpus", "release", "lstm"))
    require_replaceable(recordings, released, model)
    for made in (released, model):
        remove(made)
    shutil.copytree(BULLETINS / lang, recordings, copy_function=shutil.copyfile, dirs_exist_ok=True)
    note_written(recordings)
    if problems := build(recordings, corpus, BuildOptions(lang, acoustic_model="builtin"), progress).problems:
        raise CorpusError(problems[0])
    release(corpus, released, ReleaseOptions(split="random"), progress)
    note_written(released)
    progress.stage("Training a small LSTM")
    train(released, model, SMALL_LSTM, progress=_StagesOnly(progress))
    note_written(model)
    unsaid = [segment for segment in segments(corpus, "rejected") if segment.cause == "not-said"]
    ler = evaluate(model, released).overall.ler
    note_written(model)
    report(corpus, folder / "report.html")
    return Result(recordings, status(corpus), unsaid, released, ler, folder / "report.html")


@checked
def run_demo(folder: StrPath, progress: Progress = SILENT) -> list[Result]:
    """Build, release, train, score and report, in each language. Nothing is downloaded."""
    folder = Path(folder)
    if not (folder / SIGN).exists():
        require_new(folder, "the demo")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(BULLETINS / SIGN, folder / SIGN)
    return [_run(lang, folder / lang, progress) for lang in LANGUAGES]


demo = run_demo  # its name in version 0.1
