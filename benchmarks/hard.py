"""Hard programmes: one mix, spoiled in one way at a time."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pysubs2
from scipy import signal

from annotation.audio.arrays import Floats, to_audio, to_float
from annotation.audio.media import decode, write_flac
from benchmarks.harness import DATA, Json, scratch, table
from benchmarks.programmes import LANGUAGES, NO_RECOGNISER, SEEDS, built, mixed, percent, pooled, truth_of
from g2p.language import get_language
from recipes.channel import at_level
from schemas.clock import RATE, samples

MINUTES = 10
SPEECH_LEVEL = -26  # dB, as the mixer sets it


@dataclass
class Programme:
    lang: str
    wave: Floats
    sentences: list[Json]
    subtitles: pysubs2.SSAFile
    source: Path  # the mix
    text: str | None = None  # a plain transcript, in place of the subtitles

    def written(self) -> list[str]:
        return [sentence["written"] for sentence in self.sentences if sentence["written"]]

    def insert(self, before: int, wave: Floats, sentences: list[Json]) -> None:
        """Insert audio in the pause before a sentence. The times of `sentences` count from the start of `wave`."""
        at = (self.sentences[before - 1]["end"] + self.sentences[before]["start"]) / 2
        self.wave = np.concatenate([self.wave[: samples(at)], wave, self.wave[samples(at) :]])
        self.sentences[before:] = [_moved(s, at) for s in sentences] + [
            _moved(s, len(wave) / RATE) for s in self.sentences[before:]
        ]


def _moved(sentence: Json, by: float) -> Json:
    return sentence | {"start": sentence["start"] + by, "end": sentence["end"] + by}


@cache
def _foreign() -> Floats:
    """Return about ten minutes of Czech and Hungarian."""
    clips = [
        path for lang in ("cs", "hu") for path in sorted((DATA / f"speech/open/{lang}-commonvoice/audio").iterdir())
    ]
    return np.concatenate([at_level(to_float(decode(path)), SPEECH_LEVEL) for path in clips])


def _mistimed(programme: Programme) -> None:
    programme.subtitles.shift(s=60)
    programme.subtitles.transform_framerate(25, 23.976)


def _adverts(programme: Programme) -> None:
    advert = {"start": 0.3, "end": 599.7, "speaker": "advert", "spoken": "advert", "written": None, "tags": []}
    programme.insert(len(programme.sentences) // 2, np.pad(np.resize(_foreign(), samples(599)), samples(0.5)), [advert])


def _reordered(programme: Programme) -> None:
    lines = programme.written()
    stories = [" ".join(lines[at : at + 8]) for at in range(0, len(lines), 8)]
    programme.text = "\n".join(random.Random(0).sample(stories, len(stories)))


def _headlines(programme: Programme) -> None:
    long = [s for s in programme.sentences[10:] if s["written"] == s["spoken"] and s["end"] - s["start"] > 2.5]
    wave = programme.wave  # each insertion moves the rest
    for sentence in long[:: len(long) // 4]:
        clip = np.pad(wave[samples(sentence["start"] - 0.15) : samples(sentence["end"] + 0.15)], samples(0.3))
        programme.insert(1, clip, [_moved(sentence, 0.45 - sentence["start"])])


def _partial(programme: Programme) -> None:
    third = len(programme.sentences) // 3
    for sentence in programme.sentences[:third] + programme.sentences[2 * third :]:
        sentence["written"] = None
    programme.text = "\n".join(programme.written())


def _unpunctuated(programme: Programme) -> None:
    programme.text = re.sub(r"[^\w\s']", " ", get_language(programme.lang).lower(" ".join(programme.written())))


def _capitals(programme: Programme) -> None:
    for cue in programme.subtitles:
        cue.plaintext = (cue.plaintext.replace("i", "İ") if programme.lang == "tr" else cue.plaintext).upper()


def _telephone(programme: Programme) -> None:
    programme.wave = signal.sosfilt(signal.butter(10, (300, 3400), "bandpass", fs=RATE, output="sos"), programme.wave)


def _voice_over(programme: Programme) -> None:
    programme.wave += np.resize(_foreign(), len(programme.wave)) * 10 ** (-15 / 20)


def _other_speech(programme: Programme, keep: int) -> None:
    """Lay other speech on every fifth sentence, which then counts as wrong if it is accepted."""
    for index, sentence in enumerate(programme.sentences[::5]):
        speech = programme.wave[samples(sentence["start"]) : samples(sentence["end"])]
        speech[:] = keep * speech + at_level(_foreign()[samples(15 * index) :][: len(speech)], SPEECH_LEVEL)
        sentence["spoken"] = "x"


def _no_pauses(programme: Programme) -> None:
    """Start each sentence where the truth has the last one end."""
    parts, clock = [], 0.0
    for sentence in programme.sentences:
        parts.append(programme.wave[samples(sentence["start"]) : samples(sentence["end"])])
        sentence["start"], sentence["end"] = clock, (clock := clock + len(parts[-1]) / RATE)
    programme.wave = np.concatenate(parts)


def _stumbles(programme: Programme) -> None:
    """Repeat the second word of every fourth sentence, or begin it and break off. A build gives its times."""
    timed = {s["written"]: s["words"] for s in built(programme.source, programme.lang, *NO_RECOGNISER).accepted}
    for index, sentence in reversed(list(enumerate(programme.sentences))[::4]):
        words, said = timed.get(sentence["spoken"], []), sentence["spoken"].split()
        if len(words) == len(said) > 3:
            word, is_broken = words[1], index % 8 and len(words[1]["phones"]) > 4
            end = word["phones"][2]["end"] if is_broken else word["end"]
            extra = np.pad(programme.wave[samples(word["start"]) : samples(end)], (0, samples(0.08)))
            programme.wave = np.insert(programme.wave, samples(word["start"]), extra)
            sentence["spoken"] = " ".join([said[0], "xx" if is_broken else said[1], *said[1:]])
            sentence["end"] += len(extra) / RATE
            programme.sentences[index + 1 :] = [_moved(s, len(extra) / RATE) for s in programme.sentences[index + 1 :]]


CASES: dict[str, Callable[[Programme], object]] = {
    "as mixed": lambda programme: None,
    "subtitles a minute late, at another frame rate": _mistimed,
    "ten minutes of adverts": _adverts,
    "stories in another order": _reordered,
    "headlines said twice": _headlines,
    "transcript of a third": _partial,
    "no punctuation": _unpunctuated,
    "all capitals": _capitals,
    "telephone band": _telephone,
    "translation over the original, 15 dB down": _voice_over,
    "two people at once": lambda programme: _other_speech(programme, 1),
    "foreign speech under subtitles": lambda programme: _other_speech(programme, 0),
    "no pause between sentences": _no_pauses,
    "repeated words and false starts": _stumbles,
}


def spoiled(lang: str, case: str, seed: int) -> Path:
    source, folder = mixed(lang, seed, "srt", minutes=MINUTES), scratch()
    wave, subtitles = (
        to_float(decode(source / "input/programme01.ts")),
        pysubs2.load(str(source / "input/programme01.srt")),
    )
    CASES[case](programme := Programme(lang, wave, truth_of(source)["sentences"], subtitles, source))
    (folder / "input").mkdir()
    write_flac(folder / "input/programme01.flac", to_audio(programme.wave))
    if programme.text:
        (folder / "input/programme01.txt").write_text(programme.text, encoding="utf-8")
    else:
        programme.subtitles.save(str(folder / "input/programme01.srt"))
    truth = {"programme01": {"seconds": len(programme.wave) / RATE, "sentences": programme.sentences}}
    (folder / "truth.json").write_text(json.dumps(truth), encoding="utf-8")
    return folder


def main() -> None:
    rows = []
    for case in CASES:
        results = [pooled([built(spoiled(lang, case, seed), lang) for seed in SEEDS]) for lang in LANGUAGES]
        rows.append(
            [case, *(cell for r in results for cell in (r["yield"], f"{percent(r['wrong'])} of {r['segments']}"))]
        )
    table(
        "Hard programmes", ["", *(f"{name} {what}" for name in LANGUAGES.values() for what in ("yield", "wrong"))], rows
    )
