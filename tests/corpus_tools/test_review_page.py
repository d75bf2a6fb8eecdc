import http.client
import json
import shutil
import socket
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import opened, press, served
from corpus_tools.query import segments
from schemas.marks import spoken_words
from schemas.release import Release
from tests.corpus_tools.pages import answer, find, stored
from tests.made_up import add_recording

SCRIPT = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>"


def test_each_action_by_keyboard_outlasts_a_restart_and_a_rebuild_and_is_released(browser, cli, built):
    corpus, subtitles = built / "corpus", built / "input/bulletin.srt"
    sound = [s for s in segments(corpus) if len(s.words) >= 6 and s.written in " ".join(subtitles.read_text().split())]
    last_words = [s.written.split()[-2] for s in sound]
    spoiled = next(at for at, word in enumerate(last_words) if subtitles.read_text().count(f" {word} ") == 1)
    true_text = subtitles.read_text()
    subtitles.write_text(true_text.replace(f" {last_words[spoiled]} ", f" {last_words[spoiled]} konstytucja "))
    cli("build", built / "input", "-o", corpus)
    doubt = next(s for s in segments(corpus, "review") if "konstytucja" in s.text)
    rejected, edited, moved, cut, marked, *_ = (s for s in segments(corpus) if len(s.words) >= 5)

    with served(corpus, "ayşe") as address:
        page = opened(browser, address)
        find(page, "konstytucja")
        assert page.inner_text("#notes del") == "konstytucja" and page.locator("#text .doubt").count()
        press(page, "s")
        find(page, rejected.id)
        press(page, "x", "u")
        assert stored(corpus, page) == rejected
        press(page, "x")
        find(page, edited.id)
        press(page, "ArrowRight", "e")
        page.keyboard.type("12")
        press(page, "Enter")
        find(page, moved.id)
        press(page, "b", "ArrowRight", "Shift+ArrowLeft", "Enter", "a")
        find(page, cut.id)
        press(page, "ArrowRight", "ArrowRight", "c", "Enter", "m")
        assert (stored(corpus, page).text, stored(corpus, page).end) == (cut.text, cut.end)
        press(page, "c", "ArrowRight", "Enter")
        first_part = stored(corpus, page)
        find(page, marked.id)
        press(page, "ArrowRight", "3", "5", "5", "p")
        answer(page, "Guest")
        find(page, moved.id)
        press(page, "P")
        answer(page, "Presenter")
        word = moved.words[0]
        phones = " ".join([*(phone.symbol for phone in word.phones), "a"])
        press(page, "w", "v")
        answer(page, phones)
        assert phones in page.inner_text("#variants")

    with served(corpus) as address:
        find(page := opened(browser, address), rejected.id)
        assert "ayşe" in page.inner_text("#facts") and page.inner_text("#facts .chip") == "rejected"

    subtitles.write_text(true_text + "\n99\n00:09:00,000 --> 00:09:01,000\nDobranoc.\n")
    cli("build", built / "input", "-o", corpus, "--vad", "webrtc", "--readapt")
    cli("release", corpus, "-o", built / "release", "--split", "random", "--speaker-names")
    released = {segment.id: segment for segment in Release(built / "release")}
    assert released[doubt.id].checked and spoken_words(released[doubt.id].text) == spoken_words(doubt.suggestion)
    assert rejected.id not in released
    assert released[edited.id].words[1].text.startswith(("dwuna", "dwana"))
    assert released[moved.id].start == pytest.approx(moved.start + 0.04) and released[moved.id].speaker == "Presenter"
    assert " ".join(phone.symbol for phone in released[moved.id].words[0].phones) == phones
    second_part = next(segment for segment in released.values() if segment.start == first_part.end)
    assert spoken_words(f"{released[cut.id].text} {second_part.text}") == spoken_words(cut.text)
    assert f"#fil# {marked.words[1].text}" in released[marked.id].text and "#music#" not in released[marked.id].tags
    assert released[marked.id].speaker == "Guest"
    account = cli("status", corpus, "--json").json()[-1]
    assert sum(account["words_by_class"].values()) == len(cli("convert", subtitles).stdout.split())


def test_an_unrelated_text_is_taken_only_when_it_is_confirmed(browser, built):
    old = next(segment for segment in segments(built / "corpus") if "Piekarze" in segment.written)
    with served(built / "corpus") as address:
        find(page := opened(browser, address), "piekarze")
        press(page, "e", "Control+a")
        page.keyboard.type("mój kot lubi ciepłe mleko i długo śpi")
        page.once("dialog", lambda dialog: dialog.dismiss())
        press(page, "Enter")
        assert stored(built / "corpus", page) == old and "does not fit" in page.inner_text("#message")
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Enter")
        assert "mój kot" in stored(built / "corpus", page).text


def test_speech_without_text_is_transcribed_on_the_page(browser, cli, built):
    subtitles = built / "input/bulletin.srt"
    subtitles.write_text(subtitles.read_text().partition("\n\n")[2])
    cli("build", built / "input", "-o", built / "corpus")
    with served(built / "corpus") as address:
        page = opened(browser, address)
        press(page, "f", "Tab", "End", "Escape")
        assert stored(built / "corpus", page).cause == "no-text"
        press(page, "a")
        assert "Give its words" in page.inner_text("#message")
        press(page, "e")
        page.keyboard.type("Dobry wieczór, zapraszamy na wiadomości!")
        press(page, "Enter")
        segment = stored(built / "corpus", page)
    assert (segment.status, [word.text for word in segment.words]) == (
        "accepted",
        ["dobry", "wieczór", "zapraszamy", "na", "wiadomości"],
    )


def test_a_second_tab_is_shown_the_conflict_and_keeps_what_was_typed(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"], status="review", cause="doubt")
    with served(tmp_path) as address:
        first, second = opened(browser, address), opened(browser, address)
        press(second, "e")
        second.keyboard.type("moje słowa")
        press(first, "x")
        press(second, "Enter")
        assert "Not saved: reviewer" in second.inner_text("#message")
        assert "moje słowa" in second.input_value("#editor") and second.inner_text("#facts .chip") == "rejected"
    assert [segment.status for segment in segments(tmp_path, "all")] == ["rejected"]


def test_the_audit_gives_a_rate_with_an_interval_and_the_card_states_it(browser, cli, tmp_path):
    add_recording(tmp_path / "c", "news", ["A"] * 30)
    with served(tmp_path / "c") as address:
        page = opened(browser, address)
        press(page, "t", "g", "x", "u", "a", "x", *["a"] * 8)
        assert page.inner_text("#estimate") == "10.0% wrong"
    figures = cli("audit", tmp_path / "c", "--json").json()[0]
    assert [figures[name] for name in ("checked", "waiting", "low", "high")] == [10, 20, 1.79, 40.42]  # Wilson's tables
    cli("release", tmp_path / "c", "-o", tmp_path / "r", "--split", "random")
    assert "1 wrong: 10.0% (95% Wilson interval 1.8 to 40.4%)" in (tmp_path / "r/README.md").read_text()


def test_the_queue_is_ordered_and_filtered_and_goes_on_past_a_page(browser, tmp_path):
    add_recording(tmp_path, "hard", ["A"] * 110, status="review", cause="doubt", confidence=0.1)
    add_recording(tmp_path, "easy", ["B"], status="review", cause="overlap", confidence=0.9, tags=("#music#",))
    with served(tmp_path) as address:
        page = opened(browser, address)
        assert stored(tmp_path, page).recording == "easy"
        page.locator("#rows li").last.scroll_into_view_if_needed()
        page.wait_for_function("() => document.querySelectorAll('#rows li').length == 111")
        for name, value, count in (
            ("speaker", "A", 110),
            ("recording", "easy", 1),
            ("tag", "#music#", 1),
            ("split", "test", 0),
        ):
            field = page.locator(f"[name={name}]")
            put = field.fill if name in ("speaker", "recording") else field.select_option
            put(value)
            page.get_by_text(f"{count} segment{'s' * (count != 1)} to review").wait_for()
            put("")


def test_markup_in_a_name_or_a_subtitle_stays_text_on_the_page_and_in_the_report(browser, cli, tmp_path):
    corpus = tmp_path / "<b>corpus"
    add_recording(corpus, SCRIPT, [SCRIPT] * 2, written=SCRIPT, reason=SCRIPT)
    cli("report", corpus, "-o", tmp_path / "report.html")
    with served(corpus) as address:
        find(page := opened(browser, address), "")
        press(page, "P")
        for place in ("#facts", "#notes", "#reason", "#rows", "#question h2"):
            assert SCRIPT in page.inner_text(place)
        assert page.locator("img, b").count() == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url[:5]))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("body").count(SCRIPT) >= 3 and page.locator("script, img").count() == 0
    page.wait_for_function("() => document.querySelector('audio').duration > 1.9")
    assert set(requests) <= {"file:", "data:"}


def test_the_server_answers_only_its_own_page_on_loopback(tmp_path):
    add_recording(tmp_path / "c", "news", ["A"])
    shutil.copy(next((tmp_path / "c/audio").iterdir()), tmp_path / "secret.flac")
    with served(tmp_path / "c") as address:
        url = urlsplit(address)
        token = url.query.removeprefix("token=")

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection(url.hostname, url.port)
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
            return connection.getresponse().status

        audio = {"id": "", "recording": "news", "end": 1}
        assert [status(f"/?token={token}"), status(f"/{token}/main.js"), status(f"/{token}/api/audio", audio)] == [
            200
        ] * 3
        assert {status(path) for path in ("/", "/?token=", "/?token=%C5%BC", "/main.js", f"/{token[1:]}/main.js")} == {
            403
        }
        assert status("/api/audio", audio) == 403
        assert (
            status(f"/?token={token}", Host="example.org")
            == status(f"/?token={token}", Host="localhost.example.org")
            == 403
        )
        for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
            assert status(f"/{token}/api/audio", audio, Origin=origin) == 403
        assert {status(f"/{token}/{name}") for name in ("../server.py", "..%2Fserver.py", "%2Fetc%2Fpasswd")} == {404}
        assert status(f"/{token}/api/audio", audio | {"recording": "../../secret"}) == 400
        assert status(f"/{token}/api/edit", {"id": 1}) == 400
        with socket.socket() as other:  # another loopback address is free at this port only if it listens on one alone
            other.bind(("127.0.0.2", url.port))


def test_a_likely_merge_is_listened_to_made_and_undone_on_the_page(browser, empty, programmes, tmp_path):
    programmes.write(tmp_path / "monday.wav", programmes.voices[0][:6])
    lines = [f"SPEAKER_0{at // 4}: {sentence.written}\n" for at, sentence in enumerate(programmes.voices[0][:6])]
    (tmp_path / "monday.txt").write_text("".join(lines), encoding="utf-8")
    empty.build(tmp_path / "monday.wav")
    with served(empty.folder) as address:
        press(page := opened(browser, address), "V")
        with page.expect_response("**/api/audio"):
            page.get_by_text("▶ S0002").click()
        page.get_by_role("button", name="Merge").click()
        page.get_by_text("No two speakers sound alike").wait_for()
        assert [row.speaker for row in empty.speakers()] == ["S0001"]
        press(page, "Escape", "u")
    assert len(empty.speakers()) == 2
