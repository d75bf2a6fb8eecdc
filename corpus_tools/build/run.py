"""`build` and `import_utterances`: the functions behind the two commands that add recordings to a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from corpus_tools.build.feed import Feed
from corpus_tools.build.jobs import plan_jobs
from corpus_tools.build.manifests import read_utterances
from corpus_tools.build.sources import Source, find_sources
from corpus_tools.build.workers import Workers
from corpus_tools.metadata import add_metadata, with_info_json
from corpus_tools.store import DATABASE, Settings, Store
from g2p.language import get_language
from g2p.lexicon.formats import read_lexicon, variants_by_word
from g2p.other import epitran_code
from schemas.errors import CorpusError, UsageError
from schemas.files import remove
from schemas.progress import SILENT, Progress

PathLike = str | Path


@dataclass(frozen=True)
class Options:
    """None keeps what the corpus was last built with, or else takes the default."""

    lang: str | None = None
    lexicon: PathLike | None = None  # its entries are added to those that the corpus has, word by word
    acoustic_model: str | None = None  # `builtin`, a folder, or a name on the hub
    vad: str | None = None
    draft: str | None = None  # a Whisper model, `auto`, or `off`
    accept_drafts: bool | None = None
    metadata: PathLike | None = None
    readapt: bool = False
    jobs: int | None = None
    device: str | None = None


@dataclass(frozen=True)
class Outcome:
    built: int
    unchanged: int
    problems: list[str]  # one line for each input that could not be used


def _settings(corpus: Path, options: Options) -> Settings:
    old = None
    if (corpus / DATABASE).is_file():
        with Store(corpus) as store:
            old = (
                store.fact("settings", Settings)
                if store.db.execute("SELECT 1 FROM segments").fetchone() or not options.lang
                else None
            )
    if not (options.lang or old):
        raise UsageError("A new corpus needs --lang, such as tr or pl.")
    language = get_language(options.lang or (old.lang if old else ""))
    if old and language.tags != get_language(old.lang).tags:
        raise UsageError(f"{corpus}: this corpus is in {old.lang}, not {options.lang}. Give another folder with -o.")
    old = old or Settings(language.code)
    lexicon = old.lexicon | (variants_by_word(read_lexicon(Path(options.lexicon), language)) if options.lexicon else {})
    if not (language.phones or lexicon or epitran_code(language.code)):
        raise UsageError(
            f"--lang {language.code}: neither we nor epitran can pronounce it. Give a --lexicon in IPA or X-SAMPA."
        )
    model = options.acoustic_model or old.acoustic_model
    accept = old.accept_drafts if options.accept_drafts is None else options.accept_drafts
    draft = (
        None if options.draft == "off" else options.draft or old.draft or ("auto" if options.accept_drafts else None)
    )
    model = str(Path(model).resolve()) if model and model != "builtin" and Path(model).is_dir() else model
    return replace(
        old,
        acoustic_model=model,
        vad=options.vad or old.vad,
        draft=draft,
        accept_drafts=accept and bool(draft),
        lexicon=lexicon,
    )


def _run(
    sources: Sequence[Source],
    corpus: Path,
    settings: Settings,
    options: Options,
    problems: list[str],
    progress: Progress,
) -> Outcome:
    with Store(corpus, create=True) as store, store.locked(progress.stage), Workers(options.jobs) as workers:
        for leftover in (corpus / "audio").glob(".*.unfinished"):
            remove(leftover)
        previous = store.fact("settings", Settings)
        store.set_fact("settings", settings)
        with store.transaction():
            jobs = list(plan_jobs(store, sources, options.readapt, problems))
        for problem in problems:
            progress.say(problem)
        built = 0
        if jobs:
            progress.stage("Loading the acoustic model")
            feed = Feed(workers, corpus, settings.vad, get_language(settings.lang).tags)
            next(feed.ahead_of(jobs))
            from annotation.acoustics.device import one_thread_each
            from corpus_tools.build.engine import Engine

            with one_thread_each():
                try:
                    engine = Engine(store, feed, options.device, progress)
                except CorpusError:
                    store.set_fact("settings", previous or settings)  # a model that cannot be had is not remembered
                    raise
                engine.fit_profile(jobs, options.readapt)
                for fault in engine.run(jobs):
                    built += not fault
                    if fault:
                        problems.append(fault)
                        progress.say(fault)
        if options.metadata:
            add_metadata(store, Path(options.metadata))
    return Outcome(built, max(0, len(sources) - built - len(problems)), problems)


def _paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [Path(path) for path in given]


def build(
    inputs: PathLike | Iterable[PathLike], corpus: PathLike, options: Options, progress: Progress = SILENT
) -> Outcome:
    """Add recordings with transcripts to a corpus, which is made if need be. Only what is new is done."""
    settings = _settings(Path(corpus), options)
    sources = [with_info_json(source) for source in find_sources(_paths(inputs), get_language(settings.lang).tags)]
    return _run(sources, Path(corpus), settings, options, [], progress)


def import_utterances(
    sources: PathLike | Iterable[PathLike], corpus: PathLike, options: Options, progress: Progress = SILENT
) -> Outcome:
    """Add utterances that are already cut and transcribed. Their text is trusted, and aligned."""
    settings, problems = _settings(Path(corpus), options), list[str]()
    found = read_utterances(_paths(sources), settings.lang, problems)
    return _run(found, Path(corpus), settings, options, problems, progress)
