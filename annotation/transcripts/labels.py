"""Telling a speaker's label from words that are said before a colon, and a role from a name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from g2p.data import read_rows

_LABEL = re.compile(r"^(?:(?:prof|dr|red|ks|min)\.? ){0,3}([^\W\d_][\w.'’-]*(?: [\w.'’#-]+){0,3}) {0,3}:(?:\s+|$)")
_BRACKETED = re.compile(r"^([-–—> ]*)(?:[\[(]([^\[\]()\n]{1,40})[\])] ?:|\[((?i:speaker|spk)[ _]?\d+)\])", re.MULTILINE)
_NUMBERED = re.compile(r"(\w{1,2}|s|sp|spk)?[ _#-]?\d+|[a-z]")  # S0001, P2, A
_DOTTED = str.maketrans("İı", "ii")
DIALOGUE = 0.2  # the share of lines with a label from which a transcript is a dialogue


def folded(name: str) -> str:
    """Return a name in a form that is the same in capitals and in mixed case, also in Turkish."""
    return " ".join(name.translate(_DOTTED).casefold().split()).rstrip(".")


_ROWS = [
    (kind, lang, set(map(folded, words.split()))) for kind, lang, words in read_rows(Path(__file__).with_suffix(".tsv"))
]
_SAID = {word for kind, _, words in _ROWS if kind == "said" for word in words}


@cache
def _roles(lang: str | None) -> set[str]:
    """Return the English roles and those of a language, or of all. `Adam` is Turkish for man, and a Polish name."""
    return {
        word for kind, code, words in _ROWS if kind == "role" and (not lang or code in (lang, "en")) for word in words
    }


def _words(label: str) -> list[str]:
    """Return the words of a label, without its number or letter."""
    return re.findall(r"[^\W\d_]{2,}", folded(label))


def is_numbered(label: str) -> bool:
    """Return whether a label counts speakers, as `SPEAKER_00` or `A` does, so that it is one person's throughout."""
    return bool(_NUMBERED.fullmatch(folded(label)) or (is_role(label) and re.search(r"(\d| \w)$", label)))


def is_role(label: str, lang: str | None = None) -> bool:
    """Return whether a label says what someone is and not who, so that it is another's in the next recording."""
    words = _words(label)
    is_described = bool(words) and words[-1] in _roles(lang)  # OLD WOMAN
    return is_described or bool(_NUMBERED.fullmatch(folded(label)))


def unbracketed(text: str) -> str:
    """Write a label such as `[SPEAKER_00]:` without its brackets, which would make it a note."""
    return _BRACKETED.sub(lambda match: f"{match[1]}<v {match[2] or match[3]}>", text)


class Labels:
    """The labels of one transcript, which are told by how they are written and by whether they come again."""

    def __init__(self, lines: Sequence[str]) -> None:
        found = (match[1] for line in lines if (match := _LABEL.match(line)) and self._may_be_one(match[1]))
        self.counts = Counter(map(folded, found))
        self.is_dialogue = len(self.counts) > 1 and self.counts.total() >= max(3, DIALOGUE * len(lines))

    @staticmethod
    def _may_be_one(label: str) -> bool:
        words, is_titled = _words(label), all(not word[0].islower() for word in label.split())
        return not (words and set(words) <= _SAID) and len(words) < 4 and (is_titled or set(words) <= _roles(None))

    def split(self, line: str) -> tuple[str | None, str]:
        """Return a line's label, if it has one, and what is said in it."""
        if not (match := _LABEL.match(line)) or not self._may_be_one(label := match[1]):
            return None, line
        rest = line[match.end() :]
        stands_out = label.isupper() and not rest.isupper()
        recurs = self.counts[folded(label)] > 1 or (self.is_dialogue and " " in label)
        is_label = stands_out or ((recurs or is_role(label)) and (self.is_dialogue or not rest[:1].islower()))
        return (label, rest) if is_label else (None, line)
