"""Sets of labelled clips for the word recognisers: reading one, and cutting one from a corpus."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from pathlib import Path

from annotation.audio.media import write_flac
from baselines.word_errors import comparable
from baselines.words.options import Clip
from corpus_tools.editing.airings import Overrulings
from corpus_tools.editing.ids import slug
from corpus_tools.inputs.manifests import COLUMNS, from_manifest, manifest_at
from corpus_tools.inputs.sources import find_sources, printable
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import clip_of
from g2p.language import two_letters
from schemas.arguments import Natural, StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.files import atomic_write
from schemas.outputs import DERIVED, is_release, require_new
from schemas.progress import SILENT, Progress
from schemas.release import Release

SPEAKER_TAKE = r"^(.+)_[^_]+$"
EDGE = 0.03  # seconds kept on each side of a word that is cut
SHORTEST = 4  # phones, of the commonest words; a shorter word is hardly a sound of its own in running speech


def _speaker_finder(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UsageError(f"--speaker-pattern {pattern}: {error}. Put the speaker in brackets: '^(\\w+)-'.") from error


def _clips(source: Path, lang: str | None, problems: list[str]) -> Iterator[Clip]:
    if is_release(source):
        release = Release(source)
        for segment in release:
            label = " ".join(comparable(segment.text.split(), two_letters(release.info.language)))
            yield Clip(release.audio_path(segment), label, segment.speaker)
    elif manifest := manifest_at(source):
        columns = COLUMNS | {"text": (*COLUMNS["text"], "label", "word", "command")}
        for audio, cue, *_ in from_manifest(manifest, lang, problems, columns):
            yield Clip(audio, " ".join(comparable(cue.text.split(), lang)), cue.speaker, cue.start, cue.end)
    else:
        for found in find_sources([source]):
            folder, is_inside, name = found.name.partition("/")
            if "/" in name and not folder.startswith("_"):
                raise CorpusError(
                    f"{found.media}: lies two folders deep. Give the folder that has a folder for each word."
                )
            if not folder.startswith("_"):  # Speech Commands keeps its noises in _background_noise_
                yield Clip(found.media, folder if is_inside else "")


@checked
def read_clips(
    source: StrPath, speaker_pattern: str | None = None, lang: str | None = None
) -> tuple[list[Clip], list[str]]:
    """Read labelled clips from folders, a manifest or a release, with a line for each that cannot be used.

    The first group of `speaker_pattern`, a regular expression, finds the speaker in a file's name.
    """
    finder, clips, problems = _speaker_finder(speaker_pattern or SPEAKER_TAKE), [], list[str]()
    for clip in _clips(Path(source), two_letters(lang), problems):
        name = printable(clip.audio.stem)
        if not speaker_pattern and name.count("_") > 1:  # WORD_SPEAKER_TAKE, where the word would hide a shared voice
            name = "_".join(
                part for at, part in enumerate(name.split("_")) if part != clip.label or at == name.count("_")
            )
        match = finder.search(name) if speaker_pattern or not clip.speaker else None
        if clip.label:
            clips.append(clip._replace(speaker=match[min(finder.groups, 1)]) if match else clip)
        else:
            problems.append(f"{clip.audio}: has no label. Put it in a folder named after its word, or give its text.")
    if len({clip.label for clip in clips}) < 2:
        cause = f" {problems[0]}" if problems else " Give a folder that has a folder of clips for each word."
        raise CorpusError(f"{source}: has clips of fewer than two words.{cause}")
    return clips, problems


def _file_name(name: str) -> str:
    return name if re.fullmatch(r"[^\W_][\w -]{0,60}", name) else slug(name)


@checked
def cut_words(
    corpus: StrPath,
    output: StrPath,
    words: Sequence[str] = (),
    commonest: Natural = 0,
    most: Natural = 0,
    progress: Progress = SILENT,
) -> dict[str, int]:
    """Cut words or phrases out of accepted segments, as WORD/SPEAKER_TAKE.flac, and return how many each has."""
    require_new(Path(output), "a set of clips")
    with Store(corpus) as store, store.transaction(write=False):
        wanted = [store.language.normalize(word) for word in words]
        if commonest:
            said = Counter(
                w.text for s in store.segments.select("accepted") for w in s.words if len(w.phones) >= SHORTEST
            )
            wanted += [word for word, _ in said.most_common(commonest)]
        counts, takes = dict.fromkeys(filter(None, wanted), 0), Counter[tuple[str, str]]()
        if not counts:
            raise UsageError("Name the words with --words, or take the --commonest N.")
        sizes, recordings = {len(phrase.split()) for phrase in counts}, store.recordings.all()
        progress.stage("Cutting the words")
        with atomic_write(Path(output)) as folder:
            for segment in filterfalse(Overrulings(store).reason, store.segments.select("accepted")):
                runs = (segment.words[at : at + size] for size in sizes for at in range(len(segment.words) - size + 1))
                for run in runs:
                    label = " ".join(word.text for word in run)
                    if label not in counts or counts[label] >= (most or counts[label] + 1):
                        continue
                    start, end = max(run[0].start - EDGE, segment.start), min(run[-1].end + EDGE, segment.end)
                    speaker = _file_name(segment.speaker or "unknown")
                    path = folder / _file_name(label) / f"{speaker}_{takes[label, speaker]}.flac"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_flac(path, clip_of(store.folder, recordings[segment.recording], start, end))
                    counts[label] += 1
                    takes[label, speaker] += 1
            if not takes:
                raise CorpusError(f"{corpus}: no accepted segment has {' or '.join(counts)}.")
            (folder / DERIVED).touch()
    return counts
