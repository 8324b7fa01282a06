"""Whether a page has changed. A version is its body's digest, its ETag and its Last-Modified."""

import hashlib

from windrow.web.pages import Page


def version_of(page: Page) -> str:
    body = page.body if isinstance(page.body, bytes) else page.body.encode()
    validators = (page.header(name).decode("latin-1") for name in ("etag", "last-modified"))
    return "\n".join([hashlib.sha256(body).hexdigest()[:32], *validators])


def conditions(version: str) -> dict[str, str]:
    _, tag, modified = version.split("\n")
    return {name: value for name, value in (("if-none-match", tag), ("if-modified-since", modified)) if value}


def same(stored: str, fetched: str, page: Page) -> bool:
    return bool(stored) and (page.status == 304 or stored.partition("\n")[0] == fetched.partition("\n")[0])
