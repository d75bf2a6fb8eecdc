"""Review: how much there is to hear, whether the mark is on the wrong word, and the page's speed."""

import difflib
import time
from collections.abc import Callable

import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import chromium, opened, press, served
from benchmarks.building import broadcast
from benchmarks.harness import Json, table
from benchmarks.programmes import LANGUAGES, SEEDS, built, mixed, percent
from benchmarks.stores import repeated
from g2p.language import get_language
from schemas.marks import spoken_words

LARGE = 100_000


def _is_marked(sentence: Json, segments: list[Json], lang: str) -> bool:
    """Return whether a doubt is shown on the edited word of the written sentence, or on one beside it."""
    written, spoken = (get_language(lang).normalize(sentence[side]).split() for side in ("written", "spoken"))
    places = [
        op for op in difflib.SequenceMatcher(None, written, spoken, autojunk=False).get_opcodes() if op[0] != "equal"
    ]
    near = {word for _, first, last, _, _ in places for word in written[max(0, first - 1) : last + 1]}
    waiting = [
        s for s in segments if s["status"] == "review" and s["start"] < sentence["end"] and sentence["start"] < s["end"]
    ]
    return any(word["text"] in near for segment in waiting for word in segment["words"] if "heard" in word)


def queue() -> None:
    rows = []
    for lang, name in LANGUAGES.items():
        builds = broadcast(lang)
        waiting = [s for b in builds for s in b.segments if s["status"] == "review" and spoken_words(s["text"])]
        share = sum(s["end"] - s["start"] for s in waiting) / sum(build.truth["seconds"] for build in builds)
        marked = [_is_marked(s, b.segments, lang) for b in builds for s in b.truth["sentences"] if s["edit"]]
        rows.append([name, percent(share), len(marked), percent(float(np.mean(marked)))])
    table("The queue", ["", "of the audio", "one-word edits", "marked on or beside the word"], rows)


def _milliseconds(page: Page, key: str) -> float:
    """Time a key until the frame after the page is done, by the browser's clock."""
    press(page)
    page.evaluate(
        """() => { window.took = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
            const watch = new MutationObserver(() => document.body.dataset.waiting === "0" &&
                requestAnimationFrame(() => done(performance.now() - timeStamp, watch.disconnect())));
            watch.observe(document.body, { attributes: true });
        }, { once: true, capture: true })); }"""
    )
    page.keyboard.press(key)
    return float(page.evaluate("() => window.took"))


def _edit(page: Page) -> float:
    press(page, "j", "e")
    page.keyboard.type("teraz")
    return _milliseconds(page, "Enter")


def speed() -> None:
    source, rows = built(mixed("pl", SEEDS[0]), "pl").corpus, []
    for size in (0, LARGE):
        with chromium() as browser, served(repeated(source, segments=size)) as address:
            page = opened(browser, address)
            _edit(page)  # waits for the model
            began = time.perf_counter()
            page = opened(browser, address)
            row: list[object] = [page.inner_text("#totals"), 1000 * (time.perf_counter() - began)]
            steps: list[Callable[[Page], float]] = [
                lambda p: _milliseconds(p, "j"),
                lambda p: _milliseconds(p, "x"),
                _edit,
            ]
            for step in steps:
                times = [step(page) for _ in range(12)]
                row.append(f"{np.median(times):.0f} ({max(times):.0f})")
        rows.append([f"{size:,} segments" if size else "30 minutes", *row[1:]])
    table("The page, in ms: median (worst)", ["", "opens", "next item", "reject and go on", "edit"], rows)


def main() -> None:
    queue()
    speed()
