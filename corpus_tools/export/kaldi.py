"""A Kaldi data directory for each split, and a dictionary directory."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from corpus_tools.editing.ids import slug
from corpus_tools.export.tracks import ExportSource, gender_in
from corpus_tools.release.files import write_texts
from g2p.lexicon.formats import WRITERS, Entry
from g2p.phones import SILENCE
from schemas.marks import MARKS, four_units, is_broken

UNKNOWN, SPOKEN_NOISE = "<unk>", "spn"
NOISES = sorted({four_units(mark) for mark in MARKS})


def sorted_lines(lines: Iterable[str]) -> str:
    """Join distinct lines in the order of their bytes, as Kaldi and HTK want."""
    return "".join(sorted((f"{line}\n" for line in set(lines)), key=str.encode))


def _word(word: str) -> str:
    """Write a word or noise mark for Kaldi, which keeps `#` for disambiguation."""
    return f"<{four_units(word)}>" if word in MARKS else UNKNOWN if is_broken(word) else word


def write(exported: ExportSource, folder: Path, final: Path) -> None:
    tables: dict[str, list[str]] = defaultdict(list)
    by_speaker: dict[tuple[str, str], list[str]] = defaultdict(list)
    genders = defaultdict[str, dict[str, str]](dict)
    for track in exported.tracks():
        (segment,) = track.segments
        speaker = slug(segment.speaker)
        name, wav = f"{speaker}-{track.id}", f"wav/{track.id}.wav"
        track.write_wav(folder / wav)
        row = {
            "wav.scp": final / wav,
            "text": " ".join(map(_word, segment.text.split())),
            "utt2spk": speaker,
            "utt2dur": track.duration,
        }
        for table, value in row.items():
            tables[f"{track.split}/{table}"].append(f"{name} {value}")
        by_speaker[track.split, speaker].append(name)
        genders[track.split][speaker] = gender_in(exported.fields(segment))
    for (split, speaker), names in by_speaker.items():
        tables[f"{split}/spk2utt"].append(" ".join([speaker, *sorted(names)]))
    for split, known in genders.items():
        if all(known.values()):  # Kaldi wants every speaker's, or no such file
            tables[f"{split}/spk2gender"] = [f"{speaker} {gender}" for speaker, gender in known.items()]
    words = exported.lexicon()
    entries = [Entry(UNKNOWN, SPOKEN_NOISE), *(Entry(f"<{noise}>", noise) for noise in NOISES), *words]
    weighted = sorted(
        (line.split() for line in WRITERS["kaldi"][1](entries).splitlines()),
        key=lambda row: " ".join([row[0], *row[2:]]).encode(),
    )
    lexicons = {  # Kaldi compares the two line by line
        "dict/lexiconp.txt": "".join(" ".join(row) + "\n" for row in weighted),
        "dict/lexicon.txt": "".join(" ".join([word, *phones]) + "\n" for word, _, *phones in weighted),
    }
    tables["dict/nonsilence_phones.txt"] = [phone for entry in words for phone in entry.phones.split()]
    tables["dict/silence_phones.txt"] = [SILENCE, SPOKEN_NOISE, *NOISES]
    tables["dict/optional_silence.txt"] = [SILENCE]
    tables["dict/extra_questions.txt"] = [" ".join(tables["dict/silence_phones.txt"])]
    write_texts(folder, {name: sorted_lines(lines) for name, lines in tables.items()} | lexicons)
