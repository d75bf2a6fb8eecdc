"""The label sequences that a network learns."""

from collections.abc import Iterable

from annotation.acoustics import inventory
from g2p.definition import Language
from g2p.phones import SILENCE, triphones
from schemas.marks import FILLER, PASSING, SPEAKER_NOISE, is_broken
from schemas.release import Utterance

BLANK, UNKNOWN, SPACE = "<blank>", "<unk>", "|"
NOISE_UNITS = (FILLER, SPEAKER_NOISE, PASSING)


def is_trainable(segment: Utterance) -> bool:
    return bool(segment.monophones) and not any(is_broken(word.text) for word in segment.words)


def labels_of(segment: Utterance, kind: str) -> list[str]:
    """Return a segment's monophones, triphones or letters, with the noise units in their places."""
    phones = segment.monophones.split()
    units = iter(triphones(phones) if kind == "triphones" else phones)
    words, labels = iter(segment.words), list[str]()
    for token in segment.text.split():
        if token.startswith("#"):
            labels += [token] * (token in NOISE_UNITS)
        elif kind == "letters":
            labels += [SPACE] * any(label not in NOISE_UNITS for label in labels[-4:]) + list(token)
        else:
            labels += [next(units) for _ in next(words).phones]
    return labels


def scored(labels: Iterable[str]) -> list[str]:
    """Return the labels that the error rate counts."""
    return [label for label in labels if label not in (*NOISE_UNITS, SILENCE, SPACE)]


def as_text(labels: list[str], kind: str) -> str:
    if kind != "letters":
        return " ".join(labels)
    return " ".join(
        "".join(" " if label == SPACE else f" {label} " if label in NOISE_UNITS else label for label in labels).split()
    )


def unit_of(label: str, kind: str, language: Language) -> int | None:
    """Return the nearest of the build's multilingual units."""
    if label == BLANK:
        return inventory.BLANK
    if kind == "letters" or label in (UNKNOWN, *NOISE_UNITS):
        return None
    centre = label.partition("-")[2].rpartition("+")[0] if kind == "triphones" else label
    return next(iter(inventory.units_of(language.ipa(centre))), None)
