"""Which words exist, by the lists of word forms that simplemma has for some fifty languages."""

import threading
from collections.abc import Callable, Mapping
from functools import cache, partial

_LOCK = threading.Lock()


@cache
def _forms(code: str) -> Mapping[str, str]:
    """Open a language's list. simplemma makes a trie of it once, which then opens at once from the user's cache."""
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    with _LOCK:
        return TrieDictionaryFactory().get_dictionary(code)


def is_listed(code: str, word: str) -> bool:
    """Return whether a word in lower case is in the list, as it is or as a name."""
    forms = _forms(code)
    return forms.get(word) is not None or forms.get(word.capitalize()) is not None


def dictionary_of(code: str) -> Callable[[str], bool] | None:
    """Return the test for the words of a language with this two-letter code, if there is a list of them."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return partial(is_listed, code) if code in SUPPORTED_LANGUAGES else None
