"""How many keys settle the review queue, when a script that knows the truth drives the page."""

from collections import Counter
from difflib import SequenceMatcher

from playwright.sync_api import Page
from rapidfuzz.distance import Levenshtein

from baselines.word_errors import closest_words
from benchmarks.browser import chromium, opened, press, served
from benchmarks.harness import Json, corpus, table
from benchmarks.programmes import LANGUAGES, SEEDS, Built, built, mixed
from benchmarks.releases import copy_of
from corpus_tools.review.changes import changes_between
from g2p.language import get_language
from schemas.marks import MARKS, spoken_words

SLACK = 0.3  # seconds by which a sentence may reach out of its segment
_CURSOR = "() => [editor.selectionStart, editor.selectionEnd]"


def _truth(segment: Json, truth: Json, lang: str) -> list[str] | None:
    """Return the words that are said in a segment, or None if it does not hold whole sentences."""
    near = [
        s for s in truth["sentences"] if s["start"] + SLACK < segment["end"] and segment["start"] < s["end"] - SLACK
    ]
    if not near or near[0]["start"] < segment["start"] - SLACK or near[-1]["end"] > segment["end"] + SLACK:
        return None
    other = spoken_words(segment["suggestion"] or segment["text"])
    return closest_words([[" ".join(s["spoken"] for s in near)]], other, get_language(lang))


class _Typist:
    """A typist who moves by words, deletes by words where they can, and types only the letters that differ."""

    def __init__(self, page: Page) -> None:
        self.page, self.keys = page, 0

    def press(self, *keys: str) -> None:
        if self.page.is_visible("#editor") and keys[:1] != ("Enter",):  # typing needs no answer from the server
            self.page.keyboard.press(*keys)
        else:
            press(self.page, *keys)
        self.keys += len(keys)

    def _move_to(self, text: str, place: int) -> None:
        passed = set[int]()  # a jump by a word may overshoot beside a noise mark, and is not made twice from one place
        place = min(place, len(text))
        while (cursor := self.page.evaluate(_CURSOR)) != [place, place]:
            between = text[min(cursor[1], place) : max(cursor[1], place)]
            key = "ArrowRight" if cursor[1] <= place else "ArrowLeft"
            jumps = cursor[1] not in passed and (" " in between.strip() or self._is_word(text, cursor[1], place))
            self.press({0: "Control+Home", len(text): "Control+End"}.get(place) or "Control+" * jumps + key)
            passed.add(cursor[1])

    @staticmethod
    def _is_word(text: str, start: int, place: int) -> bool:
        """Return whether a jump by one word from `start` stops at or before `place`."""
        edge = text[place : place + 1] if place > start else text[place - 1 : place]
        return abs(place - start) > 1 and edge in ("", " ")

    def retype(self, words: list[str]) -> None:
        """Make the editor's text these words, from its end to its start. Noise marks stay."""
        tokens = (text := self.page.input_value("#editor")).split(" ")
        places = [at for at, token in enumerate(tokens) if token not in MARKS]
        for kind, first, last, start, end in reversed(
            SequenceMatcher(None, spoken_words(text), words, False).get_opcodes()
        ):
            if kind == "equal":
                continue
            stop = places[last - 1] + 1 if last else 0
            old, new = " ".join(tokens[places[first] : stop]) if last > first else "", " ".join(words[start:end])
            old, new = (old, new) if old and new else (f" {old}".rstrip(), f" {new}".rstrip())
            place = len(" ".join(tokens[:stop]))
            if place < len(old):  # the first words go, with the space after them
                old, place = f"{old[1:]} ", place + 1
            if (
                self.page.evaluate(_CURSOR) == [place - len(old), place]
                and Levenshtein.distance(old, new) > len(new) / 2
            ):
                old = ""  # the page has selected this very word
            else:
                self._move_to(text, place)
            while old and not new.startswith(old) and self.page.evaluate(_CURSOR)[1]:
                is_whole = " " in old.rstrip() or Levenshtein.distance(old, new[: len(old)]) > len(old) / 2
                self.press("Control+Backspace" if is_whole and old[-1].isalpha() else "Backspace")
                old = old[: max(0, len(old) - (len(text) - len(text := self.page.input_value("#editor"))))]
            self.page.keyboard.insert_text(typed := new[len(old) :] + " " * (not stop and last == first))
            self.keys, text = self.keys + len(typed), self.page.input_value("#editor")

    def save(self, words: list[str]) -> None:
        self.retype(words)
        self.press("Enter", "j")


def _by_typing(typist: _Typist, segment: Json, words: list[str]) -> None:
    is_right = spoken_words(segment["text"]) == words
    typist.press("a" if is_right else "e")
    if not is_right:
        typist.save(words)


def _by_changes(typist: _Typist, segment: Json, words: list[str]) -> None:
    """Take each change that brings the text nearer to the truth, and type what is still wrong."""
    stretches = changes_between(segment["text"], segment["suggestion"] or segment["text"])
    taken = {at: True for at, (_, new) in enumerate(stretches) if new is not None}

    def distance(choice: dict[int, bool]) -> int:
        text = " ".join(new or "" if choice.get(at) else old for at, (old, new) in enumerate(stretches))
        return Levenshtein.distance(" ".join(spoken_words(text)), " ".join(words))

    for at in list(taken):
        taken = min(taken, taken | {at: False}, key=distance)
    keys = "".join("y" if is_taken else "r" for is_taken in taken.values())
    typist.press(*keys.rstrip(keys[-1:]))
    if distance(taken):
        typist.press("E" if keys.endswith("y") else "e")
        typist.save(words)
    else:
        typist.press("s" if keys.endswith("y") else "a")


def _count(build: Built, lang: str) -> Counter[str]:
    """Settle two copies of a corpus, one in each way, and count the keys and the segments that end up right."""
    queue = {s["id"]: s for s in build.segments if s["status"] == "review" and spoken_words(s["text"])}
    truths = {name: words for name, s in queue.items() if (words := _truth(s, build.truth, lang))}
    counts = Counter(queue=len(queue), settled=len(truths))
    for settle in (_by_typing, _by_changes):
        with chromium() as browser, served(folder := copy_of(build.corpus)) as address:
            typist = _Typist(page := opened(browser, address))
            page.on("dialog", lambda dialog: dialog.accept())
            for name, words in truths.items():
                page.fill("[name=search]", name)
                press(page, "Enter")
                settle(typist, queue[name], words)
                if page.is_visible("#editor"):  # the text was refused
                    press(page, "Escape")
        done = {s["id"]: spoken_words(s["text"]) for s in corpus("segments", folder, "--json").lines}
        counts[settle.__name__] = typist.keys
        counts[f"right{settle.__name__}"] = sum(done.get(name) == words for name, words in truths.items())
    return counts


def main() -> None:
    rows = []
    for lang, name in LANGUAGES.items():
        n = sum((_count(built(mixed(lang, seed, style="edited"), lang), lang) for seed in SEEDS), Counter[str]())
        keys = n["_by_typing"], n["_by_changes"], n["_by_changes"] / n["_by_typing"]
        rows.append([name, n["queue"], n["settled"], *keys, f"{n['right_by_typing']}, {n['right_by_changes']}"])
    header = [
        "",
        "in the queue",
        "with whole sentences",
        "keys by typing",
        "keys with suggestions",
        "ratio",
        "end up right",
    ]
    table("Settling the queue", header, rows)
