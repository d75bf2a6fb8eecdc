"""A corpus of made-up rows over noise, for tests of what happens after the build."""

import hashlib

import numpy as np

from annotation.audio.media import write_flac
from corpus_tools.editing.ids import assign_ids
from corpus_tools.store.database import Store
from corpus_tools.store.facts import SETTINGS, Settings
from corpus_tools.store.recordings import Recording, audio_path
from g2p.language import get_language
from g2p.polish.numerals import cardinal
from schemas.files import file_names
from schemas.records import Phone, Quality, Segment, Word

SECONDS = 2  # of each segment


def segment_of(text, start, speaker, **fields):
    variants, words, step = get_language("pl").pronounce(text.split()), [], 1.6 / len(text.split())
    for at, word in enumerate(text.split()):
        symbols = variants[word][0].split()
        times = np.linspace(start + 0.2 + at * step, start + 0.2 + (at + 1) * step, len(symbols) + 1).round(3).tolist()
        words.append(Word(word, times[0], times[-1], 1.0, tuple(map(Phone, symbols, times, times[1:]))))
    fields = {
        "written": text,
        "status": "accepted",
        "confidence": 1.0,
        "quality": Quality(30.0, 0.0, "studio"),
    } | fields
    return Segment(start=start, end=start + SECONDS, text=text, speaker=speaker, words=tuple(words), **fields)


def add_recording(corpus, name, speakers, texts=None, sound=None, **fields):
    """A segment for each of `speakers`. Recordings with the same `sound` have the same audio."""
    seed = int(hashlib.sha256((sound or name).encode()).hexdigest()[:6], 16)
    rng = np.random.default_rng(seed)
    steps = 25 * SECONDS * len(speakers)
    audio = (rng.standard_normal(640 * steps) * np.repeat(10 ** rng.uniform(2, 3.6, steps), 640)).astype(np.int16)
    texts = texts or [cardinal(seed + at) for at in range(len(speakers))]
    segments = [
        segment_of(text, float(SECONDS * at), who, **fields)
        for at, (text, who) in enumerate(zip(texts, speakers, strict=True))
    ]
    digest = hashlib.sha256(name.encode()).hexdigest()
    with Store(corpus, create=True) as store, store.transaction():
        store.facts[SETTINGS] = Settings("pl", "builtin")
        source = f"/home/someone/{name}.ts"
        recording = Recording(name=name, source=source, sha256=digest, seconds=len(audio) / 16000, key="made up")
        audio_path(corpus, recording).parent.mkdir(exist_ok=True)
        write_flac(audio_path(corpus, recording), audio)
        store.recordings.put(recording)
        store.segments.put(name, assign_ids(segments, name))


def contents(folder):
    return {name: (folder / name).read_bytes() for name in file_names(folder) if (folder / name).is_file()}
