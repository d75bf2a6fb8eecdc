"""Mending text that was damaged on its way: by a wrong code page, by a web page, or by a careless apostrophe."""

import html
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from g2p.definition import Language
from g2p.language import get_language
from g2p.tokens import LETTER
from schemas.text import LARGEST_MB, read_text

MOST_NAMED, MOST_LOST = 5, 3  # lines in a message, and letters that are looked for in one word
THROUGHOUT = 3  # words that show a wrong code page; with so many, the whole text has it
_LOST = re.compile(
    rf"(?:{LETTER}|\ufffd|(?<={LETTER})\?(?=\?*[a-z]))*(?:\ufffd|(?<={LETTER})\?(?=\?*[a-z]))[\w\ufffd]*"
)
_HAS_LOST = re.compile(rf"\ufffd|{LETTER}\?+[a-z]+(?![\w=])").search
_ENTITY = re.compile(r"&(?:amp;)?(#\d{2,6}|#[xX][\da-fA-F]{2,5}|[A-Za-z]{2,8}\d{0,2});")
_ODD_APOSTROPHE = re.compile(r"""(?:[\x91\x92′ʻʹ＇‛](?<=\w.)|''(?<=\w..)|’’(?<=\w..))(?=[^\W\d_])""")
_LOG = logging.getLogger(__name__)


def _with_own_letters(lines: Sequence[str], language: Language) -> list[str]:
    """Put back the letters that a wrong code page shows as others, in the lines where that makes words."""
    signs, table = "".join(language.misread), str.maketrans(dict(language.misread))
    odd = re.compile(rf"(?<![\w{signs}])(?![ckm]?m³)(?=[\w{signs}]*?[{signs}])(?:{LETTER}|[{signs}]){{2,40}}")
    has_sign, has_letter = re.compile(f"[{signs}]").search, re.compile(f"[{''.join(language.misread.values())}]").search
    shown = [
        sum(not language.lacks(language.lower(word.translate(table))) for word in odd.findall(line))
        if has_sign(line)
        else 0
        for line in lines
    ]
    is_throughout = sum(shown) >= THROUGHOUT
    return [
        odd.sub(lambda word: word[0].translate(table), line)
        if words or (is_throughout and not has_letter(line))
        else line
        for line, words in zip(lines, shown, strict=True)
    ]


def _with_lost_letters(word: str, language: Language) -> str:
    """Fill in the letters of a word that show as ? or �, if only one word of the language fits."""
    known, own = re.split("[?\ufffd]", word), [letter for letter in language.letters if not letter.isascii()]
    if len(known) > MOST_LOST + 1 or len(word) < 2 * len(known) - 1:
        return word
    filled = ("".join(map("".join, zip(known, (*put, ""), strict=True))) for put in product(own, repeat=len(known) - 1))
    fitting = [one for one in filled if not language.lacks(language.lower(one))]
    return fitting[0] if len(fitting) == 1 else word


def _decoded_again(text: str) -> list[str]:
    """Return the lines of a text, with those mended that show UTF-8 through an older code page.

    A line with one such letter may look harmless, so the mending that most lines need is tried on all.
    """
    from ftfy import apply_plan, fix_encoding, fix_encoding_and_explain
    from ftfy.badness import is_bad

    lines = text.split("\n")
    if not is_bad(text):
        return lines
    plans = Counter(tuple(fix_encoding_and_explain(line).explanation or ()) for line in lines)
    plan = next((plan for plan, _ in plans.most_common() if plan and plan[0].action == "encode"), ())
    usual = [(step.action, step.parameter) for step in plan]

    def mended(line: str) -> str:
        try:
            return fix_encoding(apply_plan(line, usual))
        except UnicodeError:
            return fix_encoding(line)

    return list(map(mended, lines))


def mend_letters(text: str, lang: str | None, name: object = "the text") -> str:
    """Mend the lines that were decoded wrongly before they were saved, and name those that stay damaged."""
    language, lines = get_language(lang) if lang else None, text.split("\n")
    own = f"{language.letters}{language.letters.upper()}İ" if language else ""
    if not all(sign.isascii() or sign in own for sign in set(text)):
        lines = _decoded_again(text)
        lines = _with_own_letters(lines, language) if language and language.misread else lines
    if not ("?" in text or "\ufffd" in text):
        return "\n".join(lines)
    if language and language.misread:
        lines = [_LOST.sub(lambda w: _with_lost_letters(w[0], language), x) if _HAS_LOST(x) else x for x in lines]
    lost = [number for number, line in enumerate(lines, 1) if _HAS_LOST(line)]
    if lost:
        more = f" and {len(lost) - MOST_NAMED} more" * (len(lost) > MOST_NAMED)
        place = name if ", line " in str(name) else f"{name}, line {', '.join(map(str, lost[:MOST_NAMED]))}{more}"
        _LOG.warning(f"{place}: letters are lost, and show as ? or �. Correct them, or give --encoding.")
    return "\n".join(lines)


def mend_marks(text: str, lang: str | None) -> str:
    """Turn HTML's entities into their characters, and join a suffix to the name that an apostrophe parts it from."""
    text = _ODD_APOSTROPHE.sub("’", _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text))
    return get_language(lang).rejoin(text) if lang else text


def read_running_text(path: Path | None, lang: str | None, largest_mb: int = LARGEST_MB) -> str:
    """Read a file of text in a language, or standard input, and mend it."""
    text = mend_letters(read_text(path, lang, largest_mb), lang, path or "standard input")
    return unicodedata.normalize("NFC", mend_marks(text, lang))
