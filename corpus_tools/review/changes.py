"""A suggestion or a repair as the changes that it makes to a text, word by word."""

from difflib import SequenceMatcher
from typing import NamedTuple

from g2p.definition import Language
from schemas.marks import MARKS, spoken_words
from schemas.records import Segment


class Stretch(NamedTuple):
    """Some words of a text, and what stands for them in another. Where the two agree, `new` is None."""

    old: str
    new: str | None = None


def changes_between(text: str, other: str) -> list[Stretch]:
    """Return a text in stretches, with what `other` changes in it. Its noise marks stay, whatever is chosen.

    Words that are replaced one for one are changes of their own, so that each can be taken or refused.
    """
    tokens, wanted, found, done = text.split(), spoken_words(other), list[Stretch](), 0
    places = [*(at for at, token in enumerate(tokens) if token not in MARKS), len(tokens)]
    for kind, first, last, start, end in SequenceMatcher(None, spoken_words(text), wanted, False).get_opcodes():
        is_paired = last - first == end - start
        parts = [(first + at, first + at + 1, [word]) for at, word in enumerate(wanted[start:end])]
        for left, right, new in () if kind == "equal" else parts if is_paired else [(first, last, wanted[start:end])]:
            old = tokens[places[left] : places[right - 1] + 1] if right > left else []
            found += [Stretch(" ".join(tokens[done : places[left]]))] * (places[left] > done)
            found.append(Stretch(" ".join(old), " ".join([*new, *(token for token in old if token in MARKS)])))
            done = places[left] + len(old)
    return found + [Stretch(" ".join(tokens[done:]))] * (done < len(tokens))


def repair_of(segment: Segment, language: Language) -> list[Stretch]:
    """Return the transcript's words for a segment, with what the recogniser or a person has changed in them."""
    from g2p.readings import closest

    readings, said = [token.readings for token in language.tokenise(segment.written)], spoken_words(segment.text)
    written = (word for choices, at in zip(readings, closest(readings, said), strict=True) for word in choices[at])
    return changes_between(" ".join(spoken_words(" ".join(written))), segment.text)


def as_text(stretches: list[Stretch]) -> str:
    """Write changes as `git diff --word-diff` does."""
    return " ".join(
        old if new is None else f"[-{old}-]" * bool(old) + f"{{+{new}+}}" * bool(new) for old, new in stretches
    )
