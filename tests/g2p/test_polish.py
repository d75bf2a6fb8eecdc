import pytest

from g2p.language import get_language
from g2p.lexicon.build import read_aloud

POLISH = get_language("pl")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("w 2005 r.", "w dwa tysiące piątym roku"),
        ("z 3 osobami", "z trzema osobami"),
        ("o 19.30", "o dziewiętnastej trzydzieści"),
        ("50-letni", "pięćdziesięcioletni"),
        ("22 kobiety", "dwadzieścia dwie kobiety"),
        ("przyszło 5 mężczyzn", "przyszło pięciu mężczyzn"),
        ("ma 2 dzieci", "ma dwoje dzieci"),
        ("od 1 maja 1984 roku", "od pierwszego maja tysiąc dziewięćset osiemdziesiątego czwartego roku"),
        ("11.11.1918", "jedenastego listopada tysiąc dziewięćset osiemnastego"),
        ("w XIX wieku", "w dziewiętnastym wieku"),
        ("Jan Paweł II", "jan paweł drugi"),
        ("w latach 80.", "w latach osiemdziesiątych"),
        ("na 3. miejscu", "na trzecim miejscu"),
        ("5 km", "pięć kilometrów"),
        ("po 2 km", "po dwóch kilometrach"),
        ("1 zł", "jeden złoty"),
        ("12,50 zł", "dwanaście złotych pięćdziesiąt groszy"),
        ("do 3 mln zł", "do trzech milionów złotych"),
        ("2 tys. osób", "dwa tysiące osób"),
        ("o 7%", "o siedem procent"),
        ("1,5 godziny", "półtorej godziny"),
        ("3,14", "trzy przecinek czternaście"),
        ("2/3", "dwie trzecie"),
        ("wygrali 2:1", "wygrali dwa do jednego"),
        ("-5°C", "minus pięć stopni celsjusza"),
        ("10 000 ludzi", "dziesięć tysięcy ludzi"),
        ("tel. 600 100 200", "telefon sześćset sto dwieście"),
        ("przy ul. Długiej", "przy ulicy długiej"),
        ("m.in. PKP i NATO", "między innymi pe ka pe i nato"),
        ("www.sejm.pl", "wu wu wu kropka sejm kropka pe el"),
        ("I TAK TO SIĘ SKOŃCZYŁO W MAJU", "i tak to się skończyło w maju"),
        ("kosztuje $5", "kosztuje pięć dolarów"),
        ("o 2 pkt proc. więcej", "o dwa punkty procentowe więcej"),
        ("10-proc. podwyżka", "dziesięcioprocentowa podwyżka"),
        ("z tzw. ustawą", "z tak zwaną ustawą"),
        ("W 2020 R. ZGINĘŁO 5 TYS. OSÓB", "w dwa tysiące dwudziestym roku zginęło pięć tysięcy osób"),
        ("PRZEBIEGŁ 10 KM", "przebiegł dziesięć kilometrów"),
        ("Dałem im. Potem poszli.", "dałem im potem poszli"),
        ("szkoła im. gen. Andersa", "szkoła imienia generała andersa"),
        ("Pszczoły mają ul.", "pszczoły mają ul"),
        ("ul. Długa 5 m. 3", "ulica długa pięć mieszkania trzy"),
        ("lata 80. XX w.", "lata osiemdziesiąte dwudziestego wieku"),
        ("w XIX i XX w.", "w dziewiętnastym i dwudziestym wieku"),
        ("PKP, ZUS-u, NATO", "pe ka pe zusu nato"),
        ("2x3 m", "dwa na trzy metry"),
        ("mhm", "#fil#"),
    ],
)
def test_numbers_and_abbreviations_take_the_form_that_their_neighbours_ask_for(written, said):
    assert POLISH.normalize(written) == said


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("chleb", "x l e p"), ("prośba", "p r o z' b a"), ("wódka", "v u t k a"), ("przez", "p S e s"),
        ("twój", "t f u j"),
        ("także", "t a g Z e"), ("ząb", "z o m p"), ("ręka", "r e N k a"), ("pięć", "p j e n' ts'"), ("wąs", "v o~ s"),
        ("wziął", "v z' o w"), ("siano", "s' a n o"), ("zima", "z' i m a"), ("biały", "b j a w I"),
        ("marznąć", "m a r z n o n' ts'"),
        ("nadzór", "n a d z u r"), ("zidentyfikować", "z i d e n t I f i k o v a ts'"), ("auto", "a w t o"),
        ("nauka", "n a u k a"),
        ("sinus", "s i n u s"), ("weekendzie", "w i k e n dz' e"), ("pkp", "p e k a p e"), ("müller", "m i l l e r"),
        ("khaki", "k a k i"),
        ("camping", "k a m p i N k"),
        ("citroën", "s i t r o e n"),
        ("seksie", "s e k s' e"),
        ("hiszpanię", "x i S p a n' j e"),
        ("cosobotni", "ts o s o b o t n' i"),
        ("renaulta", "r e n o l t a"),
    ],
)  # fmt: skip
def test_pronunciations(word, phones):
    assert POLISH.pronounce([word])[word][0] == phones


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("w Anglii", "v"),
        ("w Polsce", "f"),
        ("z mamą", "z"),
        ("z tatą", "s"),
        ("brat dzwoni", "b r a d"),
        ("brat pisze", "b r a t"),
    ],
)
def test_the_end_of_a_word_takes_its_voice_from_the_next(text, phones):
    assert next(read_aloud(text, POLISH))[0][1] == phones
