"""Debian's Firefox, driven by WebDriver BiDi with the few methods of a Playwright page that the tests need.

Playwright itself drives only its own build of Firefox.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

_KEYS = {"ArrowRight": "\ue014", "F8": "\ue038"}


class FirefoxPage:
    def __init__(self, socket):
        self.socket, self.keyboard = socket, self
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self.socket.recv(60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def press(self, key):
        actions = [{"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self.send(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "0", "actions": actions}]
        )

    def evaluate(self, function):
        expression, target = f"JSON.stringify(({function})() ?? null)", {"context": self.context}
        answer = self.send("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return json.loads(answer["result"]["value"])

    def wait_for_function(self, function, timeout=30_000):
        deadline = time.monotonic() + timeout / 1000
        while not self.evaluate(function):
            assert time.monotonic() < deadline, function
            time.sleep(0.02)

    def wait_for_selector(self, selector, timeout):
        self.wait_for_function(f"() => Boolean(document.querySelector({selector!r}))", timeout)


@contextmanager
def firefox_page(program, profile):
    (profile / "user.js").write_text('user_pref("media.cubeb.force_mock_context", true);')  # in place of a sound card
    command = [program, "--headless", "--no-remote", "--remote-debugging-port", "0", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(match[0] for line in process.stderr if (match := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield FirefoxPage(socket)
        finally:
            process.kill()
