"""Fuzz one of our parsers with atheris, guided by coverage. Any exception but a clear error is a finding.

python -m benchmarks.fuzz transcripts [SECONDS]
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import atheris
import numpy as np
import soundfile

from benchmarks.harness import DATA

os.environ["NUMBA_DISABLE_JIT"] = "1"  # it cannot compile instrumented code
with atheris.instrument_imports(include=["schemas", "g2p", "annotation", "baselines", "corpus_tools"]):
    from annotation.transcripts import embedded  # noqa: F401
    from annotation.transcripts.writers import convert
    from baselines.lm.arpa import read_model
    from baselines.sentence_files import read_sentences
    from benchmarks.broadcasts import page_units, with_teletext
    from corpus_tools.inputs.manifests import from_manifest
    from corpus_tools.release.card import ABOUT, read_about
    from corpus_tools.review.apply import read_tiers
    from g2p.language import get_language
    from g2p.lexicon.formats import read_lexicon
    from schemas.errors import CorpusError
    from schemas.text import read_text

SEED_BYTES = 2500
Parser = Callable[[Path], object]


def _read_aloud(path: Path) -> None:
    for language in map(get_language, ("tr", "pl")):
        language.pronounce(
            word for token in language.tokenise(read_text(path, language.code)) for word in token.readings[0]
        )


# The parsers, the name that the input gets, and the folders of sample files or the texts to start from.
TARGETS: dict[str, tuple[list[Parser], str, list[str]]] = {
    "transcripts": (
        [lambda path: convert(path, "srt", "pl"), lambda path: read_tiers(path, "pl")],
        "input.txt",
        [
            "srt",
            "vtt",
            "ass",
            "microdvd",
            "mpl2",
            "tmp",
            "ttml",
            "stl",
            "textgrid",
            "eaf",
            "trs",
            "Ala (0:01): tak\nOla: nie",
        ],
    ),
    "tables": (
        [
            lambda path: list(from_manifest(path, "pl", [])),
            lambda path: read_about(path.parent, "pl"),
            read_sentences,
            lambda path: convert(path.rename(path.with_suffix(".stm")), "srt", "pl"),
        ],
        ABOUT,
        [
            f'audio;text;start;end\n{ABOUT};"a;b";0,5;1',
            f'{{"audio": "{ABOUT}", "text": "a"}}',
            'name = "a"',
            "mlf",
            "stm",
        ],
    ),
    "lexicons": (
        [
            lambda path: read_lexicon(path, get_language("pl")),
            lambda path: read_lexicon(path, get_language("en")),
            read_model,
        ],
        "input.txt",
        [
            "lexicon",
            "word\tcount\tphones\nala\t1\ta l a",
            "\\data\\\nngram 1=2\nngram 2=1\n\\1-grams:\n-1 <s> -1\n-1 a\n\\2-grams:\n-1 <s> a\n\\end\\",
        ],
    ),
    "teletext": ([lambda path: convert(path, "srt", "pl")], "input.ts", []),
    "text": (
        [_read_aloud],
        "input.txt",
        [
            "W 2005 r. o 19.30 z 3 osobami, 1/2 kg za 5,50 zł, XX w.",
            "%2,5'i 1990'da 3.'sü TBMM'nin 12.03.2020 www.a.tr 2-1",
        ],
    ),
}


def _teletext_streams(folder: Path) -> Iterator[bytes]:
    """Yield a short stream with accented letters and colours, and the start of a real one."""
    soundfile.write(silence := folder / "silence.wav", np.zeros(1600), 16000)
    screens = [["ZAŻÓŁĆ \x03gęślą", "jaźń"], ["jaźń", "Café"], []]
    sent = [(at, page_units(rows, "pol", erase=at != 1)) for at, rows in enumerate(screens)]
    yield with_teletext(silence, folder / "start.ts", sent, "pol").read_bytes()
    yield (DATA / "streams/teletext-fr.ts").read_bytes()[:19_000]


def main(name: str, seconds: str = "600") -> None:
    parsers, file_name, starts = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder:
        (seeds := Path(folder) / "seeds").mkdir()
        samples = [sample for start in starts if start.isalnum() for sample in (DATA / "formats" / start).iterdir()]
        for at, data in enumerate(
            [*(start.encode() for start in starts), *(sample.read_bytes() for sample in samples)]
        ):
            (seeds / str(at)).write_bytes(
                data if data.lstrip()[:1] == b"<" and len(data) < 20_000 else data[:SEED_BYTES]
            )
        for at, data in enumerate(_teletext_streams(Path(folder)) if name == "teletext" else ()):
            (seeds / f"stream{at}").write_bytes(data)

        def one(data: bytes) -> None:
            (path := Path(folder) / file_name).write_bytes(data)
            for parser in parsers:
                with contextlib.suppress(CorpusError):
                    parser(path)

        atheris.Setup(
            [name, str(seeds), f"-max_total_time={seconds}", "-timeout=60", "-seed=1", "-rss_limit_mb=3000"], one
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
