"""What comes out of the browser's speakers. Each half second of the recording is a tone of its own pitch."""

import numpy as np
import pytest

from annotation.audio.media import write_flac
from benchmarks.browser import press, served
from corpus_tools.store.database import Store
from corpus_tools.store.recordings import audio_path
from tests import needs
from tests.firefox import firefox_page
from tests.made_up import add_recording

LOWEST, PITCH_STEP = 500, 250  # Hz
LISTEN = """() => {
    window.blocks = [];
    const connect = AudioNode.prototype.connect;
    AudioNode.prototype.connect = function (target) {
        if (target instanceof AudioDestinationNode && !window.tap) {
            window.tap = this.context.createScriptProcessor(16384, 1, 1);
            window.tap.onaudioprocess = ({ inputBuffer }) => window.blocks.push([...inputBuffer.getChannelData(0)]);
            connect.call(window.tap, target);
        }
        if (target instanceof AudioDestinationNode) connect.call(this, window.tap);
        return connect.call(this, target);
    };
}"""


@pytest.fixture(params=["chromium", "firefox"])
def page(request, tmp_path_factory):
    if request.param == "chromium":
        yield request.getfixturevalue("browser").new_page()
    else:
        with firefox_page(needs.program("firefox-esr"), tmp_path_factory.mktemp("profile")) as page:
            yield page


def heard(page, *keys):
    """Press keys, and return how many seconds of each half second of the recording sound after the last."""
    press(page, *keys[:-1])
    quiet = "() => blocks.length > 2 && blocks.slice(-2).every((block) => block.every((sample) => !sample))"
    if page.evaluate("() => Boolean(window.tap)"):
        page.wait_for_function(quiet)
    page.evaluate("() => { blocks.length = 0; }")
    press(page, keys[-1])
    page.wait_for_function("() => blocks.some((block) => block.some(Boolean))")
    page.wait_for_function(quiet)
    rate, blocks = page.evaluate("() => [tap.context.sampleRate, blocks]")
    windows = np.concatenate(blocks).reshape(-1, 512)
    pitches = np.abs(np.fft.rfft(windows[np.abs(windows).max(1) > 0.1], 8192)).argmax(1) * rate / 8192
    halves, counts = np.unique(np.rint((pitches - LOWEST) / PITCH_STEP), return_counts=True)
    return {
        half / 2: count * 512 / rate for half, count in zip(halves.tolist(), counts.tolist(), strict=True) if count > 2
    }


def test_a_segment_and_a_word_sound_from_their_own_times(page, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 3, ["raz dwa", "trzy cztery", "pięć sześć"], status="review", cause="doubt")
    times = np.arange(6 * 16000) / 16000
    tones = 8000 * np.sin(2 * np.pi * (LOWEST + PITCH_STEP * (times // 0.5)) * times)
    with Store(tmp_path) as store:
        write_flac(audio_path(tmp_path, store.recordings.require("news")), tones.astype(np.int16))
    with served(tmp_path) as address:
        page.goto(address)
        page.evaluate(LISTEN)
        assert heard(page, "j") == pytest.approx({2.0: 0.5, 2.5: 0.5, 3.0: 0.5, 3.5: 0.5}, abs=0.06)
        assert heard(page, "ArrowRight") == pytest.approx({3.0: 0.5, 3.5: 0.3}, abs=0.06)
        assert heard(page, "e", "F8") == pytest.approx({2.5: 0.3, 3.0: 0.5, 3.5: 0.5}, abs=0.06)
