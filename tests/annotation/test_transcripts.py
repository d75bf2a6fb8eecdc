import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.events import with_marks
from annotation.transcripts.readers import read_transcript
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
        "SPIKER: Witam (śmiech) was",
        "[muzyka]",
        "♪ la la ♪",
        "Tłumaczenie: ktoś",
    )
    assert said(text, tmp_path) == [
        ("Dzień dobry & cześć", None), ("1989", None), ("Tak?", None), ("Nie.", None), ("Witam #spk# was", "SPIKER"),
        ("#music#", "SPIKER"), ("#music#", "SPIKER"),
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
        ("Uwaga: koniec.", "Gość"),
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
        ("a.srt", "1\n00:00:01,000 --> soon\nTak\n\n" + srt("Nie"), "line 2: the times cannot be read"),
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
