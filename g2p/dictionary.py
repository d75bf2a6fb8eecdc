"""Which words exist, by the lists of word forms that simplemma has for some fifty languages."""

import threading
from collections.abc import Callable
from functools import partial

_LOCK = threading.Lock()  # a list is loaded at its first use, and only once


def is_listed(code: str, word: str) -> bool:
    import simplemma

    with _LOCK:
        return bool(word) and simplemma.is_known(word, code)


def dictionary_of(code: str) -> Callable[[str], bool] | None:
    """Return the test for the words of a language with this two-letter code, if there is a list of them."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return partial(is_listed, code) if code in SUPPORTED_LANGUAGES else None
