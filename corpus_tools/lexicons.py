"""The functions behind `corpus lexicon`, which take files and corpora."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from corpus_tools.query import add_to_tally, usage_of
from corpus_tools.store.database import Store
from g2p.language import get_language
from g2p.lexicon.build import Coverage, Tally, coverage, lexicon_entries, lexicon_files, read_aloud
from g2p.lexicon.check import Finding, check_lexicon, fix_lexicon
from g2p.lexicon.formats import parse_lexicon, read_lexicon, variants_by_word
from schemas.arguments import StrPath, as_paths, checked
from schemas.errors import CorpusError, UsageError
from schemas.files import atomic_write
from schemas.outputs import replace_text, require_new, require_replaceable
from schemas.text import read_bytes, read_text, to_text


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
    return read_transcript(path, lang).text if is_subtitle else read_text(path, lang)


@checked
def build_lexicon(
    sources: StrPath | Iterable[StrPath],
    lang: str | None,
    output: StrPath,
    merged: StrPath | Iterable[StrPath] = (),
    formats: Sequence[Literal["speecon", "kaldi", "htk", "mfa", "cmudict"]] = (),
) -> Coverage:
    """Write a lexicon and phone lists for texts and corpora. The `merged` lexicons win over the rules."""
    sources, merged, output, known = as_paths(sources), as_paths(merged), Path(output), dict[str, list[str]]()
    names = [*lexicon_files(Tally(), [], formats), "coverage.json"]
    require_replaceable(*(output / name for name in names))
    for corpus in filter(Path.is_dir, sources):
        lang, lexicon = _same_language(corpus, lang)
        known |= lexicon
    if not lang:
        raise UsageError("Text needs --lang, such as tr or pl.")
    entries = [entry for path in merged for entry in read_lexicon(path, get_language(lang))]
    language, tally = get_language(lang).with_lexicon(known | variants_by_word(entries)), Tally()
    for source in sources:
        if source.is_dir():
            add_to_tally(tally, source)
        else:
            for sentence in read_aloud(_text_of(source, language.two_letters), language):
                tally.add(sentence, heard=False)
    entries = lexicon_entries(tally, language, entries)
    found = coverage(tally, entries, language)
    texts = lexicon_files(tally, entries, formats) | {
        "coverage.json": msgspec.json.format(msgspec.json.encode(found)).decode() + "\n"
    }
    for name, text in texts.items():
        replace_text(output / name, text)
    return found


@checked
def check_lexicon_file(path: Path, lang: str, corpus: Path | None = None, fix: Path | None = None) -> list[Finding]:
    """Find the faults of a lexicon. `fix` is a new file for a copy with the safe corrections."""
    language = get_language(lang)
    if fix:
        require_new(fix, "a corrected copy", is_folder=False)
    file = parse_lexicon(to_text(read_bytes(path), path, language.two_letters))
    if not file.entries:
        raise CorpusError(f"{path}: no entries. Each line should hold a word, a tab, and its phones.")
    if corpus:
        _same_language(corpus, lang)
    findings = check_lexicon(file, language, usage_of(corpus) if corpus else None)
    if fix:
        with atomic_write(fix) as draft:
            draft.write_bytes(fix_lexicon(file, language).encode())
    return findings
