import pytest
from hypothesis import given, strategies as st

from schemas.errors import CorpusError
from schemas.files import atomic_write
from schemas.tables import format_table, parse_own_table, read_table
from schemas.text import read_text

POLISH = "Zażółć gęślą jaźń. Śnieg spadł wcześnie, a mąż wziął książkę.\n"
TURKISH = "Işığı açtı, öğrenciler İstanbul'da şarkı söyledi.\n"


@pytest.mark.parametrize(
    ("text", "lang", "encoding"),
    [(POLISH, "pl", e) for e in ("utf-8", "utf-8-sig", "utf-16", "cp1250", "iso8859-2")]
    + [
        (TURKISH, "tr", "cp1254"),
        (TURKISH, "tr", "utf-16"),
        ("ż\n", "pl", "utf-8"),
        ("ağaç\n", "tr", "cp1254"),
        ("kot\n", "pl", "ascii"),
    ],
)
def test_text_is_the_same_in_any_encoding_and_line_end(text, lang, encoding, tmp_path):
    (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a", lang) == text


def test_a_binary_file_is_not_taken_for_text(tmp_path):
    (tmp_path / "a").write_bytes(bytes(range(256)) * 4)
    with pytest.raises(CorpusError, match="not a text file"):
        read_text(tmp_path / "a", "pl")


@pytest.mark.parametrize(
    "text",
    [
        'audio\ttext\tstart\na.wav\t"nan, null\t1.5\n',
        'My clips\n\nAudio;Sentence;START\n;;\na.wav;"""nan, null";1,5\n',
        'path,text,start\n"a.wav","""nan, null",1.5\n\n',
        '{"audio_filepath": "a.wav", "text": "\\"nan, null", "start": 1.5}\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_rows(text, tmp_path):
    (tmp_path / "a").write_text(text)
    (row,) = read_table(
        tmp_path / "a", {"audio": ("path", "audio_filepath"), "text": ("sentence",)}, ("audio", "text"), "pl"
    )
    assert (row.cells["audio"], row.cells["text"], row.number("start")) == ("a.wav", '"nan, null', 1.5)


def test_an_unquoted_separator_is_named_and_does_not_cut_the_text_short(tmp_path):
    (tmp_path / "a").write_text("audio,text\na.wav,tak, nie\n")
    with pytest.raises(CorpusError, match="line 2: more cells"):
        read_table(tmp_path / "a", {}, ("audio", "text"), "pl")


@given(st.lists(st.text(alphabet='a=+-@" ż', max_size=5), min_size=1, max_size=5))
def test_a_spreadsheet_runs_no_cell_and_we_read_each_back(cells):
    text = format_table([("n", "value"), *enumerate(cells)])
    assert not any(line.split("\t")[1].startswith(tuple('=+-@"')) for line in text.splitlines())
    assert [row["value"] for row in parse_own_table(text)] == cells


def test_a_file_that_fails_half_way_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic_write(tmp_path / "a") as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("text", ["Łódź TV 👩‍💻 ✅", "Łódź, Гава Баваро", "ż"])
def test_valid_utf_8_is_never_taken_for_a_code_page(text, tmp_path):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "a.txt", "pl") == text


@pytest.mark.parametrize(
    "text",
    [
        'audio\ttext\tspeaker\na\t"dwa\nwiersze"\tJan\nb\t"cytat\tOla\n',
        '```\naudio,text,speaker\na,"dwa\nwiersze",Jan\nb,"""cytat",Ola\n```\n',
        '// clips\n{"audio": "a", "text": "dwa\\nwiersze"},\n\n{"audio": "b", "text": "\\"cytat"}\n',
        '[\n {\n  "audio": "a",\n  "text": "dwa\\nwiersze"\n },\n {"audio": "b", "text": "\\"cytat"}\n]\n',
    ],
)
def test_a_cell_of_two_lines_is_whole_and_a_stray_quote_swallows_nothing(text, tmp_path):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    rows = read_table(tmp_path / "a.txt", {}, ("audio", "text"), "pl")
    assert [(row.cells["audio"], row.cells["text"]) for row in rows] == [("a", "dwa\nwiersze"), ("b", '"cytat')]
