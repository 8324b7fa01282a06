"""URLs as a browser reads them."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import quote

import ada_url

from windrow.language import tr


class BadUrl(ValueError):
    pass


class Origin(NamedTuple):
    scheme: str
    host: str  # lower case, punycode; an IPv6 address has no brackets
    port: int


_BEFORE_PATH = re.compile(r"(?:[^/?#]*//[^/?#]*)?")
# What stands in the href of a link that leads nowhere.
NO_LINK = re.compile(r"#?|javascript:[\s;]*(?:void\s*\(?\s*0?\s*\)?)?[\s;]*", re.IGNORECASE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SITE = re.compile(r"[^.]+\.(?:(?:ac|com?|edu|gov|net|org)\.[a-z]{2}|[^.]+)$")


def normalise(url: str) -> str:
    """The one spelling of an HTTP(S) address, without its fragment."""
    try:
        normal = ada_url.normalize_url(url)
    except ValueError:
        normal = ""
    if not normal.startswith(("http://", "https://")):
        raise BadUrl(
            tr(
                f'"{url[:200]}" is not a web address. It must start with http:// or https://.',
                f"“{url[:200]}”不是网址，网址须以 http:// 或 https:// 开头。",
            )
        )
    return normal.partition("#")[0]


def absolute(base: str, link: str, encoding: str | None = None) -> str:
    """A link as followed from a page, whose encoding applies to the query. A broken one stays as it is."""
    if not link.isascii() and encoding and not encoding.upper().startswith("UTF"):
        path, mark, rest = link.partition("?")
        query, hash_, fragment = rest.partition("#")
        with suppress(LookupError):
            query = _NOT_ASCII.sub(lambda text: quote(text[0], encoding=encoding, errors="replace"), query)
        link = path + mark + query + hash_ + fragment
    try:
        return ada_url.join_url(base, link)
    except ValueError:
        return link


def on_site(url: str, path: str) -> str:
    """A path on the site of a normalised URL, without the login that the URL may hold."""
    return ada_url.URL(url).origin + path


def origin(url: str) -> Origin:
    """Of a normalised URL."""
    return _origin(url[: url.index("/", 8)])


@lru_cache(maxsize=4096)
def _origin(prefix: str) -> Origin:
    parsed = ada_url.URL(prefix)
    scheme = parsed.protocol[:-1]
    return Origin(scheme, parsed.hostname.strip("[]"), int(parsed.port or (443 if scheme == "https" else 80)))


def site_of(host: str) -> str:
    """Roughly, the domain that its owner registered."""
    try:
        return str(ip_address(host))
    except ValueError:
        return found[0] if (found := _SITE.search(host)) else host


def escape_value(value: str, before: str, encoding: str = "utf-8") -> str:
    """A value for the place in a URL that follows `before`: it cannot add a part that was not written."""
    if not before:
        return value
    if "?" in before or "#" in before:
        return quote(value, safe="", encoding=encoding)
    if _BEFORE_PATH.fullmatch(before):
        # Right after the host stands a whole path, as in "https://example.com{href}", or the host's rest.
        return value if value.startswith("/") else quote(value, safe=":")
    return quote(value, safe="/%:@!$&'()*+,;=")
