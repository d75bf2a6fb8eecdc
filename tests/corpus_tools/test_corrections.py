import re
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings, strategies as st
from pympi import Elan

from corpus_tools.decisions import undo
from corpus_tools.editing.actions import Conflict
from corpus_tools.query import segments
from corpus_tools.review.edits import Mark, Merge, Move, Reject, Speaker, Split, edit_segment
from corpus_tools.speakers import merge_speakers
from schemas.errors import UsageError
from schemas.marks import spoken_words
from schemas.release import Release
from tests import needs
from tests.made_up import add_recording

TEXTS = ["ala ma kota", "kot pije mleko rano", "pies śpi"]
SAVES = {
    "long": 'Text writing preferences: "UTF-8"\nSave as text file: "{0}"',
    "short": 'Text writing preferences: "UTF-8"\nSave as short text file: "{0}"',
    "UTF-16": 'Text writing preferences: "UTF-16"\nSave as text file: "{0}"',
}


def everything(corpus):
    return list(segments(corpus, "all"))


def in_praat(path, *commands, form="long"):
    """The tiers are speaker, sentence, word, phone, event and status, from 1."""
    script = path.with_name("edit.praat")
    script.write_text("\n".join([f'Read from file: "{path}"', *commands, SAVES[form].format(path)]), encoding="utf-8")
    subprocess.run([needs.program("praat"), "--run", "--no-pref-files", script], check=True)


def relabel(tier, time, label):
    return f'n = Get interval at time: {tier}, {time}\nSet interval text: {tier}, n, "{label}"'


def move_boundary(tier, old, new):
    """To a later time."""
    return (
        f"n = Get interval at time: {tier}, {old + 0.0005}\nlabel$ = Get label of interval: {tier}, n\n"
        f'Set interval text: {tier}, n, ""\nInsert boundary: {tier}, {new}\nSet interval text: {tier}, n + 1, label$\n'
        f"Remove left boundary: {tier}, n"
    )


def exported(cli, source, folder, *options, kind="textgrid"):
    cli("export", source, "--format", kind, "-o", folder, *options)
    return min(path for path in folder.iterdir() if path.suffix in (".TextGrid", ".eaf"))


@pytest.mark.parametrize("form", SAVES)
def test_a_textgrid_edited_and_saved_by_praat_comes_back_right(form, cli, built):
    corpus = built / "corpus"
    grid, before = exported(cli, corpus, built / "grids"), everything(corpus)
    in_praat(grid, form=form)
    assert cli("apply", corpus, grid).stdout == "" and everything(corpus) == before

    retyped, reworded, renamed, deleted, timed, shortened, noisy = [s for s in segments(corpus) if len(s.words) > 3][:7]
    phone, pause = timed.words[1].phones[1], noisy.words[2]
    in_praat(
        grid,
        relabel(2, retyped.start + 0.5, f'""Żółć"" {retyped.text}'),
        relabel(3, reworded.words[2].start + 0.01, "gęś"),
        relabel(1, renamed.start + 0.5, "Łucja"),
        relabel(2, deleted.start + 0.5, ""),
        move_boundary(4, phone.start, round(phone.start + 0.012, 3)),
        move_boundary(2, shortened.start, round(shortened.start + 0.05, 3)),
        f"Insert boundary: 5, {pause.start}\nInsert boundary: 5, {pause.end}",
        relabel(5, pause.start + 0.01, "int"),
        form=form,
    )
    shown = cli("apply", corpus, grid, "--dry-run", "--json").json()
    assert everything(corpus) == before
    assert cli("apply", corpus, built / "grids", "--json").json() == shown
    now = {segment.id: segment for segment in everything(corpus)}
    assert [word.text for word in now[retyped.id].words] == ["żółć", *spoken_words(retyped.text)] and now[
        retyped.id
    ].checked
    assert now[reworded.id].words[2].text == "gęś" and len(now[reworded.id].words) == len(reworded.words)
    assert (now[renamed.id].speaker, now[renamed.id].words, now[deleted.id].status) == (
        "Łucja",
        renamed.words,
        "rejected",
    )
    assert (
        now[timed.id].words[1].phones[0].end == now[timed.id].words[1].phones[1].start == round(phone.start + 0.012, 3)
    )
    assert (now[shortened.id].start, now[shortened.id].status) == (round(shortened.start + 0.05, 3), "accepted")
    assert f"#int# {pause.text}" in now[noisy.id].text
    touched = {segment.id for segment in before if now[segment.id] != segment}
    assert len(touched) == 7 and touched == {change["id"] for change in shown}

    assert cli("apply", corpus, grid).stdout == ""
    cli("build", built / "input", "-o", corpus, "--vad", "webrtc")
    assert {s.text for s in everything(corpus) if s.id in touched} == {now[name].text for name in touched}


def test_an_old_export_takes_back_no_later_decision_and_a_clash_is_named(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "ABC", TEXTS)
    grid, (first, second, _) = exported(cli, corpus, tmp_path / "grids"), everything(corpus)
    edit_segment(corpus, first.id, Split(1.0))
    edit_segment(corpus, second.id, Speaker("Ewa"))
    decided = everything(corpus)
    assert cli("apply", corpus, grid).stdout == "" and everything(corpus) == decided
    in_praat(grid, relabel(1, 1, "Jan"), relabel(1, 5, "Ola"))
    assert "at 0.00 s: this has been changed in the corpus" in cli("apply", corpus, grid, status=1).stderr
    assert [segment.speaker for segment in everything(corpus)] == ["A", "A", "Ewa", "Ola"]


def test_doubts_are_settled_and_sentences_joined_in_elan(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "AAA", TEXTS, status="review", cause="doubt", reason="unsure")
    document = Elan.Eaf(path := str(exported(cli, corpus, tmp_path / "out", "--with-review", kind="eaf")))
    assert cli("apply", corpus, path).stdout == ""
    for tier, label in (("sentence", f"{TEXTS[0]} {TEXTS[1]}"), ("status", "OK")):
        for time in (1000, 3000):
            document.remove_annotation(tier, time)
        document.add_annotation(tier, 0, 4000, label)
    document.to_file(path)
    cli("apply", corpus, path)
    found = [(s.start, s.end, s.status, len(s.words)) for s in everything(corpus)]
    assert found == [(0, 4, "accepted", 7), (4, 6, "review", 2)]


def test_a_clip_of_a_release_comes_back_on_the_recordings_clock(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "A" * 12)
    cli("release", corpus, "-o", tmp_path / "r", "--split", "random")
    exported(cli, tmp_path / "r", tmp_path / "grids")
    assert cli("apply", corpus, tmp_path / "grids").stdout == ""
    segment = everything(corpus)[5]
    in_praat(tmp_path / f"grids/{segment.id}.TextGrid", move_boundary(3, 0.2, 0.23))
    cli("apply", corpus, tmp_path / "grids")
    assert everything(corpus)[5].words[0].start == everything(corpus)[5].words[0].phones[0].start == 10.23


def test_a_file_from_elsewhere_or_with_a_wrong_phone_is_named(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "ABC", TEXTS)
    grid = exported(cli, corpus, tmp_path / "grids")
    in_praat(grid, relabel(4, 0.21, "Q"))
    assert "“Q” is not a phone" in cli("apply", corpus, grid, status=1).stderr
    assert "must keep the name" in cli("apply", corpus, grid.rename(tmp_path / "x.TextGrid"), status=1).stderr


TIME = st.integers(0, 600).map(lambda hundredths: hundredths / 100)
EDITS = st.one_of(
    st.builds(Move, TIME, TIME),
    st.builds(Split, TIME),
    st.builds(Merge, st.booleans(), st.just(True)),
    st.builds(Mark, st.sampled_from(["fil", "sta"]), st.integers(0, 4)),
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), EDITS), max_size=8))
def test_no_reshaping_loses_a_word_and_undo_brings_all_back(tmp_path_factory, edits):
    add_recording(corpus := tmp_path_factory.mktemp("c"), "news", "ABC", TEXTS, transcript_words=3)
    start, done = everything(corpus), 0
    for at, edit in edits:
        now = everything(corpus)
        try:
            edit_segment(corpus, now[at % len(now)].id, edit)
        except UsageError:
            continue
        now, done = everything(corpus), done + 1
        assert (
            [word.text for s in now for word in s.words]
            == spoken_words(" ".join(s.text for s in now))
            == " ".join(TEXTS).split()
        )
        assert sum(s.transcript_words for s in now) == 9
        times = [time for s in now for time in (s.start, *(t for w in s.words for t in (w.start, w.end)), s.end)]
        assert times == sorted(times)
    for _ in range(done):
        undo(corpus)
    assert everything(corpus) == start


def test_an_edge_through_a_word_sends_the_segment_to_review(tmp_path):
    add_recording(tmp_path, "news", "A", TEXTS[:1])
    assert edit_segment(tmp_path, everything(tmp_path)[0].id, Move(0.3, 2))[0].status == "review"


def test_history_names_who_and_undo_takes_back_a_merge_but_no_later_work(cli, tmp_path):
    add_recording(tmp_path, "news", "ABA", TEXTS)
    merge_speakers(tmp_path, "A", "B", "ola")
    undo(tmp_path, who="ola")
    assert [segment.speaker for segment in everything(tmp_path)] == list("ABA")
    name = everything(tmp_path)[0].id
    edit_segment(tmp_path, name, Reject(), "ola")
    cli("decide", tmp_path, name, "--by", "jan")
    with pytest.raises(Conflict, match="jan"):
        undo(tmp_path, who="ola")
    rows = [(row["who"], row["what"], bool(row["undone_at"])) for row in cli("history", tmp_path, "--json").json()]
    assert rows == [("ola", "rename A to B", True), ("ola", "reject", False), ("jan", "accept", False)]


def test_both_parts_of_a_released_test_segment_stay_in_test(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "A" * 12)
    cli("release", corpus, "-o", tmp_path / "1", "--split", "random")
    held = next(iter(Release(tmp_path / "1").split("test")))
    parts = edit_segment(corpus, held.id, Split(held.words[1].start))
    cli("release", corpus, "-o", tmp_path / "2")
    assert {part.id for part in parts} <= {segment.id for segment in Release(tmp_path / "2").split("test")}


def test_a_reel_has_its_clips_at_even_loudness_where_the_cue_sheet_says(cli, built_once, tmp_path):
    chosen = cli("segments", built_once / "corpus", "--sample", 5, "--reel", tmp_path / "reel.flac", "--json").json()
    wave, sheet = soundfile.read(tmp_path / "reel.flac")[0], (tmp_path / "reel.cue").read_text(encoding="utf-8")
    assert re.findall("REM ID (.+)", sheet) == [segment["id"] for segment in chosen] and len(chosen) == 5
    for (minutes, seconds, frame), segment in zip(re.findall(r"01 (\d+):(\d+):(\d+)", sheet), chosen, strict=True):
        start = 60 * int(minutes) + int(seconds) + int(frame) / 75
        clip = wave[round(16000 * start) :][: round(16000 * (segment["end"] - segment["start"]))]
        assert 10 * np.log10(np.mean(clip**2)) == pytest.approx(-23, abs=0.5)
    assert (
        "never overwrites" in cli("segments", built_once / "corpus", "--reel", tmp_path / "reel.flac", status=1).stderr
    )


def test_the_report_of_a_release_has_its_figures_and_replaces_only_a_report(cli, released, tmp_path):
    for _ in range(2):
        cli("report", released, "-o", tmp_path / "r.html")
    assert f"<b>{len(list(Release(released)))}</b>segments" in (tmp_path / "r.html").read_text(encoding="utf-8")
    (tmp_path / "mine.html").write_text("<p>mine")
    assert "is your own file" in cli("report", released, "-o", tmp_path / "mine.html", status=1).stderr


def states(corpus):
    return [(segment.text, segment.status) for segment in everything(corpus)]


def test_boundaries_and_marks_alone_accept_nothing_and_lose_no_word(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "AAAA", [*TEXTS, "to już koniec"], status="review", cause="doubt")
    grid = exported(cli, corpus, tmp_path / "grids", "--with-review")
    in_praat(grid, "Insert boundary: 2, 0.75", "Remove boundary at time: 2, 4", relabel(2, 7, "#int# to już koniec"))
    cli("apply", corpus, grid)
    assert states(corpus) == [
        (text, "review") for text in ("ala", "ma kota", " ".join(TEXTS[1:]), "#int# to już koniec")
    ]


def test_an_interval_over_several_sentences_reaches_them_all(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "ABC", TEXTS)
    grid = exported(cli, corpus, tmp_path / "grids", "--with-review")
    in_praat(
        grid,
        *(f"Remove boundary at time: {tier}, 2" for tier in (1, 6)),
        relabel(1, 1, "Jan"),
        relabel(6, 1, "x"),
        relabel(5, 1, "music"),
    )
    cli("apply", corpus, grid)
    found = [(s.speaker, s.status, s.tags) for s in everything(corpus)]
    assert found == [("Jan", "rejected", ("#music#",))] * 2 + [("C", "accepted", ("#music#",))]


def test_an_edit_can_be_taken_back_in_the_file_or_undone_and_applied_again(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "ABC", TEXTS)
    grid = exported(cli, corpus, tmp_path / "grids")
    for name in ("Jan", "A", "Ola"):
        in_praat(grid, relabel(1, 1, name))
        cli("apply", corpus, grid)
        assert everything(corpus)[0].speaker == name
    undo(corpus)
    assert cli("apply", corpus, grid).stdout.endswith("speaker\tA → Ola\n")


def test_a_file_does_not_overrule_a_later_rejection_and_a_stray_word_is_named(cli, tmp_path):
    add_recording(corpus := tmp_path / "c", "news", "ABC", TEXTS)
    edit_segment(corpus, everything(corpus)[2].id, Reject())
    grid = exported(cli, corpus, tmp_path / "grids")
    edit_segment(corpus, everything(corpus)[0].id, Reject())
    in_praat(grid, relabel(2, 1, "ala ma psa"), "Insert boundary: 3, 5", relabel(3, 5.5, "hej"))
    said = cli("apply", corpus, grid, status=1).stderr
    assert "changed in the corpus since" in said and "“hej” lies under no sentence" in said
    assert states(corpus)[0] == (TEXTS[0], "rejected")


def test_two_voices_merged_go_to_review_and_a_rejected_segment_stays_so_when_cut(tmp_path):
    add_recording(tmp_path, "news", "ABC", TEXTS)
    first, _, last = everything(tmp_path)
    edit_segment(tmp_path, first.id, Merge(confirmed=True))
    edit_segment(tmp_path, last.id, Reject())
    edit_segment(tmp_path, last.id, Split(5.0))
    assert [status for _, status in states(tmp_path)] == ["review", "rejected", "rejected"]


def test_undo_follows_a_renamed_speaker_and_never_brings_back_a_removed_one(cli, tmp_path):
    add_recording(tmp_path, "news", "AAB", TEXTS)
    first, _, last = everything(tmp_path)
    edit_segment(tmp_path, first.id, Speaker("Ola"))
    edit_segment(tmp_path, last.id, Reject())
    cli("speakers", tmp_path, "--name", "B", "Jan")
    cli("remove", tmp_path, "--speaker", "A")
    assert "was removed" in cli("history", tmp_path, "--undo", 1, status=1).stderr
    cli("history", tmp_path, "--undo", 2)
    assert [(s.speaker, s.status) for s in everything(tmp_path)] == [
        ("Ola", "accepted"),
        ("A", "rejected"),
        ("Jan", "accepted"),
    ]


def test_a_word_corrected_on_its_own_tier_can_be_corrected_back(cli, built):
    corpus = built / "corpus"
    grid, segment = exported(cli, corpus, built / "grids"), next(s for s in segments(corpus) if len(s.words) > 3)
    for label in ("gęś", segment.words[2].text):
        in_praat(grid, relabel(3, segment.words[2].start + 0.01, label))
        cli("apply", corpus, grid)
        assert next(s for s in segments(corpus) if s.id == segment.id).words[2].text == label


def test_a_doubt_that_only_got_a_speaker_still_takes_the_corrected_transcript(cli, built):
    corpus, subtitles = built / "corpus", built / "input/bulletin.srt"
    right = subtitles.read_text(encoding="utf-8")
    subtitles.write_text(right.replace("zapraszamy", "zapraszamy konstytucja", 1), encoding="utf-8")
    cli("build", built / "input", "-o", corpus)
    doubt = next(s for s in segments(corpus, "review") if "konstytucja" in s.text)
    edit_segment(corpus, doubt.id, Speaker("Ewa"))
    subtitles.write_text(right, encoding="utf-8")
    cli("build", built / "input", "-o", corpus)
    now = next(s for s in everything(corpus) if s.id == doubt.id)
    assert (now.speaker, now.text) == ("Ewa", doubt.text.replace(" konstytucja", ""))
