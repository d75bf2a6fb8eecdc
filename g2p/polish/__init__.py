"""Polish: how it is read aloud and pronounced."""

from g2p.definition import Language
from g2p.phones import POLISH
from g2p.polish.morphology import is_word
from g2p.polish.normalize import tokenise
from g2p.polish.pronounce import RULES, before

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

LANGUAGE = Language(
    "pl",
    ("pl", "pol"),
    str.lower,
    tokenise,
    RULES.pronounce,
    POLISH,
    before,
    _LOOSELY,
    _IMPOSSIBLE,
    letters="aąbcćdeęfghijklłmnńoópqrsśtuvwxyzźż",
    dictionary=is_word,
    is_dictionary_complete=True,
)
