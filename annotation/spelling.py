"""Words that the language lacks. A recogniser's mistake sounds just like the speech, so only a dictionary shows it."""

from collections.abc import Iterator, Sequence

from annotation.evidence import Evidence
from annotation.script import Slot
from g2p.language import Language

LACKING_RISK = 0.5  # of such a word, at the least: it is as likely a mistake as a rare word or a loan
MACHINE_MADE = 0.01  # people's subtitles have fewer unknown words than this share of those in lower case


def _words(slot: Slot) -> Iterator[str]:
    return (said.word for said in slot.choices[0].words if said.phones)


def names_in(slots: Sequence[Slot], language: Language) -> set[str]:
    """Return the words that a transcript writes as names, which no dictionary needs to have.

    A capital at the start of a sentence counts as a sign of one only where the other words are spelled well.
    """
    small = [word for slot in slots if not slot.is_capital for word in _words(slot)]
    is_careful = bool(small) and sum(map(language.lacks, small)) <= MACHINE_MADE * len(small)
    return {word for slot in slots if slot.is_name or (slot.is_capital and is_careful) for word in _words(slot)}


def lacking_words(evidence: Evidence, names: set[str], language: Language) -> dict[int, str]:
    """Return, by the index of its placed slot, each word that is neither in the language nor one of the names."""
    if not language.is_dictionary_complete:
        return {}
    return {
        index: said.word
        for index in range(len(evidence.placed))
        for said in evidence.said(index)
        if said.phones and said.word not in names and language.lacks(said.word)
    }
