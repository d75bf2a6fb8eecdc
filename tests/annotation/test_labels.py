import pytest

from annotation.transcripts.labels import folded, is_role
from tests.annotation.test_transcripts import srt


@pytest.mark.parametrize(
    ("cues", "shown"),
    [
        (["ANNA: Raz, dwa", "i trzy.", "Cztery."], ["ANNA: Raz, dwa", "ANNA: i trzy.", "Cztery."]),
        (["ANNA:", "Raz.", "Dwa."], ["ANNA: Raz.", "Dwa."]),
        (["ANNA: a", "b", "c", "d", "e"], ["ANNA: a", "ANNA: b", "ANNA: c", "ANNA: d", "e"]),
        (["ANNA: Raz.", "Anna: Dwa. (śmiech)"], ["ANNA: Raz.", "Anna: Dwa. #spk#"]),
        (["[SPEAKER_00]: raz", "[SPEAKER_01] dwa", "(Jan): Trzy"], ["SPEAKER_00: raz", "SPEAKER_01: dwa", "Jan: Trzy"]),
        (["Reporterka: Raz.", "- Muhabir: İki."], ["Reporterka: Raz.", "Muhabir: İki."]),
    ],
)
def test_a_label_covers_its_own_turn(cli, tmp_path, cues, shown):
    (tmp_path / "a.srt").write_text(srt(*cues), encoding="utf-8")
    assert cli("convert", tmp_path / "a.srt", "--labels").stdout.splitlines() == shown
    assert ":" not in cli("convert", tmp_path / "a.srt").stdout


@pytest.mark.parametrize(
    "cues",
    [
        ["Uwaga: Droga jest śliska.", "UWAGA: most zamknięty.", "Uwaga: mgła."],
        ["Dikkat: Yol kaygan.", "Son Dakika: Köprü kapalı.", "Dikkat: Sis var.", "Son Dakika: Kar."],
        ["Warszawa: pięć stopni.", "Jutro cieplej.", "Warszawa: osiem stopni."],
        ["Mówi lekarz: Nie.", "Mówi lekarz: Tak.", "Pamiętaj: Zwolnij.", "Pamiętaj: Stań."],
        ["Decyduje jeden\ngłos: Twój.", "Powiedział\n(po angielsku): nie wiem."],
        ["Przyczyna pożaru: Zwarcie.", "Powiedział tak: Nie wiem."],
    ],
)
def test_words_that_are_said_before_a_colon_stay(cli, tmp_path, cues):
    (tmp_path / "a.srt").write_text(srt(*cues), encoding="utf-8")
    assert cli("convert", tmp_path / "a.srt").stdout.splitlines() == [cue.replace("\n", " ") for cue in cues]


def test_a_role_is_told_from_a_name_and_case_makes_no_difference():
    roles = [
        "REPORTER",
        "Kadın",
        "KADIN 2",
        "SPEAKER_00",
        "Speaker B",
        "spk1",
        "A",
        "S0003",
        "STARSZA KOBIETA",
        "DIŞ SES",
        "REPORTER TVP",
        "KOBIETA W TŁUMIE",
        "MĘŻCZYZNA II",
        "ŞOFÖR",
    ]
    assert [label for label in roles if not is_role(label)] == []
    names = ["Anna", "Reporter Jan Nowak", "Işıl", "Al", "Adam", "Adam Nowak"]
    assert [label for label in names if is_role(label, "pl")] == []
    assert folded("IŞIL İNCİ") == folded("Işıl İnci")


def test_a_label_of_several_words_is_taken_when_it_comes_again(cli, tmp_path):
    labels = ["Głos z offu", "Ursula von der Leyen"] * 2
    (tmp_path / "a.srt").write_text(srt(*(f"{label}: Zdanie {at}." for at, label in enumerate(labels))), "utf-8")
    assert cli("convert", tmp_path / "a.srt").stdout.splitlines() == [f"Zdanie {at}." for at in range(4)]
