"""The review page under the slips and habits of a new reviewer: no verdict is unmeant, and no keystroke is lost."""

import pytest

from benchmarks.browser import opened, press
from corpus_tools import Accept, Corpus, CorpusError, Merge, MisfitError, Move
from schemas.marks import spoken_words
from schemas.records import Event, Quality
from tests.corpus_tools.pages import DOUBT, change, find, served_here, stored
from tests.made_up import add_recording


def statuses(corpus):
    return sorted(segment.status for segment in Corpus(corpus).segments("all"))


def button(page, text):
    return page.locator("footer button", has_text=text).first


def click_twice(page, text, pause):
    """Click a button, and the same place again so many milliseconds after the page has shown the result."""
    button(page, text).evaluate(
        """async (button, pause) => {
            const { x, y } = button.getBoundingClientRect();
            const sleep = (time) => new Promise((done) => setTimeout(done, time));
            const event = () => new MouseEvent("click", { bubbles: true, detail: 1 });
            const click = () => document.elementFromPoint(x + 5, y + 5).dispatchEvent(event());
            click();
            while (document.body.dataset.waiting !== "0") await sleep(5);
            await sleep(pause);
            click();
        }""",
        pause,
    )
    press(page)


def test_a_double_click_decides_one_segment(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 4, **DOUBT)
    with served_here(tmp_path) as address:
        page = opened(browser, address)
        button(page, "accept").dblclick()
        press(page)
        click_twice(page, "reject", 100)
    assert statuses(tmp_path) == ["accepted", "rejected", "review", "review"]


def test_a_key_that_is_pressed_twice_or_too_soon_changes_no_unseen_segment(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 4, **DOUBT)
    with served_here(tmp_path) as address:
        page = opened(browser, address)
        page.evaluate("""async () => {
            for (const key of "aamx") {
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
                await new Promise((done) => setTimeout(done, 90));
            }
        }""")
        press(page)
    assert statuses(tmp_path) == ["accepted", "review", "review", "review"]


def test_choices_outlast_a_mark_and_a_draft_outlasts_a_merge(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 2, ["ala ma kota", "on śpi"], **DOUBT)
    first = change(tmp_path, 0, suggestion="ola ma psa")
    with served_here(tmp_path) as address:
        press(page := opened(browser, address), "r", "y", "3")
        assert stored(tmp_path, page).id == first.id and page.inner_text("#text").split() == [
            "#fil#",
            "ala",
            "ma",
            "psa",
        ]
        press(page, "j", "e", "End")
        page.keyboard.type(" długo")
        page.locator("#rows li").first.click()
        press(page, "m")
        assert page.input_value("#editor") == "#fil# ala ma kota on śpi długo"


def test_a_second_click_on_align_and_accept_does_nothing_else(browser, built):
    corpus = Corpus(built / "corpus")
    with served_here(corpus.folder) as address:
        find(page := opened(browser, address), "piekarze")
        press(page, "e", "End")
        page.keyboard.type(".")
        click_twice(page, "align and accept", 100)
        assert [row.what for row in corpus.history()] == ["accept"]
        press(page, "e")
        click_twice(page, "align and accept", 700)
    assert {row.what for row in corpus.history()} == {"accept"}


def test_verdicts_count_in_the_audit_wherever_they_are_given_and_a_slip_can_be_put_right(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 8)
    (corpus := Corpus(tmp_path)).audit()
    with served_here(tmp_path) as address:
        find(page := opened(browser, address), "")
        press(page, *"aaaaax")
        assert (corpus.audit().checked, corpus.audit().wrong) == (6, 1)
        press(page, "x", "k", "a")
        assert (corpus.audit().checked, corpus.audit().wrong) == (7, 1)
        press(page, "u")
        assert (corpus.audit().checked, corpus.audit().wrong) == (7, 2)


def test_a_corrected_segment_stays_wrong_in_the_audit(built):
    (corpus := Corpus(built / "corpus")).audit()
    segment = next(segment for segment in corpus.segments() if len(segment.words) > 5)
    corpus.decide(segment.id, text=" ".join(spoken_words(segment.text)[:-1]))
    for status in ("rejected", "accepted"):
        corpus.decide(segment.id, status)
    assert (corpus.audit().checked, corpus.audit().wrong) == (1, 1)


@pytest.mark.parametrize("edited", [0, 1])
def test_text_typed_for_a_segment_that_another_tab_merges_gets_the_other_half(browser, built, edited):
    corpus = Corpus(built / "corpus")
    pair = corpus.segments()[2:4]
    with served_here(corpus.folder) as address:
        first, second = opened(browser, address), opened(browser, address)
        find(second, pair[edited].id)
        press(second, "e", "End")
        second.keyboard.type(" tak")
        find(first, pair[0].id)
        press(first, "m")
        press(second, "Enter")
        assert "Not saved" in second.inner_text("#message") and pair[1 - edited].words[0].text in second.inner_text(
            "#notes"
        )
        press(second, "Enter")
        words = [spoken_words(segment.text) + ["tak"] * (at == edited) for at, segment in enumerate(pair)]
        assert spoken_words(stored(corpus.folder, second).text) == words[0] + words[1]


def test_half_of_a_segments_words_do_not_fit_it(built):
    corpus = Corpus(built / "corpus")
    first = corpus.segments()[2]
    (merged,) = corpus.edit(corpus.edit(first.id, Merge())[0].id, Merge())
    with pytest.raises(MisfitError):
        corpus.decide(merged.id, text=first.text)


def test_a_merged_segment_has_the_figures_and_marks_of_both_halves(tmp_path):
    add_recording(tmp_path, "news", ["A", "B", "A"], confidence=0.9, **DOUBT)
    change(tmp_path, 1, confidence=0.5, quality=Quality(8.0, 1.0, "telephone"))
    change(tmp_path, 2, text="", words=(), cause="no-text", events=(Event("#fil#", 4.5, 5.0, 1.0),), tags=("#fil#",))
    first = (corpus := Corpus(tmp_path)).segments("all")[0]
    with pytest.raises(MisfitError, match="A says the first part and B the second"):
        corpus.edit(first.id, Merge())
    (merged,) = corpus.edit(first.id, Merge(confirmed=True))
    assert (merged.confidence, merged.quality) == (0.45, Quality(8.0, 1.0, "telephone"))
    (merged,) = corpus.edit(first.id, Merge())
    assert merged.tags == ("#fil#",) and merged.text.endswith(" #fil#")


def test_marks_typed_into_a_moved_segment_without_text_stay_and_an_unknown_one_is_refused(built):
    corpus = Corpus(built / "corpus")
    said = corpus.segments()[0]
    change(corpus.folder, corpus.segments("all").index(said), text="", words=(), status="review", cause="no-text")
    corpus.edit(said.id, Move(said.start, said.end - 0.02))
    text = " ".join(spoken_words(said.text)).replace(" ", " #fil# ", 1)
    for wrong in ("#xyz#", "#fil"):
        with pytest.raises(CorpusError, match="not a noise mark"):
            corpus.edit(said.id, Accept(text.replace("#fil#", wrong), exact=True))
    assert text in corpus.edit(said.id, Accept(text, exact=True))[0].text


def test_typing_outlasts_listening_moving_an_edge_a_filter_another_segment_and_a_reload(browser, tmp_path):
    add_recording(tmp_path, "news", ["A", "A"], **DOUBT)
    with served_here(tmp_path) as address:
        press(page := opened(browser, address), "e", "Control+a")
        old = stored(tmp_path, page)
        page.keyboard.type("raz")
        page.click("#picture")
        page.keyboard.type(" dwa")
        edge = page.locator("#overlay .edge").nth(1).bounding_box()
        page.mouse.move(edge["x"] + 5, edge["y"] + 40)
        page.mouse.down()
        page.mouse.move(edge["x"] - 20, edge["y"] + 40)
        page.mouse.up()
        press(page, "F2", "ArrowRight", "Enter")
        page.keyboard.type(" trzy")
        button(page, "filled pause").click()
        press(page)
        moved = stored(tmp_path, page)
        assert moved.start > old.start and moved.end < old.end
        page.select_option("[name=status]", "")
        page.get_by_text("2 segments ·").wait_for()
        assert page.input_value("#editor") == "raz dwa trzy #fil#" and page.is_visible("#editor")
        page.locator("#rows li").last.click()
        press(page)
        assert not page.is_visible("#editor")
        page.once("dialog", lambda dialog: dialog.accept())
        page.reload()
        press(page)
        page.fill("[name=search]", old.id)
        press(page, "Enter")
        assert page.input_value("#editor") == "raz dwa trzy #fil#" and page.is_visible("#editor")


def test_undo_keeps_to_its_tab_gives_typed_text_back_and_can_be_redone(browser, built):
    corpus = Corpus(built / "corpus")
    earlier, old = corpus.segments()[:2]
    corpus.decide(earlier.id, "rejected", who="reviewer")
    with served_here(corpus.folder) as address:
        find(page := opened(browser, address), old.id)
        press(page, "e", "End")
        page.keyboard.type(" tak")
        press(page, "Enter")
        press(other := opened(browser, address), "u")
        assert "in this tab" in other.inner_text("#message") and stored(corpus.folder, page).text.endswith("tak")
        press(page, "u")
        assert stored(corpus.folder, page) == old and page.input_value("#editor").endswith(" tak")
        press(page, "Escape", "u", "Control+Shift+Z")
        assert stored(corpus.folder, page).text.endswith("tak")
    assert corpus.segments("rejected")[0].id == earlier.id


def test_the_words_box_keeps_every_letter(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"], ["konstytucja"])
    with served_here(tmp_path) as address:
        press(page := opened(browser, address), "w")
        page.keyboard.type("Konstytucja", delay=210)
        page.get_by_text("1 segment ·").wait_for()
        assert page.input_value("#word-name") == "Konstytucja"


def test_search_minds_neither_case_nor_diacritics_and_puts_whole_words_first(browser, tmp_path):
    texts = ["miesięcy pięć", "sięga po to", "on sie myli", "to się da", "ingiliz üç"]
    add_recording(tmp_path, "news", ["Anna Lis", "Anna Lis", "Łucja", "Anna", "Anna"], texts, **DOUBT)
    with served_here(tmp_path) as address:
        page = opened(browser, address)

        def found(field, typed):
            page.fill(f"[name={field}]", typed)
            press(page, "Enter")
            return page.locator("#rows li > span:first-child").all_inner_texts()

        assert found("search", "SIĘ") == ["to się da", "sięga po to", "miesięcy pięć"]
        assert page.locator("#rows mark").all_inner_texts() == ["się"] * 3 and page.inner_text("#text mark") == "się"
        assert found("search", "sie")[:2] == ["on sie myli", "to się da"]
        assert found("search", "ÜÇ") == found("search", "İNGİLİZ") == found("search", "ıngılız") == ["ingiliz üç"]
        assert found("search", "5") == ["miesięcy pięć"] and found("search", "[*") == []
        found("search", "")
        assert [len(found("speaker", name)) for name in ("lucja", "anna", "Anna", "LIS")] == [1, 4, 2, 2]


def test_a_low_window_shows_the_text_and_its_changes_which_keys_take_or_refuse(browser, built):
    corpus = Corpus(built / "corpus")
    at, said = max(enumerate(corpus.segments("all")), key=lambda pair: len(pair[1].words))
    words = spoken_words(said.text)
    subtitle, suggestion = ["pies", *words[1:]], [*words[:-1], "kot"]
    change(corpus.folder, at, text=" ".join(subtitle), suggestion=" ".join(suggestion), **DOUBT)
    with served_here(corpus.folder) as address:
        find(page := opened(browser, address, 600), said.id)
        press(page, "v")
        bottom = page.locator("#message").bounding_box()["y"]
        for part in ("#text", "#notes dd:has(.change)"):
            box = page.locator(part).bounding_box()
            assert box["y"] + box["height"] <= bottom
        assert page.locator(".change").all_inner_texts() == [f"pies {words[0]}", f"{words[-1]} kot"]
        press(page, "y", "r", "a")
    assert next(spoken_words(s.text) for s in corpus.segments() if s.id == said.id) == words


def test_marks_have_buttons_a_click_clears_one_and_no_message_shows_an_id(browser, tmp_path):
    add_recording(tmp_path, "news", ["A"], ["ala ma kota"], **DOUBT)
    with served_here(tmp_path) as address:
        press(page := opened(browser, address), "ArrowRight")
        button(page, "filled pause").click()
        press(page)
        assert stored(tmp_path, page).text == "ala #fil# ma kota"
        page.click("#text .mark")
        press(page, "m")
        assert (stored(tmp_path, page).text, stored(tmp_path, page).tags) == ("ala ma kota", ())
        assert page.inner_text("#message") == "There is no segment within 5 s after it."


def test_repairs_are_listed_with_their_changes_and_counted_on_their_own(browser, cli, tmp_path):
    add_recording(tmp_path, "news", ["A"] * 3, ["ala ma dwa koty", "ola ma psa", "nic"])
    for at, written in enumerate(["Ala ma 2.", "Ola miała psa."]):
        change(tmp_path, at, origin="repaired", written=written)
    with served_here(tmp_path) as address:
        press(page := opened(browser, address), "R")
        assert page.locator("#rows li").count() == 2 and page.inner_text("#notes ins") == "koty"
        press(page, "a", "x")
        assert page.inner_text("#repairs-count") == "1 of 2 checked were wrong"
    listed = [(row["changes"], row["is_wrong"]) for row in cli("audit", tmp_path, "--repairs", "--json").json()]
    assert listed == [("ala ma dwa {+koty+}", False), ("ola [-miała-]{+ma+} psa", True)]


def test_the_report_has_true_axes_the_error_rate_on_top_and_fits_a_phone(browser, tmp_path):
    add_recording(tmp_path / "c", "news", ["A"] * 4, tags=("#sta#",))
    (corpus := Corpus(tmp_path / "c")).audit()
    change(corpus.folder, 3, end=16.5)
    corpus.decide(corpus.segments()[0].id, "rejected")
    corpus.report(tmp_path / "report.html", with_audio=False)
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert "100.0% wrong" in page.inner_text(".figures") and "steady noise" in page.inner_text("main")
    lengths = page.locator("section", has_text="Lengths")
    bar, tick = (lengths.locator(part).last.bounding_box() for part in (".plot i", ".ticks span:text-is('10')"))
    assert bar["x"] == pytest.approx(tick["x"] + tick["width"] / 2, abs=2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
