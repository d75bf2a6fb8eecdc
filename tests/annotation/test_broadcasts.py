"""Television as a tuner records it: teletext, picture subtitles, and streams that change or are damaged."""

import re
import subprocess

import numpy as np
import pytest
from hypothesis import given, strategies as st

from annotation.audio.media import decode
from annotation.audio.transport import PACKET, table_packets
from annotation.transcripts.readers import read_embedded
from benchmarks.broadcasts import page_units, pages_of, with_pictures, with_teletext
from corpus_tools import Corpus, CorpusError, convert
from corpus_tools.demo import BULLETINS
from schemas.records import AudioChoice
from tests import needs
from tests.annotation.test_media import RATE, beep, ffmpeg, heard_at

EVERY_LETTER = {
    "pol": [["Zażółć gęślą jaźń,", "ZAŻÓŁĆ GĘŚLĄ JAŹŃ!"], ["Café w Żninie?"]],
    "tur": [["Pijamalı hasta yağız şoföre", "çabucak güvendi; kâğıt."], ["İĞNE ŞÖLEN ÇÜRÜK"]],
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    needs.program("ffmpeg")
    return beep(tmp_path_factory.mktemp("sound") / "a.wav", 1, 12)


def teletext(sound, tmp_path, screens, lang="pol", **how):
    sent = [(1.0 + at, page_units(rows, lang, **how)) for at, rows in enumerate([*screens, []])]
    return with_teletext(sound, tmp_path / "a.ts", sent, lang)


def libzvbi(path, region):
    options = ["-txt_format", "text", "-txt_page", "888", "-txt_default_region", str(region), "-txt_duration", "500"]
    srt = subprocess.check_output(
        ["ffmpeg", "-v", "error", *options, "-i", path, "-map", "0:s", "-f", "srt", "-"]
    ).decode()
    return re.sub(r"^\d+\s+\d\d:.*", "", srt, flags=re.MULTILINE).replace("Ƶ", "Ż").split()


@pytest.mark.parametrize(("lang", "region"), [("pol", 8), ("tur", 16)])
def test_teletext_has_every_letter_as_libzvbi_reads_it(sound, tmp_path, lang, region):
    path, words = (
        teletext(sound, tmp_path, EVERY_LETTER[lang], lang),
        " ".join(map(" ".join, EVERY_LETTER[lang])).split(),
    )
    assert convert(path, "txt", lang).split() == convert(path, "txt").split() == libzvbi(path, region) == words


def test_real_teletext_says_what_tsduck_reads():
    streams = needs.shared("data/streams")
    assert convert(streams / "teletext-fr.ts", "txt", "fr") == convert(
        streams / "teletext-fr.expected.srt", "txt", "fr"
    )


@pytest.mark.parametrize("erase", [True, False])
def test_live_subtitles_that_grow_and_scroll_are_taken_once(sound, tmp_path, erase):
    screens = [
        ["Dziś"],
        ["Dziś w"],
        ["Dziś w Sej"],
        ["Dziś w Sejmie"],
        ["Dziś w Sejmie", "o"],
        ["Dziś w Sejmie", "o budżecie."],
    ]
    screens += [["o budżecie.", "Tak."], ["o budżecie.", "Tak."], ["Tak.", "Koniec."]]
    said = convert(teletext(sound, tmp_path, screens, erase=erase), "txt", "pl")
    assert " ".join(said.split()) == "Dziś w Sejmie o budżecie. Tak. Koniec."


def test_a_line_that_is_said_again_is_kept_and_a_colour_starts_a_turn(sound, tmp_path):
    path = teletext(sound, tmp_path, [["Nie."], [], ["Nie."], ["Czy to", "prawda \x03tak"], ["\x03na pewno"]])
    cues = read_embedded(path, ("pl", "pol")).cues
    assert [(cue.text, cue.new_turn) for cue in cues] == [
        ("Nie.", False), ("Nie.", False), ("Czy to prawda", False), ("tak", True), ("na pewno", False),
    ]  # fmt: skip
    assert (cues[0].start, cues[0].end) == pytest.approx((1, 2), abs=0.02)


def test_other_pages_are_passed_over_and_an_undeclared_subtitle_page_is_found(sound, tmp_path):
    news = page_units(["Wyniki lotto i pogoda na jutro"], "pol", 0x100, is_subtitle=False)
    ours = page_units(["Dobry wieczór."], "pol", 0x777)
    mixed = [unit for pair in zip(news, ours, strict=True) for unit in pair]
    assert convert(with_teletext(sound, tmp_path / "a.ts", [(1, mixed)], "pol"), "txt", "pl") == "Dobry wieczór.\n"


@pytest.fixture(scope="module")
def intact(sound, tmp_path_factory):
    ffmpeg("-i", sound, "-t", 1, short := tmp_path_factory.mktemp("intact") / "a.wav")
    return teletext(short, short.parent, EVERY_LETTER["pol"])


@given(st.lists(st.tuples(st.integers(0, 10**6), st.binary(max_size=3), st.integers(0, 3)), max_size=30))
def test_a_damaged_stream_gives_text_or_a_clear_error(intact, damage):
    data = bytearray(intact.read_bytes())
    for place, put, size in damage:
        place = (place if place % 4 == 0 else -(place % 1500)) % len(data)  # mostly in the teletext, at the end
        data[place : place + (len(put) if size else 1)] = put
    (damaged := intact.with_name("damaged.ts")).write_bytes(data)
    try:
        assert convert(damaged, "txt", "pl").strip()
    except CorpusError as error:
        assert "damaged.ts" in str(error)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "dvbsub"), ("a.mkv", "dvdsub"), ("a.mkv", "copy")])
def test_pictures_are_read(sound, tmp_path, name, codec, monkeypatch):
    needs.program("tesseract")
    pages = [
        (1, ["Stary most będzie służył", "pieszym oraz rowerzystom."]),
        (3, []),
        (4, ["Budowa trwała 3 lata."]),
        (6, []),
    ]
    path = with_pictures(sound, tmp_path / name, pages, "pol", codec)
    assert convert(path, "txt", "pl") == "Stary most będzie służył pieszym oraz rowerzystom.\nBudowa trwała 3 lata.\n"
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CorpusError, match="apt install tesseract-ocr-pol"):
        convert(path, "txt", "pl")


@pytest.mark.parametrize(("lang", "code"), [("pl", "pol"), ("tr", "tur")])
def test_a_stream_alone_builds_the_corpus_that_its_text_as_srt_builds(tmp_path, lang, code):
    needs.program("tesseract")
    audio, pages = BULLETINS / lang / "bulletin.opus", pages_of(BULLETINS / lang / "bulletin.srt")[:24]
    ffmpeg("-i", audio, "-t", 50, audio := tmp_path / "short.wav")
    with_teletext(audio, tmp_path / "teletext.ts", [(time, page_units(rows, code)) for time, rows in pages], code)
    ffmpeg("-i", audio, "-ar", 48000, "-c:a", "mp2", "-b:a", "128k", tmp_path / "srt.ts")
    (tmp_path / "srt.srt").write_bytes(
        b"\n\n".join((BULLETINS / lang / "bulletin.srt").read_bytes().split(b"\n\n")[:12])
    )
    with_pictures(audio, tmp_path / "pictures.ts", pages, code)
    news = Corpus(tmp_path / "corpus")
    assert news.build(tmp_path.glob("*.ts"), lang=lang, acoustic_model="builtin").problems == []
    pictures, srt, ours = (
        [(s.start, s.end, s.text) for s in news.segments(where={"recording": r.recording})] for r in news.recordings()
    )
    assert ours == srt and len(srt) >= 9 and len({text for *_, text in pictures} & {text for *_, text in srt}) >= 8


def stream(tmp_path, name, at, *options, seconds=8, gains=(1,)):
    ffmpeg("-i", beep(tmp_path / "b.wav", at, seconds, gains), "-ar", 48000, "-c:a", "mp2", *options, tmp_path / name)
    return tmp_path / name


@pytest.mark.parametrize("change", [["-streamid", "0:513"], ["-c:a", "ac3"], ["-c:a", "aac", "-mpegts_service_id", 7]])
def test_audio_that_moves_to_another_pid_codec_or_service_is_followed(tmp_path, change):
    first, second = stream(tmp_path, "a.ts", 1), stream(tmp_path, "b.ts", 3, *change, "-output_ts_offset", 8)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    loud = np.flatnonzero(np.abs(decode(first)) > 4000) / RATE
    assert (loud[0], loud[-1]) == pytest.approx((1, 11.5), abs=0.1)


@pytest.mark.parametrize(("byte", "bit"), [(10, 2), (10, 16), (11, 8), (9, 2)])
@pytest.mark.parametrize("place", [40, -1])
def test_one_damaged_time_stamp_moves_nothing(tmp_path, byte, bit, place):
    data = bytearray((path := stream(tmp_path, "a.ts", 15, "-output_ts_offset", 280, seconds=20)).read_bytes())
    whole, starts = decode(path), [match.start() for match in re.finditer(b"\0\0\1\xc0", data)]
    data[starts[place] + byte] ^= bit
    path.write_bytes(data)
    assert np.array_equal(decode(path), whole)


@pytest.mark.parametrize("extra", [4, 16])
def test_packets_of_other_sizes_and_junk_between_them_give_the_same_sound(tmp_path, extra):
    data, whole = (path := stream(tmp_path, "a.ts", 5)).read_bytes(), decode(tmp_path / "a.ts")
    packets = [data[at : at + PACKET] + bytes(extra) for at in range(0, len(data), PACKET)]
    path.write_bytes(b"".join([*packets[:300], b"junk" * 33, *packets[300:]]))
    assert np.array_equal(decode(path), whole)


def test_a_multiplex_gives_the_service_in_the_language_on_its_own_clock_or_the_one_asked_for(tmp_path):
    inputs = ["-i", beep(tmp_path / "a.wav", 1, 6), "-itsoffset", 3, "-i", beep(tmp_path / "b.wav", 2, 6)]
    services = ["-program", "title=BBC:program_num=5:st=0", "-program", "title=TVP:program_num=6:st=1"]
    tags = ["-metadata:s:0", "language=eng", "-metadata:s:1", "language=POL"]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-ar", 48000, *tags, *services, path := tmp_path / "a.ts")
    for wanted, at in (("", 2), ("5", 1), ("bbc", 1)):
        audio = decode(path, ("pl", "pol"), AudioChoice(service=wanted), (said := []).append)
        assert np.flatnonzero(np.abs(audio) > 4000)[0] / RATE == pytest.approx(at, abs=0.03)
        assert ["took service 6 (TVP)" in line for line in said] == [True] * (not wanted)
    with pytest.raises(CorpusError, match=r"no service 9, only 5 \(BBC\), 6 \(TVP\)"):
        decode(path, choice=AudioChoice(service="9"))


@pytest.mark.parametrize("tags", [("eng", "POL"), ("eng", "pl-PL"), ("qad", "und"), ("nar", "qaa")])
def test_language_tags_are_matched_as_they_are_written(tmp_path, tags):
    inputs = ["-i", beep(tmp_path / "a.wav", 1, 5), "-i", beep(tmp_path / "b.wav", 3, 5), "-map", 0, "-map", 1]
    ffmpeg(
        *inputs,
        "-metadata:s:0",
        f"language={tags[0]}",
        "-metadata:s:1",
        f"language={tags[1]}",
        "-c:a",
        "flac",
        tmp_path / "a.mkv",
    )
    assert heard_at(tmp_path / "a.mkv", ("pl", "pol")) == pytest.approx(3, abs=0.01)


def test_one_side_of_two_language_audio_is_taken(tmp_path):
    path = stream(tmp_path, "a.ts", 1, "-metadata:s", "language=eng,pol", gains=(1, 0))
    assert np.abs(decode(path, ("pl", "pol"))).max() < 100 < 4000 < np.abs(decode(path, ("en", "eng"))).max()


def test_a_stream_that_has_lost_much_of_its_sound_says_so(tmp_path):
    data = (path := stream(tmp_path, "a.ts", 1, seconds=20)).read_bytes()
    decode(path, say=(said := []).append)
    path.write_bytes(
        data[: len(data) // PACKET // 2 * PACKET] + table_packets(0x1FFF, 0, 0, b"") * (len(data) // PACKET // 2)
    )
    decode(path, say=said.append)
    assert len(said) == 1 and "only 10 s of about 20 s" in said[0]


@pytest.mark.parametrize(
    ("screens", "said"),
    [
        ([(1, ["Nie"]), (3, ["Niech pan siada."])], "Nie Niech pan siada."),
        ([(1, ["Gdzie?", "Nie wiem."]), (3, ["Kiedy?", "Nie wiem."])], "Gdzie? Nie wiem. Kiedy? Nie wiem."),
        ([(1, ["To jest dom."]), (2, ["To jest las."])], "To jest dom. To jest las."),
        ([(1, ["Dziś w Sejmie prezes"]), (1.5, ["Dziś w Sejmie premier."])], "Dziś w Sejmie premier."),
        ([(1, ["Raz", "dwa"]), (2, []), (2.5, ["dwa", "trzy"])], "Raz dwa trzy"),
    ],
)
def test_a_new_subtitle_is_told_from_one_that_goes_on(sound, tmp_path, screens, said):
    path = with_teletext(sound, tmp_path / "a.ts", [(time, page_units(rows, "pol")) for time, rows in screens], "pol")
    assert convert(path, "txt", "pl").split() == said.split()


@pytest.mark.parametrize("damaged", [0, 1])
def test_a_damaged_letter_is_taken_from_another_transmission(sound, tmp_path, damaged):
    sent = [(1 + at, page_units(["Dzień dobry państwu."], "pol")) for at in range(2)]
    row = sent[damaged][1][1]
    sent[damaged][1][1] = row[:15] + bytes([row[15] ^ 4]) + row[16:]
    assert convert(with_teletext(sound, tmp_path / "a.ts", sent, "pol"), "txt", "pl") == "Dzień dobry państwu.\n"


def test_audio_is_followed_to_another_service_and_back(tmp_path):
    moved = ["-mpegts_service_id", 7, "-mpegts_start_pid", 0x300, "-mpegts_pmt_start_pid", 0x400]
    first, second = stream(tmp_path, "a.ts", 1), stream(tmp_path, "b.ts", 3, *moved, "-output_ts_offset", 8)
    first.write_bytes(first.read_bytes() + second.read_bytes() + first.read_bytes())
    assert len(decode(first)) / RATE == pytest.approx(24, abs=0.1)


def test_audio_that_the_tables_do_not_declare_is_found(tmp_path):
    assert heard_at(stream(tmp_path, "a.m2ts", 3), ()) == pytest.approx(3, abs=0.03)
