"""What news text brings: foreign words, short forms, and damage. The examples are model-written."""

import logging

import pytest
from hypothesis import given, strategies as st

from benchmarks.text import names_covered
from corpus_tools import CorpusError, convert, normalize, normalize_file, pronounce, text_encoding
from g2p.language import get_language
from g2p.lexicon.build import Tally, lexicon_entries
from schemas.tables import parse_own_table
from tests import needs


def saved(tmp_path, text, name="a.txt", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding=encoding)
    return tmp_path / name


@pytest.mark.parametrize(
    ("lang", "word", "said"),
    [
        ("tr", "Chrome", "k r o m"),
        ("tr", "Chrome'da", "k r o m d a"),
        ("tr", "Instagram", "i n s t a g r a m"),
        ("tr", "Schneider'in", "S n a j d e r i n"),
        ("pl", "Caracas", "k a r a k a s"),
        ("pl", "Knightem", "n a j t e m"),
        ("pl", "Knighcie", "n a j ts' e"),
        ("pl", "Bocelli", "b o tS e l i"),
        ("pl", "Rochefort", "r o S e f o r"),
        ("pl", "Macronem", "m a k r o n e m"),
        ("pl", "Juan", "x w a n"),
        ("pl", "MVP", "e m v i p i"),
        ("en", "Zorblick", "z O r\\ b l I k"),
        ("en", "1903", "n aI n t i n oU T r\\ i"),
    ],
)
def test_a_foreign_word_is_offered_as_a_newsreader_says_it(lang, word, said):
    assert said in pronounce(word, lang)[word][:6]


@pytest.mark.parametrize(
    ("lang", "words"), [("pl", "one list data kowalski duda"), ("tr", "mine kale sure plan necla")]
)
def test_a_native_word_that_english_also_has_is_said_by_the_rules(lang, words):
    language = get_language(lang)
    first = [variants[0] for variants in language.pronounce(words.split()).values()]
    assert not any(said in guessed for said, guessed in zip(first, language.guessed(words.split()), strict=True))


@given(st.sampled_from(["pl", "tr"]), st.text("abcdeghilnoqrstuvwxyzéñßęýłğ", min_size=1, max_size=14))
def test_every_guess_has_only_the_phones_of_the_language(lang, word):
    language = get_language(lang)
    variants = language.pronounce([word])[word]
    assert len(variants) <= 12 and {phone for phones in variants for phone in phones.split()} <= language.phones.keys()


@pytest.mark.parametrize("lang", ["pl", "tr"])
def test_most_names_from_the_news_are_covered(lang):
    needs.shared("data/names")
    assert names_covered(lang) >= 55


def test_guesses_are_listed_by_frequency_and_the_audio_chooses_among_them(cli, tmp_path):
    cli("lexicon", "build", saved(tmp_path, "Caracas i Knight, Knight i kot."), "--lang", "pl", "-o", tmp_path / "out")
    guesses, lexicon = (
        parse_own_table((tmp_path / "out" / n).read_text("utf-8")) for n in ("guesses.tsv", "lexicon.tsv")
    )
    assert list(dict.fromkeys(row["word"] for row in guesses)) == ["knight", "caracas"]
    assert {row["word"]: row["source"] for row in lexicon} == {
        "caracas": "guess",
        "i": "rule",
        "knight": "guess",
        "kot": "rule",
    }
    (tally := Tally()).add([("caracas", "k e r a k e s")], heard=True)
    assert [(entry.phones, entry.source) for entry in lexicon_entries(tally, get_language("pl"))] == [
        ("k e r a k e s", "guess")
    ]


@pytest.mark.parametrize(
    ("lang", "entry", "word", "said"),
    [
        ("pl", "leeds\tl i ts", "Leedsem", "l i ts e m"),
        ("pl", "stroud\ts t r a w t", "Stroudowi", "s t r a w d o v i"),
        ("pl", "stroud\ts t r a w t", "Stroudzie", "s t r a w dz' e"),
        ("pl", "danton\td a n t o~", "Dantonem", "d a n t o n e m"),
        ("tr", "leicester\tl e s t 1 r", "Leicester'la", "l e s t 1 r 5 a"),
    ],
)
def test_a_users_entry_takes_endings(tmp_path, lang, entry, word, said):
    assert pronounce(word, lang, lexicon=saved(tmp_path, entry))[word][0] == said


@pytest.mark.parametrize(
    ("lang", "written", "said"),
    [
        ("pl", "w IV kw. zysk wzrósł", "w czwartym kwartale zysk wzrósł"),
        ("pl", "w 12. min padł gol", "w dwunastej minucie padł gol"),
        ("pl", "w 90 proc. pewny", "w dziewięćdziesięciu procentach pewny"),
        ("pl", "ma 52 m kw. i balkon", "ma pięćdziesiąt dwa metry kwadratowe i balkon"),
        ("pl", "gen. dyw. Jan Lis", "generał dywizji jan lis"),
        ("pl", "akcje PKO BP", "akcje pe ka o be pe"),
        ("pl", "47. prezydent", "czterdziesty siódmy prezydent"),
        ("pl", "dzwoń pod 997", "dzwoń pod dziewięćset dziewięćdziesiąt siedem"),
        ("pl", "po 3. nie ma czasu", "po trzecie nie ma czasu"),
        ("pl", "SZEF ABW ODCHODZI", "szef a be wu odchodzi"),
        ("pl", "zakup 5 aut i 7 łodzi", "zakup pięciu aut i siedmiu łodzi"),
        ("pl", "Zolw zjadl zdzblo", "żółw zjadł źdźbło"),
        ("pl", "Rz¹d przyj¹³ 5 m³", "rząd przyjął pięć metrów sześciennych"),
        ("pl", "Pe?ny bud?et", "pełny budżet"),
        ("tr", "YENİ ATV DİZİSİ BAŞLADI", "yeni atv dizisi başladı"),
        ("tr", "YENİ EPDK KARARI ÇIKTI", "yeni e pe de ke kararı çıktı"),
        ("tr", "Irak'ta Interpol ve O'Neill'ın", "ırakta interpol ve oneillın"),
        ("tr", "Yaðýþ baþladý", "yağış başladı"),
        ("tr", "g&ouml;z Ali ’nin, Ayşe’ ye, Can nın", "göz alinin ayşeye cannın"),
        ("tr", "‘Gel’ de gelsin", "gel de gelsin"),
        ("tr", "Cocuklar bugun calisiyor", "çocuklar bugün çalışıyor"),
        (
            "en",
            "Dr. Lee paid $5 million on May 3rd, 1999",
            "doctor lee paid five million dollars on may third nineteen ninety nine",
        ),
        ("pl", "Miasto Niš leży w Serbii. Miloš tam był.", "miasto niš leży w serbii miloš tam był"),
        ("pl", "Mówi, że kara³ jest surowa", "mówi że kara³ jest surowa"),
        ("tr", "Çek oyuncu Malý sahada", "çek oyuncu malý sahada"),
        ("tr", "Erdoğan 'ne mutlu diyene' dedi.", "erdoğan ne mutlu diyene dedi"),
        ("tr", "Bakan ''Evet''dedi", "bakan evet dedi"),
        ("pl", "Co?to jest", "co to jest"),
        ("pl", "gen. bryg. Anna Nowak", "generał brygady anna nowak"),
        ("pl", "PO CO TO? MA ON RACJĘ.", "po co to ma on rację"),
        ("en", "$3.50 at 10:05, -5 in World War II", "three fifty at ten oh five minus five in world war two"),
        ("it", "2,5", "due virgola cinque"),
        ("de", "3 % mehr", "drei % mehr"),
        ("de", "am 3. oder 21 Tage", "am dritte oder einundzwanzig tage"),
    ],
)
def test_news_is_read_aloud(lang, written, said):
    assert normalize(written, lang) == said


def test_no_reading_contradicts_the_suffix():
    assert normalize("3000'den", "tr", every=True) == "üç binden"


def test_a_users_abbreviations_win_and_stay_with_the_corpus(empty, programmes, tmp_path):
    table = saved(tmp_path, "skrót;wymowa\nMst.;most,mostu\nkm;kaem\n", "short.csv")
    assert normalize("Mst. ma km", "pl", True, table) == "{most|mostu} ma kaem"
    remarks = saved(tmp_path, "#nasze\nRozwinięcie;Skrót;Uwagi\nartykuł;§;tylko w ustawach\n", "remarks.csv")
    assert normalize("§", "pl", True, remarks) == "artykuł"
    assert normalize("İBB'ye", "tr", abbreviations=saved(tmp_path, "İBB şehir belediyesi")) == "şehir belediyesine"
    with pytest.raises(CorpusError, match="line 2"):
        normalize("a", "pl", abbreviations=saved(tmp_path, "a\tb\nc\nd\te\n", "bad.tsv"))
    programmes.write(tmp_path / "in/a.wav", programmes.voices[0][:2])
    first, rest = (text := tmp_path / "in/a.txt").read_text("utf-8").split(" ", 1)
    text.write_text(f"Xx. {rest}", "utf-8")
    empty.build(tmp_path / "in", abbreviations=saved(tmp_path, f"xx.\t{first}", "own.tsv"))
    assert empty.segments()[0].text.split()[0] == first.lower() and empty.build(tmp_path / "in").unchanged == 1


def test_one_damaged_line_spoils_no_other_and_is_named_if_it_stays_so(tmp_path, caplog):
    good = "Rząd przyjął budżet Łodzi.\n"
    (tmp_path / "a.txt").write_bytes((good * 3).encode() + good.encode("cp1250"))
    assert set(normalize_file(tmp_path / "a.txt", "pl")) == {"rząd przyjął budżet łodzi"}
    with caplog.at_level(logging.WARNING):
        convert(saved(tmp_path, f"{good}Xq\ufffdzz\n"), "txt", "pl")
    assert "a.txt, line 2: letters are lost" in caplog.text


def test_an_ambiguous_code_page_can_be_stated(cli, tmp_path):
    path = saved(tmp_path, "Ελλάδα", encoding="cp1253")
    assert cli("convert", path, "--encoding", "cp1253").stdout == "Ελλάδα\n"
    assert "not known" in cli("convert", path, "--encoding", "nonsense", status=2).stderr
    with text_encoding("cp1253"):
        assert convert(saved(tmp_path, "żółw"), "txt") == "żółw\n"


@pytest.mark.parametrize(
    ("lang", "written", "said"),
    [
        ("tr", "10 000 kişi", "on bin kişi"),
        ("tr", "2 500 TL", "iki bin beş yüz lira"),
        ("tr", "Kanal 7 250. bölüm", "kanal yedi iki yüz ellinci bölüm"),
        ("tr", "Hava: -5 derece", "hava eksi beş derece"),
        ("pl", "Temperatura: -5 stopni", "temperatura minus pięć stopni"),
        ("pl", "o godz. 12:30:15", "o godzinie dwunastej trzydzieści piętnaście"),
        ("pl", "Kosztuje 5 zł/kg", "kosztuje pięć złotych za kilogram"),
        ("pl", "cena za m³", "cena za metr sześcienny"),
        ("en", "$5bn and £2m", "five billion dollars and two million pounds"),
    ],
)
def test_grouped_digits_signs_seconds_and_rates_are_read(lang, written, said):
    assert normalize(written, lang) == said


def test_an_abbreviation_is_pronounced_as_it_is_read_in_any_case():
    assert {variants[0] for variants in pronounce("dr Dr DR", "pl").values()} == {"d o k t o r"}
