"""Notices that a page is not the first of its list."""

import re
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from windrow.language import tr
from windrow.web.detect import pager
from windrow.web.parse.html import Document

_SAYS_FIRST = re.compile(r"\W*(?:首[页頁]|第一[页頁]|最前[页頁]|first(?: page)?)\W*")
_SAYS_PREVIOUS = re.compile(r"\W*(?:[上前]一?[页頁]|prev(?:ious)?(?: page)?)\W*")
# Asked of all links' texts at once, which is far quicker than looking at each.
_MAY_LEAD_BACK = re.compile(r"\0[^\w\0]*(?:(?:第|page )?\d{1,6}[页頁]?[^\w\0]*\0|[上前]一?[页頁]|prev)")


class LateStart(NamedTuple):
    first: str | None  # the address of the list's first page, if the pager links to it

    def reason(self) -> str:
        where, where_zh = (f"at {self.first}", f" {self.first} ") if self.first else ("there", "首页")
        return tr(
            f'it is not the list\'s first page. Start {where}, or write "total: none" to read from here on',
            f"它不是列表的第一页。请从{where_zh}开始；如只需此后的页，请写“total: none”",
        )


def find_late_start(document: Document, url: str) -> LateStart | None:
    """None on a first page. A later one has a number in its address, and a pager that leads back."""
    place = "?".join(urlsplit(url)[2:4])
    if not re.search(r"[1-9]", place):
        return None
    links = document.select("a")
    if not _MAY_LEAD_BACK.search("\0".join(["", *[link.text for link in links], ""]).lower()):
        return None
    follow = partial(pager.target_of, base=document.base_url(url), encoding=document.encoding)
    labels = {link: text for link in links if len(text := link.text.strip().lower()) < 20}
    numbered = {
        link: int(found[1]) for link, text in labels.items() if (found := pager.NUMBER.fullmatch(text))
    }
    # Every link counts as one here, also if a script follows it.
    rows = pager.number_rows(
        numbered, lambda link: follow(link) or link.attr("onclick") or link.attr("href"), url
    )
    current, row = next(rows, (None, []))
    back = [link for link, text in labels.items() if _SAYS_PREVIOUS.fullmatch(text)]
    if current is None:
        numbers = pager.PAGE_NUMBER.findall(place)
        own = int(numbers[-1]) if numbers else 0
        targets = [pager.PAGE_NUMBER.findall(target) for target in filter(None, map(follow, back))]
        # A first page's "previous" may lead to itself, or to a page 0 that is not there.
        if own < 2 or not any(each[-1:] == [str(own - 1)] or (own == 2 and not each) for each in targets):
            return None
    elif not any(0 < numbered[link] == current - 1 for link in row):
        return None
    boxes = [box for link in (*row[:1], *back) for box in list(link.ancestors)[:2]]
    named = (link for box in boxes for link in box.select("a") if _SAYS_FIRST.fullmatch(labels.get(link, "")))
    firsts = [*(link for link in row if numbered[link] == 1), *named]
    # Only on this site: the address will be opened as if the user had named it.
    own_site = (each for each in map(follow, firsts) if each and urlsplit(each)[:2] == urlsplit(url)[:2])
    return LateStart(next(own_site, None))
