"""Polish: how it is read aloud and pronounced."""

import re

from g2p.definition import Language
from g2p.diacritics import Diacritics
from g2p.phones import POLISH
from g2p.polish.loans import LOANS
from g2p.polish.morphology import is_word
from g2p.polish.normalize import tokenise
from g2p.polish.pronounce import before

# Both tables are matched against phones with a space before and after each.
_LOOSELY = [
    (r" ([eo])(?:~| n'(?= [sz]' )| [nw](?= [szSZfvx] ))", r" \1~"),
    (r" ([eo])~(?: [nN]| n')?(?= (?:[tdkg]|ts|dz|tS|dZ|ts'|dz') )", r" \1 n"),
    (r" ([eo])~(?: m)?(?= [pb] )", r" \1 m"),
    (r" (?:N(?= [kg] )|n'(?= (?:ts|dz)' ))", " n"),
    (r"(?<= n') j(?= [aeiou]~? )|(?<=[^aeiouI~]) j(?= i )", ""),
    (r"(?<= [aeo]) u(?= [^aeiouI])", " w"),
    (r"(?<= [aeou]) [wj](?= [ui] )", ""),
]
_IMPOSSIBLE = [
    (r" (?:[bdgvzZ]|z'|dz'?|dZ) (?:[ptkfsSx]|s'|ts'?|tS) ", "a voiced obstruent cannot stand before a voiceless one"),
    (r" N(?! [kgx] | $)", "N occurs only before k, g or x"),
    (r" (\S+) \1 \1 ", "no phone occurs three times in a row"),
]

_NEVER = re.compile("^[ąęń]|[ćńśź][aąeęioóuy]|ó$|[ąęó][ąęó]|łi|rź").search  # in a Polish word
_MISREAD = [
    ("¹³¿êæñœŸ¥£¯ÊÆÑŒ\x8f\x9c\x9f\x8c", "ąłżęćńśźĄŁŻĘĆŃŚŹśźŚ"),  # as Western European
    ("±¶¼¡¦¬Ľˇš\x9c\x9f\x8c\x8f", "ąśźĄŚŹźĄąśźŚŹ"),  # Windows-1250 and ISO 8859-2 as each other
    ("ƶ", "ż"),
]
_CLARIN = {"en": "e~", "on": "o~", "ni": "n'", "si": "s'", "zi": "z'", "tsi": "ts'", "dzi": "dz'"}
_CLARIN |= {f"{vowel}*": _CLARIN.get(vowel, vowel) for vowel in ("I", "a", "e", "en", "i", "o", "on", "u")}  # stressed

LANGUAGE = Language(
    "pl",
    ("pl", "pol"),
    str.lower,
    tokenise,
    LOANS.pronounce,
    POLISH,
    before,
    _LOOSELY,
    _IMPOSSIBLE,
    letters="aąbcćdeęfghijklłmnńoópqrsśtuvwxyzźż",
    dictionary=is_word,
    is_dictionary_complete=True,
    guessed=LOANS.are_guessed,
    inflect=LOANS.inflect,
    misread=[dict(zip(shown, letters, strict=True)) for shown, letters in _MISREAD],
    diacritics=Diacritics(
        dict(zip("acelnosz", [*"ąćęłńóś", "żź"], strict=True)), is_word, lambda word: not _NEVER(word)
    ),
    phone_sets={"clarin": _CLARIN},
)
