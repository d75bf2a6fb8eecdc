"""Pronouncing words as they are written: with capitals, digits, hyphens and punctuation."""

from itertools import islice, product
from pathlib import Path
from typing import Literal

from g2p.abbreviations import read_abbreviations
from g2p.damage import mend_letters, mend_marks, read_running_text
from g2p.definition import Language, Variants
from g2p.language import get_language
from g2p.lexicon.formats import read_lexicon, variants_by_word
from g2p.tokens import MOST_READINGS
from schemas.arguments import StrPath, checked
from schemas.marks import MARKS, is_broken
from schemas.text import lines_of


def language_with(lang: str, abbreviations: StrPath | None) -> Language:
    """Return a language that also knows the abbreviations in a user's file, if one is given."""
    language = get_language(lang)
    return language.with_abbreviations(read_abbreviations(Path(abbreviations), language)) if abbreviations else language


def _normalized(text: str, language: Language, every: bool) -> str:
    tokens = ([" ".join(words) for words in token.readings] for token in language.tokenise(text))
    return " ".join(
        filter(None, (f"{{{'|'.join(readings)}}}" if every and readings[1:] else readings[0] for readings in tokens))
    )


@checked
def normalize(text: str, lang: str, every: bool = False, abbreviations: StrPath | None = None) -> str:
    """Return text as it is likeliest to be read aloud, or with `every` reading of each token, as {first|second}."""
    return _normalized(mend_marks(mend_letters(text, lang), lang), language_with(lang, abbreviations), every)


@checked
def normalize_file(
    path: StrPath | None, lang: str, every: bool = False, abbreviations: StrPath | None = None
) -> list[str]:
    """Normalise each line of a file, or of standard input for None."""
    language = language_with(lang, abbreviations)
    lines = lines_of(read_running_text(Path(path) if path else None, language.two_letters))
    return [_normalized(line, language, every) for line in lines]


@checked
def pronounce(
    text: str, lang: str, alphabet: Literal["sampa", "ipa"] = "sampa", lexicon: StrPath | None = None
) -> dict[str, Variants]:
    """Return the pronunciations of each word of a text. One that cannot be pronounced has none."""
    language, written = get_language(lang), list(dict.fromkeys(text.split()))
    if lexicon:
        language = language.with_lexicon(variants_by_word(read_lexicon(Path(lexicon), language)))
    lowered = dict(zip(written, language.lower("\n".join(written)).split("\n"), strict=False))
    readings = {
        word: [
            [part for reading in choice for part in reading]
            for choice in islice(product(*(t.readings for t in language.tokenise(word))), MOST_READINGS)
        ]
        for word, lower in lowered.items()
        if lower not in language.lexicon
        and (lower in language.tokeniser.special or not word.isalpha() or word[1:] != lower[1:] or word[0] == "I")
    }
    parts = [part for choices in readings.values() for choice in choices for part in choice]
    known = language.pronounce([lower for word, lower in lowered.items() if word not in readings] + parts)
    found = {word: known.get(lower, []) for word, lower in lowered.items()}
    for word, choices in readings.items():
        said = [[known[part] for part in choice if part not in MARKS and not is_broken(part)] for choice in choices]
        found[word] = list(dict.fromkeys(" ".join(phones) for choice in said for phones in islice(product(*choice), 4)))
        if not said[0]:
            del found[word]
    if alphabet == "ipa":
        return {
            word: [" ".join(map(language.ipa, phones.split())) for phones in variants]
            for word, variants in found.items()
        }
    return found
