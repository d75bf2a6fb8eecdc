"""Noise marks, and the notation for words that are not said whole."""

STEADY, PASSING, FILLER, SPEAKER_NOISE, MUSIC = "#sta#", "#int#", "#fil#", "#spk#", "#music#"
MARKS = (STEADY, PASSING, FILLER, SPEAKER_NOISE, MUSIC)
MEANINGS = dict(zip(MARKS, ("steady noise", "passing noise", "filled pause", "speaker's noise", "music"), strict=True))
BEDS = (STEADY, MUSIC)  # they lie under a whole segment


def is_broken(word: str) -> bool:
    """Return whether a word is mispronounced (`*word`), cut off (`wor~`, `~ord`) or unintelligible (`**`)."""
    return word.startswith(("*", "~")) or word.endswith("~")


def spoken_words(text: str) -> list[str]:
    return [word for word in text.split() if word not in MARKS]


def four_units(mark: str) -> str:
    """Return a mark's name in the formats that know SpeeCon's four noise units, where music is steady noise."""
    return (STEADY if mark == MUSIC else mark).strip("#")
