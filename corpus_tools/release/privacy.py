"""Keeping paths on someone's disk or network out of the metadata that a release shows."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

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


def public_fields(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if not (is_private(name) or is_private(value))}


def private_fields(store: Store) -> list[str]:
    """Return the names of the fields of which a release leaves out any value."""
    recordings = store.recordings.all().values()
    tables = [*(r.metadata for r in recordings), *(row.fields for r in recordings for row in r.rows)]
    pairs = {pair for fields in (*tables, *store.facts.speaker_metadata().values()) for pair in fields.items()}
    return sorted({name for name, value in pairs if not public_fields({name: value})})
