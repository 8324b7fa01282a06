"""Mends the Set-Cookie headers that a browser understands and the cookie jar does not."""

import re
from contextlib import suppress
from email.utils import formatdate, mktime_tz, parsedate_tz
from urllib.parse import quote

_EXPIRES = re.compile(r"(;\s*expires\s*=)([^;]*)", re.IGNORECASE)
_STANDARD_DATE = re.compile(r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT")


def mended(header: bytes) -> str:
    try:
        text = header.decode()
    except UnicodeDecodeError:
        # wreq sends only UTF-8. A server that unescapes cookies gets its own bytes back this way.
        text = quote(header, safe=bytes(range(32, 127)))
    return _EXPIRES.sub(lambda found: found[1] + _standard(found[2]), text)


def _standard(date: str) -> str:
    if not _STANDARD_DATE.fullmatch(date) and (parsed := parsedate_tz(date)):
        with suppress(ValueError, OverflowError, OSError):
            return formatdate(max(0, mktime_tz(parsed)), usegmt=True)
    return date
