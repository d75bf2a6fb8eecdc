"""`build` and `import_utterances`: the functions behind the two commands that add recordings to a corpus."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from annotation.acoustics.kinds import BUILTIN
from annotation.networks.hub import PINS
from annotation.recognisers.catalogue import NO_RECOGNISER
from corpus_tools.build.cluster import connected
from corpus_tools.build.jobs import Job, plan_jobs
from corpus_tools.build.language_check import in_language
from corpus_tools.build.models import announce_time, fetch_encoder, fetch_recogniser, recogniser_of
from corpus_tools.build.prefetch import Prefetcher
from corpus_tools.build.remote import Cluster
from corpus_tools.build.workers import Workers
from corpus_tools.inputs.manifests import read_utterances
from corpus_tools.inputs.metadata import add_metadata, with_info_json
from corpus_tools.inputs.sources import Source, find_sources
from corpus_tools.store.database import DATABASE, Store
from corpus_tools.store.facts import SETTINGS, Settings
from g2p.abbreviations import read_abbreviations
from g2p.language import get_language
from g2p.lexicon.formats import read_lexicon, variants_by_word
from g2p.other import require_pronunciations
from schemas.arguments import Count, DeviceName, NameOrFolder, Natural, StrPath, Vad, as_paths, checked
from schemas.errors import ModelError, UsageError
from schemas.files import remove
from schemas.outputs import require_place
from schemas.progress import SILENT, Progress
from schemas.text import text_encoding


@dataclass(frozen=True)
class BuildOptions:
    """The settings of a build or import. None keeps what the corpus was last built with, or takes the default."""

    lang: str | None = None
    lexicon: StrPath | None = None  # its entries are added to those that the corpus has, word by word
    acoustic_model: NameOrFolder | None = None  # `builtin`, a folder, or a name on the hub
    vad: Vad | None = None  # the speech detector
    draft: NameOrFolder | None = None  # `auto` or `off`; the name of a model is also the `recogniser`
    accept_drafts: bool | None = None
    metadata: StrPath | None = None  # a table of fields for recordings or speakers
    readapt: bool = False  # adapt to the corpus afresh, and build these recordings again
    audio_track: Natural | None = None  # from 1, or 0 to choose by language; each recording keeps this and its channel
    channel: str | int | None = None  # left, right, centre, a number from 1, or `auto`
    jobs: Count | None = None
    scheduler: str | None = None  # the address of a Dask cluster
    device: DeviceName | None = None
    recogniser: NameOrFolder | None = None  # a name on the hub, a folder, `none`, or `auto` for the language's default
    allow_shorter: bool = False  # let a changed file replace its recording even if it has less audio
    service: str | int | None = None  # of a multiplex: its number, its name, or `auto`; each recording keeps it
    abbreviations: StrPath | None = None  # a table of short forms and their readings, added to those of the corpus
    encoding: str | None = None  # of text files that are not Unicode, such as `cp1250`; `auto` tells it from the text


Options = BuildOptions  # its name in version 0.1


@dataclass(frozen=True)
class BuildOutcome:
    built: int
    unchanged: int
    problems: list[str]  # one line for each input that could not be used


def _model(name: str | None) -> str | None:
    """Return a model as it is stored: a keyword in lower case, the absolute path of a folder, or a name on the hub."""
    if not name or name.lower() == "auto":
        return None
    if name.lower() in (BUILTIN, NO_RECOGNISER):
        return name.lower()
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def _settings(corpus: Path, options: BuildOptions) -> Settings:
    old = None
    require_place(corpus / DATABASE)
    if options.metadata and not Path(options.metadata).is_file():
        raise UsageError(f"{options.metadata}: no such file.")
    if (corpus / DATABASE).is_file():
        with Store(corpus) as store:
            old = None if options.lang and store.segments.is_empty() else store.facts.find(SETTINGS)
    if not (options.lang or old):
        raise UsageError("A new corpus needs --lang, such as tr or pl.")
    language = get_language(options.lang or (old.lang if old else ""))
    if old and language.tags != get_language(old.lang).tags:
        raise UsageError(f"{corpus}: this corpus is in {old.lang}, not {options.lang}. Give another folder with -o.")
    old = old or Settings(language.code)
    encoding = UNSET if options.encoding == "auto" else options.encoding or old.encoding
    with text_encoding(encoding or None):
        entries = read_lexicon(Path(options.lexicon), language) if options.lexicon else []
        short_forms = read_abbreviations(Path(options.abbreviations), language) if options.abbreviations else {}
    lexicon = old.lexicon | variants_by_word(entries)
    if not lexicon:
        require_pronunciations(language)
    accept = old.accept_drafts if options.accept_drafts is None else options.accept_drafts
    is_drafted = options.draft != "off" and bool(options.draft or old.draft or options.accept_drafts)
    named = (options.draft if options.draft not in ("auto", "off") else None, old.recogniser, old.draft)
    recogniser = options.recogniser or next(filter(None, named), None)
    settings = replace(
        old,
        acoustic_model=_model(options.acoustic_model or old.acoustic_model),
        recogniser=_model(recogniser),
        vad=options.vad or old.vad,
        draft="auto" if is_drafted else None,
        accept_drafts=accept and is_drafted,
        lexicon=lexicon,
        abbreviations=(old.abbreviations or {}) | short_forms or UNSET,
        encoding=encoding,
    )
    if is_drafted and not recogniser_of(settings):
        raise UsageError("--draft needs a recogniser. Name one with --recogniser, or pass --draft off.")
    return settings


def _choice(options: BuildOptions) -> dict[str, Any]:
    channel = str(options.channel or "").lower().replace("center", "centre")
    if not re.fullmatch(r"left|right|centre|auto|[1-9][0-9]?|", channel):
        raise UsageError(f"--channel {options.channel}: give left, right, centre, a number from 1, or auto.")
    given = {"track": options.audio_track, "channel": "" if channel == "auto" else channel or None}
    given["service"] = "" if options.service == "auto" else str(options.service or "") or None
    return {name: value for name, value in given.items() if value is not None}


@contextmanager
def _workers(options: BuildOptions, progress: Progress) -> Iterator[Workers]:
    with ExitStack() as stack:
        if options.scheduler:
            yield stack.enter_context(Cluster(stack.enter_context(connected(options.scheduler, progress))))
        else:
            yield stack.enter_context(Workers(options.jobs))


def _build_jobs(
    jobs: Sequence[Job], store: Store, workers: Workers, options: BuildOptions, progress: Progress
) -> Iterator[str | None]:
    """Load the models, adapt, build the jobs, and yield the problem of each or None."""
    progress.stage("Loading the acoustic model")
    prefetcher = Prefetcher(workers, store.folder, store.settings.vad, get_language(store.settings.lang).tags, progress)
    with workers.turn():
        seconds = prefetcher.seconds([job for job in jobs if job.packed])
        next(prefetcher.ahead_of(jobs))
        fetch_encoder(store.settings, progress)
        if (asked := [job for job in jobs if job.recording.recognisers]) and (source := recogniser_of(store.settings)):
            with workers.turn(False):
                length = prefetcher.seconds(asked) if store.settings.draft else seconds
                announce_time(source, length.result(), workers.cores(), progress)
            fetch_recogniser(source, store.settings.lang, progress)
        from annotation.networks.device import one_thread_each
        from corpus_tools.build.engine import Engine
        from corpus_tools.build.processes import process_count

        processes = 1 if options.scheduler else process_count(workers.jobs, jobs, prefetcher, options.device)
        engine = Engine(store, prefetcher, processes, options.device, options.allow_shorter, progress)
    with one_thread_each():
        engine.adapt_model(jobs, seconds, options.readapt)
        yield from engine.run(jobs)


def _run(
    sources: Sequence[Source], corpus: Path, options: BuildOptions, problems: list[str], progress: Progress
) -> BuildOutcome:
    choice, built, bad_rows = _choice(options), 0, len(problems)
    with _workers(options, progress) as workers, Store(corpus, create=True) as store, store.locked(progress.stage):
        for leftover in (corpus / "audio").glob(".*.unfinished"):
            remove(leftover)
        previous = store.facts.find(SETTINGS)
        store.facts[SETTINGS] = settings = _settings(corpus, options)  # the build that it waited for had its own
        try:
            is_import = any(source.utterances for source in sources)
            if not is_import and (source := recogniser_of(settings)) and source not in PINS:
                fetch_recogniser(source, settings.lang, progress)  # a recording's key needs its weights
            jobs = list(plan_jobs(store, sources, workers, options.readapt, choice, problems, progress))
            jobs = in_language(
                jobs, settings.lang, problems, any(r.key and not r.problem for r in store.recordings.all().values())
            )
            unchanged = max(0, len(sources) - len(jobs) - len(problems) + bad_rows)
            for problem in problems:
                progress.say(problem)
            for fault in _build_jobs(jobs, store, workers, options, progress) if jobs else ():
                built += not fault
                if fault:
                    problems.append(fault)
                    progress.say(fault)
        except (ModelError, UsageError):
            store.facts[SETTINGS] = previous or settings
            raise
        store.recordings.drop_unused_audio()  # only now, since a later job may have what an earlier one replaced
        if options.metadata:
            add_metadata(store, Path(options.metadata))
    return BuildOutcome(built, unchanged, problems)


@checked
def build(
    inputs: StrPath | Iterable[StrPath], corpus: StrPath, options: BuildOptions, progress: Progress = SILENT
) -> BuildOutcome:
    """Add recordings with transcripts to a corpus, which is made if need be. Only what is new is done."""
    settings = _settings(Path(corpus), options)
    found = find_sources(as_paths(inputs), get_language(settings.lang).tags, Path(corpus))
    sources = [with_info_json(source) for source in found]
    with text_encoding(settings.encoding or None):
        return _run(sources, Path(corpus), options, [], progress)


@checked
def import_utterances(
    sources: StrPath | Iterable[StrPath], corpus: StrPath, options: BuildOptions, progress: Progress = SILENT
) -> BuildOutcome:
    """Add utterances that are already cut and transcribed. Their text is trusted unless it clearly does not fit."""
    settings, problems = _settings(Path(corpus), options), list[str]()
    with text_encoding(settings.encoding or None):
        found = read_utterances(as_paths(sources), get_language(settings.lang).two_letters, problems)
        return _run(found, Path(corpus), options, problems, progress)
