"""Mending text that was damaged on its way: by a wrong code page, by a web page, or by a careless apostrophe."""

import html
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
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
_QUOTED_BY_PAIRS = re.compile(r"''(?<!\w..)(\w[^\n']{0,200})''")
_OF_FOREIGN_NAMES = frozenset("ýšñæêľÝ")
_LOG = logging.getLogger(__name__)


def _with_own_letters(lines: Sequence[str], shown_for: Mapping[str, str], language: Language) -> list[str]:
    """Put back the letters that a wrong code page shows as others, in the lines where that makes words.

    A line in which one of those letters is whole has not been through that code page.
    """
    signs, table = "".join(shown_for), str.maketrans(dict(shown_for))
    odd = re.compile(rf"(?<![\w{signs}])(?![ckm]?m³)(?=[\w{signs}]*?[{signs}])(?:{LETTER}|[{signs}]){{2,40}}")
    has_sign, has_letter = re.compile(f"[{signs}]").search, re.compile(f"[{''.join(shown_for.values())}]").search

    def is_evidence(word: str) -> bool:
        may_be_name = word.istitle() and _OF_FOREIGN_NAMES.issuperset(set(word) & shown_for.keys())
        return not may_be_name and not language.lacks(language.lower(word.translate(table)))

    suspect = {
        line: sum(map(is_evidence, odd.findall(line))) for line in lines if has_sign(line) and not has_letter(line)
    }
    is_throughout = sum(suspect.values()) >= THROUGHOUT
    damaged = {line for line, words in suspect.items() if words or is_throughout}
    return [odd.sub(lambda word: word[0].translate(table), line) if line in damaged else line for line in lines]


def _has_lost_letters(line: str, language: Language) -> bool:
    """Return whether a line shows a letter as ? or �. A question mark between two words only lacks its space."""
    parts = (part for word in _LOST.findall(line) for part in language.lower(word).split("?"))
    is_unsure = "\ufffd" in line or not language.dictionary
    return bool(_HAS_LOST(line)) and (is_unsure or any(len(part) < 2 or language.lacks(part) for part in parts))


def _with_lost_letters(language: Language, match: re.Match[str]) -> str:
    """Fill in the letters of a word that show as ? or �, if only one word of the language fits."""
    word = match[0]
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
    language, lines = get_language(lang or "und"), text.split("\n")
    own = f"{language.letters}{language.letters.upper()}İ"
    if not all(sign.isascii() or sign in own for sign in set(text)):
        lines = _decoded_again(text)
        for shown_for in language.misread:
            lines = _with_own_letters(lines, shown_for, language)
    suspect = enumerate(lines, 1) if "?" in text or "\ufffd" in text else ()
    lost = [number for number, line in suspect if _has_lost_letters(line, language)]
    for number in lost if language.is_dictionary_complete else ():
        lines[number - 1] = _LOST.sub(partial(_with_lost_letters, language), lines[number - 1])
    if lost := [number for number in lost if _HAS_LOST(lines[number - 1])]:
        more = f" and {len(lost) - MOST_NAMED} more" * (len(lost) > MOST_NAMED)
        place = name if ", line " in str(name) else f"{name}, line {', '.join(map(str, lost[:MOST_NAMED]))}{more}"
        _LOG.warning(f"{place}: letters are lost, and show as ? or �. Correct them, or give --encoding.")
    return "\n".join(lines)


def mend_marks(text: str, lang: str | None) -> str:
    """Turn HTML's entities into their characters, and join a suffix to the name that an apostrophe parts it from."""
    text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    text = _ODD_APOSTROPHE.sub("’", _QUOTED_BY_PAIRS.sub(r'"\1"', text))
    return get_language(lang).rejoin(text) if lang else text


def read_running_text(path: Path | None, lang: str | None, largest_mb: int = LARGEST_MB) -> str:
    """Read a file of text in a language, or standard input, and mend it."""
    text = mend_letters(read_text(path, lang, largest_mb), lang, path or "standard input")
    return unicodedata.normalize("NFC", mend_marks(text, lang))
