"""What a page calls the files that it links to: often their only readable name."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache

from windrow.errors import WindrowError
from windrow.web import urls
from windrow.web.pages import PageStore
from windrow.web.parse import html

LINK_NAME = "$link_name"  # among a task's values
EXTENSION = re.compile(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z\d]{2,5}$")

_SIZE = re.compile(r"(?i)\s*[(（\[【][^()（）\[\]【】]*\d\s*[KMG]i?B?\s*[)）\]】]$|\s+[\d.]+\s*[KMG]B$")
# What is left once these are taken out must say something.
_CALL = re.compile(
    r"(?i)[\W\d_]|点击|点此|此处|这里|请|立即|下载|查看|打开|预览|附件|文件|全文|原文"
    r"|\b(click|here|download|view|open|get|the|file|attachment|link|pdf|word|excel|docx?|xlsx?|zip|csv)\b"
)


class LinkNames:
    def __init__(self, pages: PageStore) -> None:
        self._pages = pages
        self._on_page = lru_cache(maxsize=4)(self._read)

    def of(self, url: str, page: int | None) -> str | None:
        """The name of an address on a kept page, if that links to it by one."""
        return None if page is None else self._on_page(page).get(url)

    def _read(self, reference: int) -> dict[str, str]:
        names: dict[str, str] = {}
        with suppress(WindrowError):  # the page is no longer kept
            page = self._pages.page(reference)
            for link in page.document.select("a[href]"):
                texts = [
                    _tidy(each or "")
                    for each in (link.attr("download"), html.text_of(link), link.attr("title"))
                ]
                # The text may be cut short, where the title is whole.
                telling = [text for text in texts if _CALL.sub("", text) and not text.endswith(("…", "..."))]
                name = next(filter(EXTENSION.search, [*telling, *texts]), telling[0] if telling else None)
                if name and "://" not in name:
                    with suppress(urls.BadUrl):
                        names.setdefault(urls.normalise(page.link(link.attr("href") or "")), name)
        # Words that stand on several links are a button's, and no file's.
        uses = Counter(names.values())
        return {url: name for url, name in names.items() if uses[name] == 1 or EXTENSION.search(name)}


def _tidy(text: str) -> str:
    return _SIZE.sub("", " ".join(text.split()))
