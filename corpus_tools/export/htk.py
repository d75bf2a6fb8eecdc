"""HTK: master label files of words, monophones and triphones, a dictionary, and lists."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from corpus_tools.export.kaldi import NOISES, SPOKEN_NOISE, UNKNOWN, sorted_lines
from corpus_tools.export.tracks import ExportSource, Track
from corpus_tools.release.files import write_texts
from g2p.phones import SILENCE, htk_name, triphones
from schemas.marks import FILLER, SPEAKER_NOISE, four_units
from schemas.records import Phone
from schemas.tables import format_table

TICKS = 10_000_000  # in a second
SILENT_WORD = "!sil"  # `sil` is a Turkish word


class Label(NamedTuple):
    start: float
    end: float
    name: str
    word: str = ""  # on a word's first phone


def _filled(labels: list[Label], track: Track) -> Iterator[Label]:
    """Yield the labels with a speaker's noise or silence in every gap."""
    clock, events = 0.0, [e for e in track.segments[0].events if e.tag in (FILLER, SPEAKER_NOISE)]
    for label in [*labels, Label(track.duration, track.duration, "")]:
        if label.start > clock:
            noise = next(
                (four_units(e.tag) for e in events if clock <= track.time((e.start + e.end) / 2) < label.start), None
            )
            yield Label(clock, label.start, noise or SILENCE, f"[{noise}]" if noise else SILENT_WORD)
        if label.name:
            yield label
        clock = max(clock, label.end)


def _levels(track: Track) -> dict[str, list[Label]]:
    timed = [
        word if word.phones else replace(word, text=UNKNOWN, phones=(Phone(SPOKEN_NOISE, word.start, word.end),))
        for word in track.segments[0].words
    ]
    words = [Label(track.time(word.start), track.time(word.end), word.text, word.text) for word in timed]
    phones = [
        Label(track.time(phone.start), track.time(phone.end), htk_name(phone.symbol), "" if at else word.text)
        for word in timed
        for at, phone in enumerate(word.phones)
    ]
    contexts = [
        label._replace(name=name)
        for label, name in zip(phones, triphones([label.name for label in phones]), strict=True)
    ]
    return {
        "words": [Label(label.start, label.end, label.word) for label in _filled(words, track)],
        "monophones": list(_filled(phones, track)),
        "triphones": list(_filled(contexts, track)),
    }


def write(exported: ExportSource, folder: Path, final: Path) -> None:
    files: dict[str, list[str]] = defaultdict(list)
    used: dict[str, set[str]] = defaultdict(set)
    for track in exported.tracks():
        track.write_wav(folder / "wav" / f"{track.id}.wav")
        files[f"{track.split}.scp"].append(
            f'"{final}/wav/{track.id}.wav"' if " " in str(final) else f"{final}/wav/{track.id}.wav"
        )
        for level, labels in _levels(track).items():
            lines = (
                f"{round(start * TICKS)} {round(end * TICKS)} {name} {word}".rstrip()
                for start, end, name, word in labels
            )
            mlf = files[f"{track.split}.{level}.mlf"]
            mlf += [*["#!MLF!#"] * (not mlf), f'"*/{track.id}.lab"', *lines, "."]
            used[level].update(label.name for label in labels)
    entries = exported.lexicon()
    phones = sorted({phone for entry in entries for phone in entry.phones.split()})
    dictionary = [f"{entry.word} {' '.join(map(htk_name, entry.phones.split()))}" for entry in entries]
    dictionary += [f"{SILENT_WORD} [] {SILENCE}", f"{UNKNOWN} {SPOKEN_NOISE}"]
    dictionary += [f"[{noise}] [] {noise}" for noise in NOISES]
    lists = {
        "dictionary": dictionary,
        "words.list": [line.split()[0] for line in dictionary],
        "monophones.list": [*map(htk_name, phones), SILENCE, SPOKEN_NOISE, *NOISES],
        "triphones.list": list(used["triphones"]),
    }
    texts = {name: "\n".join(lines) + "\n" for name, lines in files.items()} | {
        name: sorted_lines(lines) for name, lines in lists.items()
    }
    write_texts(
        folder,
        texts | {"aliases.tsv": format_table([("alias", "sampa"), *((htk_name(phone), phone) for phone in phones)])},
    )
