"""Finding a language by its code or name."""

from functools import cache
from importlib import import_module

from g2p.definition import Language
from schemas.arguments import checked

_LANGUAGES = {"g2p.polish": "pl pol polish polski", "g2p.turkish": "tr tur turkish türkçe"}  # each with its names


@cache
@checked
def get_language(name: str) -> Language:
    """Return a language. `pl` and `tr` have our rules, and any other is read by epitran or needs a lexicon."""
    code = name.lower().replace("_", "-").partition("-")[0]
    for module in (module for module, names in _LANGUAGES.items() if code in names.split()):
        language: Language = import_module(module).LANGUAGE
        return language
    from g2p.other import other_language

    return other_language(name)


def two_letters(lang: str | None) -> str | None:
    """Resolve a language as a user may give it, such as `tr-TR` or `Turkish`, to the code that the readers take."""
    return get_language(lang).two_letters if lang else None
