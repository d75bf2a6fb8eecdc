"""The review page in headless Chromium. The tests drive it this way too."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


@contextmanager
def served(corpus: Path, who: str = "reviewer") -> Iterator[str]:
    """Return the page's address. The server ends by a kill, so nothing may depend on its tidying up."""
    command = [sys.executable, "-m", "corpus_tools", "review", str(corpus), "--no-browser", "--by", who]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def press(page: Page, *keys: str) -> None:
    """Press each key when the page has done the last. With no keys, only wait."""
    for key in ("", *keys):
        if key:
            page.keyboard.press(key)
        page.wait_for_selector("body[aria-busy=false]", timeout=90_000)


def opened(browser: Browser, address: str, height: int = 800) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": height})
    page.goto(address)
    press(page)
    return page
