"""A word's pronunciations in the corpus, and changing them."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_tools.editing.actions import Conflict, acting, signature, version_of
from corpus_tools.editing.realign import Realigner
from corpus_tools.editing.reshape import stretched
from corpus_tools.query import as_said
from corpus_tools.store.database import Store
from corpus_tools.store.facts import PRONUNCIATIONS
from g2p import xsampa
from g2p.definition import Language
from g2p.lexicon.formats import normal_word
from schemas.arguments import StrPath, checked
from schemas.errors import CorpusError, UsageError
from schemas.marks import MARKS, is_broken
from schemas.progress import SILENT, Progress
from schemas.records import Check, Segment

COUNTED = 2000  # segments in which a word's variants are counted
MOST_VARIANTS = 8


class Variant(Struct, frozen=True):
    phones: str
    ipa: str
    count: int
    is_current: bool  # if not, it was aligned before the word's pronunciations changed


class WordEntry(Struct, frozen=True):
    word: str
    source: str  # rules, guess or person
    variants: list[Variant]
    phones: list[str]  # that the language has


def _word(text: str, language: Language) -> str:
    word = normal_word(text, language)
    if len(word.split()) != 1 or word in MARKS or is_broken(word):
        raise UsageError(f"“{text}”: give one whole word.")
    return word


def entry_of(store: Store, text: str) -> WordEntry:
    language = store.language
    word = _word(text, language)
    said = (pair for segment in store.segments.containing(word, COUNTED) for pair in as_said(segment.words))
    heard = Counter(phones for spelling, phones in said if spelling == word and phones)
    current = language.pronounce([word])[word]
    variants = [
        Variant(phones, "".join(map(language.ipa, phones.split())), heard[phones], phones in current)
        for phones in dict.fromkeys([*current, *heard])
    ]
    source = "person" if word in language.lexicon else "guess" if language.guessed([word])[0] else "rules"
    return WordEntry(word, source, variants, list(language.phones))


def checked_phones(phones: str, language: Language) -> str:
    """Return typed SAMPA or IPA as SAMPA, and refuse a phone that the language lacks."""
    is_ipa = not phones.isascii() and not any(letter in language.letters for letter in phones if not letter.isascii())
    sampa = xsampa.from_ipa(phones, language.phones) if is_ipa else " ".join(phones.split())
    if unknown := [phone for phone in sampa.split() if language.phones and phone not in language.phones]:
        raise UsageError(f"“{unknown[0]}” is not a phone. Put spaces between them: {' '.join(language.phones)}")
    return sampa


def _realign_word(store: Store, language: Language, old: Segment, word: str, realign: Realigner) -> Segment | None:
    """Realign a segment, or return None if the word's phones stay. A new pronunciation accepts nothing by itself."""
    try:
        new = realign(store, language, old, old.text, exact=True)
    except CorpusError:
        return None  # another of its words cannot be placed
    if [pair for pair in as_said(new.words) if pair[0] == word] == [p for p in as_said(old.words) if p[0] == word]:
        return None
    if old.edited and len(new.words) == len(old.words):  # a person's times and phones for the other words stand
        pairs = zip(old.words, new.words, strict=True)
        new = replace(new, words=tuple(stretched(b, a.start, a.end) if a.text == word else a for a, b in pairs))
    doubts = {(other.text, other.heard) for other in old.words if other.heard is not None}
    if old.cause == "unpronounced" or (old.cause == "doubt" and {text for text, _ in doubts} == {word}):
        reason = f"“{word}” has a new pronunciation; listen, and accept it"
        return replace(new, status="review", cause="doubt", reason=reason)
    heard = dict(doubts)
    return replace(old, text=new.text, words=tuple(replace(other, heard=heard.get(other.text)) for other in new.words))


def pronounce_as(
    store: Store, text: str, variants: Sequence[str], check: Check, realign: Realigner, progress: Progress = SILENT
) -> tuple[int, int]:
    """Set a word's variants, or with none go back to the rules. Return the action, and how many segments changed."""
    language = store.language
    word = _word(text, language)
    typed = list(dict.fromkeys(filter(None, (checked_phones(phones, language) for phones in variants))))
    if len(typed) > MOST_VARIANTS or any(len(phones) > 200 for phones in typed):
        raise UsageError(f"A word has at most {MOST_VARIANTS} pronunciations, of at most 200 characters.")

    def with_it() -> dict[str, list[str]]:
        return {
            spelling: phones for spelling, phones in (store.facts[PRONUNCIATIONS] | {word: typed}).items() if phones
        }

    language = store.settings.language(with_it())
    touched = [segment for segment in store.segments.containing(word) if segment.words and segment.cause != "removed"]
    progress.stage(f"Realigning “{word}”", len(touched))
    pairs = []
    for old in touched:
        pairs.append((old, _realign_word(store, language, old, word, realign)))
        progress.advance()
    with acting(store, f"pronounce {word}", check) as action:
        action.effects.is_derived = True
        action.set_fact(PRONUNCIATIONS, with_it())
        for old, new in pairs:
            now = store.segments.get(old.id)
            if new and now and version_of(now) != version_of(old):
                raise Conflict(f"{old.id}: it changed while “{word}” was realigned. Save the pronunciation again.")
            if new and now:
                action.change([old], [new])
    return action.number, sum(new is not None for _, new in pairs)


@checked
def set_pronunciations(corpus: StrPath, word: str, variants: Sequence[str], who: str | None = None) -> int:
    """Give a word pronunciations that win over rules and lexicons, and return how many segments were realigned."""
    with Store(corpus) as store:
        return pronounce_as(store, word, variants, signature(who), Realigner())[1]
