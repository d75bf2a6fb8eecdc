"""Lexicons in other phone sets: telling which one a file has, tables between sets, and converting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from g2p import xsampa
from g2p.definition import Language
from g2p.phones import htk_name
from schemas.arguments import StrPath
from schemas.errors import CorpusError, UsageError
from schemas.tables import read_pairs

SAMPA, IPA, ARPABET, HTK, OWN = "sampa", "ipa", "arpabet", "htk", "mapped"
NO_PHONE = "∅"  # in a mapping, for a symbol that is to be dropped
MAP_COLUMNS = ("symbol", "sampa", "count", "agreement")
_NEAREST = {"N": "n"}  # for a set that lacks the first


@dataclass(frozen=True)
class PhoneSet:
    """The symbols of a lexicon. Its table gives those that are not the language's SAMPA, or IPA or ARPAbet."""

    name: str
    table: Mapping[str, str]

    def to_sampa(self, phones: str, language: Language) -> str:
        """Convert a pronunciation. A symbol that is not understood stays as it is."""
        if self.name == ARPABET:
            return xsampa.from_arpabet(phones)
        mapped = " ".join(" ".join(self.table.get(symbol, symbol) for symbol in phones.split()).split())
        as_ipa = self.name == IPA or not (mapped.isascii() or (language.phones and self.name != OWN))
        return xsampa.from_ipa(mapped, language.phones) if as_ipa else mapped

    def from_sampa(self, phones: str, language: Language) -> str:
        """Write a pronunciation in this set, without stress."""
        if self.name in (IPA, SAMPA):
            return " ".join(map(language.ipa, phones.split())) if self.name == IPA else phones
        nearest = _NEAREST if self.name in language.phone_sets else {}
        return " ".join(self._symbols.get(phone) or nearest.get(phone, phone) for phone in phones.split())

    @cached_property
    def _symbols(self) -> dict[str, str]:
        return {ours: theirs for theirs, ours in reversed(list(self.table.items())) if "*" not in theirs}


def named_set(name: str, language: Language) -> PhoneSet:
    digits = (f"{digit}{mark}" for digit in "123456789" for mark in ("", ":", "`"))
    htk = {safe: phone for phone in language.phones or digits if (safe := htk_name(phone)) != phone}
    tables = {SAMPA: htk, IPA: {}, "mfa": {}, ARPABET: {}, HTK: htk, **language.phone_sets}
    if name.lower() not in tables:
        raise UsageError(f"{name}: not a phone set of this language. Give one of {', '.join(tables)}, or a table.")
    return PhoneSet(IPA if name.lower() == "mfa" else name.lower(), tables[name.lower()])


def set_of(pronunciations: Sequence[str], language: Language) -> PhoneSet:
    """Tell the phone set of a lexicon from its symbols."""
    if sum(not phones.isascii() for phones in pronunciations) > len(pronunciations) / 3:
        return named_set(IPA, language)
    if sum(all(map(xsampa.is_arpabet, phones.split())) for phones in pronunciations) > len(pronunciations) / 2:
        return named_set(ARPABET, language)
    used = {symbol for phones in pronunciations for symbol in phones.split()}
    fitting = (
        name
        for name, table in language.phone_sets.items()
        if used & table.keys() and not any(ours in used for theirs, ours in table.items() if ours not in theirs)
    )
    return named_set(next(fitting, SAMPA), language)


def read_phone_map(path: Path, language: Language) -> PhoneSet:
    """Read a table whose lines have a symbol and then what it is in the language's SAMPA."""
    table: dict[str, str] = {}
    for number, symbol, cells in read_pairs(path, ("symbol", "theirs", "from", "source")):
        ours = " ".join("".join(cells[:1]).split())
        ours = ours if ours.isascii() or ours == NO_PHONE else xsampa.from_ipa(ours, language.phones)
        if not ours or (language.phones and not {*ours.split()} <= {*language.phones, NO_PHONE}):
            wrong = f"{ours} is not among our phones. " * bool(ours)
            raise CorpusError(
                f"{path}, line {number}: {wrong}Give a symbol, a tab, and our phones for it, or {NO_PHONE}."
            )
        if table.setdefault(symbol, ours.replace(NO_PHONE, "")) != ours.replace(NO_PHONE, ""):
            raise CorpusError(f"{path}, line {number}: an earlier line gives {symbol} other phones. Keep one of them.")
    return PhoneSet(OWN, table)


def phone_set(name_or_path: StrPath, language: Language) -> PhoneSet:
    """Return the set that has a name, or that a user's table describes."""
    is_table = not isinstance(name_or_path, str) or Path(name_or_path).is_file()
    return read_phone_map(Path(name_or_path), language) if is_table else named_set(str(name_or_path), language)


def losses(pronunciations: Iterable[str], source: PhoneSet, target: PhoneSet, language: Language) -> list[str]:
    """Say which symbols a conversion drops, no longer tells apart, or turns into the nearest sound that there is."""
    split = xsampa.ipa_phones if source.name == IPA else str.split
    sources, inexact = defaultdict(list), set()
    for symbol in sorted({symbol for phones in pronunciations for symbol in split(phones)}):
        ours = source.to_sampa(symbol, language)
        sources[target.from_sampa(ours, language)].append(symbol)
        is_same = source.name != IPA or xsampa.is_written_alike(symbol, "".join(map(language.ipa, ours.split())))
        if not is_same or (ours in _NEAREST and target.name in language.phone_sets):
            inexact.add(symbol)
    return [f"{symbol} is dropped" for symbol in sources.pop("", ())] + [
        f"{' and '.join(some)} become{'s' * (not some[1:])} {result}"
        for result, some in sources.items()
        if some[1:] or some[0] in inexact
    ]


@dataclass(frozen=True)
class Proposal:
    """What a symbol of a lexicon seems to be in our SAMPA."""

    symbol: str
    sampa: str
    count: int
    agreement: float  # the share of its places at which our rules have that


def propose_map(pairs: Iterable[tuple[list[str], list[str]]], language: Language) -> list[Proposal]:
    """Propose phones for the symbols that are not ours, or are used otherwise, given entries and what the rules say."""
    from rapidfuzz.distance import Levenshtein

    pairs, votes = list(pairs), defaultdict[str, Counter[str]](Counter)
    for theirs, ours in pairs:  # where both are as long, each symbol faces its phone
        for symbol, phone in zip(theirs, ours, strict=True) if len(theirs) == len(ours) else ():
            votes[symbol][phone] += 1
    likely, votes = {symbol: seen.most_common(1)[0][0] for symbol, seen in votes.items()}, defaultdict(Counter)
    for theirs, ours in pairs:
        for step in Levenshtein.opcodes([likely.get(symbol, symbol) for symbol in theirs], ours):
            own, facing = theirs[step.src_start : step.src_end], ours[step.dest_start : step.dest_end]
            for symbol, phone in zip(own, facing or [NO_PHONE] * len(own), strict=False):
                votes[symbol][phone] += 1
    found = []
    for symbol, seen in sorted(votes.items(), key=lambda pair: -pair[1].total()):
        ((phone, count),) = seen.most_common(1)
        if phone != symbol and (symbol not in language.phones or count > max(0.8 * seen.total(), 2)):
            found.append(Proposal(symbol, phone, seen.total(), round(count / seen.total(), 2)))
    return found
