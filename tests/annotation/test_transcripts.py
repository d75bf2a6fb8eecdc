import zipfile

import pytest
from hypothesis import given, strategies as st

from annotation.tagging.events import with_marks
from annotation.transcripts.readers import read_transcript
from annotation.transcripts.tiers import Interval, cues_of
from annotation.transcripts.writers import convert
from schemas.errors import CorpusError
from schemas.records import Event, Word
from tests import needs


def said(text, tmp_path, name="a.srt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return [(cue.text, cue.speaker) for cue in read_transcript(tmp_path / name, "pl").cues]


def srt(*texts):
    return "".join(f"{at}\n00:00:{at:02},000 --> 00:00:{at:02},900\n{text}\n\n" for at, text in enumerate(texts, 1))


def test_only_what_is_said_is_taken_from_cues(tmp_path):
    text = srt(
        "<i>Dzień</i> {\\an8}dobry &amp; cześć",
        "1989",
        "- Tak?\n- Nie.",
        "SPIKER: Witam (śmiech) was.",
        "[muzyka]",
        "♪ la la ♪",
        "Tłumaczenie: ktoś",
    )
    assert said(text, tmp_path) == [
        ("Dzień dobry & cześć", None), ("1989", None), ("Tak?", None), ("Nie.", None), ("Witam #spk# was.", "SPIKER"),
        ("#music#", None), ("#music#", None),
    ]  # fmt: skip


def test_webvtt_notes_and_cue_names_are_not_text_and_voices_are_speakers(tmp_path):
    text = (
        "WEBVTT\n\nfirst\n00:01.000 --> 00:02.000\n<v Prowadząca>Raz\n\nNOTE uwaga\n\nsecond\n00:03.000 --> "
        "00:04.000\n2020\n"
    )
    assert said(text, tmp_path, "a.vtt") == [("Raz", "Prowadząca"), ("2020", "Prowadząca")]


def test_plain_text_keeps_brackets_that_are_said_and_drops_stamps_and_labels(tmp_path):
    text = "[00:01] Gość: Rok (1850) był zimny.\n[00:09] Gość: O 19:30 wyszedł.\nUwaga: koniec."
    assert said(text, tmp_path, "a.txt") == [
        ("Rok (1850) był zimny.", "Gość"),
        ("O 19:30 wyszedł.", "Gość"),
        ("Uwaga: koniec.", None),
    ]


def test_a_name_in_brackets_is_not_a_note(tmp_path):
    assert said("Eski başkan (Abdullah Gül) geldi. (Gülüşmeler)", tmp_path, "a.txt") == [
        ("Eski başkan (Abdullah Gül) geldi. #spk#", None)
    ]


def test_a_word_document_gives_its_paragraphs(tmp_path):
    body = (
        "<w:p><w:r><w:t>Dzień "
        "</w:t></w:r><w:del><w:r><w:delText>zły</w:delText></w:r></w:del><w:r><w:t>dobry.</w:t></w:r></w:p>"
    )
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{body}</w:document>',
        )
    assert read_transcript(tmp_path / "a.docx").text == "Dzień dobry."


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.srt", "Sam tekst.", "name it .txt"),
        ("a.txt", " \n", "nothing is said"),
        ("a.trs", "<Trans>" + "<a>" * 200 + "</a>" * 200 + "</Trans>", "nested deeper"),
        ("a.trs", '<!DOCTYPE a [<!ENTITY b "c">]><Trans>&b;</Trans>', "entities"),
    ],
)
def test_a_bad_transcript_is_refused_with_its_cause(name, text, cause, tmp_path):
    with pytest.raises(CorpusError, match=cause):
        said(text, tmp_path, name)


PIECES = [
    "\n",
    "\n\n",
    "1",
    "00:00:01,000 --> 00:00:02,000",
    "WEBVTT",
    "{1}{2}",
    "[1][2]",
    "00:00:01:",
    "[Events]",
    "Dialogue: ",
    ",",
    "<v A>",
    "(",
    ")",
    "[",
    "]",
    "- ",
    "A:",
    "tak",
    "♪",
    "|",
    "<Trans>",
    "</Trans>",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_file_gives_cues_or_a_clear_error(tmp_path_factory, text):
    try:
        cues = said(text, tmp_path_factory.getbasetemp(), "fuzzed.txt")
    except CorpusError as error:
        assert "fuzzed.txt" in str(error)
    else:
        assert cues and all(text == " ".join(text.split()) != "" for text, _ in cues)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("srt/tr-cp1254-italics.srt", "Seni buradan çıkaracağız."),
        ("srt/pl-cp1250-movie-info.srt", '"I amar prestar aen..."\nŚwiat się zmienił...'),
        ("microdvd/pl-cp1250-movie-info.txt", '"I amar prestar aen..."\nŚwiat się zmienił...'),
        ("tmp/pl-cp1250-movie-info.txt", '"I amar prestar aen..."\nŚwiat się zmienił...'),
        ("srt/ru-utf16le-crlf.srt", "Ни фига себе."),
        ("vtt/en-youtube-rolling.vtt", "OpenAI doesn't have enough money. So Sam\nAltman"),
        ("mpl2/pl-utf8.txt", "Statua Człowieczeństwa? Co to jest?"),
        ("ass/pl-aegisub-fansub.ass", "Ale widok..."),
        ("ttml/tr-netflix-ticks.ttml", "Sen buralarda bekle"),
        ("stl/fr-24fps-extension-blocks.stl", "Musique entraînante"),
        ("textgrid/pl-short-old-header.TextGrid", "To jedyny dzień"),
        ("eaf/tr-glossed-ref-tiers.eaf", "dün akşam koşa koşa eve geldim"),
        ("trs/fr-radio-news-latin1.trs", "ouais . sûr ?"),
        ("stm/en-alternations.stm", "i've um as far as i'm concerned"),
    ],
)
def test_real_files_open_with_the_first_thing_that_is_said(name, first):
    assert convert(needs.shared("data/formats") / name, "txt").startswith(first)


def test_marks_go_where_the_design_puts_them():
    words = [Word(text, at, at + 0.5, 1, ()) for at, text in enumerate(["raz", "dwa", "trzy"])]
    events = [
        Event("#int#", 2.2, 2.4, 1),
        Event("#fil#", 0.55, 0.95, 1),
        Event("#sta#", 0, 3, 1),
        Event("#spk#", 2.6, 2.9, 1),
    ]
    assert with_marks("raz #fil# dwa trzy", words, events) == "#sta# raz #fil# dwa #int# trzy #spk#"


def _ttml(body, namespace="http://www.w3.org/ns/ttml"):
    return f'<tt xmlns="{namespace}" xml:lang="pl"><body><div>{body}</div></body></tt>'


_PARAGRAPHS = '<p begin="1s" end="2s"><span>Dzień</span><br/>dobry</p><p begin="00:00:03.000" dur="1s">Co słychać?</p>'
_TOOLBOX = """<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/>
<TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="2000"/><TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="3000"/></TIME_ORDER>
<TIER TIER_ID="ref@A" PARTICIPANT="A">{}</TIER><TIER TIER_ID="ft@A" PARENT_REF="ref@A">{}</TIER>
<TIER TIER_ID="tx@A" PARENT_REF="ref@A">{}</TIER></ANNOTATION_DOCUMENT>""".format(
    *(
        "".join(
            f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{prefix}{at}" ANNOTATION_REF="r{at}" TIME_SLOT_REF1="{a}" '
            f'TIME_SLOT_REF2="{b}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>'
            for at, ((a, b), text) in enumerate(zip(("ab", "bc"), texts, strict=True))
        )
        for kind, prefix, texts in (
            ("ALIGNABLE", "r", ("talk.001", "talk.002")),
            ("REF", "f", ("Good morning", "How are you?")),
            ("REF", "t", ("Dzień dobry", "Co słychać?")),
        )
    )
)
SAME_TALK = {
    "tight.srt": "1\n00:00:01,0-->00:00:02,0\n{\\an8}<font color=red>Dzień\\Ndobry</font>\n"
    "2\n-00:00:03,000 --> 00:00:04,000\nCo słychać?",
    "dashes.srt": "1\n00:00:01,000 —> 00:00:02,000\nDzień dobry\n\n2\n00: 00: 03,000 -> 00: 00: 04,000\nCo słychać?",
    "twice.srt": "1\n00:00:01,000 --> 00:00:02,000\nDzień dobry\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nCo słychać?\n".encode().decode("cp1250"),
    "unseen.vtt": "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:01.000 --> 00:02.000\n"
    "&lrm;<c.red>Dzień&nbsp;do\u00adbry</c>\n\n"
    "second one\n00:03.000 --> 00:04.000 line:0\n\u202aCo <ruby>słychać<rt>note</rt></ruby>?\u202c\n",
    "mistyped.srt": "1\n00:0O:01;000 --> 00:00:02,0000\nDzień dobry\0\n\n"
    "2\n00:00:03,000 --> soon\u2028Co słychać?\n\x1a",
    "joined.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nDzień dobry\nWEBVTT\nX-TIMESTAMP-MAP=MPEGTS:0,LOCAL:00:00.000\n\n"
    "00:02.000 --> 00:02.500\nDzień dobry\n\n\ufeffWEBVTT\n\n00:03.000 --> 00:04.000\nCo słychać?\n",
    "karaoke.srt": srt("<u>Dzień</u> dobry", "Dzień <u>dobry</u>", "<u>Co</u> słychać?", "Co słychać?"),
    "notes.srt": srt("Dzień dobry [w tle", "gra bardzo", "głośno radio]", "(mówi", "do telefonu) Co słychać?"),
    "timed-spans.ttml": _ttml(
        '<p><span begin="3s" end="4s">Co słychać?</span></p><p><span begin="1s" end="2s">Dzień dobry</span></p>'
    ),
    "youtube.sbv": "0:00:01.000,0:00:02.000\nDzień dobry\n\n0:00:03.000,0:00:04.000\nCo słychać?\n",
    "subviewer.sub": "[INFORMATION]\n[TITLE]x\n[SUBTITLE]\n00:00:01.00,00:00:02.00\nDzień[br]dobry\n\n"
    "00:00:03.00,00:00:04.00\nCo słychać?\n",
    "microdvd.txt": "{1}{1}25.000\n{25}{50}{y:i}Dzień|{c:$0000ff}/dobry\n {75}{}Co słychać?\n",
    "mpl2.txt": "[10][20]/Dzień|/dobry\n[30][] Co słychać?\n",
    "tmp.txt": "0:00:01: Dzień|dobry\n0:00:02:\n0:00:03: Co słychać?\n",
    "tmplus.txt": "00:00:01=Dzień|dobry\n00:00:03=Co słychać?\n",
    "multiline.txt": "00:00:01,1=Dzień\n00:00:01,2=dobry\n00:00:03,1=Co słychać?\n00:00:03,2=\n",
    "old.ssa": "[Script Info]\nScriptType: v4.00\n\n[V4 Styles]\n\n[Events]\n"
    "Format: Marked, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: Marked=0,0:00:01.00,0:00:02.00,Subtitles,,0000,0000,0000,,{\\i1}Dzień\\hdobry{a note}\n"
    "Dialogue: Marked=0,0:00:01.00,0:00:02.00,Signs,,0000,0000,0000,,SKLEP\n"
    "Dialogue: Marked=0,0:00:03.00,0:00:04.00,Designer,,0000,0000,0000,,Co słychać?\n",
    "spans.ttml": _ttml(_PARAGRAPHS),
    "flash.dfxp": _ttml(_PARAGRAPHS, "http://www.w3.org/2006/10/ttaf1"),
    "toolbox.eaf": _TOOLBOX,
    "whisper.txt": "[00:00.000 --> 00:02.000]  Dzień dobry\n[00:02.000 --> 00:04.000]  Co słychać?\n",
    "audacity.txt": "1.000000\t2.000000\tDzień dobry\n3,500000\t4,000000\tCo słychać?\n",
    "headed.txt": "Anna Nowak  0:01\nDzień dobry\n\nSpeaker 2  0:03\nCo słychać?\n",
    "labelled.txt": "Anna Nowak (00:00:01): Dzień dobry\nJan [00:00:03]: Co (00:00:04) słychać?\n",
    "guests.txt": "Anna: Dzień dobry\nJan Kowalski: Co słychać?\nAnna: [śmiech]\n",
}


@pytest.mark.parametrize("name", SAME_TALK)
def test_each_dialect_of_a_format_gives_the_same_talk(name, cli, tmp_path):
    (tmp_path / name).write_text(SAME_TALK[name], encoding="utf-8")
    assert cli("convert", tmp_path / name, "--lang", "pl").stdout == "Dzień dobry\nCo słychać?\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ctm", b"news A 0.05 0.24 THEY\n", "not a kind of transcript"),
        ("a.sup", b"PG\0\0\0\0", "pictures, not text"),
        ("a.idx", b"# VobSub index file, v7 (do not modify this line!)\n", "pictures, not text"),
        ("a.txt", b"{\\rtf1\\ansi Dzien dobry}", "Save it as DOCX or as text"),
        ("a.txt", b"%PDF-1.4\n", "Save it as DOCX or as text"),
    ],
)
def test_what_is_not_read_is_named_with_the_way_out(name, content, cause, cli, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert cause in cli("convert", tmp_path / name, status=1).stderr


def _cues(*texts):
    return "".join(f"00:00:0{at},000 --> 00:00:0{at},500\n{text}\n\n" for at, text in enumerate(texts))


def _grid(*tiers):
    """Each tier is a name and its labels, a second each."""
    rows = [
        f'"IntervalTier"\n"{name}"\n0\n{len(own)}\n{len(own)}\n'
        + "".join(f'{at}\n{at + 1}\n"{x}"\n' for at, x in enumerate(own))
        for name, *own in tiers
    ]
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n{len(rows)}\n' + "".join(rows)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", "Raz.\n00:01:15: Dwa.\nTrzy.", "Raz. Dwa. Trzy."),
        ("a.txt", "00:00:01: Raz\ndwa.\n00:00:04: Trzy.", "Raz dwa. Trzy."),
        ("a.txt", "00:00:01 --> 00:00:03 Raz.\n00:00:03 --> 00:00:05 Dwa.", "Raz. Dwa."),
        ("a.txt", "{1}{20}Raz\ndwa.\n{30}{40}Trzy.", "Raz dwa. Trzy."),
        ("a.txt", "Ma <5 lat, a on >10. Bu (hukuk devleti) demek.", "Ma <5 lat, a on >10. Bu (hukuk devleti) demek."),
        ("a.txt", "[Anna] 10:01:02\nRaz. #00:00:03-2#\nJAN (szeptem): Dwa.", "Raz. Dwa."),
        ("a.txt", "00:00:01:12 - 00:00:04:05\nRaz.\n00:00:05:00 - 00:00:06:00\nDwa.", "Raz. Dwa."),
        (
            "a.srt",
            _cues("Tekst ustawy brzmi tak: płać.", "Altyazı M.K.", "Tłumaczenie i korekta: x"),
            "Tekst ustawy brzmi tak: płać.",
        ),
        (
            "a.srt",
            _cues("♪\nRaz.", "#MeToo trwa.", "- (szeptem) Dwa.", "Rok\n1989", "Trzy."),
            "Raz. #MeToo trwa. Dwa. Rok 1989 Trzy.",
        ),
        ("a.srt", _cues("a b", "a b\nc", "a b\nc d", "a b\nc d\ne", "c d\ne\nf"), "a b c d e f"),
        ("a.srt", "1\n00:00:01,000 -- > 00:00:02,000\nRaz.\n\n2\n00:00:03,000 - 00:00:04,000\nDwa.", "Raz. Dwa."),
        ("a.TextGrid", _grid(("Antoni", "raz", ""), ("Sylwia", "", "dwa"), ("phones", "r", "d")), "raz dwa"),
        ("a.TextGrid", _grid(("text", "raz", ""), ("text", "", "dwa"), ("speech", "speech", "")), "raz dwa"),
        ("a.TextGrid", _grid(("segments", "raz", "dwa")), "raz dwa"),
        ("a.stm", "a 1 x 0 1 raz(2) {NOISE} { dwa / @ }", "raz dwa"),
    ],
)
def test_no_speech_is_lost_to_a_rule_and_nothing_else_is_taken(name, text, said, cli, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert " ".join(cli("convert", tmp_path / name).stdout.split()) == said


@pytest.mark.parametrize("encoding", ["iso8859_2", "cp1250", "cp852"])
def test_a_short_polish_text_is_right_in_each_old_code_page(encoding, cli, tmp_path):
    (tmp_path / "a.txt").write_text("Śląsk źle się ścigał\n", encoding=encoding)
    assert cli("convert", tmp_path / "a.txt", "--lang", "pl").stdout == "Śląsk źle się ścigał\n"


def test_no_cue_of_an_stl_file_is_lost_to_its_times_and_no_comment_is_said(tmp_path):
    def block(number, start, end, text, is_comment=False):
        return (bytes([0, number, 0, 0xFF, 0, *start, 0, *end, 0, 20, 2, is_comment]) + text.encode()).ljust(
            128, b"\x8f"
        )

    blocks = [
        block(0, (0, 0, 0), (0, 0, 0), "Odcinek 7"),
        block(1, (23, 59, 50), (1, 59, 52), "Raz."),
        block(2, (23, 59, 55), (23, 59, 55), "Dwa."),
        block(3, (23, 59, 56), (23, 59, 57), "sprawdzic nazwisko", True),
        block(4, (23, 59, 59), (0, 0, 1), "Trzy."),
        block(5, (0, 0, 2), (0, 0, 4), "Cztery."),
    ]
    (tmp_path / "a.stl").write_bytes(b"850STL25.01100".ljust(1024) + b"".join(blocks))
    cues = read_transcript(tmp_path / "a.stl").cues
    assert [(cue.text, cue.start) for cue in cues] == [
        ("Raz.", 3590),
        ("Dwa.", 3595),
        ("Trzy.", 3599),
        ("Cztery.", 3602),
    ]


def test_the_times_of_an_eaf_count_from_its_origin(tmp_path):
    header = '<HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="2500"/></HEADER><TIME_ORDER>'
    (tmp_path / "a.eaf").write_text(_TOOLBOX.replace("<TIME_ORDER>", header), encoding="utf-8")
    assert [cue[1:3] for cue in read_transcript(tmp_path / "a.eaf").cues] == [(3.5, 4.5), (4.5, 5.5)]


_CUT_IN_TWO = "".join(
    f"WEBVTT\n\n{t}\nRaz\n\n{t}\ndwa.\n\n" for t in ("00:04.000 --> 00:06.000", "00:06.000 --> 00:07.000")
)
_ODD_TIMINGS = ["00:00:01,000 --> 00:00:02,000", "00.00.03,000 --> 00.00.04,000", "00:00:05,000 => 00:00:O6,000"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (srt("<font color=yellow>Tak.</font>", "<font color=cyan>Tak.</font>"), "Tak. Tak."),
        (srt("(śmiech Witam.", "Dwa punkty:", "a) ceny."), "(śmiech Witam. Dwa punkty: a) ceny."),
        ("".join(f"00:00:0{at},000 --> 00:00:0{at},900\nNo tak.\n\n" for at in (9, 1)), "No tak. No tak."),
        ("".join(f"{at}\n{times}\nZdanie.\n\n" for at, times in enumerate(_ODD_TIMINGS)), "Zdanie. Zdanie. Zdanie."),
        (_CUT_IN_TWO, "Raz dwa."),
        (_ttml('<p><span><span begin="9s">Dwa.</span></span></p><p begin="5s" end="6s">Raz.</p>'), "Raz. Dwa."),
    ],
)
def test_no_cue_is_lost_or_repeated(tmp_path, text, words):
    assert " ".join(cue for cue, _ in said(text, tmp_path, "a.srt")) == words


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("♪ Sto lat, sto lat\n♪ niech żyje nam", ["#music# #music#"]),
        ("Tekst by się przydał.", ["Tekst by się przydał."]),
        ("Korekta - tak mówią ekonomiści.", ["Korekta - tak mówią ekonomiści."]),
        ("Napisy by kasia123", []),
        ("-Ile to kosztuje?\n-50 złotych.", ["Ile to kosztuje?", "50 złotych."]),
        ("Tłumaczenie - Jan K.", []),
        ("- Jutro będzie\n-5 stopni.", ["Jutro będzie -5 stopni."]),
    ],
)
def test_lyrics_credits_and_dashes_are_told_from_what_looks_like_them(tmp_path, cue, expected):
    assert [text for text, _ in said(srt(cue, "Koniec."), tmp_path)] == [*expected, "Koniec."]


def test_a_textgrid_keeps_the_text_of_cues_that_share_their_time(tmp_path):
    nested = "3\n00:00:02,200 --> 00:00:02,500\nNaprawdę?\n"
    (tmp_path / "a.srt").write_text(srt("- Ile masz lat?\n- Dwadzieścia.", "Tak.") + nested, encoding="utf-8")
    grid = convert(tmp_path / "a.srt", "textgrid", "pl", labels=True)
    assert "Ile masz lat? Dwadzieścia." in grid and "Tak. Naprawdę?" in grid


@pytest.mark.parametrize("titles", [("text 1", "text 2"), ("transcription@A", "transcription@B")])
def test_a_second_persons_tier_is_kept_where_it_overlaps_the_first(titles):
    first, second = [Interval(0, 9, "długa opowieść")], [Interval(2, 3, "aha"), Interval(5, 6, "no tak")]
    assert [cue.text for cue in cues_of(dict(zip(titles, (first, second), strict=True)))] == [
        "długa opowieść", "aha", "no tak",
    ]  # fmt: skip
