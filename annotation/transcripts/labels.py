"""Telling a speaker's label from words that are said before a colon, and a role from a name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from g2p.data import read_rows

_LABEL = re.compile(r"^(?:(?:prof|dr|red|ks|min)\.? ){0,3}([^\W\d_][\w.'’-]*(?: [\w.'’#-]+){0,3}) {0,3}:(?:\s+|$)")
_BRACKETED = re.compile(
    r"^([-–—> ]*)(?:\[((?i:speaker|spk)[ _]?\d+)\](?: ?:)?|[\[(]([^\[\]()\n]{1,40})[\])] ?:)", re.MULTILINE
)
_NUMBERED = re.compile(r"(\w{1,2}|s|sp|spk)?[ _#-]?\d+|[a-z]")  # S0001, P2, A
_DOTTED = str.maketrans("İı", "ii")
_PARTICLES = {"von", "der", "van", "de", "da", "di", "la", "le", "al", "el", "bin"}  # in names, and in lower case
_UNNAMED = "\t"  # starts the label of a voice that has no name, since no name holds a tab
DIALOGUE = 0.2  # the share of lines with a label from which a transcript is a dialogue


def folded(name: str) -> str:
    """Return a name in a form that is the same in capitals and in mixed case, also in Turkish."""
    return " ".join(name.translate(_DOTTED).casefold().split()).rstrip(".")


_ROWS = [
    (kind, lang, set(map(folded, words.split()))) for kind, lang, words in read_rows(Path(__file__).with_suffix(".tsv"))
]
_SAID, _QUOTING = ({word for kind, _, words in _ROWS if kind == one for word in words} for one in ("said", "quoting"))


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
    return bool(_NUMBERED.fullmatch(folded(label)) or (is_role(label) and re.search(r"(\d| \w| [IVX]+)$", label)))


def is_role(label: str, lang: str | None = None) -> bool:
    """Return whether a label says what someone is and not who, so that it is another's in the next recording."""
    if _NUMBERED.fullmatch(folded(label)):
        return True
    words, roles = _words(label), _roles(lang)
    has_full_name = sum(len(word) > 2 for word in words[1:]) > 1  # REPORTER JAN NOWAK, and not REPORTER TVP
    return bool(words) and (words[-1] in roles or (words[0] in roles and not has_full_name))


def unnamed(label: object) -> str:
    """Return the label of a voice that is told apart within one recording, and has no name."""
    return f"{_UNNAMED}{label}"


def is_named(label: str) -> bool:
    return not label.startswith(_UNNAMED)


def unbracketed(text: str) -> str:
    """Write a label such as `[SPEAKER_00]:` without its brackets, which would make it a note."""

    def as_voice(match: re.Match[str]) -> str:
        label = match[2] or match[3]
        return match[0] if label[0].islower() and not is_role(label) else f"{match[1]}<v {label}>"

    return _BRACKETED.sub(as_voice, text)


def _is_titled(label: str) -> bool:
    return all(not word[0].islower() or word in _PARTICLES for word in label.split())


class Labels:
    """The labels of one transcript, which are told by how they are written and by whether they come again."""

    def __init__(self, lines: Sequence[str]) -> None:
        found = (match[1] for line in lines if (match := _LABEL.match(line)) and self._may_be_one(match[1]))
        self.counts = Counter(map(folded, found))
        self.is_dialogue = len(self.counts) > 1 and self.counts.total() >= max(3, DIALOGUE * len(lines))

    @staticmethod
    def _may_be_one(label: str) -> bool:
        words = [word for word in _words(label) if word not in _PARTICLES]
        is_said = bool(words) and (set(words) <= _SAID or not _QUOTING.isdisjoint(words))
        return not is_said and len(words) < 4 and (_is_titled(label) or is_role(label))

    def split(self, line: str, is_mid_sentence: bool = False) -> tuple[str | None, str]:
        """Return a line's label, if it has one, and what is said in it."""
        if not (match := _LABEL.match(line)) or not self._may_be_one(label := match[1]):
            return None, line
        rest = line[match.end() :]
        stands_out = label.isupper() and not rest.isupper() and not (is_mid_sentence and len(label) == 1)
        recurs = self.counts[folded(label)] > 1 or (self.is_dialogue and " " in label)
        is_only_role = is_role(label) and (_is_titled(label) or is_numbered(label))
        fits = self.is_dialogue or not rest[:1].islower()
        is_label = stands_out or ((recurs or is_only_role) and fits and not (is_mid_sentence and label[0].islower()))
        return (label, rest) if is_label else (None, line)
