"""Finding a language by its code or name."""

from functools import cache
from importlib import import_module

from g2p.definition import Language
from schemas.arguments import checked

_MODULES = {"pl": "g2p.polish", "tr": "g2p.turkish"}
_OTHER_NAMES = {"pol": "pl", "polish": "pl", "polski": "pl", "tur": "tr", "turkish": "tr", "türkçe": "tr"}


@cache
@checked
def get_language(name: str) -> Language:
    """Return a language. `pl` and `tr` have our rules, and any other is read by epitran or needs a lexicon."""
    code = name.lower().replace("_", "-").partition("-")[0]
    code = _OTHER_NAMES.get(code, code)
    if code in _MODULES:
        language: Language = import_module(_MODULES[code]).LANGUAGE
        return language
    from g2p.other import other_language

    return other_language(name)


def two_letters(lang: str | None) -> str | None:
    """Resolve a language as a user may give it, such as `tr-TR` or `Turkish`, to the code that the readers take."""
    return get_language(lang).two_letters if lang else None
