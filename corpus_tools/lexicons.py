"""The functions behind `corpus lexicon`, which take files and corpora."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec

from corpus_tools.query import add_to_tally, usage_of
from corpus_tools.store.database import Store
from g2p.damage import read_running_text
from g2p.definition import Language
from g2p.language import get_language
from g2p.lexicon.build import Coverage, Tally, coverage, guesses_table, lexicon_entries, lexicon_files, read_aloud
from g2p.lexicon.check import Finding, check_lexicon, fix_lexicon
from g2p.lexicon.compare import Comparison, compare
from g2p.lexicon.formats import (
    WRITERS,
    Layout,
    LexiconFile,
    in_sampa,
    normal_word,
    parse_lexicon,
    read_lexicon,
    variants_by_word,
)
from g2p.lexicon.phone_sets import ARPABET, Proposal, losses, phone_set, propose_map
from g2p.words import language_with
from schemas.arguments import StrPath, as_paths, checked
from schemas.errors import CorpusError, UsageError
from schemas.files import atomic_write
from schemas.outputs import replace_text, require_new, require_replaceable
from schemas.text import read_bytes, to_text

MOST_NAMED = 10
GUESSES = "guesses.tsv"


def _same_language(corpus: Path, lang: str | None) -> tuple[str, dict[str, list[str]]]:
    """Return the corpus's language and its own lexicon."""
    with Store(corpus) as store:
        settings, lexicon = store.settings, dict(store.language.lexicon)
    if lang and get_language(lang).tags != get_language(settings.lang).tags:
        raise UsageError(f"{corpus}: this corpus is in {settings.lang}, not {lang}.")
    return settings.lang, lexicon


def _text_of(path: Path, lang: str) -> str:
    from annotation.transcripts.readers import EXTENSIONS, read_transcript

    is_subtitle = path.suffix.lower() in EXTENSIONS and path.suffix.lower() != ".txt"
    return read_transcript(path, lang).text if is_subtitle else read_running_text(path, lang)


@checked
def build_lexicon(
    sources: StrPath | Iterable[StrPath],
    lang: str | None,
    output: StrPath,
    merged: StrPath | Iterable[StrPath] = (),
    formats: Sequence[Literal["speecon", "kaldi", "htk", "mfa", "cmudict"]] = (),
    abbreviations: StrPath | None = None,
) -> Coverage:
    """Write a lexicon and phone lists for texts and corpora. The `merged` lexicons win over the rules."""
    sources, merged, output, known = as_paths(sources), as_paths(merged), Path(output), dict[str, list[str]]()
    names = [*lexicon_files(Tally(), [], formats), GUESSES, "coverage.json"]
    require_replaceable(*(output / name for name in names))
    for corpus in filter(Path.is_dir, sources):
        lang, lexicon = _same_language(corpus, lang)
        known |= lexicon
    if not lang:
        raise UsageError("Text needs --lang, such as tr or pl.")
    entries = [entry for path in merged for entry in read_lexicon(path, get_language(lang))]
    language, tally = language_with(lang, abbreviations).with_lexicon(known | variants_by_word(entries)), Tally()
    for source in sources:
        if source.is_dir():
            add_to_tally(tally, source)
        else:
            for sentence in read_aloud(_text_of(source, language.two_letters), language):
                tally.add(sentence, heard=False)
    entries = lexicon_entries(tally, language, entries)
    found = coverage(tally, entries, language)
    texts = lexicon_files(tally, entries, formats) | {
        GUESSES: guesses_table(entries),
        "coverage.json": msgspec.json.format(msgspec.json.encode(found)).decode() + "\n",
    }
    for name, text in texts.items():
        replace_text(output / name, text)
    return found


def _as_written(path: Path, language: Language, layout: Layout | None) -> LexiconFile:
    file = parse_lexicon(to_text(read_bytes(path), path, language.two_letters), layout)
    if not file.entries:
        raise CorpusError(f"{path}: no entries. Each line should hold a word, a tab, and its phones.")
    return file


@checked
def check_lexicon_file(
    path: Path, lang: str, corpus: Path | None = None, fix: Path | None = None, layout: Layout | None = None
) -> list[Finding]:
    """Find the faults of a lexicon. `fix` is a new file for a copy with the safe corrections."""
    language = get_language(lang)
    if fix:
        require_new(fix, "a corrected copy", is_folder=False)
    file = _as_written(path, language, layout)
    if corpus:
        _same_language(corpus, lang)
    findings = check_lexicon(file, language, usage_of(corpus) if corpus else None)
    if fix:
        with atomic_write(fix) as draft:
            draft.write_bytes(fix_lexicon(file, language).encode())
    return findings


@checked
def propose_phone_map(path: StrPath, lang: str, layout: Layout | None = None) -> list[Proposal]:
    """Propose our phones for the symbols of a lexicon that are not ours, from what the rules say of its words."""
    language = get_language(lang)
    file = _as_written(Path(path), language, layout)
    entries, symbols = [entry for entry in file.entries if entry.is_word], file.phone_set(language)
    ruled = language.pronounce(normal_word(entry.word, language) for entry in entries)
    pairs = (
        (symbols.to_sampa(entry.phones, language).split(), variants[0].split())
        for entry in entries
        if (variants := ruled[normal_word(entry.word, language)])
    )
    return propose_map(pairs, language)


@checked
def convert_lexicon(
    path: StrPath,
    lang: str,
    output: StrPath,
    to: StrPath = "sampa",
    format: Literal["tsv", "speecon", "kaldi", "htk", "mfa", "cmudict"] = "tsv",
    layout: Layout | None = None,
) -> list[str]:
    """Write a lexicon in another format and phone set, and return a line for each distinction that is lost.

    `to` is the name of a set, or a table of its symbols such as `layout` takes.
    """
    language, path, output = get_language(lang), Path(path), Path(output)
    require_replaceable(output)
    file, target = _as_written(path, language, layout), phone_set(to, language)
    if target.name == ARPABET:
        raise UsageError("--to arpabet: ARPAbet is read, but not written.")
    entries = in_sampa(file, path, language)
    unique = {(entry.word, target.from_sampa(entry.phones, language)): entry for entry in reversed(entries)}
    written = [replace(entry, phones=phones) for (_, phones), entry in unique.items()]
    replace_text(output, WRITERS[format][1](sorted(written, key=lambda entry: (entry.word, entry.line))))
    lines = {entry.line for entry in entries}
    words, others = ([entry for entry in file.entries if (entry.line in lines) == kept] for kept in (True, False))
    lost = losses((entry.phones for entry in words), file.phone_set(language), target, language)
    if any(entry.word != normal_word(entry.word, language) for entry in words):
        lost.append("words are in lower case" + ", without apostrophes" * bool(language.phones))
    names = list(dict.fromkeys(entry.word for entry in others))
    return lost + [f"entries without speech sounds are left out ({' '.join(names[:MOST_NAMED])})"] * bool(names)


@checked
def compare_lexicons(first: StrPath, second: StrPath, lang: str, layout: Layout | None = None) -> Comparison:
    """Compare two lexicons, each in any format and known phone set. `layout` is that of the second."""
    language = get_language(lang)
    lexicons = read_lexicon(Path(first), language), read_lexicon(Path(second), language, layout)
    return compare(*map(variants_by_word, lexicons))
