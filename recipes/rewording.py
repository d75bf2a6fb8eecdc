"""Rewording text by rule as a subtitler would, with edits that sound much like what is said."""

from collections import Counter
from collections.abc import Sequence

from g2p.definition import Language
from recipes.channel import Rng

REWORDED_WORDS = 0.075  # the chance that an edit starts at a word
OTHER_SENTENCE = 0.015  # the chance that a sentence gives way to another
SMALL = 4  # letters of the words that subtitlers most often drop and add
VOWELS = "aeiouy"
KINDS = {
    "omission": 0.32,
    "phrase": 0.09,
    "ending": 0.19,
    "beginning": 0.06,
    "vowel": 0.03,
    "addition": 0.09,
    "small": 0.06,
    "other": 0.11,
    "order": 0.05,
}
FORMS = ("ending", "beginning", "vowel")  # the kinds that make another word of the language out of the one that is said


def _pick(choices: Sequence[str], rng: Rng) -> str:
    return choices[int(rng.integers(len(choices)))]


class Reworder:
    """A maker of subtitlers' edits, which takes its small words and endings from the sentences of one language."""

    def __init__(self, sentences: Sequence[str], language: Language) -> None:
        self.language, self.sentences = language, sentences
        self.words = [word for sentence in sentences for word in language.normalize(sentence).split()]
        self.small = [word for word in self.words if len(word) <= SMALL and not language.lacks(word)]
        endings = Counter(word[-size:] for word in self.words if len(word) > SMALL for size in (1, 2, 3, 4))
        self.endings = ["", *(ending for ending, _ in endings.most_common(150))]
        beginnings = Counter(word[:size] for word in self.words if len(word) > SMALL for size in (1, 2, 3))
        self.beginnings = ["", *(beginning for beginning, _ in beginnings.most_common(60))]
        self._forms: dict[tuple[str, str], list[str]] = {}

    def forms(self, word: str, kind: str) -> list[str]:
        """Return the words of the language that differ from this one in its ending, its beginning or a vowel."""
        if (word, kind) not in self._forms:
            cuts = [cut for cut in range(4) if len(word) - cut >= max(3, len(word) // 2)]
            if kind == "ending":
                found = {word[: len(word) - cut] + ending for cut in cuts for ending in self.endings}
            elif kind == "beginning":
                found = {beginning + word[cut:] for cut in cuts for beginning in self.beginnings}
            else:
                places = [(at, at + (word[at] in VOWELS)) for at in range(1, len(word))]
                found = {word[:start] + vowel + word[end:] for start, end in places for vowel in ["", *VOWELS]}
            self._forms[word, kind] = sorted(form for form in found - {word} if not self.language.lacks(form))
        return self._forms[word, kind]

    def _edit(self, words: list[str], rng: Rng) -> None:
        """Make one edit in place. The words keep their punctuation, but for the sentence's last."""
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        is_small = [len(word) <= SMALL + 1 for word in words]
        weights = [1.0 + 2 * (kind in ("omission", "small") if small else kind in FORMS) for small in is_small]
        weights[0] *= 2 if kind in ("omission", "addition", "phrase") else 1
        at = int(rng.choice(len(words), p=[weight / sum(weights) for weight in weights]))
        bare = words[at].rstrip(",;:")
        if (
            kind in ("omission", "phrase")
            and len(words) > (size := 1 if kind == "omission" else rng.integers(2, 5)) + 1
        ):
            del words[at : at + size]
        elif kind in FORMS and (forms := self.forms(self.language.lower(bare), kind)):
            words[at] = _pick(forms, rng) + words[at][len(bare) :]
        elif kind == "addition":
            words.insert(at, _pick(self.small if rng.random() < 0.7 else self.words, rng))
        elif kind in ("small", "other"):
            rhymes = [word for word in self.words if word[-2:] == bare[-2:] and word != bare]  # as a synonym often is
            words[at] = _pick(self.small if kind == "small" else rhymes or self.words, rng) + words[at][len(bare) :]
        elif kind == "order" and at + 1 < len(words):
            words[at : at + 2] = words[at + 1], words[at]

    def __call__(self, sentence: str, rng: Rng) -> str:
        """Return a sentence as a subtitle, with a capital and a full stop."""
        if rng.random() < OTHER_SENTENCE:
            sentence = _pick(self.sentences, rng)
        words = sentence.rstrip('.?!…"”» ').split()
        if not self.language.lacks(first := self.language.lower(words[0])):
            words[0] = first
        for _ in range(rng.binomial(len(words), REWORDED_WORDS)):
            self._edit(words, rng)
        text = " ".join(words).rstrip(",;:")
        return text[0].upper() + text[1:] + ("?" if sentence.endswith("?") else ".")
