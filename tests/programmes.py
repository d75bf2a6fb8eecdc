"""Short programmes cut from the Polish demo bulletin, each with a text beside it."""

import numpy as np
import soundfile
from msgspec.structs import replace
from scipy.signal import resample_poly

from annotation.audio.media import decode
from corpus_tools import Corpus
from corpus_tools.demo import BULLETINS

BRIEF_EPOCHS = 1  # of adaptation, in tests that are not about its quality


class Programmes:
    """A maker of programmes. The bulletin has one voice, and the later half of it is slowed down to give a second."""

    def __init__(self, corpus):
        audio, found = decode(BULLETINS / "pl/bulletin.opus") / 32768, Corpus(corpus).segments()
        self.sentences = [replace(s, speaker="EWA" if at < len(found) // 2 else "JAN") for at, s in enumerate(found)]
        self.voices = [[s for s in self.sentences if s.speaker == name] for name in ("EWA", "JAN")]
        clips = {s: audio[round(s.start * 16000) : round(s.end * 16000)] for s in self.sentences}
        self.clips = clips | {s: resample_poly(clips[s], 6, 5) for s in self.voices[1]}

    def write(self, path, sentences, labelled=False, lead=0.5):
        """Write audio in the format that the name ends in, and its text."""
        path.parent.mkdir(parents=True, exist_ok=True)
        parts = [np.zeros(round(lead * 16000)), *(np.pad(self.clips[s], (0, 8000)) for s in sentences)]
        soundfile.write(path, np.concatenate(parts), 16000)
        self.write_text(path, sentences, labelled)

    def write_text(self, media, sentences, labelled=False):
        lines = [f"{s.speaker}: " * labelled + f"{s.written}\n" for s in sentences]
        media.with_suffix(".txt").write_text("".join(lines), encoding="utf-8")
