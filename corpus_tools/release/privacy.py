"""Keeping names, and paths on someone's disk or network, out of the metadata that a release shows."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from annotation.transcripts.labels import folded, is_role
from corpus_tools.store.database import Store
from corpus_tools.store.facts import ALIASES

_WEB_ADDRESS = re.compile(r"https?://[^\s\"'<>]+", re.IGNORECASE)
_PATH = re.compile(
    r"""(?<![\w/])(?:/+[^\s/]+/[^\s/]|/(?:home|users|mnt|media|volumes)\b|~[\w.-]*/|\.\.?/|[a-z]:/)  # /a/b, ~/a, C:/a
    | \\  # C:\a, \\nas\a
    | \b[a-z][\w+.-]+:(?:/|[\w.-]+/[\w.-]+/) | \S@[\w.-]+:\S  # smb://nas, nas:a/b/c, me@host:a
    | (?:\b\d{1,3}(?:\.\d{1,3}){3}|\.(?:local|lan|internal))/  # a share on a host of the local network
    | \b(?:home|users)/[^\s/]+/ | \$\{?home | %\w+%""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_FIELD = re.compile(
    r"((first|last|full|real|given|family|sur|speaker|person|user)[ _-]?)?name|ad|adi|isim|"
    r"(.*[\W_])?(imi[eę]|nazwisko|soyad\w*|soyisim)([\W_].*)?"
)
_CONTACT_FIELD = re.compile(r"(.*[\W_])?(e-?mail|e-?posta|(tele)?phone[ _]?(number|no)|pesel|kimlik)([\W\d_].*)?")
_CONTACT = re.compile(r"[\w.+-]@[\w-]+\.\w|\+\d\d(?:[ ()-]{0,2}\d){8,}")  # an e-mail address or a telephone number
_PHONE_FIELD = re.compile(
    r"(.*[\W_])?(phone|telephone|tel|telefon\w*|mobile|cell|gsm|cep|kom[oó]rk\w+|kontakt|contact)([\W\d_].*)?"
)
PHONE_DIGITS = 7  # at the least; `telephone=yes` tells of the sound
SHORTEST_NAME = 3  # letters; a shorter label, such as F, may be any field's value
SHORTEST_STEM, LONGEST_ENDING = 5, 4  # letters, for a surname that is inflected
Hidden = frozenset[str] | None  # the surnames that a release must not show, or None if it shows names
_LOCAL_DOMAINS = (".local", ".lan", ".home", ".internal", ".localdomain", ".home.arpa", ".corp", ".intranet")


def _is_public_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        host = parts.hostname or ""
        is_number = re.fullmatch(r"[\d.]+|.*:.*", host)
        is_public = (
            ipaddress.ip_address(host).is_global if is_number else "." in host and not host.endswith(_LOCAL_DOMAINS)
        )
    except ValueError:
        return False
    return is_public and "@" not in parts.netloc


def is_private(text: str) -> bool:
    """Return whether a text holds a path, a network share, or a web address that is local or has a login."""
    return not all(map(_is_public_address, _WEB_ADDRESS.findall(text))) or bool(
        _PATH.search(_WEB_ADDRESS.sub(" ", text))
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(text))


def hidden_names(store: Store) -> frozenset[str]:
    """Return the last word, and its stem, of every name that a speaker has or has had."""
    given = (
        value
        for fields in store.facts.speaker_metadata().values()
        for field, value in fields.items()
        if _NAME_FIELD.fullmatch(folded(field))
    )
    names = (
        name
        for name in (*store.voices.names(), *store.facts[ALIASES], *given)
        if not is_role(name, store.language.two_letters)
    )
    last = {word for name in names for word in _words(name.partition(",")[0])[-1:] if len(word) >= SHORTEST_NAME}
    last = {word for word in last if not word.isdecimal()}
    return frozenset(last | {word[:-1] for word in last if len(word) > SHORTEST_STEM and word[-1] in "aiy"})


def _secret_in(field: str, value: str, hidden: Hidden) -> str | None:
    """Say what a field would give away, if anything."""
    if is_private(field) or is_private(value):
        return "a path or a local address"
    is_number = _PHONE_FIELD.fullmatch(folded(field)) and sum(map(str.isdecimal, value)) >= PHONE_DIGITS
    if is_number or _CONTACT_FIELD.fullmatch(folded(field)) or _CONTACT.search(value):
        return "a way to reach someone"
    if hidden is None:
        return None
    stems = (
        word[:end]
        for word in _words(value)
        for end in {len(word), *range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word))}
    )
    return "a name" if _NAME_FIELD.fullmatch(folded(field)) or not hidden.isdisjoint(stems) else None


def public_fields(fields: Mapping[str, str], hidden: Hidden = None) -> dict[str, str]:
    """Return the fields that hold no path or contact details, nor any of the names that are `hidden`."""
    return {name: value for name, value in fields.items() if not _secret_in(name, value, hidden)}


def private_fields(store: Store, hidden: Hidden) -> dict[str, str]:
    """Return the names of the fields of which a release leaves out any value, each with what it holds."""
    recordings = store.recordings.all().values()
    tables = [*(r.metadata for r in recordings), *(row.fields for r in recordings for row in r.rows)]
    pairs = {pair for fields in (*tables, *store.facts.speaker_metadata().values()) for pair in fields.items()}
    return {name: what for name, value in sorted(pairs) if (what := _secret_in(name, value, hidden))}
