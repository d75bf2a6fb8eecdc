"""Synthesise the demo's bulletins from their texts. Needs the espeak-ng command.

python -m recipes.demo
"""

import io
import subprocess
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from annotation.audio.arrays import Floats
from annotation.transcripts.tiers import Interval
from annotation.transcripts.writers import srt_text
from corpus_tools.demo import BULLETINS, LANGUAGES
from g2p.data import read_rows
from recipes.channel import at_level
from recipes.synthesis import music
from schemas.clock import RATE, samples

LATE = 1.5  # seconds by which the subtitles follow the speech, as live ones do
PAUSE = 0.6


def speak(text: str, lang: str) -> Floats:
    wav = subprocess.run(
        ["espeak-ng", "-v", lang, "-s", "155", "--stdout"], input=text.encode(), capture_output=True, check=True
    )
    wave, rate = soundfile.read(io.BytesIO(wav.stdout), dtype="float32")
    return at_level(signal.resample_poly(np.trim_zeros(wave), RATE, rate), -24)


def bulletin(lang: str) -> tuple[Floats, str]:
    """Return its audio and its subtitles."""
    rng, pause = np.random.default_rng(3), np.zeros(samples(PAUSE), np.float32)
    parts, cues = [at_level(music(rng, 4), -26), pause], []
    for written, *said in read_rows(Path(__file__).with_name("bulletins") / f"{lang}.txt"):
        start = sum(map(len, parts)) / RATE + LATE
        if said == ["-"]:
            cues.append(Interval(start - PAUSE, start, written))
        else:
            parts += [speak("".join(said) or written, lang), pause]
            cues.append(Interval(start, start + len(parts[-2]) / RATE, written))
    wave = np.concatenate(parts)
    return wave + 3e-4 * rng.standard_normal(len(wave), np.float32), srt_text(cues)


if __name__ == "__main__":
    for code in LANGUAGES:
        sound, subtitles = bulletin(code)
        (BULLETINS / code).mkdir(exist_ok=True)
        soundfile.write(BULLETINS / code / "bulletin.opus", sound, RATE, "OPUS", format="OGG", compression_level=0.92)
        (BULLETINS / code / "bulletin.srt").write_text(subtitles, encoding="utf-8")
