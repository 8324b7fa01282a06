"""Pages that only send their reader on, by a meta refresh or by a script."""

import re
from hashlib import blake2b

from windrow.web.pages import Page

# A page with more to say is worth reading, whatever it would do later.
_LONGEST_NOTICE = 200
_LARGEST_STUB = 8192
_HEAD = 2048  # of a larger page, only so much is searched for a refresh
_LONGEST_WAIT = 10
_GOES = re.compile(rb"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\s*\(")
_REFRESH = re.compile(r"""\s*(\d*\.?\d+)\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)
# Digests of scripts that led nowhere. A site's short pages share theirs, which then run once.
_idle: set[bytes] = set()


def may_redirect(body: bytes) -> bool:
    """A test cheap enough for every response."""
    start = body if len(body) <= _LARGEST_STUB else body[:_HEAD]
    if (b"efresh" in start or b"EFRESH" in start) and b"http-equiv" in start.lower():
        return True
    return len(body) <= _LARGEST_STUB and b"location" in body and bool(_GOES.search(body))


def redirect_of(page: Page) -> str | None:
    """The other web address to which the page sends a browser."""
    from windrow.web.parse.html import all_text

    if "html" not in (page.content_type or "html").lower() or page.text.lstrip()[:1] in "{[":
        return None
    is_notice = len("".join(all_text(page.document).split())) <= _LONGEST_NOTICE
    link = _refresh(page, _LONGEST_WAIT if is_notice else 0) or (is_notice and _scripted(page)) or ""
    link = link.partition("#")[0]
    return link if link.startswith(("http://", "https://")) and link != page.url else None


def _refresh(page: Page, longest_wait: float) -> str | None:
    for meta in page.document.select("meta[http-equiv=refresh i]"):
        found = _REFRESH.match(meta.attr("content") or "")
        if found and float(found[1]) <= longest_wait and not meta.closest("noscript"):
            return page.link((found[2] or found[3] or found[4] or "").strip())
    return None


def _scripted(page: Page) -> str | None:
    from windrow.web.scripts.sandbox import Sandbox

    sources = [each.attr("onload") or each.text for each in page.document.select("script, body[onload]")]
    code = "\0".join(sources).encode(errors="replace")
    mark = blake2b(code, digest_size=8).digest()
    if mark in _idle or not _GOES.search(code):
        return None
    loading = Sandbox(page).loading
    asked = None if loading.guessed else loading.request
    if asked is None and len(_idle) < 10_000:
        _idle.add(mark)
    return asked.resolved(page)[0] if asked and not asked.post else None
