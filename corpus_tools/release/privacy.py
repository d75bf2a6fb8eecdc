"""Keeping names, and paths on someone's disk or network, out of the metadata that a release shows."""

import ipaddress
import re
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

from annotation.transcripts.labels import folded
from corpus_tools.store.database import Store

_WEB_ADDRESS = re.compile(r"https?://[^\s\"'<>]+", re.IGNORECASE)
_PATH = re.compile(
    r"""(?<![\w/])(?:/+[^\s/]+/[^\s/]|/(?:home|users|mnt|media|volumes)\b|~[\w.-]*/|\.\.?/|[a-z]:/)  # /a/b, ~/a, C:/a
    | \\  # C:\a, \\nas\a
    | \b[a-z][\w+.-]+:(?:/|[\w.-]+/[\w.-]+/) | \S@[\w.-]+:\S  # smb://nas, nas:a/b/c, me@host:a
    | (?:\b\d{1,3}(?:\.\d{1,3}){3}|\.(?:local|lan|internal))/  # a share on a host of the local network
    | \b(?:home|users)/[^\s/]+/ | \$\{?home | %\w+%""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_FIELD = re.compile(r"(first|last|full|real|given|family|sur|speaker)?_?name|imię|nazwisko|ad|adı|soyad\w*|isim")
SHORTEST_NAME = 3  # letters; a shorter label, such as F, may be any field's value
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


def hidden_names(shown: Mapping[str, str]) -> set[str]:
    """Return the names, in any case, of the speakers for whom a release shows something else."""
    return {folded(name) for name, one in shown.items() if name != one and len(name) >= SHORTEST_NAME}


def public_fields(fields: Mapping[str, str], hidden: Collection[str] = ()) -> dict[str, str]:
    """Return the fields that hold no path, and that do not give away a `hidden` name."""

    def names_someone(name: str, value: str) -> bool:
        return bool(hidden) and (folded(value) in hidden or bool(_NAME_FIELD.fullmatch(name)))

    return {
        name: value
        for name, value in fields.items()
        if not (is_private(name) or is_private(value) or names_someone(name, value))
    }


def private_fields(store: Store) -> list[str]:
    """Return the names of the fields of which a release leaves out any value."""
    recordings = store.recordings.all().values()
    tables = [*(r.metadata for r in recordings), *(row.fields for r in recordings for row in r.rows)]
    pairs = {pair for fields in (*tables, *store.facts.speaker_metadata().values()) for pair in fields.items()}
    return sorted({name for name, value in pairs if not public_fields({name: value})})
