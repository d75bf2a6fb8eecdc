"""Setting up segments for review, and driving the page."""

from msgspec.structs import replace

from benchmarks.browser import press
from corpus_tools.store.database import Store

DOUBT = {"status": "review", "cause": "doubt"}


def stored(corpus, page):
    with Store(corpus) as store:
        return store.segments.get(page.get_attribute("#item", "data-id"))


def find(page, text):
    """Among the segments of any status."""
    press(page, "f", "End", "Escape", "/")
    page.keyboard.type(text)
    press(page, "Enter")


def answer(page, text):
    page.keyboard.press("Control+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    page.wait_for_selector("#question", state="hidden", timeout=90_000)
    press(page)


def change(corpus, at, **fields):
    with Store(corpus) as store, store.transaction():
        old = list(store.segments.select())[at]
        store.segments.replace([old], [new := replace(old, **fields)])
    return new
