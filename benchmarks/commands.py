"""Every command on a small input and on one ten times as large, as a process and as a call in a warm Python."""

import contextlib
import io
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, corpus, run, scratch, table
from benchmarks.programmes import mixed
from corpus_tools.cli import corpus as command
from g2p.data import read_rows
from schemas.tables import format_table

SEED, MINUTES = 201, 3  # no setting was chosen on this seed
# A name, and its arguments. `{x}` is one of the inputs, or what an earlier step has made; `{new}` is thrown away.
STEPS = """\
build {input} --lang pl -o {corpus} --recogniser none
import {clips} --lang pl -o {read}
status {corpus}
segments {corpus} --json
speakers {corpus}
report {corpus} -o {new}.html
audit {corpus} --new
export {corpus} --format textgrid -o {grids}
apply {corpus} {grids}
release {corpus} --split random -o {release}
release {corpus} --no-audio -o {bare}
verify {release}
diff {release} {bare}
restore {bare} --media {input} -o {new}
export {release} --format kaldi -o {new}
vad {input}
tag {input}
convert {input}/programme01.srt
normalize --lang pl {text}
g2p --lang pl {words}
lexicon build {text} --lang pl -o {lexicon}
lexicon check {lexicon}/lexicon.tsv --lang pl
lm train {text} --lang pl -o {lm}.arpa
lm perplexity {lm}.arpa {text} --lang pl
score {sentences} {sentences}
train {release} --model dnn --epochs 1 -o {dnn}
train {release} --model hmm -o {hmm}
eval {dnn} {release}
eval {hmm} {release}
transcribe {hmm} {input}/programme01.ts
words cut {corpus} --commonest 10 -o {new}
words train {digits} -o {recogniser}
words predict {recogniser} {digits}"""


class _Places(dict[str, Path]):
    def __missing__(self, name: str) -> Path:
        return scratch() / name if name == "new" else self.setdefault(name, scratch() / name)


def _inputs(times: int) -> dict[str, Path]:
    folder, read = scratch(), DATA / "speech/test/pl-read"
    rows = [[str(read / row[0]), *row[1:3]] for row in list(read_rows(read / "manifest.tsv"))[1:]]
    lines = [row[1] for row in rows[: 100 * times]]
    texts = {
        "clips": format_table([("audio", "text", "speaker"), *rows[: 20 * times]]),
        "text": "\n".join(lines * 4),
        "words": "\n".join(row[0] for row in list(read_rows(DATA / "pronunciations/pl.tsv"))[: 6000 * times]),
        "sentences": "\n".join(f"u{at} {line}" for at, line in enumerate(lines * 4)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for clip in (DATA / "words/en-digits").glob("*/*"):
        if int(clip.stem.rpartition("_")[2]) < times:
            (folder / "digits" / clip.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(clip, folder / "digits" / clip.parent.name / clip.name)
    return {name: folder / name for name in (*texts, "digits")} | {
        "input": mixed("pl", SEED, "srt", minutes=MINUTES * times) / "input"
    }


def _called(arguments: list[str]) -> float:
    """Call a command's function, without starting Python or importing anything."""
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())), contextlib.redirect_stderr(io.StringIO()):
        began = time.perf_counter()
        command(arguments, standalone_mode=False)
        return time.perf_counter() - began


def _rows() -> Iterator[list[object]]:
    small, large = _inputs(1), _inputs(10)
    places = [_Places(inputs) for inputs in (small, large, small, small)]
    for step in STEPS.splitlines():
        calls = [[word.format_map(place) for word in step.split()] for place in places]
        few, many = (corpus(*call, allowed=(0, 1)) for call in calls[:2])
        warm = [_called(call) for call in calls[2:]][-1]
        name = " ".join(
            word for word in step.split() if not word.startswith(("{", "-")) and word not in ("pl", "random")
        )
        name = f"{name.rstrip('0123456789 ')} {' '.join(w for w in step.split() if w == '--no-audio')}".strip()
        name += "".join(f" {model}" for model in ("dnn", "hmm") if step.startswith(f"eval {{{model}"))
        yield [f"`{name}`", warm, few.seconds, many.seconds, many.seconds / few.seconds, many.megabytes]


def main() -> None:
    floors = {
        "Python alone": ("-c", ""),
        "corpus --help": ("-m", "corpus_tools", "--help"),
        "importing torch": ("-c", "import torch"),
    }
    table(
        "Floors",
        ["", "seconds"],
        [[name, min(run(sys.executable, *timed).seconds for _ in range(3))] for name, timed in floors.items()],
    )
    table("Every command", ["", "function, s", "process, s", "ten times the input, s", "ratio", "its peak MB"], _rows())
