"""Finding the faults of a lexicon, and correcting those that have one safe correction."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Levenshtein

from g2p import xsampa
from g2p.definition import Language, Variants
from g2p.lexicon.formats import Entry, LexiconFile, normal_word
from g2p.lexicon.phone_sets import SAMPA, PhoneSet
from g2p.other import epitran_code, epitran_ipa
from g2p.rules import rewrite

ERROR, WARNING = "error", "warning"
CONTRADICTIONS = 3  # fewer may be slips of the speaker or of the transcript
_LOOK_ALIKES = str.maketrans("аеорсухіјѕкԁһАВЕКМНОРСТХІοαινκρ", "aeopcyxijskdhABEKMHOPCTXIoaivkp")
_SPELLING = re.compile("[ąćęłńóśźżçğıöşü]", re.IGNORECASE)  # letters that a lost accent would turn into other phones
_INVISIBLE = re.compile("[\u200b-\u200f\u00ad\u2060\ufeff]")


@dataclass(frozen=True)
class Finding:
    line: int | None  # None for a word that the file lacks
    word: str
    rule: str
    severity: str
    message: str
    suggestion: str | None = None


@dataclass(frozen=True)
class Usage:
    """What a corpus knows about its words."""

    counts: Mapping[str, int]  # in accepted segments
    aligned: Mapping[str, int]  # in any segment
    heard_otherwise: Mapping[str, Sequence[str]]  # the phones heard at each occurrence that was doubted


def _tidy_word(word: str, language: Language) -> str:
    word = unicodedata.normalize("NFC", _INVISIBLE.sub("", word)).strip()
    misread = str.maketrans({shown: one for page in language.misread for shown, one in page.items()})
    is_latin = bool(language.phones) or any("a" <= letter <= "z" for letter in word.lower())
    return word.translate(_LOOK_ALIKES).translate(misread) if is_latin else word


def _split_symbols(text: str, phone_set: Mapping[str, str]) -> list[str] | None:
    """Split phones that were written without spaces."""
    found = re.findall("|".join(map(re.escape, sorted(phone_set, key=len, reverse=True))), text)
    return found if "".join(found) == text else None


def _safe_symbol(symbol: str, language: Language) -> str | None:
    """Return the one thing that an unknown symbol can mean."""
    if _SPELLING.search(symbol):
        return None
    plain = symbol.translate(_LOOK_ALIKES).translate(str.maketrans("’`´ʼː", "'''':"))
    meant = plain if plain in language.phones else xsampa.from_ipa(symbol, language.phones)
    return meant if all(phone in language.phones for phone in meant.split() or ["?"]) and not symbol.isascii() else None


def _likely_symbol(symbol: str, place: int, phones: list[str], ruled: Variants, language: Language) -> str:
    """Return the phone that an unknown symbol probably means, or nothing for a mark of stress or a syllable's end."""
    if not (bare := symbol.strip('"%.-')) or bare in language.phones:
        return bare
    if len(phones) == 1 and (parts := _split_symbols(bare, language.phones)):
        return " ".join(parts)
    for variant in map(str.split, ruled):
        for step in Levenshtein.opcodes(phones, variant):
            if step.tag == "replace" and step.src_start <= place < step.src_end:
                return variant[min(step.dest_start + place - step.src_start, step.dest_end - 1)]
    if parts := _split_symbols(symbol, language.phones):
        return " ".join(parts)
    return min(language.phones, key=lambda phone: Levenshtein.distance(phone.lower(), symbol.lower()))


def _corrected(entry: Entry, symbols: PhoneSet, language: Language) -> Entry:
    phones = symbols.to_sampa(_INVISIBLE.sub("", entry.phones), language).split()
    if language.phones:
        phones = [phone if phone in language.phones else _safe_symbol(phone, language) or phone for phone in phones]
    return replace(entry, word=_tidy_word(entry.word, language), phones=" ".join(phones))


def _form_findings(
    entry: Entry, tidy: Entry, symbols: PhoneSet, ruled: Variants, language: Language
) -> Iterator[Finding]:
    def finding(rule: str, severity: str, message: str, suggestion: str | None) -> Finding:
        return Finding(entry.line, entry.word.strip(), rule, severity, message, suggestion)

    if not tidy.word or not tidy.phones:
        lacking = "pronunciation" if tidy.word else "word"
        yield finding("empty", ERROR, f"the entry has no {lacking}", "".join(ruled[:1]) or None)
        return
    spaced = " ".join(_INVISIBLE.sub("", entry.phones).split())
    if entry.word != _INVISIBLE.sub("", entry.word).strip() or entry.phones != spaced:
        yield finding("stray-space", WARNING, "stray spaces or invisible characters", f"{tidy.word}\t{tidy.phones}")
    elif len(tidy.word.split()) > 1:
        yield finding("stray-space", WARNING, "a space inside the word", "".join(tidy.word.split()))
    written = _INVISIBLE.sub("", entry.word).strip()
    if unicodedata.normalize("NFC", written) != written:
        yield finding("unicode", WARNING, "accents are separate characters (NFD), so it matches no text", tidy.word)
    if odd := sorted(set(unicodedata.normalize("NFC", written)) - set(tidy.word)):
        yield finding("look-alike", ERROR, f"{odd[0]} is {unicodedata.name(odd[0], '?')}", tidy.word)
    if symbols.name == SAMPA and symbols.to_sampa(spaced, language) != tidy.phones:
        yield finding("alphabet", ERROR, "IPA or look-alike characters among SAMPA symbols", tidy.phones)
    phones = tidy.phones.split()
    unknown = [at for at, phone in enumerate(phones) if language.phones and phone not in language.phones]
    if unknown:
        likely = [_likely_symbol(p, at, phones, ruled, language) if at in unknown else p for at, p in enumerate(phones)]
        names = ", ".join(f"{phones[at]} (likely {likely[at] or 'no phone'})" for at in unknown)
        yield finding("unknown-symbol", ERROR, f"not in the phone set: {names}", " ".join(filter(None, likely)))


def _clashes(entries: Sequence[Entry], language: Language) -> Iterator[Finding]:
    first: dict[tuple[str, str], Entry] = {}
    spelling: dict[str, Entry] = {}
    for entry in entries:
        if (twin := first.setdefault((entry.word, entry.phones), entry)) is not entry:
            yield Finding(entry.line, entry.word, "duplicate", WARNING, f"repeats line {twin.line}", "delete the entry")
        elif (other := spelling.setdefault(language.lower(entry.word), entry)).word != entry.word:
            message = f"differs only in case from {other.word} on line {other.line}"
            yield Finding(entry.line, entry.word, "case", WARNING, message, language.lower(entry.word))


def _loosely(pronunciations: Sequence[str], language: Language) -> list[str]:
    return rewrite("\n".join(f" {phones} " for phones in pronunciations), language.loosely).split("\n")


def _sound_findings(entries: Sequence[Entry], ruled: Mapping[str, Variants], language: Language) -> Iterator[Finding]:
    """Yield impossible phone sequences, and pronunciations that neither our rules nor epitran come to."""
    code = epitran_code(language.code) if language.phones else None
    for entry in entries:
        word = normal_word(entry.word, language)
        variants = ruled[word]
        if entry.phones in variants:
            continue
        suggestion = min(variants, key=lambda v: Levenshtein.distance(v.split(), entry.phones.split()), default=None)
        why = next((why for pattern, why in language.impossible if re.search(pattern, f" {entry.phones} ")), None)
        if why:
            yield Finding(entry.line, entry.word, "impossible-sequence", WARNING, why, suggestion)
            continue
        if not suggestion:
            continue
        theirs, *ours = _loosely([entry.phones, *variants], language)
        if theirs in ours:
            continue
        distance = Levenshtein.distance(entry.phones.split(), suggestion.split())
        if code and theirs == _loosely([xsampa.from_ipa(epitran_ipa(code, word), language.phones)], language)[0]:
            continue
        if language.phones or distance > len(suggestion.split()) / 2:  # epitran is too rough to argue over one phone
            message = f"{distance} phone{'s' * (distance > 1)} away from what the rules give"
            yield Finding(entry.line, entry.word, "far-from-rules", WARNING, message, suggestion)


def _usage_findings(entries: Sequence[Entry], usage: Usage, language: Language) -> Iterator[Finding]:
    by_word: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_word[normal_word(entry.word, language)].append(entry)
    for word, (entry, *others) in by_word.items():
        count, doubts = usage.counts.get(word, 0), usage.heard_otherwise.get(word, ())
        if not count and not usage.aligned.get(word):
            yield Finding(entry.line, entry.word, "unused", WARNING, "the corpus does not have this word")
        elif entry.count is not None and count not in (entry.count, sum(e.count or 0 for e in (entry, *others))):
            yield Finding(entry.line, entry.word, "count", WARNING, f"counted {entry.count} times", str(count))
        if len(doubts) >= max(CONTRADICTIONS, usage.aligned.get(word, 0) / 2):
            heard = Counter(doubts).most_common(1)[0][0]
            if heard not in [e.phones for e in (entry, *others)]:
                message = f"something else was heard in {len(doubts)} of {usage.aligned[word]} places"
                yield Finding(entry.line, entry.word, "contradicted", WARNING, message, heard or None)
    for word, variants in language.pronounce(sorted(usage.counts.keys() - by_word.keys())).items():
        message = f"the corpus has this word {usage.counts[word]} times, and the lexicon lacks it"
        yield Finding(None, word, "missing", ERROR, message, "".join(variants[:1]) or None)


def check_lexicon(file: LexiconFile, language: Language, usage: Usage | None = None) -> list[Finding]:
    """Return all findings, in the order of their lines."""
    written, symbols = [entry for entry in file.entries if entry.is_word], file.phone_set(language)
    tidied = [_corrected(entry, symbols, language) for entry in written]
    ruled = language.pronounce(normal_word(entry.word, language) for entry in tidied)
    findings = []
    if symbols.name != SAMPA and not file.stated_set and language.phones and written:
        message = f"the whole file is in {symbols.name.upper()}; it was checked as converted, and --fix writes SAMPA"
        findings.append(Finding(written[0].line, written[0].word, "alphabet", WARNING, message, tidied[0].phones))
    for entry, tidy in zip(written, tidied, strict=True):
        findings += _form_findings(entry, tidy, symbols, ruled[normal_word(tidy.word, language)], language)
    unusable = {finding.line for finding in findings if finding.rule in ("empty", "unknown-symbol")}
    findings += _clashes(tidied if symbols.name == SAMPA else written, language)  # SAMPA merges IPA's shades
    findings += _sound_findings([entry for entry in tidied if entry.line not in unusable], ruled, language)
    if usage:
        findings += _usage_findings([entry for entry in tidied if entry.word], usage, language)
    return sorted(findings, key=lambda finding: finding.line or len(file.lines) + 1)


def fix_lexicon(file: LexiconFile, language: Language) -> str:
    """Return a lexicon in its own layout, with spaces, characters and alphabet put right and duplicates left out."""
    lines: list[str | None] = list(file.lines)
    seen, symbols = set(), file.phone_set(language)
    by_line = Counter(entry.line for entry in file.entries)
    for entry in filter(lambda entry: entry.is_word, file.entries):
        tidy, line = _corrected(entry, symbols, language), lines[entry.line - 1] or ""
        if (tidy.word, tidy.phones) in seen and by_line[entry.line] == 1:
            lines[entry.line - 1] = None
            continue
        seen.add((tidy.word, tidy.phones))
        if entry.phones:
            line = tidy.phones.join(line.rsplit(entry.phones, 1))
        lines[entry.line - 1] = line.replace(entry.word, tidy.word, 1)
    return "".join(f"{line}\n" for line in lines if line is not None)
