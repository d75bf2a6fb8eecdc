"""Rewording text by rule as a subtitler would, with edits that sound much like what is said."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from g2p.language import Language
from recipes.channel import Rng

REWORDED_WORDS = 0.075  # the chance that an edit starts at a word
OTHER_SENTENCE = 0.015  # the chance that a sentence gives way to another
SMALL = 4  # letters of the words that subtitlers most often drop and add
KINDS = {"omission": 0.34, "phrase": 0.1, "ending": 0.22, "addition": 0.1, "small": 0.06, "other": 0.12, "order": 0.06}


def _pick(choices: Sequence[str], rng: Rng) -> str:
    return choices[int(rng.integers(len(choices)))]


class Reworder:
    """It takes its small words and its endings from the sentences of one language."""

    def __init__(self, sentences: Sequence[str], language: Language) -> None:
        self.language, self.sentences = language, sentences
        self.words = [word for sentence in sentences for word in language.normalize(sentence).split()]
        self.small = [word for word in self.words if len(word) <= SMALL and not language.lacks(word)]
        endings = Counter(word[-size:] for word in self.words if len(word) > SMALL for size in (1, 2, 3, 4))
        self.endings = ["", *(ending for ending, _ in endings.most_common(150))]
        self._forms: dict[str, list[str]] = {}

    def forms(self, word: str) -> list[str]:
        """Return words of the language that share this one's stem."""
        if word not in self._forms:
            stems = [word[: len(word) - cut] for cut in range(4) if len(word) - cut >= max(3, len(word) // 2)]
            found = {
                form for stem in stems for ending in self.endings if not self.language.lacks(form := stem + ending)
            }
            self._forms[word] = sorted(form for form in found if form != word)
        return self._forms[word]

    def _edit(self, words: list[str], rng: Rng) -> None:
        """Make one edit in place. The words keep their punctuation, but for the sentence's last."""
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        weights = [
            3.0 if (len(word) <= SMALL + 1) == (kind != "ending") and kind in ("omission", "small", "ending") else 1.0
            for word in words
        ]
        weights[0] *= 2 if kind in ("omission", "addition", "phrase") else 1
        at = int(rng.choice(len(words), p=[weight / sum(weights) for weight in weights]))
        bare = words[at].rstrip(",;:")
        if (
            kind in ("omission", "phrase")
            and len(words) > (size := 1 if kind == "omission" else rng.integers(2, 5)) + 1
        ):
            del words[at : at + size]
        elif kind == "ending" and (forms := self.forms(self.language.lower(bare))):
            words[at] = bare[0] + _pick(forms, rng)[1:] + words[at][len(bare) :]
        elif kind == "addition":
            words.insert(at, _pick(self.small if rng.random() < 0.7 else self.words, rng))
        elif kind in ("small", "other"):
            words[at] = _pick(self.small if kind == "small" else self.words, rng) + words[at][len(bare) :]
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
