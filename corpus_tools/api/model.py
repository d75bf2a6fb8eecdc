"""A trained baseline recogniser, for use from Python."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schemas.arguments import DeviceName, StrPath, checked_value, record_of
from schemas.progress import SILENT, Progress

if TYPE_CHECKING:
    from baselines.evaluate import Evaluation
    from baselines.transcribe import RecognisedSegment


@dataclass(frozen=True)
class Model:
    """A folder that `Release.train` or `corpus train` has made.

    To be evaluated, it may also be a Whisper or Parakeet model, by name or folder, or a file of hypotheses.
    """

    folder: StrPath

    def __fspath__(self) -> str:
        return str(checked_value("folder", self.folder, Path))

    def evaluate(self, release: StrPath, progress: Progress = SILENT, **options: Any) -> "Evaluation":
        """Score the model on a release. `options` are those of `EvalOptions`."""
        from baselines.evaluate import EvalOptions, evaluate

        return evaluate(self, release, record_of(EvalOptions, options), progress)

    def transcribe(
        self,
        media: StrPath,
        lm: Path | None = None,
        rescore: Path | None = None,
        device: DeviceName | None = None,
        words: bool = False,
    ) -> list["RecognisedSegment"]:
        """Recognise a media file. A network gives its labels, unless it has an `lm` or is asked for `words`."""
        from baselines.transcribe import transcriber

        return list(transcriber(self, lm, rescore, device, words)(media))
