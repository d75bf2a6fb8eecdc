"""Setting up segments for review, and driving the page."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from msgspec.structs import replace

from benchmarks.browser import press
from corpus_tools.review.requests import ReviewApi
from corpus_tools.review.server import application
from corpus_tools.store.database import Store

DOUBT = {"status": "review", "cause": "doubt"}


@contextmanager
def served_here(corpus):
    """Serve the page from a thread, which starts seconds sooner than the command does."""
    api = ReviewApi(Path(corpus), "reviewer", None)
    server = uvicorn.Server(uvicorn.Config(application(api, "secret"), log_level="error", lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        thread.submit(server.run, [listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token=secret"
        finally:
            server.should_exit = True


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
