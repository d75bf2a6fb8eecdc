"""`export`: the table of formats."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from corpus_tools.export import htk, kaldi, manifests, timelines
from corpus_tools.export.tracks import ExportSource, Track, of_corpus, of_release
from corpus_tools.store.database import DATABASE, Store
from schemas.arguments import ExportFormat, StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.files import atomic_write
from schemas.outputs import DERIVED, require_new
from schemas.progress import SILENT, Progress

# Each writer takes what to export, a hidden folder to write in, and the final name of that, for paths in its files.
# It goes through the tracks once.
WRITERS: dict[ExportFormat, Callable[[ExportSource, Path, Path], None]] = {
    "kaldi": kaldi.write,
    "htk": htk.write,
    "lhotse": manifests.write_lhotse,
    "lhotse-cuts": manifests.write_lhotse_cuts,
    "nemo": manifests.write_nemo,
    "nemo-pnc": partial(manifests.write_nemo, cased=True),
    "hf": manifests.write_hugging_face,
    "whisper": manifests.write_whisper,
    "textgrid": timelines.write_textgrids,
    "eaf": timelines.write_eafs,
    "stm": timelines.write_nist,
}
WHISPER_SECONDS = 30
WHOLE_RECORDINGS = ("textgrid", "eaf", "stm", "lhotse-cuts")  # from a corpus, these keep each recording whole


@checked
def export(
    source: StrPath, kind: ExportFormat, target: StrPath, progress: Progress = SILENT, with_review: bool = False
) -> int:
    """Export a release, or a corpus's accepted segments, with WAV audio, and return the number of segments.

    `with_review` adds a corpus's doubts to the files for an editor, with a tier for their status.
    """
    source, target, count = Path(source), Path(target), 0
    if with_review and (kind not in ("textgrid", "eaf") or not (source / DATABASE).is_file()):
        raise UsageError("--with-review is for a corpus, as textgrid or eaf.")
    require_new(target, "an export")
    with ExitStack() as stack:
        is_corpus = (source / DATABASE).is_file()
        store = stack.enter_context(Store(source)) if is_corpus else None
        exported = of_corpus(store, kind in WHOLE_RECORDINGS, with_review) if store else of_release(source)

        def counted() -> Iterator[Track]:
            nonlocal count
            for track in exported.tracks():
                if kind == "whisper" and track.duration > WHISPER_SECONDS:
                    progress.say(f"{track.id} is left out, since Whisper hears only {WHISPER_SECONDS} s of a clip.")
                    continue
                count += len(track.segments)
                yield track

        progress.stage(f"Writing {kind}")
        folder = stack.enter_context(atomic_write(target))
        folder.mkdir()
        (folder / DERIVED).touch()
        WRITERS[kind](replace(exported, tracks=counted), folder, target.resolve())
        if not count:
            raise CorpusError(f"{source}: has no accepted segments to export.")
    return count
