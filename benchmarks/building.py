"""The build: yield and wrong, speech detection, word boundaries, and drafts."""

import shutil

from benchmarks.harness import DATA, corpus, saved, scratch, script, table
from benchmarks.programmes import LANGUAGES, NO_RECOGNISER, SEEDS, Built, built, mixed, percent, pooled, score


def broadcast(lang: str, *options: str, seeds: tuple[int, ...] = SEEDS) -> list[Built]:
    return [built(mixed(lang, seed), lang, *options) for seed in seeds]


def _row(name: str, builds: list[Built]) -> list[object]:
    result = pooled(builds)
    waiting = sum(
        s["end"] - s["start"] for build in builds for s in build.segments if s["status"] == "review" and s["text"]
    )
    return [
        name,
        result["segments"],
        result["yield"],
        percent(result["wrong"]),
        result["inner_cuts"],
        percent(waiting / result["audio_seconds"]),
    ]


_HEADER = ["", "segments", "yield", "wrong", "inner cuts", "audio in review"]


def main() -> None:
    table("Yield and wrong", _HEADER, [_row(name, broadcast(lang)) for lang, name in LANGUAGES.items()])


def variants() -> None:
    """Build with other inputs and models than the usual, on one seed."""
    rows = []
    for lang, name in LANGUAGES.items():
        rows += [
            _row(f"{name}, clean", [built(mixed(lang, SEEDS[0], style="clean"), lang)]),
            _row(f"{name}, no recogniser", broadcast(lang, *NO_RECOGNISER, seeds=SEEDS[:1])),
            _row(f"{name}, builtin", broadcast(lang, "--acoustic-model", "builtin", seeds=SEEDS[:1])),
        ]
    table("Yield and wrong", _HEADER, rows)


def detection() -> None:
    rows = []
    for detector in ("silero", "webrtc"):
        spans = corpus("vad", DATA / "vad/input", "--vad", detector, "--json").output
        rows.append([detector, *script("score_vad", DATA / "vad/truth.json", saved(spans)).lines[-1].values()])
    table("Speech detection, % of frames", ["", "error", "missed", "false alarms"], rows)


def boundaries() -> None:
    folder, target = DATA / "boundaries", scratch() / "corpus"
    corpus("build", folder / "input", "--lang", "en", "--lexicon", folder / "lexicon.txt", "-o", target)
    found = saved(corpus("segments", target, "--status", "all", "--json").output)
    result = script("score_boundaries", folder / "truth.json", found).lines[-1]
    table("Word boundaries", ["found", "mean error, ms", "within 25 ms"], [list(result.values())])


DRAFT_SEEDS = range(111, 116)  # the confidence of drafts was chosen on the usual ones


def _drafted(lang: str, seed: int) -> Built:
    """Build a programme without its transcript. Every sentence counts toward the yield."""
    shutil.copytree(
        mixed(lang, seed, minutes=4), alone := scratch(), dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.txt")
    )
    build = built(alone, lang, "--draft", "--accept-drafts")
    build.truth["sentences"] = [sentence | {"written": sentence["spoken"]} for sentence in build.truth["sentences"]]
    return build


def drafts() -> None:
    rows = []
    for lang, name in LANGUAGES.items():
        builds = [_drafted(lang, seed) for seed in DRAFT_SEEDS]
        every = score([b.truth for b in builds], [[s for s in b.segments if s["words"]] for b in builds])
        for what, result in (("accepted", pooled(builds)), ("all drafts", every)):
            rows.append([f"{name}, {what}", result["segments"], result["yield"], percent(result["wrong"])])
    table("Drafts", ["", "segments", "yield", "wrong"], rows)
