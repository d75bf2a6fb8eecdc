"""Keeping paths on someone's disk or network out of the metadata that a release shows."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

_WEB_ADDRESS = re.compile(r"https?://[^\s\"'<>]+", re.IGNORECASE)
_PATH = re.compile(
    r"""(?:^|[\s"'=:;,(\[])(?:/+[^\s/]+/|~[\w.-]*/|\.\.?/|[a-z]:/)  # /home/x, //nas/x, ~/x, ../x, C:/x
    | ^/[^\s/] | \\  # /x, and any backslash: C:\x, \\nas\x
    | \b[a-z][\w+.-]+:/ | \bfile: | \S@[\w.-]+:  # smb://nas, nas:/x, me@host:x
    | (?:^|/)(?:home|users)/ | \$\{?home | %\w+%""",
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
