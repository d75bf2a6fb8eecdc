"""The functions behind `corpus lm`: from text files and releases to a model, and to its perplexity."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from baselines.lm import subwords
from baselines.lm.arpa import read_model, write_arpa
from baselines.lm.estimate import estimate
from baselines.lm.model import LanguageModel, Perplexity
from g2p.damage import read_running_text
from g2p.definition import Language
from g2p.language import get_language
from g2p.tokens import Break
from schemas.arguments import Count, StrPath, as_paths, checked
from schemas.errors import CorpusError, UsageError
from schemas.marks import MARKS, is_broken
from schemas.outputs import replacing, require_replaceable
from schemas.release import Release
from schemas.text import read_text

LARGEST_MB = 2000
_PLAIN = re.compile(r"([^\W\d_]+)([,;:]?)|([^\W\d_]{6,})[.?!]")


def words_of(text: str) -> list[str]:
    """Return the words of normalised text, without marks and broken words."""
    return [word for word in text.split() if word not in MARKS and not is_broken(word)]


def sentences_of(text: str, language: Language) -> Iterator[list[str]]:
    """Yield the normalised sentences of a text, in which a line's end ends one too. Plain words are cached."""

    @cache
    def alone(written: str) -> str | None:
        """Normalise a word, with a line end if it ends a sentence. Return None if its neighbours may matter."""
        match = _PLAIN.fullmatch(written)
        word = language.lower(match[1] or match[3]) if match else ""
        if not match or written[1:] != written[1:].lower() or written == "I" or language.normalize(written) != word:
            return None
        return word + "\n" * bool(match[3])

    for line in text.split("\n"):
        known = [alone(written) for written in line.split()]
        if None in known or (language.diacritics and line.isascii()):  # a line may have lost its diacritics
            known = [
                " ".join(words_of(" ".join(t.readings[0]))) + "\n" * (t.after == Break.SENTENCE)
                for t in language.tokenise(line)
            ]
        yield from filter(None, map(str.split, " ".join(filter(None, known)).split("\n")))


def _sentences(source: Path, language: Language, split: str) -> Iterator[list[str]]:
    if source.is_dir():
        return (words_of(segment.text) for segment in Release(source).split(split))
    return sentences_of(read_running_text(source, language.two_letters, LARGEST_MB), language)


def _language(sources: Sequence[Path], lang: str | None) -> Language:
    if not (lang := lang or next((Release(source).info.language for source in sources if source.is_dir()), None)):
        raise UsageError("Text needs --lang, such as tr or pl.")
    return get_language(lang)


@checked
def train_lm(
    sources: StrPath | Iterable[StrPath],
    output: Path | None,
    lang: str | None = None,
    order: Annotated[int, Meta(ge=1, le=9)] = 3,
    smoothing: Literal["kneser-ney", "katz"] = "kneser-ney",
    vocabulary_size: Count | None = None,
    vocabulary: Path | None = None,
    units: Annotated[int, Meta(ge=3)] | None = None,
) -> LanguageModel:
    """Train an n-gram model on texts, or on a release's training split. `units` is a subword vocabulary's size."""
    language = _language(sources := as_paths(sources), lang)
    if output:
        require_replaceable(output, kind="arpa")
    if units and (vocabulary or vocabulary_size):
        raise UsageError("--subwords sets the vocabulary itself. Leave out --vocabulary and --vocabulary-size.")
    sentences = (sentence for source in sources for sentence in _sentences(source, language, "train"))
    words = language.lower(read_text(vocabulary, language.two_letters)).split() if vocabulary else None
    if units:
        whole = list(sentences)
        chosen = subwords.choose_units(Counter(word for sentence in whole for word in sentence), units)
        model = estimate(subwords.in_units(whole, chosen), order, smoothing)
    else:
        model = estimate(sentences, order, smoothing, vocabulary_size, words)
    if output:
        with replacing(output, "arpa") as draft:
            write_arpa(model, draft, output.suffix == ".gz")
    return model


@checked
def perplexity(arpa: Path, source: Path, lang: str | None = None) -> Perplexity:
    """Score a language model on a text file or a release's test split. A model of subwords is scored on those."""
    language = _language([source], lang)
    model, sentences = read_model(arpa, language.two_letters), list(_sentences(source, language, "test"))
    if not sentences:
        raise CorpusError(f"{source}: has no words to score.")
    return model.perplexity(
        subwords.in_units(sentences, model.index) if subwords.has_subwords(model.words) else sentences
    )
