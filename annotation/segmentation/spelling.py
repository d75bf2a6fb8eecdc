"""Words that the language lacks. A recogniser's mistake sounds just like the speech, so only a dictionary shows it."""

from collections.abc import Iterator, Sequence

from annotation.alignment.result import Alignment
from annotation.alignment.text import AlignmentText, Slot
from annotation.opinion.chosen import ChosenWord
from g2p.definition import Language

MOST_UNKNOWN = 0.01  # people's subtitles have fewer unknown words than this share of those in lower case


def _words(slot: Slot) -> Iterator[str]:
    return (said.word for said in slot.choices[0].words if said.phones)


class Spelling:
    """How well a transcript is spelled, and the words that it writes as names, which no dictionary needs to have.

    Its capitals are a sign of a name only where its other words are spelled well, as a machine's are not.
    """

    def __init__(self, reference: AlignmentText, language: Language) -> None:
        slots = reference.slots
        small = [word for slot in slots if not slot.is_capital for word in _words(slot)]
        self.language, self.is_checked = language, language.is_dictionary_complete
        self.is_careful = not self.is_checked or sum(map(language.lacks, small)) <= MOST_UNKNOWN * len(small)
        self.is_shouted = reference.is_shouted
        shows_names = self.is_careful and not self.is_shouted
        self.names = {word for slot in slots if shows_names and slot.is_capital for word in _words(slot)}

    def _is_vouched_for(self, word: ChosenWord) -> bool:
        """Return whether the recogniser takes one of the transcript's words for a name too."""
        if word.source is None or not word.slot.is_capital:
            return False
        if self.is_shouted:
            return any(reading.slot.is_capital for reading in word.recognised)
        return word.provenance == "agreed" and word.slot.is_name and word.recognised[0].slot.is_name

    def lacking(self, alignment: Alignment, words: Sequence[ChosenWord]) -> dict[int, str]:
        """Return, by the index of its aligned slot, each word that is neither in the language nor a name."""
        return {
            index: said.word
            for index, aligned in enumerate(alignment.aligned if self.is_checked else ())
            for said in alignment.said(index)
            if said.phones
            and said.word not in self.names
            and self.language.lacks(said.word)
            and not self._is_vouched_for(words[aligned.slot])
        }
