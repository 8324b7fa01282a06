"""What `grab` is given: an address, or a saved page."""

import os
import re
from mimetypes import MimeTypes
from pathlib import Path

import chardet

from windrow.api.scratch import Settings, checked_url
from windrow.errors import FlowError, WindrowError
from windrow.language import tr
from windrow.web.pages import Page

MAX_FILE_BYTES = 50_000_000
_TYPED_SITE = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?=$|[/?#])")


def address_of(source: str | Path, http: Settings) -> str | None:
    """None for a file."""
    if not isinstance(source, str):
        return None
    if re.match(r"\s*[a-zA-Z][\w+.-]+://", source):
        return checked_url(source.strip())
    site = _TYPED_SITE.match(source)
    if not site or os.path.lexists(site[0]) or MimeTypes().guess_type(site[0])[0]:
        return None
    from windrow.steps.web._http import read_proxy
    from windrow.web.http.typed import with_scheme

    proxy = (http or {}).get("proxy")
    try:
        return with_scheme(
            source, read_proxy(proxy[0] if isinstance(proxy, list) else proxy) if proxy else None
        )
    except ValueError as error:
        raise FlowError(str(error)) from None


def load_page(path: Path, base_url: str) -> tuple[Page, str]:
    """A saved page and its encoding, which is often not the one that it declares."""
    if not path.is_file():
        raise FlowError(
            tr(
                f"There is no file {path}. A web address starts with http:// or https://.",
                f"文件 {path} 不存在。网址须以 http:// 或 https:// 开头。",
            )
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WindrowError(tr(f"{path} is larger than 50 MB.", f"{path} 超过 50 MB。"))
    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=MAX_FILE_BYTES, prefer_superset=True)["encoding"]
    if encoding is None or not data.strip():
        raise WindrowError(tr(f"{path} holds no HTML or JSON.", f"{path} 中没有 HTML 或 JSON 内容。"))
    return Page(base_url, data.decode(encoding, "replace")), encoding
